package clustertest

import (
	"slices"
	"strings"
	"testing"
)

// RestartWithoutListener restarts a broker without one of Options.Listeners, for good. It needs Apache Kafka and a
// cluster from New.
func (c *Cluster) RestartWithoutListener(t testing.TB, id int32, name string) {
	t.Helper()
	k := c.apache(t)
	settings := k.settings(id)
	named := func(url string) bool { return strings.HasPrefix(url, name+"://") }
	settings["listeners"] = strings.Join(slices.DeleteFunc(strings.Split(settings["listeners"], ","), named), ",")
	c.Stop(t, id)
	must(t, "rewrite the broker's settings", writeProperties(k.path(id, "properties"), settings))
	c.Start(t, id)
}
