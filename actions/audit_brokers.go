package actions

import (
	"fmt"
	"slices"
	"strings"

	"ballast/cluster"
)

func (a *auditor) quorum() {
	if a.s.Controller == cluster.Known(cluster.NoBroker) {
		a.add(Finding{Name: "no-controller", Severity: Danger, Summary: "The cluster has no controller.",
			Consequence: "If a broker stops, its partitions get no new leader.", Fix: "Start enough controllers for a quorum."})
	}
	if down := a.s.VotersDown(); len(down) > 0 && !a.s.Can(cluster.BrokerQuorum) {
		voters := len(a.s.Voters)
		f := Finding{Name: "voter-down", Severity: Warning, Fix: "Start " + agree(len(down), "it, or look at its", "them, or look at their") + " log and network.",
			Summary:     fmt.Sprintf("%d of the %d controllers %s down or behind.", len(down), voters, agree(len(down), "is", "are")),
			Consequence: "The quorum survives fewer failures."}
		for _, id := range down {
			f.AtFault = append(f.AtFault, "controller "+id.String())
		}
		if voters-len(down)-1 <= voters/2 {
			f.Severity, f.Consequence = Danger, "If one more stops, the cluster has no controller, and no partition gets a new leader."
		}
		a.add(f)
	}
	for _, fault := range a.s.Server.Faults {
		a.add(Finding{Name: "server-unhealthy", Severity: Danger, Summary: sentence(fault),
			Consequence: "The server itself counts the cluster as unhealthy.", Fix: "Fix that before you change or stop anything."})
	}
	if silent := brokersWhere(a.s, func(b *cluster.Broker) bool { return b.Alive && b.Unreachable != "" }); len(silent) > 0 {
		a.add(Finding{Name: "silent-broker", Severity: Warning, AtFault: brokerNames(silent), Summary: brokersAre(silent...) + " listed as running but not answering.",
			Consequence: "A broker that has just died is still listed for some seconds. If it is running, clients may be unable to reach it too.",
			Fix:         sentence(a.s.Broker(silent[0]).Unreachable)})
	}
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

func (a *auditor) failedDirs() {
	var failed []string
	for i := range a.s.Brokers {
		if b := &a.s.Brokers[i]; b.OfflineDirs > 0 {
			failed = append(failed, strings.TrimSuffix(brokersNamed(b.ID)+" ("+strings.Join(a.s.FailedDirs(b.ID), ", ")+")", " ()"))
		}
	}
	if len(failed) > 0 {
		a.add(Finding{Name: "offline-dir", Severity: Danger, AtFault: failed, Summary: counted(len(failed), "broker", "has", "have") + " a failed log directory.",
			Consequence: "The replicas in it are offline.", Fix: "Replace the disk and restart the broker. Kafka uses a failed directory again only after a restart."})
	}
}

func (a *auditor) membership() {
	rejoined := brokersWhere(a.s, func(b *cluster.Broker) bool {
		refilled := slices.Contains(a.h.Leaving, b.ID) && a.loads[b.ID].Replicas > 0 && a.h.Unfinished == nil
		return b.Alive && (slices.Contains(a.h.Unregistered, b.ID) || refilled)
	})
	if len(rejoined) > 0 {
		// One that came back empty has nothing to drain, so only unregistering it again clears the finding.
		fix := &Request{Kind: Decommission, Brokers: rejoined, Unregister: shared(rejoined, a.h.Unregistered) > 0 && canUnregisterAny(a.s)}
		a.add(Finding{Name: "rejoined", Severity: Warning, AtFault: brokerNames(rejoined),
			Summary:     counted(len(rejoined), "decommissioned broker", "has", "have") + " rejoined or still " + agree(len(rejoined), "holds", "hold") + " replicas.",
			Consequence: "Someone who believes that such a broker is empty may switch it off, and its replicas would be lost.", Fix: "Decommission again, or recommission to keep the broker."}, fix)
	}
	// The journals account for the cordons of decommissions, whose brokers count as draining.
	cordoned := brokersWhere(a.s, func(b *cluster.Broker) bool { return b.Alive && b.Membership == cluster.Cordoned })
	if len(cordoned) > 0 {
		a.add(Finding{Name: "cordoned", Severity: Info, AtFault: brokerNames(cordoned),
			Summary:     counted(len(cordoned), "broker", "is", "are") + " cordoned, but not by any job on record here.",
			Consequence: "ballast gives a cordoned broker no new replica, and cannot reorder its partitions.",
			Fix:         "Lift the cordon, unless someone else is draining the broker."}, &Request{Kind: Recommission, Brokers: cordoned})
	}
	retired := brokersWhere(a.s, func(b *cluster.Broker) bool { return b.Retired(a.loads[b.ID]) && b.Membership != cluster.Unregistered })
	if retired = cluster.Without(retired, a.h.Unregistered...); len(retired) > 0 && canUnregisterAny(a.s) {
		a.add(Finding{Name: "retired", Severity: Info, AtFault: brokerNames(retired),
			Summary:     counted(len(retired), "broker", "is", "are") + " stopped and empty, but still registered.",
			Consequence: "A stale registration can hold back an upgrade, and can be given new replicas.", Fix: "Unregister " + agree(len(retired), "it.", "them.")},
			&Request{Kind: Unregister, Brokers: retired})
	}
}
