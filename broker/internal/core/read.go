package core

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"ballast/broker/internal/settings"
)

// ReplicaOn returns broker n's copy of the partition.
func (p *Partition) ReplicaOn(n *Node) (*Replica, error) {
	if p.Topic.deleted {
		return nil, kerr.UnknownTopicOrPartition
	}
	switch r := p.copyOn(n.ID); {
	case r == nil || !n.Serving():
		return nil, kerr.NotLeaderForPartition
	case r.Dir.Failed:
		return nil, kerr.KafkaStorageError
	default:
		return r, nil
	}
}

// LeaderOn returns broker n's copy of the partition if that is the leader.
func (p *Partition) LeaderOn(n *Node) (*Replica, error) {
	r, err := p.ReplicaOn(n)
	if err == nil && r != p.leader {
		return nil, kerr.NotLeaderForPartition
	}
	return r, err
}

// CheckEpoch compares a client's idea of the leader epoch, if it has one, with the truth.
func (p *Partition) CheckEpoch(current int32) error {
	switch {
	case current < 0 || current == p.Epoch:
		return nil
	case current < p.Epoch:
		return kerr.FencedLeaderEpoch
	}
	return kerr.UnknownLeaderEpoch
}

// Readable is the offset below which a consumer may read this replica. A follower that may have
// diverged offers nothing until it has asked the leader.
func (r *Replica) Readable() int64 {
	if r.epoch != r.Partition.Epoch {
		return r.Log.Start()
	}
	return max(min(r.Partition.HighWatermark, r.Log.End()), r.Log.Start())
}

// EndOfEpoch is the log's answer, with the partition's current epoch counted even while it is empty.
func (r *Replica) EndOfEpoch(epoch int32) (found int32, end int64) {
	switch current := r.Partition.Epoch; {
	case epoch < 0 || epoch > current:
		return -1, -1
	case epoch == current:
		return current, r.Log.End()
	}
	return r.Log.EndOfEpoch(epoch)
}

// NearerReplica returns the in-sync follower that a consumer in rack should read offset from in
// place of the leader r, or -1.
func (c *Cluster) NearerReplica(r *Replica, rack string, offset int64) int32 {
	p := r.Partition
	if rack == "" || r != p.leader || r.Node.Rack == rack || c.Settings().Text(settings.ReplicaSelector) == "" {
		return -1
	}
	best, bestEnd := int32(-1), offset-1
	for _, f := range p.copies {
		if f.Node.Rack == rack && p.InSync(f.Node.ID) && f.Log.Start() <= offset && f.Log.End() > bestEnd {
			best, bestEnd = f.Node.ID, f.Log.End()
		}
	}
	return best
}

// OfflineReplicas lists the partition's replicas on fenced brokers and in failed directories.
func (p *Partition) OfflineReplicas() []int32 {
	var offline []int32
	for _, r := range p.copies {
		if r.Node.Fenced || r.Dir.Failed && !r.unlisted {
			offline = append(offline, r.Node.ID)
		}
	}
	return offline
}
