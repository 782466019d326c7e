package actions

import (
	"slices"

	"ballast/actions/placement"
	"ballast/cluster"
	"ballast/cluster/units"
)

// rackLoss finds topics that are spread as well as the racks allow, and still stop taking writes with one of them.
func (a *auditor) rackLoss() {
	sizes := map[string]int{}
	for _, b := range staying(a.s) {
		if b.Rack != "" {
			sizes[b.Rack]++
		}
	}
	if len(sizes) == 0 {
		return
	}
	spread := placement.NewSpread(a.s, placement.Rules{Leaving: a.h.Leaving})
	exposed := a.topicsWhere(func(t *cluster.Topic, _, _ int) bool {
		for i := range t.Partitions {
			// Too few replicas and crowding are findings of their own.
			replicas := t.Partitions[i].Target()
			needed := minimumAt(a.s, t, len(replicas))
			if len(replicas) > needed && len(replicas)-a.mostInOneRack(replicas) < needed && !spread.Crowded(replicas) {
				return true
			}
		}
		return false
	})
	a.byRaisedRF(exposed, a.rfToSurviveARack, func(topics []*cluster.Topic, raise *Request) {
		f := Finding{Name: "rack-loss", Severity: Warning, AtFault: a.describe(topics), Fix: "Add brokers in another rack, then rebalance.",
			Summary:     "With " + units.Count(len(sizes), "rack") + ", " + counted(len(topics), "topic", "depends", "depend") + " on a single rack.",
			Consequence: "Losing that rack stops acks=all writes."}
		if raise != nil {
			f.Fix = a.raiseFix(topics, raise) + " Or add brokers in another rack, then rebalance."
		}
		a.add(f, raise)
	})
}

func (a *auditor) mostInOneRack(replicas []cluster.BrokerID) int {
	racks, most := make([]string, 0, 8), 0
	for _, id := range replicas {
		if b := a.s.Broker(id); b != nil && b.Rack != "" {
			racks = append(racks, b.Rack)
			same := 0
			for _, rack := range racks {
				if rack == b.Rack {
					same++
				}
			}
			most = max(most, same)
		}
	}
	return most
}

// rfToSurviveARack is the topic's RF plus one if, placed on paper, that leaves it writable without any one rack.
// Otherwise it is an RF that no cluster can have.
func (a *auditor) rfToSurviveARack(t *cluster.Topic) int {
	lowest, highest := t.RFRange()
	rf, never := highest+1, len(a.s.Brokers)+1
	if lowest != highest || !a.s.Can(cluster.ISRReplication) {
		return never
	}
	alone := *a.s
	alone.Topics = []cluster.Topic{*t}
	result := placement.Scale(&alone, placement.Rules{Leaving: a.h.Leaving}, []string{t.Name}, rf, placement.Balanced)
	if len(result.Blocked) > 0 || slices.ContainsFunc(result.Changes, func(c placement.Change) bool { return rf-a.mostInOneRack(c.To) < minimumAt(a.s, t, rf) }) {
		return never
	}
	return rf
}
