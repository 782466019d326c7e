package machine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ballast/actions/internal/roll"
	"ballast/actions/internal/step"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/cluster/units"
)

const (
	// watchDetails is what it takes to follow a restart, and gateDetails to allow one.
	watchDetails = cluster.Moves | cluster.Members | cluster.Liveness | cluster.Lag
	gateDetails  = cluster.Moves | cluster.Members | cluster.Liveness | cluster.Sizes | cluster.Configs | cluster.Eligible

	// commandGrace is how long after its command has ended a node may go on as it was. Some commands only begin a restart.
	commandGrace = 10 * time.Second
)

// NodeView is what a node of the current turn is doing.
type NodeView struct {
	Note    string
	CatchUp *progress.CatchUp
}

// standing is where a node stands after one look.
type standing struct {
	NodeView
	well    bool // it has restarted and is in sync
	due     bool // it is for the operator to restart
	dead    bool // it is known not to run, so its command would interrupt nothing
	hopeful bool // it is on its way to being well, so a cancel waits for it
}

// observe reads the cluster. A roll goes on looking while there is no controller, since it may be restarting that one.
func (r *roller) observe(want cluster.Detail, then func(*cluster.Snapshot) next) next {
	asked := r.now
	return r.read(reading{query: &cluster.Query{Want: want}}, func(s seen) next {
		r.readTook = r.since(asked)
		return then(s.snap)
	})
}

// look is one round of a turn that has begun. The cluster is read last, so that a stop rests on the newest facts.
func (r *roller) look(current []*ledger.RollNode) next {
	for _, n := range current {
		if outage := r.view.outage; outage != nil && n.Stage != journal.NodePreparing && r.overdue(n) && !r.Cancelling {
			return fail(Errorf(errFatal, "%s is not known to be back within %s: %s", n.Name(), units.Duration(r.Plan.Request.Roll.Patience), outage.Summary))
		}
	}
	return r.question(current, func() next {
		preparing := func() []*ledger.RollNode { return r.Roll.In(journal.NodePreparing) }
		want := watchDetails
		if len(preparing()) > 0 {
			want = gateDetails
		} else if slices.ContainsFunc(current, r.mayFallDue) {
			want |= gateDetails
		}
		return r.observe(want, func(snap *cluster.Snapshot) next {
			for _, n := range current {
				r.hearCluster(snap, n)
			}
			if nodes := preparing(); len(nodes) > 0 && r.failure == nil && !r.Cancelling {
				return r.prepare(snap, current, nodes)
			}
			return r.follow(snap, current)
		})
	})
}

// mayFallDue reports a node that the operator may be told to restart, since no command of this driver's sees to it.
func (r *roller) mayFallDue(n *ledger.RollNode) bool {
	w := r.watch(n)
	return n.Stage == journal.NodeAsked && !w.running && !w.succeeded
}

func (r *roller) overdue(n *ledger.RollNode) bool {
	return r.since(r.watch(n).since) > r.Plan.Request.Roll.Patience
}

// follow says what each node is waiting for, and closes the turn when there is nothing more to wait for.
func (r *roller) follow(snap *cluster.Snapshot, current []*ledger.RollNode) next {
	catchUps := r.meter.Observe(snap)
	var notes []string
	var due []*ledger.RollNode
	allWell, commands, hope := true, false, false
	r.view.Nodes, r.view.stalls = map[cluster.BrokerID]NodeView{}, nil
	for _, n := range current {
		s, w := r.judge(snap, n, catchUps), r.watch(n)
		w.well = s.well
		if overdue := r.overdue(n); overdue && !s.well && n.Stage != journal.NodePreparing {
			retry := (s.due || s.dead) && (n.ByHand || w.succeeded) // a command that was not seen to end may still run
			r.giveUp(n, fmt.Errorf("%s is not restarted and back within %s: %s", n.Name(), units.Duration(r.Plan.Request.Roll.Patience), s.Note), retry)
		} else if !overdue {
			commands, hope = commands || w.running, hope || s.hopeful
		}
		if r.view.Nodes[n.ID] = s.NodeView; !s.well {
			allWell, notes = false, append(notes, n.Name()+": "+s.Note)
		}
		if s.due {
			due = append(due, n)
		}
	}
	r.view.Phase = joinNotes(notes)
	switch {
	case r.Cancelling && hope:
		r.view.Phase = "cancelling, once leadership can go back; " + r.view.Phase
	case r.Cancelling, r.failure != nil && !commands, r.failure == nil && r.settled(allWell, current):
		r.closing = r.now
		return again()
	case len(due) > 0 && r.failure == nil:
		return r.prompt(snap, current, due)
	}
	return r.pause()
}

