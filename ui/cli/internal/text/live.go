package text

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Live is a block of lines at the foot of a terminal that is redrawn in place.
type Live struct {
	Out   io.Writer
	shown []string
}

// Draw replaces the block. It is cut to the terminal's size, because the cursor could not find its way back over
// lines that wrapped or scrolled away. An unchanged block sends nothing.
func (l *Live) Draw(style Style, height int, draw func(*Page)) {
	var frame bytes.Buffer
	page := NewPage(&frame, style)
	draw(page)
	_ = page.Flush() // a buffer takes everything

	var lines []string
	for line := range strings.Lines(frame.String()) {
		if len(lines) < max(1, height-1) {
			lines = append(lines, ansi.Truncate(strings.TrimSuffix(line, "\n"), max(1, style.Width-1), "")+"\x1b[K\n")
		}
	}
	if block := strings.Join(lines, ""); block != strings.Join(l.shown, "") {
		fmt.Fprint(l.Out, l.rewind()+block+"\x1b[J")
		l.shown = lines
	}
}

// Clear removes the block.
func (l *Live) Clear() {
	if len(l.shown) > 0 {
		fmt.Fprint(l.Out, l.rewind()+"\x1b[J")
		l.shown = nil
	}
}

func (l *Live) rewind() string {
	if len(l.shown) == 0 {
		return "\r"
	}
	return fmt.Sprintf("\r\x1b[%dA", len(l.shown))
}
