package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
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
	ctx, cancel := c.limits.within(ctx, longestWait)
	defer cancel()
	req := kmsg.NewPtrDescribeClusterRequest()
	req.IncludeFencedBrokers = true
	resp, err := req.RequestWith(ctx, c.toAny(forMetadata))
	if err == nil {
		err = c.answered(kmsg.DescribeCluster, resp.ErrorCode, resp.ErrorMessage)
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

func (r *reading) listBrokers(metadata listing) {
	r.listed = make(map[cluster.BrokerID]string, len(metadata.Brokers))
	for _, b := range metadata.Brokers {
		r.listed[cluster.BrokerID(b.NodeID)] = advertised(b)
	}
}

// addBrokers lists the live brokers, and the dead ones that Metadata leaves out.
func (r *reading) addBrokers(metadata listing, asked *call[registry]) {
	registered, err := asked.wait()
	if err != nil { // stopped brokers are then known only from replica lists and earlier snapshots
		r.missing(cluster.Members, cluster.NoBroker, unread("the list of stopped brokers", err))
	}
	all := registry{}
	maps.Copy(all, registered)
	for _, listed := range metadata.Brokers {
		b := newBroker(listed.NodeID, listed.Host, listed.Port, listed.Rack)
		b.Alive = true
		all[b.ID] = b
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

func (c *Client) describeQuorum(ctx context.Context) (quorum, error) {
	req := kmsg.NewPtrDescribeQuorumRequest()
	req.Topics = []kmsg.DescribeQuorumRequestTopic{{
		Topic: "__cluster_metadata", Partitions: []kmsg.DescribeQuorumRequestTopicPartition{{Partition: 0}},
	}}
	resp, err := req.RequestWith(ctx, sender(c.askController))
	if err == nil {
		err = c.answered(kmsg.DescribeQuorum, resp.ErrorCode, resp.ErrorMessage)
	}
	if err != nil {
		return quorum{}, err
	}
	if len(resp.Topics) == 0 || len(resp.Topics[0].Partitions) == 0 {
		return quorum{}, fmt.Errorf("the quorum could not be described: %w", errLeftOut)
	}
	switch log := &resp.Topics[0].Partitions[0]; log.ErrorCode {
	case 0:
		return newQuorum(log, resp.Nodes), nil
	case kerr.NotLeaderForPartition.Code: // the node that the broker takes for the controller says that it is not
		return quorum{leader: cluster.NoBroker}, nil
	default:
		return quorum{}, c.answered(kmsg.DescribeQuorum, log.ErrorCode, log.ErrorMessage)
	}
}

// addController names the real controller. Under KRaft, the one in Metadata is a random broker.
func (r *reading) addController(metadata listing, described *call[quorum]) {
	if !r.features.forwards() {
		r.snap.Controller = cluster.Known(max(cluster.BrokerID(metadata.ControllerID), cluster.NoBroker))
		return
	}
	if !r.query.Wants(cluster.Members) {
		return
	}
	switch q, err := described.wait(); {
	case err == nil:
		r.snap.Controller, r.snap.Voters, r.snap.MetadataLog = cluster.Known(q.leader), q.voters, q.log
	case errors.Is(err, kerr.NotController), errors.Is(err, kerr.RequestTimedOut):
		// A broker says so once it has looked for a controller in vain. Mere silence is the default case.
		r.snap.Controller = cluster.Known(cluster.NoBroker)
	default:
		r.missing(cluster.Members, cluster.NoBroker, err)
	}
}
