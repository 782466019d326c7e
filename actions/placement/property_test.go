package placement_test

import (
	"flag"
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"ballast/actions/placement"
	"ballast/cluster"
)

// TestMain seeds the properties. The flags -rapid.seed and -rapid.checks still override it.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func oneOf[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

func rarely(t *rapid.T, label string) bool { return rapid.IntRange(0, 9).Draw(t, label) == 5 }

func some(t *rapid.T, label string, from ids, least, most int) ids {
	count := rapid.IntRange(least, min(most, len(from))).Draw(t, label+" count")
	return slices.Clone(rapid.Permutation(from).Draw(t, label)[:count])
}

// awkward draws a cluster with odd ids, dead and cordoned brokers, unknown racks and sizes, mixed RF, lagging replicas,
// open moves and, in half of the cases, unequal disks.
func awkward(t *rapid.T) (s *cluster.Snapshot, rules placement.Rules, disks bool) {
	s, disks = &cluster.Snapshot{}, rapid.Bool().Draw(t, "disks")
	all := some(t, "brokers", ids{0, 1, 2, 3, 7, 1001, 65536, math.MaxInt32}, 1, 8)
	for _, id := range all {
		b := cluster.Broker{ID: id, Rack: oneOf(t, "rack", "a", "b", "c", ""), Alive: !rarely(t, "dead")}
		if rarely(t, "membership") {
			b.Membership = oneOf(t, "which", cluster.Cordoned, cluster.Unregistered, cluster.Draining, cluster.Maintenance)
		}
		if rarely(t, "leaving") {
			rules.Leaving = append(rules.Leaving, id)
		}
		if disks {
			b.DiskTotal = cluster.Known(oneOf[int64](t, "disk", 20, 100, 1000) * gib)
			if rapid.Bool().Draw(t, "free is known") {
				b.DiskFree = cluster.Known(b.DiskTotal.Value / oneOf[int64](t, "free", 2, 5, 10))
			}
		}
		s.Brokers = append(s.Brokers, b)
	}
	s.Sort()
	for i := range rapid.IntRange(1, 3).Draw(t, "topics") {
		topic := cluster.Topic{Name: fmt.Sprint("t", i)}
		for id := range rapid.Int32Range(1, 6).Draw(t, "partitions") {
			topic.Partitions = append(topic.Partitions, awkwardPartition(t, s, id))
		}
		s.Topics = append(s.Topics, topic)
	}
	return s, rules, disks
}

func awkwardPartition(t *rapid.T, s *cluster.Snapshot, id int32) cluster.Partition {
	p := cluster.Partition{ID: id, Leader: cluster.NoBroker, Replicas: some(t, "replicas", brokerIDs(s), 1, 4)}
	if !rarely(t, "unknown size") {
		p.Size = cluster.Known(oneOf[int64](t, "size", gib, 0, 100, 3*gib, 10*gib))
	}
	for _, id := range p.Replicas {
		if s.Alive(id) && !rarely(t, "lags") {
			p.ISR = append(p.ISR, id)
		}
	}
	if len(p.ISR) > 0 {
		p.Leader = oneOf(t, "leader", p.ISR...)
	}
	if n := len(p.Replicas); n > 2 && rarely(t, "moving") {
		p.Move = &cluster.Move{Adding: p.Replicas[:1], Removing: p.Replicas[n-1:]}
	}
	return p
}

func refused(b *cluster.Broker) bool {
	return b.Membership == cluster.Cordoned || b.Membership == cluster.Unregistered
}

func takers(s *cluster.Snapshot, leaving ids) ids {
	return slices.DeleteFunc(cluster.Without(brokerIDs(s), leaving...), func(id cluster.BrokerID) bool {
		b := s.Broker(id)
		return !b.Alive || refused(b) || b.Membership == cluster.Draining
	})
}

// planned runs a planner, and checks what binds them all: it is pure, and keeps rule 1.
func planned(t *rapid.T, s *cluster.Snapshot, leaving ids, plan func() placement.Result) placement.Result {
	lists := func() (all []ids) {
		for _, p := range s.Partitions() {
			all = append(all, slices.Clone(p.Replicas), slices.Clone(p.ISR))
		}
		return all
	}
	before, result := lists(), plan()
	if !reflect.DeepEqual(result, plan()) || !reflect.DeepEqual(before, lists()) {
		t.Fatal("planning is not pure")
	}
	incoming := map[cluster.BrokerID]int64{}
	for _, c := range result.Changes {
		distinct := len(slices.Compact(slices.Sorted(slices.Values(c.To))))
		if c.Partition.Move != nil || distinct != len(c.To) || slices.Equal(c.To, c.Partition.Replicas) {
			t.Fatalf("%s goes from %v to %v", c.ID(), c.Partition.Replicas, c.To)
		}
		for _, id := range c.To {
			if refused(s.Broker(id)) || !c.Partition.Has(id) && !slices.Contains(takers(s, leaving), id) {
				t.Fatalf("%s may not be on %d", c.ID(), id)
			}
			if !c.Partition.Has(id) {
				incoming[id] += c.Partition.Size.Value
			}
		}
	}
	for id, bytes := range incoming {
		b, held := s.Broker(id), int64(0)
		for _, p := range s.Partitions() {
			if p.Has(id) {
				held += p.Size.Value
			}
		}
		used := b.DiskUsed(cluster.Load{Bytes: cluster.Known(held)}).Value
		if b.DiskTotal.Known && float64(used+bytes) > 0.85*float64(b.DiskTotal.Value) {
			t.Fatalf("broker %d is filled past its limit", id)
		}
	}
	return result
}

