package browse

import (
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
)

// Alerts is the cluster's health in a few words each. The worst come first, since a narrow header drops the last.
func Alerts(c *screen.Cluster) []draw.Line {
	brokers, silent := c.Health.Brokers, len(silentBrokers(c))
	up := units.Number(brokers.Alive-silent) + "/" + units.Number(brokers.Alive+brokers.Down+brokers.Restarting) + " up"
	if c.Health.Healthy.Value {
		return []draw.Line{show.Sign(draw.OK, "healthy"), draw.Muted.Of(up)}
	}
	var alerts []draw.Line
	add := func(applies bool, alert draw.Line) {
		if applies {
			alerts = append(alerts, alert)
		}
	}
	partitions := func(state cluster.State) {
		found := c.Health.Found.Has(state)
		add(found, tally{state, c.Health.Partitions.Of(state), found}.label())
	}
	voters, failedDirs := len(deadVoters(c.Snapshot)), 0
	for _, b := range c.Snapshot.Brokers {
		if b.Alive {
			failedDirs += b.OfflineDirs
		}
	}
	add(!c.Health.Healthy.Known, show.Doubt(draw.Warning, "health unknown"))
	partitions(cluster.Offline)
	partitions(cluster.UnderMinISR)
	add(c.Health.Controller == cluster.Known(cluster.NoBroker), show.Sign(draw.Danger, "no controller"))
	add(len(c.Snapshot.Server.Faults) > 0, show.Sign(draw.Danger, "unhealthy"))
	add(brokers.Down > 0, show.Sign(draw.Danger, up))
	add(failedDirs > 0, show.Sign(draw.Danger, units.Count(failedDirs, "disk")+" failed"))
	add(silent > 0, show.Doubt(draw.Warning, units.Count(silent, "broker")+" silent"))
	restarting := len(restartingNodes(c.Snapshot))
	add(restarting > 0, show.UnderWay(units.Number(restarting)+" restarting"))
	partitions(cluster.UnderReplicated)
	add(voters > 0, show.Sign(draw.Warning, units.Count(voters, "voter")+" down"))
	add(controllerUnknown(c), show.Doubt(draw.Warning, "controller unknown"))
	partitions(cluster.AtMinISR)
	add(brokers.Down == 0, draw.Muted.Of(up))
	return alerts
}
