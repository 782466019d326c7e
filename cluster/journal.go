package cluster

import "errors"

// JournalTopic holds the lock and the job journals of a cluster that shares them. It has one partition.
const JournalTopic = "__ballast_jobs"

// JournalRecord is one record of the JournalTopic.
type JournalRecord struct {
	Offset int64
	Value  []byte
}

// JournalPage is a run of committed records of the JournalTopic.
type JournalPage struct {
	Records []JournalRecord
	Start   int64 // the first offset that the partition still holds
	Next    int64 // where the next page begins
	End     int64 // the high watermark
}

// What the errors of a call on the JournalTopic may also mean.
var (
	ErrNoLeader   = errors.New("the partition has no leader")
	ErrOutOfRange = errors.New("the partition does not hold that offset")
)
