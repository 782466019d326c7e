package server

import (
	"bytes"
	"encoding/binary"
	"reflect"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker/internal/batch"
	"ballast/broker/internal/core"
	"ballast/broker/internal/wire"
)

// plausible fills a request with values that get past the first checks: the topic "t", partition or
// broker 1, one of everything.
func plausible(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		plausible(v.Elem())
	case reflect.Struct:
		for _, field := range v.Fields() {
			if field.CanSet() {
				plausible(field)
			}
		}
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			v.SetBytes(batch.Build(1, []byte("value")).AppendTo(nil, 0, 0))
			return
		}
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		plausible(v.Index(0))
	case reflect.String:
		v.SetString("t")
	case reflect.Int16, reflect.Int32, reflect.Int64:
		v.SetInt(1)
	}
}

// FuzzDispatch sends any request to a broker, twice. It wants no panic, and a response that a
// client can read. The seeds alone cover every version of every API.
func FuzzDispatch(f *testing.F) {
	for key, api := range apis {
		for version := api.oldest; version <= api.newest; version++ {
			req := key.Request()
			plausible(reflect.ValueOf(req).Elem())
			req.SetVersion(version)
			f.Add(new(kmsg.RequestFormatter).AppendRequest(nil, req, 1)[4:])
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		frame, err := wire.Read(bytes.NewReader(append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...)))
		if err != nil {
			return
		}
		state := core.New(nil, 1, time.Now())
		state.Start(state.AddNode(1, "a", 9092, []*core.Dir{{Path: "/a", Size: 1 << 20}, {Path: "/b", Size: 1 << 20}}), state.AddNode(2, "b", 9093, []*core.Dir{{Path: "/a", Size: 1 << 20}}))
		state.AddTopic("t", nil, [][]int32{{2, 1}, {1, 2}})
		gone := make(chan struct{})
		close(gone) // so that nothing waits
		c := &call{node: state.Node(1), Server: New(state), gone: gone}
		defer c.Close()
		for range 2 {
			resp, err := c.dispatch(frame)
			if err != nil || resp == nil {
				return
			}
			back := frame.Key.Response()
			back.SetVersion(resp.GetVersion())
			if err := back.ReadFrom(resp.AppendTo(nil)); err != nil {
				t.Fatalf("%s version %d: %v", frame.Key.Name(), frame.Version, err)
			}
		}
	})
}

func TestTooNewAPIVersionsIsAnsweredInTheOldestFormat(t *testing.T) {
	resp := versions(newestAPIVersions + 1)
	if resp.Version != 0 || resp.ErrorCode != kerr.UnsupportedVersion.Code || len(resp.ApiKeys) != 1 || resp.ApiKeys[0].MaxVersion != newestAPIVersions {
		t.Fatalf("%+v", resp)
	}
}