// settled reports nodes that have been in sync for long enough.
func (r *roller) settled(well bool, nodes []*ledger.RollNode) bool {
	if !well {
		r.wellSince = time.Time{}
		return false
	}
	if r.wellSince.IsZero() {
		r.wellSince = r.now
		r.logOnce("all replicas and votes of " + namesOf(nodes) + " are in sync")
	}
	left := r.Plan.Request.Roll.Settle - r.since(r.wellSince)
	r.view.Phase = "letting " + namesOf(nodes) + " settle, " + units.Duration(max(left, time.Second)) + " left"
	return left <= 0
}

// prompt tells the operator to restart nodes, and takes that back for as long as it is not safe.
func (r *roller) prompt(snap *cluster.Snapshot, current, due []*ledger.RollNode) next {
	if obstacle := r.gate(snap, current); obstacle.Summary != "" {
		for _, n := range due {
			r.watch(n).since, r.view.Nodes[n.ID] = r.now, NodeView{Note: "do not restart it now"}
		}
		obstacle.Summary = "do not restart " + namesOf(due) + " now: " + obstacle.Summary
		return r.hold(due, obstacle)
	}
	stall := progress.Stall{Cause: progress.RestartDue, Broker: due[0].ID, Summary: "restart " + namesOf(due) + " now", Remedy: "the job notices by itself when you have"}
	switch {
	case !due[0].ByHand:
		stall.Summary = "the process that started the restart command for " + namesOf(due) + " has ended, and no restart has been seen"
		stall.Remedy = "that command may still be running, so it is not run again; if it is not, restart the node yourself, and the job notices"
	case r.options.Restarts:
		r.update("", func(n *journal.Node) { n.Stage = journal.NodePreparing }, due...)
		return again()
	}
	r.view.Phase, r.view.stalls = "waiting for the restart of "+namesOf(due), []progress.Stall{stall}
	return r.pause()
}

func (r *roller) judge(snap *cluster.Snapshot, n *ledger.RollNode, catchUps []progress.CatchUp) standing {
	w := r.watch(n)
	unchanged := n.Stage != journal.NodeRestarted && !n.Away && (w.found || n.Marker == 0)
	if !unchanged || !w.succeeded || r.fellBehind(snap, n) { // a broker that shuts down leaves the ISR first
		w.unchangedSince = time.Time{}
	} else if w.unchangedSince = cmp.Or(w.unchangedSince, r.now); r.since(w.unchangedSince) >= commandGrace && n.Stage == journal.NodeAsked {
		r.giveUp(n, fmt.Errorf("the restart command for %s succeeded, but %s", n.Name(), r.nothingRestarted(n)), true)
	}
	var s standing
	switch {
	case n.Stage == journal.NodePreparing:
		s.Note = "not restarted"
	case unchanged && w.running:
		s.Note = "the restart command is running, and the node has not stopped yet"
	case unchanged && w.succeeded:
		s.Note, s.hopeful = "the restart command has ended, and the node has not stopped yet", !w.unchangedSince.IsZero()
	case unchanged && w.froze:
		s.Note, s.due = "it was away, but is still the same process", true
	case unchanged:
		s.Note, s.due = "no restart has been seen", true
	case roll.Away(snap, n.ID):
		s.Note, s.hopeful = r.absence(snap, n), snap.Starting(n.ID)
		s.dead = !s.hopeful && !snap.Alive(n.ID) && tellsOfStarts(snap)
		s.due = n.ByHand && n.Marker == 0 && !s.hopeful && slices.Contains(r.Plan.Steps.Restarts.Absent, n.ID)
	case n.Stage == journal.NodeAsked:
		s.Note, s.hopeful = "it has not yet shown whether it is a new process", true
	default:
		s = r.recovery(snap, n, catchUps)
	}
	if w.running {
		if s.hopeful = true; s.well {
			s.Note, s.well = "it is back in sync, and the restart command is still running", false
		}
	}
	return s
}

