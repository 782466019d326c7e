package screen

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"ballast/actions"
	"ballast/actions/placement"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/form"
)

func listed(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
}

func parseBrokers(text string, required bool) ([]cluster.BrokerID, error) {
	var ids []cluster.BrokerID
	for _, word := range listed(text) {
		id, err := strconv.ParseUint(word, 10, 31)
		if err != nil {
			return nil, fmt.Errorf("%q is not a broker id: write ids like 4 or 4,7", word)
		}
		ids = append(ids, cluster.BrokerID(id))
	}
	if required && len(ids) == 0 {
		return nil, errors.New("name a broker by its id, like 4")
	}
	return ids, nil
}

func parseCount(text string) (int, error) {
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil || n == 0 {
		return 0, fmt.Errorf("%q is not a count: write a whole number from 1 up", text)
	}
	return int(n), nil
}

// parseSelection reads topics, partitions as topic:3, /a pattern/, or * for all.
func parseSelection(text string) (actions.Selection, error) {
	if text == "*" {
		return actions.Selection{All: true}, nil
	}
	if pattern, ok := strings.CutPrefix(text, "/"); ok {
		if pattern = strings.TrimSuffix(pattern, "/"); pattern == "" {
			return actions.Selection{}, errors.New("the pattern is empty: write it like /orders-.*/")
		}
		return actions.Selection{Match: pattern}, nil
	}
	var selection actions.Selection
	for _, word := range listed(text) {
		topic, digits, numbered := strings.Cut(word, ":")
		if !numbered {
			selection.Topics = append(selection.Topics, topic)
			continue
		}
		partition, err := strconv.ParseUint(digits, 10, 31)
		if err != nil || topic == "" {
			return selection, fmt.Errorf("%q is not a partition: write it like orders:3", word)
		}
		selection.Partitions = append(selection.Partitions, cluster.PartitionID{Topic: topic, Partition: int32(partition)})
	}
	return selection, nil
}

// field stores what parse makes of its value.
func field[T any](label, value, blank, help string, into *T, parse func(string) (T, error)) *form.Field {
	return &form.Field{Label: label, Value: value, Blank: blank, Help: help, Take: func(text string) error {
		parsed, err := parse(text)
		if err == nil {
			*into = parsed
		}
		return err
	}}
}

// orZero takes an empty text as the zero value.
func orZero[T any](parse func(string) (T, error)) func(string) (T, error) {
	return func(text string) (zero T, err error) {
		if text == "" {
			return zero, nil
		}
		return parse(text)
	}
}

func verbatim(text string) (string, error) { return text, nil }

func countField(label, blank, help string, into *int) *form.Field {
	return field(label, "", blank, help, into, orZero(parseCount))
}

func maybeField[T comparable](label, blank, help string, into *cluster.Maybe[T], parse func(string) (T, error)) *form.Field {
	return field(label, "", blank, help, into, orZero(func(text string) (cluster.Maybe[T], error) {
		value, err := parse(text)
		return cluster.Known(value), err
	}))
}

// brokersField needs a value unless blank says what none means.
func brokersField(label, value, blank, help string, into *[]cluster.BrokerID) *form.Field {
	return field(label, value, blank, help, into, func(text string) ([]cluster.BrokerID, error) { return parseBrokers(text, blank == "") })
}

// switchField chooses between two ways, of which the first is false.
func switchField(label, off, on, help string, into *bool) *form.Field {
	f := field(label, off, "", help, into, func(choice string) (bool, error) { return choice == on, nil })
	f.Choices = []string{off, on}
	return f
}

func throttleText(rate int64) string {
	if rate == 0 {
		return "off"
	}
	return units.Rate(rate)
}

// copyFields is what every operation that copies data asks.
func (d *Desk) copyFields(r *actions.Request) []*form.Field {
	limit := field("Disk limit", "", units.Percent(placement.DefaultDiskLimit), "No copy may fill a disk beyond this.", &r.DiskLimit, orZero(parseShare))
	return append(d.paceFields(r.Kind, &r.Pace), limit)
}

func parseShare(text string) (float64, error) {
	percent, err := parseAmount(strings.TrimSuffix(text, "%"))
	if err != nil || percent < 1 || percent > 100 {
		return 0, fmt.Errorf("%q is not a share of a disk: write it like 90%%", text)
	}
	return percent / 100, nil
}

// serverThrottles reports a pace that leaves Redpanda's cluster-wide recovery rate as it is.
func (d *Desk) serverThrottles(pace actions.Pace) bool {
	return d.Snapshot.Flavor == cluster.Redpanda && !pace.ThrottleChosen
}

func (d *Desk) paceText(kind actions.Kind, pace actions.Pace) string {
	words := "throttle " + throttleText(pace.Throttle)
	if d.serverThrottles(pace) {
		words = "at the server's own rate"
	}
	if d.serverRuns(kind) {
		return words
	}
	return words + " · " + units.Number(pace.MaxMoves) + " at once"
}

func (d *Desk) paceFields(kind actions.Kind, pace *actions.Pace) []*form.Field {
	given := *pace
	throttle := &form.Field{Label: "Throttle", Value: throttleText(given.Throttle), Help: "The most that each broker sends or receives for the copy, like 50MiB/s; or off."}
	if d.serverThrottles(given) {
		throttle.Value, throttle.Blank = "", "the server's own rate"
		throttle.Help = "A rate, like 50MiB/s, replaces the whole cluster's recovery rate until the job ends."
	}
	shown := throttle.Value
	throttle.Take = func(text string) (err error) {
		// What is shown is rounded, and a rate that was only offered must not count as chosen.
		pace.Throttle, pace.ThrottleChosen = given.Throttle, given.ThrottleChosen
		if text != shown {
			pace.ThrottleChosen = true
			pace.Throttle, err = units.ParseThrottle(text)
		}
		return err
	}
	if d.serverRuns(kind) {
		return []*form.Field{throttle}
	}
	return []*form.Field{
		throttle,
		field("Moves at once", strconv.Itoa(given.MaxMoves), "", "How many partitions may move at a time in the whole cluster.", &pace.MaxMoves, parseCount),
		field("Into one broker", strconv.Itoa(given.MaxMovesPerBroker), "", "How many may move into one broker at a time. Those under 10 MiB do not count.", &pace.MaxMovesPerBroker, parseCount),
	}
}
