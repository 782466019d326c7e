package machine_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/internal/machine"
	"ballast/actions/job/internal/override"
	"ballast/cluster"
)

const (
	// lag is the most that a read may trail the model.
	lag = 1500 * time.Millisecond
	// knowable is how long a fact must have held before a job that acts against it is at fault.
	knowable = lag + time.Second
)

var errAnswerLost = fmt.Errorf("%w: %w", cluster.ErrOutcomeUnknown, cluster.ErrUnreachable)

// world is the model as one process reaches it, over a line that may be bad. It checks each write against the
// invariants before the model sees it.
type world struct {
	machine.Server    // no plan here has a step for it
	machine.Restarter // see rollWorld
	machine.Dirs      // its brokers have one disk each
	*sim
	proc *process
}

// view is what the broker that happens to be asked shows.
func (w world) view() *view {
	current := w.current()
	w.views = slices.DeleteFunc(w.views, func(v *view) bool { return v != current && w.now.Sub(v.superseded) > lag })
	if len(w.views) > 1 && w.happens(w.odds.stale) {
		w.note("the next read is stale")
		return w.views[w.random.IntN(len(w.views))]
	}
	return current
}

func (w world) Read(q cluster.Query) (*cluster.Snapshot, error) {
	if w.cutOff || w.happens(w.odds.lost/4) {
		return nil, cluster.ErrUnreachable
	}
	v := w.view()
	snap := *v.snap
	if v != w.current() && w.controller && !snap.MovesUnknown && w.happens(500) {
		w.note("but its list of moves is current")
		snap.Topics = w.withCurrentMoves(snap.Topics)
	}
	snap.TakenAt, snap.SizedAt = w.now, w.now
	if q.Topics != nil {
		snap.Topics = slices.DeleteFunc(slices.Clone(snap.Topics), func(t cluster.Topic) bool { return !slices.Contains(q.Topics, t.Name) })
	}
	return &snap, nil
}

// withCurrentMoves joins a broker's metadata to the controller's list of moves, as the client does.
func (w world) withCurrentMoves(topics []cluster.Topic) []cluster.Topic {
	topics = slices.Clone(topics)
	for i := range topics {
		t := &topics[i]
		t.Partitions = slices.Clone(t.Partitions)
		for n := range t.Partitions {
			shown := &t.Partitions[n]
			shown.Move = nil
			if _, p := w.partition(t.IDOf(shown)); p != nil && p.moving && (len(p.removing) == 0 || !slices.Equal(shown.Replicas, p.target())) {
				shown.Replicas, shown.Move = p.replicas, &cluster.Move{Adding: p.adding, Removing: p.removing}
			}
		}
	}
	return topics
}

// Describe has each broker answer for itself, so only the settings of topics can be stale.
func (w world) Describe(resources []cluster.Resource, names ...string) ([]cluster.Described, error) {
	v := w.view()
	described := make([]cluster.Described, len(resources))
	for i, r := range resources {
		settings, err := v.settings[r.Topic], error(nil)
		if r.Topic == "" {
			settings, err = w.settingsOf(r)
		} else if settings == nil {
			err = cluster.ErrNotFound
		}
		described[i] = cluster.Described{Resource: r, Err: err}
		for _, name := range names {
			if value, set := settings[name]; set {
				if w.hidesRates && r.Topic == "" {
					value = ""
				}
				described[i].Settings = append(described[i].Settings, cluster.Setting{Name: name, Value: value, Source: r.OwnSource()})
			}
		}
	}
	return described, nil
}

// deliver applies a write not at all, once or twice, and may lose the answer.
func (w world) deliver(what func() string, apply func()) error {
	if w.transcript != nil {
		w.note("-> %s", what())
	}
	if !w.proc.writing {
		w.failf("a request that writes is not marked so")
	}
	switch {
	case !w.controller:
		return cluster.ErrNoController
	case w.cutOff, w.happens(w.odds.lost):
		w.note("the request is lost")
		return errAnswerLost
	}
	if apply(); w.happens(w.odds.lost) {
		w.note("the request arrives twice")
		apply()
	}
	if w.loseNextAnswer || w.happens(w.odds.lost) {
		w.loseNextAnswer = false
		w.note("the answer is lost")
		return errAnswerLost
	}
	return nil
}

