package redpanda_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster"
	"ballast/cluster/profile"
	"ballast/cluster/redpanda/internal/standin"
	"ballast/ui/session"
)

// operator goes through whole operations, as the console and the commands do.
type operator struct {
	*session.Session
	t *testing.T
	c *standin.Cluster
}

func operate(t *testing.T, c *standin.Cluster, conn *profile.Connection) operator {
	s, err := session.Open(conn, session.Options{StateDir: t.TempDir(), Interval: 20 * time.Millisecond})
	check(t, err)
	t.Cleanup(s.Close)
	return operator{s, t, c}
}

func onBroker(kind actions.Kind, ids ...cluster.BrokerID) actions.Request {
	return actions.Request{Kind: kind, Brokers: ids, Pace: actions.DefaultPace()}
}

func scale(rf int) actions.Request {
	return actions.Request{Kind: actions.Scale, RF: rf, Select: actions.Selection{Topics: []string{"orders"}}, Pace: actions.DefaultPace()}
}

func (o operator) plan(request actions.Request) *actions.Plan {
	o.t.Helper()
	plan, err := o.Prepare(o.t.Context(), request)
	check(o.t, err)
	return plan
}

func (o operator) begin(request actions.Request) *session.Job {
	o.t.Helper()
	plan := o.plan(request)
	if plan.Refused() || plan.Idle() {
		o.t.Fatalf("%s would do nothing: %+v", plan.Title, plan.Checks)
	}
	j, err := o.Start(o.t.Context(), plan)
	check(o.t, err)
	return j
}

func (o operator) await(j *session.Job, what string, holds func(*job.Status) bool) {
	o.t.Helper()
	for deadline := time.Now().Add(45 * time.Second); !holds(j.Status()); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			o.t.Fatalf("still waiting for %s: %+v", what, j.Status())
		}
	}
}

// finish lets the server work until the job ends.
func (o operator) finish(j *session.Job) {
	o.t.Helper()
	o.await(j, "the job to end", func(s *job.Status) bool {
		o.c.Step()
		return s.State.Ended()
	})
	check(o.t, j.Err())
}

func (o operator) awaitDraining(j *session.Job, id int32) {
	o.t.Helper()
	o.await(j, "the drain to begin", func(*job.Status) bool { return o.c.Membership(id) == "draining" })
}

func (o operator) refuses(request actions.Request, words string) {
	o.t.Helper()
	plan := o.plan(request)
	if !slices.ContainsFunc(plan.Checks, func(c actions.Check) bool {
		return c.Verdict == actions.Refuse && strings.Contains(fmt.Sprint(c), words)
	}) {
		o.t.Errorf("%s is not refused for %q: %+v", plan.Title, words, plan.Checks)
	}
	if _, err := o.Start(o.t.Context(), plan); !errors.Is(err, job.ErrRefused) {
		o.t.Errorf("starting %s: %v", plan.Title, err)
	}
}

func TestDecommissionShowsProgressAndLeavesTheRateAlone(t *testing.T) {
	c := start(t, standin.Config{Auth: true})
	o := operate(t, c, connection(t, c, login("admin")...))
	equal(t, "an estimate", o.plan(onBroker(actions.Decommission, 4)).Preview.Estimate, true)
	j := o.begin(onBroker(actions.Decommission, 4))
	o.await(j, "the queued replicas", func(s *job.Status) bool { return s.Partitions.Waiting == 4 && s.Total.Value > 0 })
	c.Step()
	c.Step()
	o.await(j, "progress", func(s *job.Status) bool { return s.Share() > 0 && s.Share() < 1 && s.Partitions.Open > 0 })
	wantError(t, o.Send(t.Context(), j.ID(), job.Order{Paused: cluster.Known(true)}), job.ErrRefused, "")
	o.finish(j)
	equal(t, "membership", c.Membership(4), "removed")
	equal(t, "changes", strings.Join(c.Changes(), "; "), "PUT /v1/brokers/4/decommission")
}

func TestDecommissionOfADeadBrokerOnASparseServer(t *testing.T) {
	c := start(t, standin.Config{Sparse: true})
	c.Stop(4)
	o := operate(t, c, connection(t, c))
	request := onBroker(actions.Decommission, 4)
	request.Force = true
	o.finish(o.begin(request))
	equal(t, "membership", c.Membership(4), "removed")
}

func TestStuckDrainIsNamedAndCanBeCancelled(t *testing.T) {
	c := start(t, standin.Config{})
	c.RefusePlacement("partition memory limit reached")
	o := operate(t, c, connection(t, c))
	j := o.begin(onBroker(actions.Decommission, 4))
	o.await(j, "the stall", func(s *job.Status) bool {
		c.Step()
		return strings.Contains(fmt.Sprint(s.Stalls), "partition memory limit reached")
	})
	equal(t, "time left known", j.Status().Left.Known, false)
	cancel, err := o.Undo(t.Context(), j.ID(), actions.Cancel)
	check(t, err)
	o.finish(o.begin(cancel))
	equal(t, "membership", c.Membership(4), "active")
}

func TestRecommissionUndoesAnotherToolsDrain(t *testing.T) {
	c := start(t, standin.Config{})
	before := fmt.Sprint(c.Placements())
	check(t, clientOf(t, connection(t, c)).Drain(t.Context(), 4))
	c.Step()
	o := operate(t, c, connection(t, c))
	check(t, o.begin(onBroker(actions.Recommission, 4)).Err())
	equal(t, "membership", c.Membership(4), "active")
	equal(t, "placements", fmt.Sprint(c.Placements()), before)
}

