package actions

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"ballast/cluster"
	"ballast/cluster/units"
)

// The words for a retention without a limit.
const (
	forever   = "forever"
	unlimited = "unlimited"
)

// ParseRetention reads a time or a size for one of the two retention settings. It also takes forever or unlimited,
// and inherit. The change that it returns lacks its topic.
func ParseRetention(name, text string) (cluster.SettingChange, error) {
	change := cluster.SettingChange{Name: name, Edit: cluster.Set}
	var limit int64
	var err error
	switch word := strings.ToLower(strings.TrimSpace(text)); {
	case word == Inherit:
		change.Edit = cluster.Delete
		return change, nil
	case word == forever || word == unlimited || word == "-1":
		limit = cluster.Unlimited
	case name == cluster.RetentionTimeKey:
		var d time.Duration
		d, err = units.ParseDuration(text)
		if limit = d.Milliseconds(); err != nil {
			err = fmt.Errorf("%w, or give %s or %s", err, forever, Inherit)
		}
	default:
		if limit, err = units.ParseBytes(text); err != nil {
			err = fmt.Errorf("%w, or give %s or %s", err, unlimited, Inherit)
		}
	}
	if err == nil && limit == 0 {
		err = fmt.Errorf("%q would keep nothing at all: give more than that, or %s for no limit", text, unlimited)
	}
	change.Value = strconv.FormatInt(limit, 10)
	return change, err
}

// OnTopics makes each of the changes to each of the topics.
func OnTopics(topics []string, changes ...cluster.SettingChange) (all []cluster.SettingChange) {
	for _, topic := range distinct(topics) {
		for _, change := range changes {
			change.Resource = cluster.TopicResource(topic)
			all = append(all, change)
		}
	}
	return all
}

func validateRetention(c cluster.SettingChange) error {
	if n, err := strconv.ParseInt(c.Value, 10, 64); c.Edit != cluster.Set || err != nil || n < cluster.Unlimited {
		return fmt.Errorf("%q is not a value of %s: give a whole number, or -1 for no limit", c.Value, c.Name)
	}
	return nil
}

// retentionFlag spells a change so that ParseRetention reads it back.
func retentionFlag(c cluster.SettingChange) words {
	flag, none := "--retention", forever
	if c.Name == cluster.RetentionBytesKey {
		flag, none = "--retention-bytes", unlimited
	}
	switch n, _ := strconv.ParseInt(c.Value, 10, 64); {
	case c.Edit == cluster.Delete:
		return words{flag, Inherit}
	case n < 0:
		return words{flag, none}
	case c.Name == cluster.RetentionBytesKey:
		return words{flag, exactSize(n)}
	default:
		return words{flag, exactMillis(n)}
	}
}

// exactMillis prints a time in the largest unit that loses nothing.
func exactMillis(n int64) string {
	for _, unit := range []struct {
		name   string
		millis int64
	}{{"d", 86_400_000}, {"h", 3_600_000}, {"m", 60_000}, {"s", 1000}} {
		if n%unit.millis == 0 {
			return strconv.FormatInt(n/unit.millis, 10) + unit.name
		}
	}
	return strconv.FormatInt(n, 10) + "ms"
}

// topicsSetFlags spells one topic's changes for `topics set`, or is nil if that command cannot make them.
func topicsSetFlags(changes []cluster.SettingChange) (flags words) {
	for _, c := range changes {
		switch {
		case c.Resource != changes[0].Resource:
		case c.ChangesRetention():
			flags = append(flags, retentionFlag(c)...)
		case isMinISR(c) && c.Resource.Topic != "" && c.Edit == cluster.Delete:
			flags = append(flags, "--min-isr", Inherit)
		case isMinISR(c) && c.Resource.Topic != "":
			flags = append(flags, "--min-isr", c.Value)
		default:
			return nil
		}
	}
	return flags
}
