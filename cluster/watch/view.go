// Package watch polls a cluster once for any number of viewers, and remembers what changed between polls.
package watch

import (
	"time"

	"ballast/cluster"
)

// View is everything that the poller knows after one poll. Like a snapshot, it is never modified once published.
type View struct {
	// Snapshot is the last one read: nil until a poll succeeds, and old while Err is set.
	Snapshot *cluster.Snapshot
	Health   cluster.Health
	Loads    cluster.Loads
	Err      error // why the last poll failed

	Interval  time.Duration        // between polls, longer than asked once several in a row were slow
	WriteRate cluster.Maybe[int64] // bytes a second that reach the disks of the whole cluster
	Trend     []Sample             // one for each recent poll, the oldest first
	Earlier   []Sample             // from before Trend, one for each EarlierStep
	Events    []cluster.Event      // the most recent, the oldest first
	Shrinks   int64                // ISR changes seen since the poller started
	Expands   int64
	Replicas  Troubles

	// Impact is who depends on the partitions that are offline or under min ISR, or else on the under-replicated ones.
	Impact cluster.Impact
	Lags   map[string]LagHistory // by group

	// UnhealthySince is when a poll first found the cluster unhealthy, and zero while it is healthy. Unless a poll
	// has SeenHealthy, the fault may be older.
	UnhealthySince time.Time
	SeenHealthy    bool
}

// Stale reports whether the snapshot is missing or too old to act on.
func (v *View) Stale(now time.Time) bool {
	if v.Snapshot == nil || v.Err != nil {
		return true
	}
	const missedPolls, grace = 3, 5 * time.Second
	return v.Interval > 0 && now.Sub(v.Snapshot.TakenAt) > missedPolls*v.Interval+grace
}

// Sample is one poll's point on the sparklines.
type Sample struct {
	At              time.Time
	UnderReplicated cluster.Maybe[int]
	ISRChanges      int
	WriteRate       cluster.Maybe[int64]
}

// Replica names one copy of a partition.
type Replica struct {
	cluster.PartitionID
	Broker cluster.BrokerID
}

// Trouble is the recent past of a replica that has been out of sync.
type Trouble struct {
	BehindSince time.Time // when a poll first saw it outside the ISR; zero once it is back
	Shrinks     int       // how often it left the ISR, forgotten after ten quiet minutes
	LastShrink  time.Time
}

// Flapping reports a replica that keeps leaving the ISR.
func (t Trouble) Flapping() bool { return t.Shrinks >= 3 }

// Troubles holds the replicas that are out of sync or lately were.
type Troubles map[Replica]Trouble

// Still is the view of a snapshot that will not change, such as one from a file.
func Still(s *cluster.Snapshot) *View {
	health := s.Health()
	return &View{Snapshot: s, Health: health, Loads: s.Loads(), Impact: impactOfFaults(s, health, nil)}
}
