package machine_test

import (
	"errors"
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"ballast/actions"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/machine"
	"ballast/cluster"
)

var (
	seeds = flag.Uint64("seeds", 1000, "how many seeds TestSimulation runs")
	seed  = flag.Uint64("seed", 0, "the one seed that TestSimulation replays, with its transcript")
)

const (
	kib = 1 << 10
	mib = 1 << 20
)

// TestSimulation runs jobs while processes are killed, answers are lost, repeated and stale, brokers and the
// controller stop, topics change, and operators give orders in any order. The model checks each write as it is made.
func TestSimulation(t *testing.T) {
	if *seed != 0 {
		transcript, _, err := replay(*seed)
		if t.Log("\n" + transcript); err != nil {
			t.Fatal(err)
		}
		return
	}
	outcomes, failures := map[string]int{}, 0
	for n := uint64(1); n <= *seeds && failures < 10; n++ {
		s := newSim(n)
		if err := attempt(func() { simulate(s) }); err != nil {
			failures++
			t.Errorf("seed %d: %v\nreplay it: go test ./actions/job/internal/machine -run TestSimulation -seed %[1]d", n, err)
		}
		for _, p := range s.jobs {
			outcomes[string(p.durable.Plan.Request.Kind)+" "+string(p.durable.End.Outcome)]++
		}
	}
	t.Log(outcomes)
	for _, wanted := range []string{"decommission done", "decommission cancelled", "scale done", "scale cancelled", "rollback done", "rollback cancelled"} {
		if *seeds >= 1000 && !t.Failed() && outcomes[wanted] < 10 {
			t.Errorf("the seeds hardly ever reach %q", wanted)
		}
	}
}

func TestSimulationReplaysExactly(t *testing.T) {
	for n := uint64(1); n <= 20; n++ {
		first, ended, _ := replay(n)
		again, _, _ := replay(n)
		silent := newSim(n)
		_ = attempt(func() { simulate(silent) })
		if first != again || !silent.now.Equal(ended) {
			t.Fatalf("seed %d runs differently each time", n)
		}
	}
}

// A broker that lags still names the replicas of a move that the controller no longer lists.
func TestACancelRestoresTheOrderWhileBrokersLag(t *testing.T) {
	for n := uint64(1); n <= 50; n++ {
		s := newSim(n)
		p := s.create("t", 40*mib, ids{4, 5, 1}).partitions[0]
		if err := attempt(func() {
			job := s.move(unthrottled, ids{3, 5, 1})
			s.runFor(3 * time.Second)
			s.odds.stale = 900
			s.order(job, cancel())
			s.runOut()
		}); err != nil || !slices.Equal(p.replicas, ids{4, 5, 1}) {
			t.Errorf("seed %d: the replicas are %v, and the error is %v", n, p.replicas, err)
		}
	}
}

func TestACancelAdvisesNoRollbackOfAnotherToolsMove(t *testing.T) {
	for _, size := range []int64{kib, 400 * mib} { // its move has ended by then, or is still open
		s := newSim(1)
		topic := s.create("t", 40*mib, ids{4, 5, 1})
		job := s.move(unthrottled, ids{3, 5, 1})
		s.runFor(time.Second)
		s.order(job, cancel())
		s.runUntil(s.now.Add(time.Minute), func() bool { return job.ledger.Finished["cancels"] })
		topic.partitions[0].size = size
		if err := s.reassign(cluster.Assignment{PartitionID: cluster.PartitionID{Topic: "t"}, Replicas: ids{2, 5, 1}}); err != nil {
			t.Fatal(err)
		}
		s.runOut()
		if note := job.durable.Moves.All[0].Note; !strings.Contains(note, "order could not be put back") || len(job.durable.Afterwards) > 0 {
			t.Errorf("the move's note is %q, and the advice is %q", note, job.durable.Afterwards)
		}
	}
}

func replay(seed uint64) (transcript string, ended time.Time, err error) {
	s := newSim(seed)
	s.transcript = &strings.Builder{}
	err = attempt(func() { simulate(s) })
	return s.transcript.String(), s.now, err
}

func (s *sim) pick(n int) ids {
	var chosen ids
	for _, i := range s.random.Perm(brokerCount) {
		if id := cluster.BrokerID(i + 1); len(chosen) < n && s.alive[id] && !s.cordoned(id) {
			chosen = append(chosen, id)
		}
	}
	return chosen
}

func (s *sim) size() int64 { return []int64{kib, kib, 3 * mib, 11 * mib}[s.random.IntN(4)] }

