package actions

import (
	"errors"
	"fmt"
	"slices"

	"ballast/actions/placement"
	"ballast/cluster"
	"ballast/cluster/units"
)

// decommissionPlanner plans the drain of the leaving brokers, and checks the cluster that remains.
type decommissionPlanner struct {
	*movePlanner
	leaving []cluster.BrokerID
}

func planDecommission(p *movePlanner) {
	leaving, ok := findLeavers(&p.planner)
	if !ok || !p.require(cluster.Reassigning) {
		return
	}
	for _, id := range cluster.Without(p.r.Brokers, slices.Concat(leaving, p.h.Unregistered)...) {
		if doubt := ProvenEmpty(p.s, id); doubt != nil {
			p.refuse("hidden-replicas", sentence(doubt.Error()), "Use an account with Describe on the cluster and on every topic.", brokersNamed(id))
		}
	}
	d := decommissionPlanner{p, leaving}
	if len(leaving) > 0 && d.placeDrain() {
		d.drain()
	}
	if p.r.Unregister && len(p.plan.Blocked) == 0 {
		addUnregisterSteps(&p.planner, p.r.Brokers)
	}
	d.adviseLastSteps()
}

// findLeavers returns those of the brokers to decommission that the cluster lists. One that has been drained and
// stopped drops out of some clusters' lists.
func findLeavers(p *planner) (leaving []cluster.BrokerID, ok bool) {
	p.plan.Title = "Decommission " + brokersNamed(p.r.Brokers...)
	unlisted := slices.DeleteFunc(slices.Clone(p.r.Brokers), func(id cluster.BrokerID) bool {
		return p.s.Broker(id) != nil || !knownToBeStopped(p, id)
	})
	leaving = cluster.Without(p.r.Brokers, unlisted...)
	if known, fit := p.requireBrokers(leaving), p.requireUsable(p.r.ReplaceWith); !known || !fit {
		return nil, false
	}
	if len(unlisted) > 0 {
		p.note("nothing-to-move", brokersAre(unlisted...)+" no longer listed by the cluster.")
	}
	return leaving, true
}

func knownToBeStopped(p *planner, id cluster.BrokerID) bool {
	return p.r.Force || slices.Contains(p.h.Leaving, id) || slices.Contains(p.h.Unregistered, id)
}

// placeDrain finds new homes for the brokers' replicas, and reports whether any broker is left to try.
func (p decommissionPlanner) placeDrain() bool {
	remaining := len(cluster.Without(usableBrokers(p.s), p.leaving...))
	if remaining == 0 {
		p.refuse("enough-brokers", "No running broker would be left in the cluster.", "Add a broker first.")
		return false
	}
	p.place(placement.Drain(p.s, p.rules(), p.leaving, p.r.ReplaceWith))
	if len(p.blocked[tooFewBrokers].partitions) == 0 && len(p.moves) > 0 {
		p.pass("enough-brokers", counted(remaining, "broker", "remains", "remain")+" to take the replicas.")
	}
	return true
}

func (p decommissionPlanner) drain() {
	p.checkHidden()
	checkStrays(&p.planner, func(dir cluster.DirID) bool { return slices.Contains(p.leaving, dir.Broker) })
	if p.drained() {
		p.note("nothing-to-move", brokersAre(p.leaving...)+" already empty.")
		return
	}
	for _, id := range p.leaving {
		p.checkLeaver(p.s.Broker(id), "If you are replacing the machine, a restart with the same id and an empty disk also refills it.")
		checkVoter(&p.planner, id)
	}
	p.checkCapacity()
	p.plan.Steps.Empty = p.leaving
	if !p.s.Can(cluster.Cordoning) {
		p.note("cordon", "This cluster cannot cordon a broker, so new topics may land on it. They are moved too, until the job ends.")
		return
	}
	p.plan.Steps.Cordon = slices.DeleteFunc(slices.Clone(p.leaving), func(id cluster.BrokerID) bool { return !p.s.Alive(id) })
	checkCordonsHold(&p.planner, slices.DeleteFunc(slices.Clone(p.s.LogDirs), func(dir cluster.LogDir) bool { return !slices.Contains(p.plan.Steps.Cordon, dir.Broker) }))
}

// drained reports that an earlier decommission has done all that this one would.
func (p decommissionPlanner) drained() bool {
	return len(p.moves) == 0 && !slices.ContainsFunc(p.leaving, func(id cluster.BrokerID) bool {
		err := ProvenEmpty(p.s, id)
		_, onlyStrays := errors.AsType[*StrayLogsError](err)
		return !slices.Contains(p.h.Leaving, id) || err != nil && !onlyStrays
	})
}

func hasRacks(s *cluster.Snapshot) bool {
	return slices.ContainsFunc(s.Brokers, func(b cluster.Broker) bool { return b.Rack != "" })
}

