package redpanda_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster"
	"ballast/cluster/redpanda"
	"ballast/cluster/redpanda/internal/standin"
	"ballast/ui/session"
)

// slowDrain begins a decommission of broker 4 that lasts until the recovery rate is raised.
func (o *operator) slowDrain() *session.Job {
	o.c.Set(cluster.RecoveryRateKey, int64(4))
	j := o.begin(onBroker(actions.Decommission, 4))
	o.c.until("the drain", func() bool { return o.c.Membership(4) == "draining" })
	return j
}

func (c *sim) endDrain() {
	c.Set(cluster.RecoveryRateKey, int64(400*mib))
	c.until("the removal", func() bool { return c.Membership(4) == "removed" })
}

func TestCancelStopsADrainThatTheOnlyAddressHasNotHeardOf(t *testing.T) {
	simulate(t, standin.Config{Controller: 1, Lag: 10 * time.Second}, func(c *sim) {
		o := c.operator(c.only(2))
		o.run(o.cancelOf(o.slowDrain()))
		equal(c.t, "membership", c.Membership(4), "active")
	})
}

// Metadata leaves out a dead broker that holds only internal partitions, as it does one that was removed.
func TestCancelOfADrainIsRefusedWithoutTheAdminAPI(t *testing.T) {
	simulate(t, standin.Config{}, func(c *sim) {
		dead := c.Placements()["kafka_internal/id_allocator/0"].Replicas[2]
		c.DeleteTopic("orders")
		c.Stop(dead)
		c.RefusePlacement("partition memory limit reached")
		c.settle()
		o := c.operator()
		j := o.begin(onBroker(actions.Decommission, cluster.BrokerID(dead)).Take(actions.OfferForce))
		c.until("the drain", func() bool { return c.Membership(dead) == "draining" })
		o.Close()
		wantError(c.t, o.awaitEnd(j), job.ErrInterrupted, "")
		o.conn = c.connection("admin.hosts=")
		o.open()
		o.refuses(o.cancelOf(j), "--admin-api")
	})
}

func TestCancelSaysThatTheBrokerIsGoneAlready(t *testing.T) {
	onBothReleases(t, standin.Config{}, func(c *sim) {
		o := c.operator()
		j := o.slowDrain()
		o.Close()
		wantError(c.t, o.awaitEnd(j), job.ErrInterrupted, "")
		c.endDrain()
		c.settle()
		o.open()
		o.says(o.cancelOf(j), actions.Warn, "has removed broker 4")
		j = o.begin(o.cancelOf(j))
		wantError(c.t, o.awaitEnd(j), job.ErrIncomplete, "broker 4 was removed")
		equal(c.t, "state", j.Status().State, job.Cancelled)
	})
}

func TestCancelThatTheDrainOvertakesEnds(t *testing.T) {
	simulate(t, standin.Config{}, func(c *sim) {
		const recommission = "/v1/brokers/4/recommission"
		o := c.operator()
		j := o.slowDrain()
		c.Fail(recommission, 503)
		j = o.begin(o.cancelOf(j))
		o.await(j, "the stall", func(s *job.Status) bool { return s.State == job.Cancelling && len(s.Stalls) > 0 })
		c.endDrain()
		c.Fail(recommission, 0)
		wantError(c.t, o.awaitEnd(j), job.ErrIncomplete, "broker 4 was removed")
		equal(c.t, "state", j.Status().State, job.Cancelled)
	})
}

func TestScaleWhoseMovesAnotherToolCancelsSaysSo(t *testing.T) {
	simulate(t, standin.Config{}, func(c *sim) {
		c.Set(cluster.RecoveryRateKey, int64(100*mib))
		o := c.operator()
		j := o.begin(scale(5))
		c.until("the moves", func() bool { return c.placement(orders2).Moving })
		_, err := c.client().CancelMoves(c.t.Context(), []cluster.PartitionID{orders2})
		check(c.t, err)
		time.Sleep(30 * time.Second)
		if stalls := j.Status().Stalls; len(stalls) != 1 || stalls[0].Count != 1 {
			c.t.Errorf("the job waits for a move that is gone, and its stalls are %+v", stalls)
		}
		o.run(o.cancelOf(j))
	})
}

// interposed runs a function before each read of topics, and another before each forced recovery.
type interposed struct {
	*redpanda.Client
	reading, forcing func()
}

func (i interposed) Read(ctx context.Context, q cluster.Query) (*cluster.Snapshot, error) {
	if len(q.Topics) > 0 {
		i.reading()
	}
	return i.Client.Read(ctx, q)
}

func (i interposed) ElectUnclean(ctx context.Context, ids []cluster.PartitionID) (cluster.PartitionErrors, error) {
	i.forcing()
	return i.Client.ElectUnclean(ctx, ids)
}

func TestCancelThatRacesARecoveryEnds(t *testing.T) {
	for name, late := range map[string]bool{"just before the request": false, "just after it": true} {
		t.Run(name, func(t *testing.T) {
			simulate(t, standin.Config{Controller: 3}, func(c *sim) {
				c.Stop(1)
				c.Stop(2)
				c.settle()
				o, request := c.operator(), elect(orders0).Accepting(actions.DataLoss)
				request.Unclean = true
				ctx, stop := context.WithTimeout(c.t.Context(), time.Minute)
				defer stop()
				store, plan := job.NewStore(o.stateDir), o.plan(request)
				recovery, err := store.Start(ctx, plan, "tester")
				check(c.t, err)
				undo, err := store.Undo(plan.ClusterID, recovery.ID(), actions.Cancel)
				check(c.t, err)
				previewed := o.plan(undo)

				var cancel *job.Job
				var refusal error
				confirm := sync.OnceFunc(func() { cancel, refusal = store.Start(ctx, previewed, "colleague") })
				client := interposed{c.client(), confirm, func() {}}
				if late {
					client.reading, client.forcing = client.forcing, client.reading
				}
				ended := recovery.Run(ctx, client, job.Options{})
				check(c.t, refusal)
				equal(c.t, "state", recovery.Status().State, job.Cancelled)
				if err := cancel.Run(ctx, client, job.Options{}); late {
					wantError(c.t, ended, job.ErrIncomplete, "cannot be taken back")
					wantError(c.t, err, job.ErrIncomplete, "cannot be taken back")
				} else {
					wantError(c.t, ended, job.ErrCancelled, "")
					check(c.t, err)
					equal(c.t, "changes", len(c.Changes()), 0)
				}
			})
		})
	}
}
