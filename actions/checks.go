package actions

import (
	"fmt"
	"slices"
	"time"

	"ballast/actions/placement"
	"ballast/cluster"
	"ballast/cluster/units"
)

const (
	longJob = 15 * time.Minute
	// heavyShare is how far above the mean a rack's brokers must be loaded to draw a warning.
	heavyShare = 1.2
)

// checkCluster asks what every change depends on: a controller, permission, and being the only job.
func (p *planner) checkCluster() {
	if p.s.Controller == cluster.Known(cluster.NoBroker) {
		p.refuse("controller", "The cluster has no controller, so it can change nothing.", "Start enough controllers for a quorum.")
	}
	if p.r.Kind == CreateTopic || p.r.Kind == Configure {
		return
	}
	gap := p.s.Gap(cluster.Moves)
	reassigns := len(p.moves)+len(p.plan.Steps.Empty) > 0 || p.r.Kind == Cancel
	switch {
	case gap != nil && gap.Denied:
		// Alter on Cluster implies Describe, so whoever may not list moves may not make one.
		p.refuse("permission", sentence(gap.Reason), "This change needs Alter on Cluster, which includes Describe.")
	case p.s.MovesUnknown && reassigns && p.s.Can(cluster.Reassigning):
		remedy := "Try again when the cluster answers."
		if gap != nil {
			remedy = sentence(gap.Reason)
		}
		p.refuse("open-moves", "Open moves could not be listed, so one could be overwritten.", remedy)
	}
	if p.plan.MovesData() && p.r.Undo == nil || p.r.Kind == Rollback {
		p.checkAlone()
	}
}

func (p *planner) checkAlone() {
	owned := map[cluster.PartitionID]bool{}
	if job := p.h.Unfinished; job != nil {
		for _, id := range job.Moves {
			owned[id] = true
		}
		if p.r.Undo == nil || p.r.Undo.Job != job.ID {
			p.refuseForJob("and one job moves data at a time")
		}
	}
	for _, id := range p.plan.Steps.Cancels {
		owned[id] = true
	}
	var foreign []cluster.PartitionID
	for t, part := range p.s.Partitions() {
		if part.Move != nil && !owned[t.IDOf(part)] {
			foreign = append(foreign, t.IDOf(part))
		}
	}
	if len(foreign) == 0 || p.running || !p.plan.MovesData() {
		return
	}
	c := Check{Name: "open-moves", Verdict: Warn, AtFault: partitionNames(foreign),
		Summary: counted(len(foreign), "partition", "is", "are") + " being moved by something other than a known job."}
	if !p.r.Alongside {
		c.Verdict, c.Offers = Refuse, []Offer{OfferAlongside}
		c.Remedy = "Wait for those moves, or share the bandwidth with them (--alongside)."
	}
	p.add(c)
}

func (p *planner) refuseForJob(because string) {
	job := p.h.Unfinished
	p.refuse("one-job", fmt.Sprintf("Job %s (%s) is unfinished, %s.", job.ID, job.Title, because),
		"Let it finish, or resume or cancel it (ballast jobs).")
}

// checkCost reads the preview for what the operator should know before copying.
func (p *planner) checkCost() {
	v := &p.plan.Preview
	if v.CrowdedAfter > v.CrowdedBefore {
		p.warn("rack-spread", units.Count(v.CrowdedAfter-v.CrowdedBefore, "more partition")+" would have replicas crowded in one rack, so losing that rack would cost more copies.",
			"A rebalance afterwards spreads them where it can.")
	}
	if v.Copies == 0 {
		return
	}
	p.checkDiskRoom()
	p.checkSmallRacks()
	p.checkThrottle()
	if v.Time.Value >= longJob && !p.redpanda() {
		p.note("long-job", "This takes about "+units.Duration(v.Time.Value)+". Run it in tmux or under `ballast serve`: if the terminal is lost, no new move starts until you resume.")
	}
}

