package table

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ballast/cluster/units"
)

// arranged is rows after filtering and sorting.
type arranged[R any] struct {
	loaded    bool
	all, rows []R
	problem   error // what is wrong with the filter
}

func (s Spec[R, K]) arrange(all []R, v view) arranged[R] {
	tests, err := s.parseFilter(v.filter)
	if err != nil {
		return arranged[R]{loaded: true, all: all, problem: err}
	}
	rows := all
	if len(tests) > 0 {
		rows = pick(all, passing(all, tests))
	}
	switch {
	case v.sortBy != Unsorted:
		rows = s.Columns[v.sortBy].sorted(rows, v.reversed)
	case v.reversed:
		rows = slices.Clone(rows)
		slices.Reverse(rows)
	}
	return arranged[R]{loaded: true, all: all, rows: rows}
}

func passing[R any](rows []R, tests []func(R) bool) []int {
	var passed []int
	for i, row := range rows {
		if !slices.ContainsFunc(tests, func(test func(R) bool) bool { return !test(row) }) {
			passed = append(passed, i)
		}
	}
	return passed
}

func pick[R any](rows []R, positions []int) []R {
	picked := make([]R, len(positions))
	for i, at := range positions {
		picked[i] = rows[at]
	}
	return picked
}

// parseFilter reads words that a row must all match: "text", "!text", "column=word", "column>size", "column<size".
func (s Spec[R, K]) parseFilter(filter string) ([]func(R) bool, error) {
	var tests []func(R) bool
	for term := range strings.FieldsSeq(strings.ToLower(filter)) {
		term, negated := strings.CutPrefix(term, "!")
		test, err := s.parseTerm(term)
		switch {
		case err != nil:
			return nil, err
		case test != nil && negated:
			tests = append(tests, func(row R) bool { return !test(row) })
		case test != nil:
			tests = append(tests, test)
		}
	}
	return tests, nil
}

var comparison = regexp.MustCompile(`^([a-z-]+)([=<>])(.*)$`)

// parseTerm returns no test for a term that is still being typed.
func (s Spec[R, K]) parseTerm(term string) (func(R) bool, error) {
	parts := comparison.FindStringSubmatch(term)
	if parts == nil {
		return s.contains(term), nil
	}
	name, operator, value := parts[1], parts[2], parts[3]
	column, err := s.column(name)
	switch {
	case err != nil || value == "":
		return nil, err
	case operator == "=" && (column.Parse == nil || value == units.Unknown):
		return func(row R) bool { return column.holds(row, value) }, nil
	case column.Number == nil:
		return nil, fmt.Errorf("%s is not a number: use %s=WORD", name, name)
	}
	limit, err := column.parse(value)
	if err != nil {
		return nil, err
	}
	order := strings.Index("<=>", operator) - 1
	return func(row R) bool {
		n := column.Number(row)
		return n != Unknown && cmp.Compare(n, limit) == order
	}, nil
}

func (c Column[R]) parse(value string) (int64, error) {
	if c.Parse != nil {
		return c.Parse(value)
	}
	n, err := units.ParseBytes(strings.TrimSuffix(value, "%"))
	if err != nil {
		return 0, fmt.Errorf("%q is not a number: write it like 3, 80%% or 10GiB", value)
	}
	return n, nil
}

func (s Spec[R, K]) column(name string) (Column[R], error) {
	var names []string
	for _, column := range s.Columns {
		if column.name() == name {
			return column, nil
		}
		names = append(names, column.name())
	}
	return Column[R]{}, fmt.Errorf("there is no column %q: use %s", name, strings.Join(names, ", "))
}

func (c Column[R]) name() string { return strings.ReplaceAll(strings.ToLower(c.Title), " ", "-") }

func (c Column[R]) holds(row R, word string) bool {
	if c.Has != nil {
		return c.Has(row, word)
	}
	for own := range strings.FieldsFuncSeq(c.Cell(row).String(), func(r rune) bool { return r == ' ' || r == ',' }) {
		if strings.EqualFold(own, word) {
			return true
		}
	}
	return false
}

func (s Spec[R, K]) contains(word string) func(R) bool {
	if word == "" {
		return nil
	}
	search := s.Search
	if search == nil {
		search = s.cellText
	}
	wanted := []byte(word)
	var text []byte
	return func(row R) bool {
		text = search(text[:0], row)
		for i, char := range text {
			if char >= 'A' && char <= 'Z' {
				text[i] += 'a' - 'A'
			}
		}
		return bytes.Contains(text, wanted)
	}
}

func (s Spec[R, K]) cellText(text []byte, row R) []byte {
	for _, column := range s.Columns {
		text = append(append(text, strings.ToLower(column.Cell(row).String())...), ' ')
	}
	return text
}
