package browse

import (
	"slices"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
)

// tally is how many partitions are in a state.
type tally struct {
	state cluster.State
	count cluster.Maybe[int]
}

var meanings = map[cluster.State]string{
	cluster.Offline:            "no reads, no writes",
	cluster.UnderMinISR:        "acks=all writes fail",
	cluster.AtMinISR:           "one more loss stops acks=all writes",
	cluster.UnderReplicated:    "a copy is behind or gone",
	cluster.NotPreferredLeader: "the load is uneven",
	cluster.Moving:             "a reassignment is open",
}

func (t tally) label() draw.Line {
	if !t.count.Known {
		return draw.Muted.Of("? " + t.state.String() + ": unknown")
	}
	return show.Sign(show.StateRole(t.state), units.Number(t.count.Value)+" "+t.state.String())
}

// tallies leaves out the states that no partition is in.
func tallies(counts cluster.PartitionCounts) []tally {
	var found []tally
	for _, state := range cluster.States {
		if count := counts.Of(state); count != cluster.Known(0) {
			found = append(found, tally{state, count})
		}
	}
	return found
}

// Alerts is the cluster's health in a few words each, the worst first.
func Alerts(c *screen.Cluster) []draw.Line {
	brokers := c.Health.Brokers
	up := units.Number(brokers.Alive) + "/" + units.Number(brokers.Alive+brokers.Down) + " up"
	switch {
	case !c.Health.Healthy.Known:
		return []draw.Line{draw.Warning.Of("? health unknown"), draw.Muted.Of(up)}
	case c.Health.Healthy.Value:
		return []draw.Line{show.Sign(draw.OK, "healthy"), draw.Muted.Of(up)}
	}
	var grave, lesser []draw.Line
	for _, t := range tallies(c.Health.Partitions) {
		if t.count.Known && show.StateRole(t.state) == draw.Danger {
			grave = append(grave, t.label())
		} else if t.count.Known && show.StateRole(t.state) == draw.Warning {
			lesser = append(lesser, t.label())
		}
	}
	if c.Health.Controller == cluster.Known(cluster.NoBroker) {
		grave = append(grave, show.Sign(draw.Danger, "no controller"))
	}
	if brokers.Down > 0 {
		return slices.Concat(grave, []draw.Line{show.Sign(draw.Danger, up)}, lesser)
	}
	return slices.Concat(grave, lesser, []draw.Line{draw.Muted.Of(up)})
}
