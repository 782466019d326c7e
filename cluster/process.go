package cluster

// Marker names something that exists only in the memory of one process of a broker. Zero is none.
type Marker int32

// Sighting is what a broker says of a marker.
type Sighting struct {
	// Found proves that the process is the one that was marked. A marker that is not found went with its process, or
	// was evicted from a full cache.
	Found bool
	// Reconnected says that the connection of the last question was gone. No connection outlives its process.
	Reconnected bool
}

// RestartProbe is a server's own opinion of one of its brokers, before and after a restart.
type RestartProbe struct {
	// AtRisk lists partitions that would lose their leader, their writes or records if the broker stopped now.
	AtRisk []PartitionID
	// InSyncPercent is the share of the broker's replicas that are in sync.
	InSyncPercent int
}
