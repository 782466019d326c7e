package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"ballast/cluster"
	"ballast/cluster/units"
)

// value is a flag whose text is checked as it is parsed, so a bad one is reported before anything is contacted.
type value struct {
	kind, text string // what the help calls it, and its default
	set        func(string) error
}

func (v *value) Type() string   { return v.kind }
func (v *value) String() string { return v.text }

func (v *value) Set(text string) error {
	v.text = text
	return v.set(text)
}

// parsed is a flag that stores what parse makes of it. The help shows shownDefault, which into should already hold.
func parsed[T any](into *T, kind, shownDefault string, parse func(string) (T, error)) pflag.Value {
	return &value{kind, shownDefault, func(text string) (err error) {
		*into, err = parse(text)
		return err
	}}
}

// optional is a flag that stays unknown unless it is given.
func optional[T comparable](into *cluster.Maybe[T], kind string, parse func(string) (T, error)) pflag.Value {
	return parsed(into, kind, "", func(text string) (cluster.Maybe[T], error) {
		v, err := parse(text)
		return cluster.Known(v), err
	})
}

// repeated is a flag that takes a list with commas, and may be given again.
func repeated[T comparable](into *[]T, kind string, parse func(string) (T, error)) pflag.Value {
	return &value{kind: kind, set: func(text string) (err error) {
		*into, err = appendParsed(*into, text, parse)
		return err
	}}
}

func appendParsed[T comparable](list []T, text string, parse func(string) (T, error)) ([]T, error) {
	for item := range strings.SplitSeq(text, ",") {
		v, err := parse(strings.TrimSpace(item))
		if err != nil {
			return nil, err
		}
		if !slices.Contains(list, v) {
			list = append(list, v)
		}
	}
	return list, nil
}

func word(into *string, kind string) pflag.Value { return parsed(into, kind, *into, parseWord) }

func count(into *int) pflag.Value {
	return parsed(into, "N", strings.TrimPrefix(strconv.Itoa(*into), "0"), parseCount)
}

func brokerIDs(into *[]cluster.BrokerID) pflag.Value { return repeated(into, "ID[,ID]", parseBrokerID) }

// parseWord refuses the empty string, which is what an unset shell variable leaves where a name was meant.
func parseWord(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", errors.New("it is empty: give a value, or leave the flag out")
	}
	return text, nil
}

func parseCount(text string) (int, error) {
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%q is not a count: give a whole number from 1 up", text)
	}
	return int(n), nil
}

func parseBrokerID(text string) (cluster.BrokerID, error) {
	id, err := strconv.ParseInt(text, 10, 32)
	if err != nil || id < 0 {
		return 0, fmt.Errorf("%q is not a broker id: give a number that 'ballast brokers' lists", text)
	}
	return cluster.BrokerID(id), nil
}

// parseBrokerArgs takes "4,5" and "4 5" alike.
func parseBrokerArgs(args []string) ([]cluster.BrokerID, error) {
	return appendParsed(nil, strings.Join(args, ","), parseBrokerID)
}

func parsePositiveDuration(text string) (time.Duration, error) {
	d, err := units.ParseDuration(text)
	if err == nil && d == 0 {
		return 0, fmt.Errorf("%q is too short: give a duration like 500ms, 2s or 10m", text)
	}
	return d, err
}

func parsePositiveBytes(text string) (int64, error) {
	n, err := units.ParseBytes(text)
	if err == nil && n == 0 {
		return 0, fmt.Errorf("%q is too small: give a size like 256MiB or 1.5TB", text)
	}
	return n, err
}

func parseAmount(text string) (float64, error) {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || n < 0 || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, fmt.Errorf("%q is not an amount: give a plain number, like 271 or 0.42", text)
	}
	return n, nil
}

// parsePercent reads "10%" or "10" as 0.1. A bare fraction could mean either, so it is refused.
func parsePercent(text string) (float64, error) {
	digits, signed := strings.CutSuffix(text, "%")
	n, err := parseAmount(digits)
	if err != nil || !signed && n > 0 && n < 1 {
		return 0, fmt.Errorf("%q is not a percentage: write it like 10%%", text)
	}
	return n / 100, nil
}

func parseDiskLimit(text string) (float64, error) {
	share, err := parsePercent(text)
	if err == nil && (share <= 0.01 || share > 1) {
		return 0, fmt.Errorf("%q is not a limit for a disk: give more than 1%% and at most 100%%, like 90%%", text)
	}
	return share, err
}

func parseSwitch(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "1", "t", "true", "y", "yes", "on":
		return true, nil
	case "0", "f", "false", "n", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", text)
}

// oneOf parses a word from a closed set.
func oneOf[T ~string](choices ...T) func(string) (T, error) {
	return func(text string) (T, error) {
		if slices.Contains(choices, T(text)) {
			return T(text), nil
		}
		return "", fmt.Errorf("%q is not a choice: use %s", text, strings.Join(asStrings(choices), ", "))
	}
}

func asStrings[T ~string](words []T) []string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = string(w)
	}
	return texts
}
