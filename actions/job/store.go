package job

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"

	"ballast/actions"
	"ballast/actions/job/internal/journal/file"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/internal/shared"
)

// Store is the journals under one state directory. Any number of goroutines, processes and users may share it.
type Store struct {
	root   file.Root
	target actions.Target
	topic  *shared.Client // nil without UseTopic
	ctx    context.Context

	renewing sync.Once // the local copies of shared jobs

	mu                 sync.Mutex
	cache, sharedCache map[file.Job]*entry
}

// NewStore names a state directory. It is created when the first job starts.
func NewStore(stateDir string) *Store {
	return &Store{root: file.Root(filepath.Join(stateDir, "jobs")), cache: map[file.Job]*entry{}, sharedCache: map[file.Job]*entry{}}
}

// SetTarget makes the commands that statuses and errors suggest name a cluster. Call it before any other method.
func (s *Store) SetTarget(target actions.Target) { s.target = target }

// clusters returns the directory of a cluster, or of every cluster for an empty id.
func (s *Store) clusters(clusterID string) ([]file.Cluster, error) {
	if clusterID == "" {
		return s.root.Clusters()
	}
	return []file.Cluster{s.root.Cluster(clusterID)}, nil
}

// loadAll returns these jobs, the newest first.
func (s *Store) loadAll(dirs []file.Job) []*entry {
	entries := make([]*entry, len(dirs))
	for i, dir := range dirs {
		entries[i] = s.load(dir)
	}
	slices.SortFunc(entries, func(a, b *entry) int { return newestFirst(a.Status, b.Status) })
	return entries
}

func newestFirst(a, b *Status) int {
	return cmp.Or(b.Started.Compare(a.Started), cmp.Compare(b.ID, a.ID))
}

// find returns the job with this id. For none it is the unfinished one that moves data, or else the newest unfinished.
func (s *Store) find(clusterID, id string) (*entry, error) {
	clusters, err := s.clusters(clusterID)
	if err != nil {
		return nil, err
	}
	var entries []*entry
	for _, dir := range clusters {
		if id == "" {
			recent, err := s.recent(dir)
			if err != nil {
				return nil, err
			}
			entries = append(entries, recent.entries...)
		} else if dirs, err := s.jobDirs(dir); err != nil {
			return nil, err
		} else if i := slices.IndexFunc(dirs, func(j file.Job) bool { return j.ID() == id }); i >= 0 {
			return s.load(dirs[i]), nil
		}
	}
	if id != "" {
		return nil, s.orUnreadTopic(errorf(ErrNoJob, "this cluster has no job %q: `ballast jobs` lists them", id))
	}
	slices.SortFunc(entries, func(a, b *entry) int { return newestFirst(a.Status, b.Status) })
	for _, wanted := range []func(*entry) bool{(*entry).exclusive, (*entry).unfinished} {
		if i := slices.IndexFunc(entries, wanted); i >= 0 {
			return entries[i], nil
		}
	}
	if len(entries) > 0 && entries[0].Status.State == Damaged {
		return entries[0], nil
	}
	return nil, s.orUnreadTopic(errorf(ErrNoJob, "this cluster has no unfinished job: `ballast jobs` lists those that have ended"))
}

// findSound is find for those who need the journal.
func (s *Store) findSound(clusterID, id string) (*entry, error) {
	e, err := s.find(clusterID, id)
	switch {
	case err != nil:
		return nil, err
	case e.unreadable != nil:
		return nil, e.unreadable
	case e.Status.State == Damaged:
		return nil, errors.New(e.Status.Error)
	}
	return e, nil
}

func (s *Store) ledger(clusterID, id string) (*ledger.Ledger, error) {
	e, err := s.findSound(clusterID, id)
	if err != nil {
		return nil, err
	}
	return e.replay()
}

// List returns the jobs of a cluster, or of all for an empty id, the newest first. It shows the live status of a job
// that any process drives, and a job whose journal is not sound as Damaged.
func (s *Store) List(clusterID string) ([]*Status, error) {
	clusters, err := s.clusters(clusterID)
	list := []*Status{}
	for _, dir := range clusters {
		dirs, listErr := s.jobDirs(dir)
		all := jobs{entries: s.loadAll(dirs)}
		memory := all.memory()
		for _, e := range all.entries {
			list = append(list, s.present(e.Status, &memory))
		}
		err = cmp.Or(err, listErr)
	}
	slices.SortFunc(list, newestFirst)
	return list, err
}

// Status returns one job. Here and elsewhere, an empty id means the cluster's unfinished job.
func (s *Store) Status(clusterID, id string) (*Status, error) {
	e, err := s.find(clusterID, id)
	if err != nil {
		return nil, s.spelled(err)
	}
	if len(e.Status.Unrestored) == 0 {
		return s.present(e.Status, nil), nil
	}
	recent, err := s.recent(e.dir.Cluster())
	if err != nil {
		return nil, err
	}
	memory := recent.memory()
	return s.present(e.Status, &memory), nil
}

// Plan returns the plan that a job runs by.
func (s *Store) Plan(clusterID, id string) (*actions.Plan, error) {
	l, err := s.ledger(clusterID, id)
	if err != nil {
		return nil, s.spelled(err)
	}
	return l.Plan, nil
}

// Repeats returns the unfinished job that has the same goal as a request, and so should be resumed in its place.
func (s *Store) Repeats(clusterID string, request actions.Request) (id string, ok bool) {
	recent, _ := s.recent(s.root.Cluster(clusterID)) // Start reports the error
	for _, e := range recent.entries {
		if !e.unfinished() || e.Status.Kind != request.Kind || e.Facts.Cancelling {
			continue
		}
		if l, err := e.replay(); err == nil && l.Plan.Request.SameGoal(request) && l.Plan.Request.Allows(request) {
			return l.ID, true
		}
	}
	return "", false
}

// Undo returns the request to cancel a job or to roll it back. It is prepared and started like any other.
func (s *Store) Undo(clusterID, id string, kind actions.Kind) (actions.Request, error) {
	l, err := s.ledger(clusterID, id)
	switch {
	case err != nil:
	case kind == actions.Cancel && l.Ended():
		err = errorf(ErrRefused, "job %s has ended, so there is nothing to cancel: `ballast jobs rollback %[1]s` undoes its moves", l.ID)
	case kind == actions.Rollback && l.Needs.ServerPaced:
		err = errorf(ErrRefused, "the server chose the moves of job %s, so ballast cannot roll them back: "+
			"recommission the broker while it drains, or scale the topics back", l.ID)
	default:
		return actions.Request{Kind: kind, Undo: l.Undo(), Pace: l.Pace}, nil
	}
	return actions.Request{}, s.spelled(err)
}
