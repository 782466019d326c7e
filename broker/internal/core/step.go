package core

import (
	"time"

	"ballast/broker/internal/settings"
)

// fetchesPerStep bounds one Step, so that requests are served while a large backlog is copied.
const fetchesPerStep = 512

// work is all that waits to be done.
type work struct {
	ready       []*Replica // followers about to fetch
	parked      []*Replica // followers that got nothing, and try again at unpark
	unpark      time.Time
	slow        []fetch    // in the order sent
	transfers   []transfer // in the order in which they arrive
	lagging     []*Partition
	nextSession time.Time  // when a crashed broker's session ends; zero if none will
	futures     []*Replica // that are being moved to another directory
	nextCopy    time.Time  // when those go on; zero if there is none
	chores      []chore
}

// chore is something done at a fixed interval.
type chore struct {
	every time.Duration
	do    func()
	next  time.Time
}

func (c *Cluster) scheduleChores() {
	add := func(every time.Duration, do func()) {
		c.work.chores = append(c.work.chores, chore{every, do, c.Now.Add(every)})
	}
	s := c.Settings()
	add(c.tuning.lagTime/2, c.checkLag)
	add(s.Millis(settings.RetentionCheckInterval), c.checkRetention)
	if s.Bool(settings.AutoLeaderRebalance) {
		add(time.Duration(s.Int(settings.LeaderCheckSeconds))*time.Second, c.restorePreferredLeaders)
	}
}

// Due is when Step next has something to do. Any other call may bring it forward.
func (c *Cluster) Due() time.Time {
	w := &c.work
	if len(w.ready) > 0 {
		return c.Now
	}
	due := w.nextSession
	if len(w.parked) > 0 {
		due = earliest(due, w.unpark)
	}
	if len(w.slow) > 0 {
		due = earliest(due, w.slow[0].sent.Add(c.slowFetchTime()))
	}
	if len(w.transfers) > 0 {
		due = earliest(due, w.transfers[0].arrives)
	}
	if len(w.futures) > 0 {
		due = earliest(due, w.nextCopy)
	}
	for _, chore := range w.chores {
		due = earliest(due, chore.next)
	}
	return due
}

// Step does some of the work that is due.
func (c *Cluster) Step() {
	w := &c.work
	if !w.nextSession.IsZero() && !c.Now.Before(w.nextSession) {
		c.reviewMembers()
	}
	if len(w.parked) > 0 && !c.Now.Before(w.unpark) {
		w.ready, w.parked = append(w.ready, w.parked...), nil
	}
	for len(w.slow) > 0 && c.Now.Sub(w.slow[0].sent) >= c.slowFetchTime() {
		c.answer(pop(&w.slow))
	}
	for len(w.transfers) > 0 && !c.Now.Before(w.transfers[0].arrives) {
		c.answer(pop(&w.transfers).fetch)
	}
	if len(w.futures) > 0 && !c.Now.Before(w.nextCopy) {
		c.copyFutures()
	}
	for n := 0; n < fetchesPerStep && len(w.ready) > 0; n++ {
		c.send(pop(&w.ready))
	}
	if len(w.ready) > 0 {
		return // chores wait, so that a busy host is not mistaken for a lagging follower
	}
	for i := range w.chores {
		if chore := &w.chores[i]; !c.Now.Before(chore.next) {
			chore.next = c.Now.Add(chore.every)
			chore.do()
		}
	}
}

func (c *Cluster) checkLag() {
	suspects := c.work.lagging
	c.work.lagging = nil
	for _, p := range suspects {
		p.lagging = false
		if c.shrinkISR(p) && !p.lagging {
			p.lagging = true
			c.work.lagging = append(c.work.lagging, p)
		}
	}
}

func (c *Cluster) restorePreferredLeaders() {
	if c.quorum.Away {
		return
	}
	for p := range c.Partitions() {
		if p.ElectPreferred(p.rules()) == nil {
			c.enact(p)
		}
	}
}

func pop[T any](queue *[]T) T {
	head := (*queue)[0]
	clear((*queue)[:1])
	*queue = (*queue)[1:]
	return head
}

// earliest returns the earlier of two times, of which the first may be zero for never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || b.Before(a) {
		return b
	}
	return a
}
