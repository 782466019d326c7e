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

var errTooLarge = fmt.Errorf("it expands to more than %d bytes", maxInflated)

func decompress(codec int16, data []byte) ([]byte, error) {
	switch codec {
	case codecNone:
		return data, nil
	case codecGzip:
		r, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		return readBounded(r)
	case codecSnappy:
		return unsnappy(data)
	case codecLZ4:
		return readBounded(lz4.NewReader(bytes.NewReader(data)))
	case codecZstd:
		// A decoder holds channels, so a shared one could not serve two synctest bubbles.
		d, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxInflated))
		if err != nil {
			return nil, err
		}
		defer d.Close()
		return d.DecodeAll(data, nil)
	}
	return nil, fmt.Errorf("unknown codec %d", codec)
}

func readBounded(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxInflated+1))
	if len(data) > maxInflated {
		return nil, errTooLarge
	}
	return data, err
}

// unsnappy reads both plain blocks and the framing that Java clients put around them.
func unsnappy(data []byte) ([]byte, error) {
	for room := min(4*len(data)+64, maxInflated); ; room = min(4*room, maxInflated) {
		out, err := xerial.DecodeCapped(make([]byte, 0, room), data)
		if !errors.Is(err, xerial.ErrDstTooSmall) {
			return out, err
		}
		if room == maxInflated {
			return nil, errTooLarge
		}
	}
}
