package cluster

import "slices"

// Expiry is what it takes to tell what a change of retention would delete. It is read for Query.RetentionChanges.
type Expiry struct {
	// Inherited holds the shortest limits that any broker gives a topic which sets none.
	Inherited Retention
	Logs      map[PartitionID]AgedLog
}

// AgedLog divides a log by the new retention time: the offsets from Start to Kept are older, and the rest newer.
type AgedLog struct{ Start, Kept, End int64 }

// ChangesRetention reports an edit of a topic's retention time or size.
func (c SettingChange) ChangesRetention() bool {
	return c.Resource.Topic != "" && slices.Contains([]string{RetentionTimeKey, RetentionBytesKey}, c.Name)
}

// RetentionAfter is a topic's retention with these changes made.
func (s *Snapshot) RetentionAfter(t *Topic, changes []SettingChange) Retention {
	after, inherited := t.Retention, Retention{}
	if s.Expiry != nil {
		inherited = s.Expiry.Inherited
	}
	for _, c := range changes {
		switch {
		case c.Resource.Topic != t.Name || !c.ChangesRetention():
		case c.Edit != Delete:
			after = after.With(c.Name, c.Value)
		case c.Name == RetentionTimeKey:
			after.Millis = inherited.Millis
		default:
			after.Bytes = inherited.Bytes
		}
	}
	return after
}
