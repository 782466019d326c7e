package job_test

import (
	"context"
	"fmt"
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

func TestWindowIsFullAndWithinItsLimits(t *testing.T) {
	for name, c := range map[string]struct {
		size       int64
		pace       actions.Pace
		open, into int
	}{
		"the cluster's limit":     {12 * mib, actions.Pace{Throttle: 8 * mib, MaxMoves: 3, MaxMovesPerBroker: 4}, 3, 3},
		"a broker's limit":        {12 * mib, actions.Pace{Throttle: 8 * mib, MaxMoves: 50, MaxMovesPerBroker: 2}, 4, 2},
		"small ones do not count": {2 * mib, actions.Pace{Throttle: mib, MaxMoves: 10, MaxMovesPerBroker: 1}, 10, 10},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, holding(topic("t", c.size, times(16, 4, 1, 2)...)), func(s *sim) {
				r := s.start(decommission(4, c.pace))
				most := 0
				s.until("the end", func() bool {
					open, into := 0, map[cluster.BrokerID]int{}
					for _, p := range must(s.client.Read(context.Background(), cluster.Query{Want: cluster.Moves})).Partitions() {
						if p.Move != nil {
							open++
							into[p.Move.Adding[0]]++
						}
					}
					if most = max(most, open); into[3] > c.into || into[5] > c.into {
						s.t.Fatalf("moves into brokers: %v", into)
					}
					return r.Status().State.Ended()
				})
				s.same("most open at once", most, c.open)
				for _, st := range r.statuses()[1:] {
					if st.Partitions.Waiting > 8 && st.Partitions.Open != c.open {
						s.t.Fatalf("the window is not full: %+v", st.Partitions)
					}
				}
			})
		})
	}
}

func TestTinyMovesCostNoConfigWriteEach(t *testing.T) {
	simulate(t, holding(topic("t", kib, times(300, 4, 1, 2)...)), func(s *sim) {
		s.same("moved", s.do(decommission(4, actions.DefaultPace())).Partitions.Done, 300)
		if writes := s.requests(kmsg.IncrementalAlterConfigs); writes > 25 {
			s.t.Errorf("%d config writes", writes)
		}
	})
}

func TestPartitionsAtRiskGoFirst(t *testing.T) {
	simulate(t, holding(topic("t", 4*mib, append(times(5, 4, 1, 2), []int32{4, 1, 5})...)), func(s *sim) {
		s.ok(s.brokers.Stop(5))
		s.same("first", s.start(decommission(4, paced(mib, 1))).copying().PartitionID, part("t", 5))
	})
}

// next is the move that a job of one move at a time will send next.
func (r *run) next() job.MoveStatus {
	r.copying()
	return r.Status().Moves[1]
}

func TestTopicsComeAndGo(t *testing.T) {
	config := holding(topic("big", 20*mib, []int32{4, 1, 2}), topic("gone", mib, []int32{4, 1, 2}), topic("reborn", mib, []int32{4, 1, 2}))
	simulate(t, config, func(s *sim) {
		plan := s.plan(decommission(4, paced(mib, 1)))
		s.ok(s.create("late", 4, 1, 2))
		r := s.drive(s.begin(plan), s.client)
		s.same("first", r.copying().Topic, "big")
		s.ok(s.remove("gone"))
		s.ok(s.remove("reborn"))
		s.ok(s.create("reborn", 3, 2, 1))

		status := r.succeed()
		s.same("counts", status.Partitions, job.Counts{Total: 4, Done: 2, Skipped: 2})
		s.same("the new topic of an old name", s.layout()[part("reborn", 0)], "3,2,1")
		s.same("replicas left", s.read().Loads()[4].Replicas, 0)
		s.same("settings", s.settings(), map[string]string{"broker 4 " + cluster.CordonKey: "*"})
	})
}

func TestSomeoneElsesMoveIsNeverOverwritten(t *testing.T) {
	simulate(t, holding(topic("t", 8*mib, times(2, 4, 1, 2)...)), func(s *sim) {
		r := s.start(decommission(4, paced(mib, 1)))
		theirs := r.next()
		target := cluster.Without(ids(3, 5), theirs.To...)[0]
		s.ok(s.brokers.Stop(int32(target)))
		s.reassign(theirs.PartitionID, target, 2, 1)
		time.Sleep(20 * time.Second)
		s.same("their target", s.partition(theirs.PartitionID).Target(), ids(target, 2, 1))
		s.ok(s.brokers.Start(int32(target)))
		r.succeed()
		s.same("their result", s.partition(theirs.PartitionID).Replicas, ids(target, 2, 1))
	})
}

