package cluster

import (
	"fmt"
	"slices"
	"time"

	"ballast/cluster/units"
)

// fetchGap is the longest that a running replica of the metadata log goes without a fetch. It makes two a second.
const fetchGap = 1500 * time.Millisecond

// MetadataLog is the KRaft controller's account of who replicates its log. It is empty for any other cluster. Its JSON
// form is part of a snapshot file.
type MetadataLog struct {
	Epoch    Maybe[int32]      `json:"epoch,omitzero"`
	Replicas []MetadataReplica `json:"replicas,omitempty"` // voters and observers, ascending by id
}

// MetadataReplica is one node's copy of the metadata log.
type MetadataReplica struct {
	ID       BrokerID `json:"id"`
	Host     string   `json:"host,omitempty"` // of a voter, from Kafka 3.9
	CaughtUp bool     `json:"caught_up"`
	// Lag is how many offsets it is behind the leader, and SinceFetch how long the leader has not heard from it.
	Lag        Maybe[int64]         `json:"lag"`
	SinceFetch Maybe[time.Duration] `json:"since_fetch_ns"`
}

// Replica returns a node's copy; all unknown if the leader does not list it.
func (l MetadataLog) Replica(id BrokerID) MetadataReplica {
	if i := slices.IndexFunc(l.Replicas, func(r MetadataReplica) bool { return r.ID == id }); i >= 0 {
		return l.Replicas[i]
	}
	return MetadataReplica{ID: id}
}

// Fetching reports a replica whose process is known to run.
func (r MetadataReplica) Fetching() bool { return r.SinceFetch.Known && r.SinceFetch.Value < fetchGap }

// Quorum sums up the controller quorum. Its JSON form is what `ballast quorum` prints.
type Quorum struct {
	Leader    Maybe[BrokerID]   `json:"leader"` // NoBroker while there is none
	Epoch     Maybe[int32]      `json:"epoch"`
	Voters    []MetadataReplica `json:"voters"`
	Observers []MetadataReplica `json:"observers"`
	// CanLose is how many more voters can stop before the cluster has no controller.
	CanLose Maybe[int] `json:"can_lose"`
}

// Quorum lists the voters and observers, and works out how many more voters can be lost.
func (s *Snapshot) Quorum() Quorum {
	q := Quorum{Leader: s.Controller, Epoch: s.MetadataLog.Epoch, Voters: []MetadataReplica{}, Observers: []MetadataReplica{}}
	for _, v := range s.Voters {
		r := s.MetadataLog.Replica(v.ID)
		r.Host, r.CaughtUp = s.Host(v.ID), v.Alive
		q.Voters = append(q.Voters, r)
	}
	for _, r := range s.MetadataLog.Replicas {
		if !s.IsVoter(r.ID) {
			r.Host = s.Host(r.ID)
			q.Observers = append(q.Observers, r)
		}
	}
	// A voter that is a broker and does not answer may have just died, so it is not counted on.
	sound := len(s.Voters) - len(s.VotersDown())
	for _, id := range Without(s.silent(), s.VotersDown()...) {
		if s.IsVoter(id) {
			sound--
		}
	}
	switch {
	case s.Controller == Known(NoBroker) && s.Can(ControllerQuorum):
		q.CanLose = Known(0)
	case len(s.Voters) > 0 && !s.controllerUnknown():
		q.CanLose = Known(max(0, sound-len(s.Voters)/2-1))
	}
	return q
}

// QuorumVerdict says whether there is a controller with every voter caught up, and sums the quorum up in a sentence.
func (s *Snapshot) QuorumVerdict() (whole Maybe[bool], summary string) {
	q, down := s.Quorum(), len(s.VotersDown())
	switch {
	case s.Controller == Known(NoBroker):
		return Known(false), "The cluster has no controller, so no leader can be elected and nothing can change."
	case !s.Can(ControllerQuorum):
		return Maybe[bool]{}, "This cluster elects its controller through ZooKeeper, whose quorum cannot be seen from Kafka."
	case !q.CanLose.Known:
		return Maybe[bool]{}, "The controller quorum is unknown."
	}
	whole, summary = Known(down == 0), fmt.Sprintf("%d of %s caught up", len(s.Voters)-down, units.Count(len(s.Voters), "voter"))
	if i := slices.IndexFunc(s.silent(), s.IsVoter); i >= 0 && down == 0 {
		whole, summary = Maybe[bool]{}, summary+", but broker "+s.silent()[i].String()+" does not answer"
	}
	if q.CanLose.Value == 0 {
		return whole, summary + ". One more loss leaves the cluster without a controller."
	}
	return whole, fmt.Sprintf("%s. The quorum can lose %d more.", summary, q.CanLose.Value)
}

// QuorumState is a word for how a voter or an observer stands.
func (s *Snapshot) QuorumState(r MetadataReplica) string {
	switch {
	case r.CaughtUp:
		return "caught up"
	case s.IsRestarting(r.ID):
		return "restarting"
	case r.Fetching():
		return "behind"
	case r.SinceFetch.Known:
		return "silent"
	}
	return "down or behind"
}

// IsRestarting reports a node that a running job is restarting.
func (s *Snapshot) IsRestarting(id BrokerID) bool { return slices.Contains(s.Restarting, id) }

// Starting reports a broker that does not serve, and whose process follows the metadata log. It is then recovering its
// logs, waiting to register, or still shutting down. Only KRaft tells.
func (s *Snapshot) Starting(id BrokerID) bool {
	return s.Broker(id) != nil && !s.Answers(id) && s.MetadataLog.Replica(id).Fetching()
}

// Host is the host name of a broker or a dedicated controller, or "" if it is unknown.
func (s *Snapshot) Host(id BrokerID) string {
	if b := s.Broker(id); b != nil && b.Host != "" {
		return b.Host
	}
	return s.MetadataLog.Replica(id).Host
}
