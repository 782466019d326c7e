package actions

import (
	"fmt"
	"slices"

	"ballast/actions/internal/roll"
	"ballast/cluster"
	"ballast/cluster/units"
)

func planElect(p *movePlanner) {
	switch {
	case !findPartitionsToElect(&p.planner) || !p.require(cluster.Electing):
	case p.r.Unclean:
		electUnclean(p)
	case p.r.Leader.Known:
		electChosen(p)
	default:
		p.plan.Steps.Elections = duePreferred(&p.planner)
	}
}

func findPartitionsToElect(p *planner) bool {
	sel := p.r.Select
	p.plan.Title = "Elect preferred leaders"
	if p.r.Unclean {
		p.plan.Title = "Unclean election"
	} else if p.r.Leader.Known {
		p.plan.Title = "Elect " + brokersNamed(p.r.Leader.Value)
	}
	if named := sel.named(); len(named) > 0 {
		p.plan.Title += " in " + topicsNamed(named)
	}
	return p.requireTopics(sel.Topics, sel.Partitions)
}

// electChosen makes a replica the preferred leader and elects it, since no request to Kafka names a leader.
func electChosen(p *movePlanner) {
	leader := p.r.Leader.Value
	if !p.requireBrokers([]cluster.BrokerID{leader}) || !p.require(cluster.Reassigning) {
		return
	}
	p.eachSelected(func(t *cluster.Topic, part *cluster.Partition) {
		switch {
		case !part.InSync(leader) || !p.s.Answers(leader):
			p.block(t.IDOf(part), cannotLead, leader)
		case part.Replicas[0] != leader:
			p.propose(t, part, roll.WithFirst(part.Replicas, leader))
		case part.Leader != leader:
			p.plan.Steps.Elections = append(p.plan.Steps.Elections, t.IDOf(part))
		}
	})
	if len(p.moves) > 0 {
		p.note("leader", fmt.Sprintf("Broker %d becomes the first replica, and so the preferred leader. Nothing is copied.", leader))
	} else if p.plan.Idle() && len(p.plan.Blocked) == 0 {
		p.note("nothing-to-do", fmt.Sprintf("Broker %d leads already.", leader))
	}
}

// An electionBar is why a partition cannot go to its first replica now.
type electionBar int

const (
	noBar electionBar = iota
	barUnknownLeader
	barLeaderless
	barBehind
	barHeld
	barPinned
	electionBars
)

func barToElection(s *cluster.Snapshot, t *cluster.Topic, part *cluster.Partition) electionBar {
	switch first := s.Broker(part.Replicas[0]); {
	case part.LeaderUnknown:
		return barUnknownLeader
	case part.Leader == cluster.NoBroker:
		return barLeaderless
	case first == nil || !s.Answers(first.ID) || !part.InSync(first.ID):
		return barBehind
	case inMaintenance(s, first.ID) || first.Demoted:
		return barHeld
	case breaksPin(s, t, part, first.ID):
		return barPinned
	}
	return noBar
}

// duePreferred returns the selected partitions that can go to their first replica, and warns of those that cannot.
func duePreferred(p *planner) []cluster.PartitionID {
	var by [electionBars][]cluster.PartitionID
	p.eachSelected(func(t *cluster.Topic, part *cluster.Partition) {
		if len(part.Replicas) > 0 && part.Leader != part.Replicas[0] {
			bar := barToElection(p.s, t, part)
			by[bar] = append(by[bar], t.IDOf(part))
		}
	})
	due, behind, held, leaderless, unknown, pinned := by[noBar], by[barBehind], by[barHeld], by[barLeaderless], by[barUnknownLeader], by[barPinned]
	if n := len(due); n > 0 {
		p.pass("in-sync", counted(n, "partition", "goes to its", "go to their")+" first replica, which is in sync. Nothing is copied.")
	} else if len(behind)+len(held)+len(leaderless)+len(unknown)+len(pinned) == 0 {
		p.note("nothing-to-do", "Every partition is on its preferred leader.")
	}
	if len(behind) > 0 {
		p.warn("in-sync", counted(len(behind), "partition", "keeps its", "keep their")+" leader: the preferred one is down, silent or out of sync.", "Elect again once it has caught up.", partitionNames(behind)...)
	}
	if len(held) > 0 {
		p.warn("maintenance", counted(len(held), "partition", "keeps its", "keep their")+" leader: the first replica is demoted for maintenance.", "Promote that broker first.", partitionNames(held)...)
	}
	if len(pinned) > 0 {
		p.note("pinned", counted(len(pinned), "partition", "keeps its", "keep their")+" leader: the first replica is outside the racks that leaders are pinned to.", partitionNames(pinned)...)
	}
	if len(leaderless) > 0 {
		p.warn("offline", counted(len(leaderless), "partition", "has", "have")+" no leader, which this election cannot fix.", "Start a broker that was in sync. An unclean election is the last resort.", partitionNames(leaderless)...)
	}
	if len(unknown) > 0 {
		p.warn("leader-unknown", counted(len(unknown), "partition", "is", "are")+" left alone: "+obstacles[leaderUnknown].reason+".", remedyFor(p.s, leaderUnknown), partitionNames(unknown)...)
	}
	return due
}

