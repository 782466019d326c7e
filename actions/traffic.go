package actions

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ballast/cluster"
	"ballast/cluster/units"
)

// previewTraffic adds to the preview what each broker takes in and sends before and after, and lengthens its time by
// the writes that the copies have to catch up with. Without rates it does nothing.
func (p previewer) previewTraffic() {
	v := &p.plan.Preview
	if len(v.Brokers) == 0 || !p.s.Rated() {
		return
	}
	before, after := p.s.Loads(), p.trafficAfter()
	for i := range v.Brokers {
		b := &v.Brokers[i]
		b.Before.In, b.Before.Out = before[b.ID].In, before[b.ID].Out
		b.After.In, b.After.Out = cluster.Known(after[b.ID].in), cluster.Known(after[b.ID].out)
		if b.After.Replicas > 0 { // what was not measured before is not known afterwards either
			b.After.In, b.After.Out = knownIf(b.Before.In.Known, b.After.In), knownIf(b.Before.Out.Known, b.After.Out)
		}
	}
	if v.Time.Value > 0 {
		v.Time = p.timeUnderWrites()
	}
}

func knownIf(known bool, rate cluster.Maybe[int64]) cluster.Maybe[int64] {
	if known {
		return rate
	}
	return cluster.Maybe[int64]{}
}

type traffic struct{ in, out int64 }

func (p previewer) trafficAfter() map[cluster.BrokerID]traffic {
	leaders, targets := p.newLeaders(), make(map[cluster.PartitionID][]cluster.BrokerID, len(p.moves))
	for _, id := range p.plan.Steps.Cancels {
		_, part := p.s.Partition(id)
		targets[id] = part.Origin()
	}
	for _, m := range p.moves {
		targets[m.PartitionID] = m.To
	}
	after := make(map[cluster.BrokerID]traffic, len(p.s.Brokers))
	for t, part := range p.s.Partitions() {
		replicas, moved := targets[t.IDOf(part)]
		if !moved {
			replicas = part.Target()
		}
		leader, elected := leaders[t.IDOf(part)]
		if !elected {
			leader = part.Leader
		}
		running := 0
		for _, id := range replicas {
			if p.s.Alive(id) {
				running++
				after[id] = traffic{after[id].in + part.WriteRate.Value, after[id].out}
			}
		}
		if running > 0 && !slices.Contains(replicas, leader) {
			leader = replicas[0] // an open move drops the leader
		}
		after[leader] = traffic{after[leader].in, after[leader].out + part.OutRate(max(0, running-1))}
	}
	return after
}

// throttledWrites is how much of a throttle the writes to a moving partition use up: on each broker that gains a copy,
// and on the leader. There Kafka also counts what goes to the followers that are in sync.
func throttledWrites(s *cluster.Snapshot, m Move) (onTarget, onLeader int64) {
	_, part := s.Partition(m.PartitionID)
	followers := len(m.Adding())
	if s.Can(cluster.Throttling) {
		followers += max(0, len(part.ISR)-1)
	}
	return part.WriteRate.Value, part.WriteRate.Value * int64(followers)
}

// copyQueue is the copies that share one throttle: those into a broker, or those out of it.
type copyQueue struct {
	moves         int
	bytes, writes float64
	weighted      float64 // each move's writes times its bytes, since a large one is open for longer
}

func (q copyQueue) with(bytes, writes int64) copyQueue {
	return copyQueue{q.moves + 1, q.bytes + float64(bytes), q.writes + float64(writes), q.weighted + float64(bytes)*float64(writes)}
}

