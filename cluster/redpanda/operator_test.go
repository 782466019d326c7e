package redpanda_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster"
	"ballast/cluster/profile"
	"ballast/ui/session"
)

// operator goes through whole operations, as the console and the commands do.
type operator struct {
	*session.Session
	c        *sim
	conn     *profile.Connection
	stateDir string
}

func (c *sim) operator(pairs ...string) *operator { return c.operatorOn(c.connection(pairs...)) }

func (c *sim) operatorOn(conn *profile.Connection) *operator {
	o := &operator{c: c, conn: conn, stateDir: c.t.TempDir()}
	o.open()
	return o
}

func (o *operator) open() {
	s, err := session.Open(o.conn, session.Options{StateDir: o.stateDir})
	check(o.c.t, err)
	o.c.t.Cleanup(s.Close)
	o.Session = s
}

func onBroker(kind actions.Kind, ids ...cluster.BrokerID) actions.Request {
	return actions.Request{Kind: kind, Brokers: ids, Pace: actions.DefaultPace()}
}

func scale(rf int) actions.Request {
	return actions.Request{Kind: actions.Scale, RF: rf, Select: actions.Selection{Topics: []string{"orders"}}, Pace: actions.DefaultPace()}
}

func (o *operator) plan(request actions.Request) *actions.Plan {
	o.c.t.Helper()
	plan, err := o.Prepare(o.c.t.Context(), request)
	check(o.c.t, err)
	return plan
}

func (o *operator) cancelOf(j *session.Job) actions.Request {
	o.c.t.Helper()
	request, err := o.Undo(o.c.t.Context(), j.ID(), actions.Cancel)
	check(o.c.t, err)
	return request
}

func (o *operator) begin(request actions.Request) *session.Job {
	o.c.t.Helper()
	plan := o.plan(request)
	if plan.Refused() || plan.Idle() {
		o.c.t.Fatalf("%s would do nothing: %+v", plan.Title, plan.Checks)
	}
	j, err := o.Start(o.c.t.Context(), plan)
	check(o.c.t, err)
	return j
}

func (o *operator) await(j *session.Job, what string, holds func(*job.Status) bool) {
	o.c.t.Helper()
	held := false
	defer func() {
		if !held {
			o.c.t.Logf("while waiting for %s, the job was %+v", what, j.Status())
		}
	}()
	o.c.until(what, func() bool { return holds(j.Status()) })
	held = true
}

func (o *operator) awaitEnd(j *session.Job) error {
	o.c.t.Helper()
	o.await(j, "the job to end", func(*job.Status) bool {
		select {
		case <-j.Done():
			return true
		default:
			return false
		}
	})
	return j.Err()
}

func (o *operator) finish(j *session.Job) {
	o.c.t.Helper()
	if err := o.awaitEnd(j); err != nil {
		o.c.t.Fatalf("%v\nundone: %v\nlog: %v", err, j.Status().Undone, j.Status().Log)
	}
}

func (o *operator) run(request actions.Request) {
	o.c.t.Helper()
	o.finish(o.begin(request))
}

func (o *operator) says(request actions.Request, verdict actions.Verdict, words string) *actions.Plan {
	o.c.t.Helper()
	plan := o.plan(request)
	if !slices.ContainsFunc(plan.Checks, func(c actions.Check) bool { return c.Verdict == verdict && strings.Contains(fmt.Sprint(c), words) }) {
		o.c.t.Errorf("%s has no %s with %q: %+v", plan.Title, verdict, words, plan.Checks)
	}
	return plan
}

func (o *operator) refuses(request actions.Request, words string) {
	o.c.t.Helper()
	plan := o.says(request, actions.Refuse, words)
	if _, err := o.Start(o.c.t.Context(), plan); !errors.Is(err, job.ErrRefused) {
		o.c.t.Errorf("starting %s: %v", plan.Title, err)
	}
}
