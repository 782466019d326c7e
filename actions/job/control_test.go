package job_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/actions/job/progress"
	"ballast/broker"
	"ballast/cluster"
)

func (o *operator) is(err, want error) {
	o.t.Helper()
	if !errors.Is(err, want) {
		o.t.Fatalf("got %v, want %v\n%s", err, want, o.jobs())
	}
}

func (o *operator) status(id string) *job.Status { return must(job.NewStore(o.dir).Status(o.id, id)) }

func busyCluster() broker.Config { return holding(topic("t", 12*mib, times(8, 4, 1, 2)...)) }

func TestOrdersReachADriverInAnotherProcess(t *testing.T) {
	simulate(t, busyCluster(), func(s *sim) {
		settings := s.settings()
		r := s.start(decommission(4, paced(mib, 1)))
		r.copying()
		if live := s.status(""); live.State != job.Running || !strings.Contains(live.Driver, "tester") {
			s.t.Fatalf("from outside: %+v", live)
		}
		_, err := job.NewStore(s.dir).Resume(s.id, "", "colleague")
		s.is(err, job.ErrRefused)

		s.order(job.Order{Paused: cluster.Known(true)})
		time.Sleep(time.Minute)
		s.same("after a minute's pause", r.Status().Partitions, job.Counts{Total: 8, Waiting: 7, Done: 1})

		s.order(job.Order{Throttle: cluster.Known[int64](2 * mib), MaxMoves: cluster.Known(3)})
		watcher := s.resume("")
		s.same("the colleague drives", watcher.Driving(), false)
		r.until("three open moves", func(st *job.Status) bool { return st.Partitions.Open == 3 })
		s.same("rate", s.read().Broker(4).LeaderRate, int64(2*mib))

		s.order(job.Order{Throttle: cluster.Known[int64](0)})
		turnedOff := time.Now()
		watcher.succeed()
		if took := r.succeed().Ended.Sub(turnedOff); took > 10*time.Second {
			s.t.Errorf("without a throttle it took %v", took)
		}
		settings["broker 4 "+cluster.CordonKey] = "*"
		s.same("settings", s.settings(), settings)
	})
}

func TestOrdersWaitForTheNextDriver(t *testing.T) {
	simulate(t, busyCluster(), func(s *sim) {
		request := decommission(4, paced(mib, 1))
		r := s.start(request)
		r.copying()
		s.is(r.stop(), job.ErrInterrupted)
		if left := s.status(""); left.State != job.Interrupted || left.Driver != "" || left.Rate.Known || left.Left.Known {
			s.t.Fatalf("nobody drives it, yet: %+v", left)
		}
		if id, _ := s.store.Repeats(s.id, decommission(4, actions.DefaultPace())); id != r.ID() {
			s.t.Errorf("the same command repeats job %q", id)
		}
		if id, ok := s.store.Repeats(s.id, decommission(3, request.Pace)); ok {
			s.t.Errorf("another command repeats job %q", id)
		}
		if id, ok := s.store.Repeats(s.id, request.Take(actions.OfferSkipBlocked)); ok {
			s.t.Errorf("job %q would be resumed without the new flag", id)
		}
		s.same("undriven", s.history().Unfinished.Undriven, true)
		s.order(job.Order{Throttle: cluster.Known[int64](9 * mib)})
		s.same("throttle on record", s.status("").Pace.Throttle, int64(9*mib))
		again := s.resume("")
		s.until("the new rate", func() bool { return s.read().Broker(4).LeaderRate == 9*mib })
		s.same("undriven", s.history().Unfinished.Undriven, false)
		again.succeed()
		s.is(s.store.Send(s.id, r.ID(), job.Order{Paused: cluster.Known(true)}), job.ErrRefused)
	})
}

