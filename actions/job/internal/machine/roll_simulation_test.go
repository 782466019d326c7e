package machine_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ballast/actions"
	"ballast/actions/job/internal/journal"
	"ballast/cluster"
)

// TestRollSimulation runs rolling restarts while drivers are killed, answers are lost and stale, commands misbehave, other
// brokers and the controller stop, and operators give orders. It takes the flags of TestSimulation.
func TestRollSimulation(t *testing.T) {
	if *seed != 0 {
		s := newSim(*seed)
		s.transcript = &strings.Builder{}
		err := attempt(func() { simulateRoll(s) })
		if t.Log("\n" + s.transcript.String()); err != nil {
			t.Fatal(err)
		}
		return
	}
	outcomes, failures := map[journal.Outcome]int{}, 0
	for n := uint64(1); n <= *seeds/4 && failures < 10; n++ {
		s := newSim(n)
		if err := attempt(func() { simulateRoll(s) }); err != nil {
			failures++
			t.Errorf("seed %d: %v\nreplay it: go test ./actions/job/internal/machine -run TestRollSimulation -seed %[1]d", n, err)
		}
		for _, p := range s.jobs {
			outcomes[p.durable.End.Outcome]++
		}
	}
	if t.Log(outcomes); *seeds >= 1000 && !t.Failed() && min(outcomes[journal.JobDone], outcomes[journal.JobCancelled]) < 25 {
		t.Error("the seeds hardly ever reach one of the outcomes")
	}
}

func (s *sim) roll(brokers ...cluster.BrokerID) actions.Request {
	return actions.Request{
		Kind: actions.Restart, Brokers: brokers, Select: actions.Selection{Exclude: "single"},
		Roll: actions.Roll{All: len(brokers) == 0, Settle: time.Second, Patience: 30 * time.Second},
	}
}

func simulateRoll(s *sim) {
	s.racks = [...]string{"", "a", "b", "c", "a", "b"}
	s.create("orders", kib, s.pick(3), s.pick(3), s.pick(3), s.pick(3)).settings[cluster.MinISRKey] = "2"
	s.create("pairs", kib, s.pick(2), s.pick(2))
	s.create("single", kib, s.pick(1))
	misbehaves := s.random.IntN(400)
	f := newFleet(s, func() script {
		if s.happens(misbehaves) {
			return []script{doesNothing, freezes, failsAtOnce, failsAfterStop, failsAfterStart, restartsSlowly, hangsFirst}[s.random.IntN(7)]
		}
		return []script{restarts, restarts, restartsAtOnce, restartsLater}[s.random.IntN(4)]
	})
	f.tellsStarts = s.happens(500)
	if p := s.topic("orders").partitions[0]; s.happens(500) {
		p.leader = p.replicas[2]
	}
	if s.happens(200) {
		f.downAtStart = s.pick(1)
		f.end(f.downAtStart[0])
	}
	before := map[*partition]partition{}
	s.each(func(_ cluster.PartitionID, _ *topic, p *partition) { before[p] = *p })
	s.runFor(knowable)

	request := s.roll()
	request.Roll.ByRack, request.Roll.Settle = s.happens(500), time.Duration(s.random.IntN(3))*time.Second
	job := s.begin(request, nil)
	if job == nil {
		s.failf("the roll is refused")
	}
	s.odds = odds{stale: s.random.IntN(400), lost: s.random.IntN(100), kill: s.random.IntN(120)}
	undisturbed := true
	for range s.random.IntN(12) {
		s.runFor(time.Duration(s.random.IntN([]int{300, 3000, 9000}[s.random.IntN(3)])) * time.Millisecond)
		undisturbed = !f.disturb(job) && undisturbed
	}
	misbehaves = 0
	f.mend(job)
	f.checkOutcome(job, before, undisturbed)
}

