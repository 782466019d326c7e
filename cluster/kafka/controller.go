package kafka

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

// forwards reports a KRaft broker, which passes requests on to the controller. Other servers must be sent them directly.
func (f *features) forwards() bool { return f.has(kmsg.DescribeQuorum) }

// supporting returns the cluster's features, or an error if the request is not among them or may not be sent.
func (c *Client) supporting(ctx context.Context, req kmsg.Request) (*features, error) {
	if err := c.pool.gate.admit(req); err != nil {
		return nil, err
	}
	f, err := c.learnFeatures(ctx)
	if key := kmsg.Key(req.Key()); err == nil && !f.has(key) {
		return nil, unsupported(key)
	}
	return f, err
}

// findController returns the address of the broker that is the controller, where brokers do not forward.
func (c *Client) findController(ctx context.Context) (string, error) {
	metadata, err := c.metadata(ctx, []string{})
	if err != nil {
		return "", err
	}
	for _, b := range metadata.Brokers {
		if b.NodeID == metadata.ControllerID {
			return advertised(b), nil
		}
	}
	return "", &failure{"the brokers name no running controller", cluster.ErrNoController, nil}
}

// askController sends a question that only the controller can answer. A quorum that is lost and a link that stalls are
// both just silence, so halfway through the wait a broker is asked something that it can answer by itself.
func (c *Client) askController(parent context.Context, req kmsg.Request) (kmsg.Response, error) {
	f, err := c.supporting(parent, req)
	if err != nil {
		return nil, err
	}
	limit, inFull := c.controllerLimit(req.Key())
	ctx, cancel := withMovingTimeout(parent, limit)
	defer cancel()
	var brokersAnswer atomic.Bool
	check := time.AfterFunc(limit()/2, func() {
		_, err := c.askFeatures(ctx, c.toAny(forMetadata))
		brokersAnswer.Store(err == nil)
	})
	defer check.Stop()

	resp, err := c.sendToController(ctx, f, req)
	timedOut := errors.Is(err, context.DeadlineExceeded)
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case err == nil:
		delete(c.waitedOut, req.Key())
	case timedOut && inFull:
		c.waitedOut[req.Key()] = time.Now()
	}
	if err == nil || parent.Err() != nil || explained(err) {
		return resp, err
	}
	return nil, controllerSilent(f, timedOut && brokersAnswer.Load(), err)
}

func (c *Client) sendToController(ctx context.Context, f *features, req kmsg.Request) (kmsg.Response, error) {
	if f.forwards() {
		return c.toAny(forController)(ctx, req)
	}
	address, err := c.findController(ctx)
	if err != nil {
		return nil, err
	}
	return c.pool.to(address, forController)(ctx, req)
}

// controllerLimit is how long to wait for the controller. Once a long timeout has run out it is waited in full only now
// and then, or else every poll of a cluster without a quorum would take that long.
func (c *Client) controllerLimit(key int16) (limit func() time.Duration, inFull bool) {
	const timeoutsBetween = 10
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.waitedOut[key])/timeoutsBetween < c.limits.timeout {
		return func() time.Duration { return min(c.limits.byLink(controllerWait), c.limits.of(controllerWait)) }, false
	}
	return func() time.Duration { return c.limits.of(controllerWait) }, true
}

func controllerSilent(f *features, brokersAnswer bool, cause error) error {
	switch {
	case brokersAnswer && f.forwards():
		return &failure{"the brokers answer at once, but the controller does not, so the quorum may be lost: " +
			"check that most of the controllers run, and that the brokers can reach them", cluster.ErrNoController, cause}
	case brokersAnswer:
		return &failure{"other requests are answered at once, but the broker that is the controller does not answer: " +
			"check that it runs, and read its log", cluster.ErrNoController, cause}
	case errors.Is(cause, context.DeadlineExceeded):
		return &failure{"neither the controller nor a broker answered in time, so the link may have stalled: " +
			"try again, or allow longer with --timeout", cluster.ErrUnreachable, cause}
	}
	return &failure{fmt.Sprintf("the controller could not be asked: %s", why(cause)), cluster.ErrUnreachable, cause}
}
