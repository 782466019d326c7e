package replica

import (
	"maps"
	"math"

	"github.com/twmb/franz-go/pkg/kerr"

	"ballast/broker/internal/batch"
	"ballast/broker/internal/errcode"
)

// remembered is how many batches a producer may have in flight, and so may send again.
const remembered = 5

// Producers is each idempotent producer's latest batches in one log, by producer id.
type Producers map[int64][]Entry

// ProducersOf recovers the producers from a log, as a new leader must.
func ProducersOf(log *Log) Producers {
	p := Producers{}
	for _, e := range log.entries {
		p.Record(e)
	}
	return p
}

// Check returns the entry that b repeats, if any, or an error if b is out of turn.
func (p Producers) Check(b *batch.Batch) (original *Entry, err error) {
	recent := p[b.ProducerID]
	if len(recent) == 0 {
		return nil, nil // retention may have taken its earlier batches, so any sequence will do
	}
	last := recent[len(recent)-1]
	var want int32
	switch {
	case b.ProducerEpoch < last.ProducerEpoch:
		return nil, errcode.New(kerr.InvalidProducerEpoch, "producer %d has moved on to epoch %d", b.ProducerID, last.ProducerEpoch)
	case b.ProducerEpoch == last.ProducerEpoch:
		for _, e := range recent {
			if e.FirstSequence == b.FirstSequence && e.Count == b.Count {
				return &e, nil
			}
		}
		want = (last.FirstSequence + last.Count) & math.MaxInt32
	}
	if b.FirstSequence != want {
		return nil, errcode.New(kerr.OutOfOrderSequenceNumber, "producer %d sent sequence %d, not %d", b.ProducerID, b.FirstSequence, want)
	}
	return nil, nil
}

// Record notes an entry that was appended.
func (p Producers) Record(e Entry) {
	if e.ProducerID < 0 {
		return
	}
	recent := p[e.ProducerID]
	if len(recent) > 0 && recent[0].ProducerEpoch != e.ProducerEpoch {
		recent = nil
	}
	if len(recent) == remembered {
		recent = append(recent[:0], recent[1:]...)
	}
	p[e.ProducerID] = append(recent, e)
}

// ForgetBefore drops the producers that have written nothing from offset on.
func (p Producers) ForgetBefore(offset int64) {
	maps.DeleteFunc(p, func(_ int64, recent []Entry) bool { return recent[len(recent)-1].End() <= offset })
}
