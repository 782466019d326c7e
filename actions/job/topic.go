package job

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"ballast/actions"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/journal/file"
	"ballast/actions/job/internal/journal/topic"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/internal/shared"
	"ballast/cluster"
)

// Topic is the way to cluster.JournalTopic.
type Topic = shared.Partition

// UseTopic ties the store to one cluster, whose topic has the last word on its jobs for as long as it exists. The
// context ends whatever the store sends there. Call it before any other method; it sends nothing.
func (s *Store) UseTopic(ctx context.Context, t Topic) { s.ctx, s.topic = ctx, shared.New(t) }

// Shared reports whether the cluster had the topic when that was last looked at.
func (s *Store) Shared() bool { return s.topic.View().On }

// Refresh finds out whether the cluster shares its jobs, and reads what is new. The other methods go by what it has
// found. It fails only if it cannot tell: History says why a topic that exists could not be read.
func (s *Store) Refresh(ctx context.Context) error {
	if s.topic == nil {
		return nil
	}
	if view, err := s.topic.Sync(ctx); !view.On || ctx.Err() != nil {
		return err
	}
	return nil
}

// AwaitTopic waits out a change of the topic's leader, if the last Refresh has met one.
func (s *Store) AwaitTopic(ctx context.Context) {
	if view := s.topic.View(); view.On && view.Err != nil {
		_ = shared.Patiently(ctx, func() error { // History reports the error
			_, err := s.topic.Sync(ctx)
			return err
		})
	}
}

// leads reports whether the local copy has at least all that the topic has, because the last holder wrote to both.
func leads(dir file.Job, job *topic.Job) bool {
	return job.WrittenTo(dir.CopyName()) && file.StampOf(dir.Journal()).Size >= job.Length
}

// load returns a job from wherever it is known best.
func (s *Store) load(dir file.Job) *entry {
	job := s.topic.View().Job(dir.ID())
	if job == nil {
		return s.loadLocal(dir)
	}
	if leads(dir, job) {
		if local := s.loadLocal(dir); local.Status.State != Damaged {
			e := *local
			e.shared, e.Status = job, new(*local.Status)
			e.Status.Moves, e.Status.Nodes = slices.Clone(e.Status.Moves), slices.Clone(e.Status.Nodes)
			e.showPresent(job.OrdersAfter(e.Facts.LastOrder))
			return &e
		}
	}
	return s.loadShared(dir, job)
}

// loadShared decodes a job again only if it has changed, or is sound and has a driver.
func (s *Store) loadShared(dir file.Job, job *topic.Job) *entry {
	s.mu.Lock()
	e := s.sharedCache[dir]
	s.mu.Unlock()
	if e != nil && e.shared == job && (!e.driven || e.Status.State == Damaged) {
		return e
	}
	e = &entry{dir: dir, shared: job, remote: true, driven: job.Driven(), summary: unpackSummary(job)}
	if e.Status == nil || !e.driven && e.Journal.Size != job.Length {
		if records, _, err := unpackJournal(dir, job); err != nil {
			e.markDamaged(err, records)
		} else {
			l := ledger.Replay(records)
			e.Status, e.Facts = statusOf(l, nil), l.Facts()
		}
	}
	e.showPresent(job.OrdersAfter(e.Facts.LastOrder))
	s.mu.Lock()
	defer s.mu.Unlock()
	for cached := range s.sharedCache {
		if s.topic.View().Job(cached.ID()) == nil {
			delete(s.sharedCache, cached)
		}
	}
	s.sharedCache[dir] = e
	return e
}

func unpackSummary(job *topic.Job) summary {
	const most = 64 << 20
	if data, err := topic.Unpack(most, job.Summary); err == nil {
		if saved, err := journal.Decode[summary](data); err == nil && saved.Status != nil && saved.Status.ID == job.ID {
			return saved
		}
	}
	return summary{}
}

