package topic

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"ballast/cluster"
	"ballast/cluster/units"
)

const (
	// checkpointSlack is how far the log may grow beyond twice its last checkpoint before the next one is due.
	checkpointSlack = 256 << 10
	// maxLog is the most that a reader takes in after a checkpoint, which bounds its memory.
	maxLog = 1 << 30
)

// ErrRewritten says that the log is not the one that the reader has read so far. It was truncated, or deleted and
// created again. A new reader starts over.
var ErrRewritten = errors.New("the topic's log changed while ballast was reading it")

// Reader folds the pages of a log, from wherever that starts now. The zero value has read nothing.
type Reader struct {
	opened bool
	start  int64
	next   int64
	last   *cluster.JournalRecord

	state   *State   // nil until the start of the log, or a checkpoint, has been read
	waiting []placed // what came before that checkpoint
	partial assembly // of checkpoints

	checkpoints    []int64 // where the last few begin
	checkpointSize int
	sinceThen      int // bytes
}

type placed struct {
	offset int64
	frame
}

// From is the offset to fetch next, or -1 for the start of the log. It is that of the last record read, so that Feed
// can tell whether the log is still the same.
func (r *Reader) From() int64 {
	switch {
	case !r.opened:
		return -1
	case r.last != nil:
		return r.last.Offset
	}
	return r.next
}

// Feed takes the page at From, and reports whether the reader has reached the page's end.
func (r *Reader) Feed(page cluster.JournalPage) (caughtUp bool, err error) {
	if !r.opened && page.Start == 0 {
		r.state = &State{}
	}
	r.opened, r.start = true, page.Start
	records := page.Records
	if r.last != nil {
		if len(records) == 0 && page.End <= r.last.Offset {
			return false, fmt.Errorf("%w: its new leader has not committed all of its records yet", cluster.ErrRetriable)
		}
		if len(records) == 0 || records[0].Offset != r.last.Offset || !bytes.Equal(records[0].Value, r.last.Value) {
			return false, ErrRewritten
		}
		records = records[1:]
	}
	for _, record := range records {
		r.take(record)
		r.last = &record
	}
	if r.sinceThen > maxLog {
		return false, fmt.Errorf("%w: it holds more than %s since its last checkpoint", cluster.ErrRejected, units.Bytes(maxLog))
	}
	advanced := page.Next > r.next
	r.next = max(r.next, page.Next)
	return r.next >= page.End || !advanced, nil
}

func (r *Reader) take(record cluster.JournalRecord) {
	f := decode(record.Value)
	if f.Checkpoint && f.Part == 1 {
		r.checkpoints = append(r.checkpoints[max(0, len(r.checkpoints)-2):], record.Offset)
		r.checkpointSize, r.sinceThen = 0, 0
	}
	if f.Checkpoint {
		r.checkpointSize += len(record.Value)
	} else {
		r.sinceThen += len(record.Value)
	}
	switch {
	case r.state != nil:
		r.state.fold(record.Offset, f)
	case f.Checkpoint:
		r.restore(f)
	default:
		r.waiting = append(r.waiting, placed{record.Offset, f})
	}
}

// restore starts from a checkpoint, if it is whole and every record since its state is still in the log.
func (r *Reader) restore(f frame) {
	var whole []byte
	var state State
	if r.partial, whole = r.partial.with(f); whole == nil || json.Unmarshal(whole, &state) != nil || !state.sound() || state.Next < r.start {
		return
	}
	for _, w := range r.waiting {
		if w.offset >= state.Next {
			state.fold(w.offset, w.frame)
		}
	}
	r.state, r.waiting, r.partial = &state, nil, nil
}

// State returns a copy of the state, once the reader has caught up. Its errors match cluster.ErrRejected.
func (r *Reader) State() (*State, error) {
	newer := slices.ContainsFunc(r.waiting, func(w placed) bool { return w.Version > Version })
	switch {
	case newer || r.state != nil && r.state.Newer > 0:
		return nil, unusableError(fmt.Sprintf("it holds a record of a later format than version %d, so upgrade ballast", Version))
	case r.state == nil:
		return nil, unusableError("something other than ballast has deleted its first records")
	}
	state := *r.state
	state.Next = r.next
	return &state, nil
}

type unusableError string

func (e unusableError) Error() string { return string(e) }
func (unusableError) Unwrap() error   { return cluster.ErrRejected }

// CheckpointDue reports that enough has been written since the last checkpoint to pay for the next.
func (r *Reader) CheckpointDue() bool { return r.sinceThen > r.checkpointSize+checkpointSlack }

// Untrimmed reports a log that has not been trimmed after either of its last two checkpoints.
func (r *Reader) Untrimmed() bool { return len(r.checkpoints) == 3 && r.start <= r.checkpoints[0] }
