package batch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"testing"

	"github.com/klauspost/compress/snappy/xerial"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// seal makes the length and the checksum right, so that parsing gets past them.
func seal(raw []byte) []byte {
	if len(raw) >= headerSize {
		binary.BigEndian.PutUint32(raw[epochAt-4:], uint32(len(raw)-epochAt))
		binary.BigEndian.PutUint32(raw[crcAt:], crc32.Checksum(raw[checkedAt:], castagnoli))
	}
	return raw
}

func edited(b *Batch, edit func(*kmsg.RecordBatch)) []byte {
	var header kmsg.RecordBatch
	if err := header.ReadFrom(bytes.Clone(b.raw)); err != nil {
		panic(err)
	}
	edit(&header)
	return seal(header.AppendTo(nil))
}

func compressed(b *Batch) map[string][]byte {
	all := map[string][]byte{"snappy with Java's framing": edited(b, func(h *kmsg.RecordBatch) {
		h.Attributes, h.Records = codecSnappy, xerial.Encode(nil, h.Records)
	})}
	for name, codec := range map[string]kgo.CompressionCodec{
		"gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(), "lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	} {
		compressor, _ := kgo.DefaultCompressor(codec)
		all[name] = edited(b, func(h *kmsg.RecordBatch) {
			records, used := compressor.Compress(new(bytes.Buffer), h.Records)
			h.Attributes, h.Records = int16(used), records
		})
	}
	return all
}

var sample = Build(1000, []byte("one"), make([]byte, 5000))

func TestParseReadsEveryCodec(t *testing.T) {
	for name, raw := range compressed(sample) {
		if b, err := Parse(raw); err != nil || b.Count != 2 || b.MaxTimestamp != 1000 || b.Size() >= sample.Size() {
			t.Errorf("%s: %+v, %v", name, b, err)
		}
	}
}

func TestDecompressStopsAtItsLimit(t *testing.T) {
	const size = 200 << 10
	for name, raw := range compressed(Build(0, make([]byte, size))) {
		header, err := parseHeader(raw)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := decompress(header.Attributes, header.Records, size); err == nil {
			t.Errorf("%s: expanded beyond the limit", name)
		}
		if _, err := decompress(header.Attributes, header.Records, 2*size); err != nil {
			t.Errorf("%s: within the limit: %v", name, err)
		}
	}
}

func TestParseRefusesDamage(t *testing.T) {
	flipped := bytes.Clone(sample.raw)
	flipped[100] ^= 1
	for name, test := range map[string]struct {
		raw  []byte
		want *kerr.Error
	}{
		"nothing":        {nil, kerr.CorruptMessage},
		"cut short":      {sample.raw[:80], kerr.CorruptMessage},
		"a flipped bit":  {flipped, kerr.CorruptMessage},
		"two batches":    {bytes.Repeat(sample.raw, 2), kerr.InvalidRecord},
		"an old format":  {edited(sample, func(h *kmsg.RecordBatch) { h.Magic = 1 }), kerr.InvalidRecord},
		"a transaction":  {edited(sample, func(h *kmsg.RecordBatch) { h.Attributes = 0x10 }), kerr.InvalidRecord},
		"a false codec":  {edited(sample, func(h *kmsg.RecordBatch) { h.Attributes = codecGzip }), kerr.InvalidRecord},
		"a high count":   {edited(sample, func(h *kmsg.RecordBatch) { h.NumRecords, h.LastOffsetDelta = 3, 2 }), kerr.InvalidRecord},
		"a low count":    {edited(sample, func(h *kmsg.RecordBatch) { h.NumRecords, h.LastOffsetDelta = 1, 0 }), kerr.InvalidRecord},
		"a false offset": {edited(sample, func(h *kmsg.RecordBatch) { h.LastOffsetDelta = 9 }), kerr.InvalidRecord},
	} {
		if _, err := Parse(test.raw); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", name, err, test.want.Message)
		}
	}
}

func TestFillerHasTheExactSizeAndIsSound(t *testing.T) {
	filler := NewFiller(1)
	sizes := []int64{0, 16 << 10, 16<<10 + 1, 17<<20 + 133, 1<<30 + 7}
	for size := int64(minFiller); size < 5000; size++ {
		sizes = append(sizes, size)
	}
	for _, size := range sizes {
		var total int64
		for b := range filler.Batches(size) {
			total += b.Size()
		}
		if total != size {
			t.Fatalf("asked for %d bytes, got %d", size, total)
		}
	}
	for b := range filler.Batches(minFiller - 1) {
		t.Fatalf("got %d bytes, more than asked for", b.Size())
	}
	for size, b := range filler.bySize {
		if _, err := Parse(b.raw); err != nil {
			t.Fatalf("filler of %d bytes: %v", size, err)
		}
	}
}

// FuzzParse wants no panic, and that a consumer can read whatever is accepted.
func FuzzParse(f *testing.F) {
	small := Build(1000, []byte("one"), make([]byte, 100))
	f.Add(small.raw)
	for _, raw := range compressed(small) {
		f.Add(raw)
	}
	decompressor := kgo.DefaultDecompressor()
	f.Fuzz(func(t *testing.T, raw []byte) {
		b, err := Parse(seal(bytes.Clone(raw)))
		if err != nil {
			return
		}
		answer := kmsg.FetchResponseTopicPartition{RecordBatches: b.AppendTo(nil, 40, 3)}
		read, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{Offset: 40}, &answer, decompressor, nil)
		if read.Err != nil || len(read.Records) != int(b.Count) || next != 40+int64(b.Count) {
			t.Fatalf("accepted %d records; a consumer reads %d, up to %d: %v", b.Count, len(read.Records), next, read.Err)
		}
	})
}