// unpackJournal returns a job's records and their lines. With a damageError it returns the records that are sound.
func unpackJournal(dir file.Job, job *topic.Job) ([]journal.Record, []byte, error) {
	where := "its journal in topic " + cluster.JournalTopic
	data, err := job.Journal()
	if err != nil {
		return nil, nil, &damageError{id: job.ID, cause: fmt.Errorf("%s cannot be unpacked: %w", where, err)}
	}
	lines := file.Parse[journal.Record](data, where)
	switch records := lines.Records; {
	case lines.Damage != nil:
		err = lines.Damage
	case lines.Length != job.Length || beginOf(records) == nil:
		err = fmt.Errorf("%s is not whole", where)
	case records[0].Begin.ID != job.ID || records[0].Begin.Plan.ClusterID != dir.ClusterID():
		return nil, nil, &damageError{id: job.ID, cause: fmt.Errorf("%s belongs to another job or cluster", where)}
	default:
		if err = records[0].Begin.Plan.Validate(); err == nil {
			return records, data, nil
		}
		err = fmt.Errorf("%s has a plan that is not valid: %w", where, err)
	}
	return lines.Records, nil, &damageError{job.ID, err, lines.Records}
}

// replay folds the job's whole journal.
func (e *entry) replay() (*ledger.Ledger, error) {
	if !e.remote {
		l, _, err := replay(e.dir)
		return l, err
	}
	records, _, err := unpackJournal(e.dir, e.shared)
	if err != nil {
		return nil, err
	}
	return ledger.Replay(records), nil
}

// jobDirs names the jobs that the directory or the topic holds, by id.
func (s *Store) jobDirs(dir file.Cluster) ([]file.Job, error) {
	dirs, err := dir.Jobs()
	if state := s.topic.View().State; state != nil {
		for _, job := range state.Jobs {
			dirs = append(dirs, dir.Job(job.ID))
		}
		slices.Sort(dirs)
		dirs = slices.Compact(dirs)
	}
	return dirs, err
}

// recentShared reads the topic's jobs, and those in the directory that the topic has never had.
func (s *Store) recentShared(dir file.Cluster, state *topic.State) (jobs, error) {
	dirs, err := s.jobDirs(dir)
	retired := func(j file.Job) bool { return state.Job(j.ID()) == nil && state.Knows(j.ID()) }
	return jobs{entries: s.loadAll(slices.DeleteFunc(dirs, retired))}, err
}

// sharing sums up the topic for the planners.
func (s *Store) sharing(all jobs) actions.Sharing {
	view := s.topic.View()
	sharing := actions.Sharing{On: view.On, Untrimmed: view.Untrimmed, Closing: view.State != nil && view.State.Closed, Unsent: len(all.old.Jobs)}
	if view.On && view.Err != nil {
		sharing.Unavailable = cluster.Plain(view.Err.Error())
		sharing.Leaderless, sharing.Denied = errors.Is(view.Err, cluster.ErrNoLeader), errors.Is(view.Err, cluster.ErrDenied)
	}
	for _, e := range all.entries {
		if turnsSharing(e.Status.Kind) {
			continue
		}
		if e.unsent() {
			sharing.Unsent++
		}
		if e.unfinished() {
			sharing.Unfinished = append(sharing.Unfinished, actions.UnfinishedJob{ID: e.Status.ID, Title: e.Status.Title, Undriven: !e.driven})
		}
		if sharing.Leaderless && e.unfinished() && !e.driven && e.dir.LetGo() {
			sharing.LetGo = append(sharing.LetGo, e.Status.ID)
		}
	}
	return sharing
}

// orUnreadTopic keeps a job that may well be in the topic from being reported as missing.
func (s *Store) orUnreadTopic(noJob error) error {
	if view := s.topic.View(); view.On && view.Err != nil {
		return fmt.Errorf("this state directory has no such job, and %w. `ballast jobs cancel --foreign` cancels open moves without their job", view.Err)
	}
	return noJob
}
