package actions

import (
	"fmt"
	"slices"

	"ballast/actions/placement"
	"ballast/cluster"
	"ballast/cluster/units"
)

// DiskChange is a log directory before and after a plan. The shares run from 0 to 1.
type DiskChange struct {
	cluster.DirID
	Before cluster.Maybe[float64] `json:"before"`
	After  cluster.Maybe[float64] `json:"after"`
	// Copies counts the replicas that go there, or that Kafka may put there.
	Copies int `json:"copies"`

	writeRate int64 // once those have arrived
	total     int64
}

// countShifts adds a move's copies between disks to the preview.
func (p previewer) countShifts(m Move, part *cluster.Partition, brokers tallies) {
	v := &p.plan.Preview
	for _, c := range m.Dirs {
		if c.From != "" {
			size := part.Log(c.Broker).Size.Or(m.Size.Value)
			v.Copies++
			v.Bytes.Value, v.LeastBytes.Value = v.Bytes.Value+size, v.LeastBytes.Value+size
			v.Bytes.Known = v.Bytes.Known && (m.Size.Known || part.Log(c.Broker).Size.Known)
			brokers.of(c.Broker).shifts += size
		}
	}
}

// diskTally follows one file system through a plan.
type diskTally struct {
	grows, writeRate int64
	unsized          bool
}

type volumeID struct {
	broker cluster.BrokerID
	volume int
}

// diskTallies follows the directories of the brokers that have several.
type diskTallies struct {
	disks   map[cluster.BrokerID][]cluster.Disk
	volumes map[volumeID]*diskTally
	copies  map[cluster.DirID]int
	touched map[cluster.BrokerID]bool
}

// change counts a replica that comes (+1) or goes (-1). One that comes without a path may land on any of the disks.
func (ts *diskTallies) change(id cluster.BrokerID, path string, sign int64, size cluster.Maybe[int64], part *cluster.Partition) {
	counted := map[int]bool{}
	for _, d := range ts.disks[id] {
		if ts.touched[id] = true; d.Path != path && (path != "" || sign < 0 || !d.Open()) {
			continue
		}
		if sign > 0 {
			ts.copies[d.ID()]++
		}
		if t := ts.volumes[volumeID{id, d.Volume}]; !counted[d.Volume] {
			t.grows, t.writeRate, t.unsized = t.grows+sign*size.Value, t.writeRate+sign*part.WriteRate.Value, t.unsized || !size.Known
		}
		counted[d.Volume] = true
	}
}

// previewDisks lists the directories of each broker that has several and is touched, and gives it its fullest.
func (p previewer) previewDisks() {
	if !p.s.HasJBOD() {
		return
	}
	ts := diskTallies{map[cluster.BrokerID][]cluster.Disk{}, map[volumeID]*diskTally{}, map[cluster.DirID]int{}, map[cluster.BrokerID]bool{}}
	for _, d := range p.s.Disks() {
		if len(p.s.DirsOf(d.Broker)) > 1 {
			ts.disks[d.Broker], ts.volumes[volumeID{d.Broker, d.Volume}] = append(ts.disks[d.Broker], d), &diskTally{}
		}
	}
	for _, m := range p.moves {
		_, part := p.s.Partition(m.PartitionID)
		for _, id := range m.From {
			if log := part.Log(id); !slices.Contains(m.To, id) || m.dirOn(id) != "" {
				ts.change(id, log.Dir, -1, cluster.Maybe[int64]{Value: log.Size.Or(m.Size.Value), Known: m.Size.Known}, part)
			}
		}
		for _, id := range m.Receivers() {
			ts.change(id, m.dirOn(id), +1, cluster.Maybe[int64]{Value: part.Log(id).Size.Or(m.Size.Value), Known: m.Size.Known}, part)
		}
	}
	for dir, bytes := range p.freed {
		ts.change(dir.Broker, dir.Path, -1, cluster.Known(bytes), &cluster.Partition{})
	}
	v := &p.plan.Preview
	for i := range v.Brokers {
		b := &v.Brokers[i]
		if !ts.touched[b.ID] {
			continue
		}
		b.After.Disk = cluster.Maybe[float64]{}
		for _, d := range ts.disks[b.ID] {
			t := ts.volumes[volumeID{b.ID, d.Volume}]
			change := DiskChange{DirID: d.ID(), Before: d.Share(), Copies: ts.copies[d.ID()], writeRate: d.WriteRate.Value + max(0, t.writeRate), total: d.Total.Value}
			if change.Before.Known && !t.unsized {
				change.After = cluster.Known(float64(max(0, d.Used.Value+d.Arriving+t.grows)) / float64(d.Total.Value))
				b.After.Disk = cluster.Known(max(b.After.Disk.Value, change.After.Value))
			}
			v.Disks = append(v.Disks, change)
		}
	}
}

