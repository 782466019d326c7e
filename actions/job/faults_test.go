package job_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/actions/job/progress"
	"ballast/broker"
	"ballast/cluster"
)

// The tests in this file give a job a cluster that is hurt, shared or unwilling.

func withMinISR2(t broker.Topic) broker.Topic {
	t.Configs[cluster.MinISRKey] = "2"
	return t
}

func (s *sim) minISR(topic string) string { return s.settings()["topic "+topic+" "+cluster.MinISRKey] }

func (o *operator) mentions(text string, parts ...string) {
	o.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			o.t.Errorf("no %q in: %s", part, text)
		}
	}
}

func TestCancelThatKafkaRefusesKeepsMinISRLowered(t *testing.T) {
	simulate(t, holding(withMinISR2(topic("t", 40*mib, []int32{1}))), func(s *sim) {
		r := s.start(scale("t", 2, paced(mib, 1)).Take(actions.OfferLowerMinISR))
		r.copying()
		s.ok(s.brokers.Stop(1))
		cancel := s.start(s.undo("", actions.Cancel))
		time.Sleep(2 * time.Minute)
		s.same("state meanwhile", cancel.Status().State, job.Cancelling)
		s.same("min ISR meanwhile", s.minISR("t"), "1")
		s.mentions(cancel.stalled(progress.Unsafe).Summary, "t:0 could not be cancelled")

		s.ok(s.brokers.Start(1))
		s.same("state", cancel.succeed().State, job.Cancelled)
		p := s.partition(part("t", 0))
		s.same("leader and replicas", []any{p.Leader, p.Replicas}, []any{cluster.BrokerID(1), ids(1)})
		s.same("settings", s.settings(), map[string]string{"topic t " + cluster.MinISRKey: "2"})
	})
}

func TestCancelOfAForeignMoveThatKafkaRefusesIsNotDone(t *testing.T) {
	simulate(t, holding(topic("t", 40*mib, []int32{1})), func(s *sim) {
		s.ok(s.brokers.Slow(2))
		s.reassign(part("t", 0), 1, 2)
		plan := s.plan(actions.Request{Kind: actions.Cancel, Select: actions.Selection{All: true}})
		s.ok(s.brokers.Stop(1))
		r := s.drive(s.begin(plan), s.client)
		s.is(r.wait(), job.ErrIncomplete)
		s.mentions(r.Status().Error, "t:0 could not be cancelled: none of its replicas is in sync")
	})
}

// Partition 1 is not part of the job, and loses its only replica.
func TestMinISRDoesNotChangeWhileAPartitionDependsOnItsELR(t *testing.T) {
	config := func() broker.Config { return holding(withMinISR2(topic("t", 8*mib, []int32{1}, []int32{3}))) }
	grow := apply(part("t", 0), ids(1, 2), paced(mib, 1)).Take(actions.OfferLowerMinISR)
	recovers := func(s *sim) {
		s.ok(s.brokers.Start(3))
		s.until("the leader's return", func() bool { return s.partition(part("t", 1)).Leader == 3 })
	}
	t.Run("lowering", func(t *testing.T) {
		simulate(t, config(), func(s *sim) {
			plan := s.plan(grow)
			s.ok(s.brokers.Stop(3))
			r := s.drive(s.begin(plan), s.client)
			s.mentions(r.stalled(progress.NoLeader).Summary, "t:1")
			s.same("min ISR meanwhile", s.minISR("t"), "2")
			recovers(s)
			r.succeed()
		})
	})
	t.Run("restoring", func(t *testing.T) {
		simulate(t, config(), func(s *sim) {
			r := s.start(grow)
			r.copying()
			s.ok(s.brokers.Stop(3))
			ended := r.succeed()
			s.same("unrestored", ended.Unrestored, []cluster.SettingChange{actions.MinISRChange("t", 2)})
			s.is(s.resume(ended.ID).wait(), job.ErrIncomplete)
			recovers(s)
			s.resume(ended.ID).succeed()
			s.same("min ISR", s.minISR("t"), "2")
		})
	})
	t.Run("setting", func(t *testing.T) {
		simulate(t, config(), func(s *sim) {
			plan := s.plan(actions.Request{Kind: actions.Configure, Settings: []cluster.SettingChange{actions.MinISRChange("t", 1)}})
			s.ok(s.brokers.Stop(3))
			s.is(s.drive(s.begin(plan), s.client).wait(), job.ErrRefused)
			recovers(s)
		})
	})
}