func eachPartition[T any](w world, verb string, items []T, id func(T) cluster.PartitionID, apply func(T) error) (cluster.PartitionErrors, error) {
	var failed cluster.PartitionErrors
	err := w.deliver(func() string { return fmt.Sprint(verb, " ", items) }, func() {
		failed = cluster.PartitionErrors{}
		for _, item := range items {
			if err := apply(item); err != nil {
				failed[id(item)] = err
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return failed, nil
}

func itself(id cluster.PartitionID) cluster.PartitionID { return id }

// assignment prints its replicas too.
type assignment struct{ cluster.Assignment }

func (a assignment) String() string {
	return a.PartitionID.String() + "=" + cluster.JoinIDs(a.Replicas)
}

func (w world) Reassign(assignments []cluster.Assignment) (cluster.PartitionErrors, error) {
	var shown []assignment
	for _, a := range assignments {
		w.checkMove(a)
		shown = append(shown, assignment{a})
	}
	before, _ := w.window()
	failed, err := eachPartition(w, "reassign", shown, func(a assignment) cluster.PartitionID { return a.PartitionID }, func(a assignment) error { return w.reassign(a.Assignment) })
	if open, into := w.window(); open > before {
		if pace := w.proc.durable.Pace; open > pace.MaxMoves || w.addsLarge(assignments, into, pace.MaxMovesPerBroker) {
			w.failf("%d moves are open, %v into each broker, under the limits %+v", open, into[1:], pace)
		}
	}
	return failed, err
}

// window counts the job's open moves, and the large ones into each broker.
func (w world) window() (open int, into [brokerCount + 1]int) {
	w.each(func(id cluster.PartitionID, t *topic, p *partition) {
		if task := w.proc.durable.Moves.ByID[id]; p.moving && task != nil && task.TopicUID == t.uid && task.Sends > 0 {
			open++
			for _, broker := range p.adding {
				if !task.Small() {
					into[broker]++
				}
			}
		}
	})
	return open, into
}

func (w world) addsLarge(assignments []cluster.Assignment, into [brokerCount + 1]int, limit int) bool {
	return slices.ContainsFunc(assignments, func(a cluster.Assignment) bool {
		task := w.proc.durable.Moves.ByID[a.PartitionID]
		return !task.Small() && slices.ContainsFunc(task.Added, func(id cluster.BrokerID) bool { return into[id] > limit })
	})
}

func (w world) checkMove(a cluster.Assignment) {
	l := w.proc.durable
	task := l.Moves.ByID[a.PartitionID]
	if task == nil || task.Stage != journal.Open || !slices.Equal(task.To, a.Replicas) {
		w.failf("the move of %s is sent before it is recorded", a.PartitionID)
	}
	if l.Paused || l.Cancel != nil && !task.RestoresOrder {
		w.failf("the move of %s is sent against an order", a.PartitionID)
	}
	t, p := w.partition(a.PartitionID)
	if p == nil || t.uid != task.TopicUID {
		return // no request can name the topic's id, so this race cannot be ruled out
	}
	adding := cluster.Without(a.Replicas, p.replicas...)
	switch {
	case p.moving && !slices.Equal(p.target(), a.Replicas):
		w.failf("%s is sent to %v on top of its open move to %v", a.PartitionID, a.Replicas, p.target())
	case len(adding) == 0 && len(p.isr) > 0 && len(cluster.Without(p.isr, a.Replicas...)) == len(p.isr) && w.now.Sub(p.isrSince) > knowable:
		w.failf("the move of %s drops its last in-sync copy", a.PartitionID)
	}
	for _, id := range adding {
		list := strings.Split(t.settings[cluster.FollowerThrottledKey], ",")
		listed := slices.Contains(list, override.Pair(a.Partition, id)) || slices.Contains(list, "*")
		if l.Pace.Throttle > 0 && (!listed || w.brokers[id][cluster.FollowerRateKey] == "") {
			w.failf("the copy of %s to broker %d is not throttled", a.PartitionID, id)
		}
	}
}

func (w world) CancelMoves(list []cluster.PartitionID) (cluster.PartitionErrors, error) {
	for _, id := range list {
		// Kafka refuses this too, but not for a topic that allows unclean election.
		if _, p := w.partition(id); p != nil && p.moving && len(cluster.Without(p.isr, p.adding...)) == 0 && w.now.Sub(p.isrSince) > knowable {
			w.failf("the cancel of %s drops its last in-sync copy", id)
		}
	}
	return eachPartition(w, "cancel", list, itself, w.cancel)
}

func (w world) ElectPreferred(list []cluster.PartitionID) (cluster.PartitionErrors, error) {
	return eachPartition(w, "elect", list, itself, w.elect)
}

func (w world) Alter(changes []cluster.SettingChange) (cluster.ResourceErrors, error) {
	for _, c := range changes {
		w.checkChange(c)
	}
	failed := cluster.ResourceErrors{}
	err := w.deliver(func() string { return describe(changes) }, func() {
		for _, c := range changes {
			if err := w.alter(c); err != nil {
				failed[c.Resource] = err
			}
		}
	})
	for _, c := range changes {
		if err != nil {
			failed[c.Resource] = err
		} else if settings, _ := w.settingsOf(c.Resource); strings.HasPrefix(settings[c.Name], ",") {
			w.failf("%s of %s has an empty item", c.Name, c.Resource)
		}
	}
	return failed, nil
}

var abbreviate = strings.NewReplacer(".replication.throttled", "", "min.insync.replicas", "min-isr")

func describe(changes []cluster.SettingChange) string {
	var text strings.Builder
	text.WriteString("alter")
	for i, c := range changes {
		if i == 0 || c.Resource != changes[i-1].Resource {
			fmt.Fprintf(&text, "\n              %s:", c.Resource)
		}
		text.WriteString(strings.TrimRight(fmt.Sprintf(" %s %s %s", c.Edit, abbreviate.Replace(c.Name), c.Value), " ") + ";")
	}
	return text.String()
}

func (w world) checkChange(c cluster.SettingChange) {
	l, key := w.proc.durable, override.KeyOf(c)
	if _, changed := l.Changed[key]; !changed && (l.Overrides[key] == nil || l.Overrides[key].Restored) {
		w.failf("%s of %s is changed before its earlier value is recorded", c.Name, c.Resource)
	}
	if o := l.Overrides[key]; o != nil && key.IsThrottle() && (c.Edit == cluster.Set || c.Edit == cluster.Append) {
		others := strings.Split(o.Before.Value, ",")
		if settings, _ := w.settingsOf(c.Resource); key.IsList() { // a list that is set whole keeps the items that it has
			others = append(others, strings.Split(settings[c.Name], ",")...)
		}
		for item := range strings.SplitSeq(c.Value, ",") { // one that is not on record would later pass for someone else's
			if !o.Covers(item) && !slices.Contains(others, item) {
				w.failf("%s is written to %s of %s before it is recorded", item, c.Name, c.Resource)
			}
		}
	}
	t := w.topic(c.Resource.Topic)
	if c.Name != cluster.MinISRKey || t == nil || t.settings[c.Name] == c.Value {
		return
	}
	for n, p := range t.partitions {
		switch {
		case len(p.isr) == 0 && w.now.Sub(p.isrSince) > knowable:
			w.failf("the min ISR of %s is changed while partition %d depends on its ELR", t.name, n)
		case len(p.adding) > 0 && c.Value > t.settings[c.Name] && w.now.Sub(p.movingSince) > knowable:
			w.failf("the min ISR of %s is put back while partition %d is being copied", t.name, n)
		}
	}
}

func (w world) ElectUnclean([]cluster.PartitionID) (cluster.PartitionErrors, error) {
	return nil, errors.ErrUnsupported
}

func (w world) CreateTopic(t cluster.NewTopic) (result error) {
	err := w.deliver(func() string { return "create " + t.Name }, func() {
		if result = cluster.ErrRejected; w.topic(t.Name) == nil {
			w.create(t.Name, 0, ids{1, 2})
			result = nil
		}
	})
	if err != nil {
		return err
	}
	return result
}

func (w world) AddPartitions(cluster.NewPartitions) error { return cluster.ErrUnsupported }

func (w world) Unregister(cluster.BrokerID) error { return cluster.ErrUnsupported }

func (w world) Memory() (ledger.Memory, error) { return w.memory(), nil }

func (w world) EndJob(id string, order journal.Order) (machine.OtherJob, error) {
	other := w.jobs[slices.IndexFunc(w.jobs, func(p *process) bool { return p.durable.ID == id })]
	if other.durable.Ended() {
		return machine.OtherJob{Undo: other.durable.Undo()}, nil
	}
	if !w.proc.orderedEnd {
		w.proc.orderedEnd = true
		w.order(other, order)
	}
	return machine.OtherJob{}, nil
}

func (w world) MoveJournals(bool) error { return cluster.ErrUnsupported }
