package redpanda_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster"
	"ballast/cluster/redpanda/internal/standin"
	"ballast/ui/session"
)

// restart ends the process that drives the job, and has another resume it.
func (o *operator) restart(j *session.Job) *session.Job {
	o.c.t.Helper()
	o.Close()
	if err := o.awaitEnd(j); !errors.Is(err, job.ErrInterrupted) {
		return j
	}
	o.open()
	var resumed *session.Job
	o.c.until("a resume", func() bool {
		var err error
		resumed, err = o.Resume(o.c.t.Context(), j.ID())
		if errors.Is(err, cluster.ErrUnreachable) {
			return false
		}
		check(o.c.t, err)
		return true
	})
	return resumed
}

func TestDrainWhoseRequestWasNeverConfirmedIsNotGivenUp(t *testing.T) {
	everywhere(t, standin.Config{}, func(c *sim) {
		c.Set(cluster.RecoveryRateKey, int64(mib))
		c.LoseAnswers(1000)
		o := c.operator()
		j := o.begin(onBroker(actions.Decommission, 4))
		c.until("the drain", func() bool { return c.Membership(4) == "draining" })
		o.Close()
		wantError(c.t, o.awaitEnd(j), job.ErrInterrupted, "")

		// The next process may only look, so the drain cannot be asked for again. It goes on all the same.
		c.LoseAnswers(0)
		c.Fail("/v1/brokers/4/decommission", 403)
		o.open()
		j, err := o.Resume(c.t.Context(), j.ID())
		check(c.t, err)
		wantError(c.t, o.awaitEnd(j), cluster.ErrDenied, "")
		equal(c.t, "the job has ended while the drain goes on", j.Status().State.Ended(), false)

		c.Fail("/v1/brokers/4/decommission", 0)
		c.Set(cluster.RecoveryRateKey, int64(400*mib))
		j, err = o.Resume(c.t.Context(), j.ID())
		check(c.t, err)
		o.finish(j)
		equal(c.t, "membership", c.Membership(4), "removed")
	})
}

// chaosGoal is an operation, and what must be true of the cluster once its job is done.
type chaosGoal struct {
	request actions.Request
	reached func(*sim)
}

func chaosGoals() []chaosGoal {
	throttled := func(r actions.Request) actions.Request {
		r.Pace.Throttle, r.Pace.ThrottleChosen = 20*mib, true
		return r
	}
	apply := onBroker(actions.Apply)
	apply.Assignments = []cluster.Assignment{{PartitionID: orders0, Replicas: []cluster.BrokerID{1, 2, 3}}, {PartitionID: orders2, Replicas: []cluster.BrokerID{2, 5, 1}}}
	return []chaosGoal{
		{throttled(onBroker(actions.Decommission, 4)), func(c *sim) { equal(c.t, "membership", c.Membership(4), "removed") }},
		{throttled(scale(5)), func(c *sim) {
			for name, p := range c.Placements() {
				if strings.Contains(name, "orders") && (len(p.Replicas) != 5 || p.Moving) {
					c.t.Errorf("%s is %+v", name, p)
				}
			}
		}},
		{throttled(apply), func(c *sim) {
			for _, a := range apply.Assignments {
				p := c.placement(a.PartitionID)
				equal(c.t, a.String(), fmt.Sprint(p.Replicas, p.Moving), fmt.Sprint(a.Replicas, false))
			}
		}},
		{throttled(onBroker(actions.Rebalance)), (*sim).wantEven},
		{onBroker(actions.Demote, 1), func(c *sim) { equal(c.t, "partitions led", c.leads(1), 0) }},
	}
}

// TestChaos stops and hangs brokers, moves the controller, loses answers and restarts the driver while a job runs.
// BALLAST_TEST_SEEDS sets the number of runs.
func TestChaos(t *testing.T) {
	t.Parallel()
	seeds, err := strconv.Atoi(os.Getenv("BALLAST_TEST_SEEDS"))
	if err != nil {
		seeds = 20
	}
	for seed := range seeds {
		random, goals := rand.New(rand.NewPCG(uint64(seed), 18)), chaosGoals()
		goal := goals[seed%len(goals)]
		cfg := standin.Config{
			Release: releases[random.IntN(2)], Controller: 1 + random.Int32N(5),
			Lag: []time.Duration{0, 150 * time.Millisecond, 10 * time.Second}[random.IntN(3)],
		}
		t.Run(fmt.Sprintf("%d %s", seed, goal.request.Kind), func(t *testing.T) {
			simulate(t, cfg, func(c *sim) {
				c.crowd()
				o := c.operator()
				j := o.begin(goal.request)
				for round := 0; round < 6 && !j.Status().State.Ended(); round++ {
					j = o.upset(j, random)
				}
				c.LoseAnswers(0)
				o.finish(j)
				goal.reached(c)
				equal(c.t, "the recovery rate", fmt.Sprint(c.RecoveryRate()), fmt.Sprint(standin.DefaultRate, false))
				for name, p := range c.Placements() {
					if len(p.Replicas) < 3 || len(slices.Compact(slices.Sorted(slices.Values(p.Replicas)))) != len(p.Replicas) {
						c.t.Errorf("%s is %+v", name, p)
					}
				}
			})
		})
	}
}

// upset does one harm, and mends it after a while.
func (o *operator) upset(j *session.Job, random *rand.Rand) *session.Job {
	c, victim, harm := o.c, 1+random.Int32N(5), random.IntN(5)
	pause := time.Duration(random.IntN(12_000)) * time.Millisecond
	c.t.Logf("%s: harm %d to broker %d for %s", time.Now().Format(time.TimeOnly), harm, victim, pause)
	switch harm {
	case 0:
		c.Stop(victim)
	case 1:
		c.Hang(victim)
	case 2:
		c.MoveController(victim)
	case 3:
		c.LoseAnswers(1 + random.IntN(6))
	case 4:
		j = o.restart(j)
	}
	time.Sleep(pause)
	c.Restart(victim)
	return j
}