// accounted checks that exactly the partitions in need are changed or blocked, each for a reason that is true.
func accounted(t *rapid.T, s *cluster.Snapshot, result placement.Result, open ids, disks bool, needs func(*cluster.Partition) (rf int, needed bool)) {
	answers := map[cluster.PartitionID]int{}
	for _, c := range result.Changes {
		answers[c.ID()]++
		if rf, _ := needs(c.Partition); len(c.To) != rf {
			t.Fatalf("%s goes to %v", c.ID(), c.To)
		}
		if preferred := c.Partition.Replicas[0]; slices.Index(c.To, preferred) > 0 {
			t.Fatalf("%s loses its preferred leader: %v", c.ID(), c.To)
		}
	}
	for _, b := range result.Blocked {
		answers[b.PartitionID]++
		_, p := s.Partition(b.PartitionID)
		rf, _ := needs(p)
		if holds := map[placement.Reason]bool{
			placement.AlreadyMoving:     p.Move != nil,
			placement.NoRoom:            disks,
			placement.TooFewBrokers:     len(open) < rf,
			placement.KeepsCordoned:     p.Has(b.Broker) && s.Broker(b.Broker).Membership == cluster.Cordoned,
			placement.KeepsUnregistered: p.Has(b.Broker) && s.Broker(b.Broker).Membership == cluster.Unregistered,
		}; !holds[b.Reason] {
			t.Fatalf("%s is wrongly blocked: %s", b.PartitionID, b)
		}
	}
	for topic, p := range s.Partitions() {
		if _, needed := needs(p); needed != (answers[topic.IDOf(p)] > 0) || answers[topic.IDOf(p)] > 1 {
			t.Fatalf("%s has %d answers", topic.IDOf(p), answers[topic.IDOf(p)])
		}
	}
}

func TestDrainKeepsTheRules(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, rules, disks := awkward(t)
		gone := some(t, "drained", brokerIDs(s), 1, 2)
		leaving := slices.Concat(rules.Leaving, gone)
		open := takers(s, leaving)
		result := planned(t, s, leaving, func() placement.Result { return placement.Drain(s, rules, gone, nil) })
		accounted(t, s, result, open, disks, func(p *cluster.Partition) (int, bool) {
			return p.RF(), len(cluster.Without(p.Target(), gone...)) < p.RF()
		})
		for _, c := range result.Changes {
			kept := cluster.Without(c.Partition.Replicas, gone...)
			if c.Copies() != len(c.To)-len(kept) || len(cluster.Without(kept, c.To...)) > 0 {
				t.Fatalf("%s goes from %v to %v", c.ID(), c.Partition.Replicas, c.To)
			}
			if best := bestSpread(s, kept, open, len(c.To))[0]; !disks && crowding(s, c.To) > crowding(s, best) {
				t.Fatalf("%s goes to %v, though %v is better spread", c.ID(), c.To, best)
			}
		}
		if replacements := some(t, "replacements", open, 0, 2); len(replacements) > 0 {
			result = planned(t, s, leaving, func() placement.Result { return placement.Drain(s, rules, gone, replacements) })
			for _, c := range result.Changes {
				strays := cluster.Without(c.To, slices.Concat(c.Partition.Replicas, replacements)...)
				if len(strays) > 0 && len(cluster.Without(replacements, c.To...)) > 0 {
					t.Fatalf("%s passes over a replacement: %v", c.ID(), c.To)
				}
			}
		}
	})
}

