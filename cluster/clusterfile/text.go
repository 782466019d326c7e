// Package clusterfile reads and writes the files that describe a cluster: ballast's snapshots and Kafka's
// reassignment JSON. It accepts text however an editor or a shell saved it, and names the place of any other fault.
package clusterfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"golang.org/x/text/encoding/unicode"

	"ballast/cluster/units"
)

// maxBytes holds several million partitions in either format.
const maxBytes = 1 << 30

const byteOrderMark = "\uFEFF"

// ReadText reads a file of any format as this package reads its own.
func ReadText(r io.Reader) ([]byte, error) { return readText(r) }

// readText reads at most 1 GiB, and decodes it as DecodeText does.
func readText(r io.Reader) ([]byte, error) { return readAtMost(r, maxBytes) }

func readAtMost(r io.Reader, limit int64) ([]byte, error) {
	tooLarge := fmt.Errorf("the file is larger than the limit of %s", units.Bytes(limit))
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > limit {
			return nil, tooLarge
		}
	}
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, tooLarge
	}
	return DecodeText(data)
}

// DecodeText turns UTF-16 into UTF-8, drops a byte order mark, and ends every line with LF. Other bytes pass through,
// so a caller may still read Latin-1. The result may share memory with data, which is never modified.
func DecodeText(data []byte) ([]byte, error) {
	if order, wide := utf16Order(data); wide {
		if len(data)%2 != 0 {
			return nil, errors.New("the file starts as UTF-16 but has an odd number of bytes: save it again as UTF-8")
		}
		var err error
		if data, err = unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().Bytes(data); err != nil {
			return nil, fmt.Errorf("reading UTF-16: %w", err)
		}
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("the file is not UTF-8 or UTF-16 text: unpack it if it is compressed, or save it as UTF-8")
	}
	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	return data, nil
}

// utf16Order tells UTF-16 by its mark or, since these files start with ASCII, by a zero in the first character.
func utf16Order(data []byte) (order unicode.Endianness, wide bool) {
	switch {
	case len(data) < 2:
		return order, false
	case data[0] == 0xFF && data[1] == 0xFE, data[0] != 0 && data[1] == 0:
		return unicode.LittleEndian, true
	case data[0] == 0xFE && data[1] == 0xFF, data[0] == 0 && data[1] != 0:
		return unicode.BigEndian, true
	}
	return order, false
}
