// Package text lays out the command line's output: tones, wrapped paragraphs, aligned tables and a display that
// redraws in place. Whatever passes through it is stripped of terminal escapes.
package text

import (
	"bufio"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"

	"ballast/cluster"
)

// Style is what an output can show. The zero value suits a file or a pipe.
type Style struct {
	Colour bool
	ASCII  bool
	Width  int // at which paragraphs wrap; zero leaves each on one line, for grep
}

// Tone is the role of a piece of text. Its value is the escape code, from the terminal's own sixteen colours.
type Tone string

// The tones.
const (
	Normal  Tone = ""
	Strong  Tone = "1"
	Muted   Tone = "2"
	Good    Tone = "32"
	Warning Tone = "33"
	Danger  Tone = "1;31"
	Accent  Tone = "36"
)

// Span is text in one tone.
type Span struct {
	Text string
	Tone Tone
}

// Of puts text in the tone.
func (t Tone) Of(text string) Span { return Span{text, t} }

// Plain is text in the normal tone.
func Plain(text string) Span { return Span{Text: text} }

// Page is buffered output. An error in writing is kept for Flush to return.
type Page struct {
	Style
	out *bufio.Writer
}

// NewPage writes to out.
func NewPage(out io.Writer, style Style) *Page { return &Page{style, bufio.NewWriterSize(out, 32<<10)} }

// Flush sends what has been written.
func (p *Page) Flush() error { return p.out.Flush() }

// Line writes one line. With no spans it is blank.
func (p *Page) Line(spans ...Span) {
	for _, span := range spans {
		p.span(p.clean(span.Text), span.Tone)
	}
	p.write("\n")
}

// Item writes a paragraph after a marker, with any further lines indented to clear it.
func (p *Page) Item(marker, body Span) {
	indent := Plain(strings.Repeat(" ", width(p.clean(marker.Text))))
	room := 0
	if p.Width > 0 {
		room = max(20, p.Width-len(indent.Text))
	}
	paragraph := p.clean(body.Text)
	lines := wrap(paragraph, room)
	// A command that ends the paragraph stays whole, so that it can be copied.
	if words, command, found := strings.Cut(paragraph, ": ballast "); found && len(lines) > 1 {
		lines = append(wrap(words+":", room), "ballast "+command)
	}
	for _, line := range lines {
		p.Line(marker, body.Tone.Of(line))
		marker = indent
	}
}

// Lines is Item for text that has line breaks of its own, such as an error.
func (p *Page) Lines(marker Span, body string) {
	for line := range strings.Lines(body) {
		p.Item(marker, Plain(strings.TrimSuffix(line, "\n")))
		marker = Plain(strings.Repeat(" ", width(marker.Text)))
	}
}

// write leaves an error to Flush: the buffer keeps the first one.
func (p *Page) write(text string) { _, _ = p.out.WriteString(text) }

func (p *Page) span(text string, tone Tone) {
	if !p.Colour || tone == Normal || text == "" {
		p.write(text)
		return
	}
	p.write("\x1b[" + string(tone) + "m" + text + "\x1b[0m")
}

var asciiGlyphs = strings.NewReplacer("✓", "+", "✗", "x", "▲", "!", "•", "*", "·", "-", "→", "->", "█", "#", "░", ".", "…", "...")

func (p *Page) clean(text string) string {
	if p.ASCII && !isASCII(text) {
		text = asciiGlyphs.Replace(text)
	}
	return cluster.Plain(text)
}

// Bar draws a share, from 0 to 1, in so many cells. It is full only when the share is.
func Bar(share float64, cells int) string {
	filled := min(cells, max(0, int(share*float64(cells))))
	return strings.Repeat("█", filled) + strings.Repeat("░", cells-filled)
}

func wrap(text string, room int) []string {
	if room == 0 || width(text) <= room {
		return []string{text}
	}
	var lines []string
	for _, word := range strings.Fields(text) {
		if last := len(lines) - 1; last >= 0 && width(lines[last])+1+width(word) <= room {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

func width(text string) int {
	if isASCII(text) {
		return len(text)
	}
	return runewidth.StringWidth(text)
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
