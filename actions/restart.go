package actions

import (
	"fmt"
	"slices"
	"strings"

	"ballast/actions/internal/roll"
	"ballast/cluster"
	"ballast/cluster/units"
)

// forRestarting is what a what-if needs, and whether each broker answers or is cordoned.
const forRestarting = cluster.Moves | cluster.Members | cluster.Sizes | cluster.Configs | cluster.Eligible | cluster.Throttles | cluster.Liveness

// restartPlanner orders the turns of a rolling restart, and checks that each is safe.
type restartPlanner struct {
	*planner
	nodes    []cluster.BrokerID
	excluded cluster.TopicPattern // the topics whose outage the operator accepts
}

func newRestartPlanner(p *planner, nodes []cluster.BrokerID) restartPlanner {
	excluded, _ := cluster.ParseTopicPattern(p.r.Select.Exclude) // Validate has read it
	return restartPlanner{p, nodes, excluded}
}

func planRestart(p *planner) {
	nodes := findRestarters(p)
	if len(nodes) == 0 || !p.require(cluster.Reassigning) || !p.require(cluster.Electing) {
		return
	}
	r := newRestartPlanner(p, nodes)
	r.planRoll()
	p.note("leadership", "Leadership leaves each broker before it stops, and returns once it has been in sync"+settlingFor(p.r.Roll)+". Nothing is copied.")
	r.checkReorders()
}

func planNativeRestart(p *planner) {
	nodes := findRestarters(p)
	held := brokersWhere(p.s, func(b *cluster.Broker) bool { return inMaintenance(p.s, b.ID) })
	switch {
	case len(nodes) == 0 || !p.require(cluster.AdminAPI):
	case p.r.Roll.ByRack:
		p.refuse("supported", "Redpanda allows one broker in maintenance at a time, so it cannot restart a rack together.", "Leave out --by rack.")
	case len(held) > 0 && p.h.Unfinished == nil:
		p.refuse("supported", brokersAre(held...)+" in maintenance, and Redpanda allows one at a time.", "Promote it first.")
	default:
		newRestartPlanner(p, nodes).planRoll()
		p.note("leadership", "Each broker is in maintenance mode until it has been in sync"+settlingFor(p.r.Roll)+". Redpanda's leader balancer then gives it leaders again, though not the same ones.")
		p.note("evidence", "On Redpanda, ballast cannot prove a restart, and has only weaker evidence: it sees the broker go down and come back. A freeze looks the same.")
	}
}

func settlingFor(r Roll) string {
	if r.Settle == 0 {
		return ""
	}
	return " for " + units.Duration(r.Settle)
}

// findRestarters titles the plan, and returns its nodes unless it is refused.
func findRestarters(p *planner) []cluster.BrokerID {
	r, loads := p.r.Roll, p.s.Loads()
	nodes := brokersWhere(p.s, func(b *cluster.Broker) bool {
		return (r.All || r.Rack != "" && b.Rack == r.Rack) && !b.Retired(loads[b.ID]) && b.Membership != cluster.Unregistered
	})
	switch {
	case r.Controllers:
		p.plan.Title = "Restart all brokers and controllers"
		if nodes = append(nodes, dedicatedControllers(p.s)...); len(dedicatedControllers(p.s)) == 0 {
			p.note("controllers", "This cluster shows no dedicated controller, so --controllers adds no node.")
		}
	case r.All:
		p.plan.Title = "Restart all brokers"
	case r.Rack != "":
		p.plan.Title = "Restart rack " + cluster.Plain(r.Rack)
	default:
		nodes = p.r.Brokers
		brokers := cluster.Without(nodes, dedicatedControllers(p.s)...)
		p.plan.Title = "Restart " + Turn{Controllers: dedicatedControllers(p.s)}.Names(nodes...)
		if !p.requireBrokers(brokers) {
			return nil
		}
	}
	if r.ByRack && r.All {
		p.plan.Title += ", a rack at a time"
	}
	if len(nodes) == 0 {
		p.refuse("unknown-broker", "No broker of this cluster matches, so there is nothing to restart.", "To list the racks: "+p.h.Target.Command("racks"))
	}
	return nodes
}

func dedicatedControllers(s *cluster.Snapshot) []cluster.BrokerID {
	return slices.DeleteFunc(roll.Nodes(s), func(id cluster.BrokerID) bool { return s.Broker(id) != nil })
}

