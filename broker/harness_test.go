package broker_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker"
	"ballast/broker/internal/batch"
	"ballast/broker/memnet"
)

// rig is a cluster in a synctest bubble: a sleep takes no real time, and settle returns when the
// followers have copied all that they can.
type rig struct {
	*broker.Cluster
	t       *testing.T
	network *memnet.Network
	client  *kgo.Client
	admin   *kadm.Client
}

func simulate(t *testing.T, config broker.Config, scenario func(*testing.T, *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, network: memnet.New()}
		config.Listen = r.network.Listen
		r.Cluster = must(broker.Start(config))
		t.Cleanup(r.Close)
		r.client = r.newClient()
		r.admin = kadm.NewClient(r.client)
		scenario(t, r)
	})
}

// topicOn is a cluster with one partition, of the topic "t".
func topicOn(replicas []int32, bytes int64, configs ...string) broker.Config {
	topic := broker.Topic{Name: "t", Configs: map[string]string{}, Partitions: []broker.Partition{{Replicas: replicas, Bytes: bytes}}}
	for pair := range slices.Chunk(configs, 2) {
		topic.Configs[pair[0]] = pair[1]
	}
	return broker.Config{Topics: []broker.Topic{topic}}
}

func ids(list ...int32) []int32 { return list }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *rig) newClient(opts ...kgo.Opt) *kgo.Client {
	base := []kgo.Opt{kgo.SeedBrokers(r.Addrs()...), kgo.Dialer(r.network.Dial)}
	client := must(kgo.NewClient(append(base, opts...)...))
	r.t.Cleanup(client.Close)
	return client
}

func (r *rig) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
	synctest.Wait()
}

func (r *rig) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// same compares by printed form, so that a nil slice equals an empty one and any integer type will do.
func (r *rig) same(what string, got, want any) {
	r.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (r *rig) code(what string, got int16, want *kerr.Error) {
	r.t.Helper()
	r.same(what, kerr.TypedErrorForCode(got), want)
}

// ask sends a request to one broker, at the version set in it, on a connection of its own.
func ask[Resp kmsg.Response](r *rig, id int32, req kmsg.Request) Resp {
	r.t.Helper()
	conn := must(r.network.Dial(context.Background(), "tcp", r.Addr(id)))
	defer conn.Close()
	resp, err := exchange(conn, req)
	r.ok(err)
	return resp.(Resp)
}

func (r *rig) anyBroker() int32 {
	nodes := r.Nodes()
	return nodes[slices.IndexFunc(nodes, func(n broker.Node) bool { return !n.Down })].ID
}

func (r *rig) partitions(topic string) []kmsg.DescribeTopicPartitionsResponseTopicPartition {
	r.t.Helper()
	req := &kmsg.DescribeTopicPartitionsRequest{ResponsePartitionLimit: 2000, Topics: []kmsg.DescribeTopicPartitionsRequestTopic{{Topic: topic}}}
	return ask[*kmsg.DescribeTopicPartitionsResponse](r, r.anyBroker(), req).Topics[0].Partitions
}

// expect checks the state of t-0, written as "leader 1 of [1 2], ISR [1], ELR [2]".
func (r *rig) expect(want string) {
	r.t.Helper()
	p := r.partitions("t")[0]
	got := fmt.Sprintf("leader %d of %v, ISR %v", p.LeaderID, p.Replicas, slices.Sorted(slices.Values(p.ISR)))
	if len(p.EligibleLeaderReplicas) > 0 {
		got += fmt.Sprintf(", ELR %v", slices.Sorted(slices.Values(p.EligibleLeaderReplicas)))
	}
	r.same("t-0", got, want)
}

func produceRequest(acks int16, records []byte) *kmsg.ProduceRequest {
	return &kmsg.ProduceRequest{Version: 12, Acks: acks, TimeoutMillis: 20_000, Topics: []kmsg.ProduceRequestTopic{
		{Topic: "t", Partitions: []kmsg.ProduceRequestTopicPartition{{Records: records}}},
	}}
}

func records(values ...string) []byte {
	var raw [][]byte
	for _, v := range values {
		raw = append(raw, []byte(v))
	}
	return batch.Build(time.Now().UnixMilli(), raw...).AppendTo(nil, 0, -1)
}

// write sends one batch for t-0 to a broker and returns the error code.
func (r *rig) write(id int32, acks int16, values ...string) int16 {
	r.t.Helper()
	return ask[*kmsg.ProduceResponse](r, id, produceRequest(acks, records(values...))).Topics[0].Partitions[0].ErrorCode
}

func fetchRequest(offset int64) *kmsg.FetchRequest {
	p := kmsg.NewFetchRequestTopicPartition()
	p.FetchOffset, p.PartitionMaxBytes = offset, 32<<20
	req := kmsg.NewPtrFetchRequest()
	req.Version, req.Topics = 12, []kmsg.FetchRequestTopic{{Topic: "t", Partitions: []kmsg.FetchRequestTopicPartition{p}}}
	return req
}

func (r *rig) fetch(id int32, req *kmsg.FetchRequest) kmsg.FetchResponseTopicPartition {
	r.t.Helper()
	return ask[*kmsg.FetchResponse](r, id, req).Topics[0].Partitions[0]
}

func values(answer kmsg.FetchResponseTopicPartition) []string {
	parsed, _ := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{}, &answer, kgo.DefaultDecompressor(), nil)
	var list []string
	for _, record := range parsed.Records {
		list = append(list, string(record.Value))
	}
	return list
}

