package broker_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker"
)

var schedules = flag.Int("schedules", 20, "how many random fault schedules to run")

const (
	scheduleFaults     = 60
	schedulePartitions = 4
)

// TestFaultSchedules writes with acks=all through random faults, and then wants every acknowledged
// record, once, at the offset that it was promised, on every replica.
//
// Two things may lose records, and so excuse a partition: an unclean election, and wiping the last
// of its in-sync copies. Three schedules in four avoid both, and excuse nothing.
func TestFaultSchedules(t *testing.T) {
	for seed := range uint64(*schedules) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			config := broker.Config{Seed: seed + 1, Topics: []broker.Topic{{
				Name: "t", Partitions: broker.Partitions(schedulePartitions, 0),
				Configs: map[string]string{"min.insync.replicas": fmt.Sprint(1 + seed%3), followerList: "*"},
			}}}
			simulate(t, config, func(t *testing.T, r *rig) {
				s := &schedule{rig: r, random: rand.New(rand.NewPCG(seed, 0)), reckless: seed%4 == 3}
				stop := s.produce()
				for range scheduleFaults {
					r.pass(time.Duration(s.random.ExpFloat64() * float64(4*time.Second)))
					s.fault()
				}
				s.recover()
				stop()
				s.verify()
			})
		})
	}
}

type schedule struct {
	*rig
	random   *rand.Rand
	reckless bool
	excused  [schedulePartitions]bool
	// wiped marks the brokers that the controller may still count on, not having heard of their wipe.
	wiped []int32

	mu    sync.Mutex
	acked []*kgo.Record
}

// produce writes until the function that it returns is called. Beside the idempotent acks=all
// producer runs one with acks=1, whose unreplicated records make logs diverge.
func (s *schedule) produce() (stop func()) {
	manual, eager := kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(500*time.Millisecond)
	safe := s.newClient(manual, eager)
	hasty := s.newClient(manual, eager, kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite())
	ctx, cancel := context.WithCancel(s.t.Context())
	var writer sync.WaitGroup
	writer.Go(func() {
		for n := 0; ctx.Err() == nil; n++ {
			partition := int32(n % schedulePartitions)
			hasty.Produce(s.t.Context(), &kgo.Record{Topic: "t", Partition: partition, Value: []byte("hasty")}, nil)
			safe.Produce(s.t.Context(), &kgo.Record{Topic: "t", Partition: partition, Value: fmt.Append(nil, n)}, func(record *kgo.Record, err error) {
				s.mu.Lock()
				defer s.mu.Unlock()
				if err == nil {
					s.acked = append(s.acked, record)
				}
			})
			time.Sleep(200 * time.Millisecond)
		}
	})
	return func() {
		cancel()
		writer.Wait()
		patience, done := context.WithTimeout(s.t.Context(), 10*time.Minute)
		defer done()
		s.ok(safe.Flush(patience))
		s.ok(hasty.Flush(patience))
	}
}

// try allows a fault to be refused, as stopping a broker twice is.
func (s *schedule) try(err error) {
	if err != nil {
		s.t.Log("refused:", err)
	}
}

