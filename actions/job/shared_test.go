package job_test

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/actions/job/progress"
	"ballast/broker"
	"ballast/cluster"
	"ballast/cluster/kafka"
)

// line is a way to the topic that can be cut, and whose user may lack an ACL.
type line struct {
	job.Topic
	cut, noDelete atomic.Bool
}

func (l *line) Fetch(ctx context.Context, from int64) (cluster.JournalPage, error) {
	if l.cut.Load() {
		return cluster.JournalPage{}, cluster.ErrUnreachable
	}
	return l.Topic.Fetch(ctx, from)
}

func (l *line) Append(ctx context.Context, value []byte) (int64, error) {
	if l.cut.Load() {
		return 0, cluster.ErrUnreachable
	}
	return l.Topic.Append(ctx, value)
}

func (l *line) Trim(ctx context.Context, before int64) error {
	if l.noDelete.Load() {
		return cluster.ErrDenied
	}
	return l.Topic.Trim(ctx, before)
}

// colleague is an operator on a bastion of their own.
type colleague struct {
	*operator
	line *line
}

func (s *sim) colleague() *colleague { return s.processIn(s.t.TempDir()) }

func (s *sim) processIn(dir string) *colleague {
	c := &colleague{newOperator(s.t, s.conn), &line{}}
	c.line.Topic, c.limit, c.dir, c.store = c.client.(*kafka.Client).Journal(), s.limit, dir, job.NewStore(dir)
	c.store.UseTopic(s.t.Context(), c.line)
	return c.look()
}

// look reads the topic, as a session does before each command.
func (c *colleague) look() *colleague {
	c.ok(c.store.Refresh(c.t.Context()))
	return c
}

func (c *colleague) share() { c.look().do(actions.Request{Kind: actions.ShareJobs}) }

func (c *colleague) status(id string) *job.Status { return must(c.look().store.Status(c.id, id)) }

func (c *colleague) takeUp() *run {
	c.t.Helper()
	j, err := c.look().store.Resume(c.id, "", "colleague")
	c.ok(err)
	return c.drive(j, c.client)
}

func (c *colleague) refusedBy(name string, request actions.Request) actions.Check {
	c.t.Helper()
	checks := c.look().prepare(request).Checks
	at := slices.IndexFunc(checks, func(check actions.Check) bool { return check.Name == name && check.Verdict == actions.Refuse })
	if at < 0 {
		c.t.Fatalf("%s is not among the refusals: %+v", name, checks)
	}
	return checks[at]
}

func slowOrders() broker.Config { return holding(topic("orders", 40*mib, times(4, 1, 2, 3)...)) }

func TestAJobIsSteeredAndTakenOverFromElsewhere(t *testing.T) {
	simulate(t, slowOrders(), func(s *sim) {
		first, second := s.colleague(), s.colleague()
		first.share()
		s.set(cluster.BrokerResource(2), cluster.LeaderRateKey, "77000000")
		before := s.settings()
		request := decommission(1, paced(mib, 1))
		request.Reason = "CHG-1"
		r := first.look().start(request)
		r.copying()

		s.same("the reason", second.status("").Reason, "CHG-1")
		second.refusedBy("one-job", decommission(5, paced(0, 1)))
		if _, err := second.store.Resume(s.id, "", "colleague"); !errors.Is(err, job.ErrRefused) {
			s.t.Fatalf("resuming a job whose holder lives: %v", err)
		}
		s.ok(second.store.Send(s.id, "", job.Order{By: "colleague", Throttle: cluster.Known[int64](2 * mib)}))
		r.until("the new throttle", func(status *job.Status) bool { return status.Pace.Throttle == 2*mib })

		first.line.cut.Store(true)
		cutAt, open := time.Now(), r.Status().Partitions
		r.stalled(progress.NoLock)
		taken := second.takeUp()
		s.until("the take-over", taken.Driving)
		if waited := time.Since(cutAt); waited < 30*time.Second {
			s.t.Fatalf("the job was taken over after %s", waited)
		}
		moved := 0
		for id := range s.layout() {
			if p := s.partition(id); id.Topic == "orders" && (p.Move != nil || !p.Has(1)) {
				moved++
			}
		}
		if moved > open.Done+open.Open+1 { // the new holder may have sent one
			s.t.Fatalf("%d moves were sent, and %+v before the lock was out of reach", moved, open)
		}
		first.line.cut.Store(false)
		if err := r.wait(); err == nil || !strings.Contains(err.Error(), "taken it over") {
			s.t.Fatalf("the old holder ends with %v", err)
		}
		taken.succeed()
		before["broker 1 "+cluster.CordonKey] = "*"
		expect(s.operator, "the settings", s.settings, before)
		s.same("the state that the first one sees", first.status(r.ID()).State, job.Done)
		s.same("who is leaving", s.colleague().history().Leaving, ids(1))
	})
}

