package cluster

// Detail is a set of facts that cost a request each, beyond the brokers, leaders, replicas and ISR of any snapshot.
type Detail uint16

// The details that a query can want.
const (
	Moves     Detail = 1 << iota // open reassignments
	Members                      // the controller, its quorum, and stopped brokers with their racks
	Sizes                        // every replica's size; each broker's disk, storage and cordon
	Configs                      // min ISR, unclean election and throttled replicas of every topic
	Throttles                    // each broker's throttle rates and cordon, and the default min ISR
	Eligible                     // the ELR of partitions that are short of replicas
	Lag                          // sizes and log ends of partitions that move, lag or are in Focus; disk space

	// Named is never wanted. It marks the gap of a topic that a query names and the user may not see.
	Named
	// Leaders is never wanted either. It marks the gap of partitions whose leader could not be told.
	Leaders
	// Liveness asks every listed broker for an answer, which sets Broker.Unreachable. Sizes and Throttles do so too.
	Liveness
	// Offsets asks each leader where its logs start and end. With Sizes, it is what rates are measured from.
	Offsets
	// Watermarks adds to Offsets the high watermark of every partition, read just after its log end.
	Watermarks
	// Groups lists the consumer groups, with their members, commits and lag in the snapshot's topics.
	Groups
	// Retentions adds the cleanup policy and the retention wherever a topic's Configs are read.
	Retentions

	Everything = Moves | Members | Sizes | Configs | Throttles | Eligible | Lag
)

// Query says what to read. A command that asks only for what it shows stays quick on a large cluster.
type Query struct {
	Want Detail
	// Topics limits the snapshot to those of these topics that exist. Nil means all; only then is a broker's
	// storage summed up.
	Topics []string
	// Focus names topics that someone is looking at. They get their Settings, and with Lag every replica's log end.
	Focus []string
	// Previous supplies the last known address and rack of dead brokers, and the Members, Sizes, Configs and
	// Throttles that are not wanted this time. Topics that it lacks have their configs read regardless.
	Previous *Snapshot
	// OffsetLimit is about how many committed offsets to read; zero is all. Groups take turns, and those that are left
	// out stay as they are in Previous.
	OffsetLimit int
	// RetentionChanges are edits to rehearse, for the snapshot's Expiry. Their topics must be in Focus.
	RetentionChanges []SettingChange
}

// Wants reports whether any of these details is wanted.
func (q Query) Wants(d Detail) bool { return q.Want&d != 0 }
