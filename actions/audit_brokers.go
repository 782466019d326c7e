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
)

// rebalancing is the request, or nil on Redpanda, which balances by itself.
func (a *auditor) rebalancing(r Request) *Request {
	if a.s.Flavor == cluster.Redpanda {
		return nil
	}
	r.Kind = Rebalance
	return &r
}

func (a *auditor) racks() {
	if bare := brokersWhere(a.s, func(b *cluster.Broker) bool { return b.Alive && b.Rack == "" }); len(bare) > 0 {
		f := Finding{Name: "no-rack", Severity: Info, AtFault: brokerNames(bare), Summary: counted(len(bare), "broker", "has", "have") + " no rack.",
			Consequence: "Every copy of a partition may share one failure domain.", Fix: "Set the rack in each broker's own settings, and restart it."}
		if hasRacks(a.s) {
			f.Severity = Warning
		}
		a.add(f)
	}
	if a.s.RackAware == cluster.Known(false) && hasRacks(a.s) {
		a.add(Finding{Name: "rack-awareness", Severity: Warning, Summary: "Brokers have racks, but Redpanda's rack awareness is off.",
			Consequence: "Redpanda may put every copy of a partition in one rack.", Fix: "Turn on the cluster setting enable_rack_awareness."})
	}
}

func (a *auditor) crowding() {
	spread := placement.NewSpread(a.s, placement.Rules{Leaving: a.h.Leaving})
	var crowded []cluster.PartitionID
	severity := Warning
	for t, p := range a.s.Partitions() {
		if replicas := p.Target(); spread.Crowded(replicas) {
			crowded = append(crowded, t.IDOf(p))
			if a.inOneRack(replicas) {
				severity = Danger
			}
		}
	}
	fix := "Rebalance to spread them over the racks."
	if a.s.Flavor == cluster.Redpanda {
		fix = "With enable_rack_awareness on, have Redpanda's balancer move them: rpk cluster partitions balance"
	}
	if len(crowded) > 0 {
		a.add(Finding{Name: "rack-crowding", Severity: severity, AtFault: partitionNames(crowded), Request: a.rebalancing(Request{}),
			Summary:     counted(len(crowded), "partition", "has", "have") + " replicas crowded in one rack.",
			Consequence: "Losing that rack can stop writes, or take every copy.", Fix: fix})
	}
}

func (a *auditor) inOneRack(replicas []cluster.BrokerID) bool {
	first := a.s.Broker(replicas[0])
	return first != nil && first.Rack != "" && !slices.ContainsFunc(replicas, func(id cluster.BrokerID) bool {
		b := a.s.Broker(id)
		return b == nil || b.Rack != first.Rack
	})
}

func (a *auditor) disks() {
	f := Finding{Name: "disk-full", Severity: Warning, Consequence: "A broker whose disk fills up stops, and its replicas with it.",
		Fix: "Shorten retention, add disk space, or add a broker and rebalance."}
	roomElsewhere := false
	for i := range a.s.Brokers {
		b := &a.s.Brokers[i]
		share := b.DiskShare(a.loads[b.ID])
		if !share.Known || share.Value < diskFilling {
			roomElsewhere = roomElsewhere || share.Known && usable(b)
			continue
		}
		f.AtFault = append(f.AtFault, fmt.Sprintf("broker %d (%s)", b.ID, units.Percent(share.Value)))
		if share.Value >= placement.DefaultDiskLimit {
			f.Severity = Danger
		}
	}
	if len(f.AtFault) > 0 {
		f.Summary = counted(len(f.AtFault), "disk", "is", "are") + " at least " + units.Percent(diskFilling) + " full."
		if roomElsewhere {
			f.Request, f.Fix = a.rebalancing(Request{}), "Rebalance onto the brokers that have room, or shorten retention."
		}
		a.add(f)
	}
	if failed := brokersWhere(a.s, func(b *cluster.Broker) bool { return b.OfflineDirs > 0 }); len(failed) > 0 {
		a.add(Finding{Name: "offline-dir", Severity: Danger, AtFault: brokerNames(failed), Summary: counted(len(failed), "broker", "has", "have") + " a failed log directory.",
			Consequence: "The replicas in it are offline.", Fix: "Replace the disk and restart the broker, or decommission it."})
	}
}

