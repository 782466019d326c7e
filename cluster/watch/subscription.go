package watch

import "slices"

// Subscription is one viewer's feed.
type Subscription struct {
	poller *Poller
	views  chan *View
	focus  []string
}

// Subscribe starts a feed, beginning with the latest view if there is one. It adds no load on the cluster.
func (p *Poller) Subscribe() *Subscription {
	s := &Subscription{poller: p, views: make(chan *View, 1)}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.subscribers[s] = struct{}{}
	if p.view != nil {
		s.offer(p.view)
	}
	return s
}

// offer replaces a view that has not been taken yet, so that a slow viewer holds up nobody.
func (s *Subscription) offer(v *View) {
	select {
	case <-s.views:
	default:
	}
	s.views <- v
}

// Views delivers the latest view after each poll. Close closes it.
func (s *Subscription) Views() <-chan *View { return s.views }

// Focus names the topics that this viewer looks at, which are then read in full. With none it clears the focus.
func (s *Subscription) Focus(topics ...string) {
	p := s.poller
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, topic := range topics {
		if !p.inFocus(topic) {
			p.hurry()
		}
	}
	s.focus = slices.Clone(topics)
}

func (p *Poller) inFocus(topic string) bool {
	for s := range p.subscribers {
		if slices.Contains(s.focus, topic) {
			return true
		}
	}
	return false
}

// Close ends the feed. It may be called more than once.
func (s *Subscription) Close() {
	p := s.poller
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, open := p.subscribers[s]; open {
		delete(p.subscribers, s)
		close(s.views)
	}
}
