package batch

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

const (
	codecNone = iota
	codecGzip
	codecSnappy
	codecLZ4
	codecZstd
)

// maxInflated bounds what one batch may make the broker allocate.
const maxInflated = 64 << 20

var errTooLarge = errors.New("it expands beyond the limit")

// decompress gives up once the result is longer than limit.
func decompress(codec int16, data []byte, limit int) ([]byte, error) {
	switch codec {
	case codecNone:
		return data, nil
	case codecGzip:
		r, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		return readBounded(r, limit)
	case codecSnappy:
		return unsnappy(data, limit)
	case codecLZ4:
		return readBounded(lz4.NewReader(bytes.NewReader(data)), limit)
	case codecZstd:
		// A decoder holds channels, so a shared one could not serve two synctest bubbles.
		d, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(uint64(limit)))
		if err != nil {
			return nil, err
		}
		defer d.Close()
		return d.DecodeAll(data, nil)
	}
	return nil, fmt.Errorf("unknown codec %d", codec)
}

func readBounded(r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(data) > limit {
		return nil, errTooLarge
	}
	return data, err
}

// unsnappy reads both plain blocks and the framing that Java clients put around them.
func unsnappy(data []byte, limit int) ([]byte, error) {
	for room := min(4*len(data)+64, limit); ; room = min(4*room, limit) {
		out, err := xerial.DecodeCapped(make([]byte, 0, room), data)
		if !errors.Is(err, xerial.ErrDstTooSmall) {
			return out, err
		}
		if room == limit {
			return nil, errTooLarge
		}
	}
}
