package kafka

import (
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

// A running broker that lacks this client's listener is left out of every list of brokers, just like a stopped one.
// KRaft also counts it among the offline replicas, which ZooKeeper does not. Only the ISR gives it away.

var errLeaderLacksListener = errors.New("the leader of some partitions lacks the listener that this client uses (LISTENER_NOT_FOUND): " +
	"check that broker's listeners and advertised.listeners")

func lacksListener(id cluster.BrokerID) string {
	return fmt.Sprintf("broker %d runs and is in sync, but lacks the listener that this client uses: "+
		"check its listeners and advertised.listeners", id)
}

// correctListenerErrors undoes a fault of Kafka 2.4, which blames the listener for every partition without a leader.
// With ZooKeeper, a leader that runs is in the ISR and is not offline.
func (r *reading) correctListenerErrors(listed *kmsg.MetadataResponseTopic) {
	if r.snap.Can(cluster.ControllerQuorum) {
		return
	}
	for i := range listed.Partitions {
		p := &listed.Partitions[i]
		online := func(id int32) bool { return !slices.Contains(p.OfflineReplicas, id) }
		if p.ErrorCode == kerr.ListenerNotFound.Code && !slices.ContainsFunc(p.ISR, online) {
			p.ErrorCode = kerr.LeaderNotAvailable.Code
		}
	}
}

// addUnlisted adds the brokers that run although no list names them.
func (r *reading) addUnlisted(all registry) {
	if !r.snap.Can(cluster.ISRReplication) {
		return
	}
	add := func(id cluster.BrokerID) {
		if _, known := all[id]; known {
			return
		}
		b := cluster.Broker{ID: id, Alive: true, Unreachable: lacksListener(id)}
		if was := r.earlierBroker(id); was != nil {
			b.Host, b.Port, b.Rack = was.Host, was.Port, was.Rack
		}
		all[id] = b
		r.unlistedBrokers = append(r.unlistedBrokers, id)
	}
	kraft := r.snap.Can(cluster.ControllerQuorum)
	for _, p := range r.snap.Partitions() {
		// A stopped broker stays in an ISR only as its last member, and the partition then has no leader.
		if p.Leaderless() || kraft && len(p.OfflineReplicas) == 0 {
			continue
		}
		for _, id := range p.ISR {
			if kraft || !slices.Contains(p.OfflineReplicas, id) {
				add(id)
			}
		}
	}
	if previous := r.query.Previous; previous != nil && r.query.Topics != nil {
		// A few topics prove nothing about a broker that is in none of them.
		for i := range previous.Brokers {
			if id := previous.Brokers[i].ID; previous.Brokers[i].Unreachable == lacksListener(id) && !r.holdsReplica(id) {
				add(id)
			}
		}
	}
	if len(r.unlistedBrokers) > 0 {
		for _, p := range r.snap.Partitions() {
			r.keepUnlistedOnline(p)
		}
	}
}

func (r *reading) holdsReplica(id cluster.BrokerID) bool {
	for _, p := range r.snap.Partitions() {
		if p.Has(id) {
			return true
		}
	}
	return false
}

// keepUnlistedOnline takes the brokers that only lack the listener out of a partition's offline replicas.
func (r *reading) keepUnlistedOnline(p *cluster.Partition) {
	p.OfflineReplicas = slices.DeleteFunc(p.OfflineReplicas, func(id cluster.BrokerID) bool { return slices.Contains(r.unlistedBrokers, id) })
}
