package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"ballast/cluster/clustertest"
)

func TestAYesIsCheckedAgainstTheClusterAsItIsThen(t *testing.T) {
	c := clustertest.Shared(t)
	ballast := newOperator(t, c.Addr(1))
	topic := c.Topic(t, [][]int32{{1, 2, 3}}, "min.insync.replicas=2")
	c.WaitInSync(t, topic)
	command, terminal, screen := ballast.onTerminal("topics set " + topic + " --min-isr 3")
	screen.await(t, "[y/N]")
	c.Stop(t, 3)
	ballast.await("partitions --under-replicated", topic)
	fmt.Fprint(terminal, "y\n")
	requireExit(t, command, 3, screen)
	screen.await(t, "refused, and nothing was changed")
	requireText(t, screen.String(), "The cluster has changed", "would refuse acks=all writes")
	var shown struct {
		MinISR int `json:"min_isr"`
	}
	if ballast.decode(0, "topics "+topic, &shown); shown.MinISR != 2 {
		t.Errorf("the min ISR is %d", shown.MinISR)
	}
}

func TestAYesDoesNotJoinAJobThatAnotherOperatorStartedMeanwhile(t *testing.T) {
	c := clustertest.Shared(t)
	first, second := newOperator(t, c.BootstrapFlag()), newOperator(t, c.BootstrapFlag())
	slow, moved := slowScale(t, c)
	waiting := c.Topic(t, [][]int32{{1, 2}})
	c.WaitInSync(t, moved, waiting)
	command, terminal, screen := second.onTerminal("scale --rf 3 " + waiting)
	screen.await(t, "[y/N]")
	job, output := first.start(slow)
	first.await("partitions --moving", moved)
	c.WaitApplied(t) // the controller lists the move before the brokers show its throttle
	fmt.Fprint(terminal, "y\n")
	requireExit(t, command, 3, screen)
	screen.await(t, "refused, and nothing was changed")
	requireText(t, screen.String(), "something other than a known job", "no known job owns")
	first.run(0, "jobs cancel --yes")
	requireExit(t, job, 1, output)
	c.WaitLeftovers(t, nil)
}

func TestOtherStepsAreShownAndAskedAgain(t *testing.T) {
	c, ballast := embedded(t)
	topic := c.Topic(t, [][]int32{{1}}, "min.insync.replicas=1")
	var planned struct {
		Steps struct{ Moves []struct{ To []int32 } }
	}
	ballast.decode(0, "scale --rf 2 --dry-run "+topic, &planned)
	target := planned.Steps.Moves[0].To[1]
	command, terminal, screen := ballast.onTerminal("scale --rf 2 " + topic)
	screen.await(t, "[y/N]")
	c.Stop(t, target)
	fmt.Fprint(terminal, "y\n")
	clustertest.Eventually(t, "a second question", func() error {
		if strings.Count(screen.String(), "[y/N]") < 2 {
			return fmt.Errorf("the screen has %q", screen)
		}
		return nil
	})
	requireText(t, screen.String(), "The steps are not the same as before.")
	fmt.Fprint(terminal, "y\n")
	requireExit(t, command, 0, screen)
}
