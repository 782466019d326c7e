package redpanda_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster"
	"ballast/cluster/redpanda/internal/standin"
)

func TestDecommissionShowsProgressAndLeavesTheRateAlone(t *testing.T) {
	everywhere(t, standin.Config{Auth: true}, func(c *sim) {
		t, o := c.t, c.operator(login("admin")...)
		equal(t, "an estimate", o.plan(onBroker(actions.Decommission, 4)).Preview.Estimate, true)
		j := o.begin(onBroker(actions.Decommission, 4))
		o.await(j, "progress", func(s *job.Status) bool {
			return s.Share() > 0 && s.Share() < 1 && s.Partitions.Open > 0 && s.Partitions.Waiting > 0
		})
		wantError(t, o.Send(t.Context(), j.ID(), job.Order{Paused: cluster.Known(true)}), job.ErrRefused, "")
		o.finish(j)
		equal(t, "membership", c.Membership(4), "removed")
		equal(t, "changes", strings.Join(c.Changes(), "; "), "PUT /v1/brokers/4/decommission")
	})
}

func TestDecommissionThroughOneAddress(t *testing.T) {
	everywhere(t, standin.Config{}, func(c *sim) {
		c.operator(c.only(2)).run(onBroker(actions.Decommission, 4))
		equal(c.t, "membership", c.Membership(4), "removed")
	})
}

func TestDecommissionOfTwoBrokersEnds(t *testing.T) {
	everywhere(t, standin.Config{}, func(c *sim) {
		c.operator().run(onBroker(actions.Decommission, 1, 4)) // the first address goes first
		equal(c.t, "memberships", c.Membership(1)+" "+c.Membership(4), "removed removed")
	})
}

func TestDecommissionOfABrokerThatIsDeadOrHung(t *testing.T) {
	for name, lose := range map[string]func(*standin.Cluster, int32){"dead": (*standin.Cluster).Stop, "hung": (*standin.Cluster).Hang} {
		t.Run(name, func(t *testing.T) {
			everywhere(t, standin.Config{}, func(c *sim) {
				lose(c.Cluster, 4)
				c.settle()
				c.operator().run(onBroker(actions.Decommission, 4).Take(actions.OfferForce))
				equal(c.t, "membership", c.Membership(4), "removed")
			})
		})
	}
}

func TestStuckDrainIsNamedAndCanBeCancelled(t *testing.T) {
	everywhere(t, standin.Config{}, func(c *sim) {
		c.RefusePlacement("partition memory limit reached")
		o := c.operator()
		j := o.begin(onBroker(actions.Decommission, 4))
		named := map[standin.Release]string{standin.Old: "orders:0", standin.New: "partition memory limit reached"}[c.cfg.Release]
		o.await(j, "the stall", func(s *job.Status) bool { return strings.Contains(fmt.Sprint(s.Stalls), named) })
		equal(c.t, "time left known", j.Status().Left.Known, false)
		o.run(o.cancelOf(j))
		equal(c.t, "membership", c.Membership(4), "active")
	})
}

func TestRecommissionUndoesAnotherToolsDrain(t *testing.T) {
	everywhere(t, standin.Config{}, func(c *sim) {
		c.Set(cluster.RecoveryRateKey, int64(4))
		before := fmt.Sprint(c.Placements())
		check(c.t, c.client().Drain(c.t.Context(), 4))
		time.Sleep(time.Second)
		c.operator().run(onBroker(actions.Recommission, 4))
		equal(c.t, "membership", c.Membership(4), "active")
		equal(c.t, "placements", fmt.Sprint(c.Placements()), before)
	})
}

func TestImpossibleRequestsAreRefusedBeforeAnyChange(t *testing.T) {
	onBothReleases(t, standin.Config{Disk: 1300 * mib}, func(c *sim) {
		c.Set("storage_min_free_bytes", 10*mib)
		o := c.operator()
		replaced, shifted := onBroker(actions.Decommission, 4), scale(5)
		replaced.ReplaceWith, shifted.Strategy = []cluster.BrokerID{5}, "shift"
		o.refuses(onBroker(actions.Decommission, 3, 4, 5), "kafka_internal/id_allocator")
		o.refuses(onBroker(actions.Decommission, 4, 5), "disk")
		o.refuses(onBroker(actions.Decommission, 9), "9")
		o.refuses(replaced, "Redpanda")
		o.refuses(shifted, "Redpanda")
		o.refuses(scale(4), "odd")
		o.refuses(scale(7), "7")
		o.refuses(actions.Request{Kind: actions.Configure, Settings: []cluster.SettingChange{actions.MinISRChange("orders", 2)}}, "majority")
		equal(c.t, "changes", len(c.Changes()), 0)
	})
}

func TestRFGoesUpAndDown(t *testing.T) {
	everywhere(t, standin.Config{}, func(c *sim) {
		for _, rf := range []int{5, 3} {
			c.operator().run(scale(rf))
			for name, p := range c.Placements() {
				if strings.Contains(name, "orders") && (len(p.Replicas) != rf || p.Moving) {
					c.t.Errorf("at RF %d, %s is %+v", rf, name, p)
				}
			}
		}
	})
}