// disturb reports whether it has stopped a broker, which moves leaders that the roll does not answer for.
func (f *fleet) disturb(job *process) (stopped bool) {
	f.catchUp()
	id := cluster.BrokerID(1 + f.random.IntN(brokerCount))
	switch f.random.IntN(14) {
	case 0, 1:
		if stopped = f.alive[id]; stopped {
			f.end(id)
			f.in(f.random.IntN(15000), func() { f.launch(id) })
		}
	case 2:
		f.touch()
		f.controller = !f.controller
		f.note("there is a controller: %t", f.controller)
	case 3, 4, 5:
		if job.machine != nil {
			f.kill(job)
		}
	case 6:
		f.order(job, pause(true))
	case 7, 8:
		f.order(job, pause(false))
	case 9:
		f.order(job, cancel())
	default:
		if job.at.IsZero() && !job.durable.Ended() {
			f.resume(job)
		}
	}
	return stopped
}

// mend ends every fault, and resumes the job as its messages advise.
func (f *fleet) mend(job *process) {
	f.note("everything is mended")
	f.touch()
	f.odds, f.controller = odds{stale: f.odds.stale}, true
	f.order(job, pause(false))
	for range 4 {
		if f.runOut(); job.durable.Ended() {
			return
		}
		for _, n := range job.durable.Roll.In(journal.NodeAsked) {
			for f.nodes[n.ID].running {
				f.runFor(time.Second)
				f.catchUp()
			}
			if f.alive[n.ID] && f.nodes[n.ID].restartsByCommand == 0 {
				f.end(n.ID)
			}
			f.launch(n.ID)
		}
		f.resume(job)
	}
	f.failf("the roll cannot be resumed on a sound cluster: %v", job.err)
}

func (f *fleet) checkOutcome(job *process, before map[*partition]partition, undisturbed bool) {
	l := job.durable
	done := l.End.Outcome == journal.JobDone
	if !done && (l.End.Outcome != journal.JobCancelled || l.Cancel == nil) {
		f.failf("the roll ends %s: %s", l.End.Outcome, l.End.Error)
	}
	for _, n := range l.Roll.Nodes {
		switch {
		case done && n.Stage != journal.NodeDone:
			f.failf("the roll is done, and broker %d is %s", n.ID, n.Stage)
		case n.Evidence != "" && n.Evidence != journal.Absence && f.nodes[n.ID].generation == 0:
			f.failf("broker %d counts as restarted by its marker, and is the same process", n.ID)
		}
	}
	f.each(func(id cluster.PartitionID, _ *topic, p *partition) {
		was := before[p]
		if !slices.Equal(p.replicas, was.replicas) {
			f.failf("%s ends on %v, and began on %v", id, p.replicas, was.replicas)
		}
		if p.leader != was.leader && was.leader != cluster.NoBroker && undisturbed && len(l.Afterwards) == 0 {
			f.failf("%s ends with leader %d, began with %d, and the job does not say so", id, p.leader, was.leader)
		}
	})
}

func init() {
	scenario := func(name string, play func(*fleet, *process), scripts ...script) {
		scenarios["roll-"+name] = func(s *sim) {
			s.create("t", kib, ids{1, 2, 3}, ids{2, 3, 1}).settings[cluster.MinISRKey] = "2"
			left := scripts
			f := newFleet(s, func() script {
				if len(left) == 0 {
					return restarts
				}
				first := left[0]
				left = left[1:]
				return first
			})
			play(f, s.begin(s.roll(1, 2), nil))
		}
	}
	scenario("while-another-broker-dies", func(f *fleet, _ *process) {
		f.runFor(5 * time.Second)
		f.end(3)
		f.runFor(20 * time.Second)
		f.launch(3)
	})
	scenario("killed-during-the-command", func(f *fleet, p *process) {
		f.runFor(time.Second)
		f.kill(p)
	})
	scenario("with-commands-that-restart-nothing", func(f *fleet, p *process) {
		for range 3 {
			f.runOut()
			f.resume(p)
		}
	}, doesNothing, freezes, failsAfterStop)
	scenario("cancelled-during-the-command", func(f *fleet, p *process) {
		f.runFor(time.Second)
		f.order(p, cancel())
	})
	scenario("by-hand-with-an-evicted-marker", func(f *fleet, p *process) {
		f.restarts = false
		f.runFor(time.Second)
		f.event("the marker is evicted", func() { f.nodes[1].markers = nil })
		f.runFor(time.Second)
		f.end(3)
		f.runFor(2 * time.Second)
		f.launch(3)
		f.runFor(2 * time.Second)
		f.end(1)
		f.launch(1)
	})
}
