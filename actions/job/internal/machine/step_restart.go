package machine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ballast/actions/internal/roll"
	"ballast/actions/internal/step"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/cluster/units"
)

// splitAfter is how long a turn must be unsafe as a whole before a part of it goes alone.
const splitAfter = 10 * time.Second

func (s *scheduler) Restart(step.Restart) { s.addRoller() }
func (s *scheduler) EndRoll(step.EndRoll) { s.addRoller() }

// addRoller gives a roll and its cancel the same executor, since the cancel must see a running command to its end.
func (s *scheduler) addRoller() {
	if j := s.job; j.roller == nil {
		excluded, _ := cluster.ParseTopicPattern(j.Plan.Request.Select.Exclude) // one that cannot be read excludes nothing
		j.roller = &roller{job: j, excluded: excluded}
		j.roller.startTurn()
	}
	s.add(scheduled{executor: s.job.roller, whilePaused: true})
}

// roller restarts nodes, a turn at a time. A turn waits until it is safe, takes leadership off, asks for the restart,
// proves it, waits until the nodes are in sync, settles, and gives leadership back.
type roller struct {
	*job
	excluded cluster.TopicPattern
	turn
}

// turn is what a driver has seen of the current turn. None of it is journalled.
type turn struct {
	began     time.Time
	watches   map[cluster.BrokerID]*watch
	leaders   leaderMover
	meter     progress.CatchUpMeter
	readTook  time.Duration
	wellSince time.Time // since when all of its nodes have been in sync
	failure   error     // why the job stops, once no command runs any more
	closing   time.Time // when it began to give leadership back
}

func (r *roller) startTurn() {
	r.turn = turn{began: r.now, watches: map[cluster.BrokerID]*watch{}, leaders: leaderMover{job: r.job, handed: map[cluster.PartitionID]bool{}}}
	r.view.Nodes, r.view.stalls = nil, nil
}

func (r *roller) round() next {
	current, waiting := r.Roll.Current(), r.Roll.In(journal.NodeWaiting)
	switch {
	case !r.closing.IsZero():
		return r.close(current)
	case len(current) > 0:
		return r.look(current)
	case len(waiting) == 0 || r.Cancelling:
		return finish()
	case r.Paused:
		r.view.stalls = nil
		return rest(r.longestWait() / 4)
	}
	return r.begin(slices.DeleteFunc(waiting, func(n *ledger.RollNode) bool { return n.Number != waiting[0].Number }))
}

// begin starts a turn once it is safe, so that no leadership moves for a stop that cannot follow.
func (r *roller) begin(nodes []*ledger.RollNode) next {
	nodes = slices.Clone(nodes)
	r.view.Phase = "checking that it is safe to stop " + namesOf(nodes)
	return r.observe(gateDetails, func(snap *cluster.Snapshot) next {
		obstacle := r.gate(snap, nodes)
		if obstacle.Summary != "" && len(nodes) > 1 && r.since(r.began) > splitAfter {
			part := roll.Split(snap, ledger.NodeIDs(nodes), r.excluded)[0]
			some := slices.DeleteFunc(slices.Clone(nodes), func(n *ledger.RollNode) bool { return !slices.Contains(part, n.ID) })
			if r.gate(snap, some).Summary == "" {
				r.log(namesOf(nodes) + " are not safe to stop together, so their turn is split")
				nodes, obstacle = some, roll.Obstacle{}
			}
		}
		if obstacle.Summary != "" {
			return r.hold(nodes, obstacle)
		}
		if !r.heldByOrder() {
			r.startTurn()
			r.update("", func(n *journal.Node) { n.Stage = journal.NodePreparing }, nodes...)
		}
		return again()
	})
}

func (r *roller) heldByOrder() bool { return r.Paused || r.Cancel != nil }

// gate judges the stop of nodes. One that was down from the start is put up with until the roll has restarted it.
func (r *roller) gate(snap *cluster.Snapshot, nodes []*ledger.RollNode) roll.Obstacle {
	tolerated := cluster.Without(r.Plan.Steps.Restarts.Absent, ledger.NodeIDs(r.Roll.In(journal.NodeDone))...)
	return roll.Gate(snap, ledger.NodeIDs(nodes), tolerated, r.excluded)
}

