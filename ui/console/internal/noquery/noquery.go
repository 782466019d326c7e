// Package noquery keeps Bubble Tea from asking the terminal for its background while it is initialised: where nothing
// answers, every command would wait five seconds.
//
// Go initialises packages in order of their paths, each as soon as its imports are ready. This one runs before Bubble
// Tea only as long as it imports nothing but lipgloss.
package noquery

import "github.com/charmbracelet/lipgloss"

func init() { lipgloss.SetHasDarkBackground(true) }
