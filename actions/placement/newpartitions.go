package placement

import (
	"slices"

	"ballast/cluster"
)

// AddPartitions places the partitions that these topics lack of a count, each with its topic's highest RF. They are
// taken to grow as large as an average one. The changes point into a copy of the snapshot that has them.
func AddPartitions(s *cluster.Snapshot, rules Rules, topics []string, count int) Result {
	grown := *s
	grown.Topics = slices.Clone(s.Topics)
	had := map[string]int{}
	for _, name := range topics {
		if t := grown.Topic(name); t != nil && had[name] == 0 && len(t.Partitions) > 0 {
			had[name], t.Partitions = len(t.Partitions), slices.Clone(t.Partitions)
			for len(t.Partitions) < count {
				t.Partitions = append(t.Partitions, cluster.Partition{ID: int32(len(t.Partitions)), Leader: cluster.NoBroker})
			}
		}
	}
	l := newLayout(&grown, rules)
	for i := range grown.Topics {
		t := &grown.Topics[i]
		if had[t.Name] == 0 {
			continue
		}
		_, rf := t.RFRange()
		for j := had[t.Name]; j < len(t.Partitions); j++ {
			l.assign(l.draft(t, &t.Partitions[j]), make([]*node, rf))
		}
	}
	(&search{layout: l}).fill()
	var contests []contest
	for _, d := range l.drafts {
		if d.blocked == "" {
			contests = append(contests, contest{d, l.bestLeaders(d, anyNode)})
		}
	}
	l.chooseLeaders(&grown, contests)
	return l.result()
}
