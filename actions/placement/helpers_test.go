package placement_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"ballast/actions/placement"
	"ballast/cluster"
)

const gib = 1 << 30

type ids = []cluster.BrokerID

var noRules placement.Rules

// small builds a healthy cluster. Each letter of racks is a broker, numbered from 0, with "-" for no rack. The lists,
// such as "0,1 1,2", are the partitions of topic t, of 1 GiB each.
func small(racks, lists string) *cluster.Snapshot {
	s := &cluster.Snapshot{Topics: []cluster.Topic{{Name: "t"}}}
	for i, rack := range racks {
		s.Brokers = append(s.Brokers, cluster.Broker{ID: cluster.BrokerID(i), Rack: strings.Trim(string(rack), "-"), Alive: true})
	}
	for i, list := range strings.Fields(lists) {
		var replicas ids
		for text := range strings.SplitSeq(list, ",") {
			id, _ := strconv.Atoi(text)
			replicas = append(replicas, cluster.BrokerID(id))
		}
		s.Topics[0].Partitions = append(s.Topics[0].Partitions, cluster.Partition{
			ID: int32(i), Leader: replicas[0], Replicas: replicas, ISR: replicas, Size: cluster.Known[int64](gib),
		})
	}
	return s
}

func first(s *cluster.Snapshot) *cluster.Partition { return &s.Topics[0].Partitions[0] }

// outcome is the cluster once a plan has run and its preferred leaders are elected.
func outcome(s *cluster.Snapshot, result placement.Result) *cluster.Snapshot {
	after := s.Clone()
	for _, c := range result.Changes {
		_, p := after.Partition(c.ID())
		p.Replicas, p.ISR, p.Leader = c.To, c.To, c.To[0]
	}
	return after
}

// expect compares the outcome for topic t, written as for small, with "!reason" after a blocked partition.
func expect(t *testing.T, s *cluster.Snapshot, result placement.Result, want string) {
	t.Helper()
	var lists []string
	for _, p := range outcome(s, result).Partitions() {
		lists = append(lists, cluster.JoinIDs(p.Replicas))
	}
	for _, b := range result.Blocked {
		lists[b.Partition] += "!" + string(b.Reason)
	}
	if got := strings.Join(lists, " "); got != strings.Join(strings.Fields(want), " ") {
		t.Errorf("got %s, want %s", got, want)
	}
}

func allTopics(s *cluster.Snapshot) []string {
	var names []string
	for _, t := range s.Topics {
		names = append(names, t.Name)
	}
	return names
}

func scale(s *cluster.Snapshot, rf int, strategy placement.Strategy) placement.Result {
	return placement.Scale(s, noRules, allTopics(s), rf, strategy)
}

func copied(result placement.Result) (bytes int64) {
	for _, c := range result.Changes {
		bytes += int64(c.Copies()) * c.Partition.Size.Value
	}
	return bytes
}

func replicasOf(l cluster.Load) float64 { return float64(l.Replicas) }
func leadersOf(l cluster.Load) float64  { return float64(l.Preferred) }
func bytesOf(l cluster.Load) float64    { return float64(l.Bytes.Value) }

// extremes is the least and the most that a broker carries, apart from some.
func extremes(s *cluster.Snapshot, measure func(cluster.Load) float64, except ...cluster.BrokerID) (least, most float64) {
	var values []float64
	for id, load := range s.Loads() {
		if !slices.Contains(except, id) {
			values = append(values, measure(load))
		}
	}
	return slices.Min(values), slices.Max(values)
}

func gap(s *cluster.Snapshot, measure func(cluster.Load) float64, except ...cluster.BrokerID) float64 {
	least, most := extremes(s, measure, except...)
	return most - least
}

// crowding counts pairs of replicas that share a rack, and replicas with no rack.
func crowding(s *cluster.Snapshot, replicas ids) (total int) {
	for i, id := range replicas {
		rack := s.Broker(id).Rack
		if rack == "" {
			total++
			continue
		}
		for _, other := range replicas[:i] {
			if s.Broker(other).Rack == rack {
				total++
			}
		}
	}
	return total
}

// subsets lists every way to choose k of the ids.
func subsets(from ids, k int) []ids {
	if k == 0 {
		return []ids{nil}
	}
	var all []ids
	for i, id := range from {
		for _, rest := range subsets(from[i+1:], k-1) {
			all = append(all, append(ids{id}, rest...))
		}
	}
	return all
}

// bestSpread lists the least crowded ways to bring kept replicas to rf, by adding takers or by dropping.
func bestSpread(s *cluster.Snapshot, kept, takers ids, rf int) []ids {
	options := subsets(kept, rf)
	if rf > len(kept) {
		for _, added := range subsets(cluster.Without(takers, kept...), rf-len(kept)) {
			options = append(options, slices.Concat(kept, added))
		}
	}
	least := 1 << 30
	for _, option := range options {
		least = min(least, crowding(s, option))
	}
	return slices.DeleteFunc(options, func(option ids) bool { return crowding(s, option) > least })
}

func brokerIDs(s *cluster.Snapshot) (all ids) {
	for _, b := range s.Brokers {
		all = append(all, b.ID)
	}
	return all
}