// checkHidden looks for replicas that the topic list, which permissions filter, does not show.
func (p decommissionPlanner) checkHidden() {
	const name = "hidden-replicas"
	for _, id := range p.leaving {
		b := p.s.Broker(id)
		switch gap := gapOf(p.s, cluster.Sizes, id); {
		case b.Stored.Value.Unseen > 0:
			p.skippable(Check{Name: name, AtFault: []string{brokersNamed(id)}, Remedy: "Use an account with Describe on every topic.",
				Summary: fmt.Sprintf("Broker %d holds %s of topics that this user cannot see.", id, units.Count(b.Stored.Value.Unseen, "replica"))})
		case b.Alive && b.OfflineDirs > 0 && len(p.s.FailedDirs(id)) > 0 && !hidesTopics(p.s):
			p.note("failed-disk", fmt.Sprintf("Broker %d has %s. What it has lost is rebuilt from the other copies, and it counts as empty once no partition names it and its working directories list nothing.",
				id, p.s.FailedDirsInWords(b)))
		case b.Alive && b.OfflineDirs > 0:
			p.warn(name, fmt.Sprintf("Broker %d has %s, so it cannot be proven empty while it runs.", id, p.s.FailedDirsInWords(b)),
				"Once its replicas have moved, stop it and decommission it again, as a user who can see every topic.")
		case b.Alive && !b.Stored.Known && gap != nil:
			p.warn(name, fmt.Sprintf("The log directories of broker %d could not be read. It cannot be proven empty until they can.", id), sentence(gap.Reason))
		case !b.Alive && hidesTopics(p.s):
			p.skippable(Check{Name: name, AtFault: []string{brokersNamed(id)}, Remedy: "Use an account with Describe on every topic.",
				Summary: fmt.Sprintf("This user cannot see every topic, and broker %d is down and cannot say what it holds.", id)})
		}
	}
}

func hidesTopics(s *cluster.Snapshot) bool {
	return slices.ContainsFunc(s.Brokers, func(b cluster.Broker) bool { return b.Stored.Value.Unseen > 0 })
}

// gapOf returns the gap in a detail that concerns this broker, or nil.
func gapOf(s *cluster.Snapshot, d cluster.Detail, id cluster.BrokerID) *cluster.Gap {
	for i, gap := range s.Gaps {
		if gap.Detail&d != 0 && (gap.Broker == id || gap.Broker == cluster.NoBroker) {
			return &s.Gaps[i]
		}
	}
	return nil
}

func (p decommissionPlanner) checkLeaver(b *cluster.Broker, ifDown string) {
	switch {
	case b.Alive && p.r.Force && !p.running:
		p.warn("broker-down", fmt.Sprintf("You gave --force to say that broker %d is stopped, but the cluster lists it as running. It is treated as running.", b.ID), "A crashed broker looks alive for some seconds.")
	case !b.Alive && len(p.moves) > 0:
		c := Check{Name: "broker-down", Verdict: Warn, Summary: fmt.Sprintf("Broker %d is down, so its replicas are rebuilt from the other copies.", b.ID), Remedy: ifDown}
		if p.r.Force {
			c.Verdict = Note
		}
		p.add(c)
	}
}

// checkVoter warns of a broker that is also a controller. ZooKeeper's controller has no vote and moves by itself.
func checkVoter(p *planner, id cluster.BrokerID) {
	warned := slices.ContainsFunc(p.plan.Checks, func(c Check) bool { return c.Name == "also-controller" && c.AtFault[0] == brokersNamed(id) })
	if warned || !p.s.IsVoter(id) {
		return
	}
	p.warn("also-controller", fmt.Sprintf("Broker %d is also a controller, in a quorum of %d, and stays one once it is empty.", id, len(p.s.Voters)),
		"Take it out of the quorum, or replace it there, before you stop it for good.", brokersNamed(id))
}

// checkCapacity turns the assessment of the smaller cluster into warnings.
func (p decommissionPlanner) checkCapacity() {
	if p.running {
		return
	}
	staying := staying(p.s)
	left := slices.DeleteFunc(slices.Clone(staying), func(b *cluster.Broker) bool { return slices.Contains(p.leaving, b.ID) })
	if emptied := cluster.Plain(lostRack(staying, left)); emptied != "" {
		p.warn("assess-availability", "Rack "+emptied+" would have no broker left, so the cluster spans fewer racks.", "Keep a broker in it, or add one.")
	}
	sizing := p.r.Sizing
	sizing.Target = len(left)
	for _, c := range assess(p.s, left, sizing).Concerns {
		if c.Name != availability && c.Verdict == Warn {
			summary := c.Detail
			if c.Needs.Value > len(left) {
				summary = fmt.Sprintf("%s would remain; %s calls for %d. %s", units.Count(len(left), "broker"), c.Name, c.Needs.Value, c.Detail)
			}
			p.warn("assess-"+c.Name, summary, "")
		}
	}
}

func lostRack(before, after []*cluster.Broker) string {
	for _, b := range before {
		if b.Rack != "" && !slices.ContainsFunc(after, func(other *cluster.Broker) bool { return other.Rack == b.Rack }) {
			return b.Rack
		}
	}
	return ""
}

func (p decommissionPlanner) adviseLastSteps() {
	if len(p.leaving) == 0 {
		return
	}
	them := brokersNamed(p.leaving...)
	if len(p.plan.Blocked) > 0 {
		p.afterwards("Do not stop " + them + " yet: fix what blocked the remaining partitions, then decommission again.")
		return
	}
	if running := slices.DeleteFunc(slices.Clone(p.leaving), func(id cluster.BrokerID) bool { return !p.s.Alive(id) }); len(running) > 0 && !p.r.Unregister {
		p.afterwards("Stop " + brokersNamed(running...) + ".")
	}
	if !p.r.Unregister && canUnregisterAny(p.s) {
		p.next(Advice{Text: "Unregister " + agree(len(p.leaving), "it", "them"), Request: newRequest(Unregister, p.leaving)})
	}
	p.afterwards("Never reuse " + agree(len(p.leaving), "id ", "ids ") + cluster.JoinIDs(p.leaving) + " for another broker.")
}