// altered is a cluster whose snapshots and settings a test has a say in.
type altered struct {
	job.Cluster
	read  func(*cluster.Snapshot)
	alter func([]cluster.SettingChange) error
}

func (a altered) Read(ctx context.Context, q cluster.Query) (*cluster.Snapshot, error) {
	snap, err := a.Cluster.Read(ctx, q)
	if err == nil && a.read != nil {
		snap = snap.Clone()
		a.read(snap)
	}
	return snap, err
}

func (a altered) Alter(ctx context.Context, changes []cluster.SettingChange) (cluster.ResourceErrors, error) {
	if a.alter != nil {
		if err := a.alter(changes); err != nil {
			failed := cluster.ResourceErrors{}
			for _, c := range changes {
				failed[c.Resource] = err
			}
			return failed, nil
		}
	}
	return a.Cluster.Alter(ctx, changes)
}

// Before 4.3 there is no cordon, so only the journals know that broker 4 has been emptied.
func TestNoMoveLandsOnABrokerThatLeftAfterThePlan(t *testing.T) {
	simulate(t, holding(topic("t", mib, []int32{1, 2}), topic("u", mib, []int32{4, 1})), func(s *sim) {
		s.client = altered{Cluster: s.client, read: func(snap *cluster.Snapshot) { snap.Lacks = cluster.Lacks{cluster.Cordoning: "too old"} }}
		plan := s.plan(apply(part("t", 0), ids(1, 2, 4), actions.DefaultPace()))
		s.do(decommission(4, actions.DefaultPace()))
		s.mentions(s.drive(s.begin(plan), s.client).stalled(progress.Unplaceable).Summary, "leaving")
		s.same("replicas on broker 4", s.read().Loads()[4].Replicas, 0)
	})
}

func TestNoMoveIsSentToABrokerThatDoesNotAnswer(t *testing.T) {
	config := holding(topic("t", mib, []int32{1, 2}))
	config.Settings = map[string]string{"broker.session.timeout.ms": "60000"}
	simulate(t, config, func(s *sim) {
		plan := s.plan(apply(part("t", 0), ids(1, 2, 4), paced(0, 1)))
		s.ok(s.brokers.Crash(4))
		r := s.drive(s.begin(plan), s.client)
		s.same("at fault", r.stalled(progress.Unreachable).Broker, cluster.BrokerID(4))
		s.same("requests", s.requests(kmsg.AlterPartitionAssignments), int64(0))
	})
}

func TestRejectedThrottleIsNotBlamedOnTheNetwork(t *testing.T) {
	simulate(t, busyCluster(), func(s *sim) {
		var rejects atomic.Bool
		policy := altered{Cluster: s.client, alter: func(changes []cluster.SettingChange) error {
			if rejects.Load() && changes[0].Name != cluster.CordonKey {
				return fmt.Errorf("a policy forbids it: %w", cluster.ErrRejected)
			}
			return nil
		}}
		rejects.Store(true)
		failed := s.drive(s.begin(s.plan(decommission(4, paced(mib, 1)))), policy)
		s.mentions(failed.wait().Error(), "a policy forbids it", "--throttle off")
		s.same("state", []any{failed.Status().State, len(failed.Status().Unrestored), s.settings()}, []any{job.Failed, 0, map[string]string{}})

		rejects.Store(false)
		r := s.drive(s.begin(s.plan(decommission(4, paced(mib, 1)))), policy)
		r.copying()
		rejects.Store(true)
		s.mentions(r.stalled(progress.ThrottleRejected).Remedy, "jobs throttle off")
	})
}

// Two operators with state directories of their own move partitions between the same brokers.
func TestAnotherJobsThrottleIsShownAndNeverRestored(t *testing.T) {
	simulate(t, holding(topic("t", 200*mib, times(2, 1, 2)...)), func(s *sim) {
		first := s.start(apply(part("t", 0), ids(1, 2, 3), paced(2*mib, 1)))
		first.copying()
		second := operatorOf(s.t, s.client).start(apply(part("t", 1), ids(1, 2, 3), paced(30*mib, 1)).Take(actions.OfferAlongside))
		beside := second.until("the other move", func(st *job.Status) bool { return st.Alongside != nil && st.ThrottleInForce != nil })
		s.same("beside it", []any{beside.ThrottleInForce.BytesPerSecond, beside.Alongside.Count, beside.Alongside.Copied.Value > 0}, []any{int64(2 * mib), 1, true})

		s.do(s.undo(first.ID(), actions.Cancel))
		s.until("the second job's own rate", func() bool { return s.read().Broker(1).LeaderRate == 30*mib })
		second.succeed()
		s.same("settings", s.settings(), map[string]string{})
	})
}

