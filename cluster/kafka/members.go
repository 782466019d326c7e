package kafka

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

// registry holds every broker that the controller knows, stopped ones too. It is nil where that cannot be asked.
type registry map[cluster.BrokerID]cluster.Broker

func (c *Client) listRegistered(ctx context.Context, f *features) (registry, error) {
	const withFencedBrokers = 2
	if f.version(kmsg.DescribeCluster) < withFencedBrokers {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	req := kmsg.NewPtrDescribeClusterRequest()
	req.IncludeFencedBrokers = true
	resp, err := req.RequestWith(ctx, sender(c.direct.toAny))
	if err == nil {
		err = answered(kmsg.DescribeCluster, resp.ErrorCode, resp.ErrorMessage)
	}
	if err != nil {
		return nil, err
	}
	registered := registry{}
	for _, b := range resp.Brokers {
		registered[cluster.BrokerID(b.NodeID)] = newBroker(b.NodeID, b.Host, b.Port, b.Rack)
	}
	return registered, nil
}

func newBroker(id int32, host string, port int32, rack *string) cluster.Broker {
	return cluster.Broker{ID: cluster.BrokerID(id), Host: cluster.Plain(host), Port: int(port), Rack: text(rack)}
}

// addBrokers lists the live brokers, and the dead ones that Metadata leaves out.
func (r *reading) addBrokers(metadata *kmsg.MetadataResponse, registered registry) {
	all := registry{}
	maps.Copy(all, registered)
	for _, listed := range metadata.Brokers {
		b := newBroker(listed.NodeID, listed.Host, listed.Port, listed.Rack)
		b.Alive = true
		all[b.ID] = b
		r.listed = append(r.listed, b.ID)
	}
	r.addUnlisted(all)
	if previous := r.query.Previous; previous != nil && registered == nil {
		for _, b := range previous.Brokers {
			if _, listed := all[b.ID]; !listed {
				all[b.ID] = cluster.Broker{ID: b.ID}
			}
		}
	}
	for _, p := range r.snap.Partitions() {
		for _, id := range p.Replicas {
			if _, listed := all[id]; !listed {
				b := cluster.Broker{ID: id}
				if registered != nil {
					b.Membership = cluster.Unregistered
				}
				all[id] = b
			}
		}
	}
	for _, b := range all {
		if !b.Alive {
			r.recallDead(&b, registered != nil)
		}
		r.snap.Brokers = append(r.snap.Brokers, b)
	}
	slices.SortFunc(r.snap.Brokers, func(a, b cluster.Broker) int { return cmp.Compare(a.ID, b.ID) })
}

// recallDead fills in what was last known of a stopped broker.
func (r *reading) recallDead(b *cluster.Broker, registrationKnown bool) {
	was := r.earlierBroker(b.ID)
	if was == nil {
		return
	}
	if b.Host == "" {
		b.Host, b.Port, b.Rack = was.Host, was.Port, was.Rack
	}
	if b.DownSince = was.DownSince; was.Alive {
		b.DownSince = r.snap.TakenAt
	}
	// A broker that dies cordoned stays so.
	if b.Membership == cluster.Active && (was.Membership == cluster.Cordoned || !registrationKnown) {
		b.Membership = was.Membership
	}
}

// quorum is the controller and those that could replace it.
type quorum struct {
	leader cluster.BrokerID
	voters []cluster.Voter
}

func (c *Client) describeQuorum(ctx context.Context) (quorum, error) {
	req := kmsg.NewPtrDescribeQuorumRequest()
	req.Topics = []kmsg.DescribeQuorumRequestTopic{{
		Topic: "__cluster_metadata", Partitions: []kmsg.DescribeQuorumRequestTopicPartition{{Partition: 0}},
	}}
	resp, err := req.RequestWith(ctx, c.toController(controllerTimeout))
	if err == nil {
		err = answered(kmsg.DescribeQuorum, resp.ErrorCode, resp.ErrorMessage)
	}
	if err != nil {
		return quorum{}, err
	}
	if len(resp.Topics) == 0 || len(resp.Topics[0].Partitions) == 0 || resp.Topics[0].Partitions[0].ErrorCode != 0 {
		return quorum{}, cluster.ErrNoController
	}
	return newQuorum(&resp.Topics[0].Partitions[0]), nil
}

func newQuorum(log *kmsg.DescribeQuorumResponseTopicPartition) quorum {
	// A voter fetches twice a second. The newest timestamp is the leader's own clock.
	const behindMillis = 3000
	var now int64
	for _, v := range log.CurrentVoters {
		now = max(now, v.LastFetchTimestamp)
	}
	q := quorum{leader: max(cluster.BrokerID(log.LeaderID), cluster.NoBroker)}
	for _, v := range log.CurrentVoters {
		alive := now-min(v.LastFetchTimestamp, v.LastCaughtUpTimestamp) < behindMillis
		if now <= 0 {
			alive = v.LogEndOffset >= log.HighWatermark
		}
		q.voters = append(q.voters, cluster.Voter{ID: cluster.BrokerID(v.ReplicaID), Alive: alive || v.ReplicaID == log.LeaderID})
	}
	slices.SortFunc(q.voters, func(a, b cluster.Voter) int { return cmp.Compare(a.ID, b.ID) })
	return q
}

// addController names the real controller. Under KRaft, the one in Metadata is a random broker.
func (r *reading) addController(metadata *kmsg.MetadataResponse, described func() (quorum, error)) {
	if !r.features.has(kmsg.DescribeQuorum) {
		r.snap.Controller = cluster.Known(max(cluster.BrokerID(metadata.ControllerID), cluster.NoBroker))
		return
	}
	if !r.query.Wants(cluster.Members) {
		return
	}
	switch q, err := described(); {
	case err == nil:
		r.snap.Controller, r.snap.Voters = cluster.Known(q.leader), q.voters
	case errors.Is(err, cluster.ErrNoController):
		r.snap.Controller = cluster.Known(cluster.NoBroker)
	default:
		r.missing(cluster.Members, cluster.NoBroker, err)
	}
}
