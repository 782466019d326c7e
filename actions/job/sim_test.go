package job_test

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker"
	"ballast/broker/memnet"
	"ballast/cluster"
	"ballast/cluster/profile"
)

// sim is an embedded cluster in a synctest bubble, where minutes pass at once.
type sim struct {
	*operator
	brokers *broker.Cluster
	conn    *profile.Connection
	admin   *kgo.Client
}

func simulate(t *testing.T, config broker.Config, scenario func(*sim)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(time.Minute) }) // for abandoned requests to time out
		network := memnet.New()
		config.Listen, config.Disk = network.Listen, max(config.Disk, 4<<30)
		if config.Nodes == nil {
			config.Nodes = broker.Nodes(5)
		}
		s := &sim{brokers: must(broker.Start(config))}
		t.Cleanup(s.brokers.Close)
		s.conn = profile.Plaintext("sim", s.brokers.Addrs()...)
		s.conn.Dial = network.Dial
		s.operator = newOperator(t, s.conn)
		s.limit = 15 * time.Minute
		s.admin = s.newClient()
		scenario(s)
	})
}

func (s *sim) newClient(options ...kgo.Opt) *kgo.Client {
	client := must(kgo.NewClient(slices.Concat(s.conn.Options(), options)...))
	s.t.Cleanup(client.Close)
	return client
}

// topic has one partition of the given size for each replica list.
func topic(name string, bytes int64, assignment ...[]int32) broker.Topic {
	t := broker.Topic{Name: name, Configs: map[string]string{}}
	for _, replicas := range assignment {
		t.Partitions = append(t.Partitions, broker.Partition{Replicas: replicas, Bytes: bytes})
	}
	return t
}

func times(n int, replicas ...int32) [][]int32 { return slices.Repeat([][]int32{replicas}, n) }

func holding(topics ...broker.Topic) broker.Config { return broker.Config{Topics: topics} }

func (s *sim) create(name string, replicas ...int32) error {
	req := kmsg.NewPtrCreateTopicsRequest()
	req.Topics = []kmsg.CreateTopicsRequestTopic{{
		Topic: name, NumPartitions: -1, ReplicationFactor: -1,
		ReplicaAssignment: []kmsg.CreateTopicsRequestTopicReplicaAssignment{{Replicas: replicas}},
	}}
	_, err := req.RequestWith(context.Background(), s.admin)
	return err
}

func (s *sim) remove(name string) error {
	_, err := kadm.NewClient(s.admin).DeleteTopic(context.Background(), name)
	return err
}

// writer produces with acks=all at a steady rate, and remembers what was acknowledged.
type writer struct {
	stop  func()
	mu    sync.Mutex
	acked map[string]bool
}

func (s *sim) write(targets []cluster.PartitionID, every time.Duration, bytes int) *writer {
	client := s.newClient(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()))
	ctx, cancel := context.WithCancel(context.Background())
	var writing sync.WaitGroup
	w := &writer{acked: map[string]bool{}, stop: func() { cancel(); writing.Wait() }}
	s.t.Cleanup(w.stop)
	value := make([]byte, bytes)
	writing.Go(func() {
		for n := 0; ctx.Err() == nil; n++ {
			id := targets[n%len(targets)]
			record := &kgo.Record{Topic: id.Topic, Partition: id.Partition, Key: []byte(strconv.Itoa(n)), Value: value}
			client.Produce(ctx, record, func(r *kgo.Record, err error) {
				w.mu.Lock()
				defer w.mu.Unlock()
				if err == nil {
					w.acked[string(r.Key)] = true
				}
			})
			time.Sleep(every)
		}
	})
	return w
}

// readBack fails unless every acknowledged record can be consumed.
func (s *sim) readBack(w *writer, topics ...string) {
	s.t.Helper()
	w.stop()
	time.Sleep(time.Second)
	consumer := s.newClient(kgo.ConsumeTopics(topics...))
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.acked) == 0 {
		s.t.Fatal("no record was acknowledged")
	}
	for len(w.acked) > 0 && ctx.Err() == nil {
		consumer.PollFetches(ctx).EachRecord(func(r *kgo.Record) { delete(w.acked, string(r.Key)) })
	}
	if len(w.acked) > 0 {
		s.t.Fatalf("%d acknowledged records are lost", len(w.acked))
	}
}

func (s *sim) requests(key kmsg.Key) int64 { return s.brokers.Requests()[key] }
