package settings

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Values is the configs set at one level. It is replaced, never changed in place.
type Values map[string]string

// Layers is the levels from which a config takes its value, the most specific first.
type Layers struct {
	Topic, Broker, Cluster, Static Values
}

// Origin is a value that one level gives a config.
type Origin struct {
	Name, Value string
	Source      kmsg.ConfigSource
}

// Origins yields the values of a topic or broker config, from the one in force down to the default.
func (l Layers) Origins(name string) iter.Seq[Origin] {
	return func(yield func(Origin) bool) {
		if value, ok := l.Topic[name]; ok && !yield(Origin{name, value, kmsg.ConfigSourceDynamicTopicConfig}) {
			return
		}
		key, isTopicKey := topicKeys[name]
		behind := name
		if key.inherits != "" {
			behind = key.inherits
		} else if !isTopicKey {
			key = brokerKeys[name]
		}
		for _, level := range [...]struct {
			values Values
			source kmsg.ConfigSource
		}{
			{l.Broker, kmsg.ConfigSourceDynamicBrokerConfig},
			{l.Cluster, kmsg.ConfigSourceDynamicDefaultBrokerConfig},
			{l.Static, kmsg.ConfigSourceStaticBrokerConfig},
		} {
			if value, ok := level.values[behind]; ok && !yield(Origin{behind, value, level.source}) {
				return
			}
		}
		yield(Origin{behind, key.fallback, kmsg.ConfigSourceDefaultConfig})
	}
}

// Text is the value in force.
func (l Layers) Text(name string) string {
	for origin := range l.Origins(name) {
		return strings.TrimSpace(origin.Value)
	}
	return ""
}

// Int is the value of a numeric config. Values are checked when they are set.
func (l Layers) Int(name string) int64 {
	n, _ := strconv.ParseInt(l.Text(name), 10, 64)
	return n
}

// Bool is the value of a boolean config.
func (l Layers) Bool(name string) bool { return strings.EqualFold(l.Text(name), "true") }

// Millis is the value of a config in milliseconds.
func (l Layers) Millis(name string) time.Duration {
	return time.Duration(l.Int(name)) * time.Millisecond
}

// Level is a place where configs are set.
type Level int

// The levels, in the order of Layers.
const (
	Topic Level = iota
	Broker
	Cluster
	Static
)

func (level Level) keys() map[string]Key {
	if level == Topic {
		return topicKeys
	}
	return brokerKeys
}

// Key looks a config up.
func (level Level) Key(name string) (Key, bool) {
	key, ok := level.keys()[name]
	return key, ok
}

// Names lists the configs that the level knows, in order.
func (level Level) Names() []string { return slices.Sorted(maps.Keys(level.keys())) }
