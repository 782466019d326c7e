package machine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"ballast/actions/job/internal/journal"
	"ballast/cluster"
)

// playRoll runs a scenario on a cluster whose restart command always does the same.
func playRoll(t *testing.T, command script, play func(*fleet)) {
	t.Helper()
	s := newSim(1)
	s.transcript = &strings.Builder{}
	s.create("t", kib, ids{1, 2, 3}, ids{2, 3, 1}).settings[cluster.MinISRKey] = "2"
	f := newFleet(s, func() script { return command })
	f.tellsStarts = true
	if err := attempt(func() { play(f) }); err != nil {
		t.Errorf("%v\n%s", err, s.transcript)
	}
}

func (f *fleet) reach(p *process, stage journal.NodeStage) {
	reached := func() bool { return p.durable.Roll.Nodes[0].Stage == stage }
	if f.runUntil(f.now.Add(time.Minute), reached); !reached() {
		f.failf("the first node does not get to be %s", stage)
	}
}

func (f *fleet) requireText(what string, got any, want string) {
	if !strings.Contains(fmt.Sprint(got), want) {
		f.failf("%s lacks %q: %v", what, want, got)
	}
}

func TestACommandThatOutlastsThePatienceIsNotRunAgain(t *testing.T) {
	for command, killed := range map[script]bool{restartsSlowly: false, hangsFirst: true} {
		playRoll(t, command, func(f *fleet) {
			p := f.begin(f.roll(1), nil)
			if f.runFor(time.Second); killed {
				f.kill(p)
			}
			f.runOut()
			f.requireText("the error", p.err, "is not restarted and back within")
			f.resume(p)
			f.runOut()
			f.requireText("the outcome", p.durable.End.Outcome, string(journal.JobDone))
		})
	}
}

func TestACancelWarnsOfACommandThatItCannotWaitFor(t *testing.T) {
	playRoll(t, hangsFirst, func(f *fleet) {
		p := f.begin(f.roll(1), nil)
		f.runFor(time.Second)
		f.kill(p)
		f.order(p, cancel())
		f.runOut()
		f.requireText("what is left to do", p.durable.Afterwards, "The restart command for broker 1 may still be running")
	})
}

func TestACancelDoesNotCallABrokerDoneThatDiedAfterItsRestart(t *testing.T) {
	playRoll(t, restarts, func(f *fleet) {
		p := f.begin(f.roll(1), nil)
		f.reach(p, journal.NodeRestarted)
		f.end(1)
		f.order(p, cancel())
		f.runOut()
		if n := p.durable.Roll.Nodes[0]; n.Stage != journal.NodeRestarted || n.Evidence != journal.MarkerGone || !p.durable.Ended() {
			f.failf("the broker ends as %+v", n.Node)
		}
		f.requireText("what is left to do", p.durable.Afterwards, "The job restarted broker 1, and did not find it in sync")
	})
}

func TestACommandThatDoesNothingIsNoticedOnABrokerThatIsBehind(t *testing.T) {
	playRoll(t, doesNothing, func(f *fleet) {
		topic := f.topic("t")
		f.setISR(topic, topic.partitions[1], ids{2, 3})
		topic.partitions[1].inSyncAt[1] = f.now.Add(time.Hour)
		p := f.begin(f.roll(1), nil)
		f.runOut()
		f.requireText("the error", p.err, "it restarted nothing")
	})
}

func TestThePromptIsTakenBackWhenMinISRRises(t *testing.T) {
	playRoll(t, restarts, func(f *fleet) {
		f.restarts = false
		p := f.begin(f.roll(1), nil)
		f.runFor(time.Second)
		f.requireText("the prompt", p.shown, ": restart broker 1 now")
		f.touch()
		f.topic("t").settings[cluster.MinISRKey] = "3"
		f.runFor(time.Second)
		f.requireText("the prompt", p.shown, "do not restart broker 1 now")
	})
}

func TestALeaderWithoutASuccessorGetsItsLeadBack(t *testing.T) {
	playRoll(t, restarts, func(f *fleet) {
		f.racks = [...]string{"", "a", "b", "c", "a", "b"}
		pairs := f.create("single", kib, ids{1, 4}, ids{4, 1}, ids{1, 4}).partitions
		pairs[2].leader = 4
		request := f.roll(1, 4)
		request.Roll.ByRack = true
		p := f.begin(request, nil)
		f.runOut()
		f.requireText("the outcome", p.durable.End.Outcome, string(journal.JobDone))
		if leaders := (ids{pairs[0].leader, pairs[1].leader, pairs[2].leader}); !slices.Equal(leaders, ids{1, 4, 4}) || pairs[2].replicas[0] != 1 {
			f.failf("the leaders end as %v, and the last partition on %v", leaders, pairs[2].replicas)
		}
	})
}
