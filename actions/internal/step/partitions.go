package step

import (
	"fmt"

	"ballast/cluster"
	"ballast/cluster/units"
)

// AddPartitions gives topics more partitions.
type AddPartitions struct {
	quick
	Topics []cluster.NewPartitions
}

func (s AddPartitions) Describe() []string {
	var lines []string
	for _, t := range s.Topics {
		text := fmt.Sprintf("Add %s to topic %s, which has %s", units.Count(t.To-t.From, "partition"), t.Topic, units.Number(t.From))
		var placed []string
		for i, replicas := range t.Replicas {
			placed = append(placed, fmt.Sprintf("partition %d on [%s]", t.From+i, cluster.JoinIDs(replicas)))
		}
		if len(placed) > 0 {
			text += ": " + Few(placed)
		}
		lines = append(lines, line(text)...)
	}
	return lines
}
func (s AddPartitions) accept(v Visitor) { v.AddPartitions(s) }
