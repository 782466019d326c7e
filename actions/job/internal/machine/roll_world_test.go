package machine_test

import (
	"errors"
	"slices"
	"time"

	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/machine"
	"ballast/cluster"
)

// script is what one run of the restart command does.
type script string

const (
	restarts        script = "restarts the broker"
	restartsAtOnce  script = "restarts the broker between two reads"
	restartsLater   script = "ends, and the broker then restarts"
	restartsSlowly  script = "stops the broker, and starts it after the job's patience"
	hangsFirst      script = "hangs beyond the job's patience, and then restarts the broker"
	doesNothing     script = "does nothing"
	freezes         script = "freezes the broker"
	failsAtOnce     script = "fails"
	failsAfterStop  script = "stops the broker, and fails"
	failsAfterStart script = "restarts the broker, and fails"
)

// fleet gives the model's brokers processes, which hold markers and which commands restart.
type fleet struct {
	*sim
	nodes      [brokerCount + 1]node
	next       func() script
	due        []timedEvent
	lastMarker cluster.Marker

	lastRead    *cluster.Snapshot
	downAtStart ids
	tellsStarts bool // the controller says when each node last fetched, so a broker can be known to be dead
}

type node struct {
	generation int // of its process
	markers    []cluster.Marker
	connected  bool
	command    machine.Command
	running    bool // its command, whichever driver started it

	restartsByCommand int
	unmarked          bool // a command ran for it while it had no marker
}

type timedEvent struct {
	at time.Time
	do func()
}

func newFleet(s *sim, next func() script) *fleet {
	f := &fleet{sim: s, next: next}
	s.restarts, s.wrap = true, func(w world) machine.World { f.catchUp(); return rollWorld{w, f} }
	return f
}

func (f *fleet) in(millis int, do func()) {
	f.due = append(f.due, timedEvent{f.now.Add(time.Duration(millis) * time.Millisecond), do})
	slices.SortStableFunc(f.due, func(a, b timedEvent) int { return a.at.Compare(b.at) })
}

// catchUp lets everything happen that is due. Commands go on whether or not their driver lives.
func (f *fleet) catchUp() {
	for len(f.due) > 0 && !f.due[0].at.After(f.now) {
		do := f.due[0].do
		f.due = f.due[1:]
		do()
	}
}

func (f *fleet) end(id cluster.BrokerID) {
	f.note("broker %d stops", id)
	f.stop(id)
	n := &f.nodes[id]
	n.generation, n.markers, n.connected = n.generation+1, nil, false
}

func (f *fleet) launch(id cluster.BrokerID) {
	f.note("broker %d starts", id)
	f.start(id)
}

func (f *fleet) run(id cluster.BrokerID) {
	n, script := &f.nodes[id], f.next()
	f.note("-> the command for broker %d %s", id, script)
	if n.running {
		f.failf("the command for broker %d starts while it still runs", id)
	}
	n.command, n.running, n.unmarked = machine.Command{}, true, n.unmarked || len(n.markers) == 0
	exit := func(millis int, err error) {
		f.in(millis, func() { n.command, n.running = machine.Command{Ended: true, Err: err}, false })
	}
	restart := func(stopAt, startAt int) {
		f.in(stopAt, func() { f.end(id) })
		f.in(startAt, func() { f.launch(id) })
		if n.restartsByCommand++; n.restartsByCommand > 1 && !n.unmarked {
			f.failf("broker %d is restarted twice", id)
		}
	}
	failure := errors.New("exit status 1")
	switch script {
	case restarts:
		restart(300, 4000)
		exit(4000, nil)
	case restartsAtOnce:
		restart(1, 1)
		exit(1, nil)
	case restartsLater:
		restart(2000, 3000)
		exit(1, nil)
	case restartsSlowly:
		restart(300, 50000)
		exit(50000, nil)
	case hangsFirst:
		restart(50000, 51000)
		exit(51000, nil)
	case doesNothing:
		exit(1, nil)
	case freezes:
		f.in(1, func() { f.stop(id) })
		f.in(4000, func() { f.start(id) })
		exit(4000, nil)
	case failsAtOnce:
		exit(1, failure)
	case failsAfterStop:
		f.in(1, func() { f.end(id) })
		exit(500, failure)
	case failsAfterStart:
		restart(1, 1000)
		exit(1000, failure)
	}
}

// rollWorld is the world of a rolling restart. It checks each stop and each reorder before the model sees it.
type rollWorld struct {
	world
	fleet *fleet
}

