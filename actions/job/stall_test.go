package job_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"ballast/actions/job"
	"ballast/actions/job/progress"
	"ballast/broker"
	"ballast/cluster"
)

// Each case moves t:0 off broker 3 and onto broker 4, breaks something in mid-copy, and then mends it.
func TestStallsAreNamedWithinThreePolls(t *testing.T) {
	var writes *writer
	for _, c := range []struct {
		cause         progress.Cause
		broker        cluster.BrokerID
		from          []int32
		to            []cluster.BrokerID
		provoke, mend func(*sim)
	}{
		{
			progress.NoController, cluster.NoBroker, []int32{1, 2, 3}, ids(1, 2, 4),
			func(s *sim) { s.ok(s.brokers.StopController()) }, func(s *sim) { s.ok(s.brokers.MoveController(2)) },
		},
		{
			progress.NoLeader, cluster.NoBroker, []int32{3}, ids(4),
			func(s *sim) { s.ok(s.brokers.Stop(3)) }, func(s *sim) { s.ok(s.brokers.Start(3)) },
		},
		{
			progress.TargetDown, 4, []int32{1, 2, 3}, ids(1, 2, 4),
			func(s *sim) { s.ok(s.brokers.Stop(4)) }, func(s *sim) { s.ok(s.brokers.Start(4)) },
		},
		{
			progress.ThrottleTooLow, 1, []int32{1, 2, 3}, ids(1, 2, 4),
			func(s *sim) { writes = s.write([]cluster.PartitionID{part("t", 0)}, 100*time.Millisecond, 200*kib) },
			func(s *sim) { s.order(job.Order{Throttle: cluster.Known[int64](50 * mib)}); s.t.Cleanup(writes.stop) },
		},
		{
			progress.DiskFull, 4, []int32{1, 2, 3}, ids(1, 2, 4),
			func(s *sim) {
				s.reassign(part("filler", 0), 4)
				s.until("the filler", func() bool { return s.partition(part("filler", 0)).Move == nil })
			},
			func(s *sim) { s.ok(s.remove("filler")) },
		},
		{
			progress.KeptOutOfSync, 2, []int32{1, 2, 3, 5}, ids(1, 2, 4),
			func(s *sim) { s.ok(s.brokers.Stop(2)) }, func(s *sim) { s.ok(s.brokers.Start(2)) },
		},
	} {
		t.Run(string(c.cause), func(t *testing.T) {
			config := holding(topic("t", 40*mib, c.from), topic("filler", 80*mib, []int32{5}))
			config.Nodes, config.Settings = broker.Nodes(5), map[string]string{"min.insync.replicas": "1"}
			config.Nodes[3].Disk = 100 * mib
			if c.cause == progress.ThrottleTooLow {
				config.Nodes[3].Disk = 0
			}
			simulate(t, config, func(s *sim) {
				r := s.start(apply(part("t", 0), c.to, paced(mib, 50)))
				r.until("a time left", func(st *job.Status) bool { return st.Left.Known })
				c.provoke(s)
				visible := time.Now()
				stall := r.stalled(c.cause)
				if took := time.Since(visible); took > 3*time.Second || stall.Broker != c.broker || stall.Count != 1 {
					s.t.Errorf("named after %v as %+v", took, stall)
				}
				time.Sleep(8 * time.Second)
				if move := r.Status().Moves[0]; move.Left.Known || r.Status().Left.Known {
					s.t.Errorf("a stalled move has a time left: %+v", move)
				}
				c.mend(s)
				r.succeed()
				s.same("replicas", s.partition(part("t", 0)).Replicas, c.to)
			})
		})
	}
}

func TestProgressIsMeasured(t *testing.T) {
	simulate(t, holding(topic("t", 120*mib, []int32{1, 2, 3})), func(s *sim) {
		r := s.start(apply(part("t", 0), ids(1, 2, 4), paced(2*mib, 50)))
		time.Sleep(30 * time.Second)
		midway := r.Status()
		r.succeed()
		took := r.Status().Ended.Sub(midway.Updated)
		for what, a := range map[string]progress.Amount{"job": midway.Amount, "move": midway.Moves[0].Amount} {
			if rate := float64(a.Rate.Value) / mib; rate < 1.6 || rate > 2.4 || (a.Left.Value-took).Abs() > took/4 || a.Total.Value < 119*mib {
				s.t.Errorf("the %s showed %+v, and took another %v", what, a, took)
			}
		}
		var copied int64
		for _, st := range r.statuses() {
			if len(st.Stalls) > 0 || st.Copied.Value < copied {
				s.t.Fatalf("after %d bytes: %+v", copied, st)
			}
			copied = st.Copied.Value
		}
	})
}

func TestTimeLeftIsThatOfTheSlowestTarget(t *testing.T) {
	simulate(t, holding(topic("long", 100*mib, []int32{1, 2}), topic("short", 20*mib, []int32{2, 1})), func(s *sim) {
		request := apply(part("long", 0), ids(1, 2, 4), paced(2*mib, 50))
		request.Assignments = append(request.Assignments, cluster.Assignment{PartitionID: part("short", 0), Replicas: ids(2, 1, 5)})
		r := s.start(request)
		time.Sleep(8500 * time.Millisecond)
		early := r.Status()
		if took := r.succeed().Ended.Sub(early.Updated); (early.Left.Value - took).Abs() > took/4 {
			s.t.Errorf("it showed %v left, and took another %v", early.Left.Value, took)
		}
	})
}

func TestMeterFollowsAnotherToolsMove(t *testing.T) {
	simulate(t, holding(topic("t", 60*mib, []int32{1, 2, 3})), func(s *sim) {
		s.set(cluster.TopicResource("t"), cluster.FollowerThrottledKey, "*")
		s.set(cluster.BrokerResource(4), cluster.FollowerRateKey, "1048576")
		s.reassign(part("t", 0), 1, 2, 4)
		var meter progress.Meter
		watch := func(polls int) (report progress.Report) {
			for range polls {
				time.Sleep(2 * time.Second)
				report = meter.Observe(must(s.client.Read(context.Background(), cluster.Query{Want: progress.Wants})))
			}
			return report
		}
		if report := watch(8); len(report.Moves) != 1 || !report.Left.Known || !report.Moves[0].Left.Known || len(report.Stalls) > 0 {
			s.t.Fatalf("while it gains: %+v", report)
		}
		s.ok(s.brokers.Slow(4))
		if report := watch(4); report.Left.Known || report.Moves[0].Left.Known {
			s.t.Fatalf("once it stands still: %+v", report)
		}
		if report := watch(10); len(report.Stalls) != 1 || !strings.Contains(report.Stalls[0].Summary, "not come closer") {
			s.t.Fatalf("when that lasts: %+v", report)
		}
	})
}
