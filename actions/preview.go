package actions

import (
	"slices"
	"time"

	"ballast/actions/placement"
	"ballast/cluster"
)

// tally follows one broker through a plan.
type tally struct {
	BrokerChange
	grows        int64 // bytes gained, less bytes dropped
	unsized      bool  // it gains or drops a replica of unknown size
	sends, takes int64
	shifts       int64 // bytes that move between its own disks
}

type tallies map[cluster.BrokerID]*tally

// of never returns nil: replica lists may name a broker that the snapshot does not.
func (ts tallies) of(id cluster.BrokerID) *tally {
	if ts[id] == nil {
		ts[id] = &tally{}
	}
	return ts[id]
}

// previewer fills in a plan's Preview, once its steps and moves are settled.
type previewer struct {
	*planner
	moves []Move
}

// preview works out the plan's cost and the brokers before and after. An open move counts as its target.
func (p previewer) preview() {
	v, steps := &p.plan.Preview, &p.plan.Steps
	v.Bytes, v.LeastBytes = cluster.Known[int64](0), cluster.Known[int64](0)
	leaders := p.newLeaders()
	v.Partitions = len(touched(p.moves, steps.Cancels, leaders))
	if v.Partitions == 0 && len(steps.Empty)+len(steps.AddPartitions)+len(p.freed) == 0 {
		return
	}
	loads := p.s.Loads()
	brokers := make(tallies, len(loads))
	for id, load := range loads {
		b := p.s.Broker(id)
		share := Share{Replicas: load.Replicas, Leaders: load.Leaders, Bytes: load.Bytes, Disk: b.DiskShare(load)}
		brokers[id] = &tally{BrokerChange: BrokerChange{ID: id, Rack: b.Rack, Before: share, After: share}}
	}
	p.countCrowding(brokers)
	p.countNewPartitions(brokers)
	for dir, bytes := range p.freed {
		brokers.of(dir.Broker).grows -= bytes
	}
	for _, m := range p.moves {
		p.countMove(m, brokers)
	}
	for id, leader := range leaders {
		_, part := p.s.Partition(id)
		brokers.of(part.Leader).After.Leaders--
		brokers.of(leader).After.Leaders++
	}
	var busiest int64
	for i := range p.s.Brokers {
		b := &p.s.Brokers[i]
		t := brokers[b.ID]
		busiest = max(busiest, t.sends, t.takes, t.shifts)
		v.Brokers = append(v.Brokers, t.finish(b))
	}
	p.previewDisks()
	p.total(busiest)
}

// newLeaders says who will lead each partition whose leader changes.
func (p previewer) newLeaders() map[cluster.PartitionID]cluster.BrokerID {
	steps := &p.plan.Steps
	leaders := make(map[cluster.PartitionID]cluster.BrokerID, len(steps.Elections))
	for _, id := range slices.Concat(steps.Elections, steps.UncleanElections) {
		_, part := p.s.Partition(id)
		leaders[id] = part.Replicas[0]
	}
	for _, m := range p.moves {
		_, part := p.s.Partition(m.PartitionID)
		if _, elected := leaders[m.PartitionID]; elected || part.Leader != cluster.NoBroker && !slices.Contains(m.To, part.Leader) {
			leaders[m.PartitionID] = m.To[0]
		}
	}
	for _, t := range steps.Native.Transfers {
		leaders[t.PartitionID] = t.To
	}
	for _, s := range p.plan.Preview.Survivors {
		if s.Chosen {
			leaders[s.PartitionID] = s.Broker
		}
	}
	return leaders
}

// touched is the set of partitions that move, have their move cancelled, or get one of these leaders.
func touched(moves []Move, cancels []cluster.PartitionID, leaders map[cluster.PartitionID]cluster.BrokerID) map[cluster.PartitionID]bool {
	ids := make(map[cluster.PartitionID]bool, len(moves))
	for id := range leaders {
		ids[id] = true
	}
	for _, m := range moves {
		ids[m.PartitionID] = true
	}
	for _, id := range cancels {
		ids[id] = true
	}
	return ids
}

