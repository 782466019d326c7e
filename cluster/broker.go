package cluster

import (
	"strconv"
	"strings"
	"time"
)

// BrokerID is a broker's node id.
type BrokerID int32

// NoBroker stands where a leader or controller is missing.
const NoBroker BrokerID = -1

func (id BrokerID) String() string { return strconv.Itoa(int(id)) }

// JoinIDs lists ids the way Kafka's tools do: "1,2,3".
func JoinIDs(ids []BrokerID) string {
	var text strings.Builder
	for i, id := range ids {
		if i > 0 {
			text.WriteByte(',')
		}
		text.WriteString(id.String())
	}
	return text.String()
}

// Membership is a broker's standing in the cluster, whether or not it runs. The zero value is Active.
type Membership string

// The standings a broker can have.
const (
	Active       Membership = ""
	Cordoned     Membership = "cordoned"     // Kafka refuses any assignment that names it
	Draining     Membership = "draining"     // it is being, or has been, decommissioned
	Maintenance  Membership = "maintenance"  // Redpanda keeps leadership off it
	Unregistered Membership = "unregistered" // replica lists still name it, but the controller does not know it
)

func (m Membership) String() string {
	if m == Active {
		return "active"
	}
	return string(m)
}

// Broker is one node. A dead one keeps its last known address and rack.
type Broker struct {
	ID         BrokerID
	Host       string // "" if unknown
	Port       int
	Rack       string // "" if it has none, or it is unknown
	Alive      bool
	DownSince  time.Time // zero unless it was seen to go
	Membership Membership
	Cores      Maybe[int]
	Version    string
	// Unreachable is why a broker that counts as running gave this client no answer, or "". It may have just died,
	// since the controller lists a broker until its session ends, or it may lack the client's listener.
	Unreachable string
	// Demoted says that leadership is being kept off the broker. Kafka does not know this; the job journals do.
	Demoted bool
	// MinISR is the broker's own min.insync.replicas. It applies where the broker leads a topic that sets none.
	MinISR Maybe[int]

	DiskTotal Maybe[int64]
	DiskFree  Maybe[int64]
	// OfflineDirs counts log directories that have failed.
	OfflineDirs int
	// Stored is what the broker's own log directories hold. Unlike Topics, it is not filtered by permissions.
	Stored Maybe[Storage]
	// OffsetsAt is when it told the Offsets of the partitions that it leads; zero if it did not.
	OffsetsAt time.Time
	// OffsetsTook is how long it took over their Watermarks, which is a small request; zero if it was not asked,
	// or gave no answer.
	OffsetsTook time.Duration
	// RateBlur is how far apart it may have read its sizes and those Offsets: the time until it had told both.
	RateBlur time.Duration

	// LeaderRate and FollowerRate are the replication throttles set on this broker, in bytes a second; zero if none.
	// Snapshot.ThrottleOn gives the rates in force, which may be the cluster's.
	LeaderRate, FollowerRate int64
	// DirRate is the throttle of moves between its disks that is set on this broker; zero if none.
	DirRate int64
}

// LogDir is one log directory of a broker.
type LogDir struct {
	Broker      BrokerID
	Path        string
	Total, Free Maybe[int64] // of the file system, which other directories may share
	Offline     bool         // it has failed
	Cordoned    bool
	// CordonIgnored says that Kafka puts new replicas here even when the directory is cordoned, because log.dirs does
	// not spell its path as the broker reports it.
	CordonIgnored bool
	// Stored is what the broker lists in it, whatever this user may see. Its Unseen is not counted.
	Stored Maybe[Storage]
}

// Storage sums up a broker's log directories.
type Storage struct {
	Replicas int
	Bytes    int64
	Unseen   int // replicas of topics that this user may not see
}

// Address is host:port, or "" if unknown.
func (b *Broker) Address() string {
	switch {
	case b.Host == "":
		return ""
	case strings.Contains(b.Host, ":"):
		return "[" + b.Host + "]:" + strconv.Itoa(b.Port)
	}
	return b.Host + ":" + strconv.Itoa(b.Port)
}

// DiskUsed is what the disk holds: the file system's own figure if known, else the bytes of the broker's replicas.
func (b *Broker) DiskUsed(load Load) Maybe[int64] {
	if b.DiskTotal.Known && b.DiskFree.Known {
		return Known(b.DiskTotal.Value - b.DiskFree.Value)
	}
	return load.Bytes
}

// DiskShare is the used part of the broker's fullest disk, from 0 to 1.
func (b *Broker) DiskShare(load Load) Maybe[float64] {
	if load.FullestDisk.Known {
		return load.FullestDisk
	}
	used := b.DiskUsed(load)
	if !used.Known || b.DiskTotal.Value <= 0 {
		return Maybe[float64]{}
	}
	return Known(float64(used.Value) / float64(b.DiskTotal.Value))
}

// Retired reports a stopped broker that holds no replica. It does not count as down.
func (b *Broker) Retired(load Load) bool { return !b.Alive && load.Replicas == 0 }
