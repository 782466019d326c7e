package cluster

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"ballast/cluster/units"
)

// The settings that decide when a topic's records are deleted.
const (
	CleanupPolicyKey  = "cleanup.policy"
	RetentionTimeKey  = "retention.ms"
	RetentionBytesKey = "retention.bytes"
)

// Unlimited is the value of a retention that deletes nothing.
const Unlimited int64 = -1

// Retention is a topic's cleanup policy and limits. The zero value is unknown.
type Retention struct {
	Policy string       // "delete", "compact" or "compact,delete"; "none" for an empty list
	Millis Maybe[int64] // how long a record is kept
	Bytes  Maybe[int64] // how much each partition keeps
}

// With returns the retention with one of the topic's settings in force. Other settings change nothing.
func (r Retention) With(name, value string) Retention {
	limit := func() Maybe[int64] {
		n, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
		if err != nil {
			return Maybe[int64]{}
		}
		if n == math.MaxInt64 { // the usual way to say "for ever" where -1 is refused
			n = Unlimited
		}
		return Known(max(n, Unlimited))
	}
	switch name {
	case CleanupPolicyKey:
		policies := strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ' ' })
		slices.Sort(policies)
		if r.Policy = strings.Join(slices.Compact(policies), ","); r.Policy == "" {
			r.Policy = "none"
		}
	case RetentionTimeKey:
		r.Millis = limit()
	case RetentionBytesKey:
		r.Bytes = limit()
	}
	return r
}

// Has reports whether the cleanup policy includes this one.
func (r Retention) Has(policy string) bool {
	return slices.Contains(strings.Split(r.Policy, ","), policy)
}

// Forever is the Time of a topic whose records never expire.
const Forever time.Duration = math.MaxInt64

// Time is how long records stay. Kafka obeys the limits only under the policy delete.
func (r Retention) Time() Maybe[time.Duration] {
	switch {
	case r.Policy != "" && !r.Has("delete"):
		return Known(Forever)
	case r.Policy == "" || !r.Millis.Known:
		return Maybe[time.Duration]{}
	case r.Millis.Value == Unlimited || r.Millis.Value >= Forever.Milliseconds():
		return Known(Forever)
	}
	return Known(time.Duration(r.Millis.Value) * time.Millisecond)
}

// Size is how many bytes each partition keeps, or Unlimited.
func (r Retention) Size() Maybe[int64] {
	switch {
	case r.Policy == "":
		return Maybe[int64]{}
	case !r.Has("delete"):
		return Known(Unlimited)
	}
	return r.Bytes
}

// ParseRetentionTime reads a duration, or "forever".
func ParseRetentionTime(text string) (time.Duration, error) {
	if strings.EqualFold(strings.TrimSpace(text), "forever") {
		return Forever, nil
	}
	d, err := units.ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("%w, or give forever", err)
	}
	return d, nil
}

// RetentionTimeInWords prints a retention time, such as "7d" or "forever".
func RetentionTimeInWords(d time.Duration) string {
	switch {
	case d == Forever:
		return "forever"
	case d < time.Second:
		return d.String()
	}
	return units.Period(d)
}