func (p restartPlanner) planRoll() {
	whole := roll.Healed(p.s, roll.Nodes(p.s))
	steps := &p.plan.Steps.Restarts
	steps.Turns, steps.Absent = roll.Order(p.s, whole, p.nodes, p.r.Roll.ByRack, p.excluded), roll.Absent(p.s)
	if p.checkTurns(whole) {
		p.checkWaits()
	}
	p.checkSplitRacks()
	p.checkRestartCommand()
	if slices.ContainsFunc(steps.Turns, func(t Turn) bool { return len(t.Controllers) > 0 }) {
		p.note("evidence", "For a dedicated controller, ballast cannot prove a restart, and has only weaker evidence: it sees the node leave the quorum and return.")
	}
}

// checkTurns finds what each stop would harm even in a cluster that is whole, which no wait would cure.
func (p restartPlanner) checkTurns(whole *cluster.Snapshot) (safe bool) {
	var harmed, accepted []cluster.PartitionID
	var voters []cluster.BrokerID
	var doubt string
	for _, turn := range p.plan.Steps.Restarts.Turns {
		if turn.Note == roll.DownAlready { // a start harms nothing
			continue
		}
		outlook := whole.WhatIfExcluding(turn.Nodes, p.excluded)
		harmed, accepted = append(harmed, outlook.Harmed...), append(accepted, outlook.Excluded...)
		if outlook.Quorum == cluster.Known(false) && p.s.Controller != cluster.Known(cluster.NoBroker) {
			voters = append(voters, turn.Nodes...)
		} else if !outlook.Safe.Known {
			doubt = outlook.Summary
		}
	}
	if topics := topicsOf(harmed); len(topics) > 0 {
		p.add(Check{
			Name: "safe-to-stop", Verdict: Refuse, AtFault: topicNames(topics),
			Summary: counted(len(topics), "topic", "has", "have") + " too few replicas to lose one, and would go offline or under min ISR during a restart.",
			Remedy:  "Raise the RF first, or accept the outage: --exclude " + shellWord(p.excluded.With(topics)),
		})
	}
	if topics := topicsOf(accepted); len(topics) > 0 {
		p.warn("excluded", counted(len(topics), "excluded topic", "goes", "go")+" offline or under min ISR during a restart. You have accepted this.", "", topicNames(topics)...)
	}
	if len(voters) > 0 {
		p.refuse("quorum", fmt.Sprintf("The cluster would have no controller without %s.", Turn{Controllers: dedicatedControllers(p.s)}.Names(voters...)),
			"A quorum survives a restart only with three voters or more.")
	}
	if doubt != "" {
		p.refuse("safe-to-stop", doubt, "A rolling restart stops a node only if that is known to be safe. To see what could not be read: "+p.h.Target.Command("status"))
	}
	return len(harmed)+len(voters) == 0 && doubt == ""
}

// checkWaits warns of a turn that is held up by a node which the roll will not have mended by then.
func (p restartPlanner) checkWaits() {
	steps, s := p.plan.Steps.Restarts, p.s
	for i, turn := range steps.Turns {
		if obstacle := roll.Gate(s, turn.Nodes, steps.Absent, p.excluded); obstacle.Summary != "" {
			p.warn("safe-to-stop", "The restart waits before "+turn.Names(turn.Nodes...)+": "+obstacle.Summary+".",
				"Bring every replica and voter back in sync, and it goes on.", topicNames(topicsOf(obstacle.Partitions))...)
			return
		}
		if s.Health().Healthy.Value && i == 0 {
			break // checkTurns has judged this very cluster
		}
		s = roll.Healed(s, turn.Nodes)
	}
	p.pass("safe-to-stop", "Each stop is safe for every topic that is not excluded, and is checked again just before it.")
	loads := p.s.Loads()
	left := slices.DeleteFunc(cluster.Without(steps.Absent, p.nodes...), func(id cluster.BrokerID) bool {
		return p.s.Broker(id) != nil && p.s.Broker(id).Retired(loads[id])
	})
	if len(left) > 0 {
		p.warn("absent", "The restart goes on without "+Turn{Controllers: dedicatedControllers(p.s)}.Names(left...)+", so the cluster has fewer spare replicas or voters during each stop.",
			"Bring back what is down first, if you can.")
	}
}

