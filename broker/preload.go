package broker

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"ballast/broker/internal/core"
)

// preload creates one of the topics that a cluster starts with.
func preload(state *core.Cluster, topic Topic) error {
	if err := state.CheckNewTopic(topic.Name, topic.Configs); err != nil {
		return err
	}
	if len(topic.Partitions) == 0 {
		return errors.New("it needs at least one partition")
	}
	var placed [][]int32
	if slices.ContainsFunc(topic.Partitions, func(p Partition) bool { return p.Replicas == nil }) {
		var err error
		if placed, err = state.Place(len(topic.Partitions), cmp.Or(topic.ReplicationFactor, core.UseDefault)); err != nil {
			return err
		}
	}
	t := state.AddTopic(topic.Name, topic.Configs, nil)
	for i, p := range topic.Partitions {
		p.Replicas, p.ISR = slices.Clone(p.Replicas), slices.Clone(p.ISR)
		if p.Replicas == nil {
			p.Replicas = placed[i]
		}
		if p.ISR == nil {
			p.ISR = p.Replicas
		}
		if err := checkPartition(state, topic.Name, int32(i), p); err != nil {
			return fmt.Errorf("partition %d: %w", i, err)
		}
		state.LoadPartition(t, p.Replicas, p.ISR, p.Bytes)
	}
	return nil
}

// checkPartition also tells the brokers which directories the partition wants.
func checkPartition(state *core.Cluster, topic string, index int32, p Partition) error {
	if err := state.CheckReplicas(p.Replicas); err != nil {
		return err
	}
	if p.Bytes < 0 {
		return errors.New("its size is negative")
	}
	for i, id := range p.ISR {
		if !slices.Contains(p.Replicas, id) || slices.Contains(p.ISR[:i], id) {
			return fmt.Errorf("the ISR %v is not a subset of the replicas %v", p.ISR, p.Replicas)
		}
	}
	if p.Dirs != nil && len(p.Dirs) != len(p.Replicas) {
		return errors.New("it needs one log directory for each replica, or none")
	}
	for i, id := range p.Replicas {
		n := state.Node(id)
		if p.Dirs != nil && p.Dirs[i] != "" {
			if n.Dir(p.Dirs[i]) == nil {
				return fmt.Errorf("broker %d has no log directory %q", id, p.Dirs[i])
			}
			n.Want(topic, index, n.Dir(p.Dirs[i]))
		}
		if free := n.DirFor(topic, index).Free(); p.Bytes > free && (slices.Contains(p.ISR, id) || !n.Running) {
			return fmt.Errorf("its %d bytes do not fit in the %d left of broker %d's memory budget: raise the budget or load less",
				p.Bytes, free, id)
		}
	}
	return nil
}
