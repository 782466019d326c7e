package clusterfile

import (
	"io"
	"reflect"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ballast/cluster"
)

// formatVersion is the version of both formats.
const formatVersion = 1

// optional tells a value from a null or absent one, which Go would otherwise read as zero.
type optional[T comparable] cluster.Maybe[T]

func given[T comparable](value T) optional[T] { return optional[T](cluster.Known(value)) }

func (o optional[T]) maybe() cluster.Maybe[T] { return cluster.Maybe[T](o) }

func (o *optional[T]) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if !o.Known {
		return encoder.WriteToken(jsontext.Null)
	}
	return json.MarshalEncode(encoder, &o.Value)
}

func (o *optional[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	o.Known = decoder.PeekKind() != 'n'
	return json.UnmarshalDecode(decoder, &o.Value)
}

// brokerID is an id in a list, where a null must not become broker 0.
type brokerID cluster.BrokerID

func (id *brokerID) UnmarshalJSON(text []byte) error {
	n, err := strconv.ParseUint(string(text), 10, 31)
	if err != nil {
		value := jsontext.Value(text).Clone()
		return &json.SemanticError{JSONKind: value.Kind(), JSONValue: value, GoType: reflect.TypeFor[brokerID](), Err: err}
	}
	*id = brokerID(n)
	return nil
}

// repeats blames the first id that a list holds twice.
func repeats(field string, ids []brokerID) *fault {
	seen := make(map[brokerID]bool)
	for i, id := range ids {
		if seen[id] {
			return faultAt("", "repeats broker "+cluster.BrokerID(id).String()).within(field, i)
		}
		seen[id] = true
	}
	return nil
}

func write[T snapshotFile | reassignmentFile](w io.Writer, document *T) error {
	// The encoder ends the document with a newline.
	return json.MarshalEncode(jsontext.NewEncoder(w, jsontext.AllowInvalidUTF8(true)), document, json.Deterministic(true))
}
