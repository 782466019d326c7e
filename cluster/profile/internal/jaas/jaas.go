// Package jaas parses the value of Kafka's sasl.jaas.config, and JAAS files.
//
// The text holds passwords, so no error quotes any of it.
package jaas

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Login is one login module and its options.
type Login struct {
	Module  string
	Options map[string]string
}

var controlFlags = []string{"required", "requisite", "sufficient", "optional"}

// Parse reads `module flag name=value... ;`, by the rules of Java's StreamTokenizer.
func Parse(text string) (Login, error) {
	s := scanner{text: text}
	login, err := s.login()
	if err == nil && !s.atEnd() {
		return Login{}, s.expected(`nothing after the ";", since Kafka takes one login module`)
	}
	return login, err
}

// ParseEntry reads a file of `name { module... };` and returns the modules of one entry, or none if it is absent.
func ParseEntry(text, entry string) ([]Login, error) {
	s := scanner{text: text, inFile: true}
	var found []Login
	for !s.atEnd() {
		name, ok := s.value()
		if !ok || !s.take('{') {
			return nil, s.expected(`an entry such as "` + entry + ` {"`)
		}
		for !s.take('}') {
			login, err := s.login()
			if err != nil {
				return nil, err
			}
			if name == entry {
				found = append(found, login)
			}
		}
		s.take(';')
	}
	return found, nil
}

func (s *scanner) login() (Login, error) {
	module, ok := s.value()
	if !ok || module == "" {
		return Login{}, s.expected("a login module's class")
	}
	if flag, _ := s.value(); !slices.Contains(controlFlags, strings.ToLower(flag)) {
		return Login{}, s.expected(`"required" after the login module`)
	}
	login := Login{Module: module, Options: map[string]string{}}
	for !s.take(';') {
		switch {
		case s.inFile && (s.atEnd() || s.text[s.at] == '}'):
			return Login{}, s.expected(`";" after the last option`)
		case s.atEnd():
			return Login{}, errors.New(`the closing ";" is missing: if the value goes on in the next line, end this one with a backslash`)
		}
		name, ok := s.value()
		if !ok || !s.take('=') {
			return Login{}, s.expected(`name="value", with straight quotes`)
		}
		if login.Options[name], ok = s.value(); !ok {
			return Login{}, s.expected("a value between straight quotes")
		}
	}
	return login, nil
}

type scanner struct {
	text   string
	at     int
	inFile bool
}

func (s *scanner) expected(what string) error {
	if s.inFile {
		return fmt.Errorf("expected %s in line %d", what, strings.Count(s.text[:s.at], "\n")+1)
	}
	return fmt.Errorf("expected %s near character %d", what, s.at+1)
}

// noBreakSpace comes with text that is copied from a web page.
const noBreakSpace = "\u00a0"

// atEnd skips blanks and comments, and reports whether that was all.
func (s *scanner) atEnd() bool {
	for s.at < len(s.text) {
		switch rest := s.text[s.at:]; {
		case rest[0] <= ' ':
			s.at++
		case strings.HasPrefix(rest, noBreakSpace):
			s.at += len(noBreakSpace)
		case strings.HasPrefix(rest, "/*"):
			s.skipPast(2, "*/")
		case rest[0] == '#' || strings.HasPrefix(rest, "//"):
			s.skipPast(1, "\n")
		default:
			return false
		}
	}
	return true
}

func (s *scanner) skipPast(opener int, closer string) {
	_, after, _ := strings.Cut(s.text[s.at+opener:], closer)
	s.at = len(s.text) - len(after)
}

func (s *scanner) take(c byte) bool {
	if s.atEnd() || s.text[s.at] != c {
		return false
	}
	s.at++
	return true
}

// value reads a bare word or a quoted string.
func (s *scanner) value() (string, bool) {
	if s.atEnd() {
		return "", false
	}
	rest := s.text[s.at:]
	if rest[0] == '"' || rest[0] == '\'' {
		return s.quoted(rest[0])
	}
	word := rest[:len(rest)-len(strings.TrimLeftFunc(rest, inWord))]
	s.at += len(word)
	return word, word != ""
}

// inWord leaves out typographic quotes, which Java would make part of a password.
func inWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._-$*", r)
}

func (s *scanner) quoted(quote byte) (string, bool) {
	var value strings.Builder
	for s.at++; s.at < len(s.text); {
		c := s.text[s.at]
		s.at++
		switch {
		case c == quote:
			return value.String(), true
		case c == '\n' || c == '\r':
			return "", false
		case c == '\\' && s.at < len(s.text):
			value.WriteString(s.escape())
		default:
			value.WriteByte(c)
		}
	}
	return "", false
}

// escape reads what follows a backslash: a C escape, up to 377 in octal, or
// any other character as itself.
func (s *scanner) escape() string {
	code, digits := 0, 0
	for ; digits < 3 && code < 0o40 && s.at < len(s.text) && s.text[s.at] >= '0' && s.text[s.at] <= '7'; digits++ {
		code = code*8 + int(s.text[s.at]-'0')
		s.at++
	}
	if digits > 0 {
		return string(rune(code))
	}
	c := s.text[s.at : s.at+1]
	s.at++
	if i := strings.Index("abfnrtv", c); i >= 0 {
		return "\a\b\f\n\r\t\v"[i : i+1]
	}
	return c
}