func TestImpossibleRequestsAreRefusedBeforeAnyChange(t *testing.T) {
	c := start(t, standin.Config{Disk: 1300 * mib})
	o := operate(t, c, connection(t, c))
	replaced, shifted, unclean := onBroker(actions.Decommission, 4), scale(5), scale(0)
	replaced.ReplaceWith, shifted.Strategy = []cluster.BrokerID{5}, "shift"
	unclean.Kind, unclean.Unclean, unclean.Select = actions.Elect, true, actions.Selection{Partitions: []cluster.PartitionID{orders0}}
	o.refuses(onBroker(actions.Decommission, 3, 4, 5), "kafka_internal/id_allocator")
	o.refuses(onBroker(actions.Decommission, 4, 5), "disk")
	o.refuses(onBroker(actions.Decommission, 9), "9")
	o.refuses(replaced, "Redpanda")
	o.refuses(shifted, "Redpanda")
	o.refuses(scale(4), "odd")
	o.refuses(scale(7), "7")
	o.refuses(unclean, "Redpanda")
	o.refuses(actions.Request{Kind: actions.Configure, Settings: []cluster.SettingChange{actions.MinISRChange("orders", 2)}}, "majority")
	equal(t, "changes", len(c.Changes()), 0)
}

func TestRFGoesUpAndDown(t *testing.T) {
	c := start(t, standin.Config{})
	o := operate(t, c, connection(t, c))
	for _, rf := range []int{5, 3} {
		o.finish(o.begin(scale(rf)))
		for name, p := range c.Placements() {
			if strings.Contains(name, "orders") && (len(p.Replicas) != rf || p.Moving) {
				t.Errorf("at RF %d, %s is %+v", rf, name, p)
			}
		}
	}
}

func TestElectTransfersLeadership(t *testing.T) {
	c := start(t, standin.Config{})
	led := cluster.PartitionID{Topic: "orders", Partition: 2}
	check(t, clientOf(t, connection(t, c)).TransferLeader(t.Context(), led, 1))
	o := operate(t, c, connection(t, c))
	o.finish(o.begin(onBroker(actions.Elect)))
	equal(t, "leader", c.Placements()["kafka/orders/2"].Leader, 4)
}

func TestDemoteAndPromoteUseMaintenanceMode(t *testing.T) {
	c := start(t, standin.Config{})
	o := operate(t, c, connection(t, c))
	o.finish(o.begin(onBroker(actions.Demote, 4)))
	equal(t, "membership", c.Membership(4), "maintenance")
	equal(t, "leader", c.Placements()["kafka/orders/2"].Leader, 5)
	o.refuses(onBroker(actions.Demote, 2), "maintenance")
	o.finish(o.begin(onBroker(actions.Promote, 4)))
	equal(t, "membership", c.Membership(4), "active")
}

func TestChosenThrottleSetsTheRecoveryRateAndPutsItBack(t *testing.T) {
	for name, earlier := range map[string]int64{"the default": standin.DefaultRate, "an operator's own": 7 * mib} {
		t.Run(name, func(t *testing.T) {
			c := start(t, standin.Config{})
			if earlier != standin.DefaultRate {
				c.Set(cluster.RecoveryRateKey, earlier)
			}
			before := fmt.Sprint(c.RecoveryRate())
			o := operate(t, c, connection(t, c))
			request := onBroker(actions.Decommission, 4)
			request.Pace.Throttle, request.Pace.ThrottleChosen = 80*mib, true
			j := o.begin(request)
			o.awaitDraining(j, 4)
			rate, _ := c.RecoveryRate()
			equal(t, "rate during the drain", rate, 80*mib)
			o.finish(j)
			equal(t, "rate afterwards", fmt.Sprint(c.RecoveryRate()), before)
		})
	}
}

func TestReadOnlySessionPlansButCannotStart(t *testing.T) {
	c := start(t, standin.Config{})
	conn := connection(t, c)
	conn.ReadOnly = true
	o := operate(t, c, conn)
	for _, request := range []actions.Request{onBroker(actions.Decommission, 4), onBroker(actions.Demote, 4), scale(5)} {
		_, err := o.Start(t.Context(), o.plan(request))
		wantError(t, err, cluster.ErrReadOnly, "")
	}
	equal(t, "changes", len(c.Changes()), 0)
}

func TestWithoutTheAdminAPIItsOperationsAreRefused(t *testing.T) {
	c := start(t, standin.Config{})
	o := operate(t, c, connection(t, c, "admin.hosts="))
	for _, kind := range []actions.Kind{actions.Decommission, actions.Demote} {
		o.refuses(onBroker(kind, 4), "--admin-api")
	}
	o.refuses(onBroker(actions.Elect), "--admin-api")
	equal(t, "changes", len(c.Changes()), 0)
	o.finish(o.begin(actions.Request{Kind: actions.CreateTopic, NewTopic: cluster.NewTopic{Name: "fresh", Partitions: 1, RF: 3}}))
	equal(t, "replicas of a new topic", len(c.Placements()["kafka/fresh/0"].Replicas), 3)
}

func TestApplyMovesAReplica(t *testing.T) {
	c := start(t, standin.Config{})
	o := operate(t, c, connection(t, c))
	request := onBroker(actions.Apply)
	request.Assignments = []cluster.Assignment{{PartitionID: orders0, Replicas: []cluster.BrokerID{1, 2, 3}}}
	o.finish(o.begin(request))
	equal(t, "placement", fmt.Sprint(c.Placements()["kafka/orders/0"]), "{1 [1 2 3] false}")
	equal(t, "changes", strings.Join(c.Changes(), "; "), "AlterPartitionAssignments")
}