func TestScaleThroughABrokerThatTrailsWaitsForTheMoves(t *testing.T) {
	everywhere(t, standin.Config{}, func(c *sim) {
		c.Set(cluster.RecoveryRateKey, int64(50*mib))
		c.operator(c.only(2)).run(scale(5))
		equal(c.t, "scaled", fmt.Sprint(len(c.placement(orders2).Replicas), c.placement(orders2).Moving), "5 false")
	})
}

func TestElectTransfersLeadership(t *testing.T) {
	everywhere(t, standin.Config{}, func(c *sim) {
		check(c.t, c.client().TransferLeader(c.t.Context(), orders2, 1))
		c.settle()
		c.operator().run(onBroker(actions.Elect))
		equal(c.t, "leader", c.placement(orders2).Leader, 4)
	})
}

func TestChosenThrottleSetsTheRecoveryRateAndPutsItBack(t *testing.T) {
	for name, earlier := range map[string]int64{"the default": standin.DefaultRate, "an operator's own": 70 * mib} {
		t.Run(name, func(t *testing.T) {
			everywhere(t, standin.Config{}, func(c *sim) {
				if earlier != standin.DefaultRate {
					c.Set(cluster.RecoveryRateKey, earlier)
				}
				before, o := fmt.Sprint(c.RecoveryRate()), c.operator()
				request := onBroker(actions.Decommission, 4)
				request.Pace.Throttle, request.Pace.ThrottleChosen = 80*mib, true
				j := o.begin(request)
				c.until("the drain", func() bool { return c.Membership(4) == "draining" })
				rate, _ := c.RecoveryRate()
				equal(c.t, "rate during the drain", rate, 80*mib)
				o.finish(j)
				equal(c.t, "rate afterwards", fmt.Sprint(c.RecoveryRate()), before)
			})
		})
	}
}

func TestNextJobPutsBackTheRateThatAnEarlierOneLeft(t *testing.T) {
	simulate(t, standin.Config{}, func(c *sim) {
		throttled := func(rf int, rate int64) actions.Request {
			request := scale(rf)
			request.Pace.Throttle, request.Pace.ThrottleChosen = rate, true
			return request
		}
		o := c.operator()
		j := o.begin(throttled(5, 80*mib))
		c.until("the moves", func() bool { return c.placement(orders0).Moving })
		c.Fail("/v1/cluster_config", 403)
		o.finish(j)
		equal(c.t, "unrestored settings", len(j.Status().Unrestored), 1)
		c.Fail("/v1/cluster_config", 0)
		o.run(throttled(3, 90*mib))
		equal(c.t, "the recovery rate", fmt.Sprint(c.RecoveryRate()), fmt.Sprint(standin.DefaultRate, false))
	})
}

func TestReadOnlySessionPlansButCannotStart(t *testing.T) {
	simulate(t, standin.Config{}, func(c *sim) {
		conn := c.connection()
		conn.ReadOnly = true
		o := c.operatorOn(conn)
		for _, request := range []actions.Request{onBroker(actions.Decommission, 4), onBroker(actions.Demote, 4), scale(5)} {
			_, err := o.Start(c.t.Context(), o.plan(request))
			wantError(c.t, err, cluster.ErrReadOnly, "")
		}
		equal(c.t, "changes", len(c.Changes()), 0)
	})
}

func TestWithoutTheAdminAPIItsOperationsAreRefused(t *testing.T) {
	everywhere(t, standin.Config{}, func(c *sim) {
		o := c.operator("admin.hosts=")
		for _, request := range []actions.Request{onBroker(actions.Decommission, 4), onBroker(actions.Demote, 4), onBroker(actions.Elect)} {
			o.refuses(request, "--admin-api")
		}
		equal(c.t, "changes", len(c.Changes()), 0)
		o.run(actions.Request{Kind: actions.CreateTopic, NewTopic: cluster.NewTopic{Name: "fresh", Partitions: 1, RF: 3}})
		equal(c.t, "replicas of a new topic", len(c.Placements()["kafka/fresh/0"].Replicas), 3)
		o.run(scale(5))
		equal(c.t, "scaled", fmt.Sprint(len(c.placement(orders2).Replicas), c.placement(orders2).Moving), "5 false")
	})
}

func TestApplyMovesAReplica(t *testing.T) {
	everywhere(t, standin.Config{}, func(c *sim) {
		request := onBroker(actions.Apply)
		request.Assignments = []cluster.Assignment{{PartitionID: orders0, Replicas: []cluster.BrokerID{1, 2, 3}}}
		c.operator().run(request)
		equal(c.t, "placement", fmt.Sprint(c.placement(orders0)), "{1 [1 2 3] false}")
		equal(c.t, "changes", strings.Join(c.Changes(), "; "), "AlterPartitionAssignments")
	})
}
