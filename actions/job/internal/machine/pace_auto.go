package machine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/cluster"
	"ballast/cluster/units"
)

const (
	// A cluster of up to watchAllUpTo partitions is looked at whole each time. Of a larger one, only the topics of each
	// broker's busiest partitions are, and those are chosen again now and then.
	watchAllUpTo, busiestPerBroker = 2000, 3
	chooseAgainAfter               = 5 * time.Minute
	// describeAgainAfter is how long the settings of topics that do not move are trusted.
	describeAgainAfter = time.Minute
	// throttleWindow is the time over which Kafka holds a copy to its rate.
	throttleWindow = 11 * time.Second

	// The most time between two looks, whatever the job's interval. A follower that has lagged for a while may catch up
	// only briefly between two bursts, so it is watched closely.
	usualLook, closeLook = 2 * time.Second, 500 * time.Millisecond

	lagLimitKey     = "replica.lag.time.max.ms"
	defaultLagLimit = 30 * time.Second
)

// pacer sets the throttle of a job that was told to find its own pace.
type pacer struct {
	*job
	gauges   *gauges
	governor governor
	strain   strainGauge
	meter    cluster.RateMeter
	writes   map[cluster.PartitionID]int64 // the latest write rates, without those that are zero
	copied   []copiedBytes                 // over the last throttleWindow

	busiest    []string // the topics that stand for a large cluster
	chosen     time.Time
	wholeLooks int // since they were last chosen

	topics    []cluster.Topic // of the last look
	described time.Time       // when their settings were read
}

// copiedBytes is what each broker had taken in and sent of the job's copies at one time.
type copiedBytes struct {
	at          time.Time
	into, outOf map[cluster.BrokerID]int64
}

// ready reports whether the throttle may be applied and moves sent. Both wait for the write rates, so that an automatic
// throttle starts above them.
func (p *pacer) ready() bool {
	return !p.Pace.Auto || p.meter.Measured() > 0 && !p.RateBeforeAuto.Known
}

// lookEvery is the time between two measurements of the job.
func (p *pacer) lookEvery() time.Duration {
	switch {
	case !p.Pace.Auto:
		return p.options.Interval
	case p.strain.longestLag > 0 && p.strain.longestLag < p.strain.lagLimit:
		return min(p.options.Interval, closeLook)
	}
	return min(p.options.Interval, usualLook)
}

// adjust looks at the cluster, and records a new rate if that calls for one. The throttler then applies it.
func (p *pacer) adjust(then func() next) next {
	if !p.Pace.Auto {
		*p = pacer{job: p.job, gauges: p.gauges}
		return then()
	}
	if p.strain.lagLimit == 0 {
		return p.readLagLimit(func() next { return p.adjust(then) })
	}
	query := &cluster.Query{Want: cluster.RateDetails | cluster.Watermarks, Previous: p.previous()}
	if p.busiest != nil && p.since(p.chosen) < chooseAgainAfter {
		query.Topics = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.busiest, topicsOfTasks(p.listed())))))
	}
	return p.read(reading{query: query, moves: true}, func(s seen) next {
		p.topics = s.snap.Topics
		p.learnWrites(s.snap, query.Topics == nil)
		if p.Pace.Auto { // an order may have come meanwhile
			p.decide(s.snap)
		}
		return then()
	})
}

// previous adds the topics of the last look to what the job knows, which is only those that move. A read describes
// every topic that its Previous lacks. The last look alone would not do: its controller and throttles would never age.
func (p *pacer) previous() *cluster.Snapshot {
	if p.since(p.described) >= describeAgainAfter {
		p.topics, p.described = nil, p.now
	}
	merged := *p.known
	merged.Topics = slices.Concat(p.known.Topics, p.topics)
	slices.SortStableFunc(merged.Topics, func(a, b cluster.Topic) int { return cmp.Compare(a.Name, b.Name) })
	merged.Topics = slices.CompactFunc(merged.Topics, func(a, b cluster.Topic) bool { return a.Name == b.Name })
	return &merged
}

// readLagLimit finds how long a follower may lag before it leaves the ISR, which is all the time there is to react.
func (p *pacer) readLagLimit(then func() next) next {
	var brokers []cluster.Resource
	for i := range p.known.Brokers {
		if id := p.known.Brokers[i].ID; p.known.Answers(id) {
			brokers = append(brokers, cluster.BrokerResource(id))
		}
	}
	send := func(w World) (a Answer) {
		a.Described, a.Err = w.Describe(brokers, lagLimitKey)
		return a
	}
	return ask(send, func(a Answer) next {
		p.strain.lagLimit = defaultLagLimit
		for _, one := range a.Described {
			for _, setting := range one.Settings {
				if millis, err := strconv.ParseInt(setting.Value, 10, 32); err == nil && millis > 0 && setting.Name == lagLimitKey {
					p.strain.lagLimit = min(p.strain.lagLimit, time.Duration(millis)*time.Millisecond)
				}
			}
		}
		return then()
	})
}

// listed is the moves that count against the throttle.
func (p *pacer) listed() []*ledger.Task {
	return slices.DeleteFunc(slices.Clone(p.Moves.All), func(t *ledger.Task) bool {
		return !t.Transfers() || t.Stage != journal.Open && (t.Stage != journal.Waiting || !t.Throttled)
	})
}

