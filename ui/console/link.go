package console

import (
	"context"
	"sync"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster/watch"
	"ballast/ui/console/internal/screen"
	"ballast/ui/session"
)

// source is a cluster as the console needs it. Tests stand in for it.
type source interface {
	screen.Session
	// Next waits for a poll. It reports false once there will be none.
	Next(context.Context) (screen.Reading, bool)
	Driving() []*job.Status
}

// link is the console's hold on a cluster. The start screen has one with no source.
type link struct {
	source source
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
	return &link{source: live{c.Session, feed}, demo: c.Faults != nil, close: sync.OnceFunc(func() {
		feed.Close()
		if c.Close != nil {
			c.Close()
		}
	})}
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

func (l live) Start(ctx context.Context, plan *actions.Plan) (string, error) {
	started, err := l.Session.Start(ctx, plan)
	if err != nil {
		return "", err
	}
	return started.ID(), nil
}

func (l live) Resume(ctx context.Context, id string) error {
	_, err := l.Session.Resume(ctx, id)
	return err
}
