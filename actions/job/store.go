package job

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"ballast/actions"
)

// Store is the journals under one state directory. Any number of goroutines, processes and users may share it.
type Store struct {
	root string

	mu    sync.Mutex
	cache map[folder]*entry
}

// NewStore names a state directory. It is created when the first job starts.
func NewStore(stateDir string) *Store {
	return &Store{root: filepath.Join(stateDir, "jobs"), cache: map[folder]*entry{}}
}

// folder is one job's directory.
type folder string

func (f folder) id() string      { return filepath.Base(string(f)) }
func (f folder) journal() string { return filepath.Join(string(f), "journal.jsonl") }
func (f folder) orders() string  { return filepath.Join(string(f), "orders.jsonl") }
func (f folder) summary() string { return filepath.Join(string(f), "status.json") }
func (f folder) lock() string    { return filepath.Join(string(f), "driver.lock") }

// clusterPrefix keeps any cluster id, be it empty or "..", an ordinary name.
const clusterPrefix = "cluster-"

func (s *Store) clusterDir(clusterID string) string {
	return filepath.Join(s.root, clusterPrefix+url.QueryEscape(clusterID))
}

func (f folder) clusterID() string {
	id, _ := url.QueryUnescape(strings.TrimPrefix(filepath.Base(filepath.Dir(string(f))), clusterPrefix))
	return id
}

func subdirs(dir string) ([]string, error) {
	found, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading the job journals: %w", err)
	}
	var dirs []string
	for _, d := range found {
		if d.IsDir() && !strings.HasPrefix(d.Name(), ".") {
			dirs = append(dirs, filepath.Join(dir, d.Name()))
		}
	}
	return dirs, nil
}

// entries returns a cluster's jobs, the newest first.
func (s *Store) entries(clusterID string) ([]*entry, error) {
	return s.entriesIn(s.clusterDir(clusterID))
}

// search is entries, but takes an empty id for every cluster.
func (s *Store) search(clusterID string) ([]*entry, error) {
	if clusterID != "" {
		return s.entries(clusterID)
	}
	clusters, err := subdirs(s.root)
	if err != nil {
		return nil, err
	}
	return s.entriesIn(clusters...)
}

func (s *Store) entriesIn(clusterDirs ...string) ([]*entry, error) {
	var entries []*entry
	for _, dir := range clusterDirs {
		folders, err := subdirs(dir)
		if err != nil {
			return nil, err
		}
		for _, f := range folders {
			entries = append(entries, s.load(folder(f)))
		}
	}
	slices.SortFunc(entries, func(a, b *entry) int {
		return cmp.Or(b.Status.Started.Compare(a.Status.Started), cmp.Compare(b.Status.ID, a.Status.ID))
	})
	return entries, nil
}

// find returns the job with this id. For none it is the unfinished one that moves data, or else the newest unfinished.
func (s *Store) find(clusterID, id string) (*entry, error) {
	entries, err := s.search(clusterID)
	if err != nil {
		return nil, err
	}
	if id != "" {
		if i := slices.IndexFunc(entries, func(e *entry) bool { return e.Status.ID == id }); i >= 0 {
			return entries[i], nil
		}
		return nil, meaning(ErrNoJob, "this cluster has no job %q: `ballast jobs` lists them", id)
	}
	for _, wanted := range []func(*entry) bool{(*entry).movingData, (*entry).unfinished} {
		if i := slices.IndexFunc(entries, wanted); i >= 0 {
			return entries[i], nil
		}
	}
	if len(entries) > 0 && entries[0].Status.State == Damaged {
		return entries[0], nil
	}
	return nil, meaning(ErrNoJob, "this cluster has no unfinished job: `ballast jobs` lists those that have ended")
}

// findSound is find for those who need the journal.
func (s *Store) findSound(clusterID, id string) (*entry, error) {
	e, err := s.find(clusterID, id)
	if err == nil && e.Status.State == Damaged {
		return nil, errors.New(e.Status.Error)
	}
	return e, err
}

func (s *Store) ledger(clusterID, id string) (*ledger, error) {
	e, err := s.findSound(clusterID, id)
	if err != nil {
		return nil, err
	}
	l, _, err := e.folder.replay()
	return l, err
}

// List returns the jobs of a cluster, or of all for an empty id, the newest first. It shows the live status of a job
// that any process drives, and a job whose journal cannot be read as Damaged.
func (s *Store) List(clusterID string) ([]*Status, error) {
	entries, err := s.search(clusterID)
	list := make([]*Status, len(entries))
	for i, e := range entries {
		list[i] = e.Status
	}
	return list, err
}

// Status returns one job. Here and elsewhere, an empty id means the cluster's unfinished job.
func (s *Store) Status(clusterID, id string) (*Status, error) {
	e, err := s.find(clusterID, id)
	if err != nil {
		return nil, err
	}
	return e.Status, nil
}

// Plan returns the plan that a job started with.
func (s *Store) Plan(clusterID, id string) (*actions.Plan, error) {
	l, err := s.ledger(clusterID, id)
	if err != nil {
		return nil, err
	}
	return l.Plan, nil
}

// Repeats returns the unfinished job that has the same goal as a request, and so should be resumed in its place.
func (s *Store) Repeats(clusterID string, request actions.Request) (id string, ok bool) {
	entries, _ := s.entries(clusterID) // Start reports the error
	for _, e := range entries {
		if !e.unfinished() || e.Status.Kind != request.Kind || e.Facts.Cancelling {
			continue
		}
		if l, _, err := e.folder.replay(); err == nil && l.Plan.Request.SameGoal(request) && l.Plan.Request.Allows(request) {
			return l.ID, true
		}
	}
	return "", false
}

// Undo returns the request to cancel a job or to roll it back. It is prepared and started like any other.
func (s *Store) Undo(clusterID, id string, kind actions.Kind) (actions.Request, error) {
	l, err := s.ledger(clusterID, id)
	if err != nil {
		return actions.Request{}, err
	}
	if kind == actions.Cancel && l.state().Ended() {
		return actions.Request{}, meaning(ErrRefused, "job %s has ended, so there is nothing to cancel: `ballast jobs rollback %[1]s` undoes its moves", l.ID)
	}
	if kind == actions.Rollback && l.serverPaced() {
		return actions.Request{}, meaning(ErrRefused, "the server chose the moves of job %s, so ballast cannot roll them back: "+
			"recommission the broker while it drains, or scale the topics back", l.ID)
	}
	return actions.Request{Kind: kind, Undo: l.undo(), Pace: l.pace}, nil
}
