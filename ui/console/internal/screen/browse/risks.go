package browse

import (
	"slices"

	"ballast/actions"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/show"
)

// risks words the findings that turn into an outage by themselves, and so matter on a cluster that is still healthy.
func risks(findings []actions.Finding) draw.Line {
	const mostNamed = 2
	var sentences []draw.Line
	add := func(name, format string) {
		if at := slices.IndexFunc(findings, func(f actions.Finding) bool { return f.Name == name }); at >= 0 {
			sentences = append(sentences, show.Prose(format, show.Some(findings[at].AtFault, mostNamed)))
		}
	}
	add("disk-full", "A disk is filling up: %s. Press `2` and then `→` to see the disks.")
	add("hot-broker", "Traffic is uneven: %s. Press `b` to rebalance.")
	return draw.Join(draw.Space(1), sentences...)
}
