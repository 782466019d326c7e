package clustertest

import (
	"fmt"
	"slices"
	"testing"
)

// apache returns the back end for a fault that the embedded cluster does not have.
func (c *Cluster) apache(t testing.TB) *kafka {
	t.Helper()
	k, ok := c.nodes.(*kafka)
	if !ok {
		t.Fatal("this needs Apache Kafka: call RequireReal first")
	}
	return k
}

// KillVoter crashes one of the KRaft controllers that is not the active one, and returns its id. It does not wait.
// StartController brings it back. It needs Apache Kafka and Options.Controllers of 3.
func (c *Cluster) KillVoter(t testing.TB) int32 {
	t.Helper()
	k, active := c.apache(t), c.Controller(t)
	if len(k.controllers) < 3 {
		t.Fatal("a voter can be spared only with Options.Controllers of 3")
	}
	id := k.controllers[slices.IndexFunc(k.controllers, func(id int32) bool { return id != active })]
	if t != c.owner {
		t.Cleanup(func() { c.StartController(t) })
	}
	must(t, fmt.Sprintf("kill controller %d", id), k.kill(id))
	return id
}