func TestATakeOverSaysWhomItWaitsFor(t *testing.T) {
	simulate(t, slowOrders(), func(s *sim) {
		first, second := s.colleague(), s.colleague()
		first.share()
		r := first.look().start(decommission(1, paced(mib, 1)))
		r.copying()
		first.line.cut.Store(true)
		s.until("the silence", func() bool { return second.status("").NotResponding })
		waiting := second.takeUp().until("the wait", func(st *job.Status) bool { return strings.Contains(st.Phase, "takes over in") })
		s.same("not responding", waiting.NotResponding, true)
		s.mentions(waiting.Phase, "waiting for", r.Status().Driver)
	})
}

func TestAJobThatWasLetGoIsResumedAtOnce(t *testing.T) {
	simulate(t, slowOrders(), func(s *sim) {
		first, second := s.colleague(), s.colleague()
		first.share()
		r := first.look().start(decommission(1, paced(mib, 1)))
		r.copying()
		_ = r.stop()
		s.same("the state", second.status("").State, job.Interrupted)
		r = second.takeUp()
		s.same("driving", r.Driving(), true)

		second.line.cut.Store(true) // so it cannot say that it lets go, as after kill -9
		_ = r.stop()
		s.same("a stranger sees a driver", first.status("").Driver != "", true)
		r = s.processIn(second.dir).takeUp()
		s.same("driving from the same directory", r.Driving(), true)

		rollback := first.look().undo("", actions.Rollback)
		first.do(rollback)
		if err := r.wait(); !errors.Is(err, job.ErrCancelled) {
			s.t.Fatalf("the job ends with %v", err)
		}
		s.same("the layout", s.layout()[part("orders", 0)], "1,2,3")
	})
}

func TestAnOlderJobIsNotResumedBesideOneThatMovesData(t *testing.T) {
	config := slowOrders()
	config.Topics = append(config.Topics, topic("small", kib, []int32{2, 3}))
	simulate(t, config, func(s *sim) {
		first, second := s.colleague(), s.colleague()
		old := first.begin(first.plan(apply(part("small", 0), ids(2, 4), paced(0, 1))))
		ended, end := context.WithCancel(s.t.Context())
		end()
		_ = old.Run(ended, first.client, job.Options{})
		second.share()
		r := second.look().start(decommission(1, paced(mib, 1)))
		r.copying()
		refused := func(c *colleague) {
			s.t.Helper()
			if _, err := c.store.Resume(s.id, old.ID(), "colleague"); !errors.Is(err, job.ErrRefused) || !strings.Contains(err.Error(), r.ID()) {
				s.t.Fatalf("resuming the older job: %v", err)
			}
		}
		refused(first.look())
		first.share()
		refused(first.look())
		refused(s.colleague())
		first.do(first.undo(old.ID(), actions.Cancel))
		s.same("the older job", second.status(old.ID()).State, job.Cancelled)
	})
}

