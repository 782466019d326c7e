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

func TestProtectedTopicIsLeftOutOfAScale(t *testing.T) {
	everywhere(t, standin.Config{}, func(c *sim) {
		c.AddTopic("_schemas", mib, []int32{1})
		c.AddTopic("later", mib, []int32{2})
		o, request := c.operator(), scale(3)
		request.Select = actions.Selection{Topics: []string{"_schemas"}}
		o.refuses(request, "kafka_nodelete_topics")
		request.Select = actions.Selection{Topics: []string{hidden0.Topic}}
		request.RF = 5
		o.refuses(request, hidden0.Topic)
		request.Select, request.RF = actions.Selection{All: true}, 3
		o.says(request, actions.Note, "_schemas")
		o.run(request)
		equal(c.t, "replicas of a later topic", len(c.placement(cluster.PartitionID{Topic: "later"}).Replicas), 3)
	})
}

func TestAuditDoesNotAdviseScalingAProtectedTopic(t *testing.T) {
	simulate(t, standin.Config{}, func(c *sim) {
		c.AddTopic("_schemas", mib, []int32{1})
		findings := fmt.Sprintf("%+v", actions.Audit(c.read(c.client()), actions.History{}))
		if !strings.Contains(findings, "_schemas") || strings.Contains(findings, "scale --rf") {
			c.t.Errorf("findings = %s", findings)
		}
	})
}

func TestTopicThatWouldGetADefaultRFOfOneIsWarnedOf(t *testing.T) {
	request := actions.Request{Kind: actions.CreateTopic, NewTopic: cluster.NewTopic{Name: "fresh"}}
	simulate(t, standin.Config{Auth: true}, func(c *sim) {
		c.operator(login("admin")...).says(request, actions.Warn, "single-copy")
		c.operator(login("reader")...).says(request, actions.Warn, "could not be read")
		c.Set("default_topic_replications", 3)
		if checks := fmt.Sprint(c.operator(login("admin")...).plan(request).Checks); strings.Contains(checks, "single-copy") {
			c.t.Errorf("checks = %s", checks)
		}
	})
}

func TestCancelOfAScaleCancelsItsMoves(t *testing.T) {
	everywhere(t, standin.Config{}, func(c *sim) {
		c.Set(cluster.RecoveryRateKey, int64(mib))
		before, o := fmt.Sprint(c.Placements()), c.operator()
		j := o.begin(scale(5))
		o.await(j, "the moves", func(s *job.Status) bool { return s.Partitions.Open == 3 })
		o.run(o.cancelOf(j))
		equal(c.t, "placements", fmt.Sprint(c.Placements()), before)
		equal(c.t, "state", j.Status().State, job.Cancelled)
	})
}

func TestScaleThatRedpandaWouldIgnoreIsRefused(t *testing.T) {
	simulate(t, standin.Config{}, func(c *sim) {
		c.AddTopic("mixed", mib, []int32{1, 2, 3}, []int32{1})
		request := scale(3)
		request.Select.Topics = []string{"mixed"}
		c.operator().refuses(request, "partition 0")
	})
}

func TestMoveThatKeepsADeadReplicaIsRefusedOrWaits(t *testing.T) {
	simulate(t, standin.Config{}, func(c *sim) {
		o, request := c.operator(), onBroker(actions.Apply)
		request.Assignments = []cluster.Assignment{{PartitionID: orders0, Replicas: []cluster.BrokerID{1, 2, 3}}}
		j := o.begin(request)
		c.Stop(2)
		o.Close()
		_ = o.awaitEnd(j) // interrupted, at once
		c.settle()
		o.open()
		c.operator().refuses(request, "broker 2")
		j, err := o.Resume(c.t.Context(), j.ID())
		check(c.t, err)
		time.Sleep(20 * time.Second)
		c.Restart(2)
		o.finish(j)
		equal(c.t, "requests", len(c.Changes()), 1)
	})
}