// fellBehind reports a broker that has left an ISR which it was in when its restart was asked for.
func (r *roller) fellBehind(snap *cluster.Snapshot, n *ledger.RollNode) bool {
	before := r.watch(n).behind
	return slices.ContainsFunc(roll.Behind(snap, n.ID, r.excluded), func(id cluster.PartitionID) bool { return !before[id] })
}

func (r *roller) nothingRestarted(n *ledger.RollNode) string {
	switch {
	case n.Marker == 0:
		return "the node was never seen to stop"
	case r.watch(n).froze:
		return "the broker is still the same process: it was frozen or cut off, and not restarted"
	}
	return "it restarted nothing: the broker is still the same process"
}

// absence tells a broker in log recovery from one that is down, where the cluster does.
func (r *roller) absence(snap *cluster.Snapshot, n *ledger.RollNode) string {
	switch starting := snap.Starting(n.ID); {
	case n.Dedicated():
		return "it is down, or has not caught up with the quorum"
	case snap.Alive(n.ID):
		return "it does not answer, and its session has not ended yet"
	case starting && r.watch(n).fellSilent:
		return "starting, so it is recovering its logs or waiting to register"
	case starting:
		return "its process runs but does not serve: it is shutting down, or starting"
	case tellsOfStarts(snap):
		return "down, and not in contact with the controller"
	}
	return "it is down or recovering its logs, and this cluster does not tell which; if it is down, start it"
}

// tellsOfStarts reports a controller that says when each node last fetched from it.
func tellsOfStarts(snap *cluster.Snapshot) bool {
	return snap.MetadataLog.Replica(snap.Controller.Or(cluster.NoBroker)).SinceFetch.Known
}

// recovery judges a node that has restarted and answers.
func (r *roller) recovery(snap *cluster.Snapshot, n *ledger.RollNode, catchUps []progress.CatchUp) (s standing) {
	w, behind := r.watch(n), roll.Behind(snap, n.ID, r.excluded)
	s.hopeful = true
	switch i := slices.IndexFunc(catchUps, func(c progress.CatchUp) bool { return c.Broker == n.ID }); {
	case i >= 0:
		s.Note, s.CatchUp = "catching up on "+catchUps[i].String(), &catchUps[i]
	case len(behind) > 0 && snap.Can(cluster.ISRReplication):
		s.Note, s.hopeful = "it cannot catch up on "+step.Few(behind)+", because there is no leader or no working disk", r.since(w.provenAt) < staleness
	case len(behind) > 0:
		s.Note = "catching up: " + units.Count(len(behind), "partition") + " not yet known to be in sync"
	case !snap.Controller.Known || lacksController(snap) || slices.Contains(snap.VotersDown(), n.ID):
		s.Note = "waiting for the quorum to have a leader, with this node caught up"
	case snap.Can(cluster.MaintenanceMode) && !forbidden(w.unprobed) && (w.unprobed != nil || w.probe.InSyncPercent < 100):
		s.Note = fmt.Sprintf("catching up: Redpanda's restart probe has confirmed %d%% of its replicas", w.probe.InSyncPercent)
	case r.now.Before(r.believedFrom(snap, n)):
		s.Note = "it looks in sync, but that may be old data from before its restart"
	default:
		s.Note, s.well, s.hopeful = "in sync, and settling", true, false
	}
	return s
}

// believedFrom is when a read can no longer be from before the node's restart.
func (r *roller) believedFrom(snap *cluster.Snapshot, n *ledger.RollNode) time.Time {
	w := r.watch(n)
	proven := cmp.Or(w.provenAt, w.since)
	switch {
	case snap.Can(cluster.MaintenanceMode):
		return proven.Add(serverStaleness)
	case n.Evidence == journal.MarkerGone && !w.fencedAt.IsZero() && w.fencedAt.Before(proven):
		return w.fencedAt.Add(staleness)
	}
	return proven.Add(staleness)
}
