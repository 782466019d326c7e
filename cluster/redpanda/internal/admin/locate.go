package admin

import (
	"context"
	"time"
)

// patience is how long an address has to answer a probe before another is preferred.
const patience = 700 * time.Millisecond

// Locate finds the address that the next calls go to: the controller's if it answers, else another member's. It asks
// only what a node answers without its peers, so a hung address costs a moment and is told from a slow cluster.
func (c *Client) Locate(ctx context.Context) error {
	d := &c.directory
	ranked, err := d.ranked(false)
	if err != nil {
		return err
	}
	unlock := d.lock()
	settled := d.leads(ranked[0]) && !ranked[0].failing || time.Since(d.surveyedAt) < identityAge
	unlock()
	if settled && len(ranked) > 1 {
		brief, cancel := context.WithTimeout(ctx, c.patience())
		defer cancel()
		if c.probe(brief, ranked[0]) == nil {
			return nil
		}
	}
	return c.survey(ctx, ranked)
}

func (c *Client) patience() time.Duration { return patience + 2*time.Duration(c.roundTrip.Load()) }

// survey probes every address at once. It ends when the controller's has answered, or soon after any other has.
func (c *Client) survey(ctx context.Context, addresses []*address) error {
	type outcome struct {
		from *address
		err  error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	outcomes, pending := make(chan outcome, len(addresses)), map[*address]bool{}
	for _, a := range addresses {
		pending[a] = true
		go func() { outcomes <- outcome{a, c.probe(ctx, a)} }()
	}
	d := &c.directory
	var enough <-chan time.Time // nil until one has answered
	var failure error
	for len(pending) > 0 {
		select {
		case <-enough:
			return d.surveyed(pending)
		case o := <-outcomes:
			delete(pending, o.from)
			unlock := d.lock()
			o.from.failing = o.err != nil
			leads, left := d.leads(o.from), d.left(o.from)
			unlock()
			switch {
			case o.err != nil && (failure == nil || informs(o.err) > informs(failure)):
				failure = o.err
			case o.err != nil || left:
			case leads:
				return d.surveyed(nil)
			case enough == nil:
				enough = time.After(c.patience())
			}
		}
	}
	if enough == nil && failure != nil {
		return failure
	}
	return d.surveyed(nil)
}

// surveyed ends a survey in which some address has answered, and these have not.
func (d *directory) surveyed(silent map[*address]bool) error {
	unlock := d.lock()
	for a := range silent {
		a.failing = true
	}
	d.surveyedAt = time.Now()
	unlock()
	_, err := d.ranked(false)
	return err
}

func (c *Client) probe(ctx context.Context, a *address) error {
	if !c.identified(a) {
		return c.identify(ctx, a, false)
	}
	started := time.Now()
	if _, err := c.send(ctx, a, request{path: "/status/ready"}); err != nil {
		return err
	}
	c.roundTrip.Store(int64(time.Since(started)))
	return nil
}
