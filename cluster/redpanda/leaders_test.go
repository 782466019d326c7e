package redpanda_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster"
	"ballast/cluster/redpanda/internal/standin"
)

func (c *sim) leads(id int32) (partitions int) {
	for _, p := range c.Placements() {
		if p.Leader == id {
			partitions++
		}
	}
	return partitions
}

func elect(partitions ...cluster.PartitionID) actions.Request {
	return actions.Request{Kind: actions.Elect, Select: actions.Selection{Partitions: partitions}, Pace: actions.DefaultPace()}
}

func TestDemoteWaitsUntilLeadershipHasLeft(t *testing.T) {
	everywhere(t, standin.Config{}, func(c *sim) {
		t := c.t
		c.AddTopic("led", mib, slices.Repeat([][]int32{{4, 5, 1}}, 8)...)
		c.AddTopic("lone", mib, []int32{4})
		o := c.operator()
		o.says(onBroker(actions.Demote, 4), actions.Warn, "lone:0")
		j := o.begin(onBroker(actions.Demote, 4))
		o.await(j, "progress", func(s *job.Status) bool { return s.Partitions.Done > 0 && s.Partitions.Done < s.Partitions.Total })
		o.finish(j)
		equal(t, "partitions led, the one without a follower among them", c.leads(4), 1)
		o.refuses(onBroker(actions.Demote, 2), "maintenance")
		o.run(onBroker(actions.Promote, 4))
		equal(t, "in maintenance", c.InMaintenance(4), false)
	})
}

func TestDemoteDoesNotTrustTheReportOfAnEarlierOne(t *testing.T) {
	onBothReleases(t, standin.Config{}, func(c *sim) {
		o := c.operator()
		o.run(onBroker(actions.Demote, 4))
		o.run(onBroker(actions.Promote, 4))
		check(c.t, c.client().TransferLeader(c.t.Context(), orders2, 4))
		o.run(onBroker(actions.Demote, 4))
		equal(c.t, "partitions led", c.leads(4), 0)
	})
}

func TestDemoteThatCannotHandOverSaysSoAndGoesOn(t *testing.T) {
	onBothReleases(t, standin.Config{}, func(c *sim) {
		o := c.operator()
		c.Lag("orders", 2, 5)
		c.Lag("orders", 2, 1)
		j := o.begin(onBroker(actions.Demote, 4))
		o.await(j, "the stall", func(s *job.Status) bool { return strings.Contains(fmt.Sprint(s.Stalls), "orders:2") })
		equal(c.t, "a second demote would wait too", o.plan(onBroker(actions.Demote, 4)).Idle(), false)
		c.CatchUp("orders", 2)
		o.finish(j)
		equal(c.t, "partitions led", c.leads(4), 0)
	})
}

func TestCancelOfADemoteEndsTheMaintenance(t *testing.T) {
	everywhere(t, standin.Config{}, func(c *sim) {
		o := c.operator()
		j := o.begin(onBroker(actions.Demote, 4))
		c.until("the maintenance", func() bool { return c.InMaintenance(4) })
		o.run(o.cancelOf(j))
		equal(c.t, "in maintenance", c.InMaintenance(4), false)
	})
}

func TestDemoteThatAnotherToolEndsFails(t *testing.T) {
	onBothReleases(t, standin.Config{}, func(c *sim) {
		o := c.operator()
		j := o.begin(onBroker(actions.Demote, 4))
		c.until("the maintenance", func() bool { return c.InMaintenance(4) })
		check(c.t, c.client().SetMaintenance(c.t.Context(), 4, false))
		wantError(c.t, o.awaitEnd(j), cluster.ErrRejected, "no longer in maintenance")
	})
}

func TestDemoteOfABrokerThatIsDownEnds(t *testing.T) {
	onBothReleases(t, standin.Config{}, func(c *sim) {
		c.Stop(4)
		c.settle()
		c.operator().run(onBroker(actions.Demote, 4))
		equal(c.t, "in maintenance", c.InMaintenance(4), true)
	})
}

func TestDrainingBrokerStillHoldsTheMaintenanceSlot(t *testing.T) {
	everywhere(t, standin.Config{}, func(c *sim) {
		c.RefusePlacement("no room")
		client, o := c.client(), c.operator()
		check(c.t, client.SetMaintenance(c.t.Context(), 4, true))
		check(c.t, client.Drain(c.t.Context(), 4))
		o.refuses(onBroker(actions.Demote, 2), "maintenance")
		o.run(onBroker(actions.Promote, 4))
		equal(c.t, "in maintenance", c.InMaintenance(4), false)
		equal(c.t, "membership", c.Membership(4), "draining")
	})
}

func TestChosenReplicaIsMadeTheLeader(t *testing.T) {
	everywhere(t, standin.Config{}, func(c *sim) {
		o, request := c.operator(), elect(orders0)
		request.Leader = cluster.Known[cluster.BrokerID](3)
		o.refuses(request, "orders:0")
		request.Leader.Value = 4
		o.run(request)
		equal(c.t, "placement", fmt.Sprint(c.placement(orders0)), "{4 [1 2 4] false}")
		equal(c.t, "nothing is left to do", o.plan(request).Idle(), true)
	})
}

