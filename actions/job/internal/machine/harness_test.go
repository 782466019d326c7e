package machine_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"ballast/actions"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/internal/machine"
	"ballast/cluster"
)

// sim drives machines against a model, one event at a time. It stands in for the runner, and for whatever can happen
// to a process. All that happens follows from its seed.
type sim struct {
	*model
	random *rand.Rand
	odds   odds
	jobs   []*process
	began  time.Time

	cutOff         bool // no request gets through
	loseNextAnswer bool
	restarts       bool // drivers have a restart command
	wrap           func(world) machine.World
	transcript     *strings.Builder // nil unless someone is to read it
}

// odds are in a thousand.
type odds struct{ stale, lost, kill int }

// violation is the panic of a broken invariant.
type violation string

func newSim(seed uint64) *sim {
	m := newModel()
	return &sim{model: m, random: rand.New(rand.NewPCG(seed, 13)), began: m.now, wrap: func(w world) machine.World { return w }}
}

func (s *sim) happens(perMille int) bool { return perMille > 0 && s.random.IntN(1000) < perMille }

func (s *sim) failf(format string, args ...any) { panic(violation(fmt.Sprintf(format, args...))) }

func (s *sim) note(format string, args ...any) {
	if s.transcript != nil {
		fmt.Fprintf(s.transcript, "%6.2fs  %s\n", s.now.Sub(s.began).Seconds(), fmt.Sprintf(format, args...))
	}
}

// process is a job's journal and orders, and whichever driver it has.
type process struct {
	records []journal.Record // durable
	durable *ledger.Ledger   // of those alone
	orders  []journal.Order

	machine    *machine.Machine // nil between drivers
	ledger     *ledger.Ledger
	unsynced   []journal.Record
	request    *machine.Request
	writing    bool
	orderedEnd bool
	at         time.Time // of its next event; zero if it waits to be resumed
	err        error     // with which its last driver stopped
	shown      string
}

func (s *sim) memory() (memory ledger.Memory) {
	for _, p := range s.jobs {
		memory = memory.With(p.durable.ID, p.durable.Facts())
	}
	return memory
}

// begin plans a request on the cluster as it is, and starts its job. It returns nil if the plan is refused or idle.
func (s *sim) begin(request actions.Request, after *journal.After) *process {
	plan, err := actions.Prepare(s.current().snap, s.memory().History(), request)
	if err != nil {
		s.failf("planning: %v", err)
	}
	if plan.Refused() || plan.Idle() && after == nil {
		s.note("%s is not started: %s", plan.Title, machine.Refusal(plan).Summary)
		return nil
	}
	id := "job" + strconv.Itoa(len(s.jobs)+1)
	s.note("%s starts: %s", id, plan.Title)
	p := &process{at: s.now, records: []journal.Record{{At: s.now, Begin: &journal.Begin{ID: id, By: "operator", Plan: plan, After: after}}}}
	p.durable = ledger.Replay(p.records)
	s.jobs = append(s.jobs, p)
	return p
}

func (s *sim) order(p *process, o journal.Order) {
	o.Number, o.By = len(p.orders)+1, "operator"
	p.orders = append(p.orders, o)
}

func (p *process) sync(n int) {
	for _, r := range p.unsynced[:n] {
		p.records = append(p.records, r)
		p.durable.Apply(r)
	}
	p.unsynced = p.unsynced[:0]
}

// kill ends a driver at once. Some of the records that it had not synced may have reached the disk.
func (s *sim) kill(p *process) {
	s.note("%s is killed", p.durable.ID)
	p.sync(s.random.IntN(len(p.unsynced) + 1))
	p.machine, p.request, p.orderedEnd = nil, nil, false
	p.at = s.now.Add(time.Duration(s.random.IntN(3000)) * time.Millisecond)
	if p.durable.Ended() {
		p.at = time.Time{}
	}
}

// step gives a process its next event.
func (s *sim) step(p *process) {
	var event machine.Event = machine.Wake{}
	if p.machine == nil {
		p.ledger = ledger.Replay(p.records)
		p.machine = machine.New(p.ledger, machine.Options{Interval: time.Second, Patience: 5 * time.Second, Restarts: s.restarts})
	} else if p.request != nil {
		p.writing = p.request.Writes
		if event = p.request.Send(s.wrap(world{sim: s, proc: p})); p.writing && s.happens(s.odds.kill) {
			s.kill(p)
			return
		}
	}
	s.feed(p, event)
}

