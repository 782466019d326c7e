package cli_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker"
	"ballast/cluster/clustertest"
)

// spot names a partition, as JSON output does.
type spot struct {
	Topic     string
	Partition int32
}

// acceptedWrites sends one acks=all record to each partition, which must have a leader, and tells which were taken.
func acceptedWrites(t *testing.T, bootstrap []string, spots ...spot) map[spot]bool {
	t.Helper()
	producer := given(kgo.NewClient(kgo.SeedBrokers(bootstrap...), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.RequiredAcks(kgo.AllISRAcks()), kgo.DisableIdempotentWrite(), kgo.RecordRetries(0), kgo.ProducerLinger(0)))(t)
	defer producer.Close()
	var records []*kgo.Record
	for _, at := range spots {
		records = append(records, &kgo.Record{Topic: at.Topic, Partition: at.Partition})
	}
	accepted := map[spot]bool{}
	for _, result := range producer.ProduceSync(t.Context(), records...) {
		if !errors.Is(result.Err, kerr.NotEnoughReplicas) {
			noError(t, result.Err)
			accepted[spot{result.Record.Topic, result.Record.Partition}] = true
		}
	}
	return accepted
}

// degraded is an embedded cluster with a random past of stops, starts, slow starts and moves. It is at rest between
// calls, so one seed always gives the same cluster.
type degraded struct {
	*broker.Cluster
	t       *testing.T
	random  *rand.Rand
	lagging []int32 // these copy nothing for hours
	past    []string
}

const degradedBrokers = 6

func degrade(t *testing.T, seed uint64) *degraded {
	d := &degraded{t: t, random: rand.New(rand.NewPCG(seed, 0))}
	config := broker.Config{Nodes: broker.Nodes(degradedBrokers, "a", "b", "c"), Settings: map[string]string{
		"replica.lag.time.max.ms": "3600000", "min.insync.replicas": strconv.Itoa(1 + d.random.IntN(2)),
	}}
	if d.random.IntN(3) == 0 { // as before Kafka 4.1, where brokers can differ
		config.Settings["eligible.leader.replicas.version"] = "0"
		config.Nodes[d.random.IntN(degradedBrokers)].MinISR = 1 + d.random.IntN(3)
	}
	var spots []spot
	for i := range 1 + d.random.IntN(3) {
		topic := broker.Topic{Name: fmt.Sprint("t", i)}
		if minISR := d.random.IntN(4); minISR > 0 {
			topic.Configs = map[string]string{"min.insync.replicas": strconv.Itoa(minISR)}
		}
		for partition := range 1 + d.random.Int32N(2) {
			topic.Partitions = append(topic.Partitions, broker.Partition{Replicas: d.pick(1 + d.random.IntN(4)), Bytes: 1 << 10})
			spots = append(spots, spot{topic.Name, partition})
		}
		config.Topics = append(config.Topics, topic)
	}
	d.past = append(d.past, fmt.Sprintf("%v %+v %+v", config.Settings, config.Nodes, config.Topics))
	d.Cluster = given(broker.Start(config))(t)
	t.Cleanup(d.Close)

	for range 2 + d.random.IntN(9) {
		switch id := d.pick(1)[0]; {
		case d.random.IntN(4) == 0 && len(spots) > 0:
			i := d.random.IntN(len(spots))
			d.move(spots[i], d.pick(1+d.random.IntN(4)))
			spots = slices.Delete(spots, i, i+1)
		case !slices.Contains(d.running(), id):
			d.start(id, d.random.IntN(3) > 0)
		case len(d.running()) > 3:
			d.stop(id)
		}
	}
	return d
}

func (d *degraded) pick(count int) (ids []int32) {
	for _, i := range d.random.Perm(degradedBrokers)[:count] {
		ids = append(ids, int32(i+1))
	}
	return ids
}

func (d *degraded) running() (ids []int32) {
	for _, node := range d.Nodes() {
		if !node.Down {
			ids = append(ids, node.ID)
		}
	}
	return ids
}

func (d *degraded) did(format string, args ...any) {
	d.past = append(d.past, fmt.Sprintf(format, args...))
	clustertest.Eventually(d.t, "the followers to catch up", func() error {
		for at, p := range d.partitions() {
			for _, id := range p.Replicas {
				if p.Leader >= 0 && slices.Contains(d.running(), id) && !slices.Contains(d.lagging, id) && !slices.Contains(p.ISR, id) {
					return fmt.Errorf("%v is %+v", at, p)
				}
			}
		}
		return nil
	})
}

func (d *degraded) stop(id int32) {
	noError(d.t, errors.Join(d.Stop(id), d.Heal(id)))
	d.lagging = slices.DeleteFunc(d.lagging, func(slow int32) bool { return slow == id })
	d.did("stop %d", id)
}

func (d *degraded) start(id int32, lagging bool) {
	if lagging {
		noError(d.t, d.Slow(id))
		d.lagging = append(d.lagging, id)
	}
	noError(d.t, d.Start(id))
	d.did("start %d (lagging: %t)", id, lagging)
}

func (d *degraded) healAll() {
	for len(d.lagging) > 0 {
		id := d.lagging[0]
		d.lagging = d.lagging[1:]
		noError(d.t, d.Heal(id))
		d.did("heal %d", id)
	}
}

func (d *degraded) move(at spot, target []int32) {
	admin := given(kadm.NewOptClient(kgo.SeedBrokers(d.Addrs()...)))(d.t)
	defer admin.Close()
	moved := given(admin.AlterPartitionAssignments(d.t.Context(), kadm.AlterPartitionAssignmentsReq{at.Topic: {at.Partition: target}}))(d.t)
	noError(d.t, moved.Error())
	d.did("move %v to %v", at, target)
}

func (d *degraded) partitions() map[spot]kmsg.MetadataResponseTopicPartition {
	client := given(kgo.NewClient(kgo.SeedBrokers(d.Addrs()...)))(d.t)
	defer client.Close()
	partitions := map[spot]kmsg.MetadataResponseTopicPartition{}
	for _, topic := range given(kmsg.NewPtrMetadataRequest().RequestWith(d.t.Context(), client.SeedBrokers()[0]))(d.t).Topics {
		for _, p := range topic.Partitions {
			partitions[spot{*topic.Topic, p.Partition}] = p
		}
	}
	return partitions
}

// service is what a partition does for its users, from worst to best.
type service int

const (
	unled service = iota
	refusesWrites
	takesWrites
)

// services finds out by writing.
func (d *degraded) services() map[spot]service {
	found := map[spot]service{}
	var led []spot
	for at, p := range d.partitions() {
		if found[at] = unled; p.Leader >= 0 {
			found[at], led = refusesWrites, append(led, at)
		}
	}
	for at := range acceptedWrites(d.t, d.Addrs(), led...) {
		found[at] = takesWrites
	}
	return found
}
