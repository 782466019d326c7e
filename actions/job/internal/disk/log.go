package disk

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
)

// Version is the format of every line that this package writes.
const Version = 1

// line frames a record. The sum is the CRC-32 of the record's bytes.
type line struct {
	Version int             `json:"version"`
	Sum     uint32          `json:"crc32"`
	Record  json.RawMessage `json:"record"`
}

// Encode turns a record into one line of JSON.
func Encode[R any](record R) ([]byte, error) {
	data, err := json.Marshal(record)
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, `{"version":%d,"crc32":%d,"record":%s}`+"\n", Version, crc32.ChecksumIEEE(data), data), nil
}

func decode[R any](data []byte) (record R, err error) {
	var framed line
	err = json.Unmarshal(data, &framed)
	switch {
	case framed.Version > Version:
		return record, fmt.Errorf("has format version %d, and this ballast reads version %d: upgrade ballast", framed.Version, Version)
	case err != nil || framed.Version != Version:
		return record, errors.New("is not a journal line")
	case crc32.ChecksumIEEE(framed.Record) != framed.Sum:
		return record, errors.New("does not match its checksum")
	case json.Unmarshal(framed.Record, &record) != nil:
		return record, errors.New("holds a record that cannot be read")
	}
	return record, nil
}

// Read returns the records of a log and their length in bytes. A last line without its end is a write that a crash
// cut short: nothing was done on the strength of it, and it is ignored.
func Read[R any](path string) (records []R, length int64, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, 0, err
	}
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	for text := range bytes.Lines(data) {
		record, err := decode[R](text)
		if err != nil {
			return records, 0, fmt.Errorf("line %d of %s %w", len(records)+1, path, err)
		}
		records = append(records, record)
	}
	return records, int64(len(data)), nil
}

// Log appends records to a file. Its one writer must hold a lock.
type Log[R any] struct {
	file    *os.File
	pending []byte
	err     error // once a write fails the file's end is in doubt, so no other may follow
}

// Append opens a log whose whole lines have the given length, and drops what follows them.
func Append[R any](path string, length int64) (*Log[R], error) {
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
	return &Log[R]{file: file}, nil
}

// Add queues a record for the next Commit.
func (l *Log[R]) Add(record R) {
	data, err := Encode(record)
	l.pending, l.err = append(l.pending, data...), errors.Join(l.err, err)
}

// Commit returns once the queued records are on the disk.
func (l *Log[R]) Commit() error {
	if l.err != nil || len(l.pending) == 0 {
		return l.err
	}
	if _, l.err = l.file.Write(l.pending); l.err == nil {
		l.err = l.file.Sync()
	}
	l.pending = nil
	return l.err
}

// Close commits and closes the log.
func (l *Log[R]) Close() error { return errors.Join(l.Commit(), l.file.Close()) }