func TestMoveThatSomeoneCancelsTwiceIsGivenUp(t *testing.T) {
	simulate(t, holding(topic("t", 80*mib, []int32{4, 1, 2})), func(s *sim) {
		r := s.start(decommission(4, paced(mib, 1)))
		for range 2 {
			s.until("the move", func() bool { return s.partition(part("t", 0)).Move != nil })
			time.Sleep(2 * time.Second)
			must(s.client.CancelMoves(context.Background(), []cluster.PartitionID{part("t", 0)}))
		}
		s.is(r.wait(), job.ErrIncomplete)
		s.same("undone", len(r.Status().Undone), 1)
	})
}

func TestDeadTargetIsPlannedAround(t *testing.T) {
	simulate(t, holding(topic("t", 12*mib, times(6, 4, 1, 2)...)), func(s *sim) {
		r := s.start(decommission(4, paced(mib, 2)))
		dead := cluster.Without(r.copying().To, 1, 2)[0]
		s.ok(s.brokers.Stop(int32(dead)))
		s.same("at fault", r.stalled(progress.TargetDown).Broker, dead)

		status := r.succeed()
		for _, p := range s.read().Partitions() {
			if p.Has(dead) || p.Has(4) || len(p.ISR) != 3 || len(p.Replicas) != 3 {
				s.t.Errorf("partition %d is on %v, with ISR %v", p.ID, p.Replicas, p.ISR)
			}
		}
		s.same("unrestored", len(status.Unrestored), 2)
		s.same("in the audit", s.history().Unrestored, status.Unrestored)
		s.same("owing", s.history().Owing, []string{status.ID})

		// The next job must not take the rates that are left for the operator's own.
		s.ok(s.brokers.Start(int32(dead)))
		s.do(apply(part("t", 0), ids(dead, 1, 2), actions.DefaultPace()))
		s.same("settings", s.settings(), map[string]string{"broker 4 " + cluster.CordonKey: "*"})
		s.same("in the audit", len(s.history().Unrestored), 0)
	})
}

func TestThrottleLeftOnABrokerThatReturnsDuringTheNextJob(t *testing.T) {
	simulate(t, holding(topic("t", 12*mib, []int32{1, 2, 4}), topic("u", 24*mib, []int32{1, 2, 4})), func(s *sim) {
		first := s.start(apply(part("t", 0), ids(1, 2, 3), paced(mib, 1)))
		first.copying()
		s.ok(s.brokers.Stop(4))
		s.same("unrestored", len(first.succeed().Unrestored), 2)

		next := s.start(apply(part("u", 0), ids(1, 2, 3), paced(mib/2, 1)))
		next.copying()
		s.ok(s.brokers.Start(4))
		next.succeed()
		s.same("settings", s.settings(), map[string]string{})
		s.same("in the audit", len(s.history().Unrestored), 0)
	})
}

func TestMinISRSetDuringAnInterruptionIsKept(t *testing.T) {
	single := topic("t", 12*mib, times(3, 1)...)
	single.Configs[cluster.MinISRKey] = "2"
	simulate(t, holding(single), func(s *sim) {
		r := s.start(scale("t", 3, paced(mib, 1)).Take(actions.OfferLowerMinISR))
		r.copying()
		_ = r.stop()
		s.set(cluster.TopicResource("t"), cluster.MinISRKey, "3")
		s.resume(r.Status().ID).succeed()
		s.same("settings", s.settings(), map[string]string{"topic t " + cluster.MinISRKey: "3"})
	})
}

func TestColleaguesRateComesBackAfterAThrottleOrder(t *testing.T) {
	simulate(t, holding(topic("t", 24*mib, []int32{1, 2, 4})), func(s *sim) {
		r := s.start(apply(part("t", 0), ids(1, 2, 3), paced(mib, 1)))
		r.copying()
		s.set(cluster.BrokerResource(1), cluster.LeaderRateKey, "500000")
		s.order(job.Order{Throttle: cluster.Known[int64](mib)})
		s.until("the ordered rate", func() bool { return s.read().Broker(1).LeaderRate == mib })
		r.succeed()
		s.same("settings", s.settings(), map[string]string{"broker 1 " + cluster.LeaderRateKey: "500000"})
	})
}

