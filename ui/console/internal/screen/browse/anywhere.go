// Package browse holds the screens that look into a cluster, from the Overview down to one partition. They show what
// packages cluster and actions say, and hold no rule of their own.
package browse

import (
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/screen/change"
	"ballast/ui/console/internal/xslices"
)

// Anywhere is the actions whose keys work on every screen of a cluster that does not use them itself.
func Anywhere(c *screen.Cluster) []screen.Action {
	return append(xslices.Map(change.Operations(), func(op change.Operation) screen.Action { return op.Action(c, nil) }),
		change.DemoRoll(c),
		screen.Action{Binding: keys.Assess, Do: func() screen.Intent { return screen.Open(Assessment()) }},
		screen.Action{Binding: keys.Moves, Do: func() screen.Intent { return screen.Open(OpenMoves()) }},
		screen.Action{Binding: keys.WhatIf, Do: func() screen.Intent { return WhatIf(c, "") }},
	)
}