func (w rollWorld) Read(q cluster.Query) (snap *cluster.Snapshot, err error) {
	snap, err = w.world.Read(q)
	if err == nil && w.fleet.tellsStarts {
		snap.MetadataLog.Replicas = []cluster.MetadataReplica{{ID: 100, SinceFetch: cluster.Known(time.Duration(0))}}
	}
	if err == nil && q.Previous != nil && !q.Wants(cluster.Configs) { // as the real client does
		snap.Topics = slices.Clone(snap.Topics)
		for i, t := range snap.Topics {
			if was := q.Previous.Topic(t.Name); was != nil {
				snap.Topics[i].MinISR = was.MinISR
			}
		}
	}
	w.fleet.lastRead = snap
	return snap, err
}

func (w rollWorld) reaches(id cluster.BrokerID) bool {
	return w.alive[id] && !w.cutOff && !w.happens(w.odds.lost/4)
}

func (w rollWorld) MarkProcess(id cluster.BrokerID) (cluster.Marker, error) {
	if !w.reaches(id) {
		return 0, cluster.ErrUnreachable
	}
	n := &w.fleet.nodes[id]
	w.fleet.lastMarker++
	n.markers, n.connected = append(n.markers, w.fleet.lastMarker), true
	return w.fleet.lastMarker, nil
}

func (w rollWorld) FindMarker(id cluster.BrokerID, marker cluster.Marker) (cluster.Sighting, error) {
	if !w.reaches(id) {
		return cluster.Sighting{}, cluster.ErrUnreachable
	}
	n := &w.fleet.nodes[id]
	sighting := cluster.Sighting{Found: slices.Contains(n.markers, marker), Reconnected: !n.connected}
	n.connected = true
	return sighting, nil
}

func (w rollWorld) RemoveMarker(id cluster.BrokerID, marker cluster.Marker) error {
	n := &w.fleet.nodes[id]
	n.markers = slices.DeleteFunc(n.markers, func(m cluster.Marker) bool { return m == marker })
	return nil
}

func (w rollWorld) Command(id cluster.BrokerID) machine.Command { return w.fleet.nodes[id].command }

func (w rollWorld) StartCommands(targets []machine.Target) {
	l := w.proc.durable
	if !w.proc.writing || l.Paused || l.Cancel != nil {
		w.failf("a command starts unmarked as a write, or against an order")
	}
	var stopping ids
	for _, n := range l.Roll.In(journal.NodeAsked) {
		stopping = append(stopping, n.ID)
	}
	for _, target := range targets {
		if !slices.Contains(stopping, target.ID) {
			w.failf("the command for broker %d starts before it is recorded", target.ID)
		}
	}
	w.checkStop(stopping)
	for _, target := range targets {
		w.fleet.run(target.ID)
	}
}

// checkStop judges the last reading by a rule of its own, so that it does not share a mistake with the what-if.
func (w rollWorld) checkStop(stopping ids) {
	read := w.fleet.lastRead
	if read == nil || w.now.Sub(read.TakenAt) > 100*time.Millisecond || read.Controller == cluster.Known(cluster.NoBroker) {
		w.failf("brokers %v are stopped without a fresh reading that shows a controller", stopping)
	}
	var inTurn ids
	for _, n := range w.proc.durable.Roll.Current() {
		inTurn = append(inTurn, n.ID)
	}
	for _, b := range read.Brokers {
		if !b.Alive && !slices.Contains(inTurn, b.ID) && !slices.Contains(w.fleet.downAtStart, b.ID) {
			w.failf("brokers %v are stopped although broker %d has died", stopping, b.ID)
		}
	}
	for t, p := range read.Partitions() {
		loses := slices.ContainsFunc(stopping, func(id cluster.BrokerID) bool { return p.Has(id) && read.Alive(id) })
		if left := cluster.Without(p.ISR, stopping...); loses && t.Name != "single" && len(left) < t.MinISR.Value {
			w.failf("brokers %v are stopped although %s had only %v in sync at the last reading", stopping, t.IDOf(p), p.ISR)
		}
	}
}

func (w rollWorld) Reassign(assignments []cluster.Assignment) (cluster.PartitionErrors, error) {
	var shown []assignment
	for _, a := range assignments {
		if lead := w.proc.durable.Roll.Leads[a.PartitionID]; lead == nil || !lead.Out || !sameSet(lead.Replicas, a.Replicas) {
			w.failf("%s is sent to %v, which is no reorder on record", a.PartitionID, a.Replicas)
		}
		shown = append(shown, assignment{a})
	}
	return eachPartition(w.world, "reorder", shown, func(a assignment) cluster.PartitionID { return a.PartitionID }, func(a assignment) error { return w.reassign(a.Assignment) })
}