func TestOnlyQuickJobsRunBesideAMovingOne(t *testing.T) {
	simulate(t, busyCluster(), func(s *sim) {
		second := s.plan(scale("t", 4, actions.DefaultPace()))
		first := s.start(decommission(4, paced(mib, 1)))
		_, err := job.NewStore(s.dir).Start(context.Background(), second, "colleague")
		if s.is(err, job.ErrRefused); !strings.Contains(err.Error(), first.ID()) {
			s.t.Errorf("the refusal does not name the first job: %v", err)
		}
		s.do(actions.Request{Kind: actions.Configure, Settings: []cluster.SettingChange{actions.MinISRChange("t", 1)}})
		s.do(actions.Request{Kind: actions.CreateTopic, NewTopic: cluster.NewTopic{Name: "fresh", Partitions: 2, RF: 2}})
		s.same("min ISR", s.read().Topic("t").MinISR, cluster.Known(1))
		s.same("partitions", len(s.read().Topic("fresh").Partitions), 2)
		s.same("the default job", s.status("").ID, first.ID())
		list := must(s.store.List(s.id))
		s.same("newest first", []actions.Kind{list[0].Kind, list[1].Kind, list[2].Kind}, []actions.Kind{actions.CreateTopic, actions.Configure, actions.Decommission})
	})
}

func TestUndoOfAnUnfinishedJob(t *testing.T) {
	for _, kind := range []actions.Kind{actions.Cancel, actions.Rollback} {
		for name, cutOff := range map[string]bool{"driven": false, "interrupted": true} {
			t.Run(string(kind)+" "+name, func(t *testing.T) {
				simulate(t, busyCluster(), func(s *sim) {
					want, settings := s.layout(), s.settings()
					r := s.start(decommission(4, paced(mib, 1)))
					half := r.until("one move made", func(st *job.Status) bool { return st.Partitions.Done == 1 && st.Partitions.Open == 1 })
					if cutOff {
						s.is(r.stop(), job.ErrInterrupted)
					}
					s.do(s.undo(r.ID(), kind))
					if made := half.Moves[len(half.Moves)-1]; kind == actions.Cancel {
						want[made.PartitionID] = cluster.JoinIDs(made.To)
					}
					s.same("replicas", s.layout(), want)
					s.same("settings", s.settings(), settings)
					s.same("state", s.status(r.ID()).State, job.Cancelled)
					s.same("counts", s.status(r.ID()).Partitions, job.Counts{Total: 8, Done: 1, Cancelled: 7})
					s.same("leaving", len(s.history().Leaving), 0)
				})
			})
		}
	}
}

func TestRollbackLiftsTheCordonOnceTheBrokerIsBack(t *testing.T) {
	simulate(t, busyCluster(), func(s *sim) {
		before, settings := s.layout(), s.settings()
		plan := s.plan(s.undo(s.do(decommission(4, actions.DefaultPace())).ID, actions.Rollback))
		s.ok(s.brokers.Stop(4))
		r := s.drive(s.begin(plan), s.client)
		r.stalled(progress.TargetDown)
		s.ok(s.brokers.Start(4))
		r.succeed()
		s.same("replicas", s.layout(), before)
		s.same("settings", s.settings(), settings)
	})
}

// The preview of the cancel passes. By the time it is confirmed, only the new replica is in sync.
func TestCancelNeverDropsTheOnlyCopyInSync(t *testing.T) {
	config := holding(topic("t", 4*mib, []int32{1}))
	config.Topics[0].Configs = map[string]string{cluster.MinISRKey: "1", cluster.UncleanElectionKey: "true"}
	simulate(t, config, func(s *sim) {
		id := part("t", 0)
		plan := s.plan(apply(id, ids(2, 3), paced(mib, 50)))
		s.ok(s.brokers.Slow(3))
		r := s.drive(s.begin(plan), s.client)
		r.copying()
		cancel := s.plan(s.undo("", actions.Cancel))
		s.until("broker 2 to catch up", func() bool { return s.partition(id).InSync(2) })
		s.ok(s.brokers.Stop(1))

		cancelling := s.drive(s.begin(cancel), s.client)
		cancelling.stalled(progress.Unsafe)
		s.same("leader", s.partition(id).Leader, cluster.BrokerID(2))
		s.ok(s.brokers.Start(1))
		cancelling.succeed()
		s.same("replicas", s.partition(id).Replicas, ids(1))
	})
}

