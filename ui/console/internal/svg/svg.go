// Package svg makes a picture of a frame of the console.
package svg

import (
	"cmp"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Terminal is the colours that a terminal has of its own.
type Terminal struct{ Background, Foreground string }

// Typical terminals.
var (
	Dark  = Terminal{"#12161d", "#d5dbe5"}
	Light = Terminal{"#ffffff", "#1f2530"}
)

// The measures of a cell and of the margin, in pixels.
const cellWidth, cellHeight, margin = 9, 19, 14

type style struct {
	foreground, background string
	bold, reverse          bool
}

var styling = regexp.MustCompile(`\x1b\[([0-9;]*)m`)

// Render draws a frame in true colour. Lines and bars become shapes, so that they join up in any font.
func Render(frame string, columns int, terminal Terminal) string {
	var out strings.Builder
	lines := strings.Split(frame, "\n")
	width, height := columns*cellWidth+2*margin, len(lines)*cellHeight+2*margin
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" xml:space="preserve" `+
		`font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="14.95">`+"\n", width, height)
	fmt.Fprintf(&out, `<rect width="%d" height="%d" rx="10" fill="%s"/>`+"\n", width, height, terminal.Background)
	for row, line := range lines {
		pen := pen{&out, terminal, margin, margin + row*cellHeight}
		var current style
		codes := styling.FindAllStringSubmatch(line, -1)
		for i, text := range styling.Split(line, -1) {
			if i > 0 {
				current.apply(strings.Split(codes[i-1][1], ";"))
			}
			pen.write(text, current)
		}
		out.WriteByte('\n')
	}
	return out.String() + "</svg>\n"
}

func (s *style) apply(codes []string) {
	const colourCodes = 5 // 38 or 48, 2, red, green, blue
	for len(codes) > 0 {
		used := 1
		switch code := codes[0]; {
		case code == "" || code == "0":
			*s = style{}
		case code == "1":
			s.bold = true
		case code == "7":
			s.reverse = true
		case code == "38" && len(codes) >= colourCodes:
			s.foreground, used = "rgb("+strings.Join(codes[2:colourCodes], ",")+")", colourCodes
		case code == "48" && len(codes) >= colourCodes:
			s.background, used = "rgb("+strings.Join(codes[2:colourCodes], ",")+")", colourCodes
		}
		codes = codes[used:]
	}
}

type pen struct {
	out      *strings.Builder
	terminal Terminal
	x, y     int
}

// pieces splits text into runs of ASCII words, runs of spaces or of one kind of line, and single symbols.
var pieces = regexp.MustCompile(`[!-~]+( [!-~]+)*| +|─+|━+|╌+|▁+|.`)

func (p *pen) write(text string, s style) {
	ink, paper := cmp.Or(s.foreground, p.terminal.Foreground), s.background
	if s.reverse {
		ink, paper = cmp.Or(paper, p.terminal.Background), ink
	}
	if paper != "" && text != "" {
		p.rect(0, 0, utf8.RuneCountInString(text)*cellWidth, cellHeight, paper)
	}
	weight := ""
	if s.bold {
		weight = ` font-weight="bold"`
	}
	for _, piece := range pieces.FindAllString(text, -1) {
		width := utf8.RuneCountInString(piece) * cellWidth
		if first, _ := utf8.DecodeRuneInString(piece); first != ' ' && !p.shape(first, width, ink) {
			fmt.Fprintf(p.out, `<text x="%d" y="%d" textLength="%d" fill="%s"%s>%s</text>`, p.x, p.y+14, width, ink, weight, html.EscapeString(piece))
		}
		p.x += width
	}
}

// corners are paths within one cell.
var corners = map[rune]string{'╭': "m4.5 19v-5q0-4.5 4.5-4.5", '╮': "m4.5 19v-5q0-4.5-4.5-4.5", '╰': "m4.5 0v5q0 4.5 4.5 4.5", '╯': "m4.5 0v5q0 4.5-4.5 4.5"}

func (p *pen) shape(symbol rune, width int, ink string) bool {
	const middle, centre = cellHeight / 2, cellWidth / 2
	switch eighths := slices.Index([]rune("▁▂▃▄▅▆▇█"), symbol) + 1; {
	case eighths > 0:
		p.rect(0, cellHeight-cellHeight*eighths/8, width, cellHeight*eighths/8, ink)
	case symbol == '─':
		p.rect(0, middle, width, 1, ink)
	case symbol == '━':
		p.rect(0, middle-1, width, 3, ink)
	case symbol == '│':
		p.rect(centre, 0, 1, cellHeight, ink)
	case symbol == '╌':
		fmt.Fprintf(p.out, `<path d="M%d %d.5h%d" stroke="%s" stroke-dasharray="3 1.5"/>`, p.x, p.y+middle, width, ink)
	case corners[symbol] != "":
		fmt.Fprintf(p.out, `<path d="M%d %d%s" stroke="%s" fill="none"/>`, p.x, p.y, corners[symbol], ink)
	default:
		return false
	}
	return true
}

func (p *pen) rect(x, y, width, height int, fill string) {
	fmt.Fprintf(p.out, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`, p.x+x, p.y+y, width, height, fill)
}
