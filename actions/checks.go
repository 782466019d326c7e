package actions

import (
	"fmt"
	"slices"
	"time"

	"ballast/cluster"
	"ballast/cluster/units"
)

const (
	longJob = 15 * time.Minute
	// heavyShare is how far above the mean a rack's brokers must be loaded to draw a warning.
	heavyShare = 1.2
)

// checkCluster asks what every change depends on: a controller, permission, and being the only job.
func checkCluster(p *movePlanner) {
	if p.s.Controller == cluster.Known(cluster.NoBroker) {
		p.refuse("controller", "The cluster has no controller, so it can change nothing.", "Start enough controllers for a quorum.")
	} else if gap := p.s.Gap(cluster.Members); !p.s.Controller.Known && gap != nil && !gap.Denied {
		p.refuse("controller", "The controller could not be reached, and every change needs it.", sentence(gap.Reason))
	}
	checkLock(&p.planner)
	if p.r.Kind == ShareJobs || p.r.Kind == UnshareJobs || p.r.Kind == CreateTopic || p.r.Kind == AddPartitions || p.r.Kind == Configure {
		return
	}
	checkRoll(p)
	gap := p.s.Gap(cluster.Moves)
	reassigns := len(p.moves)+len(p.plan.Steps.Empty) > 0 || p.r.Kind == Cancel || p.r.Kind == Restart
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
		checkAlone(&p.planner)
		checkStrangers(&p.planner)
	}
}

func checkAlone(p *planner) {
	owned := map[cluster.PartitionID]bool{}
	if job := p.h.Unfinished; job != nil {
		for _, id := range job.Moves {
			owned[id] = true
		}
		if p.r.Undo == nil || p.r.Undo.Job != job.ID {
			p.refuseForJob(whyOneJob(p))
		}
	}
	for _, id := range p.plan.Steps.Cancels {
		owned[id] = true
	}
	var foreign []cluster.PartitionID
	for t, part := range p.s.Partitions() {
		if (part.Move != nil || part.ChangingDisks()) && !owned[t.IDOf(part)] {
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

// checkCost reads the preview for what the operator should know before copying.
func checkCost(p *movePlanner) {
	v := &p.plan.Preview
	if v.CrowdedAfter > v.CrowdedBefore {
		remedy := "A rebalance afterwards spreads them where it can."
		if p.s.Can(cluster.ServerPlacement) {
			remedy = "With enable_rack_awareness on, Redpanda's balancer spreads them where it can."
		}
		p.warn("rack-spread", units.Count(v.CrowdedAfter-v.CrowdedBefore, "more partition")+" would have replicas crowded in one rack, so losing that rack would cost more copies.",
			remedy)
	}
	if v.Copies == 0 {
		return
	}
	checkDiskRoom(p)
	if slices.ContainsFunc(p.moves, copies) {
		checkSmallRacks(&p.planner)
	}
	checkThrottle(p)
	if v.Time.Value >= longJob && !p.s.Can(cluster.ServerPlacement) {
		p.note("long-job", "This takes about "+units.Duration(v.Time.Value)+". Run it in tmux or under `ballast serve`: if the terminal is lost, no new move starts until you resume.")
	}
}

func (p *movePlanner) receives(id cluster.BrokerID) bool {
	for i := range p.moves {
		if m := &p.moves[i]; slices.Contains(m.To, id) && !slices.Contains(m.From, id) {
			return true
		}
	}
	return false
}

// checkSmallRacks warns where spreading over racks loads the few brokers of a small one.
func checkSmallRacks(p *planner) {
	type rack struct{ brokers, before, after int }
	racks := map[string]rack{}
	var names []string
	var all rack
	largest := 0
	for _, b := range p.plan.Preview.Brokers {
		// An empty broker that could take replicas is part of its rack all the same.
		if b.Rack == "" || b.After.Replicas == 0 && (!usable(p.s, p.s.Broker(b.ID)) || p.r.Kind == Decommission && slices.Contains(p.r.Brokers, b.ID)) {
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
		untouched := p.r.Kind == DrainDir && r.after <= r.before // whoever mends a disk has no use for this advice
		if r.brokers < largest && ratio >= heavyShare && !untouched {
			p.warn("small-rack", fmt.Sprintf("Rack %s would have %s, %s %.1f times the mean number of replicas.",
				cluster.Plain(name), units.Count(r.brokers, "broker"), agree(r.brokers, "holding", "each holding"), ratio),
				"Add brokers to that rack until it is as large as the others.")
		}
	}
}