func simulate(s *sim) {
	s.zooKeeper = s.happens(200)
	s.hidesRates = s.zooKeeper && s.happens(300)
	orders := s.create("orders", s.size(), s.pick(3), s.pick(3), s.pick(3))
	single := s.create("single", s.size(), s.pick(1), s.pick(1))
	s.create("doomed", s.size(), s.pick(2))
	orders.settings[cluster.MinISRKey], single.settings[cluster.MinISRKey] = "2", "2"
	if s.happens(500) {
		orders.settings[cluster.LeaderThrottledKey], s.brokers[2][cluster.LeaderRateKey] = "0:1,7:2", "77000000"
	}
	settings, layout := s.allSettings(), map[*partition]ids{}
	s.each(func(_ cluster.PartitionID, _ *topic, p *partition) { layout[p] = p.replicas })

	if s.begin(s.request(), nil) == nil {
		return
	}
	s.odds = odds{stale: s.random.IntN(400), lost: s.random.IntN(100), kill: s.random.IntN(120)}
	for range s.random.IntN(14) {
		s.runFor(time.Duration(s.random.IntN([]int{200, 1500, 6000}[s.random.IntN(3)])) * time.Millisecond)
		s.disturb()
	}
	s.runFor(time.Duration(s.random.IntN(4000)) * time.Millisecond)
	s.mend()
	s.checkSettings(settings)
	for _, p := range s.jobs {
		s.checkOutcome(p, layout)
	}
}

func (s *sim) request() actions.Request {
	r := actions.Request{LowerMinISR: true, Pace: actions.Pace{
		Throttle: []int64{mib, mib, mib, 0}[s.random.IntN(4)], MaxMoves: 1 + s.random.IntN(4), MaxMovesPerBroker: 1 + s.random.IntN(2),
	}}
	if r.Pace.Throttle > 0 && r.Pace.MaxMoves == 3 {
		r.Pace = r.Pace.Automatic()
	}
	switch s.random.IntN(8) {
	case 0, 1:
		r.Kind, r.RF, r.Select.Topics = actions.Scale, 2+s.random.IntN(2), []string{"single", "doomed"}
	case 2:
		r.Kind, r.RF, r.Select.Topics = actions.Scale, 2+2*s.random.IntN(2), []string{"orders"}
	case 3:
		r.Kind = actions.Apply
		s.each(func(id cluster.PartitionID, _ *topic, p *partition) {
			r.Assignments = append(r.Assignments, cluster.Assignment{PartitionID: id, Replicas: s.pick(max(2, len(p.replicas)))})
		})
	default:
		r.Kind, r.Brokers = actions.Decommission, s.pick(1)
	}
	return r
}

func (s *sim) disturb() {
	newest := s.jobs[len(s.jobs)-1]
	someone := s.jobs[s.random.IntN(len(s.jobs))]
	id := cluster.BrokerID(1 + s.random.IntN(brokerCount))
	switch s.random.IntN(16) {
	case 0, 1, 2, 3:
		if s.alive[id] && len(s.pick(4)) >= 4 {
			s.note("broker %d stops", id)
			s.stop(id)
		} else if !s.alive[id] {
			s.note("broker %d starts", id)
			s.start(id)
		}
	case 4:
		s.touch()
		s.controller = !s.controller
		s.note("there is a controller: %t", s.controller)
	case 5:
		s.note("topic doomed is deleted")
		if s.remove("doomed"); s.happens(600) {
			s.note("and created again: %v", s.create("doomed", s.size(), s.pick(2)).partitions[0].replicas)
		}
	case 6:
		if t := s.topics[s.random.IntN(len(s.topics))]; len(s.pick(3)) == 3 {
			s.addPartition(t, kib, s.pick(min(3, len(t.partitions[0].origin()))))
			s.note("topic %s gains a partition on %v", t.name, t.partitions[len(t.partitions)-1].replicas)
		}
	case 7:
		if someone.machine != nil {
			s.kill(someone)
		}
	case 8:
		s.order(someone, pause(true))
	case 9, 10:
		s.order(someone, pause(false))
	case 11:
		s.order(someone, throttle(int64(s.random.IntN(3))*mib))
	case 12:
		s.order(someone, journal.Order{Steering: journal.Steering{MaxMoves: cluster.Known(1 + s.random.IntN(3))}})
	case 13:
		s.order(someone, cancel())
	default:
		// Whoever rolls back a job that has ended has to plan and confirm first, which takes longer than a read can lag.
		l := newest.durable
		if len(s.jobs) == 1 && (!l.Ended() || s.now.Sub(l.EndedAt) > knowable) {
			s.rollBack(newest)
		}
	}
}

