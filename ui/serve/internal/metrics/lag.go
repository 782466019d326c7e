package metrics

import (
	"cmp"
	"slices"
	"strconv"

	"ballast/cluster"
	"ballast/cluster/watch"
)

// maxWorst is how many replicas get a series of their own.
const maxWorst = 20

// peak is the highest of some values, of which some may be unknown.
type peak struct {
	highest    float64
	incomplete bool
}

func (p *peak) add(value float64, known bool) {
	p.highest, p.incomplete = max(p.highest, value), p.incomplete || !known
}

// value is unknown where a zero might only mean that nothing could be measured.
func (p *peak) value() cluster.Maybe[float64] {
	return cluster.Maybe[float64]{Value: p.highest, Known: p.highest > 0 || !p.incomplete}
}

type brokerLag struct{ messages, seconds peak }

type trailing struct {
	watch.Replica
	messages int64
}

func (s scrape) lag(view *watch.View) {
	snap := view.Snapshot
	brokers := make(map[cluster.BrokerID]*brokerLag, len(snap.Brokers))
	for i := range snap.Brokers {
		brokers[snap.Brokers[i].ID] = &brokerLag{}
	}
	var worst []trailing
	for t, p := range snap.Partitions() {
		for _, id := range p.Replicas {
			lag := brokers[id]
			switch {
			case lag == nil || p.Adding(id):
			case t.Lags(p, id):
				replica := watch.Replica{PartitionID: t.IDOf(p), Broker: id}
				messages, since := p.Lag(id), view.Replicas[replica].BehindSince
				lag.messages.add(float64(messages.Value), messages.Known)
				if messages.Known {
					worst = append(worst, trailing{replica, messages.Value})
				}
				if since.IsZero() {
					lag.seconds.add(0, false)
				} else {
					lag.seconds.add(snap.TakenAt.Sub(since).Seconds(), true)
				}
			case p.Sync != cluster.SyncKnown:
				lag.messages.add(0, false)
				lag.seconds.add(0, false)
			}
		}
	}
	for id, lag := range brokers {
		ifKnown(s, lagMessages, lag.messages.value(), id.String())
		ifKnown(s, lagSeconds, lag.seconds.value(), id.String())
	}
	s.worst(worst)
}

func (s scrape) worst(replicas []trailing) {
	slices.SortStableFunc(replicas, func(a, b trailing) int { return cmp.Compare(b.messages, a.messages) })
	for _, r := range replicas[:min(len(replicas), maxWorst)] {
		s.gauge(worstLag, float64(r.messages), r.Topic, strconv.Itoa(int(r.Partition)), r.Broker.String())
	}
}