// read returns what a consumer can read of t-0 from a broker.
func (r *rig) read(id int32) []string {
	r.t.Helper()
	return values(r.fetch(id, fetchRequest(0)))
}

func (r *rig) offset(id, replicaID int32, timestamp int64) kmsg.ListOffsetsResponseTopicPartition {
	r.t.Helper()
	req := &kmsg.ListOffsetsRequest{Version: 9, ReplicaID: replicaID, Topics: []kmsg.ListOffsetsRequestTopic{
		{Topic: "t", Partitions: []kmsg.ListOffsetsRequestTopicPartition{{CurrentLeaderEpoch: -1, Timestamp: timestamp}}},
	}}
	return ask[*kmsg.ListOffsetsResponse](r, id, req).Topics[0].Partitions[0]
}

func (r *rig) logEnd(id int32) int64 { return r.offset(id, -2, -1).Offset }

func (r *rig) logDir(id int32) kmsg.DescribeLogDirsResponseDir {
	r.t.Helper()
	return ask[*kmsg.DescribeLogDirsResponse](r, id, &kmsg.DescribeLogDirsRequest{Version: 5}).Dirs[0]
}

func (r *rig) used(id int32) int64 {
	dir := r.logDir(id)
	return dir.TotalBytes - dir.UsableBytes
}

// move reassigns a partition of t, or cancels its move if target is nil, and returns the error code.
func (r *rig) move(partition int32, target []int32) int16 {
	r.t.Helper()
	req := &kmsg.AlterPartitionAssignmentsRequest{Topics: []kmsg.AlterPartitionAssignmentsRequestTopic{
		{Topic: "t", Partitions: []kmsg.AlterPartitionAssignmentsRequestTopicPartition{{Partition: partition, Replicas: target}}},
	}}
	resp := ask[*kmsg.AlterPartitionAssignmentsResponse](r, r.anyBroker(), req)
	if resp.ErrorCode != 0 {
		return resp.ErrorCode
	}
	return resp.Topics[0].Partitions[0].ErrorCode
}

const preferred, unclean = 0, 1

func (r *rig) elect(kind int8, partition int32) int16 {
	r.t.Helper()
	req := &kmsg.ElectLeadersRequest{Version: 2, ElectionType: kind, Topics: []kmsg.ElectLeadersRequestTopic{{Topic: "t", Partitions: ids(partition)}}}
	return ask[*kmsg.ElectLeadersResponse](r, r.anyBroker(), req).Topics[0].Partitions[0].ErrorCode
}

func (r *rig) set(via int32, kind kmsg.ConfigResourceType, resource, name, value string) int16 {
	r.t.Helper()
	req := &kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{
		{ResourceType: kind, ResourceName: resource, Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: name, Value: &value}}},
	}}
	return ask[*kmsg.IncrementalAlterConfigsResponse](r, via, req).Resources[0].ErrorCode
}

func (r *rig) setTopic(name, value string) {
	r.t.Helper()
	r.code("setting "+name, r.set(r.anyBroker(), kmsg.ConfigResourceTypeTopic, "t", name, value), nil)
}

func (r *rig) setBroker(id int32, name, value string) {
	r.t.Helper()
	r.code("setting "+name, r.set(id, kmsg.ConfigResourceTypeBroker, fmt.Sprint(id), name, value), nil)
}