func TestUnregisterWaitsForTheBrokerToStop(t *testing.T) {
	simulate(t, busyCluster(), func(s *sim) {
		request := decommission(4, actions.DefaultPace())
		request.Unregister = true
		r := s.start(request)
		r.until("the wait", func(st *job.Status) bool { return strings.Contains(st.Phase, "stop it") })
		time.Sleep(time.Minute)
		s.same("requests while it runs", s.requests(kmsg.UnregisterBroker), int64(0))
		s.same("rate while waiting", s.read().Broker(4).LeaderRate, int64(0))
		s.ok(s.brokers.Stop(4))
		r.succeed()
		s.same("still listed", s.read().Broker(4) != nil, false)
		s.same("unregistered", s.history().Unregistered, ids(4))
	})
}

func TestDemoteAndPromote(t *testing.T) {
	simulate(t, busyCluster(), func(s *sim) {
		before := s.layout()
		s.do(actions.Request{Kind: actions.Demote, Brokers: ids(4)})
		s.same("leaderships", s.read().Loads()[4].Leaders, 0)
		s.same("remembered", len(s.history().Demoted[4]), 8)
		s.do(actions.Request{Kind: actions.Promote, Brokers: ids(4)})
		s.same("replicas", s.layout(), before)
		s.same("leaderships", s.read().Loads()[4].Leaders, 8)
		s.same("remembered", len(s.history().Demoted), 0)
	})
}

// denying is a user who may change settings, and may not reassign.
type denying struct{ job.Cluster }

func (denying) Reassign(context.Context, []cluster.Assignment) (cluster.PartitionErrors, error) {
	return nil, cluster.ErrDenied
}

func TestDeniedJob(t *testing.T) {
	simulate(t, busyCluster(), func(s *sim) {
		settings := s.settings()
		request := decommission(4, paced(4*mib, 1))
		denied := s.drive(s.begin(s.plan(request)), denying{s.client})
		s.is(denied.wait(), cluster.ErrDenied)
		s.same("state", denied.Status().State, job.Failed)
		s.same("settings", s.settings(), settings)
		s.same("leaving", len(s.history().Leaving), 0)

		// Once a job has moved something, a user who may not carry on does not end it for the others.
		r := s.start(request)
		r.copying()
		s.is(r.stop(), job.ErrInterrupted)
		s.is(s.drive(must(s.store.Resume(s.id, "", "intern")), denying{s.client}).wait(), cluster.ErrDenied)
		s.same("state", s.status("").State, job.Interrupted)
		s.resume("").succeed()
	})
}

// blinkered is a user who cannot see the topic "secret".
type blinkered struct{ job.Cluster }

func (b blinkered) Read(ctx context.Context, q cluster.Query) (*cluster.Snapshot, error) {
	snap, err := b.Cluster.Read(ctx, q)
	if err == nil {
		snap = snap.Clone()
		snap.Topics = slices.DeleteFunc(snap.Topics, func(t cluster.Topic) bool { return t.Name == "secret" })
	}
	return snap, err
}

func TestProofOfEmptyRestsOnTheLogDirs(t *testing.T) {
	simulate(t, busyCluster(), func(s *sim) {
		request := decommission(4, actions.DefaultPace())
		request.Unregister = true
		plan := s.plan(request)
		s.ok(s.create("secret", 4, 1, 2))
		r := s.drive(s.begin(plan), blinkered{s.client})
		if s.is(r.wait(), job.ErrIncomplete); !strings.Contains(r.Status().Error, "log directories") {
			s.t.Errorf("the reason is %q", r.Status().Error)
		}
		s.same("advice to stop the broker", r.Status().Afterwards, []string(nil))
		s.same("requests to unregister", s.requests(kmsg.UnregisterBroker), int64(0))
	})
}
