package placement_test

import (
	"strings"
	"testing"

	"ballast/actions/placement"
	"ballast/cluster"
)

func TestTheLeadersOfAddedPartitionsAreSpreadOverEachTopic(t *testing.T) {
	const brokers, each = 4, 5
	s := twoTopics(strings.Repeat("a", brokers), "0,1,2,3 0,1,2,3 1,2,3,0 1,2,3,0", "2,3,0,1 2,3,0,1 3,0,1,2 3,0,1,2")
	result := placement.AddPartitions(s, noRules, allTopics(s), brokers*each)
	for _, topic := range s.Topics {
		led := map[cluster.BrokerID]int{}
		for _, p := range topic.Partitions {
			led[p.Replicas[0]]++
		}
		for _, c := range result.Changes {
			if c.Topic.Name == topic.Name {
				led[c.To[0]]++
			}
		}
		for id := range cluster.BrokerID(brokers) {
			if led[id] != each {
				t.Errorf("broker %d leads %d partitions of %s", id, led[id], topic.Name)
			}
		}
	}
}
