package cli_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"ballast/actions"
	"ballast/cluster/clustertest"
)

// Every broker leads as many partitions as the others, and every topic is spread, so only rates show the fault.
func TestABrokerThatLeadsAllTheBusyPartitionsIsFoundAndRelievedWithoutACopy(t *testing.T) {
	c := clustertest.Shared(t)
	var busy []string
	for range 5 {
		busy = append(busy, c.Topic(t, [][]int32{{1, 2, 3, 4, 5}}, "retention.bytes=2000000"))
		c.Stream(t, busy[len(busy)-1], 200<<10)
	}
	idle := c.Topic(t, slices.Repeat([][]int32{{2, 3, 4, 5, 1}, {3, 4, 5, 1, 2}, {4, 5, 1, 2, 3}, {5, 1, 2, 3, 4}}, 5))
	ballast := newOperator(t, c.BootstrapFlag())

	stdout, _ := ballast.run(0, "audit --sample 1s")
	requireText(t, stdout, "Traffic is spread unevenly", "broker 1 (traffic out")
	stdout, _ = ballast.run(0, "whatif --stop 1 --sample 100ms")
	requireText(t, stdout, "Taking over", "OUT")

	// The tolerance leaves room for streams that a busy host makes uneven.
	stdout, _ = ballast.run(0, "rebalance --sample 1s --tolerance 50% --yes -o json --match "+idle+"|"+strings.Join(busy, "|"))
	var plan actions.Plan
	if err := json.Unmarshal([]byte(stdout), &plan); err != nil {
		t.Fatal(err)
	}
	if hot := plan.Preview.Brokers[0]; plan.Preview.Copies > 0 || hot.After.Out.Value > hot.Before.Out.Value/2 || hot.Before.Out.Value == 0 {
		t.Errorf("%d copies take broker 1 from %+v to %+v", plan.Preview.Copies, hot.Before, hot.After)
	}
	clustertest.Eventually(t, "other brokers to lead the busy partitions", func() error {
		kept := slices.DeleteFunc(slices.Clone(busy), func(topic string) bool { return c.Partitions(t, topic)[0].Leader != 1 })
		if len(kept) > 2 {
			return fmt.Errorf("broker 1 leads %v", kept)
		}
		return nil
	})
}

func TestADrainFindsItsOwnPaceUnderTraffic(t *testing.T) {
	c := clustertest.Shared(t)
	topic := c.Topic(t, spread, "min.insync.replicas=2")
	c.Fill(t, topic, 200<<10)
	c.Stream(t, topic, 20<<10)
	ballast := newOperator(t, c.BootstrapFlag())

	stdout, _ := ballast.run(0, "decommission 4 --throttle auto --yes -o json")
	requireText(t, stdout, `"throttle_auto": true`, `"state": "done"`)
	requireCopies(t, c, topic, spread, 3, 4)
	ballast.run(0, "recommission 4 --yes")
	c.WaitLeftovers(t, nil)
}
