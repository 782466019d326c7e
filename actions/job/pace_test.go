package job_test

import (
	"slices"
	"testing"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/actions/job/progress"
	"ballast/broker"
	"ballast/cluster"
)

func oneLongMove() broker.Config { return holding(topic("t", 60*mib, []int32{1, 2})) }

func throttleTo(rate int64) job.Order { return job.Order{Throttle: cluster.Known(rate)} }

// slowBroker3 sets a rate of 20 KiB/s as someone else would, and waits until the job tells of it.
func slowBroker3(s *sim, r *run) *job.Status {
	s.set(cluster.BrokerResource(3), cluster.FollowerRateKey, "20480")
	return r.until("the notice", func(st *job.Status) bool { return st.ThrottleInForce != nil })
}

func TestAJobsEarlierRateIsNotToldAsAnotherThrottle(t *testing.T) {
	for pace, order := range map[string]job.Order{"faster": throttleTo(4 * mib), "off": throttleTo(0), "auto": {AutoThrottle: true}} {
		for when, interrupted := range map[string]bool{"running": false, "interrupted": true} {
			t.Run(pace+" "+when, func(t *testing.T) {
				simulate(t, oneLongMove(), func(s *sim) {
					r := s.start(apply(part("t", 0), ids(1, 2, 3), paced(20*kib, 1)))
					r.copying()
					if interrupted {
						s.is(r.stop(), job.ErrInterrupted)
					}
					if s.order(order); interrupted {
						r = s.resume("")
					}
					r.succeed()
					for _, status := range r.statuses() {
						s.same("the throttle in force", status.ThrottleInForce, (*progress.Limit)(nil))
					}
				})
			})
		}
	}
}

func TestAnEarlierRateThatCannotBeReplacedIsTold(t *testing.T) {
	simulate(t, oneLongMove(), func(s *sim) {
		policy := altered{Cluster: s.client, alter: func(changes []cluster.SettingChange) error {
			if slices.ContainsFunc(changes, func(c cluster.SettingChange) bool { return c.Value == "4194304" }) {
				return cluster.ErrRejected
			}
			return nil
		}}
		r := s.drive(s.begin(s.plan(apply(part("t", 0), ids(1, 2, 3), paced(20*kib, 1)))), policy)
		r.copying()
		s.order(throttleTo(4 * mib))
		told := r.until("the notice", func(st *job.Status) bool { return st.ThrottleInForce != nil })
		s.same("the throttle in force", told.ThrottleInForce.BytesPerSecond, int64(20*kib))
	})
}

func TestSomeoneElsesRateIsToldUntilAnOrderReplacesIt(t *testing.T) {
	simulate(t, oneLongMove(), func(s *sim) {
		r := s.start(apply(part("t", 0), ids(1, 2, 3), paced(64*kib, 1)))
		r.copying()
		told := slowBroker3(s, r)
		s.same("the throttle in force", told.ThrottleInForce, &progress.Limit{BytesPerSecond: 20 * kib, Broker: 3, Source: cluster.FromBroker})
		s.order(throttleTo(4 * mib))
		r.succeed()
		for _, status := range r.statuses() {
			if status.Pace.Throttle == 4*mib {
				s.same("the throttle in force after the order", status.ThrottleInForce, (*progress.Limit)(nil))
			}
		}
	})
}

