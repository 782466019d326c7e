package demo

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"ballast/broker"
	"ballast/cluster"
	"ballast/cluster/units"
)

// mirror fills config with the brokers and topics of a snapshot, and says what it made.
func mirror(config *broker.Config, s *cluster.Snapshot, memory int64) (about, error) {
	if !slices.ContainsFunc(s.Brokers, func(b cluster.Broker) bool { return b.Alive }) {
		return about{}, errors.New("the snapshot has no running broker, so nothing could reach its twin: take another snapshot")
	}
	census := takeCensus(s)
	divisor := max(1, (census.bytes+memory-1)/memory)

	// The twin has an id of its own, so that no journal or profile can take it for the original.
	config.ClusterID = "twin-of-" + s.ClusterID
	config.Nodes = twinNodes(s, divisor, census.heaviest/divisor)
	config.Topics = make([]broker.Topic, len(s.Topics))
	for i := range s.Topics {
		config.Topics[i] = twinTopic(s, &s.Topics[i], divisor)
	}
	config.Dirs = twinDirs(s, config, divisor)
	return about{"twin 1:" + units.Number(divisor), census.describe(s, divisor)}, nil
}

// census is what a twin needs to know of the whole of its original.
type census struct {
	bytes    int64 // in all replicas
	heaviest int64 // on one broker
	unsized  int
	moving   int
}

func takeCensus(s *cluster.Snapshot) census {
	var c census
	held := map[cluster.BrokerID]int64{}
	for _, p := range s.Partitions() {
		for _, id := range p.Origin() {
			held[id] += p.Size.Value
			c.bytes += p.Size.Value
			c.heaviest = max(c.heaviest, held[id])
		}
		if !p.Size.Known {
			c.unsized++
		}
		if p.Move != nil {
			c.moving++
		}
	}
	return c
}

func (c census) describe(s *cluster.Snapshot, divisor int64) string {
	summary := fmt.Sprintf("A twin of %s, with %s and %s. ",
		cluster.Plain(s.ClusterID), units.Count(len(s.Brokers), "broker"), units.Count(s.PartitionCount(), "partition"))
	if divisor == 1 {
		summary += "Sizes are not scaled."
	} else {
		summary += fmt.Sprintf("Sizes and disks are scaled 1:%s, so %s became %s.",
			units.Number(divisor), units.Bytes(c.bytes), units.Bytes(c.bytes/divisor))
	}
	if c.unsized > 0 {
		summary += " Of unknown size, and left empty: " + units.Count(c.unsized, "partition") + "."
	}
	if c.moving > 0 {
		summary += " Left where they started: " + units.Count(c.moving, "open move") + "."
	}
	return summary
}

// twinNodes scales each disk as the data is scaled. One of unknown size gets room enough not to be in the way.
func twinNodes(s *cluster.Snapshot, divisor, heaviest int64) []broker.Node {
	roomy := max(4*heaviest, 64<<20)
	nodes := make([]broker.Node, len(s.Brokers))
	for i, b := range s.Brokers {
		nodes[i] = broker.Node{ID: int32(b.ID), Rack: b.Rack, Down: !b.Alive, Disk: roomy}
		if b.DiskTotal.Known {
			nodes[i].Disk = max(1, b.DiskTotal.Value/divisor)
		}
	}
	return nodes
}

func twinTopic(s *cluster.Snapshot, t *cluster.Topic, divisor int64) broker.Topic {
	topic := broker.Topic{Name: t.Name, Configs: map[string]string{}, Partitions: make([]broker.Partition, len(t.Partitions))}
	minISR := t.MinISR
	if _, rf := t.RFRange(); !s.Can(cluster.ISRReplication) {
		minISR = s.MinISRAt(t, rf)
	}
	if minISR.Known {
		topic.Configs[cluster.MinISRKey] = strconv.Itoa(minISR.Value)
	}
	if t.Unclean {
		topic.Configs[cluster.UncleanElectionKey] = "true"
	}
	for i := range t.Partitions {
		p := &t.Partitions[i]
		topic.Partitions[i] = broker.Partition{
			Replicas: nodeIDs(p.Origin()), ISR: nodeIDs(twinISR(s, p)), Bytes: p.Size.Value / divisor, Dirs: twinPaths(s, p),
		}
	}
	return topic
}

// twinISR lists the in-sync replicas with the leader first, which is how the embedded cluster learns who leads. A
// partition with no leader lists only stopped brokers, so it stays offline until one of them starts.
func twinISR(s *cluster.Snapshot, p *cluster.Partition) []cluster.BrokerID {
	replicas := p.Origin()
	if p.Leader != cluster.NoBroker {
		isr := slices.Concat([]cluster.BrokerID{p.Leader}, cluster.Without(p.ISR, p.Leader))
		return slices.DeleteFunc(isr, func(id cluster.BrokerID) bool { return !slices.Contains(replicas, id) })
	}
	stopped := slices.DeleteFunc(slices.Clone(replicas), s.Alive)
	whole := slices.DeleteFunc(slices.Clone(stopped), func(id cluster.BrokerID) bool {
		return !p.InSync(id) && !slices.Contains(p.ELR, id)
	})
	if len(whole) > 0 {
		return whole
	}
	return stopped
}

func nodeIDs(ids []cluster.BrokerID) []int32 {
	nodes := make([]int32, len(ids))
	for i, id := range ids {
		nodes[i] = int32(id)
	}
	return nodes
}