// targetDisks lists the disks that the plan copies to. That of a broker with only one has no path.
func targetDisks(p *movePlanner) []DiskChange {
	v := &p.plan.Preview
	targets := slices.DeleteFunc(slices.Clone(v.Disks), func(d DiskChange) bool { return d.Copies == 0 })
	gained, rated := map[cluster.BrokerID]int64{}, p.s.Rated()
	var loads cluster.Loads
	if rated {
		loads = p.s.Loads()
	}
	for i := range p.moves {
		m, rate := &p.moves[i], int64(0)
		if rated {
			_, part := p.s.Partition(m.PartitionID)
			rate = part.WriteRate.Value
		}
		for _, id := range m.To {
			if !slices.Contains(m.From, id) {
				gained[id] += rate
			}
		}
	}
	for _, b := range v.Brokers {
		if rate, receives := gained[b.ID]; receives && len(p.s.DirsOf(b.ID)) < 2 {
			targets = append(targets, DiskChange{
				DirID: cluster.DirID{Broker: b.ID}, Before: b.Before.Disk, After: b.After.Disk,
				writeRate: loads[b.ID].In.Value + rate, total: p.s.Broker(b.ID).DiskTotal.Value,
			})
		}
	}
	return targets
}

// name is "broker 3", or "3:/data/b" where it has several disks.
func (d DiskChange) name() string {
	if d.Path == "" {
		return brokersNamed(d.Broker)
	}
	return d.String()
}

func checkDiskRoom(p *movePlanner) {
	var unknown []cluster.BrokerID
	var fullest *DiskChange
	targets := targetDisks(p)
	for i := range targets {
		switch d := &targets[i]; {
		case !d.After.Known:
			unknown = append(unknown, d.Broker)
		case fullest == nil || d.After.Value > fullest.After.Value:
			fullest = d
		}
	}
	switch unknown = distinct(unknown); {
	case len(unknown) > 0:
		remedy := "Check the free space yourself."
		if gap := p.s.Gap(cluster.Sizes); gap != nil {
			remedy = sentence(gap.Reason)
		}
		p.warn("disk-room", "Disk room could not be checked on "+units.Count(len(unknown), "broker")+": a size is unknown.", remedy, brokerNames(unknown)...)
	case fullest != nil && fullest.After.Value > placement.DefaultDiskLimit:
		p.warn("disk-room", fmt.Sprintf("The disk of %s ends at %s, which leaves little room for new writes.", fullest.name(), units.Percent(fullest.After.Value)), "Watch it while the job runs.")
	case fullest != nil && len(p.blocked[noRoom].partitions) == 0:
		p.pass("disk-room", fmt.Sprintf("The copies fit: the fullest target ends at %s of its disk (%s).", units.Percent(fullest.After.Value), fullest.name()))
	}
	checkGrowth(p, targets)
}

// checkGrowth warns of targets that the writes during the job could take past the limit. It cannot refuse, since
// retention usually frees as much as is written. It frees nothing of a partition that changes disks, whose growth is booked.
func checkGrowth(p *movePlanner, targets []DiskChange) {
	var filling []string
	seconds := p.plan.Preview.Time.Value.Seconds()
	for _, d := range targets {
		if grown := float64(d.writeRate) * seconds; d.After.Known && grown > 0 && d.After.Value+grown/float64(d.total) > p.r.diskLimit() {
			filling = append(filling, d.name())
		}
	}
	if len(filling) > 0 {
		summary := fmt.Sprintf("What is written while the job runs would take %s past %s, unless retention frees as much.", units.Count(len(filling), "target disk"), units.Percent(p.r.diskLimit()))
		if countShifts(p.moves) > 0 {
			summary += " Retention is paused for a partition while it moves between disks."
		}
		p.warn("disk-growth", summary, "A faster copy (--throttle) ends sooner. The job checks the room again before each move.", filling...)
	}
}
