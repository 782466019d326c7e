package actions

import (
	"fmt"
	"slices"

	"ballast/actions/placement"
	"ballast/cluster"
	"ballast/cluster/units"
)

const (
	diskFilling = 0.75
	// A broker is skewed when it carries a quarter more than its peers, and the excess is worth a job.
	skewRatio    = 1.25
	skewBytes    = 1 << 30
	skewReplicas = 5
	skewRate     = 1 << 20 // bytes a second
)

func (a *auditor) crowding() {
	otherwise := "A rebalance cannot spread them now. It needs every replica in sync, and a broker with room in another rack."
	if a.s.Can(cluster.ServerPlacement) {
		otherwise = "Turn on enable_rack_awareness, and have Redpanda's balancer move them."
	}
	a.addImbalance(imbalance{
		find: (*auditor).crowded, tries: a.rebalances(), fix: "Rebalance to spread them over the racks.", otherwise: otherwise,
		word: func(n int) Finding {
			return Finding{Name: "rack-crowding", Severity: Warning, Summary: counted(n, "partition", "has", "have") + " replicas crowded in one rack.",
				Consequence: "Losing that rack can stop writes, or lose every copy of a partition."}
		},
	})
}

func (a *auditor) crowded() []culprit {
	spread := placement.NewSpread(a.s, placement.Rules{Leaving: a.h.Leaving})
	var found []culprit
	for t, p := range a.s.Partitions() {
		if replicas := p.Target(); t.Constraint == "" && spread.Crowded(replicas) {
			found = append(found, culprit{name: cluster.Plain(t.IDOf(p).String()), dangerous: a.inOneRack(replicas)})
		}
	}
	return found
}

func (a *auditor) inOneRack(replicas []cluster.BrokerID) bool {
	first := a.s.Broker(replicas[0])
	return first != nil && first.Rack != "" && !slices.ContainsFunc(replicas, func(id cluster.BrokerID) bool {
		b := a.s.Broker(id)
		return b == nil || b.Rack != first.Rack
	})
}

func (a *auditor) fullDisks() {
	a.addImbalance(imbalance{
		find: (*auditor).filling, tries: a.rebalances(), fix: "Rebalance onto the brokers that have room, or shorten retention.",
		otherwise: "Shorten retention, add disk space, or add a broker and rebalance.",
		word:      fullDisksFinding,
	})
}

func (a *auditor) filling() []culprit {
	var found []culprit
	for i := range a.s.Brokers {
		b := &a.s.Brokers[i]
		if share := b.DiskShare(a.loads[b.ID]).Value; share >= diskFilling && len(a.s.DirsOf(b.ID)) < 2 {
			found = append(found, culprit{name: brokersNamed(b.ID), figure: units.Percent(share), dangerous: share >= placement.DefaultDiskLimit})
		}
	}
	return found
}

func (a *auditor) skew() {
	const stuck = "A rebalance cannot fix this now. It needs every replica in sync, and enough small partitions to spread evenly."
	if a.s.PartitionCount() >= len(a.s.Brokers) {
		a.addImbalance(imbalance{
			find: (*auditor).empty, tries: []Request{{Kind: Rebalance, Brokers: emptyBrokers(a.s, a.loads)}}, fix: "Rebalance onto the empty brokers.", otherwise: stuck,
			word: func(n int) Finding {
				return Finding{Name: "empty-broker", Severity: Info, Summary: counted(n, "broker", "holds", "hold") + " no replica.", Consequence: "The others carry all the load."}
			},
		})
	}
	a.addImbalance(imbalance{
		find: (*auditor).heavy, tries: a.rebalances(), fix: "Rebalance.", otherwise: stuck,
		word: func(int) Finding {
			return Finding{Name: "skew", Severity: Warning, Summary: "Data is spread unevenly over the brokers.", Consequence: "The fullest broker runs out of disk or bandwidth first."}
		},
	})
	a.addImbalance(imbalance{
		find: (*auditor).hot, tries: append([]Request{{Kind: Rebalance, LeadersOnly: true}}, a.rebalances()...), fix: "Rebalance.",
		otherwise: "A rebalance cannot fix this now. It needs every replica in sync, and cannot help if a few partitions carry most of the traffic.",
		word: func(int) Finding {
			return Finding{Name: "hot-broker", Severity: Warning, Summary: "Traffic is spread unevenly over the brokers.", Consequence: "The busiest broker falls behind first."}
		},
	})
	a.addImbalance(imbalance{
		find: (*auditor).lopsided, tries: append([]Request{{Kind: Rebalance, LeadersOnly: true}}, a.rebalances()...), fix: "Rebalance.", otherwise: stuck,
		word: func(n int) Finding {
			return Finding{Name: "lopsided-topic", Severity: Info, Summary: counted(n, "topic", "has", "have") + " far more replicas or leaders on one broker than on the others.",
				Consequence: "When such a topic gets busy, a few brokers take all of its load."}
		},
	})
	if !a.s.Can(cluster.PreferredLeaders) || len(a.h.stillDemoted(a.s)) > 0 {
		return
	}
	a.addImbalance(imbalance{
		find: (*auditor).leading, tries: []Request{{Kind: Rebalance, LeadersOnly: true}}, fix: "Rebalance the leaders, which copies nothing.",
		otherwise: "Reordering replicas cannot fix this now. Every replica must be in sync, and the brokers that lead too few partitions must hold replicas that can take over.",
		word: func(int) Finding {
			return Finding{Name: "leader-skew", Severity: Info, Summary: "Leadership is spread unevenly over the brokers.", Consequence: "One broker serves more than its share of the clients."}
		},
	})
}