func TestPartitionsAddedDuringAScaleAreScaledToo(t *testing.T) {
	simulate(t, holding(topic("t", 8*mib, []int32{1, 2}, []int32{2, 3})), func(s *sim) {
		j := s.begin(s.plan(scale("t", 3, paced(mib, 1))))
		must(kadm.NewClient(s.admin).CreatePartitions(context.Background(), 1, "t"))
		r := s.drive(j, s.client)
		s.same("counts", r.succeed().Partitions, job.Counts{Total: 3, Done: 3})
		lowest, highest := s.read().Topic("t").RFRange()
		s.same("RF", []int{lowest, highest}, []int{3, 3})
	})
}

func TestRollbackOfSettings(t *testing.T) {
	simulate(t, holding(withMinISR2(topic("t", kib, []int32{1, 2, 3})), topic("u", kib, []int32{1, 2, 3})), func(s *sim) {
		before := s.settings()
		changed := s.do(actions.Request{Kind: actions.Configure, Settings: []cluster.SettingChange{actions.MinISRChange("t", 1), actions.MinISRChange("u", 2)}})
		s.do(s.undo(changed.ID, actions.Rollback))
		s.same("settings", s.settings(), before)
	})
}

func TestUnregisterShowsAStallWhileTheClusterIsAway(t *testing.T) {
	simulate(t, busyCluster(), func(s *sim) {
		request := decommission(4, actions.DefaultPace())
		request.Unregister = true
		r := s.start(request)
		r.until("the wait", func(st *job.Status) bool { return strings.Contains(st.Phase, "stop it") })
		for id := range int32(5) {
			s.ok(s.brokers.Crash(id + 1))
		}
		r.stalled(progress.Unreachable)
	})
}

func TestTimeoutIsNotTheLackOfAController(t *testing.T) {
	simulate(t, busyCluster(), func(s *sim) {
		timingOut := altered{Cluster: s.client, alter: func([]cluster.SettingChange) error {
			return fmt.Errorf("the controller did not answer: %w: %w", cluster.ErrOutcomeUnknown, cluster.ErrNoController)
		}}
		r := s.drive(s.begin(s.plan(decommission(4, paced(mib, 1)))), timingOut)
		stalls := r.until("a stall", func(st *job.Status) bool { return len(st.Stalls) > 0 }).Stalls
		s.same("cause", stalls[0].Cause, progress.Unreachable)
	})
}

func TestDefaultThrottleIsShownAndNamedInAStall(t *testing.T) {
	simulate(t, holding(topic("t", 80*mib, []int32{1, 2, 3})), func(s *sim) {
		s.set(cluster.TopicResource("t"), cluster.FollowerThrottledKey, "*")
		s.alter(cluster.ClusterResource(), cluster.FollowerRateKey, cluster.Set, "1048576")
		r := s.start(apply(part("t", 0), ids(1, 2, 4), paced(0, 1)))
		r.copying()
		s.same("in force", r.Status().ThrottleInForce, &progress.Limit{BytesPerSecond: mib, Broker: 4, Source: cluster.FromCluster})
		s.ok(s.brokers.Slow(4))
		s.mentions(r.stalled(progress.NotGaining).Summary, "1 MiB/s", "cluster's default")
	})
}

func TestNoRowHasMoreTimeLeftThanItsJob(t *testing.T) {
	simulate(t, holding(topic("long", 60*mib, []int32{1, 2}), topic("short", 12*mib, times(3, 1, 2)...)), func(s *sim) {
		request := apply(part("long", 0), ids(1, 2, 4), paced(2*mib, 50))
		for n := range int32(3) {
			request.Assignments = append(request.Assignments, cluster.Assignment{PartitionID: part("short", n), Replicas: ids(1, 2, 4)})
		}
		r := s.start(request)
		r.succeed()
		compared := 0
		for _, status := range r.statuses() {
			for _, move := range status.Moves {
				if status.Left.Known && move.Left.Known {
					if compared++; move.Left.Value > status.Left.Value {
						s.t.Fatalf("the job has %v left, and %s has %v", status.Left.Value, move.PartitionID, move.Left.Value)
					}
				}
			}
		}
		s.same("any compared", compared > 0, true)
	})
}
