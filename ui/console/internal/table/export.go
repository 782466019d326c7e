package table

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"ballast/cluster"
	"ballast/ui/console/internal/xslices"
)

// Export writes rows with every column, also those that the terminal has no room for. It may run in the background.
type Export struct {
	Rows  int
	Write func(to io.Writer, separator rune) error
}

// ExportShown is the rows that pass the filter.
func (t *Table[R, K]) ExportShown() Export { return t.export(t.shown.rows) }

// ExportChosen is the marked rows, or the one under the cursor.
func (t *Table[R, K]) ExportChosen() Export { return t.export(t.Chosen()) }

func (s Spec[R, K]) export(rows []R) Export {
	var inPlace, last []Column[R]
	for _, column := range s.Columns {
		if column.SavedLast {
			last = append(last, column)
		} else {
			inPlace = append(inPlace, column)
		}
	}
	columns := slices.Concat(inPlace, s.FileOnly, last)
	return Export{len(rows), func(to io.Writer, separator rune) error {
		out := csv.NewWriter(to)
		out.Comma = separator
		_ = out.Write(xslices.Map(columns, Column[R].name)) // the writer keeps its first error
		for _, row := range rows {
			_ = out.Write(xslices.Map(columns, func(column Column[R]) string { return column.saved(row) }))
		}
		out.Flush()
		return out.Error()
	}}
}

// saved is a cell as a file holds it: a bare number, which is empty if it is unknown, or a text.
func (c Column[R]) saved(row R) string {
	switch {
	case c.Quantity && c.Number(row) == Unknown:
		return ""
	case c.Quantity:
		return strconv.FormatInt(c.Number(row), 10)
	case c.Text != nil:
		return notAFormula(cluster.Plain(c.Text(row)))
	}
	return notAFormula(c.Cell(row).Content())
}

// notAFormula puts an apostrophe before a text that a spreadsheet would otherwise run.
func notAFormula(text string) string {
	if strings.IndexAny(strings.TrimLeft(text, " "), "=+-@") == 0 {
		return "'" + text
	}
	return text
}