// mend ends every fault, and does what the jobs' messages advise until all have ended and put their settings back.
func (s *sim) mend() {
	s.note("everything is mended")
	s.touch()
	s.odds, s.controller = odds{stale: s.odds.stale}, true
	for id := range cluster.BrokerID(brokerCount) {
		s.start(id + 1)
	}
	s.runFor(time.Second)
	s.each(func(id cluster.PartitionID, t *topic, p *partition) {
		if len(p.isr)+len(p.elr) == 0 { // a broker stopped between a read and a change of min ISR, which no check can rule out
			s.note("%s gets an unclean election", id)
			s.setISR(t, p, p.origin()[:1])
		}
	})
	for _, p := range s.jobs {
		s.order(p, pause(false))
	}
	s.runOut()
	for _, p := range s.jobs {
		if s.runFor(knowable); !p.durable.Ended() || len(p.durable.Overrides.Pending()) > 0 {
			s.resume(p)
			if s.runOut(); p.err != nil {
				s.failf("%s cannot be resumed on a sound cluster: %v", p.durable.ID, p.err)
			}
		}
	}
}

func (s *sim) checkSettings(before map[string]string) {
	after := s.allSettings()
	for _, id := range s.memory().Leaving {
		delete(after, "broker "+id.String()+" "+cluster.CordonKey)
	}
	if !maps.Equal(after, before) {
		s.failf("the settings are %v, and were %v", after, before)
	}
	if left := s.memory().Leftovers; len(left) > 0 {
		s.failf("the journals still list %v as unrestored", left)
	}
}

// checkOutcome holds what a job's journal says against the cluster.
func (s *sim) checkOutcome(job *process, before map[*partition]ids) {
	l, request := job.durable, job.durable.Plan.Request
	switch outcome := l.End.Outcome; {
	case outcome == "":
		s.failf("%s has not ended: %v", l.ID, job.err)
	case outcome == journal.JobFailed && !strings.Contains(l.End.Error, "rollback is now refused") && !errors.Is(job.err, machine.ErrRefused) && l.Needs.OutlastsOutage:
		s.failf("%s has failed: %s", l.ID, l.End.Error)
	case outcome == journal.JobCancelled && l.Cancel == nil:
		s.failf("%s is cancelled without an order", l.ID)
	}
	if job != s.jobs[len(s.jobs)-1] {
		return // the next job has changed the cluster since
	}
	admitsDisorder := slices.ContainsFunc(l.Afterwards, func(line string) bool { return strings.Contains(line, "replica order") })
	s.each(func(id cluster.PartitionID, t *topic, p *partition) {
		if _, old := before[p]; p.moving && (old || p.movingSince.Sub(p.born) > knowable) {
			s.failf("%s is still moving", id)
		}
		if task := l.Moves.ByID[id]; task != nil && task.TopicUID == t.uid {
			was := task.From
			if task.Sends > 0 {
				was = task.Sent.From
			} else if task.RestoresOrder {
				was = task.To
			}
			if task.RestoresOrder && task.Note == "" && !slices.Equal(p.replicas, task.To) {
				s.failf("the order of %s counts as put back to %v, and is %v", id, task.To, p.replicas)
			}
			if task.Stage == journal.Cancelled && task.Sends > 0 && sameSet(p.replicas, was) && !slices.Equal(p.replicas, was) && !admitsDisorder {
				s.failf("the move of %s is cancelled, and nothing says that its order is %v and was %v", id, p.replicas, was)
			}
			if task.Active() || task.Stage == journal.Done && !slices.Equal(p.replicas, task.To) || task.Stage == journal.Cancelled && !sameSet(p.replicas, was) {
				s.failf("the move %s is %s, and the partition is on %v", task, task.Stage, p.replicas)
			}
		}
		if l.End.Outcome != journal.JobDone || l.EndedAt.Sub(p.born) < 15*time.Second && before[p] == nil {
			return // it may have come after the last scan
		}
		switch request.Kind {
		case actions.Decommission:
			if slices.Contains(p.replicas, request.Brokers[0]) {
				s.failf("the decommission is done, and %s is on %v", id, p.replicas)
			}
		case actions.Scale:
			scaled := slices.ContainsFunc(l.Plan.Steps.Moves, func(m actions.Move) bool { return m.TopicUID == t.uid })
			if scaled && len(p.replicas) != request.RF {
				s.failf("the scale is done, and %s is on %v", id, p.replicas)
			}
		case actions.Rollback:
			if was := before[p]; was != nil && !sameSet(p.replicas, was) {
				s.failf("the rollback is done, and %s is on %v and not %v", id, p.replicas, was)
			}
		}
	})
}

func sameSet(a, b ids) bool { return len(a) == len(b) && len(cluster.Without(a, b...)) == 0 }
