// Package wire frames Kafka requests and responses. kmsg encodes their bodies.
package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// maxFrame is the size of the largest request that a broker reads.
const maxFrame = 100 << 20

// upfront is the most that a frame's claimed size alone makes us allocate.
const upfront = 64 << 10

// ErrMalformed marks input after which the connection cannot be trusted.
var ErrMalformed = errors.New("malformed request")

// Request is a request whose header is parsed and whose body is not yet.
type Request struct {
	Key           kmsg.Key
	Version       int16
	CorrelationID int32
	ClientID      string
	rest          []byte
}

// Read reads one request. Memory grows with the bytes that arrive, not with the size claimed.
func Read(r io.Reader) (Request, error) {
	var prefix [4]byte
	if _, err := io.ReadFull(r, prefix[:]); err != nil {
		return Request{}, err
	}
	size := int64(binary.BigEndian.Uint32(prefix[:]))
	if size > maxFrame {
		return Request{}, fmt.Errorf("%w: a frame of %d bytes is above the limit of %d", ErrMalformed, size, maxFrame)
	}
	frame := bytes.NewBuffer(make([]byte, 0, min(size, upfront)+bytes.MinRead))
	if _, err := io.CopyN(frame, r, size); err != nil {
		return Request{}, err
	}
	in := kbin.Reader{Src: frame.Bytes()}
	req := Request{Key: kmsg.Key(in.Int16()), Version: in.Int16(), CorrelationID: in.Int32()}
	if id := in.NullableString(); id != nil {
		req.ClientID = *id
	}
	if !in.Ok() {
		return Request{}, fmt.Errorf("%w: the header is cut short", ErrMalformed)
	}
	req.rest = in.Src
	return req, nil
}

// Decode parses the body. Byte slices in the result point into the frame.
func (r Request) Decode() (kmsg.Request, error) {
	body := r.Key.Request()
	if body == nil || r.Version < 0 || r.Version > body.MaxVersion() {
		return nil, fmt.Errorf("%w: unknown key %d, version %d", ErrMalformed, r.Key, r.Version)
	}
	body.SetVersion(r.Version)
	in := kbin.Reader{Src: r.rest}
	if body.IsFlexible() {
		kmsg.SkipTags(&in)
	}
	if !in.Ok() {
		return nil, fmt.Errorf("%w: the header's tags are cut short", ErrMalformed)
	}
	if err := body.ReadFrom(in.Src); err != nil {
		return nil, fmt.Errorf("%w: %s: %w", ErrMalformed, r.Key.Name(), err)
	}
	return body, nil
}

// AppendResponse appends the frame that answers the request with this correlation id.
func AppendResponse(dst []byte, correlationID int32, body kmsg.Response) []byte {
	start := len(dst)
	dst = kbin.AppendInt32(append(dst, 0, 0, 0, 0), correlationID)
	// A client reads ApiVersions before it knows what we speak, so that header never has tags.
	if body.IsFlexible() && body.Key() != kmsg.ApiVersions.Int16() {
		dst = append(dst, 0)
	}
	dst = body.AppendTo(dst)
	binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}
