package clustertest_test

import (
	"errors"
	"testing"

	"ballast/cluster/clustertest"
)

func TestACanarySeesWritesBeingRefused(t *testing.T) {
	c := clustertest.Embedded(t, clustertest.Options{Brokers: 2})
	canary := c.Canary(t, c.Topic(t, [][]int32{{1, 2}}, "min.insync.replicas=2"))
	c.Stop(t, 2)
	clustertest.Eventually(t, "a refused write", func() error {
		if !canary.Refused() {
			return errors.New("there was none")
		}
		return nil
	})
}
