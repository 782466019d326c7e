package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"

	"ballast/actions"
	"ballast/actions/internal/plainjson"
)

// line frames a record, an order or a summary. The sum is the CRC-32 of the record's bytes.
type line struct {
	Version int             `json:"version"`
	Sum     uint32          `json:"crc32"`
	Record  json.RawMessage `json:"record"`
}

// Encode turns a value into one line of JSON.
func Encode[R any](value R) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	version := 1
	if record, is := any(value).(Record); is {
		version = record.Version()
	}
	return fmt.Appendf(nil, `{"version":%d,"crc32":%d,"record":%s}`+"\n", version, crc32.ChecksumIEEE(data), data), nil
}

// Decode reads one line, and strips its text of terminal escapes. Its error is worded to follow the line's name.
func Decode[R any](data []byte) (value R, err error) {
	var framed line
	err = json.Unmarshal(data, &framed)
	switch {
	case framed.Version > LatestVersion:
		return value, fmt.Errorf("has format version %d, and this ballast reads up to version %d: upgrade ballast", framed.Version, LatestVersion)
	case err != nil || framed.Version < 1:
		return value, errors.New("is not a journal line")
	case crc32.ChecksumIEEE(framed.Record) != framed.Sum:
		return value, errors.New("does not match its checksum")
	}
	if framed.Record = plainjson.Clean(framed.Record); decodeStrictly(framed.Record, &value) == nil {
		return value, nil
	}
	// A later release may add fields that do no harm unread, but a step must never be skipped.
	var lenient R
	if json.Unmarshal(framed.Record, &lenient) != nil {
		return value, errors.New("holds a record that cannot be read")
	}
	if _, is := any(lenient).(Record); is && hasUnknownStep(framed.Record) {
		return value, errors.New("holds a step that this ballast does not know: upgrade ballast")
	}
	return lenient, nil
}

func decodeStrictly[R any](data []byte, value *R) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(value)
}

func hasUnknownStep(record []byte) bool {
	type plan struct{ Steps json.RawMessage }
	var holders struct {
		Begin           struct{ Plan plan }
		Plan            plan
		Cancel, Planned json.RawMessage
	}
	if json.Unmarshal(record, &holders) != nil {
		return true
	}
	for _, steps := range []json.RawMessage{holders.Begin.Plan.Steps, holders.Plan.Steps, holders.Cancel, holders.Planned} {
		if steps != nil && decodeStrictly(steps, new(actions.Steps)) != nil {
			return true
		}
	}
	return false
}