func (a *auditor) empty() []culprit {
	var found []culprit
	for _, id := range emptyBrokers(a.s, a.loads) {
		found = append(found, culprit{name: brokersNamed(id)})
	}
	return found
}

// heavy compares data within a rack: spreading copies over racks of unequal size is uneven on purpose.
func (a *auditor) heavy() []culprit {
	sameRack := func(b, peer *cluster.Broker) bool { return b.Rack == peer.Rack }
	return slices.Concat(
		a.outliers(a.carriers(), sameRack, "bytes", skewBytes, func(l cluster.Load) int64 { return l.Bytes.Or(-1) }),
		a.outliers(a.carriers(), sameRack, "replicas", skewReplicas, func(l cluster.Load) int64 { return int64(l.Replicas) }))
}

func (a *auditor) hot() []culprit {
	sameRack := func(b, peer *cluster.Broker) bool { return b.Rack == peer.Rack }
	sharesLeading := func(b, peer *cluster.Broker) bool { return !b.Demoted && !peer.Demoted }
	return slices.Concat(
		a.outliers(a.carriers(), sameRack, "traffic in", skewRate, func(l cluster.Load) int64 { return l.In.Or(-1) }),
		a.outliers(a.carriers(), sharesLeading, "traffic out", skewRate, func(l cluster.Load) int64 { return l.Out.Or(-1) }))
}

func (a *auditor) lopsided() []culprit {
	var found []culprit
	for t, lean := range placement.Lopsided(a.s, placement.Rules{Leaving: a.h.Leaving}) {
		switch {
		case t.Constraint != "":
		case lean == placement.InReplicas:
			found = append(found, culprit{name: cluster.Plain(t.Name), figure: "replicas"})
		case a.s.Can(cluster.PreferredLeaders):
			found = append(found, culprit{name: cluster.Plain(t.Name), figure: "leaders"})
		}
	}
	return found
}

func (a *auditor) leading() []culprit {
	anyPeer := func(_, _ *cluster.Broker) bool { return true }
	return a.outliers(a.carriers(), anyPeer, "preferred leaders", skewReplicas, func(l cluster.Load) int64 { return int64(l.Preferred) })
}

// carriers lists the brokers that hold replicas and may take more.
func (a *auditor) carriers() []*cluster.Broker {
	var active []*cluster.Broker
	for i := range a.s.Brokers {
		if b := &a.s.Brokers[i]; usable(a.s, b) && a.loads[b.ID].Replicas > 0 {
			active = append(active, b)
		}
	}
	return active
}

// outliers names the brokers that carry much more than the mean of their peers, and more than a rebalance would
// leave them. A negative amount is unknown.
func (a *auditor) outliers(brokers []*cluster.Broker, isPeer func(b, peer *cluster.Broker) bool, what string, floor float64, amount func(cluster.Load) int64) []culprit {
	var found []culprit
	for _, b := range brokers {
		var sum, peers, overall float64
		for _, peer := range brokers {
			n := amount(a.loads[peer.ID])
			if n >= 0 && isPeer(b, peer) {
				sum, peers = sum+float64(n), peers+1
			}
			overall += float64(max(0, n)) / float64(len(brokers))
		}
		if own, mean := float64(amount(a.loads[b.ID])), sum/max(1, peers); peers > 0 && own > mean*skewRatio && own-mean >= floor && own > overall*(1+2*placement.DefaultTolerance) {
			found = append(found, culprit{name: brokersNamed(b.ID), measure: what, figure: fmt.Sprintf("%s: %.1f times the mean", what, own/mean)})
		}
	}
	return found
}
