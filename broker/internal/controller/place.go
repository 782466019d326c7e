package controller

import (
	"math/rand/v2"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"ballast/broker/internal/errcode"
)

// Site is a broker that may receive new partitions.
type Site struct {
	ID     int32
	Rack   string
	Fenced bool
}

// Place assigns new partitions. Leaders go round the live brokers. Each follower goes to the rack
// that the partition uses least, and there to the broker with the fewest of these replicas.
// A fenced broker is used only when the live ones are too few.
func Place(sites []Site, partitions, factor int, random *rand.Rand) ([][]int32, error) {
	ring := slices.DeleteFunc(slices.Clone(sites), func(s Site) bool { return s.Fenced })
	if factor < 1 || factor > len(sites) || len(ring) == 0 {
		return nil, errcode.New(kerr.InvalidReplicationFactor,
			"a replication factor of %d cannot be reached: %d brokers take new partitions, and %d of them are up",
			factor, len(sites), len(ring))
	}
	random.Shuffle(len(ring), func(i, j int) { ring[i], ring[j] = ring[j], ring[i] })
	live := len(ring)
	ring = append(ring, slices.DeleteFunc(slices.Clone(sites), func(s Site) bool { return !s.Fenced })...)

	load := make([]int, len(ring))
	for p := range partitions {
		load[p%live]++
	}
	assignment := make([][]int32, partitions)
	for p := range assignment {
		chosen := []int{p % live}
		for len(chosen) < factor {
			next := nextSite(ring, load, chosen, random.IntN(len(ring)))
			chosen = append(chosen, next)
			load[next]++
		}
		for _, i := range chosen {
			assignment[p] = append(assignment[p], ring[i].ID)
		}
	}
	return assignment, nil
}

// nextSite returns the best position in ring that is not chosen yet. Ties go to the first from start.
func nextSite(ring []Site, load, chosen []int, start int) int {
	best, bestCost := -1, [3]int{}
	for step := range ring {
		i := (start + step) % len(ring)
		if slices.Contains(chosen, i) {
			continue
		}
		cost := [3]int{2: load[i]}
		if ring[i].Fenced {
			cost[0] = 1
		}
		for _, j := range chosen {
			if ring[j].Rack == ring[i].Rack {
				cost[1]++
			}
		}
		if best < 0 || slices.Compare(cost[:], bestCost[:]) < 0 {
			best, bestCost = i, cost
		}
	}
	return best
}
