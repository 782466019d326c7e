package redpanda_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster"
	"ballast/cluster/redpanda/internal/standin"
	"ballast/ui/session"
)

// roller is an operator whose restart command works on the stand-in.
func (c *sim) roller(restart func(id int32) error) *operator {
	o := &operator{c: c, conn: c.connection(), stateDir: c.t.TempDir()}
	s, err := session.OpenWithRestart(o.conn, session.Options{StateDir: o.stateDir}, func(_ context.Context, node job.Node, _ func(string)) error {
		return restart(int32(node.ID))
	})
	check(c.t, err)
	c.t.Cleanup(s.Close)
	o.Session = s
	return o
}

func restartOf(ids ...cluster.BrokerID) actions.Request {
	return actions.Request{Kind: actions.Restart, Brokers: ids, Roll: actions.Roll{Settle: time.Second, Patience: 5 * time.Minute}}
}

func (c *sim) bounce(id int32) {
	c.Stop(id)
	time.Sleep(8 * time.Second)
	c.Restart(id)
}

func TestARollUsesMaintenanceModeAndTheProbes(t *testing.T) {
	onBothReleases(t, standin.Config{Controller: 2, Lag: 150 * time.Millisecond}, func(c *sim) {
		var mu sync.Mutex
		var order []int32
		o := c.roller(func(id int32) error {
			for name, p := range c.Placements() {
				if p.Leader == id && len(p.Replicas) > 1 || !c.InMaintenance(id) {
					return errors.New("it is not in maintenance, or still leads " + name)
				}
			}
			mu.Lock()
			order = append(order, id)
			mu.Unlock()
			c.bounce(id)
			return nil
		})
		byRack := restartOf(2, 4)
		byRack.Roll.ByRack = true
		o.refuses(byRack, "one broker in maintenance at a time")

		j := o.begin(restartOf(2, 4))
		o.finish(j)
		mu.Lock()
		defer mu.Unlock()
		if !slices.Equal(order, []int32{4, 2}) || c.InMaintenance(2) || c.InMaintenance(4) {
			c.t.Errorf("the order was %v, or a broker is left in maintenance", order)
		}
		for _, n := range j.Status().Nodes {
			equal(c.t, "the evidence", n.Evidence, "absence")
		}
		unprobed := slices.ContainsFunc(j.Status().Log, func(e job.Entry) bool { return strings.Contains(e.Text, "without the restart probes") })
		equal(c.t, "went on without the probes", unprobed, c.cfg.Release == standin.Old)
	})
}

func TestARollWaitsForAFailingProbeAndItsCancelEndsMaintenance(t *testing.T) {
	simulate(t, standin.Config{Release: standin.New}, func(c *sim) {
		o := c.roller(func(int32) error { return errors.New("it must not run") })
		c.Fail("/v1/broker/pre_restart_probe", 503)
		j := o.begin(restartOf(4))
		o.await(j, "the probe to hold the roll", func(s *job.Status) bool {
			return len(s.Stalls) > 0 && strings.Contains(s.Stalls[0].Summary, "restart probe")
		})
		check(c.t, o.Send(c.t.Context(), j.ID(), job.Order{Paused: cluster.Known(true)}))
		c.Fail("/v1/broker/pre_restart_probe", 0)
		check(c.t, c.client().SetMaintenance(c.t.Context(), 4, true)) // as the roll would have, had it got further
		o.run(o.cancelOf(j))
		equal(c.t, "in maintenance", c.InMaintenance(4), false)
	})
}

func TestARollWaitsUntilARedpandaBrokerHasCaughtUp(t *testing.T) {
	onBothReleases(t, standin.Config{}, func(c *sim) {
		o := c.roller(func(id int32) error {
			c.Lag("orders", 0, id)
			c.bounce(id)
			return nil
		})
		j := o.begin(restartOf(4))
		time.Sleep(50 * time.Second)
		if s := j.Status(); !strings.Contains(s.Phase, "catching up") || !c.InMaintenance(4) {
			c.t.Errorf("the job is %s: %s", s.State, s.Phase)
		}
		c.CatchUp("orders", 0)
		o.finish(j)
	})
}
