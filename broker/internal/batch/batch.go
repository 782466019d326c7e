// Package batch parses and builds record batches (message format 2).
//
// A batch's checksum leaves out its base offset and leader epoch. A Batch therefore holds neither:
// it is immutable, any number of logs can share it, and AppendTo fills the two in on the way out.
package batch

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker/internal/errcode"
)

// Positions in a batch's header.
const (
	epochAt    = 12 // also where the bytes that the length field counts begin
	magicAt    = 16
	crcAt      = 17
	checkedAt  = 21
	headerSize = 61
)

const (
	magic             = 2
	codecMask         = 0x07
	transactionalBits = 0x30
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Batch is a record batch that has been checked.
type Batch struct {
	raw           []byte
	MaxTimestamp  int64
	ProducerID    int64 // negative unless the producer is idempotent
	Count         int32
	FirstSequence int32
	ProducerEpoch int16
}

// Parse checks that data is exactly one sound batch, as a produce request must carry, and copies it.
func Parse(data []byte) (*Batch, error) {
	header, err := parseHeader(data)
	if err != nil {
		return nil, err
	}
	b := &Batch{
		MaxTimestamp: -1, Count: header.NumRecords,
		ProducerID: header.ProducerID, ProducerEpoch: header.ProducerEpoch, FirstSequence: header.FirstSequence,
	}
	err = walk(header, func(_ int32, timestamp int64) { b.MaxTimestamp = max(b.MaxTimestamp, timestamp) })
	if err != nil {
		return nil, err
	}
	b.raw = bytes.Clone(data)
	return b, nil
}

func parseHeader(data []byte) (*kmsg.RecordBatch, error) {
	if len(data) > magicAt && data[magicAt] != magic {
		return nil, errcode.New(kerr.InvalidRecord, "message format %d is not supported: use format 2", data[magicAt])
	}
	var header kmsg.RecordBatch
	if err := header.ReadFrom(data); err != nil || header.Length < headerSize-epochAt {
		return nil, errcode.New(kerr.CorruptMessage, "the record batch is cut short")
	}
	switch {
	case int(header.Length)+epochAt != len(data):
		return nil, errcode.New(kerr.InvalidRecord, "a produce request carries exactly one batch for a partition")
	case uint32(header.CRC) != crc32.Checksum(data[checkedAt:], castagnoli):
		return nil, errcode.New(kerr.CorruptMessage, "the record batch fails its checksum")
	case header.Attributes&transactionalBits != 0:
		return nil, errcode.New(kerr.InvalidRecord, "transactions are not supported")
	case header.NumRecords < 1 || header.LastOffsetDelta != header.NumRecords-1:
		return nil, errcode.New(kerr.InvalidRecord, "the batch's record count and last offset disagree")
	case header.ProducerID >= 0 && header.FirstSequence < 0:
		return nil, errcode.New(kerr.InvalidRecord, "an idempotent batch needs a sequence number")
	}
	return &header, nil
}

// walk checks the records of a batch, and hands visit the position and timestamp of each.
func walk(header *kmsg.RecordBatch, visit func(index int32, timestamp int64)) error {
	records, err := decompress(header.Attributes&codecMask, header.Records, maxInflated)
	if err != nil {
		return errcode.New(kerr.InvalidRecord, "the batch cannot be decompressed: %v", err)
	}
	in := kbin.Reader{Src: records}
	for i := range header.NumRecords {
		offsetDelta, timestampDelta, ok := skimRecord(in.VarintBytes())
		if !ok || offsetDelta != i {
			return errcode.New(kerr.InvalidRecord, "record %d of the batch is malformed", i)
		}
		visit(i, header.FirstTimestamp+timestampDelta)
	}
	if len(in.Src) > 0 {
		return errcode.New(kerr.InvalidRecord, "the batch holds more than its %d records", header.NumRecords)
	}
	return nil
}

// skimRecord checks a record's structure without allocating.
func skimRecord(record []byte) (offsetDelta int32, timestampDelta int64, ok bool) {
	in := kbin.Reader{Src: record}
	in.Int8() // attributes
	timestampDelta, offsetDelta = in.Varlong(), in.Varint()
	headers := int32(-1)
	if in.VarintBytes(); in.Ok() { // the key
		in.VarintBytes() // the value
		headers = in.Varint()
	}
	for ; headers > 0 && in.Ok(); headers-- {
		in.VarintBytes()
		in.VarintBytes()
	}
	return offsetDelta, timestampDelta, in.Ok() && headers == 0 && len(in.Src) == 0
}

// Size is the batch's length on the wire.
func (b *Batch) Size() int64 { return int64(len(b.raw)) }

// AppendTo appends the batch as a consumer receives it from a log.
func (b *Batch) AppendTo(dst []byte, baseOffset int64, leaderEpoch int32) []byte {
	start := len(dst)
	dst = append(dst, b.raw...)
	binary.BigEndian.PutUint64(dst[start:], uint64(baseOffset))
	binary.BigEndian.PutUint32(dst[start+epochAt:], uint32(leaderEpoch))
	return dst
}

// Search finds the first record from position from on whose timestamp is at least since.
func (b *Batch) Search(from int32, since int64) (index int32, timestamp int64, found bool) {
	var header kmsg.RecordBatch
	if header.ReadFrom(b.raw) != nil {
		return 0, 0, false
	}
	err := walk(&header, func(i int32, t int64) {
		if !found && i >= from && t >= since {
			index, timestamp, found = i, t, true
		}
	})
	return index, timestamp, found && err == nil
}