// countCrowding also takes off the brokers what the open moves will drop, whether they end or are cancelled.
func (p previewer) countCrowding(brokers tallies) {
	v := &p.plan.Preview
	rules := p.rules()
	before := placement.NewSpread(p.s, rules)
	if p.r.Kind == Decommission {
		rules.Leaving = slices.Concat(rules.Leaving, p.r.Brokers)
	}
	after := placement.NewSpread(p.s, rules)
	cancelled := make(map[cluster.PartitionID]bool, len(p.plan.Steps.Cancels))
	for _, id := range p.plan.Steps.Cancels {
		cancelled[id] = true
	}
	for t, part := range p.s.Partitions() {
		replicas := part.Target()
		if before.Crowded(replicas) {
			v.CrowdedBefore++
		}
		if part.Move != nil {
			if cancelled[t.IDOf(part)] {
				replicas = part.Origin()
			}
			for _, id := range cluster.Without(part.Replicas, replicas...) {
				brokers.of(id).change(-1, cluster.Maybe[int64]{Value: part.Log(id).Size.Or(part.Size.Value), Known: part.Size.Known})
			}
		}
		if after.Crowded(replicas) {
			v.CrowdedAfter++
		}
	}
	for _, m := range p.moves {
		if after.Crowded(m.From) {
			v.CrowdedAfter--
		}
		if after.Crowded(m.To) {
			v.CrowdedAfter++
		}
	}
}

func (p previewer) countMove(m Move, brokers tallies) {
	v := &p.plan.Preview
	_, part := p.s.Partition(m.PartitionID)
	for _, id := range m.From {
		if !slices.Contains(m.To, id) {
			brokers.of(id).change(-1, cluster.Maybe[int64]{Value: part.Log(id).Size.Or(m.Size.Value), Known: m.Size.Known})
		}
	}
	added := 0
	for _, id := range m.To {
		if !slices.Contains(m.From, id) {
			added++
			brokers.of(id).change(1, m.Size)
			brokers.of(id).takes += m.Size.Value
			brokers.of(part.Leader).sends += m.Size.Value
		}
	}
	needed := added
	switch p.r.Kind {
	case Decommission:
		needed = shared(m.From, p.r.Brokers)
	case Scale:
		needed = max(0, len(m.To)-len(m.From))
	}
	p.countShifts(m, part, brokers)
	v.Copies += added
	v.Bytes.Value += int64(added) * m.Size.Value
	v.LeastBytes.Value += int64(needed) * m.Size.Value
	v.Bytes.Known = v.Bytes.Known && (added == 0 || m.Size.Known)
}

func (t *tally) change(replicas int, size cluster.Maybe[int64]) {
	t.After.Replicas += replicas
	t.grows += int64(replicas) * size.Value
	t.unsized = t.unsized || !size.Known
}

func (t *tally) finish(b *cluster.Broker) BrokerChange {
	after := &t.After
	switch {
	case after.Replicas == 0:
		after.Bytes = cluster.Known[int64](0)
	case t.unsized:
		after.Bytes = cluster.Maybe[int64]{}
	case after.Bytes.Known:
		after.Bytes.Value = max(0, after.Bytes.Value+t.grows)
	}
	if t.unsized {
		after.Disk = cluster.Maybe[float64]{}
	} else if after.Disk.Known {
		after.Disk.Value = max(0, after.Disk.Value+float64(t.grows)/float64(b.DiskTotal.Value))
	}
	return t.BrokerChange
}

// total settles the sums. The throttle holds each broker's sending and its receiving, so the busiest sets the time.
func (p previewer) total(busiest int64) {
	v, pace := &p.plan.Preview, p.r.Pace
	if !v.Bytes.Known {
		v.Bytes, v.LeastBytes = cluster.Maybe[int64]{}, cluster.Maybe[int64]{}
		return
	}
	if p.r.Kind == Rebalance && v.Copies > 0 {
		v.LeastBytes = cluster.Maybe[int64]{} // a balance has no one least cost
	}
	throttled := p.s.Can(cluster.Throttling)
	if p.s.Can(cluster.RecoveryRate) {
		throttled = pace.ThrottleChosen && p.s.Can(cluster.AdminAPI)
	}
	if busiest == 0 {
		v.Time = cluster.Known[time.Duration](0)
	} else if throttled && pace.Throttle > 0 && !pace.Auto {
		v.Time = cluster.Known(seconds(float64(busiest) / float64(pace.Throttle)))
	}
}

func seconds(n float64) time.Duration {
	const century = 100 * 365 * 24 * time.Hour // keeps the conversion from overflowing
	return time.Duration(min(n, century.Seconds()) * float64(time.Second))
}
