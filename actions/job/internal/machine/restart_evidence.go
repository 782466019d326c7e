package machine

import (
	"fmt"
	"time"

	"ballast/actions/internal/roll"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/cluster"
)

// Restarter is what a roll needs beyond a cluster's requests. A back end without markers or probes answers ErrUnsupported.
type Restarter interface {
	MarkProcess(cluster.BrokerID) (cluster.Marker, error)
	FindMarker(cluster.BrokerID, cluster.Marker) (cluster.Sighting, error)
	RemoveMarker(cluster.BrokerID, cluster.Marker) error
	ProbeRestart(cluster.BrokerID) (cluster.RestartProbe, error)
	// StartCommands starts the operator's command for each node, and does not wait.
	StartCommands([]Target)
	// Command tells what the node's command has printed since the last call, and whether it has ended.
	Command(cluster.BrokerID) Command
}

// Target is a node as the restart command is told of it. It comes from the cluster, and never from the journal.
type Target struct {
	ID         cluster.BrokerID
	Host, Rack string
}

// Command is the state of one run of the restart command.
type Command struct {
	Output []string
	Ended  bool
	Err    error
}

// Finding is what a node and its command have said in one round.
type Finding struct {
	Command  Command
	Sighting cluster.Maybe[cluster.Sighting] // unknown if it was not asked, or did not answer
	Placed   cluster.Marker
	MarkErr  error
	Probe    cluster.RestartProbe
	ProbeErr error
}

// watch is what this driver has seen of one node.
type watch struct {
	since time.Time // when its patience began

	running   bool // a command of this driver's
	succeeded bool

	behind map[cluster.PartitionID]bool // where it was out of sync when it was asked
	well   bool                         // it had restarted and was in sync at the last look

	found   bool // the marker was there at the last look
	watched bool // this driver has found the marker at some time
	unsure  bool // a question has gone unanswered since then
	evicted bool
	froze   bool
	// unmarked and unprobed say why the last look got no marker or no probe.
	unmarked, unprobed error
	probe              cluster.RestartProbe

	fencedAt, provenAt time.Time
	unchangedSince     time.Time
	fellSilent         bool // its process has been seen not to fetch metadata
}

func (r *roller) watch(n *ledger.RollNode) *watch {
	if r.watches[n.ID] == nil {
		r.watches[n.ID] = &watch{since: r.now}
	}
	return r.watches[n.ID]
}

// question is what to ask one node.
type question struct {
	id                   cluster.BrokerID
	marker               cluster.Marker
	command, mark, probe bool
}

func (q question) ask(w World) (f Finding) {
	if q.command { // first, so that whatever a command that has ended did is in the other answers
		f.Command = w.Command(q.id)
	}
	if q.marker != 0 {
		sighting, err := w.FindMarker(q.id, q.marker)
		f.Sighting = cluster.Maybe[cluster.Sighting]{Value: sighting, Known: err == nil}
	}
	if q.mark && !f.Sighting.Value.Found {
		f.Placed, f.MarkErr = w.MarkProcess(q.id)
	}
	if q.probe {
		f.Probe, f.ProbeErr = w.ProbeRestart(q.id)
	}
	return f
}

// question asks the nodes themselves, and takes in their answers before anything else can fail.
func (r *roller) question(nodes []*ledger.RollNode, then func() next) next {
	questions := make([]question, len(nodes))
	for i, n := range nodes {
		w := r.watch(n)
		q := question{id: n.ID, command: w.running, probe: r.known.Can(cluster.MaintenanceMode) && n.Stage != journal.NodeAsked}
		if n.Stage != journal.NodeRestarted && !n.Dedicated() {
			// After an attempt, a new marker would hide a restart.
			fresh := n.Stage == journal.NodePreparing && (!n.Asked || n.Marker == 0 && !n.Away)
			q.marker, q.mark = n.Marker, !r.Cancelling && (fresh || w.evicted)
		}
		questions[i] = q
	}
	send := func(w World) (a Answer) {
		for _, q := range questions {
			a.Findings = append(a.Findings, q.ask(w))
		}
		return a
	}
	return ask(send, func(a Answer) next {
		for i, n := range nodes {
			f, w := a.Findings[i], r.watch(n)
			w.probe, w.unprobed = f.Probe, f.ProbeErr
			r.hearMarker(n, questions[i], f)
			r.hearCommand(n, f.Command)
		}
		return then()
	})
}

