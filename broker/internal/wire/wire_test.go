package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"runtime"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func frameOf(req kmsg.Request) []byte {
	return kmsg.NewRequestFormatter(kmsg.FormatterClientID("me")).AppendRequest(nil, req, 7)
}

func TestReadParsesBothKindsOfHeader(t *testing.T) {
	for _, version := range []int16{4, 12} {
		frame, err := Read(bytes.NewReader(frameOf(&kmsg.MetadataRequest{Version: version, Topics: []kmsg.MetadataRequestTopic{{Topic: new("t")}}})))
		if err != nil || frame.Key != kmsg.Metadata || frame.CorrelationID != 7 || frame.ClientID != "me" {
			t.Fatalf("version %d: %+v, %v", version, frame, err)
		}
		body, err := frame.Decode()
		if err != nil || *body.(*kmsg.MetadataRequest).Topics[0].Topic != "t" {
			t.Fatalf("version %d: %+v, %v", version, body, err)
		}
	}
}

func TestAClaimedSizeCostsNoMemory(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Read(bytes.NewReader(binary.BigEndian.AppendUint32(nil, maxFrame)))
	runtime.ReadMemStats(&after)
	if spent := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, io.EOF) || spent > 1<<20 {
		t.Fatalf("%v after allocating %d bytes", err, spent)
	}
	if _, err := Read(bytes.NewReader(binary.BigEndian.AppendUint32(nil, maxFrame+1))); !errors.Is(err, ErrMalformed) {
		t.Fatalf("one byte over the limit: %v", err)
	}
}

// FuzzRead wants no panic, and that a frame which is accepted took exactly its own bytes.
func FuzzRead(f *testing.F) {
	f.Add(frameOf(&kmsg.MetadataRequest{Version: 12}))
	f.Add(frameOf(&kmsg.ProduceRequest{Version: 7, Topics: []kmsg.ProduceRequestTopic{{Topic: "t"}}}))
	f.Add([]byte("\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		in := bytes.NewReader(data)
		frame, err := Read(in)
		if err != nil {
			return
		}
		if taken, size := len(data)-in.Len(), int(binary.BigEndian.Uint32(data)); taken != 4+size {
			t.Fatalf("took %d bytes for a frame of %d", taken, size)
		}
		if body, err := frame.Decode(); err != nil && !errors.Is(err, ErrMalformed) || err == nil && body.Key() != frame.Key.Int16() {
			t.Fatalf("decoded %+v, %v", body, err)
		}
	})
}
