package settings

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

func between(least, most int64) func(string) error {
	return func(value string) error {
		if n, err := strconv.ParseInt(value, 10, 64); err != nil || n < least || n > most {
			return fmt.Errorf("want a whole number from %d to %d", least, most)
		}
		return nil
	}
}

func oneOf(choices ...string) func(string) error {
	return func(value string) error {
		if !slices.Contains(choices, value) {
			return fmt.Errorf("want one of %q", choices)
		}
		return nil
	}
}

func eachOneOf(choices ...string) func(string) error {
	return func(value string) error {
		for _, item := range Items(value) {
			if err := oneOf(choices...)(item); err != nil {
				return err
			}
		}
		return nil
	}
}

func checkBool(value string) error { return oneOf("true", "false")(strings.ToLower(value)) }

func checkRatio(value string) error {
	if f, err := strconv.ParseFloat(value, 64); err == nil && f >= 0 && f <= 1 {
		return nil
	}
	return errors.New("want a number from 0 to 1")
}

func checkReplicaList(value string) error {
	_, err := ParseReplicaList(value)
	return err
}

// Items splits the value of a list config.
func Items(value string) []string {
	var items []string
	for item := range strings.SplitSeq(value, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// ReplicaList is the replicas of a topic that a throttle covers.
type ReplicaList struct {
	all   bool
	pairs map[[2]int32]bool
}

// ParseReplicaList reads a lone * or a list of partition:broker pairs.
func ParseReplicaList(value string) (ReplicaList, error) {
	items := Items(value)
	if len(items) == 0 || len(items) == 1 && items[0] == "*" {
		return ReplicaList{all: len(items) == 1}, nil
	}
	pairs := make(map[[2]int32]bool, len(items))
	for _, item := range items {
		left, right, _ := strings.Cut(item, ":")
		partition, errLeft := strconv.ParseUint(left, 10, 31)
		broker, errRight := strconv.ParseUint(right, 10, 31)
		if errLeft != nil || errRight != nil {
			return ReplicaList{}, errors.New("want a lone * or a list of partition:broker pairs")
		}
		pairs[[2]int32{int32(partition), int32(broker)}] = true
	}
	return ReplicaList{pairs: pairs}, nil
}

// Has reports whether the list covers a partition's replica on a broker.
func (l ReplicaList) Has(partition, broker int32) bool {
	return l.all || l.pairs[[2]int32{partition, broker}]
}