func (p *planner) checkDiskRoom() {
	var unknown []cluster.BrokerID
	var fullest *BrokerChange
	for i := range p.plan.Preview.Brokers {
		switch b := &p.plan.Preview.Brokers[i]; {
		case !p.receives(b.ID):
		case !b.After.Disk.Known:
			unknown = append(unknown, b.ID)
		case fullest == nil || b.After.Disk.Value > fullest.After.Disk.Value:
			fullest = b
		}
	}
	switch {
	case len(unknown) > 0:
		remedy := "Check the free space yourself."
		if gap := p.s.Gap(cluster.Sizes); gap != nil {
			remedy = sentence(gap.Reason)
		}
		p.warn("disk-room", "Disk room could not be checked on "+units.Count(len(unknown), "broker")+": a size is unknown.", remedy, brokerNames(unknown)...)
	case fullest != nil && fullest.After.Disk.Value > placement.DefaultDiskLimit:
		p.warn("disk-room", fmt.Sprintf("The disk of broker %d ends at %s, which leaves little room for new writes.", fullest.ID, units.Percent(fullest.After.Disk.Value)), "Watch it while the job runs.")
	case fullest != nil && len(p.blocked[noRoom].partitions) == 0:
		p.pass("disk-room", fmt.Sprintf("The copies fit: the fullest target ends at %s of its disk (broker %d).", units.Percent(fullest.After.Disk.Value), fullest.ID))
	}
}

func (p *planner) receives(id cluster.BrokerID) bool {
	for i := range p.moves {
		if m := &p.moves[i]; slices.Contains(m.To, id) && !slices.Contains(m.From, id) {
			return true
		}
	}
	return false
}

// checkSmallRacks warns where spreading over racks loads the few brokers of a small one.
func (p *planner) checkSmallRacks() {
	type rack struct{ brokers, before, after int }
	racks := map[string]rack{}
	var names []string
	var all rack
	largest := 0
	for _, b := range p.plan.Preview.Brokers {
		if b.Rack == "" || b.After.Replicas == 0 {
			continue
		}
		r := racks[b.Rack]
		r = rack{r.brokers + 1, r.before + b.Before.Replicas, r.after + b.After.Replicas}
		racks[b.Rack], names, largest = r, append(names, b.Rack), max(largest, r.brokers)
		all.brokers, all.after = all.brokers+1, all.after+b.After.Replicas
	}
	for _, name := range distinct(names) {
		r := racks[name]
		ratio := float64(r.after*all.brokers) / float64(r.brokers*all.after)
		if r.brokers < largest && ratio >= heavyShare {
			p.warn("small-rack", fmt.Sprintf("Rack %s would have %s, %s %.1f times the mean number of replicas.",
				cluster.Plain(name), units.Count(r.brokers, "broker"), agree(r.brokers, "holding", "each holding"), ratio),
				"Racks of equal size share the load evenly.")
		}
	}
}

func (p *planner) checkThrottle() {
	const name = "throttle"
	pace, written := p.r.Pace, p.r.Sizing.WriteRate
	perBroker := written.Value / int64(max(1, len(brokersWhere(p.s, usable))))
	switch {
	case p.redpanda() && !pace.ThrottleChosen:
		p.note(name, "Redpanda copies at its own recovery rate, which is left as it is.")
	case p.redpanda() && !p.s.Can(cluster.AdminAPI):
		p.refuse(name, "Redpanda's recovery rate can be set only through its Admin API.", "Leave the throttle out.")
	case pace.Throttle == 0:
		p.warn(name, "There is no throttle, so the copies may slow producers and consumers.", "Give a rate to limit them (--throttle).")
	case !p.redpanda() && !p.s.Can(cluster.Throttling):
		p.refuse(name, sentence(p.s.Lacks[cluster.Throttling]), "Copy without a throttle (--throttle off).")
	case written.Known && pace.Throttle <= perBroker:
		p.warn(name, fmt.Sprintf("The throttle of %s is below the %s written to an average broker, so a busy partition may never catch up.", units.Rate(pace.Throttle), units.Rate(perBroker)),
			"Raise it (--throttle). It can also be raised while the job runs.")
	case p.redpanda():
		p.note(name, "The recovery rate of the whole cluster is "+units.Rate(pace.Throttle)+" until the job ends.")
	}
}