// timeUnderWrites is the time of the slowest throttle, of which the writes to the moves that are open take a part. It
// is unknown if they take all.
func (p previewer) timeUnderWrites() cluster.Maybe[time.Duration] {
	into, outOf, within := map[cluster.BrokerID]copyQueue{}, map[cluster.BrokerID]copyQueue{}, map[cluster.BrokerID]copyQueue{}
	copying := 0
	for _, m := range p.moves {
		added := m.Adding()
		if len(m.Receivers()) == 0 {
			continue
		}
		copying++
		_, part := p.s.Partition(m.PartitionID)
		onTarget, onLeader := throttledWrites(p.s, m)
		for _, id := range cluster.Without(m.Receivers(), added...) {
			within[id] = within[id].with(m.Size.Value, onTarget)
		}
		if len(added) > 0 {
			outOf[part.Leader] = outOf[part.Leader].with(m.Size.Value*int64(len(added)), onLeader)
		}
		for _, id := range added {
			into[id] = into[id].with(m.Size.Value, onTarget)
		}
	}
	pace, usual := p.r.Pace, DefaultPace()
	atOnce := min(copying, cmp.Or(pace.MaxMoves, usual.MaxMoves), (len(into)+len(within))*cmp.Or(pace.MaxMovesPerBroker, usual.MaxMovesPerBroker))
	var slowest float64
	for _, queues := range []map[cluster.BrokerID]copyQueue{into, outOf, within} {
		for _, q := range queues {
			if q.bytes == 0 {
				continue
			}
			open := max(1, float64(q.moves*atOnce)/float64(copying))
			left := float64(pace.Throttle) - min(q.writes, open*q.weighted/q.bytes)
			if left <= 0 {
				return cluster.Maybe[time.Duration]{}
			}
			slowest = max(slowest, q.bytes/left)
		}
	}
	if len(outpacedPartitions(p.s, p.moves, p.r.Pace.Throttle)) > 0 {
		return cluster.Maybe[time.Duration]{}
	}
	return cluster.Known(seconds(slowest))
}

// outpacedPartitions lists the partitions whose writes alone use up the throttle.
func outpacedPartitions(s *cluster.Snapshot, moves []Move, throttle int64) (ids []cluster.PartitionID) {
	for _, m := range moves {
		if onTarget, onLeader := throttledWrites(s, m); copies(m) && onLeader >= throttle || m.WithinBrokers() && onTarget >= throttle {
			ids = append(ids, m.PartitionID)
		}
	}
	return ids
}

// throttleOutrunsWrites warns of a throttle that the measured writes leave nothing of, and reports whether they leave some.
func throttleOutrunsWrites(p *movePlanner) bool {
	v, outpaced := p.plan.Preview, outpacedPartitions(p.s, p.moves, p.r.Pace.Throttle)
	if len(outpaced) == 0 && (v.Time.Known || !v.Bytes.Known) {
		return true
	}
	names := make([]string, len(outpaced))
	for i, id := range outpaced {
		names[i] = cluster.Plain(id.String())
	}
	p.warn("throttle", fmt.Sprintf("New writes to the partitions that move would use up the throttle of %s, so their copies may never catch up.", units.Rate(p.r.Pace.Throttle)),
		"Raise it (--throttle). It can also be raised while the job runs.", names...)
	return false
}

// noteRates says what a rebalance knows of the traffic.
func noteRates(p *planner) {
	const name = "traffic"
	var unwritten, unread int
	for _, part := range p.s.Partitions() {
		if !part.WriteRate.Known {
			unwritten++
		} else if !part.ReadRate.Known {
			unread++
		}
	}
	if unwritten == p.s.PartitionCount() {
		p.note(name, "No traffic was measured, so only bytes, replicas and leaders are evened out.")
		return
	}
	summary := "Traffic is an estimate"
	if p.s.RatesOver > 0 {
		summary += " from the last " + units.Duration(max(time.Second, p.s.RatesOver))
	}
	summary += "."
	if unwritten > 0 {
		summary += " It is unknown for " + units.Count(unwritten, "partition") + ", which the plan treats as idle."
	}
	if unread > 0 {
		summary += " What consumers read is unknown for " + units.Count(unread, "partition") + ", and is left out."
	}
	p.note(name, summary)
}