func (s *sim) feed(p *process, event machine.Event) {
	if taken := p.ledger.LastOrder; taken < len(p.orders) {
		s.take(p, p.machine.Step(s.now, machine.Orders(p.orders[taken:])))
	}
	ready := p.machine.Step(s.now, event)
	s.take(p, ready)
	p.request, p.at = ready.Request, ready.WakeAt
	if ready.Request != nil {
		p.at = s.now.Add(time.Duration(5+s.random.IntN(30)) * time.Millisecond)
	}
	switch {
	case len(ready.Records) > 0 && s.happens(s.odds.kill/2):
		s.kill(p)
		return
	case ready.Request == nil || ready.Request.Writes:
		p.sync(len(p.unsynced))
	}
	if ready.Stop {
		s.note("%s stops, with the error: %v", p.ledger.ID, ready.Err)
		p.machine, p.err, p.at = nil, ready.Err, time.Time{}
	} else if !p.at.After(s.now) {
		s.failf("the machine asks for neither a request nor a wait")
	}
}

func (s *sim) take(p *process, ready machine.Ready) {
	p.unsynced = append(p.unsynced, ready.Records...)
	if s.transcript == nil {
		return
	}
	for _, r := range ready.Records {
		s.note("%s records: %s", p.ledger.ID, describeRecord(r))
	}
	shown := p.machine.State().String()
	stalls := slices.Clone(p.machine.View().Stalls())
	for _, t := range p.ledger.Moves.All {
		if t.Stall.Cause != "" {
			stalls = append(stalls, t.Stall)
		}
	}
	if len(stalls) > 0 && !ready.Stop {
		shown += fmt.Sprintf(", stalled (%s): %s", stalls[0].Cause, stalls[0].Summary)
	}
	if shown != p.shown && p.machine.State() != machine.Stopped {
		p.shown = shown
		s.note("%s is %s", p.ledger.ID, shown)
	}
}

func describeRecord(r journal.Record) string {
	var parts []string
	add := func(given bool, format string, args ...any) {
		if given {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	for what, s := range []*journal.Staging{r.Moves, r.Leaders} {
		if s != nil {
			add(true, "%s %v %s", []string{"moves", "elections"}[what], s.Partitions, strings.TrimSpace(string(s.Stage)+" "+s.Note))
		}
	}
	add(len(r.Overrides)+len(r.Changed) > 0, "%d earlier values", len(r.Overrides)+len(r.Changed))
	add(len(r.Restored) > 0, "%d restored", len(r.Restored))
	if r.Roll != nil {
		for _, n := range r.Roll.Nodes {
			add(true, "node %d %s, marker %d, away %t", n.ID, n.Stage, n.Marker, n.Away)
		}
		add(len(r.Roll.Leads) > 0, "%d leads", len(r.Roll.Leads))
		add(r.Roll.Returned, "leads returned")
	}
	add(r.Cancel != nil, "the steps of the cancel")
	add(r.Finished != "", "finished %s", r.Finished)
	add(r.Unproven != "", "unproven: %s", r.Unproven)
	add(r.Afterwards != "", "afterwards: %s", r.Afterwards)
	if r.End != nil {
		add(r.Log == "", "ended: %s", r.End.Outcome)
	}
	add(r.Log != "", "%q", r.Log)
	return strings.Join(parts, "; ")
}

// runUntil lets the processes run up to a time, or until a condition holds. It reports whether any is still running.
func (s *sim) runUntil(end time.Time, holds func() bool) (running bool) {
	for holds == nil || !holds() {
		var first *process
		for _, p := range s.jobs {
			if !p.at.IsZero() && (first == nil || p.at.Before(first.at)) {
				first = p
			}
		}
		if first == nil || first.at.After(end) {
			if holds == nil || first != nil {
				s.advance(end)
			}
			return first != nil
		}
		s.advance(first.at)
		s.step(first)
	}
	return true
}

func (s *sim) runFor(d time.Duration) { s.runUntil(s.now.Add(d), nil) }

// runOut lets every driver run until it stops.
func (s *sim) runOut() {
	if s.runUntil(s.now.Add(3*time.Minute), func() bool { return false }) {
		s.failf("a job does not end")
	}
}

func (s *sim) resume(p *process) {
	s.note("%s is resumed", p.durable.ID)
	p.at = s.now
}

// attempt runs a scenario, and returns the invariant that it broke.
func attempt(scenario func()) (err error) {
	defer func() {
		if r := recover(); r != nil {
			v, ours := r.(violation)
			if !ours {
				panic(r)
			}
			err = errors.New(string(v))
		}
	}()
	scenario()
	return nil
}

func pause(on bool) journal.Order {
	return journal.Order{Steering: journal.Steering{Paused: cluster.Known(on)}}
}

func throttle(rate int64) journal.Order {
	return journal.Order{Steering: journal.Steering{Throttle: cluster.Known(rate)}}
}

func cancel() journal.Order { return journal.CancelOrder(actions.Request{}, "operator") }

// rollBack starts the rollback of a job, as Store.Start does.
func (s *sim) rollBack(p *process) {
	l := p.durable
	request := actions.Request{Kind: actions.Rollback, Undo: l.Undo(), Pace: l.Pace, LowerMinISR: true, Alongside: true}
	var after *journal.After
	if !l.Ended() {
		after = &journal.After{Job: l.ID, Exclusive: l.Needs.Exclusive}
	}
	s.begin(request, after)
}
