package console

import (
	"context"
	"sync"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster/watch"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/workspace"
	"ballast/ui/session"
)

// source is a cluster as the console needs it. Tests stand in for it.
type source interface {
	workspace.Session
	// Next waits for a poll. It reports false once there will be none.
	Next(context.Context) (screen.Reading, bool)
	Driving() []*job.Status
}

// link is the console's hold on a cluster. The start screen has one with no source.
type link struct {
	source source
	target actions.Target
	demo   bool
	close  func() // may be called more than once
}

func (l *link) driving() []*job.Status {
	if l.source == nil {
		return nil
	}
	return l.source.Driving()
}

func newLink(c *Cluster) *link {
	feed := c.Session.Subscribe()
	return &link{source: live{c.Session, feed}, target: c.target(), demo: c.Faults != nil, close: sync.OnceFunc(func() {
		feed.Close()
		if c.Close != nil {
			c.Close()
		}
	})}
}

// links is the links that a console has open: the one in use, and any that it is switching to or from. It is safe for
// concurrent use.
type links struct {
	ctx context.Context // ends when they are closed
	end context.CancelFunc

	mu   sync.Mutex
	open map[*link]bool
}

func newLinks() *links {
	ctx, end := context.WithCancel(context.Background())
	return &links{ctx: ctx, end: end, open: map[*link]bool{}}
}

// hold keeps a link for closeAll, or closes it now if that has already been called.
func (all *links) hold(l *link) *link {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.open[l] = true; all.ctx.Err() != nil {
		l.close()
	}
	return l
}

func (all *links) release(l *link) {
	l.close()
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.open, l)
}

func (all *links) closeAll() {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.end()
	for l := range all.open {
		l.close()
	}
	clear(all.open)
}

// live is a session with one viewer's feed.
type live struct {
	*session.Session
	feed *watch.Subscription
}

func (l live) Focus(topics ...string) { l.feed.Focus(topics...) }

func (l live) Next(ctx context.Context) (screen.Reading, bool) {
	select {
	case <-ctx.Done():
		return screen.Reading{}, false
	case view, open := <-l.feed.Views():
		history, _ := l.History() // the Jobs screen tells of journals that cannot be read
		return screen.Reading{View: view, History: history, Moves: l.Moves()}, open
	}
}

// Prepare waits for rates where the plan goes by them. The poller has them already, unless it has only just begun.
func (l live) Prepare(ctx context.Context, request actions.Request) (*actions.Plan, error) {
	sample, err := l.SampleFor(ctx, request)
	if err == nil {
		err = l.Measure(ctx, sample)
	}
	if err != nil {
		return nil, err
	}
	return l.Session.Prepare(ctx, request)
}

func (l live) Start(ctx context.Context, plan *actions.Plan) (workspace.Job, error) {
	return l.Session.Start(ctx, plan)
}

func (l live) Resume(ctx context.Context, id string, withoutLock bool) (workspace.Job, error) {
	if withoutLock {
		return l.ResumeWithoutLock(ctx, id)
	}
	return l.Session.Resume(ctx, id)
}
