package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"ballast/cluster"
	"ballast/themes"
	"ballast/ui/cli/internal/report"
	"ballast/ui/cli/internal/text"
)

// format is a choice of -o.
type format string

const (
	formatTable        format = "table"
	formatJSON         format = "json"
	formatReassignment format = "reassignment"
	formatPlan         format = "plan"
)

// exports reports a format that saves a plan as a file for later.
func (f format) exports() bool { return f == formatReassignment || f == formatPlan }

// widestProse keeps paragraphs readable on a wide terminal.
const widestProse = 120

// emit writes a command's data to standard output.
func (a *app) emit(data report.Report) error {
	var err error
	if a.output == formatJSON {
		encoder := json.NewEncoder(a.stdout)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(data)
	} else {
		page := text.NewPage(a.stdout, a.styleOf(a.stdout))
		data.Print(page)
		err = page.Flush()
	}
	if err != nil {
		return fmt.Errorf("write the output: %w", err)
	}
	return nil
}

// emitList is emit for a list. An empty table prints nothing, so the reason goes to standard error.
func (a *app) emitList(data report.Report, length int, ifEmpty string) error {
	if length == 0 && a.output == formatTable {
		a.say(ifEmpty)
	}
	return a.emit(data)
}

// tell writes to standard error. If that fails there is nowhere left to say so.
func (a *app) tell(draw func(*text.Page)) {
	page := text.NewPage(a.stderr, a.styleOf(a.stderr))
	draw(page)
	_ = page.Flush()
}

func (a *app) say(message string) {
	a.tell(func(p *text.Page) { p.Lines(text.Span{}, message) })
}

func (a *app) warn(message string) {
	a.tell(func(p *text.Page) { p.Lines(text.Warning.Of("warning: "), message) })
}

// warnOfGaps says why parts of a snapshot are unknown.
func (a *app) warnOfGaps(s *cluster.Snapshot) {
	said := map[string]bool{}
	for _, gap := range s.Gaps {
		if !said[gap.Reason] {
			said[gap.Reason] = true
			a.warn(gap.Reason)
		}
	}
}

func (a *app) styleOf(out io.Writer) text.Style {
	style := text.Style{ASCII: themes.WantsASCII(a.getenv)}
	if width, _, ok := a.screenSize(out); ok {
		style.Width = min(width, widestProse)
		style.Colour = a.getenv("NO_COLOR") == ""
	}
	return style
}

// screenSize is that of a terminal that understands escape sequences.
func (a *app) screenSize(out io.Writer) (width, height int, ok bool) {
	file, isFile := out.(*os.File)
	if !isFile || a.getenv("TERM") == "dumb" {
		return 0, 0, false
	}
	width, height, err := term.GetSize(int(file.Fd()))
	if err == nil && (width == 0 || height == 0) {
		return 80, 24, true
	}
	return width, height, err == nil
}

func isTerminal(stream any) bool {
	file, isFile := stream.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}
