package browse

import (
	"slices"
	"strings"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/screen/change"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/xslices"
)

// partitions is the screen of all partitions, or of those in one state.
type partitions struct{ list *partitionList }

// Partitions makes the Partitions screen.
func Partitions(*screen.Cluster) screen.Screen { return partitionsIn(0) }

func partitionsIn(state cluster.State) *partitions {
	list := newPartitionList(nil)
	list.state = state
	return &partitions{list}
}

func (s *partitions) Layout() screen.Layout { return s.list.layout("Partitions", s.head) }

func (s *partitions) Load(c *screen.Cluster) screen.Intent { return s.list.load(c) }

func (s *partitions) Actions(c *screen.Cluster) []screen.Action {
	return slices.Concat([]screen.Action{s.list.open(), s.list.nextState(c), s.list.elect(c), s.list.unclean(c)}, s.list.byHand(c),
		[]screen.Action{change.Scale.Action(c, s.chosenTopics), screen.Hint(keys.Moves)})
}

func (s *partitions) head(c *screen.Cluster, width int) []draw.Line {
	state := s.list.state
	s.list.Empty = "There is no partition to show."
	if state != 0 && !c.Health.Partitions.Of(state).Known {
		s.list.Empty = "It is unknown which partitions are " + state.String() + ". The Overview says why."
	}
	return draw.Flow(stateChips(c.Health.Partitions, state), 1, width)
}

func (s *partitions) chosenTopics() string {
	names := xslices.Map(s.list.Chosen(), func(p partitionRow) string { return p.topic.Name })
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}

func stateChips(counts cluster.PartitionCounts, shown cluster.State) []draw.Line {
	chip := func(state cluster.State, label string, count cluster.Maybe[int]) draw.Line {
		label += " " + show.Maybe(count, units.Number[int]).String()
		switch {
		case state == shown:
			return draw.Badge.Of("[" + label + "]")
		case count.Value > 0:
			return show.StateRole(state).Of(" " + label + " ")
		}
		return draw.Muted.Of(" " + label + " ")
	}
	chips := []draw.Line{chip(0, "all", cluster.Known(counts.Total))}
	for _, state := range cluster.States {
		chips = append(chips, chip(state, state.String(), counts.Of(state)))
	}
	return chips
}
