package report

import (
	"ballast/cluster"
	"ballast/ui/cli/internal/text"
)

// printImpact says who would be affected by a stop, unless nobody would.
func printImpact(p *text.Page, impact cluster.Impact) {
	const most = 8
	words := impact.Words(most)
	if words == (cluster.ImpactWords{}) {
		return
	}
	p.Line()
	p.Line(text.Strong.Of("Who would be affected"))
	if words.Readers == "" && words.Topics != "" && impact.Complete {
		words.Readers = "none"
	}
	detail(p, 2, "Topics: ", words.Topics)
	detail(p, 2, "Groups that read the harmed partitions: ", words.Readers)
	detail(p, 2, "Groups that could not commit: ", words.NoCoordinator)
	detail(p, 2, "Groups that would pause to find a new coordinator: ", words.NewCoordinator)
	if !impact.Complete {
		p.Item(indented(markUnknown), text.Plain("Not every consumer group could be read, so more may be affected."))
	}
}
