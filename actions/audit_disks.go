package actions

import (
	"slices"

	"ballast/actions/placement"
	"ballast/cluster"
	"ballast/cluster/units"
)

func fullDisksFinding(n int) Finding {
	return Finding{Name: "disk-full", Severity: Warning, Summary: counted(n, "disk", "is", "are") + " at least " + units.Percent(diskFilling) + " full.",
		Consequence: "A broker whose disk fills up stops, and its replicas with it."}
}

// fullDirs judges each disk of the brokers that have several. It offers to even them out where that is enough.
func (a *auditor) fullDirs() {
	if !a.s.HasJBOD() {
		return
	}
	full := slices.DeleteFunc(a.s.Disks(), func(d cluster.Disk) bool { return d.Share().Value < diskFilling || len(a.s.DirsOf(d.Broker)) < 2 })
	if len(full) == 0 {
		return
	}
	fix := &Request{Kind: Rebalance, Disks: true, Pace: DefaultPace()}
	var after []DiskChange
	if plan := a.try(*fix); plan != nil {
		after = plan.Preview.Disks
	}
	worsened := slices.ContainsFunc(after, func(c DiskChange) bool { return c.Before.Value < diskFilling && c.After.Value >= diskFilling })
	var mended, left []cluster.Disk
	for _, d := range full {
		if !worsened && slices.ContainsFunc(after, func(c DiskChange) bool { return c.DirID == d.ID() && c.After.Or(1) < diskFilling }) {
			mended = append(mended, d)
		} else {
			left = append(left, d)
		}
	}
	a.addFullDirs(mended, "Even out the broker's disks, with nothing crossing the network.", fix)
	a.addFullDirs(left, "Shorten retention, add disk space, or drain the directory onto other brokers.", nil)
}

func (a *auditor) addFullDirs(disks []cluster.Disk, fix string, request *Request) {
	if len(disks) == 0 {
		return
	}
	f := fullDisksFinding(len(disks))
	f.Fix, f.Consequence = fix, "A log directory that fills up fails, and its replicas go offline until the broker restarts."
	for _, d := range disks {
		if f.AtFault = append(f.AtFault, d.ID().String()+" ("+units.Percent(d.Share().Value)+")"); d.Share().Value >= placement.DefaultDiskLimit {
			f.Severity = Danger
		}
	}
	a.add(f, request)
}

// try plans a fix on paper. It is nil if the checks refuse it, or in a quick audit.
func (a *auditor) try(r Request) *Plan {
	if a.quick {
		return nil
	}
	plan, err := Prepare(a.s, History{Leaving: a.h.Leaving, Lost: a.h.Lost}, r)
	if err != nil || plan.Refused() {
		return nil
	}
	return plan
}

// lostReplicas offers to rebuild what failed directories held, which need not wait for new disks.
func (a *auditor) lostReplicas() {
	for i := range a.s.Brokers {
		b := &a.s.Brokers[i]
		failed := a.s.FailedDirs(b.ID)
		if len(failed) == 0 {
			continue
		}
		lost := a.s.LostOn(b.ID)
		if len(lost) == 0 {
			continue
		}
		f := Finding{Name: "lost-replicas", Severity: Danger, AtFault: partitionNames(lost),
			Summary:     "Broker " + b.ID.String() + " has lost " + units.Count(len(lost), "replica") + " with " + a.s.FailedDirsInWords(b) + ".",
			Consequence: "Each of those partitions has one copy fewer.", Fix: "Rebuild them on other brokers."}
		fix := drainDirRequest(cluster.DirID{Broker: b.ID, Path: failed[0]})
		if a.try(*fix) == nil {
			f.Fix, fix = "Replace the disk and restart the broker, which then copies them again. Not all can be rebuilt on other brokers now.", nil
		}
		a.add(f, fix)
	}
}