func TestScaleKeepsTheRules(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, rules, disks := awkward(t)
		rf, strategy, open := rapid.IntRange(1, 5).Draw(t, "rf"), oneOf(t, "strategy", strategies...), takers(s, rules.Leaving)
		result := planned(t, s, rules.Leaving, func() placement.Result { return placement.Scale(s, rules, allTopics(s), rf, strategy) })
		accounted(t, s, result, open, disks, func(p *cluster.Partition) (int, bool) { return rf, p.RF() != rf })
		for _, c := range result.Changes {
			p := c.Partition
			if c.Copies() != max(0, rf-p.RF()) {
				t.Fatalf("%s goes from %v to %v", c.ID(), p.Replicas, c.To)
			}
			for _, id := range cluster.Without(p.Replicas, c.To...) {
				if !refused(s.Broker(id)) && (id == p.Leader || p.InSync(id) && len(cluster.Without(c.To, p.ISR...)) > 0) {
					t.Fatalf("%s drops %d and keeps %v", c.ID(), id, c.To)
				}
			}
			free := rf > p.RF() && !disks || rf < p.RF() && len(cluster.Without(p.ISR, open...)) == 0 && len(p.ISR) == p.RF()
			if strategy != placement.Balanced || !free {
				continue
			}
			kept, pool := p.Replicas, open
			if rf < p.RF() {
				kept, pool = ids{p.Leader}, p.Replicas
			}
			if best := bestSpread(s, kept, pool, rf)[0]; crowding(s, c.To) > crowding(s, best) {
				t.Fatalf("%s goes to %v, though %v is better spread", c.ID(), c.To, best)
			}
		}
	})
}

func TestRebalanceKeepsTheRulesAndSettles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, rules, disks := awkward(t)
		goal := placement.Goal{Onto: some(t, "onto", brokerIDs(s), 0, 2), LeadersOnly: rarely(t, "leaders only")}
		if rarely(t, "limited") {
			goal.MaxMove = cluster.Known(rapid.Int64Range(0, 12).Draw(t, "limit") * gib)
		}
		result := planned(t, s, rules.Leaving, func() placement.Result { return placement.Rebalance(s, rules, goal) })
		if copied(result) > goal.MaxMove.Or(math.MaxInt64) {
			t.Fatalf("copies %d bytes", copied(result))
		}
		loads := s.Loads()
		for _, c := range result.Changes {
			p := c.Partition
			if len(c.To) != p.RF() || len(p.ISR) < p.RF() || crowding(s, c.To) > crowding(s, p.Replicas) ||
				c.Copies() > 0 && (goal.LeadersOnly || goal.MaxMove.Known && !p.Size.Known) {
				t.Fatalf("%s goes from %v to %v", c.ID(), p.Replicas, c.To)
			}
			for _, id := range c.To {
				if loads[id].Replicas == 0 && !slices.Contains(goal.Onto, id) {
					t.Fatalf("empty broker %d is filled unasked", id)
				}
			}
		}
		if again := placement.Rebalance(outcome(s, result), rules, goal); !disks && !goal.MaxMove.Known && len(again.Changes) > 0 {
			for topic, p := range outcome(s, result).Partitions() {
				_, was := s.Partition(topic.IDOf(p))
				t.Logf("%s went from %v to %v, with ISR %v and %v bytes", topic.IDOf(p), was.Replicas, p.Replicas, p.ISR, p.Size)
			}
			t.Fatalf("a second rebalance sends %s to %v; brokers %+v, %+v, %+v", again.Changes[0].ID(), again.Changes[0].To, brokerIDs(s), rules, goal)
		}
	})
}

func TestDemoteOnlyReorders(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, rules, _ := awkward(t)
		demoted := some(t, "demoted", brokerIDs(s), 1, 2)
		result := planned(t, s, rules.Leaving, func() placement.Result { return placement.Demote(s, rules, demoted) })
		for _, c := range result.Changes {
			if c.Copies() > 0 || len(c.To) != c.Partition.RF() || c.To[0] != c.Partition.Replicas[0] && !c.Partition.InSync(c.To[0]) {
				t.Fatalf("%s goes from %v to %v", c.ID(), c.Partition.Replicas, c.To)
			}
		}
		for topic, p := range outcome(s, result).Partitions() {
			blocked := slices.ContainsFunc(result.Blocked, func(b placement.Blocked) bool { return b.PartitionID == topic.IDOf(p) })
			if slices.Contains(demoted, p.Replicas[0]) && !blocked {
				t.Fatalf("%s is left on %v", topic.IDOf(p), p.Replicas)
			}
			isDemoted := func(id cluster.BrokerID) bool {
				return slices.Contains(demoted, id) || slices.Contains(rules.Demoted, id)
			}
			first := slices.IndexFunc(p.Replicas, func(id cluster.BrokerID) bool { return slices.Contains(demoted, id) })
			if first >= 0 && slices.ContainsFunc(p.Replicas[first:], func(id cluster.BrokerID) bool { return !isDemoted(id) }) && !blocked && len(result.Notes) == 0 {
				t.Fatalf("%s has %v, where %v are not last", topic.IDOf(p), p.Replicas, demoted)
			}
		}
	})
}
