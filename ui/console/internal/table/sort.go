package table

import (
	"math"
	"slices"
	"strings"
)

// sorted keeps equal rows in their order, and puts those with no value last whichever way it sorts.
func (c Column[R]) sorted(rows []R, reversed bool) []R {
	if c.Number == nil {
		return pick(rows, c.textOrder(rows, reversed))
	}
	keys := make([]uint64, len(rows))
	for i, row := range rows {
		switch n := c.Number(row); {
		case n == Unknown:
			keys[i] = math.MaxUint64
		case reversed:
			keys[i] = ^unsigned(n)
		default:
			keys[i] = unsigned(n)
		}
	}
	return pick(rows, radixOrder(keys))
}

// unsigned maps numbers to keys of the same order.
func unsigned(n int64) uint64 { return uint64(n) ^ 1<<63 }

func positions(n int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	return order
}

func (c Column[R]) textOrder(rows []R, reversed bool) []int {
	texts := make([]string, len(rows))
	for i, row := range rows {
		texts[i] = c.Cell(row).String()
	}
	order := positions(len(rows))
	slices.SortStableFunc(order, func(a, b int) int {
		if reversed {
			a, b = b, a
		}
		return strings.Compare(texts[a], texts[b])
	})
	return order
}

// radixOrder lists positions in the order of their keys, a byte at a time. On a large cluster's partitions that is
// several times as quick as comparing them.
func radixOrder(keys []uint64) []int {
	order, next := positions(len(keys)), make([]int, len(keys))
	var varying uint64
	for _, key := range keys {
		varying |= key ^ keys[0]
	}
	for shift := 0; shift < 64; shift += 8 {
		if byte(varying>>shift) == 0 {
			continue
		}
		var starts [257]int
		for _, key := range keys {
			starts[int(byte(key>>shift))+1]++
		}
		for digit := range 256 {
			starts[digit+1] += starts[digit]
		}
		for _, at := range order {
			digit := byte(keys[at] >> shift)
			next[starts[digit]] = at
			starts[digit]++
		}
		order, next = next, order
	}
	return order
}
