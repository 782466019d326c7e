package browse

import (
	"slices"

	"ballast/actions/job"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/screen/change"
	"ballast/ui/console/internal/show"
)

// verdict says whether anything is wrong, what causes it, and what to do next.
func verdict(c *screen.Cluster, width int) []draw.Line {
	role, word, meaning := headline(c)
	if c.Stale(c.Now()) {
		role, word = draw.Muted, word+", as last seen"
	}
	lines := draw.Hang(draw.Cat(show.Sign(role, word), draw.Space(2)), draw.Text.Of(meaning), width)
	return append(lines, draw.Indent(draw.Facts(width-2,
		draw.Fact{Label: "Cause", Value: cause(c)},
		draw.Fact{Label: "Next", Value: nextStep(c)},
	), 2)...)
}

func headline(c *screen.Cluster) (role draw.Role, word, meaning string) {
	counts := c.Health.Partitions
	switch {
	case counts.Offline.Value > 0:
		return draw.Danger, "Outage", units.Count(counts.Offline.Value, "partition") + " cannot be read or written."
	case counts.UnderMinISR.Value > 0:
		return draw.Danger, "Writes fail", units.Count(counts.UnderMinISR.Value, "partition") + " cannot take acks=all writes."
	case c.Health.Controller == cluster.Known(cluster.NoBroker):
		return draw.Danger, "No controller", "No leader can be elected and no move can end."
	case c.Health.Healthy == cluster.Known(false) && counts.UnderMinISR.Known:
		return draw.Warning, "Degraded", "Reads and writes work, with fewer copies than there should be."
	case c.Health.Healthy == cluster.Known(false):
		return draw.Warning, "Degraded", "There are fewer copies than there should be."
	case !c.Health.Healthy.Known:
		return draw.Muted, "Health unknown", "No fault was found, but not everything can be seen."
	}
	inventory := units.Count(c.Health.Brokers.Alive, "broker") + " · " + units.Count(len(c.Snapshot.Topics), "topic") + " · " + units.Count(counts.Total, "partition")
	if controller := c.Snapshot.Controller; controller.Known {
		inventory += " · controller " + controller.Value.String()
	}
	return draw.OK, "Healthy", inventory
}

func downBrokers(c *screen.Cluster) []cluster.BrokerID {
	return c.BrokersThat(func(b *cluster.Broker, load cluster.Load) bool { return !b.Alive && !b.Retired(load) })
}

func laggingBrokers(c *screen.Cluster) []cluster.BrokerID {
	return c.BrokersThat(func(b *cluster.Broker, load cluster.Load) bool { return b.Alive && load.OutOfSync > 0 })
}

func cause(c *screen.Cluster) draw.Line {
	if c.Health.Healthy != cluster.Known(false) {
		return nil
	}
	var causes []draw.Line
	down := downBrokers(c)
	for _, rack := range rackRows(c.Reading) {
		if rack.Name != "" && rack.Alive == 0 && rack.down > 1 {
			causes = append(causes, show.Prose("All of rack %s is down: %s.", rack.Name, show.Brokers(rack.Brokers)))
			down = cluster.Without(down, rack.Brokers...)
		}
	}
	if len(down) > 0 {
		words := show.BrokersAre(down) + " down"
		if b := c.Snapshot.Broker(down[0]); len(down) == 1 && b.Rack != "" {
			words += ", in rack " + b.Rack
		}
		causes = append(causes, draw.Text.Of(words+"."))
	}
	if lagging := laggingBrokers(c); len(lagging) > 0 {
		causes = append(causes, draw.Text.Of(show.BrokersAre(lagging)+" up, with replicas out of sync."))
	}
	if failed := c.BrokersThat(func(b *cluster.Broker, _ cluster.Load) bool { return b.OfflineDirs > 0 }); len(failed) > 0 {
		causes = append(causes, show.Prose("A log directory has failed on %s.", show.Brokers(failed)))
	}
	return draw.Join(draw.Space(1), causes...)
}

func nextStep(c *screen.Cluster) draw.Line {
	counts, down, unfinished := c.Health.Partitions, downBrokers(c), c.Jobs.Unfinished()
	switch {
	case c.Health.Controller == cluster.Known(cluster.NoBroker):
		return show.Prose("Bring back a majority of the controllers.")
	case counts.Offline.Value > 0 && len(down) > 0:
		return show.Prose("Start %s again. As a last resort, `E` on an offline partition elects a replica that is out of sync, and loses records.", show.Brokers(down))
	case len(c.Moves.Stalls) > 0:
		return show.Prose("%s `v` shows the moves.", show.Sentence(c.Moves.Stalls[0].Summary))
	case unfinished != nil && unfinished.State != job.Running:
		return show.Prose("%s is %s: `6` shows the job, and `r` there resumes it.", unfinished.Title, unfinished.State)
	case len(down) > 0 && !slices.Contains(c.History.Leaving, down[0]):
		return show.Prose("Start %s again. If gone for good, `d` decommissions.", show.Brokers(down))
	case unfinished != nil:
		return show.Prose("%s is running: `6` shows the job.", unfinished.Title)
	case len(laggingBrokers(c)) > 0:
		return show.Prose("If they do not catch up, look at the disk and network of %s. `8` shows whether they flap.", show.Brokers(laggingBrokers(c)))
	case counts.UnderMinISR.Value > 0:
		return show.Prose("`enter` shows the partitions, and each says what it lacks.")
	case len(c.Drained()) > 0:
		return change.LastStep(c)
	case counts.NotPreferredLeader.Value > 0:
		return show.Prose("`e` hands leadership back to the preferred leaders.")
	case len(c.Snapshot.Topics) == 0:
		return show.Prose("No topic is to be seen. `n` creates one.")
	}
	return nil
}