func (p *pacer) learnWrites(snap *cluster.Snapshot, whole bool) {
	p.meter.Observe(snap)
	p.meter.Fill(snap)
	if p.writes == nil {
		p.writes = map[cluster.PartitionID]int64{}
	}
	for t, part := range snap.Partitions() {
		if rate := part.WriteRate; rate.Value > 0 {
			p.writes[t.IDOf(part)] = rate.Value
		} else if rate.Known {
			delete(p.writes, t.IDOf(part))
		}
	}
	if whole && snap.PartitionCount() > watchAllUpTo {
		if p.wholeLooks++; p.wholeLooks > 1 { // it takes two to measure a rate
			p.busiest, p.chosen, p.wholeLooks = busiestTopics(snap), p.now, 0
		}
	}
}

// busiestTopics names the topics of the busiest partitions that each broker leads, and of those that it follows. It is
// never nil.
func busiestTopics(snap *cluster.Snapshot) []string {
	type role struct {
		broker cluster.BrokerID
		leads  bool
	}
	type candidate struct {
		id   cluster.PartitionID
		rate int64
	}
	best := map[role][]candidate{}
	for t, part := range snap.Partitions() {
		for _, id := range part.ISR {
			r := role{id, id == part.Leader}
			if list := best[r]; len(list) < busiestPerBroker || part.WriteRate.Value > list[len(list)-1].rate {
				list = append(list, candidate{t.IDOf(part), part.WriteRate.Value})
				slices.SortStableFunc(list, func(a, b candidate) int { return cmp.Compare(b.rate, a.rate) })
				best[r] = list[:min(len(list), busiestPerBroker)]
			}
		}
	}
	var ids []cluster.PartitionID
	for _, list := range best {
		for _, c := range list {
			ids = append(ids, c.id)
		}
	}
	return topicsOf(ids)
}

func (p *pacer) decide(snap *cluster.Snapshot) {
	copying := map[cluster.BrokerID]bool{}
	for _, t := range p.Moves.In(journal.Open) {
		for _, id := range t.Receivers() {
			copying[id], copying[p.source(t)] = true, true
		}
	}
	v := p.strain.look(snap, copying)
	in, out := map[cluster.BrokerID]int64{}, map[cluster.BrokerID]int64{}
	for _, t := range p.listed() {
		if t.Copies() {
			out[p.source(t)] += p.writes[t.PartitionID] * int64(len(t.From)-1)
		}
	}
	p.addCopyRates(in, out)
	v.used, v.writes = max(highest(in), highest(out)), p.writesUnderThrottle(p.listed())
	if rate, reason := p.governor.decide(p.now, p.Pace.Throttle, v, p.strain.lagLimit/8); rate != p.Pace.Throttle {
		p.setRate(rate, reason)
	} else if p.RateBeforeAuto.Known && p.meter.Measured() > 0 {
		p.record(journal.Record{Throttle: rate}) // the starting rate will do
	}
}

// makeRoomFor lifts the rate above the writes to moves that are about to be sent.
func (p *pacer) makeRoomFor(batch []*ledger.Task) {
	if !p.Pace.Auto {
		return
	}
	fresh := slices.DeleteFunc(slices.Clone(batch), func(t *ledger.Task) bool { return t.Throttled || !t.Transfers() })
	if floor, reason := floorUnder(p.writesUnderThrottle(slices.Concat(p.listed(), fresh))); floor > p.Pace.Throttle {
		p.setRate(floor, reason)
	}
}

// writesUnderThrottle is the most that new writes to these moves take of any broker's throttle. Kafka counts what a
// leader sends to the followers that are in sync, although it never holds that back.
func (p *pacer) writesUnderThrottle(moves []*ledger.Task) int64 {
	in, out := map[cluster.BrokerID]int64{}, map[cluster.BrokerID]int64{}
	for _, t := range moves {
		written := p.writes[t.PartitionID]
		if t.Copies() {
			out[p.source(t)] += written * int64(len(t.From)-1+len(t.Added))
		}
		for _, id := range t.Receivers() {
			in[id] += written
		}
	}
	return max(highest(in), highest(out))
}

// source is the broker that a move copies from, as far as that has been seen.
func (p *pacer) source(t *ledger.Task) cluster.BrokerID {
	if leader, seen := p.gauges.leaders[t]; seen || len(t.From) == 0 {
		return leader
	}
	return t.From[0]
}

func (p *pacer) setRate(rate int64, reason string) {
	verb := "raised"
	if rate < p.Pace.Throttle {
		verb = "lowered"
	}
	p.record(journal.Record{Throttle: rate, Log: fmt.Sprintf("throttle %s to %s: %s", verb, units.Rate(rate), reason)})
}

// addCopyRates adds how fast each broker has taken in and sent copies over the last throttleWindow.
func (p *pacer) addCopyRates(in, out map[cluster.BrokerID]int64) {
	now := copiedBytes{p.now, map[cluster.BrokerID]int64{}, map[cluster.BrokerID]int64{}}
	for _, t := range p.Moves.All {
		copied, receivers := t.Progress().Copied.Value, t.Receivers()
		for _, id := range receivers {
			now.into[id] += copied / int64(len(receivers))
		}
		if t.Copies() {
			now.outOf[p.source(t)] += copied / int64(len(receivers)) * int64(len(t.Added))
		}
	}
	for len(p.copied) > 1 && now.at.Sub(p.copied[1].at) >= throttleWindow {
		p.copied = p.copied[1:]
	}
	p.copied = append(p.copied, now)
	then := p.copied[0]
	if seconds := now.at.Sub(then.at).Seconds(); seconds > 0 {
		for id, bytes := range now.into {
			in[id] += int64(float64(bytes-then.into[id]) / seconds)
		}
		for id, bytes := range now.outOf {
			out[id] += int64(float64(bytes-then.outOf[id]) / seconds)
		}
	}
}

func highest(rates map[cluster.BrokerID]int64) int64 {
	return slices.Max(append(slices.Collect(maps.Values(rates)), 0))
}
