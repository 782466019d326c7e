package console

import (
	"io"
	"regexp"
	"strings"
	"sync"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"
)

// background learns whether the terminal is light without waiting for it: the question goes out at the start, and the
// answer is picked from among the keys whenever it comes. However slow the line, no part of it is taken for a key.
type background struct {
	light     bool
	answering bool
	answer    string
}

func askBackground(options Options) tea.Cmd {
	terminal := options.Clipboard
	if terminal == nil || options.ASCII || options.Renderer.ColorProfile() == termenv.Ascii {
		return nil
	}
	return func() tea.Msg {
		_, _ = io.WriteString(terminal, ansi.RequestBackgroundColor) // with no answer the theme stays dark
		return nil
	}
}

var answerSoFar = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(1|11|11;[rgba]{0,4}|11;rgba?:[0-9a-fA-F/]{0,19})$`)
})

// swallows reports whether a key is part of the answer, which Bubble Tea delivers as alt+], text, and an end mark.
func (b *background) swallows(press tea.KeyMsg) bool {
	switch key := press.String(); {
	case key == "alt+]":
		b.answering, b.answer = true, ""
	case !b.answering:
		return false
	case key == "ctrl+g" || key == `alt+\`:
		b.answering = false
		if colour := ansi.XParseColor(strings.TrimPrefix(b.answer, "11;")); colour != nil {
			red, green, blue, _ := colour.RGBA()
			b.light = (299*red+587*green+114*blue)/1000 > 0x7fff
		}
	default:
		b.answer += key
		b.answering = answerSoFar().MatchString(b.answer)
		return b.answering
	}
	return true
}
