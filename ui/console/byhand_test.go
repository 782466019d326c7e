package console_test

import (
	"fmt"
	"testing"

	"ballast/cluster/clustertest"
)

func TestChangesByHandFromARow(t *testing.T) {
	c := clustertest.Embedded(t, clustertest.Options{})
	topic := c.Topic(t, [][]int32{{1, 2}})
	term := openTerminal(t, c.Bootstrap(), false)
	expect := func(leader int32, replicas string, count int) {
		t.Helper()
		clustertest.Eventually(t, "the change", func() error {
			if all := c.Partitions(t, topic); len(all) != count || all[0].Leader != leader || fmt.Sprint(all[0].Replicas) != replicas {
				return fmt.Errorf("%+v", all)
			}
			return nil
		})
	}
	term.press("5").await("1,2").press("M").await("Replicas now: 1,2").press("3,4").run()
	expect(3, "[3 4]", 1)
	term.press("5L4").run()
	expect(4, "[4 3]", 1)
	term.press("4").await("RETENTION").press("+2\r").await("Keys will map").press("\r").await("Type ").press(topic + "\r").await("✔ done  ")
	expect(4, "[4 3]", 2)
	term.press("4T6h\r").await("Refused").press("a").await("Ready").press("\r").await("Type ").press(topic + "\r").await("✔ done  ")
	term.press("4\x12").await(" 6h ")
}