func (a *auditor) skew() {
	var active []*cluster.Broker
	for i := range a.s.Brokers {
		if b := &a.s.Brokers[i]; usable(b) && a.loads[b.ID].Replicas > 0 {
			active = append(active, b)
		}
	}
	if empty := emptyBrokers(a.s, a.loads); len(empty) > 0 && a.s.PartitionCount() >= len(a.s.Brokers) {
		a.add(Finding{Name: "empty-broker", Severity: Info, AtFault: brokerNames(empty), Request: a.rebalancing(Request{Brokers: empty}),
			Summary: counted(len(empty), "broker", "holds", "hold") + " no replica.", Consequence: "The others carry all the load.", Fix: "Rebalance onto " + agree(len(empty), "it.", "them.")})
	}
	// Data is compared within a rack: spreading copies over racks of unequal size is uneven on purpose.
	sameRack := func(b, peer *cluster.Broker) bool { return b.Rack == peer.Rack }
	heavy := slices.Concat(
		a.outliers(active, sameRack, "bytes", skewBytes, func(l cluster.Load) int64 { return l.Bytes.Or(-1) }),
		a.outliers(active, sameRack, "replicas", skewReplicas, func(l cluster.Load) int64 { return int64(l.Replicas) }))
	if len(heavy) > 0 {
		a.add(Finding{Name: "skew", Severity: Warning, AtFault: heavy, Request: a.rebalancing(Request{}), Summary: "Data is spread unevenly over the brokers.",
			Consequence: "The fullest broker runs out of disk or bandwidth first.", Fix: "Rebalance."})
	}
	if a.s.Flavor == cluster.Redpanda || len(a.h.stillDemoted(a.s)) > 0 {
		return
	}
	anyPeer := func(_, _ *cluster.Broker) bool { return true }
	if busy := a.outliers(active, anyPeer, "preferred leaders", skewReplicas, func(l cluster.Load) int64 { return int64(l.Preferred) }); len(busy) > 0 {
		a.add(Finding{Name: "leader-skew", Severity: Info, AtFault: busy, Request: a.rebalancing(Request{LeadersOnly: true}), Summary: "Leadership is spread unevenly over the brokers.",
			Consequence: "One broker serves more than its share of the clients.", Fix: "Rebalance the leaders, which copies nothing."})
	}
}

// outliers names the brokers that carry much more than the mean of their peers. A negative amount is unknown.
func (a *auditor) outliers(brokers []*cluster.Broker, isPeer func(b, peer *cluster.Broker) bool, what string, floor float64, amount func(cluster.Load) int64) []string {
	var names []string
	for _, b := range brokers {
		var sum, peers float64
		for _, peer := range brokers {
			if n := amount(a.loads[peer.ID]); n >= 0 && isPeer(b, peer) {
				sum, peers = sum+float64(n), peers+1
			}
		}
		if own, mean := float64(amount(a.loads[b.ID])), sum/max(1, peers); own > mean*skewRatio && own-mean >= floor {
			names = append(names, fmt.Sprintf("broker %d (%s: %.1f times the mean)", b.ID, what, own/mean))
		}
	}
	return names
}

func (a *auditor) membership() {
	rejoined := brokersWhere(a.s, func(b *cluster.Broker) bool {
		refilled := slices.Contains(a.h.Leaving, b.ID) && a.loads[b.ID].Replicas > 0 && a.h.Unfinished == nil
		return b.Alive && (slices.Contains(a.h.Unregistered, b.ID) || refilled)
	})
	if len(rejoined) > 0 {
		// One that came back empty has nothing to drain, so only unregistering it again clears the finding.
		fix := &Request{Kind: Decommission, Brokers: rejoined, Unregister: shared(rejoined, a.h.Unregistered) > 0 && canUnregisterAny(a.s)}
		a.add(Finding{Name: "rejoined", Severity: Warning, AtFault: brokerNames(rejoined), Request: fix,
			Summary:     counted(len(rejoined), "decommissioned broker", "has", "have") + " rejoined or still " + agree(len(rejoined), "holds", "hold") + " replicas.",
			Consequence: "Whoever switches off a broker believed to be gone takes its replicas along.", Fix: "Decommission again, or recommission to keep the broker."})
	}
	retired := brokersWhere(a.s, func(b *cluster.Broker) bool { return b.Retired(a.loads[b.ID]) && b.Membership != cluster.Unregistered })
	if retired = cluster.Without(retired, a.h.Unregistered...); len(retired) > 0 && canUnregisterAny(a.s) {
		a.add(Finding{Name: "retired", Severity: Info, AtFault: brokerNames(retired), Request: &Request{Kind: Unregister, Brokers: retired},
			Summary:     counted(len(retired), "broker", "is", "are") + " stopped and empty, but still registered.",
			Consequence: "A stale registration can hold back an upgrade, and can be given new replicas.", Fix: "Unregister " + agree(len(retired), "it.", "them.")})
	}
}
