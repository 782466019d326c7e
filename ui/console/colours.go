package console

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"ballast/themes"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/form"
	"ballast/ui/console/internal/screen"
)

// colours is a console's theme, which may follow the terminal's background, and the painter for it.
type colours struct {
	options    *Options
	theme      themes.Theme // zero while it follows the background
	background background
	painter    *draw.Painter
}

func (c *colours) set(theme themes.Theme) {
	if c.theme = theme; theme.Auto() && c.background.light {
		theme = themes.Light()
	} else if theme.Auto() {
		theme = themes.Dark()
	}
	c.painter = draw.NewPainter(c.options.Renderer, theme, c.options.ASCII)
}

// choose takes a theme by its name or file, or with neither offers the built-in ones.
func (c *colours) choose(name string) screen.Intent {
	if name == "" {
		menu := &form.Menu{Title: "Theme"}
		for _, name := range append(themes.Names(), "auto") {
			menu.Items = append(menu.Items, form.Item{Label: name, Do: func() screen.Intent { return c.choose(name) }})
		}
		return screen.Ask(menu)
	}
	theme, found := themes.Named(name)
	if !found && !c.options.Files {
		return screen.Say(draw.Warning, "Files cannot be opened over SSH. The themes are "+strings.Join(themes.Names(), ", ")+".")
	}
	if !found {
		var err error
		if theme, err = themes.Load(name); err != nil {
			return screen.Fail(err)
		}
	}
	c.set(theme)
	return nil
}

// takesAnswer reports whether a key is part of the terminal's answer about its background, and follows that answer.
func (c *colours) takesAnswer(press tea.KeyMsg) bool {
	wasLight := c.background.light
	taken := c.background.swallows(press)
	if c.background.light != wasLight {
		c.set(c.theme)
	}
	return taken
}