// fault does one random thing. Broker 6 is never stopped, so that somebody is there to ask.
func (s *schedule) fault() {
	id, partition := 1+s.random.Int32N(5), s.random.Int32N(schedulePartitions)
	rack := []string{"a", "b"}[s.random.IntN(2)]
	faults := []struct {
		name   string
		weight int
		do     func()
	}{
		{"stop", 1, func() { s.try(s.Stop(id)) }},
		{"crash", 1, func() { s.try(s.Crash(id)) }},
		{"start", 2, func() { s.try(s.Start(id)) }},
		{"stop rack", 1, func() { s.try(s.StopRack(rack)) }},
		{"start rack", 2, func() { s.try(s.StartRack(rack)) }},
		{"slow", 1, func() { s.try(s.Slow(id)) }},
		{"heal", 2, func() { s.try(s.Heal(id)) }},
		{"wipe", 2, func() { s.wipe(id) }},
		{"stop controller", 1, func() { s.try(s.StopController()) }},
		{"controller to 6", 1, func() { s.try(s.MoveController(6)) }},
		{"move controller", 2, func() { s.try(s.MoveController(id)) }},
		{"reassign", 1, func() { s.moveAnywhere(partition) }},
		{"cancel", 1, func() { s.move(partition, nil) }},
		{"throttle", 1, func() {
			s.set(6, kmsg.ConfigResourceTypeBroker, "", followerRate, fmt.Sprint(1<<(8+s.random.IntN(10))))
		}},
		{"elect", 1, func() { s.elect(preferred, partition) }},
		{"elect uncleanly", 1, func() { s.electUncleanly(partition) }},
	}
	var lots []int
	for i, f := range faults {
		lots = append(lots, slices.Repeat([]int{i}, f.weight)...)
	}
	fault := faults[lots[s.random.IntN(len(lots))]]
	fault.do()
	s.pass(0)
	s.t.Logf("%s (broker %d, rack %s, partition %d)", fault.name, id, rack, partition)
	for _, p := range s.partitions("t") {
		s.t.Logf("    %d: leader %d of %v, ISR %v, ELR %v, last %v", p.Partition, p.LeaderID, p.Replicas, p.ISR, p.EligibleLeaderReplicas, p.LastKnownELR)
	}
	if _, present := s.Controller(); present {
		s.wiped = slices.DeleteFunc(s.wiped, func(id int32) bool { return !s.Nodes()[id-1].Down })
	}
}

func (s *schedule) electUncleanly(partition int32) {
	if s.reckless && s.elect(unclean, partition) == 0 {
		s.excused[partition] = true
	}
}

// moveAnywhere leaves open moves alone, since a second request can make one that never ends.
func (s *schedule) moveAnywhere(partition int32) {
	var target []int32
	for _, i := range s.random.Perm(6)[:3] {
		target = append(target, int32(i+1))
	}
	if len(s.partitions("t")[partition].Replicas) == 3 {
		s.move(partition, target)
	}
}

func (s *schedule) wipe(id int32) {
	var doomed []int32
	for _, p := range s.partitions("t") {
		inSync := slices.Concat(p.ISR, p.EligibleLeaderReplicas, p.LastKnownELR)
		spared := func(other int32) bool { return other != id && !slices.Contains(s.wiped, other) }
		if slices.Contains(p.Replicas, id) && !slices.ContainsFunc(inSync, spared) {
			doomed = append(doomed, p.Partition)
		}
	}
	if len(doomed) > 0 && !s.reckless {
		return
	}
	for _, partition := range doomed {
		s.excused[partition] = true
	}
	s.wiped = append(s.wiped, id)
	s.ok(s.Wipe(id))
}

// recover undoes every fault. The cluster must then get well by itself.
func (s *schedule) recover() {
	s.ok(s.MoveController(6))
	s.setTopic(followerList, "")
	for _, n := range s.Nodes() {
		s.ok(s.Heal(n.ID))
		if n.Down {
			s.ok(s.Start(n.ID))
		}
	}
	s.pass(time.Second)
	s.same("open moves", s.openMoves(), []string{})
}

func (s *schedule) verify() {
	if len(s.acked) < scheduleFaults {
		s.t.Fatalf("only %d records were acknowledged", len(s.acked))
	}
	for _, p := range s.partitions("t") {
		s.same(fmt.Sprint("ISR size of partition ", p.Partition), len(p.ISR), len(p.Replicas))
		req := fetchRequest(0)
		req.Topics[0].Partitions[0].Partition = p.Partition
		log := values(s.fetch(p.LeaderID, req))
		for _, id := range p.Replicas {
			if !slices.Equal(values(s.fetch(id, req)), log) {
				s.t.Errorf("partition %d: broker %d differs from the leader", p.Partition, id)
			}
		}
		if !s.excused[p.Partition] {
			s.verifyLog(p.Partition, log)
		}
	}
}

func (s *schedule) verifyLog(partition int32, log []string) {
	times := map[string]int{}
	for _, value := range log {
		times[value]++
	}
	for _, record := range s.acked {
		value := string(record.Value)
		if record.Partition == partition && (times[value] != 1 || slices.Index(log, value) != int(record.Offset)) {
			s.t.Fatalf("partition %d: record %s was acknowledged at offset %d; the log has it %d times, first at %d",
				partition, value, record.Offset, times[value], slices.Index(log, value))
		}
	}
}
