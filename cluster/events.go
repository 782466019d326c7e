package cluster

import (
	"fmt"
	"iter"
	"slices"
	"time"
)

// EventKind is a sort of change between two snapshots.
type EventKind string

// The changes that are told apart.
const (
	ISRShrank         EventKind = "ISR shrank"
	ISRExpanded       EventKind = "ISR expanded"
	LeaderChanged     EventKind = "leader changed"
	WentOffline       EventKind = "went offline"
	BrokerDown        EventKind = "broker down"
	BrokerUp          EventKind = "broker up"
	BrokerGone        EventKind = "broker removed"
	ControllerChanged EventKind = "controller changed"
	NodeRestarting    EventKind = "restarting"
	VoterDown         EventKind = "voter down"
	VoterUp           EventKind = "voter up"
	DirFailed         EventKind = "log directory failed"
	BrokerSilent      EventKind = "broker silent"
	BrokerAnswers     EventKind = "broker answers"
	JobStep           EventKind = "job"
)

// Event is one change. One that hit many partitions at once, as a broker's death does, names the first.
type Event struct {
	At        time.Time
	Kind      EventKind
	Broker    BrokerID    // the replica that left or joined, the new leader or controller, or NoBroker
	Partition PartitionID // zero if the event is not about partitions
	Others    int         // how many more partitions had the same change
	Flapping  bool        // this replica keeps leaving the ISR
	Note      string      // the text of a job step, or the details of a fault
}

// String tells the event in words.
func (e Event) String() string {
	where := e.Partition.String()
	if e.Others > 0 {
		where += fmt.Sprintf(" and %d more", e.Others)
	}
	switch e.Kind {
	case ISRShrank:
		return fmt.Sprintf("broker %d left the ISR of %s", e.Broker, where)
	case ISRExpanded:
		return fmt.Sprintf("broker %d joined the ISR of %s", e.Broker, where)
	case LeaderChanged:
		return fmt.Sprintf("broker %d now leads %s", e.Broker, where)
	case WentOffline:
		return "no leader for " + where
	case BrokerDown:
		return fmt.Sprintf("broker %d stopped", e.Broker)
	case NodeRestarting:
		return fmt.Sprintf("node %d stopped for its restart", e.Broker)
	case BrokerUp:
		return fmt.Sprintf("broker %d is up", e.Broker)
	case BrokerGone:
		return fmt.Sprintf("broker %d is no longer a member", e.Broker)
	case VoterDown:
		return fmt.Sprintf("controller %d is down or behind", e.Broker)
	case VoterUp:
		return fmt.Sprintf("controller %d has caught up", e.Broker)
	case DirFailed:
		return fmt.Sprintf("broker %d has %s", e.Broker, e.Note)
	case BrokerSilent:
		return fmt.Sprintf("broker %d is still listed, but does not answer", e.Broker)
	case BrokerAnswers:
		return fmt.Sprintf("broker %d answers again", e.Broker)
	case ControllerChanged:
		if e.Broker == NoBroker {
			return "the cluster has no controller"
		}
		return fmt.Sprintf("node %d is the controller", e.Broker)
	}
	return e.Note
}

// Changes yields an event for everything that differs between two snapshots. A replica that a move adds or drops
// neither expands nor shrinks the ISR here: it never fell behind.
func Changes(before, after *Snapshot) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		more := true
		emit := func(kind EventKind, broker BrokerID, partition PartitionID) {
			e := Event{At: after.TakenAt, Kind: kind, Broker: broker, Partition: partition}
			if kind == DirFailed {
				e.Note = after.failureAndCost(after.Broker(broker))
			}
			more = more && yield(e)
		}
		memberChanges(before, after, emit)
		for pair := range pairs(before, after) {
			if pair.changes(emit); !more {
				return
			}
		}
	}
}

type emitFunc func(EventKind, BrokerID, PartitionID)

func memberChanges(before, after *Snapshot, emit emitFunc) {
	if before.Controller.Known && after.Controller.Known && before.Controller != after.Controller {
		emit(ControllerChanged, after.Controller.Value, PartitionID{})
	}
	for _, b := range after.Brokers {
		switch was := before.Alive(b.ID); {
		case b.Alive && !was:
			emit(BrokerUp, b.ID, PartitionID{})
		case was && !b.Alive && after.IsRestarting(b.ID):
			emit(NodeRestarting, b.ID, PartitionID{})
		case was && !b.Alive:
			emit(BrokerDown, b.ID, PartitionID{})
		case after.IsRestarting(b.ID): // it falls silent and answers again, as it should
		case before.Answers(b.ID) && !after.Answers(b.ID):
			emit(BrokerSilent, b.ID, PartitionID{})
		case !before.Answers(b.ID) && after.Answers(b.ID):
			emit(BrokerAnswers, b.ID, PartitionID{})
		}
		if was := before.Broker(b.ID); b.OfflineDirs > 0 && (was == nil || b.OfflineDirs > was.OfflineDirs) {
			emit(DirFailed, b.ID, PartitionID{})
		}
	}
	for _, v := range after.Voters {
		if after.Can(BrokerQuorum) && before.Alive(v.ID) != after.Alive(v.ID) {
			continue // the broker's own event says it
		}
		switch wasDown := slices.Contains(before.VotersDown(), v.ID); {
		case v.Alive && wasDown:
			emit(VoterUp, v.ID, PartitionID{})
		case v.Alive || wasDown:
		case !after.IsRestarting(v.ID):
			emit(VoterDown, v.ID, PartitionID{})
		case after.Broker(v.ID) == nil:
			emit(NodeRestarting, v.ID, PartitionID{})
		}
	}
	for _, b := range before.Brokers {
		if after.Broker(b.ID) == nil {
			emit(BrokerGone, b.ID, PartitionID{})
		}
	}
}

// pair is one partition in two snapshots.
type pair struct {
	id            PartitionID
	before, after *Partition
}

// pairs yields the partitions that are in both snapshots, leaving out topics that were re-created in between.
func pairs(before, after *Snapshot) iter.Seq[pair] {
	return func(yield func(pair) bool) {
		for i := range after.Topics {
			t := &after.Topics[i]
			old := before.Topic(t.Name)
			if old == nil || old.UID != t.UID {
				continue
			}
			for j := range t.Partitions {
				p := &t.Partitions[j]
				if was := old.Partition(p.ID); was != nil && !yield(pair{t.IDOf(p), was, p}) {
					return
				}
			}
		}
	}
}

func (p pair) changes(emit emitFunc) {
	switch leader := p.after.Leader; {
	case p.after.Leaderless() && !p.before.Leaderless():
		emit(WentOffline, NoBroker, p.id)
	case leader != NoBroker && leader != p.before.Leader:
		emit(LeaderChanged, leader, p.id)
	}
	for _, id := range p.before.ISR {
		if !p.after.InSync(id) && p.after.Has(id) {
			emit(ISRShrank, id, p.id)
		}
	}
	for _, id := range p.after.ISR {
		if !p.before.InSync(id) && p.before.Has(id) && !p.before.Adding(id) {
			emit(ISRExpanded, id, p.id)
		}
	}
}