func TestWithoutALeaderForTheLock(t *testing.T) {
	config := slowOrders()
	config.Topics = append(config.Topics, topic(cluster.JournalTopic, 0, []int32{5}), topic("small", kib, []int32{1, 2}))
	config.Topics[1].Configs[cluster.MinISRKey] = "1"
	simulate(t, config, func(s *sim) {
		first, second := s.colleague(), s.colleague()
		before := s.settings()
		r := first.start(actions.Request{Kind: actions.Apply, Pace: paced(4*mib, 1), Assignments: []cluster.Assignment{
			{PartitionID: part("orders", 0), Replicas: ids(1, 2, 4)}, {PartitionID: part("orders", 1), Replicas: ids(1, 2, 4)},
		}})
		r.copying()
		s.ok(s.brokers.Stop(5))
		r.stalled(progress.NoLock)
		time.Sleep(time.Minute)
		s.same("the move that was waiting", s.layout()[part("orders", 1)], "1,2,3")

		move := apply(part("small", 0), ids(1, 3), paced(0, 1))
		stranger := s.colleague()
		s.same("the refusal", stranger.refusedBy("lock", move).Offers, []actions.Offer{actions.OfferWithoutLock})
		elect := actions.Request{Kind: actions.Elect, Select: actions.Selection{Topics: []string{"small"}}, Leader: cluster.Known[cluster.BrokerID](2)}
		election := stranger.do(elect)
		s.same("the leader", s.partition(part("small", 0)).Leader, cluster.BrokerID(2))
		forced := stranger.do(move.Take(actions.OfferWithoutLock))

		beside := s.processIn(first.dir)
		beside.do(beside.undo("", actions.Cancel))
		s.ok(s.brokers.Start(5))
		expect(s.operator, "the settings", s.settings, before)

		s.until("the lock", func() bool { return second.look().history().Sharing.Unavailable == "" })
		s.processIn(first.dir).share()
		stranger.share()
		for id, want := range map[string]job.State{r.ID(): job.Cancelled, election.ID: job.Done, forced.ID: job.Done} {
			s.same("job "+id, second.status(id).State, want)
		}
	})
}

// lockOnFive is a cluster that shares its jobs, and has no lock while broker 5 is down.
func lockOnFive() broker.Config {
	config := slowOrders()
	config.Topics = append(config.Topics, topic(cluster.JournalTopic, 0, []int32{5}))
	config.Topics[1].Configs[cluster.MinISRKey] = "1"
	return config
}

func twoSlowMoves() actions.Request {
	return actions.Request{Kind: actions.Apply, Pace: paced(mib/4, 1), Assignments: []cluster.Assignment{
		{PartitionID: part("orders", 0), Replicas: ids(1, 2, 4)}, {PartitionID: part("orders", 1), Replicas: ids(1, 2, 4)},
	}}
}

func TestWhoMayCancelWithoutALeaderForTheLock(t *testing.T) {
	kill := func(c *colleague, r *run) {
		c.line.cut.Store(true)
		_ = r.stop()
	}
	for name, c := range map[string]struct {
		leave   func(s *sim, first *colleague, r *run)
		refused bool
	}{
		"let go": {func(_ *sim, _ *colleague, r *run) { _ = r.stop() }, true},
		"replaced": {func(s *sim, first *colleague, r *run) {
			first.line.cut.Store(true)
			taken := s.colleague().takeUp()
			s.until("the take-over", taken.Driving)
			first.line.cut.Store(false)
			_, _ = r.wait(), taken.stop()
		}, true},
		"killed, and has seen its successor": {func(s *sim, first *colleague, r *run) {
			kill(first, r)
			taken := s.colleague().takeUp()
			s.until("the take-over", taken.Driving)
			s.processIn(first.dir).history()
			_ = taken.stop()
		}, true},
		"killed": {func(_ *sim, first *colleague, r *run) { kill(first, r) }, false},
		"let go, resumed and killed": {func(_ *sim, first *colleague, r *run) {
			_ = r.stop()
			kill(first, first.takeUp())
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, lockOnFive(), func(s *sim) {
				first := s.colleague()
				r := first.start(twoSlowMoves())
				r.copying()
				c.leave(s, first, r)
				s.ok(s.brokers.Stop(5))
				time.Sleep(time.Minute)
				again := s.processIn(first.dir)
				cancel := again.undo("", actions.Cancel)
				if c.refused {
					s.same("the offers", again.refusedBy("lock", cancel).Offers, []actions.Offer{actions.OfferWithoutLock})
					cancel = cancel.Take(actions.OfferWithoutLock)
				}
				s.same("the state", again.do(cancel).State, job.Cancelled)
			})
		})
	}
}