func TestDrainThatWouldHangIsRefused(t *testing.T) {
	for words, hurt := range map[string]func(*sim){
		"rpk cluster partitions enable": func(c *sim) { c.Disable("orders", 0) },
		"recovery mode":                 func(c *sim) { c.RestartInRecoveryMode(1) },
		"internal partitions":           func(c *sim) { c.Fail("/v1/cluster/partitions", 500) },
	} {
		t.Run(words, func(t *testing.T) {
			onBothReleases(t, standin.Config{}, func(c *sim) {
				hurt(c)
				c.settle()
				c.operator().refuses(onBroker(actions.Decommission, 4), words)
			})
		})
	}
}

func TestDrainThatAnotherToolStopsEndsTheJob(t *testing.T) {
	onBothReleases(t, standin.Config{}, func(c *sim) {
		c.RefusePlacement("no room")
		o := c.operator()
		j := o.begin(onBroker(actions.Decommission, 4))
		c.until("the drain", func() bool { return c.Membership(4) == "draining" })
		check(c.t, c.client().Undrain(c.t.Context(), 4))
		wantError(c.t, o.awaitEnd(j), cluster.ErrRejected, "recommissioned")
	})
}

// crowd leaves brokers 4 and 5 with far fewer replicas than the others.
func (c *sim) crowd() { c.AddTopic("crowded", 100*mib, slices.Repeat([][]int32{{1, 2, 3}}, 6)...) }

func (c *sim) wantEven() {
	c.t.Helper()
	counts := make([]int, 5)
	for name, p := range c.Placements() {
		equal(c.t, name+" is moving", p.Moving, false)
		for _, id := range p.Replicas {
			counts[id-1]++
		}
	}
	if slices.Max(counts) > slices.Min(counts)+1 {
		c.t.Errorf("replicas by broker = %v", counts)
	}
}

func TestRebalanceIsTheBalancersRun(t *testing.T) {
	everywhere(t, standin.Config{}, func(c *sim) {
		c.crowd()
		o := c.operator()
		j := o.begin(onBroker(actions.Rebalance))
		o.await(j, "the moves", func(s *job.Status) bool { return s.Partitions.Open > 0 })
		o.refuses(o.cancelOf(j), "partition_autobalancing_mode")
		o.finish(j)
		c.wantEven()
	})
}

func TestRebalanceOutlastsANewControllerThatHasForgottenIt(t *testing.T) {
	onBothReleases(t, standin.Config{}, func(c *sim) {
		c.crowd()
		o := c.operator()
		j := o.begin(onBroker(actions.Rebalance))
		c.until("the request", func() bool { return len(c.Changes()) > 0 })
		time.Sleep(time.Second / 2)
		c.MoveController(2)
		o.finish(j)
		c.wantEven()
	})
}

func TestRebalanceCanBeCancelledOnceTheBalancerIsOff(t *testing.T) {
	everywhere(t, standin.Config{}, func(c *sim) {
		c.crowd()
		c.Set(cluster.RecoveryRateKey, int64(4))
		before, o := fmt.Sprint(c.Placements()), c.operator()
		j := o.begin(onBroker(actions.Rebalance))
		o.await(j, "the moves", func(s *job.Status) bool { return s.Partitions.Open > 0 })
		c.Set("partition_autobalancing_mode", "off")
		o.run(o.cancelOf(j))
		time.Sleep(time.Minute)
		equal(c.t, "placements", fmt.Sprint(c.Placements()), before)
	})
}

func TestRebalanceIsRefusedWhereTheBalancerCannotDoIt(t *testing.T) {
	simulate(t, standin.Config{}, func(c *sim) {
		o, leaders := c.operator(), onBroker(actions.Rebalance)
		leaders.LeadersOnly = true
		o.refuses(leaders, "enable_leader_balancer")
		o.refuses(onBroker(actions.Rebalance, 5), "Redpanda")
		c.Set("partition_autobalancing_mode", "off")
		o.refuses(onBroker(actions.Rebalance), "partition_autobalancing_mode")
		equal(c.t, "changes", len(c.Changes()), 0)
	})
}