func (p restartPlanner) checkSplitRacks() {
	turns := map[string]int{}
	var split []string
	for _, turn := range p.plan.Steps.Restarts.Turns {
		if turn.Rack != "" && !roll.Unwell(turn) {
			if turns[turn.Rack]++; turns[turn.Rack] == 2 {
				split = append(split, cluster.Plain(turn.Rack))
			}
		}
	}
	if p.r.Roll.ByRack && len(split) > 0 {
		p.note("split", agree(len(split), "Rack ", "Racks ")+strings.Join(split, ", ")+agree(len(split), " is not safe to stop as a whole, so it is split.", " are not safe to stop as a whole, so they are split."))
	}
}

func (p restartPlanner) checkRestartCommand() {
	if !p.h.RestartsItself {
		p.note("restart-command", "There is no restart command (--exec), so the job tells you when to restart each node, and notices when you have.")
		return
	}
	p.note("restart-command", "The restart command runs once for each node.")
	if hostless := slices.DeleteFunc(slices.Clone(p.nodes), func(id cluster.BrokerID) bool { return p.s.Host(id) != "" }); len(hostless) > 0 {
		p.warn("restart-host", "The cluster does not report the host of "+Turn{Controllers: dedicatedControllers(p.s)}.Names(hostless...)+", so BROKER_HOST is empty there.",
			"Use BROKER_ID in the command instead.")
	}
}

// checkReorders names the leaders that will not move as usual, or not end where they belong.
func (p restartPlanner) checkReorders() {
	refused := func(id cluster.BrokerID) bool {
		b := p.s.Broker(id)
		return b != nil && (b.Membership == cluster.Cordoned || b.Membership == cluster.Unregistered)
	}
	var fixed []cluster.PartitionID
	misplaced := 0
	for t, part := range p.s.Partitions() {
		if slices.Contains(p.nodes, part.Leader) && (part.Move != nil || slices.ContainsFunc(part.Replicas, refused)) {
			fixed = append(fixed, t.IDOf(part))
		}
		if is, _ := p.s.State(t, part); is.Has(cluster.NotPreferredLeader) {
			misplaced++
		}
	}
	if len(fixed) > 0 {
		p.warn("leadership", "The order of "+units.Count(len(fixed), "partition")+" cannot change, because of an open move or a cordoned or unregistered broker. "+
			"Kafka moves those leaders itself when their broker stops.", "", partitionNames(fixed)...)
	}
	if misplaced > 0 {
		elect := newRequest(Elect, nil)
		elect.Select.All = true
		p.next(Advice{Text: "The restart keeps the leaders as they were, and " + counted(misplaced, "partition", "was", "were") + " not on the preferred leader", Request: elect})
	}
}

// planUndoRoll plans the cancel of a rolling restart. A restart has no rollback.
func planUndoRoll(p *planner) {
	job := p.r.Undo.Job
	if p.r.Kind == Rollback {
		p.plan.Title = "Roll back job " + job
		p.refuse("supported", "A restart cannot be rolled back, and it leaves replicas and settings as they were.", "To end an unfinished one: "+p.h.Target.Command("jobs", "cancel", job))
		return
	}
	p.plan.Title, p.plan.Steps.EndJob, p.plan.Steps.Restarts.End = "Cancel job "+job, job, true
	p.note("end-job", "No further node is restarted. A restart command that is running is left to finish.")
}

// checkRoll keeps a job from changing what an unfinished roll is going to put back.
func checkRoll(p *movePlanner) {
	steps, job := p.plan.Steps, p.h.Unfinished
	leads := len(p.moves) + len(steps.Elections) + len(steps.Native.EnterMaintenance) + len(steps.Native.LeaveMaintenance)
	if job != nil && job.Roll && leads > 0 && len(steps.UncleanElections) == 0 && !p.plan.MovesData() {
		p.refuseForJob("and it moves leadership and puts it back")
	}
}

// whyOneJob words why the unfinished job keeps this one from starting.
func whyOneJob(p *planner) string {
	if p.r.Kind == Restart || p.h.Unfinished.Roll {
		return "and a rolling restart needs the cluster to itself"
	}
	return "and one job moves data at a time"
}
