package file

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"

	"ballast/actions/job/internal/journal"
)

// Lines is what a file of framed lines holds.
type Lines[R any] struct {
	Records []R   // of every sound line
	Length  int64 // of the whole lines, in bytes
	Damage  error // the first line that is not sound, or nil
}

// readLines fails only if the file cannot be read.
func readLines[R any](path string) (Lines[R], error) {
	data, err := retried(func() ([]byte, error) { return os.ReadFile(path) })
	if err != nil {
		return Lines[R]{}, err
	}
	return parse[R](data, path, math.MaxInt), nil
}

// Parse reads framed lines, and names their place if one is damaged. A last line without its end is a write that a
// crash cut short: nothing was done on the strength of it, and it is ignored.
//
// It is for lines that anyone may have written, so it gives up after some damaged ones. A file is always read whole.
func Parse[R any](data []byte, place string) Lines[R] {
	const mostDamaged = 100
	return parse[R](data, place, mostDamaged)
}

func parse[R any](data []byte, place string, mostDamaged int) Lines[R] {
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	lines := Lines[R]{Length: int64(len(data))}
	damaged := 0
	for text := range bytes.Lines(data) {
		record, err := journal.Decode[R](text)
		if err == nil {
			lines.Records = append(lines.Records, record)
			continue
		}
		if lines.Damage == nil {
			lines.Damage = fmt.Errorf("line %d of %s %w", len(lines.Records)+1, place, err)
		}
		if damaged++; damaged == mostDamaged {
			break
		}
	}
	return lines
}

// Load reads a file of one line that can be rebuilt, and reports whether it is sound.
func Load[R any](path string) (value R, ok bool) {
	lines, err := readLines[R](path)
	if err != nil || lines.Damage != nil || len(lines.Records) != 1 {
		return value, false
	}
	return lines.Records[0], true
}

// Save writes a file for Load.
func Save[R any](path string, value R) error {
	data, err := journal.Encode(value)
	if err != nil {
		return err
	}
	return replace(path, data)
}

// appender adds lines to a file. Its one writer must hold a lock.
type appender[R any] struct {
	file    *os.File
	pending []byte
	err     error // once a write fails the file's end is in doubt, so no other may follow
}

// appendTo opens a file whose whole lines have the given length, and drops what follows them.
func appendTo[R any](path string, length int64) (*appender[R], error) {
	file, err := open(path, os.O_APPEND)
	if err != nil {
		return nil, err
	}
	if StampOf(path).Size != length {
		if err := file.Truncate(length); err != nil {
			file.Close()
			return nil, err
		}
	}
	return &appender[R]{file: file}, nil
}

func (a *appender[R]) Append(records ...R) {
	for _, record := range records {
		data, err := journal.Encode(record)
		a.pending, a.err = append(a.pending, data...), errors.Join(a.err, err)
	}
}

func (a *appender[R]) Sync() error {
	if a.err != nil || len(a.pending) == 0 {
		return a.err
	}
	if _, a.err = a.file.Write(a.pending); a.err == nil {
		a.err = a.file.Sync()
	}
	a.pending = nil
	return a.err
}

func (a *appender[R]) close() error { return errors.Join(a.Sync(), a.file.Close()) }
