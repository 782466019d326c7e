package actions

import (
	"slices"

	"ballast/cluster"
	"ballast/cluster/units"
)

// restoring returns the snapshot with the undone job's brokers active again, where they are running in one of these
// standings.
func (u *Undo) restoring(s *cluster.Snapshot, standings ...cluster.Membership) *cluster.Snapshot {
	if u == nil {
		return s
	}
	return withMembership(s, u.Cordoned, func(b *cluster.Broker) cluster.Membership {
		if b.Alive && slices.Contains(standings, b.Membership) {
			return cluster.Active
		}
		return b.Membership
	})
}

// undoPlanner takes back a job's moves, cordons and settings, and keeps the partitions that a cancel puts at risk.
type undoPlanner struct {
	*movePlanner
	stranded   []cluster.PartitionID // would stop taking writes if their move were cancelled
	leaderless []cluster.PartitionID // have a move to cancel, and no replica in sync
	disordered []cluster.PartitionID // keep the order that Kafka's cancel gives them
}

func planUndo(p *movePlanner) {
	undoer := undoPlanner{movePlanner: p}
	undoer.undo()
}

// undo plans a cancel, which stops a job's open moves, or a rollback, which also reverses its finished ones.
func (p *undoPlanner) undo() {
	u := p.r.Undo
	if u == nil {
		p.cancelOpenMoves()
		return
	}
	p.plan.Title = "Cancel job " + u.Job
	if p.r.Kind == Rollback {
		p.plan.Title = "Roll back job " + u.Job
	}
	p.liftCordons(u)
	p.liftDirCordons(u)
	disks := p.disks()
	finished, gone := 0, 0
	for _, m := range netMoves(u.Moves) {
		t, part := p.s.Partition(m.PartitionID)
		switch {
		case part == nil || recreated(t, m):
			gone++
		case m.WithinBrokers() && p.r.Kind == Rollback:
			p.reverse(t, part, m, disks)
		case m.WithinBrokers() && m.Placed(part):
			finished++
		case part.Move != nil && sameSet(part.Target(), m.To):
			p.cancelAndRestore(t, part, m, disks)
		case slices.Equal(part.Target(), m.From) && p.r.Kind == Rollback && len(dirsBack(part, m)) > 0:
			p.reverse(t, part, m, disks) // a kept replica changed disks before the reassignment was cancelled
		case slices.Equal(part.Target(), m.From):
		case p.r.Kind == Cancel && part.Move == nil && sameSet(part.Replicas, m.From) && !sameSet(m.From, m.To):
			p.reorderBack(t, part, m.From) // cancelled before, by a run that was cut short
		case p.r.Kind == Cancel:
			finished++
		case !sameSet(part.Target(), m.To) && !sameSet(part.Target(), m.From):
			p.block(m.PartitionID, changedSince, cluster.NoBroker)
		default:
			p.reverse(t, part, m, disks)
		}
	}
	if p.r.Kind == Rollback {
		p.restoreSettings(u.Settings)
	}
	p.noteCancels()
	p.noteDirCancels(u)
	p.checkRFChanges()
	if finished > 0 {
		p.note("finished-moves", counted(finished, "finished move", "stays", "stay")+". A rollback would reverse "+agree(finished, "it", "them")+" too.")
	}
	if gone > 0 {
		p.note("topic-gone", counted(gone, "partition", "was", "were")+" deleted since.")
	}
	if job := p.h.Unfinished; p.r.Kind == Cancel || job != nil && job.ID == u.Job {
		p.plan.Steps.EndJob = u.Job
		p.note("end-job", "The job sends no more moves, and the settings that it changed for the copy are put back.")
	}
}

func (p *undoPlanner) restoreSettings(edits []cluster.SettingChange) {
	edits = slices.DeleteFunc(slices.Clone(edits), func(c cluster.SettingChange) bool {
		return c.Resource.Topic != "" && p.s.Topic(c.Resource.Topic) == nil
	})
	for i, c := range edits {
		edits[i] = p.r.Undo.ownPart(c)
	}
	if len(edits) > 0 {
		changeSettings(&p.planner, edits)
	}
}

// netMoves joins the moves of each partition that a job sent more than once: from the first origin to the last target.
func netMoves(moves []Move) []Move {
	at := make(map[cluster.PartitionID]int, len(moves))
	var net []Move
	for _, m := range moves {
		i, seen := at[m.PartitionID]
		switch {
		case !seen:
			at[m.PartitionID] = len(net)
			net = append(net, m)
		case net[i].TopicUID != m.TopicUID:
			net[i] = m
		default:
			net[i].To = m.To
		}
	}
	return net
}

// liftCordons comes first, since Kafka refuses any list that names a cordoned broker.
func (p *undoPlanner) liftCordons(u *Undo) {
	back := slices.DeleteFunc(slices.Clone(u.Cordoned), func(id cluster.BrokerID) bool {
		b := p.s.Broker(id)
		return p.s.Can(cluster.ServerPlacement) && (b == nil || b.Membership != cluster.Draining)
	})
	if len(back) == 0 {
		return
	}
	if p.s.Can(cluster.ServerPlacement) {
		p.require(cluster.AdminAPI)
		p.plan.Steps.Native.Undrain = back
	} else {
		p.plan.Steps.Uncordon = back
	}
	p.s = u.restoring(p.s, cluster.Draining, cluster.Cordoned)
	p.h.Leaving = cluster.Without(p.h.Leaving, back...)
	p.note("recommission", brokersAre(back...)+" no longer leaving, and may take replicas again.")
}