func TestTheOverrideEndsOnceTheJobHasTheLock(t *testing.T) {
	simulate(t, lockOnFive(), func(s *sim) {
		first := s.colleague()
		r := first.start(twoSlowMoves().Take(actions.OfferWithoutLock))
		r.copying()
		first.line.cut.Store(true)
		time.Sleep(10 * time.Minute)
		s.same("the move that was waiting", s.layout()[part("orders", 1)], "1,2,3")
		r.stalled(progress.NoLock)
		first.line.cut.Store(false)
		r.succeed()
	})
}

func TestPastJobsComeAlongAndGoBack(t *testing.T) {
	simulate(t, holding(topic("orders", kib, times(2, 1, 2, 3)...)), func(s *sim) {
		first, second := s.colleague(), s.colleague()
		old := first.do(decommission(1, paced(0, 5)))
		for n := range 55 {
			first.do(actions.Request{Kind: actions.Configure, Settings: []cluster.SettingChange{actions.MinISRChange("orders", 1+n%2)}})
		}
		first.share()
		s.same("jobs in the topic", len(must(second.look().store.List(s.id))), 51)
		s.same("who is leaving", second.history().Leaving, ids(1))
		s.same("moves on record", len(must(second.store.Record(s.id, old.ID)).Moves), 2)
		s.same("a second share is idle", first.look().prepare(actions.Request{Kind: actions.ShareJobs}).Idle(), true)

		interrupted := first.drive(first.begin(first.plan(scale("orders", 4, paced(1, 1)))), first.client)
		second.refusedBy("one-job", actions.Request{Kind: actions.UnshareJobs})
		second.do(second.undo(interrupted.ID(), actions.Cancel))
		second.look().do(actions.Request{Kind: actions.UnshareJobs})
		if s.read().Topic(cluster.JournalTopic) != nil || first.look().store.Shared() {
			s.t.Fatal("the topic is still there")
		}
		s.same("who is leaving afterwards", must(job.NewStore(second.dir).History(s.id)).Leaving, ids(1))
	})
}

func TestTheTopicIsTrimmedUnderAnUnfinishedJob(t *testing.T) {
	simulate(t, slowOrders(), func(s *sim) {
		first := s.colleague()
		first.share()
		r := first.look().start(decommission(1, paced(mib, 1)))
		r.copying()
		grow := func() cluster.JournalPage {
			for range 6 {
				must(first.line.Append(s.t.Context(), []byte(strings.Repeat(rand.Text(), 20*kib))))
				time.Sleep(5 * time.Second)
			}
			return must(first.line.Fetch(s.t.Context(), -1))
		}
		first.line.noDelete.Store(true)
		grow()
		s.same("it is seen to grow", s.colleague().history().Sharing.Untrimmed, true)
		first.line.noDelete.Store(false)
		if page := grow(); page.End-page.Start > 20 || s.colleague().history().Sharing.Untrimmed {
			s.t.Fatalf("the topic holds offsets %d to %d", page.Start, page.End)
		}
		_ = r.stop()
		s.ok(os.RemoveAll(first.dir))
		s.colleague().takeUp().succeed()
	})
}

func TestAPlanFor200000PartitionsFitsInTheTopic(t *testing.T) {
	simulate(t, broker.Config{}, func(s *sim) {
		first := s.colleague()
		first.share()
		plan := &actions.Plan{ClusterID: s.id, Title: "Everything\x1b[2J", Request: decommission(1, paced(0, 1))}
		for n := range int32(200_000) {
			move := actions.Move{PartitionID: part("topic-"+strconv.Itoa(int(n/40)), n%40), From: ids(1, 2, 3), To: ids(4, 2, 3), Size: cluster.Known(int64(n) * 7919)}
			plan.Steps.Moves = append(plan.Steps.Moves, move)
		}
		j := first.look().begin(plan)
		ended, end := context.WithCancel(s.t.Context())
		end()
		if err := j.Run(ended, first.client, job.Options{}); !errors.Is(err, job.ErrInterrupted) {
			s.t.Fatal(err)
		}
		got := must(s.colleague().store.Plan(s.id, j.ID()))
		same := func(a, b actions.Move) bool { return a.PartitionID == b.PartitionID && a.Size == b.Size }
		if !slices.EqualFunc(got.Steps.Moves, plan.Steps.Moves, same) || got.Title != "Everything" {
			s.t.Fatalf("%q has %d moves", got.Title, len(got.Steps.Moves))
		}
	})
}