func electUnclean(p *movePlanner) {
	eachLeaderless(p, func(t *cluster.Topic, part *cluster.Partition) { chooseSurvivor(p, t, part) })
	askToAcceptLoss(&p.planner, p.plan.Steps.UncleanElections)
}

// eachLeaderless visits the selected partitions that are known to have no leader.
func eachLeaderless(p *movePlanner, visit func(*cluster.Topic, *cluster.Partition)) {
	var led []cluster.PartitionID
	p.eachSelected(func(t *cluster.Topic, part *cluster.Partition) {
		switch {
		case part.LeaderUnknown:
			p.block(t.IDOf(part), leaderUnknown, cluster.NoBroker)
		case part.Leaderless():
			visit(t, part)
		default:
			led = append(led, t.IDOf(part))
		}
	})
	if len(led) > 0 {
		p.note("nothing-to-do", counted(len(led), "partition", "has a leader and is", "have a leader and are")+" left alone.", partitionNames(led)...)
	}
}

func askToAcceptLoss(p *planner, partitions []cluster.PartitionID) {
	if len(partitions) == 0 {
		return
	}
	p.plan.TypeToConfirm = partitions[0].Topic
	p.risk(Check{Name: "data-loss", Risk: DataLoss, AtFault: partitionNames(partitions), Summary: lossInWords(p, len(partitions)),
		Remedy: "Starting a broker that was in sync loses nothing. If none can be started, accept the loss (--accept data-loss)."})
	p.afterwards("Check the consumers: their offsets may now lie beyond the end of the log.")
}

// chooseSurvivor picks the live replica with the longest log. Kafka elects the first live one in the list, so the
// plan reorders where that is another.
func chooseSurvivor(p *movePlanner, t *cluster.Topic, part *cluster.Partition) {
	id := t.IDOf(part)
	live := slices.DeleteFunc(slices.Clone(part.Replicas), func(b cluster.BrokerID) bool { return !p.s.Runs(part, b) })
	if len(live) == 0 {
		p.block(id, noSurvivor, cluster.NoBroker)
		return
	}
	best := longestLog(&p.planner, id, part, live)
	if best != live[0] {
		before := len(p.moves)
		if p.propose(t, part, roll.WithFirst(part.Replicas, best)); len(p.moves) == before {
			return
		}
	}
	p.plan.Steps.UncleanElections = append(p.plan.Steps.UncleanElections, id)
	listSurvivors(&p.planner, id, part, live, best)
}

func longestLog(p *planner, id cluster.PartitionID, part *cluster.Partition, live []cluster.BrokerID) cluster.BrokerID {
	best, unread := live[0], false
	for _, b := range live {
		end := part.Log(b).End
		unread = unread || !end.Known
		if end.Or(-1) > part.Log(best).End.Or(-1) {
			best = b
		}
	}
	if unread && len(live) > 1 {
		p.warn("log-ends", "A survivor's log end could not be read, so the longest log may not be the one elected.", "Try again when every running broker answers.", cluster.Plain(id.String()))
	}
	return best
}

func listSurvivors(p *planner, id cluster.PartitionID, part *cluster.Partition, live []cluster.BrokerID, best cluster.BrokerID) {
	for _, b := range live {
		p.plan.Preview.Survivors = append(p.plan.Preview.Survivors, Survivor{id, b, part.Log(b).End, atStake(part, b), b == best})
	}
}

// atStake counts the records known to lie beyond a survivor's log end. With no word of the lost leader, a survivor
// that is behind no other may still lack any number, so that is unknown, not zero.
func atStake(part *cluster.Partition, survivor cluster.BrokerID) cluster.Maybe[int64] {
	own := part.Log(survivor).End
	furthest := part.HighWatermark.Value
	for _, log := range part.Logs {
		furthest = max(furthest, log.End.Value)
	}
	if !own.Known || furthest <= own.Value {
		return cluster.Maybe[int64]{}
	}
	return cluster.Known(furthest - own.Value)
}

func lossInWords(p *planner, partitions int) string {
	var lost int64
	for _, s := range p.plan.Preview.Survivors {
		if s.Chosen {
			lost += s.AtStake.Value
		}
	}
	amount := "an unknown number"
	if lost > 0 {
		amount = "at least " + units.Number(lost)
	}
	leader := "is out of sync"
	if !p.s.Can(cluster.ISRReplication) {
		leader = "may be behind the lost majority"
	}
	return fmt.Sprintf("%s would be led by a replica that %s. Records that it lacks are lost for good, even acknowledged ones. Records at stake: %s.",
		units.Count(partitions, "partition"), leader, amount)
}
