package console

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/ui/session"
)

func TestAnOpenPreviewShowsItsAge(t *testing.T) {
	r := newRig(t, healthy(), Options{}).keys("2 d enter").shows("Planned 0s ago.")
	later := func(d time.Duration) {
		fresh := sample()
		r.clock, fresh.TakenAt = now.Add(d), now.Add(d)
		r.poll(readingOf(fresh))
	}
	later(3 * time.Minute)
	r.shows("Planned 3m00s ago. Press ctrl+r to plan again.").keys("enter")
	later(4 * time.Minute)
	r.shows("[ No ]", "│ Planned 4m00s ago.").keys("n ctrl+r").shows("Planned 0s ago.").keys("esc").shows("IF STOPPED")
}

func TestAChangedPlanIsShownAndAskedAgain(t *testing.T) {
	r := newRig(t, changing(), Options{}).keys("2 j j j d enter enter")
	changed, _ := errors.AsType[*session.PlanChangedError](r.cluster.startErr)
	r.keys("y").shows("nothing was started. This is the new plan.", "The steps are different.", "Ready")
	r.cluster.startErr = nil
	if r.keys("y"); len(r.cluster.started) != 0 {
		t.Fatal("a second y started a plan that nobody had seen")
	}
	r.keys("enter").shows("not the plan that you said yes to", "[ No ]").keys("y")
	if len(r.cluster.started) != 1 || r.cluster.started[0] != changed.Plan {
		t.Errorf("started %+v", r.cluster.started)
	}
}

func TestAPlanThatIsNowRefusedCannotBeRun(t *testing.T) {
	r := newRig(t, healthy(), Options{}).keys("2 d enter enter")
	refused := &actions.Plan{Title: "Decommission broker 1", PlannedAt: now, Checks: []actions.Check{{Verdict: actions.Refuse, Summary: "broker 2 is down"}}}
	r.cluster.startErr = &session.PlanChangedError{Plan: refused}
	r.keys("y").shows("The cluster has changed", "Refused", "Broker 2 is down").keys("enter").shows("Run is off")
}

func TestAJobsErrorIsShown(t *testing.T) {
	c := healthy()
	c.jobErr = fmt.Errorf("%w: broker 4 is down, so the moves cannot be undone", job.ErrRefused)
	newRig(t, c, Options{}).keys("2 d enter enter y").shows("The job did not start", "broker 4 is down").lacks("Starting…")

	c = interrupted()
	c.jobErr = errors.New("the journal cannot be written")
	newRig(t, c, Options{}).keys("y").shows("Decommission broker 4", "The journal cannot be written").lacks("is resumed")

	c = healthy()
	c.jobsErr = errors.New("permission denied")
	newRig(t, c, Options{}).keys("2 d enter enter y").shows("The journals cannot be read: permission denied").lacks("Starting…")
}

func TestAFrozenDriverShowsAsNotResponding(t *testing.T) {
	c := draining()
	frozen := c.jobs[0]
	frozen.NotResponding, frozen.Phase = true, "not responding: no new move is sent"
	frozen.Stalls = []progress.Stall{{Cause: progress.DriverSilent, Summary: "bastion:4242 has not reported for 1m00s"}}
	r := newRig(t, c, Options{}).shows(`The job "Decommission broker 4" is not responding`, "✖ not responding Decommission").lacks(" left").lacks("is running")
	r.keys("6 enter").shows("✖ not responding No new move is sent", "has not reported for 1m00s").lacks(" left").lacks("running")
}

func TestAJobShowsTheThrottleInForceAndTheMovesBesideIt(t *testing.T) {
	c := draining()
	c.jobs[0].ThrottleInForce = &progress.Limit{BytesPerSecond: 2 * mib, Broker: 4, Source: cluster.FromBroker}
	c.jobs[0].Alongside = &job.OtherMoves{Count: 3, Amount: amount(10*mib, 40*mib, 2*mib)}
	newRig(t, c, Options{}).keys("6 enter").shows("The throttle in force is 2 MiB/s, set on broker 4.", "3 open moves of someone else", "10.0 MiB of 40.0 MiB").lacks("throttle 50")
}

func TestADamagedJobHasNoFigures(t *testing.T) {
	c := healthy()
	c.jobs = []*job.Status{{ID: "0314-0305-k3", State: job.Damaged, Error: "line 3 of its journal cannot be read"}}
	newRig(t, c, Options{}).keys("6").shows("damaged unknown unknown unknown", "Line 3 of its journal").lacks("0%").lacks("took")
}

func TestAFixOfSeveralStepsOffersEach(t *testing.T) {
	s := sample()
	pair := s.Topic("inventory")
	pair.MinISR, pair.MinISRSource = cluster.Known(1), cluster.FromTopic
	for i := range pair.Partitions {
		p := &pair.Partitions[i]
		p.Replicas, p.ISR = p.Replicas[:2], p.Replicas[:2]
	}
	r := newRig(t, showing(s), Options{}).keys("7 /min-isr-1 enter f").shows("1 scale --rf 3 inventory", "2 topics set inventory")
	r.keys("2").shows("Plan: Let topic inventory inherit its min ISR")
}

func TestAdviceNamesItsClusterAndOpensWithAKey(t *testing.T) {
	c := healthy()
	c.target = actions.NewTarget([]string{"--profile", "prod"}, false)
	c.next = []actions.Advice{
		{Text: "Check that it can stop", Args: []string{"whatif", "--stop", "1"}},
		{Text: "Demote it", Request: &actions.Request{Kind: actions.Demote, Brokers: ids{1}}},
	}
	r := newRig(t, c, Options{})
	r.resize(120, 80)
	r.keys("2 d enter").shows("ballast whatif --stop 1 --profile prod", "ballast demote 1 --profile prod", "N next step")
	r.keys("N").shows("Plan: Demote broker 1").keys("esc")

	c.jobs = []*job.Status{{ID: "new", State: job.Done, Title: "Decommission broker 1"}}
	r.keys("enter y").shows("✔ done", "N next step").keys("N").shows("Plan: Demote broker 1")
}

func TestAnElectionOfNoRowsIsNotOneOfEveryPartition(t *testing.T) {
	for _, tab := range []string{"4", "5"} {
		newRig(t, healthy(), Options{}).keys(tab + " /no-such-topic enter e").shows("Elect is off: no row is shown.")
	}
	// The mark is on a partition that the state which is shown leaves out.
	newRig(t, degraded(), Options{}).keys("5 G space f f e").shows("The marked rows are no longer in this table.")
	newRig(t, healthy(), Options{}).keys("e , enter").shows(`"," names nothing`)
}

func TestAKeyThatIsOffSaysSoInASentence(t *testing.T) {
	newRig(t, healthy(), Options{}).keys("e enter v").shows("The list of moves is off: this plan moves no replica.")
}
