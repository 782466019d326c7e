package clusterfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"ballast/cluster"
)

// A fault is a wrong value, and the path that leads to it.
type fault struct {
	path    jsontext.Pointer
	problem string
}

// faultAt blames a field of the value being read. The empty name blames the value itself.
func faultAt(field, problem string) *fault {
	if field == "" {
		return &fault{problem: problem}
	}
	return &fault{jsontext.Pointer("/" + field), problem}
}

func missing(field string) *fault { return faultAt(field, "is missing or null") }

// within places a fault in an element of a list.
func (f *fault) within(list string, index int) *fault {
	f.path = jsontext.Pointer("/"+list+"/"+strconv.Itoa(index)) + f.path
	return f
}

// in words the fault with its line and column, found by reading the text again: sound files pay nothing for places.
func (f *fault) in(text []byte) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	var offset int64
	var reached jsontext.Pointer
	for reached != f.path {
		start := decoder.InputOffset()
		if _, err := decoder.ReadToken(); err != nil {
			break
		}
		if at := decoder.StackPointer(); len(at) > len(reached) && at.Contains(f.path) {
			reached, offset = at, start
		} else if !reached.Contains(at) {
			break // the field is absent, so its parent takes the blame
		}
	}
	if bytes.HasPrefix(bytes.TrimSpace(text[offset:]), []byte(",")) {
		offset += int64(bytes.IndexByte(text[offset:], ',')) + 1
	}
	return f.at(text, offset)
}

func (f *fault) at(text []byte, offset int64) error {
	return fmt.Errorf("%s: %s %s", position(text, offset), spell(f.path), cluster.Plain(f.problem))
}

// position is the line and column of the first token at or after an offset.
func position(text []byte, offset int64) string {
	rest := bytes.TrimLeft(text[min(int(offset), len(text)):], " \t\n")
	before := text[:len(text)-len(rest)]
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	return fmt.Sprintf("line %d, column %d", bytes.Count(before, []byte("\n"))+1, column)
}

// spell writes a path as jq would: topics[2].partitions[0].isr.
func spell(path jsontext.Pointer) string {
	if path == "" {
		return "the document"
	}
	var text strings.Builder
	for token := range path.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			text.WriteString("[" + token + "]")
		} else {
			text.WriteString("." + token)
		}
	}
	return cluster.Plain(strings.TrimPrefix(text.String(), "."))
}

// decode fills a document from text. The version is judged first, since a newer file may differ in any way.
func decode[T snapshotFile | reassignmentFile](text []byte, document *T, version *optional[int]) error {
	if len(bytes.TrimSpace(text)) == 0 {
		return errors.New("the file is empty")
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	err := json.UnmarshalDecode(decoder, document)
	if err != nil && !version.Known {
		var head struct {
			Version optional[int] `json:"version"`
		}
		if json.Unmarshal(text, &head) == nil {
			*version = head.Version
		}
	}
	switch end := decoder.InputOffset(); {
	case version.Value > formatVersion:
		return fmt.Errorf("the file has version %d, and this ballast reads version %d: upgrade ballast", version.Value, formatVersion)
	case err != nil:
		return explain(text, err)
	case len(bytes.TrimSpace(text[end:])) > 0:
		return fmt.Errorf("%s: more follows the end of the JSON document: keep only one document in the file", position(text, end))
	case version.Known && version.Value != formatVersion:
		return faultAt("version", "must be 1").in(text)
	}
	return nil
}

func explain(text []byte, err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		switch {
		case errors.Is(err, jsontext.ErrDuplicateName):
			return (&fault{syntax.JSONPointer, "is given twice"}).at(text, syntax.ByteOffset)
		case bytes.HasPrefix(text[syntax.ByteOffset:], []byte(",")):
			return fmt.Errorf("%s: not valid JSON: this comma does not stand between two values", position(text, syntax.ByteOffset))
		case errors.Is(err, io.ErrUnexpectedEOF):
			return fmt.Errorf("%s: the file is cut short, in %s", position(text, int64(len(text))), spell(syntax.JSONPointer))
		}
		return fmt.Errorf("%s: not valid JSON: %s", position(text, syntax.ByteOffset), cluster.Plain(syntax.Err.Error()))
	}
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok && wrong.GoType != nil {
		return (&fault{wrong.JSONPointer, "must be " + expected(wrong.GoType) + ", not " + found(wrong)}).in(text)
	}
	return err
}

func expected(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[brokerID]():
		return "a broker id (a whole number from 0 to 2147483647)"
	case t == reflect.TypeFor[time.Time]():
		return "a time such as 2026-01-31T08:00:00Z"
	case t.Kind() == reflect.Struct || t.Kind() == reflect.Map:
		return "an object"
	case t.Kind() == reflect.Slice:
		return "a list"
	case t.Kind() == reflect.String:
		return "a string"
	case t.Kind() == reflect.Bool:
		return "true or false"
	}
	return fmt.Sprintf("a whole number that fits in %d bits", t.Bits())
}

func found(wrong *json.SemanticError) string {
	const longest = 40
	switch {
	case wrong.JSONKind == '{':
		return "an object"
	case wrong.JSONKind == '[':
		return "a list"
	case len(wrong.JSONValue) > 0 && len(wrong.JSONValue) <= longest:
		return string(wrong.JSONValue)
	case wrong.JSONKind == '"' || wrong.JSONKind == '0':
		return "a " + wrong.JSONKind.String()
	}
	return wrong.JSONKind.String()
}
