// Package coordinator works out which partition of the offsets topic holds a group. Asking a broker instead, with
// FindCoordinator, would create that topic on a cluster that has never had a group.
package coordinator

import (
	"math"
	"unicode/utf16"

	"github.com/cespare/xxhash/v2"
)

// OnKafka is the absolute value of the name's Java hash code, modulo the number of partitions.
func OnKafka(group string, partitions int) int32 {
	var hash int32
	for _, unit := range utf16.Encode([]rune(group)) {
		hash = 31*hash + int32(unit)
	}
	if hash == math.MinInt32 {
		return 0
	}
	return max(hash, -hash) % int32(partitions)
}

// OnRedpanda is the jump consistent hash (Lamping and Veach) of the name's XXH64.
func OnRedpanda(group string, partitions int) int32 {
	return jump(xxhash.Sum64String(group), partitions)
}

func jump(key uint64, buckets int) int32 {
	var bucket int64
	for next := int64(0); next < int64(buckets); {
		bucket = next
		key = key*2862933555777941757 + 1
		next = int64(float64(bucket+1) * (float64(1<<31) / float64(key>>33+1)))
	}
	return int32(bucket)
}
