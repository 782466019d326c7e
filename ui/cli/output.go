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

// printer writes a command's data to standard output and its messages to standard error, each in the style that its
// stream can show.
type printer struct {
	stdout, stderr io.Writer
	output         format
	getenv         func(string) string
}

// emit writes a command's data to standard output.
func (pr *printer) emit(data report.Report) error {
	var err error
	if pr.output == formatJSON {
		encoder := json.NewEncoder(pr.stdout)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(data)
	} else {
		page := text.NewPage(pr.stdout, pr.styleOf(pr.stdout))
		data.Print(page)
		err = page.Flush()
	}
	if err != nil {
		return fmt.Errorf("write the output: %w", err)
	}
	return nil
}

// emitList is emit for a list. An empty table prints nothing, so the reason goes to standard error.
func (pr *printer) emitList(data report.Report, length int, ifEmpty string) error {
	if length == 0 && pr.output == formatTable {
		pr.say(ifEmpty)
	}
	return pr.emit(data)
}

// tell writes to standard error. If that fails there is nowhere left to say so.
func (pr *printer) tell(draw func(*text.Page)) {
	page := text.NewPage(pr.stderr, pr.styleOf(pr.stderr))
	draw(page)
	_ = page.Flush()
}

func (pr *printer) say(message string) {
	pr.tell(func(p *text.Page) { p.Lines(text.Span{}, message) })
}

func (pr *printer) warn(message string) {
	pr.tell(func(p *text.Page) { p.Lines(text.Warning.Of("warning: "), message) })
}

// warnOfGaps says why parts of a snapshot are unknown.
func (pr *printer) warnOfGaps(s *cluster.Snapshot) {
	said := map[string]bool{}
	for _, gap := range s.Gaps {
		if !said[gap.Reason] {
			said[gap.Reason] = true
			pr.warn(gap.Reason)
		}
	}
}

func (pr *printer) styleOf(out io.Writer) text.Style {
	style := text.Style{ASCII: themes.WantsASCII(pr.getenv)}
	if width, _, ok := pr.screenSize(out); ok {
		style.Width = min(width, widestProse)
		style.Colour = pr.getenv("NO_COLOR") == ""
	}
	return style
}

// screenSize is that of a terminal that understands escape sequences.
func (pr *printer) screenSize(out io.Writer) (width, height int, ok bool) {
	file, isFile := out.(*os.File)
	if !isFile || pr.getenv("TERM") == "dumb" {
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

func (pr *printer) requireScreen(otherwise string) error {
	if isTerminal(pr.stdout) {
		return nil
	}
	return misuse("the console needs a terminal: %s", otherwise)
}
