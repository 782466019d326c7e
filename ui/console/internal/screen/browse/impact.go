package browse

import (
	"strings"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
)

// namesFor is how many names of each kind a sentence about an impact has room for.
func namesFor(width int) int { return max(2, width/35) }

// impactInWords names the topics and the groups, or is "" if there are none.
func impactInWords(impact cluster.Impact, width int, cannotCommit string) string {
	words := impact.Words(namesFor(width))
	var sentences []string
	say := func(noun string, count int, names, predicate string) {
		if count > 1 {
			noun += "s"
		}
		if count > 0 {
			sentences = append(sentences, noun+" "+names+predicate)
		}
	}
	switch {
	case len(impact.Readers) > 0:
		say("Topic", len(impact.Topics), words.Topics, ", read by "+words.Readers+".")
	case impact.Complete:
		say("Topic", len(impact.Topics), words.Topics, ". No group reads those partitions.")
	default:
		say("Topic", len(impact.Topics), words.Topics, ".")
	}
	say("Group", len(impact.NoCoordinator), words.NoCoordinator, " "+cannotCommit+".")
	say("Group", len(impact.NewCoordinator), words.NewCoordinator, " would pause to find a new coordinator.")
	if len(sentences) > 0 && !impact.Complete {
		sentences = append(sentences, "Not every group could be read.")
	}
	return strings.Join(sentences, " ")
}

// affected is the Overview's line on who depends on the partitions that are in trouble.
func affected(c *screen.Cluster, width int) draw.Fact {
	label := "At risk"
	if c.Health.Found.Has(stopsClients) {
		label = "Affects"
	}
	return draw.Fact{Label: label, Value: draw.Text.Of(impactInWords(c.Impact, width, "cannot commit"))}
}

// readers names the groups that read a partition, with their lag in it. For a partition of the offsets topic it names
// the groups that commit there.
func (p partitionRow) readers() draw.Fact {
	const most = 6
	fact := draw.Fact{Label: "Read by"}
	if p.snapshot.GroupsAt.IsZero() {
		return fact
	}
	var active, idle []string
	for i := range p.snapshot.Groups {
		g := &p.snapshot.Groups[i]
		offset, reads := g.Offset(p.id())
		if p.topic.Name == cluster.OffsetsTopic {
			reads = g.OffsetsPartition == cluster.Known(p.ID)
		}
		switch {
		case !reads:
		case g.Idle():
			idle = append(idle, g.Name+" (no members)")
		case offset.Lag().Known && p.topic.Name != cluster.OffsetsTopic:
			active = append(active, g.Name+" (lag "+units.Number(offset.Lag().Value)+")")
		default:
			active = append(active, g.Name)
		}
	}
	if p.topic.Name == cluster.OffsetsTopic {
		fact.Label = "Groups"
	}
	fact.Value = draw.Text.Of(show.Some(append(active, idle...), most))
	switch {
	case !p.snapshot.GroupsComplete():
		fact.Value = draw.Dotted(fact.Value, draw.Muted.Of("not every group could be read"))
	case len(active)+len(idle) == 0:
		fact.Value = draw.Muted.Of("no consumer group")
	}
	return fact
}
