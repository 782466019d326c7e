package batch

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"iter"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// A filler value has 64 to 8,000 bytes and a batch at most 64 records. Within those bounds every
// varint has a fixed width, so a batch can be built to an exact size.
const (
	recordOverhead = 9
	maxRecords     = 64
	recordSize     = 1 << 10
	minFiller      = headerSize + recordOverhead + 64

	minPiece   = 256
	usualPiece = 16 << 10
	maxPiece   = 256 << 10
	manyPieces = 1024
)

// Filler makes batches that stand in for data. It builds each size once, so a large cluster of
// filler costs little memory.
type Filler struct {
	timestamp int64
	bySize    map[int64]*Batch
}

// NewFiller returns a Filler whose records bear this timestamp, in milliseconds.
func NewFiller(timestamp int64) *Filler {
	return &Filler{timestamp, map[int64]*Batch{}}
}

// Batches yields batches that add up to total bytes. Too few for one batch give none: rounding up
// would overfill a nearly full disk that holds many tiny partitions.
func (f *Filler) Batches(total int64) iter.Seq[*Batch] {
	return func(yield func(*Batch) bool) {
		piece := int64(usualPiece)
		for piece < maxPiece && total/piece > manyPieces {
			piece *= 2
		}
		left := total
		for ; piece >= minPiece; piece /= 2 {
			for ; left == piece || left >= piece+minFiller; left -= piece {
				if !yield(f.batch(piece)) {
					return
				}
			}
		}
		if left >= minFiller {
			yield(f.batch(left))
		}
	}
}

func (f *Filler) batch(size int64) *Batch {
	if b, ok := f.bySize[size]; ok {
		return b
	}
	values := make([][]byte, min(max(size/recordSize, 1), maxRecords))
	left := int(size) - headerSize
	for i := range values {
		length := left / (len(values) - i)
		values[i] = bytes.Repeat([]byte("filler "), length)[:length-recordOverhead]
		left -= length
	}
	f.bySize[size] = Build(f.timestamp, values...)
	return f.bySize[size]
}

// Build makes an uncompressed batch of keyless records.
func Build(timestamp int64, values ...[]byte) *Batch {
	header := kmsg.RecordBatch{
		Magic: magic, NumRecords: int32(len(values)), LastOffsetDelta: int32(len(values) - 1),
		FirstTimestamp: timestamp, MaxTimestamp: timestamp, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1,
	}
	for i, value := range values {
		record := kmsg.Record{OffsetDelta: int32(i), Value: value}
		record.Length = int32(len(record.AppendTo(nil)) - 1) // a length of 0 takes one byte
		header.Records = record.AppendTo(header.Records)
	}
	header.Length = int32(headerSize - epochAt + len(header.Records))
	raw := header.AppendTo(nil)
	binary.BigEndian.PutUint32(raw[crcAt:], crc32.Checksum(raw[checkedAt:], castagnoli))
	return &Batch{raw: raw, MaxTimestamp: timestamp, Count: header.NumRecords, ProducerID: -1}
}