func TestACancelKeepsTheRateFromBeforeASwitchToAuto(t *testing.T) {
	for name, c := range map[string]struct {
		rate int64
		want []int64
	}{"fixed": {5 * mib, []int64{5 * mib}}, "off": {0, nil}} {
		t.Run(name, func(t *testing.T) {
			config := holding(topic("t", 900*mib, []int32{1}))
			config.Topics[0].Configs[cluster.MinISRKey] = "1"
			simulate(t, config, func(s *sim) {
				plan := s.plan(apply(part("t", 0), ids(1, 2), paced(c.rate, 1)))
				s.ok(s.brokers.Slow(2))
				r := s.drive(s.begin(plan), s.client)
				r.moving()
				s.is(r.stop(), job.ErrInterrupted)
				s.ok(s.brokers.Stop(1)) // so that the cancel has to wait
				s.alter(cluster.BrokerResource(2), cluster.LeaderRateKey, cluster.Delete, "")
				s.alter(cluster.BrokerResource(2), cluster.FollowerRateKey, cluster.Delete, "")
				s.until("the leader's loss", func() bool { return s.partition(part("t", 0)).Leaderless() })

				s.order(job.Order{AutoThrottle: true})
				recorder := &rateRecorder{Cluster: s.client}
				r = s.drive(s.begin(s.plan(s.undo("", actions.Cancel))), recorder)
				since := r.until("the wait", func(st *job.Status) bool { return len(st.Stalls) > 0 }).Updated
				r.until("a long wait", func(st *job.Status) bool { return st.Updated.Sub(since).Seconds() > 10 })
				s.ok(s.brokers.Start(1))
				r.succeed()
				s.same("the rates", slices.Compact(recorder.rates), c.want)
			})
		})
	}
}

func TestAnOrderToAnInterruptedJobReplacesSomeoneElsesRate(t *testing.T) {
	simulate(t, oneLongMove(), func(s *sim) {
		r := s.start(apply(part("t", 0), ids(1, 2, 3), paced(64*kib, 1)))
		r.copying()
		slowBroker3(s, r)
		s.is(r.stop(), job.ErrInterrupted)
		s.order(throttleTo(mib))
		r = s.resume("")
		s.until("the ordered rate", func() bool { return s.read().Broker(3).FollowerRate == mib })
		r.succeed()
		s.same("settings", s.settings(), map[string]string{"broker 3 " + cluster.FollowerRateKey: "20480"})
	})
}

func TestAnOrderThatWasAppliedDoesNotReplaceALaterRateAfterAResume(t *testing.T) {
	simulate(t, oneLongMove(), func(s *sim) {
		r := s.start(apply(part("t", 0), ids(1, 2, 3), paced(64*kib, 1)))
		r.copying()
		s.order(throttleTo(128 * kib))
		s.until("the ordered rate", func() bool { return s.read().Broker(3).FollowerRate == 128*kib })
		slowBroker3(s, r)
		s.is(r.stop(), job.ErrInterrupted)
		told := s.resume("").until("the notice", func(st *job.Status) bool { return st.ThrottleInForce != nil })
		s.same("the throttle in force", told.ThrottleInForce.BytesPerSecond, int64(20*kib))
	})
}

func TestAnOrderReachesABrokerThatWasDownAndLeavesLaterRatesElsewhere(t *testing.T) {
	simulate(t, oneLongMove(), func(s *sim) {
		r := s.start(apply(part("t", 0), ids(1, 2, 3), paced(64*kib, 1)))
		r.copying()
		slowBroker3(s, r)
		s.ok(s.brokers.Stop(3))
		r.until("the stall", func(st *job.Status) bool { return len(st.Stalls) > 0 })
		s.order(throttleTo(mib))
		s.until("the ordered rate", func() bool { return s.read().Broker(2).FollowerRate == mib })
		s.set(cluster.BrokerResource(1), cluster.LeaderRateKey, "524288")
		s.is(r.stop(), job.ErrInterrupted)

		s.ok(s.brokers.Start(3))
		r = s.resume("")
		s.until("the ordered rate on broker 3", func() bool { return s.read().Broker(3).FollowerRate == mib })
		s.same("the later rate", s.read().Broker(1).LeaderRate, int64(512*kib))

		s.set(cluster.BrokerResource(3), cluster.FollowerRateKey, "409600")
		r.until("the newest rate", func(st *job.Status) bool {
			return st.ThrottleInForce != nil && st.ThrottleInForce.BytesPerSecond == 400*kib
		})
		r.succeed()
		s.same("settings", s.settings(), map[string]string{
			"broker 1 " + cluster.LeaderRateKey:   "524288",
			"broker 3 " + cluster.FollowerRateKey: "409600",
		})
	})
}
