package form

import (
	"io"

	"ballast/cluster"
	"ballast/ui/console/internal/screen"
)

// Parsed is a field that stores what parse makes of its value.
func Parsed[T any](label, value, blank, help string, into *T, parse func(string) (T, error)) *Field {
	return &Field{Label: label, Value: value, Blank: blank, Help: help, Take: func(text string) error {
		parsed, err := parse(text)
		if err == nil {
			*into = parsed
		}
		return err
	}}
}

// Count is a field for a whole number, which is zero if it is left empty.
func Count(label, blank, help string, into *int) *Field {
	return Parsed(label, "", blank, help, into, OrZero(ParseCount))
}

// Maybe is a field whose value is unknown if it is left empty.
func Maybe[T comparable](label, blank, help string, into *cluster.Maybe[T], parse func(string) (T, error)) *Field {
	return Parsed(label, "", blank, help, into, OrZero(func(text string) (cluster.Maybe[T], error) {
		value, err := parse(text)
		return cluster.Known(value), err
	}))
}

// Brokers is a field for broker ids. It needs a value unless blank says what none means.
func Brokers(label, value, blank, help string, into *[]cluster.BrokerID) *Field {
	return Parsed(label, value, blank, help, into, func(text string) ([]cluster.BrokerID, error) { return ParseBrokers(text, blank == "") })
}

// Switch chooses between two ways, of which the first is false.
func Switch(label, off, on, help string, into *bool) *Field {
	f := Parsed(label, off, "", help, into, func(choice string) (bool, error) { return choice == on, nil })
	f.Choices = []string{off, on}
	return f
}

// SaveFile asks where to save something.
func SaveFile(what, name string, write func(io.Writer) error) screen.Intent {
	var path string
	return screen.Ask(&Form{
		Title: "Save " + what, Verb: "save",
		Fields: []*Field{Parsed("File", name, "", "A file that exists is never overwritten.", &path, ParsePath)},
		Submit: func() screen.Intent { return screen.WriteFile{What: what, Path: path, Write: write} },
	})
}