// hold shows why nodes may not stop yet.
func (r *roller) hold(nodes []*ledger.RollNode, o roll.Obstacle) next {
	r.view.Phase = "waiting until it is safe to stop " + namesOf(nodes)
	stall := progress.Stall{Cause: progress.Unsafe, Broker: o.Node, Summary: o.Summary, Remedy: o.Remedy}
	r.view.stalls = nil
	for _, id := range o.Partitions {
		r.view.stalls = progress.Tally(r.view.stalls, stall, id)
	}
	if r.view.stalls == nil {
		r.view.stalls = []progress.Stall{stall}
	}
	if what := fmt.Sprint("hold ", ledger.NodeIDs(nodes), o.Node); !r.logged[what] { // the counts in the summary drift
		r.logged[what] = true
		r.log("wait before " + namesOf(nodes) + ": " + o.Summary)
	}
	return r.pause()
}

// pause waits long enough that reads of a large cluster do not follow each other without a break.
func (r *roller) pause() next {
	return rest(min(r.longestWait(), max(r.longestWait()/4, 4*r.readTook)))
}

// prepare takes leadership off nodes, and asks for their restart in the round that has just found their stop safe.
func (r *roller) prepare(snap *cluster.Snapshot, current, nodes []*ledger.RollNode) next {
	if r.heldByOrder() {
		r.view.stalls = nil
		return r.pause()
	}
	obstacle := r.gate(snap, current)
	for _, n := range nodes {
		if obstacle.Summary == "" {
			obstacle = r.objection(snap, n)
		}
	}
	if obstacle.Summary != "" {
		return r.hold(nodes, obstacle)
	}
	r.view.Phase, r.view.stalls = "moving leadership off "+namesOf(nodes), nil
	return r.leaders.takeOff(snap, ledger.NodeIDs(current), func(err error) next {
		if err != nil {
			r.failure = fmt.Errorf("leadership could not be moved off %s: %w", namesOf(nodes), err)
			return again()
		}
		return r.ask(snap, nodes)
	})
}

// objection is a reason of one node's own not to restart it now.
func (r *roller) objection(snap *cluster.Snapshot, n *ledger.RollNode) roll.Obstacle {
	w, o := r.watch(n), roll.Obstacle{Node: n.ID, Remedy: "the restart goes on by itself once that has passed"}
	atRisk := slices.DeleteFunc(slices.Clone(w.probe.AtRisk), func(id cluster.PartitionID) bool { return r.excluded.Matches(id.Topic) })
	switch answers := snap.Answers(n.ID); {
	case !snap.Alive(n.ID) && snap.Starting(n.ID):
		o.Summary = n.Name() + " runs but does not serve yet, and a log recovery is never interrupted"
	case answers && n.Asked && n.Marker != 0 && !w.found:
		o.Summary = n.Name() + " has not said whether the last attempt restarted it"
	case answers && w.unmarked != nil && !forbidden(w.unmarked) && r.since(w.since) < staleness:
		o.Summary = n.Name() + " has not taken a marker yet"
	case answers && w.unprobed != nil && !forbidden(w.unprobed):
		o.Summary = "the restart probe of " + n.Name() + " fails: " + w.unprobed.Error()
	case len(atRisk) > 0:
		o.Summary, o.Partitions = "Redpanda's restart probe finds "+units.Count(len(atRisk), "partition")+" at risk if "+n.Name()+" stops", atRisk
	}
	return o
}

