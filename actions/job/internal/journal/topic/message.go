// Package topic is the protocol by which several processes keep a cluster's jobs, and the lock on each, in one Kafka
// partition. It does no I/O and has no clock.
//
// Nobody decides who holds a job. Each process appends a Message that states its conditions, reads the log back, and
// folds it into a State by the same rules as every other reader. A message whose conditions no longer hold at its
// place in the log changes nothing, so it does no harm when it arrives late or twice.
package topic

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"slices"
	"sync"

	"ballast/actions/job/internal/journal"
)

// Message is one entry of the log. It has one of the parts, or Begin together with the job's first Write.
type Message struct {
	Job    string `json:"job,omitempty"`
	Sender string `json:"sender,omitempty"` // names a holder, or tells one order from another

	Begin  *Begin         `json:"begin,omitempty"`
	Claim  *Claim         `json:"claim,omitempty"`
	Write  *Write         `json:"write,omitempty"`
	Order  *journal.Order `json:"order,omitempty"`
	Retire []string       `json:"retire,omitempty"` // ended jobs that nothing needs any more
	Close  *bool          `json:"close,omitempty"`  // true before the topic is deleted, and false if that has failed
}

// Begin adds a job, which its sender then holds in epoch 1.
type Begin struct {
	// Seen is the State.Next from which the job was checked. An exclusive job is void if another has begun since.
	Seen int64 `json:"seen"`
	// Replaces is the unfinished exclusive job that this one rolls back.
	Replaces string `json:"replaces,omitempty"`
	// Adopted marks a job that began outside the topic. It is a fact by now, so no other job stands in its way.
	Adopted bool `json:"adopted,omitempty"`
	// Resumed marks a job that began outside the topic, and is about to go on. Only a rival stands in its way.
	Resumed bool `json:"resumed,omitempty"`
}

// Claim asks for a job's next epoch. The first claim of an epoch wins it.
type Claim struct {
	Epoch int `json:"epoch"`
	// Heard is the Job.Heard that the claimant saw. The claim is void if the holder has written since.
	Heard int64 `json:"heard"`
	// Beside lets the claim pass although the job has a rival.
	Beside bool `json:"beside,omitempty"`
}

// Write extends a job's journal. With no lines it is the holder's sign of life.
type Write struct {
	Epoch int    `json:"epoch"`
	From  int64  `json:"from"` // the journal's length before the lines
	Lines Packed `json:"lines,omitempty"`
	Head  Head   `json:"head"` // after the lines
	// Summary is the job's latest status, which only its readers decode.
	Summary Packed `json:"summary,omitempty"`
	Release bool   `json:"release,omitempty"`
}

// Head is what the protocol must know of a journal, so that no reader has to unpack it.
type Head struct {
	Length    int64  `json:"length"` // in bytes
	Sum       uint32 `json:"crc32"`
	Exclusive bool   `json:"exclusive,omitempty"`
	Ended     bool   `json:"ended,omitempty"`
	LastOrder int    `json:"last_order,omitempty"`
	After     string `json:"after,omitempty"` // the job that this rollback has yet to see the end of
}

// MaxJournal is the most that one job's journal may hold, in bytes. A plan for 200,000 partitions takes a tenth of it.
const MaxJournal = 512 << 20

// Packed is data in gzip's format, in which parts can simply be joined.
type Packed []byte

var packers = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// maxGrowth is how many times larger than its packed form data may be. It keeps a reader's work in proportion to the
// log: gzip alone lets one record grow a thousandfold.
const maxGrowth = 32

// Pack compresses data, by no more than Unpack accepts.
func Pack(data []byte) Packed {
	if len(data) == 0 {
		return nil
	}
	if packed := compress(data); len(packed)*maxGrowth >= len(data) {
		return packed
	}
	var stored bytes.Buffer
	share := len(data)/maxGrowth + 1
	storer, _ := gzip.NewWriterLevel(&stored, gzip.NoCompression) // the level is valid
	_, _ = storer.Write(data[:share])
	_ = storer.Close()
	return append(stored.Bytes(), compress(data[share:])...)
}

func compress(data []byte) Packed {
	var packed bytes.Buffer
	packer := packers.Get().(*gzip.Writer)
	defer packers.Put(packer)
	packer.Reset(&packed)
	_, _ = packer.Write(data) // a buffer takes all
	_ = packer.Close()
	return packed.Bytes()
}

// Unpack joins the parts and expands them. It fails rather than return more than limit bytes, or more than Pack
// could have put into the parts.
func Unpack(limit int64, parts ...Packed) ([]byte, error) {
	packed := slices.Concat(parts...)
	limit = min(limit, int64(len(packed))*maxGrowth)
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(unpacker, limit+1))
	if int64(len(data)) > limit {
		return nil, errors.New("it is larger than it may be")
	}
	return data, err
}