func (r *roller) hearMarker(n *ledger.RollNode, q question, f Finding) {
	w, sighting := r.watch(n), f.Sighting.Value
	switch w.found = sighting.Found; {
	case sighting.Found:
		w.watched, w.unsure, w.fencedAt = true, false, time.Time{}
	case q.mark:
		w.unmarked, w.evicted, w.unsure = f.MarkErr, false, false
		if w.found, w.watched = f.Placed != 0, f.Placed != 0; f.Placed != n.Marker {
			r.update("", func(n *journal.Node) { n.Marker = f.Placed }, n)
		}
	case q.marker == 0 || !n.Asked:
	case !f.Sighting.Known:
		w.unsure = true
	case w.watched && !w.unsure && !sighting.Reconnected && !n.Away:
		w.evicted = true
		r.update(n.Name()+" has evicted its marker, and is still the same process", func(n *journal.Node) { n.Marker = 0 }, n)
	case w.watched || n.Away:
		r.prove(n, journal.MarkerGone)
	default:
		r.prove(n, journal.MarkerOnly)
	}
}

func (r *roller) hearCommand(n *ledger.RollNode, c Command) {
	for _, line := range c.Output {
		r.log(n.Name() + " | " + line)
	}
	if !c.Ended {
		return
	}
	w := r.watch(n)
	if w.running, w.succeeded = false, c.Err == nil; c.Err != nil {
		r.giveUp(n, fmt.Errorf("the restart command for %s failed: %w", n.Name(), c.Err), true)
	}
}

// hearCluster takes in what the cluster says of a node that has been asked to restart.
func (r *roller) hearCluster(snap *cluster.Snapshot, n *ledger.RollNode) {
	w, away := r.watch(n), roll.Away(snap, n.ID)
	if !n.Dedicated() && !snap.Alive(n.ID) && w.fencedAt.IsZero() {
		w.fencedAt = r.now
	}
	w.fellSilent = w.fellSilent || away && !snap.Starting(n.ID)
	if !n.Asked || n.Stage == journal.NodeRestarted {
		return
	}
	deposed := n.Epoch.Known && snap.MetadataLog.Epoch.Known && snap.MetadataLog.Epoch != n.Epoch
	switch {
	case (away || deposed) && !n.Away:
		r.update("", func(n *journal.Node) { n.Away = true }, n)
	case away || !n.Away:
	case w.found:
		w.froze = true
		r.update(n.Name()+" was away and is back, but as the same process", func(n *journal.Node) { n.Away = false }, n)
	case n.Marker == 0 && !w.running && (snap.Broker(n.ID) != nil || snap.IsVoter(n.ID)):
		r.prove(n, journal.Absence)
	}
}

func (r *roller) prove(n *ledger.RollNode, evidence journal.Evidence) {
	r.watch(n).provenAt = r.now
	r.update(n.Name()+" has restarted: "+evidence.Explain(), func(n *journal.Node) { n.Stage, n.Evidence = journal.NodeRestarted, evidence }, n)
}

// giveUp stops the job for a node's sake. With retry, the next driver asks for its restart again, unless it finds that
// the node has restarted after all.
func (r *roller) giveUp(n *ledger.RollNode, cause error, retry bool) {
	if r.failure == nil {
		r.failure = cause
	} else {
		r.logOnce(cause.Error())
	}
	if retry && n.Stage == journal.NodeAsked {
		r.update("", func(n *journal.Node) { n.Stage = journal.NodePreparing }, n)
	}
}