// cancel adds the partition's open move to those to cancel, unless that would drop copies that it depends on.
// Cancelling drops the added replicas, even those that have caught up.
func (p *undoPlanner) cancel(t *cluster.Topic, part *cluster.Partition) bool {
	origin := part.Origin()
	inSync := shared(origin, part.ISR)
	switch {
	case inSync == 0 && len(part.ISR)+shared(part.Move.Adding, part.ELR) > 0:
		p.block(t.IDOf(part), dropsLastCopy, cluster.NoBroker)
		return false
	case len(part.ISR) == 0 && !t.Unclean && p.s.Can(cluster.ISRReplication):
		p.leaderless = append(p.leaderless, t.IDOf(part))
	case p.s.Can(cluster.ISRReplication) && writable(p.s, t, part) && inSync < p.s.MinISRUnder(t, part.Leader, len(origin)).Or(0):
		p.stranded = append(p.stranded, t.IDOf(part))
	}
	p.plan.Steps.Cancels = append(p.plan.Steps.Cancels, t.IDOf(part))
	return true
}

func (p *undoPlanner) cancelAndRestore(t *cluster.Topic, part *cluster.Partition, m Move, disks *diskLedger) {
	if !p.cancel(t, part) {
		return
	}
	rested := *part
	rested.Move, rested.Replicas = nil, part.Origin()
	rested.ISR = cluster.Without(part.ISR, part.Move.Adding...)
	if part.Adding(part.Leader) && len(rested.ISR) > 0 {
		rested.Leader = rested.ISR[0]
	}
	switch back, restored := dirsBack(part, m), sameSet(rested.Replicas, m.From); {
	case p.r.Kind == Rollback && (!restored || len(back) > 0):
		p.assignIn(t, &rested, m.From, back, disks)
	case restored:
		p.reorderBack(t, &rested, m.From)
	}
}

// reorderBack restores the order, which Kafka's cancel does not. Where Kafka would refuse the list, a cancel lets the
// order stay, since that is no reason to keep a move open. A rollback has promised the order, so it is refused.
func (p *undoPlanner) reorderBack(t *cluster.Topic, part *cluster.Partition, order []cluster.BrokerID) {
	switch why, _ := hazard(p.s, t, part, order); {
	case !p.s.Can(cluster.PreferredLeaders) || slices.Equal(part.Replicas, order):
	case why == none, p.r.Kind == Rollback:
		p.propose(t, part, order)
	default:
		p.disordered = append(p.disordered, t.IDOf(part))
	}
}

// cancelOpenMoves cancels moves that no job of ours knows, and so cannot restore their order.
func (p *undoPlanner) cancelOpenMoves() {
	p.plan.Title = "Cancel open moves"
	if !p.require(cluster.Reassigning) || !p.requireTopics(p.r.Select.Topics, p.r.Select.Partitions) {
		return
	}
	p.eachSelected(func(t *cluster.Topic, part *cluster.Partition) {
		if part.Move != nil {
			p.cancel(t, part)
		}
	})
	cancels := p.plan.Steps.Cancels
	if job := p.h.Unfinished; job != nil && slices.ContainsFunc(job.Moves, func(id cluster.PartitionID) bool { return slices.Contains(cancels, id) }) {
		p.refuseForJob("and would send its moves again")
	}
	p.noteCancels()
	if len(cancels) > 0 {
		p.warn("order", "Cancelling does not restore the order of replicas, so preferred leaders may differ from before.", "")
	} else if len(p.plan.Blocked) == 0 && !p.s.MovesUnknown {
		p.note("nothing-to-do", "No move is open.")
	}
}

func (p *undoPlanner) noteCancels() {
	if n := len(p.plan.Steps.Cancels); n > 0 {
		p.note("cancel", counted(n, "open move", "is", "are")+" cancelled, and what "+agree(n, "it has", "they have")+" copied is deleted.")
	}
	if n := len(p.leaderless); n > 0 {
		p.warn("cancel-waits", counted(n, "partition", "has", "have")+" no replica in sync, and Kafka refuses a cancel until one is. The job waits for that.",
			"Start a broker that was in sync.", partitionNames(p.leaderless)...)
	}
	if n := len(p.disordered); n > 0 {
		p.warn("order", "The replica order of "+units.Count(n, "partition")+" cannot be put back, so preferred leaders may differ from before. "+
			"Kafka refuses a replica list that names a cordoned or unregistered broker.", "", partitionNames(p.disordered)...)
	}
	if len(p.stranded) > 0 {
		p.risk(Check{Name: "write-outage", Risk: WriteOutage, AtFault: partitionNames(p.stranded),
			Summary: units.Count(len(p.stranded), "partition") + " would fall under the min ISR: cancelling drops new replicas that are already in sync.",
			Remedy:  "Let those moves finish, or accept the outage (--accept write-outage)."})
	}
}
