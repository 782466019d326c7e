// Package themes holds the console's palettes: the built-in ones, and those that users write as YAML files.
package themes

import (
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"
)

// Theme gives each role a colour. The zero Theme means "dark or light, as the terminal is".
type Theme struct {
	Name string

	Text    Colour
	Muted   Colour // labels and facts of little weight
	Border  Colour // rules, frames and the empty part of bars
	Accent  Colour // keys, titles and work under way
	OK      Colour
	Warning Colour
	Danger  Colour

	Selected     Colour // the background of the row under the cursor
	SelectedText Colour
}

// Colour is "#rrggbb" or a number in the terminal's palette. The zero Colour is the terminal's own foreground.
type Colour struct {
	Full  string
	Basic string // for terminals of 16 colours; "" takes the nearest to Full
}

// On is the colour for the renderer's terminal.
func (c Colour) On(renderer *lipgloss.Renderer) lipgloss.TerminalColor {
	switch {
	case c.Full == "":
		return lipgloss.NoColor{}
	case c.Basic != "" && renderer.ColorProfile() == termenv.ANSI:
		return lipgloss.Color(c.Basic)
	}
	return lipgloss.Color(c.Full)
}

// Auto reports whether the choice is left to the terminal's background.
func (t Theme) Auto() bool { return t.Name == "" }

// Dark is the theme for dark terminals, and for those that do not tell.
func Dark() Theme {
	return Theme{
		Name:  "dark",
		Muted: Colour{"#8b95a7", "7"}, Border: Colour{"#465063", "8"}, Accent: Colour{"#6cb6ff", "14"},
		OK: Colour{"#6fcf97", "10"}, Warning: Colour{"#f0b849", "11"}, Danger: Colour{"#ff7b7b", "9"},
		Selected: Colour{Full: "#2a3850"}, SelectedText: Colour{Full: "#f0f4fa"},
	}
}

// Light is the theme for light terminals.
func Light() Theme {
	return Theme{
		Name:  "light",
		Muted: Colour{"#5d6778", "8"}, Border: Colour{"#b9c1cd", "7"}, Accent: Colour{"#0a5fc2", "4"},
		OK: Colour{"#15753b", "2"}, Warning: Colour{"#945a00", "3"}, Danger: Colour{"#c4202b", "1"},
		Selected: Colour{Full: "#dbe8fa"}, SelectedText: Colour{Full: "#10151d"},
	}
}

func builtIn() []Theme {
	highContrast := Theme{
		Name: "high-contrast",
		Text: Colour{"#ffffff", "15"}, Muted: Colour{"#e0e0e0", "7"}, Border: Colour{"#b0b0b0", "7"},
		Accent: Colour{"#00ffff", "14"}, OK: Colour{"#00ff5f", "10"}, Warning: Colour{"#ffff00", "11"},
		Danger: Colour{"#ff9090", "9"}, Selected: Colour{Full: "#0000af"}, SelectedText: Colour{Full: "#ffffff"},
	}
	// Blue, yellow and orange stay apart for those who cannot tell red from green.
	colourBlind := Dark()
	colourBlind.Name, colourBlind.Accent = "colour-blind", Colour{"#d7d0ff", "15"}
	colourBlind.OK, colourBlind.Warning = Colour{"#56b4e9", "12"}, Colour{"#f0e442", "11"}
	colourBlind.Danger = Colour{"#ff8533", "13"}
	return []Theme{Dark(), Light(), highContrast, colourBlind}
}

// Names lists the built-in themes.
func Names() []string {
	var names []string
	for _, theme := range builtIn() {
		names = append(names, theme.Name)
	}
	return names
}

// Named returns a built-in theme, or the zero Theme for "" and "auto". It reads no file.
func Named(name string) (theme Theme, found bool) {
	name = strings.Replace(strings.ToLower(strings.TrimSpace(name)), "color", "colour", 1)
	for _, theme := range builtIn() {
		if theme.Name == name {
			return theme, true
		}
	}
	return Theme{}, name == "" || name == "auto"
}

// WantsASCII reports whether the environment tells of a terminal that cannot draw beyond ASCII.
func WantsASCII(getenv func(string) string) bool {
	if term := getenv("TERM"); term == "dumb" || strings.HasPrefix(term, "vt") && !strings.HasPrefix(term, "vte") {
		return true
	}
	for _, name := range []string{"LC_ALL", "LC_CTYPE", "LANG"} {
		if locale := strings.ToLower(getenv(name)); locale != "" {
			return !strings.Contains(locale, "utf-8") && !strings.Contains(locale, "utf8")
		}
	}
	return false
}
