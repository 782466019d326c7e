package show

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/xslices"
)

// Capital starts a text with a capital letter.
func Capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return text
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// Sentence ends a text with one full stop.
func Sentence(text string) string { return strings.TrimSuffix(text, ".") + "." }

// Prose is a sentence in whose format `x` stands for a key. A backquote in one of the values is only text.
func Prose(format string, values ...any) draw.Line {
	const keyMark = "\x00"
	var line draw.Line
	for i, part := range strings.Split(fmt.Sprintf(strings.ReplaceAll(format, "`", keyMark), values...), keyMark) {
		line = append(line, [...]draw.Role{draw.Text, draw.Title}[i%2].Of(part)...)
	}
	return line
}

var bracketedFlag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` \(--[a-z][^)]*\)`) })

// WithoutFlags rewords advice that was written for the command line. Here a key or a field stands for each flag.
func WithoutFlags(text string) string { return bracketedFlag().ReplaceAllString(text, "") }

// Some names the first few of a list, and counts the rest.
func Some(names []string, most int) string {
	return FirstOf(names, most, func(name string) string { return name })
}

// FirstOf is Some for values that are not yet names. It names only those that it shows.
func FirstOf[T any](all []T, most int, name func(T) string) string {
	names := strings.Join(xslices.Map(all[:min(most, len(all))], name), ", ")
	if len(all) > most {
		names += " and " + units.Number(len(all)-most) + " more"
	}
	return names
}

// Named is "broker 4" or "brokers 4, 7", for any noun.
func Named(noun string, ids []cluster.BrokerID) string {
	if len(ids) != 1 {
		noun += "s"
	}
	return noun + " " + FirstOf(ids, 8, cluster.BrokerID.String)
}

// Are is Named with its verb: "broker 4 is" or "brokers 4, 7 are".
func Are(noun string, ids []cluster.BrokerID) string {
	if len(ids) == 1 {
		return Named(noun, ids) + " is"
	}
	return Named(noun, ids) + " are"
}

// Brokers is "broker 4" or "brokers 4, 7".
func Brokers(ids []cluster.BrokerID) string { return Named("broker", ids) }

// BrokersAre starts a sentence with "Broker 4 is" or "Brokers 4, 7 are".
func BrokersAre(ids []cluster.BrokerID) string { return Are("Broker", ids) }
