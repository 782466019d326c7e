package job

import (
	"slices"
	"time"

	"ballast/actions"
	"ballast/actions/job/internal/journal/file"
	"ballast/actions/job/internal/ledger"
)

// digestBatch is how many jobs are added to a digest at the least, so that it is seldom written.
const digestBatch = 8

// digest sums up a cluster's oldest jobs, which have ended and left nothing to put back. With it, the cost of a view
// does not grow with history. It is only a cache: the journals have the last word.
type digest struct {
	Jobs   []string      `json:"jobs"` // ascending
	Newest time.Time     `json:"newest"`
	Memory ledger.Memory `json:"memory"`
}

// jobs is all of a cluster's jobs.
type jobs struct {
	old     digest
	entries []*entry // the others, the newest first
}

// recent reads the jobs that the cluster's digest does not cover.
func (s *Store) recent(dir file.Cluster) (jobs, error) {
	if state := s.topic.View().State; state != nil {
		return s.recentShared(dir, state)
	}
	dirs, err := dir.Jobs()
	if err != nil {
		return jobs{}, err
	}
	var all jobs
	all.old, _ = file.Load[digest](dir.Digest())
	rest := slices.DeleteFunc(slices.Clone(dirs), func(j file.Job) bool {
		_, covered := slices.BinarySearch(all.old.Jobs, j.ID())
		return covered
	})
	all.entries = s.loadAll(rest)
	removed := len(dirs)-len(rest) != len(all.old.Jobs)
	if n := len(rest); removed || len(all.old.Jobs) > 0 && n > 0 && !all.entries[n-1].Status.Started.After(all.old.Newest) {
		all = jobs{entries: s.loadAll(dirs)}
	}
	if all.extendDigest() {
		_ = file.Save(dir.Digest(), all.old) // without it, every journal's summary is read
	}
	return all, nil
}

// extendDigest moves the oldest jobs that can no longer change into the digest, and reports whether it has.
func (all *jobs) extendDigest() bool {
	if len(all.entries) < digestBatch {
		return false
	}
	outstanding, kept := all.memory().Outstanding(), len(all.entries)
	for ; kept > 0; kept-- {
		e := all.entries[kept-1]
		owes := slices.ContainsFunc(outstanding, func(l ledger.Leftover) bool { return l.Job == e.Status.ID })
		if owes || e.unfinished() || e.driven || e.unreadable != nil || e.Status.State == Damaged {
			break
		}
	}
	if len(all.entries)-kept < digestBatch {
		return false
	}
	final := jobs{all.old, all.entries[kept:]}
	all.old.Memory, all.old.Newest = final.memory(), final.newest()
	for _, e := range final.entries {
		all.old.Jobs = append(all.old.Jobs, e.Status.ID)
	}
	slices.Sort(all.old.Jobs)
	all.entries = all.entries[:kept]
	return true
}

func (all jobs) memory() ledger.Memory {
	memory := all.old.Memory
	for _, e := range slices.Backward(all.entries) {
		memory = memory.With(e.Status.ID, e.Facts)
	}
	return memory
}

// newest is when the last job started.
func (all jobs) newest() time.Time {
	if len(all.entries) > 0 {
		return all.entries[0].Status.Started
	}
	return all.old.Newest
}

// unreadable is why some job could not be read this time, or nil. It may be the one that moves data.
func (all jobs) unreadable() error {
	for _, e := range all.entries {
		if e.unreadable != nil {
			return e.unreadable
		}
	}
	return nil
}

// History returns what the journals know of a cluster. Of those that have long ended it reads only a digest.
func (s *Store) History(clusterID string) (actions.History, error) {
	dir := s.root.Cluster(clusterID)
	if view := s.topic.View(); view.State != nil {
		s.renewing.Do(func() { renewCopies(dir, view.State) })
		if view.Err == nil {
			markCopies(dir, view.State)
		}
	}
	all, err := s.recent(dir)
	h := all.memory().History()
	h.Sharing = s.sharing(all)
	for _, e := range slices.Backward(all.entries) {
		if e.exclusive() {
			h.Unfinished = &actions.UnfinishedJob{ID: e.Status.ID, Title: e.Status.Title, Moves: e.Facts.Open, Draining: e.Facts.Leaving,
				Roll: e.Status.Kind == actions.Restart, Restarting: e.Facts.Restarting, Undriven: !e.driven}
		}
		if e.Status.State == Damaged { // it cannot be resumed to put its settings back
			h.Damaged = append(h.Damaged, e.Status.ID)
			h.Owing = slices.DeleteFunc(h.Owing, func(id string) bool { return id == e.Status.ID })
		}
	}
	return h, err
}
