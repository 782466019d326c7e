package cluster

import (
	"cmp"
	"slices"
	"strconv"
)

// PartitionID names a partition.
type PartitionID struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
}

// String is the form that commands accept: "orders:3".
func (id PartitionID) String() string { return id.Topic + ":" + strconv.Itoa(int(id.Partition)) }

// Compare orders by topic, then by partition.
func (id PartitionID) Compare(other PartitionID) int {
	return cmp.Or(cmp.Compare(id.Topic, other.Topic), cmp.Compare(id.Partition, other.Partition))
}

// Topic is a topic with its partitions and the settings that bear on replication.
type Topic struct {
	Name       string
	UID        string // changes when the topic is re-created; "" on servers without topic ids
	Internal   bool
	Partitions []Partition // ascending by id

	MinISR       Maybe[int] // as configured; see Snapshot.MinISR for the value in force
	MinISRSource Source
	Unclean      bool // unclean.leader.election.enable
	// Constraint is confluent.placement.constraints, or "". Observers is how many replicas of each partition it
	// keeps out of the ISR on purpose.
	Constraint string
	Observers  int
	// LeaderThrottled and FollowerThrottled are the throttled-replica lists as Kafka spells them.
	LeaderThrottled, FollowerThrottled string
	Retention                          Retention
	// Settings holds all of the topic's settings by name, but only for topics in a query's Focus.
	Settings []Setting
}

// Partition returns the partition with this id, or nil.
func (t *Topic) Partition(id int32) *Partition {
	if id >= 0 && int(id) < len(t.Partitions) && t.Partitions[id].ID == id {
		return &t.Partitions[id]
	}
	i, found := slices.BinarySearchFunc(t.Partitions, id, func(p Partition, id int32) int { return cmp.Compare(p.ID, id) })
	if !found {
		return nil
	}
	return &t.Partitions[i]
}

// Lags reports a replica that should be in the ISR and is not. One that is being added, or is an observer, does not lag.
func (t *Topic) Lags(p *Partition, id BrokerID) bool {
	observes := t.Observers > 0 && len(p.ISR) >= len(p.Origin())-t.Observers
	return !p.InSync(id) && !p.Adding(id) && !observes
}

// IDOf names one of the topic's partitions.
func (t *Topic) IDOf(p *Partition) PartitionID { return PartitionID{t.Name, p.ID} }

// RFRange is the lowest and highest replication factor among the partitions.
func (t *Topic) RFRange() (lowest, highest int) {
	for i := range t.Partitions {
		rf := t.Partitions[i].RF()
		if i == 0 || rf < lowest {
			lowest = rf
		}
		highest = max(highest, rf)
	}
	return lowest, highest
}

// Size is the bytes of one copy of the topic, unknown if any partition's size is.
func (t *Topic) Size() Maybe[int64] {
	var total int64
	for i := range t.Partitions {
		if !t.Partitions[i].Size.Known {
			return Maybe[int64]{}
		}
		total += t.Partitions[i].Size.Value
	}
	return Known(total)
}

// Sync says how far a partition's ISR can be trusted.
type Sync uint8

// Unless the ISR is SyncKnown, it lists the live replicas, which is the best case.
const (
	SyncKnown   Sync = iota
	SyncUnknown      // the server does not tell
	SyncBehind       // the server says that a replica lags, but not which
)

// Partition is one replicated log.
type Partition struct {
	ID     int32
	Leader BrokerID // NoBroker if there is none
	Epoch  int32
	Sync   Sync
	// LeaderUnknown says that Leader is NoBroker only because the broker that was asked could not name it, as when
	// the leader lacks the client's listener. The snapshot has a gap in Leaders with the cause.
	LeaderUnknown bool
	// Replicas starts with the preferred leader. During a move it is the target followed by those being removed.
	Replicas []BrokerID
	ISR      []BrokerID
	ELR      []BrokerID
	// OfflineReplicas are those on a stopped broker or in a failed log directory.
	OfflineReplicas []BrokerID
	Move            *Move // nil unless a reassignment is open

	Size          Maybe[int64] // of one whole replica
	HighWatermark Maybe[int64]
	Offsets       Maybe[OffsetRange] // of the leader's log, as far as it is on the broker's own disk
	// WriteRate is what producers add to one replica, and ReadRate what all consumers read, in bytes a second. Both
	// are estimates.
	WriteRate, ReadRate Maybe[int64]
	Logs                []Log // what the replicas said of themselves, in no order
}

// OffsetRange is the offsets from Start up to, and without, End.
type OffsetRange struct{ Start, End int64 }

// Move is an open reassignment.
type Move struct {
	Adding   []BrokerID
	Removing []BrokerID
}

// Log is one replica's copy of a partition.
type Log struct {
	Broker BrokerID
	Size   Maybe[int64]
	End    Maybe[int64] // the offset after its last record
	Dir    string       // the log directory that holds it; "" if unknown
	Future *Future      // nil unless it is being moved to another directory
}

// Target is the assignment once any open move ends.
func (p *Partition) Target() []BrokerID {
	if p.Move == nil {
		return p.Replicas
	}
	return Without(p.Replicas, p.Move.Removing...)
}

// Origin is the assignment without the replicas that an open move adds.
func (p *Partition) Origin() []BrokerID {
	if p.Move == nil {
		return p.Replicas
	}
	return Without(p.Replicas, p.Move.Adding...)
}

// RF is the replication factor; for a moving partition, that of its target.
func (p *Partition) RF() int { return len(p.Target()) }

// Leaderless reports a partition that is known to have no leader.
func (p *Partition) Leaderless() bool { return p.Leader == NoBroker && !p.LeaderUnknown }

// Has reports whether the broker is among the replicas.
func (p *Partition) Has(id BrokerID) bool { return slices.Contains(p.Replicas, id) }

// InSync reports whether the broker is in the ISR.
func (p *Partition) InSync(id BrokerID) bool { return slices.Contains(p.ISR, id) }

// Adding reports whether an open move is adding a replica on the broker.
func (p *Partition) Adding(id BrokerID) bool {
	return p.Move != nil && slices.Contains(p.Move.Adding, id)
}

// Log returns what is known of the broker's copy; all unknown if nothing is.
func (p *Partition) Log(id BrokerID) Log {
	for _, log := range p.Logs {
		if log.Broker == id {
			return log
		}
	}
	return Log{Broker: id}
}

// Lag is how many records the broker's copy is behind the leader's.
func (p *Partition) Lag(id BrokerID) Maybe[int64] {
	leader, own := p.Log(p.Leader).End, p.Log(id).End
	if !leader.Known || !own.Known {
		return Maybe[int64]{}
	}
	// The two ends are read a moment apart, so a follower can seem ahead.
	return Known(max(0, leader.Value-own.Value))
}

// Without returns a new list of ids, in order, that lacks the unwanted ones.
func Without(ids []BrokerID, unwanted ...BrokerID) []BrokerID {
	kept := make([]BrokerID, 0, len(ids))
	for _, id := range ids {
		if !slices.Contains(unwanted, id) {
			kept = append(kept, id)
		}
	}
	return kept
}
