package console_test

import (
	"path/filepath"
	"testing"

	"ballast/cluster/clustertest"
	"ballast/ui/console"
)

func TestAPlanIsSavedByOneOperatorAndRunByAnother(t *testing.T) {
	c := clustertest.Embedded(t, clustertest.Options{})
	topic := c.Topic(t, [][]int32{{1, 4}})
	path := filepath.Join(t.TempDir(), "plan.json")
	open := func() *terminal { return openTerminalWith(t, c.Bootstrap(), false, console.Options{Files: true}) }
	first, second := open(), open()
	first.press(":share").run()

	first.press(":decommission 4\r").press("\r").await("Ready").press("rCHG-9\r").await("Reason: CHG-9").press("S" + path + "\r").await("Saved the whole plan")
	second.press(":apply " + path + "\r").await("Apply a file").run().await("Reason: CHG-9")

	first.press(":jobs\r").await("Decommission broker 4").await("Reason: CHG-9").press("i").await("Checks when it was confirmed")
	first.press("v").await(topic[:10])
	second.press(":apply " + path + "\r").await("Apply a file").press("\r").await("since this plan was saved").await("other replicas")
	second.press("\r").await("not the plan that was saved")
}
