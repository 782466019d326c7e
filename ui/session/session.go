// Package session is one open cluster as the console, the command line and the SSH server all use it: its
// snapshots, its plans, and the jobs that this process drives.
package session

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/adrg/xdg"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster"
	"ballast/cluster/kafka"
	"ballast/cluster/profile"
	"ballast/cluster/redpanda"
	"ballast/cluster/watch"
)

// DefaultInterval is the time between polls.
const DefaultInterval = 2 * time.Second

// closeTimeout lets a process exit within two seconds of a hang-up. A journal is whole at every moment regardless.
const closeTimeout = 1200 * time.Millisecond

// Options are the settings of a session. The zero value takes the defaults.
type Options struct {
	StateDir string // where job journals lie
	Interval time.Duration
	// Target holds the flags that lead a suggested command to this cluster and these journals.
	Target actions.Target
}

// Session is one user's handle on a cluster. It is safe for concurrent use.
type Session struct {
	*shared
	who string
	// writer is nil when the user may only look; readOnly then says why.
	writer   job.Cluster
	readOnly string
}

// shared is what all users of one cluster in this process have in common.
type shared struct {
	name     string
	target   actions.Target
	interval time.Duration
	reader   watch.Reader
	store    *job.Store // nil for a snapshot from a file
	poller   *watch.Poller
	polling  sync.Once
	rates    rates
	hangUp   func()
	restart  job.RestartFunc
	// describe reads settings. It is nil for a snapshot from a file.
	describe      func(context.Context, []cluster.Resource, ...string) ([]cluster.Described, error)
	askedForTopic atomic.Bool // for that of the shared journals, by its name

	life    context.Context
	end     context.CancelFunc
	workers sync.WaitGroup

	mu      sync.Mutex
	seen    seen
	running map[*Job]struct{}
}

// Open prepares a session on a live cluster. Nothing is sent until it is first read.
func Open(conn *profile.Connection, options Options) (*Session, error) {
	return OpenWithRestart(conn, options, nil)
}

// OpenWithRestart is Open with a way to restart nodes. Nil takes the connection's restart command, if it has one.
func OpenWithRestart(conn *profile.Connection, options Options, restart job.RestartFunc) (*Session, error) {
	wire, err := kafka.New(conn)
	if err != nil {
		return nil, err
	}
	client := redpanda.New(wire, redpanda.Options{Admin: conn.Admin, ReadOnly: conn.ReadOnly, Timeout: conn.Timeout, Dial: conn.Dial})
	s := newSession(conn.Name, client)
	s.target = options.Target
	if s.restart = restart; s.restart == nil {
		s.restart = job.Shell(conn.RestartCommand)
	}
	s.interval = cmp.Or(options.Interval, DefaultInterval)
	s.store = job.NewStore(cmp.Or(options.StateDir, filepath.Join(xdg.StateHome, "ballast")))
	s.store.SetTarget(s.target)
	s.store.UseTopic(s.life, wire.Journal())
	s.describe = client.Describe
	s.seen.meter.Target = s.target
	s.poller = watch.New(readerFunc(s.poll), s.interval)
	s.hangUp = func() {
		client.Close()
		wire.Close()
	}
	if conn.ReadOnly {
		s.readOnly = "read-only mode is on"
	} else {
		s.writer = client
	}
	return s, nil
}

// Offline returns a session on a snapshot: views and plans work, and nothing can be applied.
// The name may be the path of its file.
func Offline(name string, snapshot *cluster.Snapshot) *Session {
	shown := filepath.Base(name)
	if name == "-" {
		shown = "standard input"
	}
	s := newSession(shown, readerFunc(func(context.Context, cluster.Query) (*cluster.Snapshot, error) { return snapshot, nil }))
	s.target = actions.SnapshotTarget(name)
	s.seen.meter.Target = s.target
	s.poller, s.readOnly = watch.Fixed(snapshot), "this is a snapshot, not a live cluster"
	s.seen.observe(snapshot)
	return s
}

func newSession(name string, reader watch.Reader) *Session {
	life, end := context.WithCancel(context.Background())
	return &Session{
		shared: &shared{name: cluster.Plain(name), reader: reader, life: life, end: end, hangUp: func() {}, running: map[*Job]struct{}{}},
		who:    localUser(),
	}
}

func localUser() string {
	name := cmp.Or(os.Getenv("SUDO_USER"), os.Getenv("USER"))
	if name == "" {
		name = "unknown"
		if u, err := user.Current(); err == nil {
			name = u.Username
		}
	}
	if host, err := os.Hostname(); err == nil {
		name += "@" + host
	}
	return cluster.Plain(name)
}

// Name is what screens and confirmations call the cluster.
func (s *Session) Name() string { return s.name }

// Target spells commands so that they reach this cluster.
func (s *Session) Target() actions.Target { return s.target }

// Live reports whether there is a cluster behind the session, and not a file.
func (s *Session) Live() bool { return s.store != nil }

// ReadOnly says why the session cannot change the cluster, or is "" if it can.
func (s *Session) ReadOnly() string { return s.readOnly }

// Viewer returns a handle on the same cluster that holds nothing to write with.
func (s *Session) Viewer() *Session {
	return &Session{shared: s.shared, who: s.who, readOnly: cmp.Or(s.readOnly, "this key is a viewer's")}
}

// As returns a handle whose jobs and orders are recorded under another name.
func (s *Session) As(who string) *Session {
	other := *s
	other.who = cluster.Plain(who)
	return &other
}

func (s *Session) mayWrite() error {
	if s.writer == nil {
		return fmt.Errorf("%w: %s", cluster.ErrReadOnly, s.readOnly)
	}
	return nil
}

// Close stops polling and stops driving jobs, for every handle. Open moves, throttles and cordons stay as they
// are, so that the jobs can be resumed.
func (s *Session) Close() {
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	stopped := make(chan struct{})
	go func() {
		s.workers.Wait()
		s.hangUp()
		close(stopped)
	}()
	select {
	case <-stopped:
	case <-time.After(closeTimeout):
	}
}

// background runs work that Close waits for. Once the session is closed, the work runs on a context that has ended.
func (s *shared) background(work func(context.Context)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		go work(s.life)
		return
	}
	s.workers.Go(func() { work(s.life) })
}