// ask starts the restart command for each node, or else leaves it to the operator.
func (r *roller) ask(snap *cluster.Snapshot, nodes []*ledger.RollNode) next {
	var targets []Target
	for _, n := range nodes {
		w, text := r.watch(n), "run the restart command for "
		if !r.options.Restarts {
			text = "ask the operator to restart "
		}
		if w.unmarked != nil && snap.Answers(n.ID) && snap.Can(cluster.ISRReplication) {
			r.log(n.Name() + " takes no marker, so the evidence will be weaker: " + w.unmarked.Error())
		}
		if errors.Is(w.unprobed, cluster.ErrUnsupported) {
			r.logOnce("go on without the restart probes, which are " + w.unprobed.Error())
		}
		r.update(text+n.Name(), func(node *journal.Node) {
			node.Stage, node.Asked, node.ByHand, node.Away = journal.NodeAsked, true, !r.options.Restarts, roll.Away(snap, n.ID)
			node.Epoch = cluster.Maybe[int32]{}
			if n.Dedicated() && snap.Controller == cluster.Known(n.ID) {
				node.Epoch = snap.MetadataLog.Epoch
			}
		}, n)
		w.since, w.behind = r.now, map[cluster.PartitionID]bool{}
		for _, id := range roll.Behind(snap, n.ID, r.excluded) {
			w.behind[id] = true
		}
		target := Target{ID: n.ID, Host: snap.Host(n.ID)}
		if b := snap.Broker(n.ID); b != nil {
			target.Rack = b.Rack
		}
		targets = append(targets, target)
	}
	if !r.options.Restarts {
		return again()
	}
	r.view.Phase = "running the restart command for " + namesOf(nodes)
	return write(func(w World) Answer { w.StartCommands(targets); return Answer{} }, func(a Answer) next {
		if a.Err != nil { // the driver has held the request back
			r.update("the restart command was not run for "+namesOf(nodes)+": "+a.Err.Error(), func(n *journal.Node) { n.Stage = journal.NodePreparing }, nodes...)
			return fail(a.Err)
		}
		for _, n := range nodes {
			r.watch(n).running = true
		}
		return rest(shortestWait)
	})
}

// close gives leadership back, and then ends the turn, or stops the job with its failure.
func (r *roller) close(nodes []*ledger.RollNode) next {
	halt := func() next { return fail(Errorf(errFatal, "%v", r.failure)) }
	if r.failure != nil && !r.Cancelling && r.since(r.closing) > r.options.Patience {
		return halt() // the journal has the leads, for whoever takes the job up
	}
	r.view.Phase, r.view.stalls = "giving leadership back to "+namesOf(nodes), nil
	return r.leaders.giveBack(ledger.NodeIDs(nodes), r.failure == nil || r.Cancelling, func() next {
		if r.failure != nil && !r.Cancelling {
			return halt()
		}
		for _, n := range nodes {
			if r.watch(n).well { // a cancel does not wait for every node to be
				r.update("", func(n *journal.Node) { n.Stage = journal.NodeDone }, n)
			}
		}
		if r.Cancelling {
			return r.abandon()
		}
		r.startTurn()
		return again()
	})
}

// abandon says what a cancel leaves open, and takes the markers out of the brokers that have not restarted.
func (r *roller) abandon() next {
	var marked []journal.Node
	for _, n := range r.Roll.Current() {
		if n.Stage == journal.NodeRestarted {
			r.record(journal.Record{Afterwards: "The job restarted " + n.Name() + ", and did not find it in sync at the end: make sure that it runs and catches up."})
			continue
		}
		// A command outlives its driver, and one that has ended may only have begun the restart.
		if n.Stage == journal.NodeAsked && !n.ByHand && (!n.Away || !r.watch(n).succeeded) {
			r.record(journal.Record{Afterwards: "The restart command for " + n.Name() + " may still be running: stop no other node until it has ended and " + n.Name() + " is in sync."})
		}
		if n.Marker != 0 {
			marked = append(marked, n.Node)
		}
		if n.Away {
			r.record(journal.Record{Afterwards: "The job stopped " + n.Name() + ", and has not seen it return: make sure that it runs."})
		}
		r.update("", func(node *journal.Node) { *node = journal.Node{ID: n.ID, Stage: journal.NodeWaiting} }, n)
	}
	if len(marked) == 0 {
		return finish()
	}
	return write(func(w World) Answer {
		for _, n := range marked {
			_ = w.RemoveMarker(n.ID, n.Marker) // Kafka evicts one that is left
		}
		return Answer{}
	}, func(Answer) next { return finish() })
}

// update records a change of nodes.
func (r *roller) update(log string, change func(*journal.Node), nodes ...*ledger.RollNode) {
	changed := make([]journal.Node, len(nodes))
	for i, n := range nodes {
		changed[i] = n.Node
		change(&changed[i])
	}
	r.record(journal.Record{Log: log, Roll: &journal.Roll{Nodes: changed}})
}

func namesOf(nodes []*ledger.RollNode) string {
	if len(nodes) == 0 {
		return "the brokers"
	}
	return nodes[0].Turn.Names(ledger.NodeIDs(nodes)...)
}

func joinNotes(notes []string) string { return strings.Join(slices.Compact(notes), "; ") }
