package browse

import (
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/show"
)

// tally is how many partitions are in a state.
type tally struct {
	state cluster.State
	count cluster.Maybe[int]
	found bool // some are known to be in it, even if the count is unknown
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
	switch {
	case t.count.Known:
		return show.Sign(show.StateRole(t.state), units.Number(t.count.Value)+" "+t.state.String())
	case t.found:
		return show.Sign(show.StateRole(t.state), "some "+t.state.String())
	}
	return show.Doubt(draw.Muted, t.state.String())
}

func (t tally) meaning() string {
	if !t.found {
		return "unknown whether there are any"
	}
	return meanings[t.state]
}

// tallies leaves out the states that no partition is in.
func tallies(health cluster.Health) []tally {
	var found []tally
	for _, state := range cluster.States {
		if count := health.Partitions.Of(state); count != cluster.Known(0) {
			found = append(found, tally{state, count, health.Found.Has(state)})
		}
	}
	return found
}
