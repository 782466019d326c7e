package kafka

import (
	"cmp"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

// behindMillis is how long a replica of the metadata log may trail its leader. It fetches twice a second.
const behindMillis = 3000

// quorum is the controller and those that could replace it.
type quorum struct {
	leader cluster.BrokerID
	voters []cluster.Voter
	log    cluster.MetadataLog
}

func newQuorum(log *kmsg.DescribeQuorumResponseTopicPartition, nodes []kmsg.DescribeQuorumResponseNode) quorum {
	// The newest timestamp is the leader's own clock, and the furthest offset its own log's end.
	var now, end int64
	for _, v := range log.CurrentVoters {
		now, end = max(now, v.LastFetchTimestamp), max(end, v.LogEndOffset)
	}
	q := quorum{leader: max(cluster.BrokerID(log.LeaderID), cluster.NoBroker), log: cluster.MetadataLog{Epoch: cluster.Known(log.LeaderEpoch)}}
	for i, state := range slices.Concat(log.CurrentVoters, log.Observers) {
		r := cluster.MetadataReplica{ID: cluster.BrokerID(state.ReplicaID), Host: hostOf(nodes, state.ReplicaID)}
		if r.CaughtUp = now-min(state.LastFetchTimestamp, state.LastCaughtUpTimestamp) < behindMillis; now <= 0 {
			r.CaughtUp = state.LogEndOffset >= log.HighWatermark
		}
		r.CaughtUp = r.CaughtUp || state.ReplicaID == log.LeaderID
		if state.LogEndOffset >= 0 {
			r.Lag = cluster.Known(max(0, end-state.LogEndOffset))
		}
		if state.LastFetchTimestamp > 0 {
			r.SinceFetch = cluster.Known(time.Duration(max(0, now-state.LastFetchTimestamp)) * time.Millisecond)
		}
		// A node that got a new disk is listed twice for a while: as a voter and an observer, or as two observers.
		switch listed := slices.IndexFunc(q.log.Replicas, func(other cluster.MetadataReplica) bool { return other.ID == r.ID }); {
		case i < len(log.CurrentVoters):
			q.voters, q.log.Replicas = append(q.voters, cluster.Voter{ID: r.ID, Alive: r.CaughtUp}), append(q.log.Replicas, r)
		case listed < 0:
			q.log.Replicas = append(q.log.Replicas, r)
		case listed >= len(log.CurrentVoters) && r.Fetching():
			q.log.Replicas[listed] = r
		}
	}
	slices.SortFunc(q.voters, func(a, b cluster.Voter) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(q.log.Replicas, func(a, b cluster.MetadataReplica) int { return cmp.Compare(a.ID, b.ID) })
	return q
}

func hostOf(nodes []kmsg.DescribeQuorumResponseNode, id int32) string {
	for _, node := range nodes {
		if node.NodeID == id && len(node.Listeners) > 0 {
			return cluster.Plain(node.Listeners[0].Host)
		}
	}
	return ""
}
