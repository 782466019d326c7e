// Package plainjson makes the text in a JSON document safe to print, whatever its schema.
package plainjson

import (
	"encoding/json"
	"unicode/utf8"

	"ballast/cluster"
)

// Clean passes every string in a JSON document through cluster.Plain. It returns data itself if none changes.
func Clean(data []byte) []byte {
	var cleaned []byte
	copied := 0
	for start := 0; start < len(data); start++ {
		if data[start] != '"' {
			continue
		}
		end, ascii := endOfString(data, start)
		var text string
		if !ascii && json.Unmarshal(data[start:end], &text) == nil && cluster.Plain(text) != text {
			literal, _ := json.Marshal(cluster.Plain(text)) // every string can be encoded
			cleaned, copied = append(append(cleaned, data[copied:start]...), literal...), end
		}
		start = end - 1
	}
	if copied == 0 {
		return data
	}
	return append(cleaned, data[copied:]...)
}

// endOfString finds the end of the literal that opens at start, and says whether it is printable ASCII with no escape.
func endOfString(data []byte, start int) (end int, ascii bool) {
	ascii = true
	for i := start + 1; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			return i + 1, ascii
		case c == '\\':
			ascii = false
			i++
		case c >= utf8.RuneSelf-1:
			ascii = false
		}
	}
	return len(data), ascii
}
