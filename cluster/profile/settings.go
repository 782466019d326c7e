package profile

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"ballast/cluster/profile/internal/props"
)

// setting is a value, and where the user wrote it.
type setting struct {
	name   string // the key as it was spelled
	option string // the JAAS option in it, if this is one
	value  Secret
	from   *source
	line   int
}

// source is a file, a profile or the command line.
type source struct {
	name      string
	rank      int    // a higher one overrides
	dir       string // where a relative path is looked for after the working directory
	providers providers
	// shared says that other programs read it too, so foreign keys are normal.
	shared bool
}

// settings holds the winning value of each canonical key.
type settings map[string]setting

func (s settings) add(from *source, line int, key, value string) {
	s.put(canonical(key), setting{name: key, value: newSecret(value), from: from, line: line})
}

func (s settings) nextRank() int {
	rank := 0
	for _, set := range s {
		rank = max(rank, set.from.rank+1)
	}
	return rank
}

func (s settings) addFile(path string) error {
	path = expandHome(path)
	text, err := readText(path)
	if err != nil {
		return err
	}
	if rpkField().MatchString(text) {
		return s.addRPK(path, text)
	}
	entries, err := props.Parse(text)
	if err != nil {
		return fmt.Errorf("%s %w", path, err)
	}
	from := &source{name: path, rank: s.nextRank(), dir: dirOf(path), providers: declaredProviders(entries), shared: true}
	for _, entry := range entries {
		s.add(from, entry.Line, entry.Key, entry.Value)
	}
	// Any text parses as properties, so this is how a wrong file is noticed.
	if len(entries) > 0 && !slices.ContainsFunc(entries, looksLikeSetting) {
		return fmt.Errorf("%s holds no Kafka setting: expected lines such as security.protocol=SSL", path)
	}
	return nil
}

var dottedKey = pattern(`^(acks|retries|debug|brokers|[A-Za-z]\w*(\.[\w-]+)+)$`)

func looksLikeSetting(entry props.Entry) bool {
	return dottedKey().MatchString(entry.Key) || isRead(canonical(entry.Key))
}

func (s settings) addOwn(name, dir string, values map[string]Secret) {
	from := &source{name: name, rank: s.nextRank(), dir: dir, providers: ownProviders}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		s.add(from, 0, key, strings.TrimSpace(values[key].reveal()))
	}
}

// parsePairs reads -X arguments. The last of a key wins.
func parsePairs(pairs []string) (map[string]Secret, error) {
	values := map[string]Secret{}
	for i, pair := range pairs {
		key, value, found := strings.Cut(pair, "=")
		if key = strings.TrimSpace(key); !found || key == "" {
			return nil, fmt.Errorf("-X number %d is not key=value", i+1)
		}
		maps.DeleteFunc(values, func(earlier string, _ Secret) bool { return canonical(earlier) == canonical(key) })
		values[key] = newSecret(value)
	}
	return values, nil
}

func (s settings) keys() []string { return slices.Sorted(maps.Keys(s)) }

func (s settings) get(key string) string { return s[key].value.reveal() }

// first returns a key that has a value and one of the prefixes, or "".
func (s settings) first(prefixes ...string) string {
	for _, key := range s.keys() {
		matches := slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
		// Templates carry these in files for any protocol, so they say nothing of what the user meant.
		routine := strings.HasPrefix(key, "sasl.kerberos.") || strings.HasSuffix(key, ".timeout.ms")
		if matches && !routine && isRead(key) && s.get(key) != "" {
			return key
		}
	}
	return ""
}

// under returns the settings with a prefix, by their keys without it.
func (s settings) under(prefix string) settings {
	inner := settings{}
	for key, set := range s {
		if rest, ok := strings.CutPrefix(key, prefix); ok {
			inner[rest] = set
		}
	}
	return inner
}

func (s settings) boolean(key string, unset bool) (bool, error) {
	if s.get(key) == "" {
		return unset, nil
	}
	value, err := strconv.ParseBool(strings.ToLower(s.get(key)))
	if err != nil {
		return false, s.unsupported(key, "true", "false")
	}
	return value, nil
}

// errorf blames a setting.
func (s settings) errorf(key, format string, args ...any) error {
	return fmt.Errorf("%s: %w", s[key].place(), fmt.Errorf(format, args...))
}

func (s settings) unsupported(key string, supported ...string) error {
	if slip := slipIn(s.get(key)); slip != nil {
		return s.errorf(key, "%w", slip)
	}
	return s.errorf(key, "%s is not supported; ballast takes %s", quotable(s.get(key), "this value"), strings.Join(supported, ", "))
}

var errNotWhole = errors.New("expected a whole number, with no unit")

// slipIn names habits from other formats, which Kafka's clients take as part of a value.
func slipIn(value string) error {
	switch {
	case strings.IndexAny(value, `"'“‘`) == 0:
		return errors.New("the quotes count as part of the value: remove them")
	case strings.Contains(value, " #") || strings.Contains(value, " ;"):
		return errors.New("a comment counts as part of the value: give it a line of its own")
	}
	return nil
}

func (set setting) place() string {
	name := quotable(set.name, "a setting")
	if set.option != "" {
		name += ": the option " + quotable(set.option, "given")
	}
	if set.line > 0 {
		return fmt.Sprintf("%s line %d: %s", set.from.name, set.line, name)
	}
	return set.from.name + ": " + name
}

var plainWord = pattern(`^[\w.,$-]+$`)

// quotable returns text if it is a plain word. Anything else may have swallowed
// a neighbouring secret, through a stray backslash for one.
func quotable(text, otherwise string) string {
	if len(text) <= 120 && plainWord().MatchString(text) {
		return text
	}
	return otherwise
}

func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' || r == '\t' || r == '\n' })
}

func simpleClassName(class string) string { return class[strings.LastIndexByte(class, '.')+1:] }

// pattern compiles a regular expression on first use, so that a command that needs none starts sooner.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
