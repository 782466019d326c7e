package change

import (
	"slices"

	"ballast/actions"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/xslices"
)

// AdviceLines lists what the operator should do, each with its command if it has one.
func AdviceLines(c *screen.Cluster, advice []actions.Advice, width int) []draw.Line {
	return slices.Concat(xslices.Map(advice, func(a actions.Advice) []draw.Line {
		return draw.Hang(draw.Accent.Of("→ "), draw.Text.Of(show.Capital(a.Line(c.Target))), width)
	})...)
}

// AdviceAction previews the request behind a piece of advice. It asks which if several have one.
func AdviceAction(c *screen.Cluster, advice []actions.Advice) screen.Action {
	menu := &form.Menu{Title: "Preview a next step"}
	for _, a := range advice {
		if a.Request != nil {
			menu.Items = append(menu.Items, form.Item{Label: show.Capital(a.Text), Do: func() screen.Intent { return Suggested(c, *a.Request) }})
		}
	}
	off := screen.Unless(len(menu.Items) > 0, "ballast has no next step to offer here")
	return screen.Action{Binding: keys.Advice, Plans: true, Off: off, Hidden: off != "", Do: func() screen.Intent {
		if len(menu.Items) == 1 {
			return menu.Items[0].Do()
		}
		return screen.Ask(menu)
	}}
}

// Suggested previews a request that came from no form, at the pace that forms start with.
func Suggested(c *screen.Cluster, request actions.Request) screen.Intent {
	if !request.Pace.ThrottleChosen {
		request.Pace = c.Pace
	}
	return Preview(request, nil)
}
