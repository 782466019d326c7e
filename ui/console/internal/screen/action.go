package screen

import (
	"ballast/ui/console/internal/keys"
	"ballast/ui/console/internal/table"
)

// Action is what a key does on a screen.
type Action struct {
	keys.Binding
	Do  func() Intent // nil leaves the key to the console
	Off string        // why it cannot be done here, or ""
	// Plans marks an action that leads to a preview, which can be looked at even where it cannot be run.
	Plans  bool
	Hidden bool // from the hints
}

// WhyOff says why the action cannot be done now, or is "".
func (a Action) WhyOff(c *Cluster) string {
	if a.Off == "" && a.Changes {
		return c.Locked()
	}
	return a.Off
}

// HintedIf keeps the action in the hints only if it suits what is shown. Its key works either way.
func (a Action) HintedIf(suits bool) Action {
	a.Hidden = !suits
	return a
}

// Opens is the action that opens a screen for the row under the cursor.
func Opens[R any, K comparable](t *table.Table[R, K], screenOf func(R) Screen) Action {
	row, ok := t.Current()
	return Action{Binding: keys.Open, Off: Unless(ok, "there is no row"), Do: func() Intent { return Open(screenOf(row)) }}
}

// Unless is the reason, if the condition does not hold.
func Unless(condition bool, reason string) string {
	if condition {
		return ""
	}
	return reason
}

// Hint shows, among a screen's own keys, one that works on every screen.
func Hint(binding keys.Binding) Action { return Action{Binding: binding} }
