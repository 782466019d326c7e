package browse

import (
	"slices"

	"ballast/actions"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
)

// risks words the findings that turn into an outage by themselves, and so matter on a cluster that is still healthy.
func risks(c *screen.Cluster, findings []actions.Finding) draw.Line {
	const mostNamed = 2
	var sentences []draw.Line
	add := func(name string, say func(atFault string) draw.Line) {
		if at := slices.IndexFunc(findings, func(f actions.Finding) bool { return f.Name == name }); at >= 0 {
			sentences = append(sentences, say(show.Some(findings[at].AtFault, mostNamed)))
		}
	}
	add("disk-full", func(disks string) draw.Line {
		return show.Prose("A disk is filling up: %s. Press `2` and then `→` to see the disks.", disks)
	})
	add("hot-broker", func(brokers string) draw.Line {
		return c.Advise("Traffic is uneven: %s. Press `b` to rebalance.", "Traffic is uneven: %s.", brokers)
	})
	return draw.Join(draw.Space(1), sentences...)
}
