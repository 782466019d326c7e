// Package replica holds what one copy of a partition is made of: its log, the memory of idempotent
// producers, and the meter behind replication throttles. It has no clock and does no I/O.
package replica

import (
	"slices"
	"sort"

	"ballast/broker/internal/batch"
)

// Entry is a batch at its place in a log.
type Entry struct {
	*batch.Batch
	Base  int64
	Epoch int32 // of the leader that wrote it
}

// End is the offset after the entry's last record.
func (e Entry) End() int64 { return e.Base + int64(e.Count) }

// Log is one replica's records. The zero value is empty.
//
// Entries are never overwritten in place, so clones and the results of Read stay valid.
type Log struct {
	entries    []Entry
	start, end int64
	size       int64
	dropped    int // entries trimmed away that the backing array still keeps alive
}

// Start is the first offset that can be read.
func (l *Log) Start() int64 { return l.start }

// End is the offset that the next record gets.
func (l *Log) End() int64 { return l.end }

// Size is the bytes held.
func (l *Log) Size() int64 { return l.size }

// Clone returns an independent log with the same records, sharing their memory.
func (l *Log) Clone() Log {
	clone := *l
	clone.entries = slices.Clip(l.entries)
	return clone
}

// Append adds a batch at the end.
func (l *Log) Append(b *batch.Batch, epoch int32) Entry {
	entry := Entry{b, l.end, epoch}
	l.entries = append(l.entries, entry)
	l.end = entry.End()
	l.size += b.Size()
	return entry
}

// index is the position of the first entry that ends after offset.
func (l *Log) index(offset int64) int {
	return sort.Search(len(l.entries), func(i int) bool { return l.entries[i].End() > offset })
}

// Between returns the entries from the one that holds from, up to the last that ends by limit.
func (l *Log) Between(from, limit int64) []Entry {
	first := l.index(from)
	return l.entries[first:max(first, l.index(limit))]
}

// Read is Between cut to maxBytes. It returns the first entry even if that is larger, so that a
// reader always gets on.
func (l *Log) Read(from, limit, maxBytes int64) (entries []Entry, size int64) {
	entries = l.Between(from, limit)
	for i, e := range entries {
		if i > 0 && size+e.Size() > maxBytes {
			return entries[:i], size
		}
		size += e.Size()
	}
	return entries, size
}

// EpochAt is the epoch of the record at offset, or -1 if the log does not reach it.
func (l *Log) EpochAt(offset int64) int32 {
	if i := l.index(offset); i < len(l.entries) {
		return l.entries[i].Epoch
	}
	return -1
}

// EndOfEpoch returns the log's latest epoch that is not above the one given, and where it ends.
// An epoch from before the log's start ends there.
func (l *Log) EndOfEpoch(epoch int32) (found int32, end int64) {
	i := sort.Search(len(l.entries), func(i int) bool { return l.entries[i].Epoch > epoch })
	if i == 0 {
		return epoch, l.start
	}
	return l.entries[i-1].Epoch, l.entries[i-1].End()
}

// Reconcile drops whatever the leader's log does not share, so that copying can go on from End.
func (l *Log) Reconcile(leader *Log) {
	for len(l.entries) > 0 {
		last := l.entries[len(l.entries)-1].Epoch
		epoch, leaderEnd := leader.EndOfEpoch(last)
		if epoch == last && leaderEnd >= l.end {
			break
		}
		_, ownEnd := l.EndOfEpoch(epoch)
		l.truncate(min(leaderEnd, ownEnd))
	}
	l.TrimTo(min(leader.start, l.end))
	if len(l.entries) == 0 {
		*l = Log{start: leader.start, end: leader.start}
		if len(leader.entries) > 0 {
			l.start, l.end = leader.entries[0].Base, leader.entries[0].Base
		}
	}
}

// truncate drops every entry that ends after offset.
func (l *Log) truncate(offset int64) {
	keep := l.index(offset)
	if keep == len(l.entries) {
		return
	}
	l.end = l.entries[keep].Base
	l.start = min(l.start, l.end)
	for _, e := range l.entries[keep:] {
		l.size -= e.Size()
	}
	l.entries = l.entries[:keep:keep]
}

// TrimTo moves the start up to offset, which must not be past End, and frees the batches before it.
func (l *Log) TrimTo(offset int64) {
	if offset <= l.start {
		return
	}
	drop := l.index(offset)
	for _, e := range l.entries[:drop] {
		l.size -= e.Size()
	}
	l.start, l.entries, l.dropped = offset, l.entries[drop:], l.dropped+drop
	if l.dropped > len(l.entries)/8 {
		l.entries, l.dropped = append([]Entry(nil), l.entries...), 0
	}
}

// RetainedFrom returns where the log would start if it dropped, below limit, the batches older
// than cutoff and those without which it still holds keepBytes. A negative keepBytes keeps all.
func (l *Log) RetainedFrom(limit, keepBytes, cutoff int64) int64 {
	start, size := l.start, l.size
	for _, e := range l.entries {
		size -= e.Size()
		surplus := keepBytes >= 0 && size >= keepBytes
		expired := e.MaxTimestamp >= 0 && e.MaxTimestamp < cutoff
		if e.End() > limit || !surplus && !expired {
			break
		}
		start = e.End()
	}
	return start
}
