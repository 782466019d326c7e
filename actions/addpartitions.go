package actions

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"ballast/actions/placement"
	"ballast/cluster"
	"ballast/cluster/units"
)

// mostNewPartitions is what Kafka's controller adds in one request.
const mostNewPartitions = 10_000

func (r Request) validateAddPartitions() error {
	switch {
	case len(r.Select.Topics) == 0 || len(r.Select.Partitions) > 0 || r.Select.sweeps():
		return errors.New("name the topics that are to have more partitions")
	case r.PartitionCount < 1 || r.PartitionCount > math.MaxInt32:
		return fmt.Errorf("%d is not a number of partitions: give a whole number from 1 up", r.PartitionCount)
	}
	return nil
}

func planAddPartitions(p *planner) {
	want := p.r.PartitionCount
	p.plan.Title = fmt.Sprintf("Give %s %s", topicsNamed(p.r.Select.named()), units.Count(want, "partition"))
	if !p.requireTopics(p.r.Select.Topics, nil) {
		return
	}
	topics := slices.DeleteFunc(p.selectedTopics(), func(t *cluster.Topic) bool { return len(t.Partitions) == want })
	if len(topics) == 0 {
		p.note("nothing-to-do", "The number of partitions is already what you asked for.")
		return
	}
	if checkGrowable(p, topics); p.plan.Refused() {
		return
	}
	var placed []string
	for _, t := range topics {
		p.plan.Steps.AddPartitions = append(p.plan.Steps.AddPartitions, cluster.NewPartitions{Topic: t.Name, TopicUID: t.UID, From: len(t.Partitions), To: want})
		if !p.s.Can(cluster.ServerPlacement) && t.Constraint == "" {
			placed = append(placed, t.Name)
		}
	}
	if len(placed) < len(topics) {
		p.note("placement", "The server chooses the brokers of the new partitions.")
	}
	placeNewPartitions(p, placed)
	warnOfKeys(p, topics)
	p.plan.TypeToConfirm = topics[0].Name
}

func checkGrowable(p *planner, topics []*cluster.Topic) {
	refuse := func(name string, applies func(*cluster.Topic) bool, summary, remedy string) {
		var names []string
		for _, t := range topics {
			if applies(t) {
				names = append(names, t.Name)
			}
		}
		if len(names) > 0 {
			p.refuse(name, fmt.Sprintf(summary, topicsNamed(names)), remedy, topicNames(names)...)
		}
	}
	want, added := p.r.PartitionCount, 0
	for _, t := range topics {
		added += max(0, want-len(t.Partitions))
	}
	if added > mostNewPartitions {
		p.refuse("partition-count", fmt.Sprintf("That is %s new partitions, and at most %s can be added at once.", units.Number(added), units.Number(mostNewPartitions)),
			"Check the number. It is the total that each topic is to have.")
	}
	refuse("partition-count", func(t *cluster.Topic) bool { return len(t.Partitions) > want },
		"There are more partitions than that in %s, and a partition cannot be removed.", "Give the total that the topic is to have, and not the number to add.")
	refuse("internal-topic", func(t *cluster.Topic) bool {
		return t.Internal || t.Name == cluster.JournalTopic || slices.Contains(p.s.Server.Protected, t.Name)
	},
		"The service that owns %s uses the number of partitions to find its records, and would lose track of them.", "Leave internal topics as they are.")
	refuse("already-moving", func(t *cluster.Topic) bool {
		return slices.ContainsFunc(t.Partitions, func(part cluster.Partition) bool { return part.Move != nil })
	}, "A move is open in %s, so the cluster would miscount the RF of the new partitions.", "Wait for the move to end.")
	refuse("mixed-rf", func(t *cluster.Topic) bool { lowest, highest := t.RFRange(); return lowest != highest },
		"The partitions of %s differ in RF, so the RF of new ones is not clear.", "First give them all the same RF, with scale.")
}

func placeNewPartitions(p *planner, topics []string) {
	if len(topics) == 0 {
		return
	}
	result := placement.AddPartitions(p.s, p.rules(), topics, p.r.PartitionCount)
	if len(result.Blocked) > 0 {
		if b := result.Blocked[0]; b.Reason == placement.NoRoom {
			p.refuse("disk-room", "Too few brokers have a disk below the limit of "+units.Percent(p.r.diskLimit())+".", obstacles[noRoom].remedy, topicNames([]string{b.Topic})...)
		} else {
			_, rf := p.s.Topic(b.Topic).RFRange()
			p.refuseRF(rf, len(usableBrokers(p.s)))
		}
		return
	}
	for i := range p.plan.Steps.AddPartitions {
		added := &p.plan.Steps.AddPartitions[i]
		for _, c := range result.Changes {
			if c.Topic.Name == added.Topic {
				added.Replicas = append(added.Replicas, c.To)
			}
		}
		keepConfirmedReplicas(p, added)
	}
}

// keepConfirmedReplicas keeps the brokers that the operator has agreed to, while they can all take a replica. A new
// placement drifts with the sizes.
func keepConfirmedReplicas(p *planner, added *cluster.NewPartitions) {
	_, rf := p.s.Topic(added.Topic).RFRange()
	unfit := func(replicas []cluster.BrokerID) bool {
		return len(replicas) != rf || slices.ContainsFunc(replicas, func(id cluster.BrokerID) bool { return !usable(p.s, p.s.Broker(id)) })
	}
	for _, was := range p.confirmedPartitions {
		if was.Topic == added.Topic && len(was.Replicas) == len(added.Replicas) && !slices.ContainsFunc(was.Replicas, unfit) {
			added.Replicas = was.Replicas
		}
	}
}

func warnOfKeys(p *planner, topics []*cluster.Topic) {
	var all, compacted []string
	for _, t := range topics {
		if all = append(all, t.Name); t.Retention.Has("compact") {
			compacted = append(compacted, t.Name)
		}
	}
	p.warn("key-mapping", "Keys will map to other partitions than before, so a key's new records may be read before its old ones. Partitions can never be removed again.",
		"Check that no application depends on the order of a key's records, or joins this topic with another by partition.", topicNames(all)...)
	if len(compacted) > 0 {
		p.warn("compaction", "Compaction works within a partition. A key's old value stays in its old partition, where no new value or tombstone replaces it.",
			"If consumers build their state from the topic, copy it to a new topic instead.", topicNames(compacted)...)
	}
	p.note("consumers", "A consumer with auto.offset.reset=latest skips what is written to a new partition before it notices that partition.")
}

// countNewPartitions adds the new replicas to the brokers. They start empty.
func (p previewer) countNewPartitions(brokers tallies) {
	for _, added := range p.plan.Steps.AddPartitions {
		for _, replicas := range added.Replicas {
			brokers.of(replicas[0]).After.Leaders++
			for _, id := range replicas {
				brokers.of(id).change(1, cluster.Known[int64](0))
			}
		}
	}
}