func TestLateRepaymentRepeatsNoOldAdvice(t *testing.T) {
	simulate(t, holding(topic("t", 12*mib, []int32{1, 2, 4})), func(s *sim) {
		r := s.start(decommission(4, paced(mib, 2)))
		r.copying()
		s.ok(s.brokers.Stop(4))
		ended := r.succeed()
		s.ok(s.brokers.Start(4))
		s.do(actions.Request{Kind: actions.Recommission, Brokers: ids(4)})

		if late := s.resume(ended.ID).succeed(); len(late.Unrestored)+len(late.Afterwards) > 0 {
			s.t.Errorf("unrestored %v, and the operator is told: %q", late.Unrestored, late.Afterwards)
		}
		s.same("settings", s.settings(), map[string]string{})
	})
}

func TestDeadReplacementIsWaitedFor(t *testing.T) {
	simulate(t, holding(topic("t", 12*mib, []int32{4, 1, 2})), func(s *sim) {
		request := decommission(4, paced(mib, 2))
		request.ReplaceWith = ids(3)
		r := s.start(request)
		r.copying()
		s.ok(s.brokers.Stop(3))
		if remedy := r.stalled(progress.TargetDown).Remedy; !strings.Contains(remedy, "cancel") {
			s.t.Errorf("the job cannot plan around the replacement that it was given, yet: %s", remedy)
		}
		s.ok(s.brokers.Start(3))
		r.succeed()
	})
}

func TestNewMovesWaitForDiskRoom(t *testing.T) {
	config := holding(topic("t", 20*mib, []int32{4, 1, 2}), topic("filler", 70*mib, []int32{1}))
	config.Nodes = broker.Nodes(4)
	config.Nodes[2].Disk = 100 * mib
	simulate(t, config, func(s *sim) {
		plan := s.plan(decommission(4, actions.DefaultPace()))
		s.reassign(part("filler", 0), 3)
		s.until("the filler", func() bool { return s.partition(part("filler", 0)).Move == nil })
		r := s.drive(s.begin(plan), s.client)
		s.same("at fault", r.stalled(progress.DiskFull).Broker, cluster.BrokerID(3))
		time.Sleep(2 * time.Minute)
		s.same("replicas meanwhile", s.layout()[part("t", 0)], "4,1,2")
		s.ok(s.remove("filler"))
		r.succeed()
	})
}

func TestThrottlesAreRenewedAndTrimmed(t *testing.T) {
	simulate(t, holding(topic("t", 12*mib, times(3, 4, 1, 2)...)), func(s *sim) {
		lists := cluster.TopicResource("t")
		r := s.start(decommission(4, paced(mib, 1)))
		first := r.copying()
		throttled := s.settings()
		s.alter(lists, cluster.LeaderThrottledKey, cluster.Delete, "")
		s.alter(cluster.BrokerResource(4), cluster.LeaderRateKey, cluster.Delete, "")
		time.Sleep(2 * time.Second)
		s.same("settings after a strip", s.settings(), throttled)

		s.alter(lists, cluster.FollowerThrottledKey, cluster.Append, "9:9")
		s.set(cluster.BrokerResource(1), cluster.FollowerRateKey, "123456789")
		r.until("the second move", func(st *job.Status) bool { return st.Partitions.Done == 1 })
		time.Sleep(3 * time.Second)
		if list := s.read().Topic("t").LeaderThrottled; strings.Count(list, ":") != 3 || strings.Contains(list, fmt.Sprint(first.Partition, ":")) {
			s.t.Errorf("with partition %d done, the list is %q", first.Partition, list)
		}
		status := r.succeed()
		s.same("settings", s.settings(), map[string]string{
			"broker 4 " + cluster.CordonKey: "*", "topic t " + cluster.FollowerThrottledKey: "9:9", "broker 1 " + cluster.FollowerRateKey: "123456789",
		})
		if !slices.ContainsFunc(status.Afterwards, func(line string) bool { return strings.Contains(line, "123456789") }) {
			s.t.Errorf("no word of the colleague's rate in %q", status.Afterwards)
		}
	})
}
