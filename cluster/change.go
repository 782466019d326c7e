package cluster

import "errors"

// Assignment is a partition's replicas, the preferred leader first.
type Assignment struct {
	PartitionID
	Replicas []BrokerID `json:"replicas"`
	// LogDirs is nil, or has a path or AnyDir for each replica.
	LogDirs []string `json:"log_dirs,omitempty"`
}

// AnyDir leaves the choice of a replica's log directory open.
const AnyDir = "any"

// PartitionErrors holds the partitions for which a request failed. It succeeded for the others.
type PartitionErrors map[PartitionID]error

// NewTopic is a topic to create. A zero count takes the cluster's default, and a zero MinISR inherits.
type NewTopic struct {
	Name       string `json:"name"`
	Partitions int    `json:"partitions,omitempty"`
	RF         int    `json:"rf,omitempty"`
	MinISR     int    `json:"min_isr,omitempty"`
}

// NewPartitions raises a topic's number of partitions.
type NewPartitions struct {
	Topic    string `json:"topic"`
	TopicUID string `json:"topic_uid,omitempty"`
	From     int    `json:"from"`
	To       int    `json:"to"`
	// Replicas has a list for each new partition. If it is empty, the server places them.
	Replicas [][]BrokerID `json:"replicas,omitempty"`
}

// DrainStatus is the progress of a decommission that the server carries out by itself.
type DrainStatus struct {
	Finished     bool // the only proof that the broker is empty
	ReplicasLeft int
	Failures     []string // partitions that the server cannot place, with its reason where it gives one
}

// What a back end's errors mean, for errors.Is. The wrapping error carries the details and the remedy.
var (
	ErrReadOnly     = errors.New("ballast is read-only")
	ErrDenied       = errors.New("not permitted")
	ErrUnsupported  = errors.New("not supported by this cluster")
	ErrUnreachable  = errors.New("no answer")
	ErrNoController = errors.New("the controller is away") // a request that ends so may still have applied
	ErrNotFound     = errors.New("not found")
	ErrNotMoving    = errors.New("no reassignment is open")
	ErrNoCandidate  = errors.New("no replica can lead")
	ErrRejected     = errors.New("rejected by the cluster")
	// ErrRetriable is an answer that the server itself marks as passing. The same request may succeed later.
	ErrRetriable = errors.New("the cluster cannot do it just now")
	// ErrOutcomeUnknown marks a change that was sent and never confirmed. It may have been made, or be made later, so
	// read before sending it again. The error also matches its cause, such as ErrUnreachable or ErrNoController.
	ErrOutcomeUnknown = errors.New("the change may or may not have been made")
)
