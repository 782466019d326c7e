package topic

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"ballast/actions/internal/plainjson"
	"ballast/cluster"
	"ballast/cluster/units"
)

// Version is the highest format of a record that this release reads.
const Version = 1

const (
	// partBytes stays under Kafka's usual limit of 1 MiB for a record, once it is encoded.
	partBytes = 512 << 10
	maxParts  = 256
	// maxPartial is how many messages may be in the middle of being sent. The oldest is given up for a new one.
	maxPartial = 4
)

// frame is the value of a record. It holds a whole message, or one part of a long message or of a checkpoint.
type frame struct {
	Version int      `json:"ballast"`
	Message *Message `json:"message,omitempty"`

	Checkpoint bool   `json:"checkpoint,omitempty"`
	Name       string `json:"name,omitempty"` // the same in each part
	Part       int    `json:"part,omitempty"` // from 1
	Parts      int    `json:"parts,omitempty"`
	Data       []byte `json:"data,omitempty"`
}

// Encode turns a message into the values of its records, to be appended in order. The name must be new in the log.
func Encode(m Message, name string) ([][]byte, error) {
	whole, err := json.Marshal(frame{Version: Version, Message: &m})
	if err != nil || len(whole) <= partBytes {
		return [][]byte{whole}, err
	}
	return split(m, frame{Name: name})
}

// Checkpoint restates the state. Once its records are in the log, those before s.Next may be deleted.
func (s *State) Checkpoint(name string) ([][]byte, error) {
	return split(s, frame{Name: name, Checkpoint: true})
}

func split[T Message | *State](content T, f frame) ([][]byte, error) {
	data, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	parts := slices.Collect(slices.Chunk(data, partBytes))
	if len(parts) > maxParts {
		return nil, fmt.Errorf("%w: a message in topic %s can hold at most %s", cluster.ErrRejected, cluster.JournalTopic, units.Bytes(maxParts*partBytes))
	}
	values := make([][]byte, len(parts))
	for i, part := range parts {
		f.Version, f.Part, f.Parts, f.Data = Version, i+1, len(parts), part
		if values[i], err = json.Marshal(f); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// decode returns the zero frame for a record that is not ballast's, and only the version of one that is too new.
func decode(value []byte) frame {
	var f frame
	if err := json.Unmarshal(plainjson.Clean(value), &f); f.Version > Version {
		return frame{Version: f.Version}
	} else if err != nil || f.Version < 1 {
		return frame{}
	}
	return f
}

// assembly holds the messages of which only the first parts have come, the oldest first.
type assembly []partial

type partial struct {
	Name  string   `json:"name"`
	Parts [][]byte `json:"parts"`
}

// with returns the assembly after one more part, and the whole message if that part was its last.
func (a assembly) with(f frame) (next assembly, whole []byte) {
	var parts [][]byte
	at := slices.IndexFunc(a, func(p partial) bool { return p.Name == f.Name })
	if at >= 0 {
		parts = a[at].Parts
	}
	if f.Part != len(parts)+1 || f.Part > f.Parts || f.Parts > maxParts || len(f.Data) > partBytes {
		return a, nil
	}
	if next = slices.Clone(a); at >= 0 {
		next = slices.Delete(next, at, at+1)
	}
	if parts = append(slices.Clip(parts), f.Data); f.Part == f.Parts {
		return next, plainjson.Clean(bytes.Join(parts, nil))
	}
	return append(next[max(0, len(next)-maxPartial+1):], partial{f.Name, parts}), nil
}

// fold takes the frame at an offset into the state. A checkpoint only restates it, and changes nothing.
func (s *State) fold(offset int64, f frame) {
	s.Next = offset + 1
	switch {
	case f.Version > Version:
		s.Newer = max(s.Newer, f.Version)
	case f.Version == 0 || f.Checkpoint:
	case f.Message != nil:
		s.apply(offset, f.Message)
	default:
		var whole []byte
		var m Message
		if s.Partial, whole = s.Partial.with(f); whole != nil && json.Unmarshal(whole, &m) == nil {
			s.apply(offset, &m)
		}
	}
}
