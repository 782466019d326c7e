package cluster

import (
	"fmt"
	"regexp"
	"strings"
)

// TopicPattern is a regular expression that must match the whole name of a topic. The zero value matches none.
type TopicPattern struct {
	text     string
	anchored *regexp.Regexp
}

// ParseTopicPattern compiles a pattern. The empty one matches no topic.
func ParseTopicPattern(text string) (TopicPattern, error) {
	if text == "" {
		return TopicPattern{}, nil
	}
	// Compiled alone first, so that "a)|(b" cannot escape the anchors.
	if _, err := regexp.Compile(text); err != nil {
		return TopicPattern{}, fmt.Errorf("%q is not a regular expression: %w", text, err)
	}
	anchored, err := regexp.Compile(`^(?:` + text + `)$`)
	return TopicPattern{text, anchored}, err
}

// Matches reports whether the pattern matches the whole name.
func (p TopicPattern) Matches(topic string) bool {
	return p.anchored != nil && p.anchored.MatchString(topic)
}

func (p TopicPattern) String() string { return p.text }

// With is the text of a pattern that also matches these topics.
func (p TopicPattern) With(topics []string) string {
	var choices []string
	if p.text != "" {
		choices = append(choices, p.text)
	}
	for _, topic := range topics {
		choices = append(choices, regexp.QuoteMeta(topic))
	}
	return strings.Join(choices, "|")
}
