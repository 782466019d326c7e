// Package props reads the two dialects of Kafka client settings files.
//
// Both are key=value lines. Java's has escapes and continuation lines, and in
// librdkafka's a backslash is an ordinary character.
// The usual library knows only Java's, gives no line numbers, and quotes
// values, which here are passwords, in its errors.
package props

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
)

// Entry is one setting. Its value is trimmed, as Kafka's clients trim it.
type Entry struct {
	Key, Value string
	Line       int
}

var (
	lineBreak = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\r\n|\r|\n`)
	})
	// keyAndValue splits at the first unescaped "=", ":" or blank.
	keyAndValue = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)^((?:[^\\=:\s\pZ]|\\.)*)[\s\pZ]*[=:]?(.*)$`)
	})
	escape = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)(?:\\u[[:xdigit:]]{4})+|\\.?`)
	})

	onlyLibrdkafka = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)(^|\r)\s*(metadata\.broker\.list|sasl\.(mechanisms|username|password|kerberos\.(keytab|principal)|oauthbearer\.(method|client\.id))|ssl\.(ca|key|certificate)\.(location|pem))\s*=`)
	})
	onlyJava = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)(^|\r)\s*(sasl\.jaas\.config|ssl\.truststore\.)`)
	})
)

// Parse returns the entries in order. It tells the dialect by the keys.
func Parse(text string) ([]Entry, error) {
	return parse(text, onlyJava().MatchString(text) || !onlyLibrdkafka().MatchString(text))
}

// ParseJava is Parse for a file that is known to be Java's.
func ParseJava(text string) ([]Entry, error) { return parse(text, true) }

func parse(text string, java bool) ([]Entry, error) {
	lines := lineBreak().Split(text, -1)
	var entries []Entry
	for i := 0; i < len(lines); i++ {
		line := strings.TrimSpace(lines[i])
		if line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		entry := Entry{Line: i + 1}
		if java {
			line, i = joinContinued(lines, i)
		}
		parts := keyAndValue().FindStringSubmatch(line)
		entry.Key, entry.Value = parts[1], parts[2]
		if java {
			var keyOK, valueOK bool
			entry.Key, keyOK = unescape(entry.Key)
			entry.Value, valueOK = unescape(entry.Value)
			if !keyOK || !valueOK {
				return nil, fmt.Errorf(`line %d: \u needs four hex digits; write a backslash as \\`, entry.Line)
			}
		}
		entry.Value = strings.TrimSpace(entry.Value)
		entries = append(entries, entry)
	}
	return entries, nil
}

// joinContinued returns the logical line that starts at first, and the index
// of its last part. Blanks after the backslash, which editors leave and nobody
// sees, do not end it if the next line is indented.
func joinContinued(lines []string, first int) (string, int) {
	var joined strings.Builder
	for i := first; ; i++ {
		line := strings.TrimSpace(lines[i])
		backslashes := len(line) - len(strings.TrimRight(line, `\`))
		more := i+1 < len(lines) && backslashes%2 == 1 &&
			(strings.HasSuffix(lines[i], `\`) || strings.IndexAny(lines[i+1], " \t") == 0)
		if !more {
			joined.WriteString(line)
			return joined.String(), i
		}
		joined.WriteString(line[:len(line)-1])
	}
}

var controls = map[string]string{`\t`: "\t", `\n`: "\n", `\r`: "\r", `\f`: "\f"}

func unescape(text string) (plain string, ok bool) {
	ok = true
	plain = escape().ReplaceAllStringFunc(text, func(match string) string {
		switch {
		case match == `\u`:
			ok = false
		case strings.HasPrefix(match, `\u`):
			var units []uint16 // a run, so that surrogate pairs stay together
			for digits := range strings.SplitSeq(match[2:], `\u`) {
				unit, _ := strconv.ParseUint(digits, 16, 16)
				units = append(units, uint16(unit))
			}
			return string(utf16.Decode(units))
		case controls[match] != "":
			return controls[match]
		}
		return match[1:]
	})
	return plain, ok
}