func TestElectRespectsLeaderPinning(t *testing.T) {
	simulate(t, standin.Config{}, func(c *sim) {
		c.Pin("orders", "racks:b")
		check(c.t, c.client().TransferLeader(c.t.Context(), orders0, 2)) // off its first replica, into rack b
		o, chosen := c.operator(), elect(orders0)
		equal(c.t, "idle", o.says(elect(), actions.Note, "pinned").Idle(), true)
		chosen.Leader = cluster.Known[cluster.BrokerID](1)
		o.refuses(chosen, "pinned")
	})
}

func TestLostMajorityIsRecoveredOnlyWithConsent(t *testing.T) {
	everywhere(t, standin.Config{}, func(c *sim) {
		t, request := c.t, elect(orders0)
		c.AddTopic("other", mib, []int32{1, 2, 3})
		c.Stop(1)
		c.Stop(2)
		c.settle()
		o := c.operator()
		request.Unclean = true
		o.refuses(request, "data-loss")
		equal(t, "changes", len(c.Changes()), 0)

		request = request.Accepting(actions.DataLoss)
		plan := o.plan(request)
		equal(t, "to type", plan.TypeToConfirm, "orders")
		equal(t, "survivors", fmt.Sprint(plan.Preview.Survivors), fmt.Sprint([]actions.Survivor{{PartitionID: orders0, Broker: 4, LogEnd: cluster.Known[int64](400 << 10), Chosen: true}}))
		o.run(request)
		equal(t, "leader", c.placement(orders0).Leader, 4)
		equal(t, "leader of a topic that was not named", c.placement(cluster.PartitionID{Topic: "other"}).Leader, -1)
	})
}

func TestRecoveryThatNeverBringsALeaderIsNotDone(t *testing.T) {
	simulate(t, standin.Config{Controller: 3}, func(c *sim) {
		c.Stop(1)
		c.Stop(2)
		c.Fill(5, mib) // too full to take a replica
		c.settle()
		o, request := c.operator(), elect(orders0).Accepting(actions.DataLoss)
		request.Unclean = true
		j := o.begin(request)
		o.await(j, "the stall", func(s *job.Status) bool { return len(s.Stalls) > 0 })
		o.refuses(o.cancelOf(j), "cannot undo")
		wantError(c.t, o.awaitEnd(j), job.ErrIncomplete, "")
	})
}

// The server answers 503 to a repeat of a recovery that it has yet to carry out.
func TestRecoveryWhoseAnswerWasLostIsGivenUpToo(t *testing.T) {
	if underRace() {
		t.Skip("five minutes of retries take too long under the race detector")
	}
	simulate(t, standin.Config{Controller: 3}, func(c *sim) {
		c.Stop(1)
		c.Stop(2)
		c.Fill(5, mib)
		c.settle()
		o, request := c.operator(), elect(orders0).Accepting(actions.DataLoss)
		request.Unclean = true
		c.LoseAnswers(1)
		wantError(c.t, o.awaitEnd(o.begin(request)), job.ErrIncomplete, "")
	})
}

func TestPausedRecoveryIsNotAskedFor(t *testing.T) {
	simulate(t, standin.Config{Controller: 3}, func(c *sim) {
		const offer = "/v1/partitions/majority_lost"
		c.Stop(1)
		c.Stop(2)
		c.settle()
		o, request := c.operator(), elect(orders0).Accepting(actions.DataLoss)
		request.Unclean = true
		c.Fail(offer, 503)
		j := o.begin(request)
		o.await(j, "the stall", func(s *job.Status) bool { return len(s.Stalls) > 0 })
		check(c.t, o.Send(c.t.Context(), j.ID(), job.Order{Paused: cluster.Known(true)}))
		o.await(j, "the pause", func(s *job.Status) bool { return s.State == job.Paused })
		c.Fail(offer, 0)
		c.settle()
		equal(c.t, "changes while paused", len(c.Changes()), 0)
		check(c.t, o.Send(c.t.Context(), j.ID(), job.Order{Paused: cluster.Known(false)}))
		o.finish(j)
	})
}

func TestRecoveryIsRefusedWhereItCannotHelp(t *testing.T) {
	request := elect(orders0).Accepting(actions.DataLoss)
	request.Unclean = true
	for words, hurt := range map[string]func(*sim){
		"disabled":       func(c *sim) { c.Disable("orders", 0) },
		"recovery mode":  func(c *sim) { c.Stop(1); c.RestartInRecoveryMode(2) },
		"has a majority": func(c *sim) { c.DropLeader("orders", 0, time.Hour) },
		"replace": func(c *sim) {
			c.RefusePlacement("no room")
			check(c.t, c.client().Drain(c.t.Context(), 5))
			c.Stop(1)
			c.Stop(2)
		},
	} {
		t.Run(words, func(t *testing.T) {
			onBothReleases(t, standin.Config{Controller: 3}, func(c *sim) {
				hurt(c)
				c.settle()
				c.operator().refuses(request, words)
			})
		})
	}
}
