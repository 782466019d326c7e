package actions

import (
	"slices"

	"ballast/cluster"
)

// distinct returns the values in order, each once.
func distinct[T string | cluster.BrokerID](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

// sameSet reports whether two lists without duplicates hold the same brokers.
func sameSet(a, b []cluster.BrokerID) bool { return len(a) == len(b) && shared(a, b) == len(a) }

// shared counts the brokers of a that are in b.
func shared(a, b []cluster.BrokerID) int {
	n := 0
	for _, id := range a {
		if slices.Contains(b, id) {
			n++
		}
	}
	return n
}

// withLast returns the replicas with those that pass a test moved to the end. Both parts keep their order.
func withLast(replicas []cluster.BrokerID, last func(cluster.BrokerID) bool) []cluster.BrokerID {
	first := slices.DeleteFunc(slices.Clone(replicas), last)
	return append(first, cluster.Without(replicas, first...)...)
}
