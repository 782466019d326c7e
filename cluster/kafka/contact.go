package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
	"ballast/cluster/profile"
)

const (
	// featuresMaxAge bounds how long an upgrade of the cluster goes unnoticed.
	featuresMaxAge = time.Minute
	// diagnoseAfter leaves time to name the cause of a silence within ten seconds.
	diagnoseAfter = 4 * time.Second
)

// prepareLogin fetches what a login needs from servers other than Kafka, which have time limits of their own.
func (c *Client) prepareLogin(ctx context.Context) error {
	if err := c.conn.Prepare(ctx); err != nil {
		return c.unreachable(ctx, err)
	}
	return nil
}

// learnFeatures comes before any request that depends on the release, so it is where a failure to connect gets its
// diagnosis.
func (c *Client) learnFeatures(ctx context.Context) (*features, error) {
	if err := c.prepareLogin(ctx); err != nil {
		return nil, err
	}
	c.mu.Lock()
	known := c.features
	c.mu.Unlock()
	via := c.toAny(forMetadata)
	switch {
	case known == nil:
		via = c.toAny(forController) // opens that connection while the first metadata is on its way
	case time.Since(known.learnedAt) < featuresMaxAge:
		return known, nil
	}
	f, err := c.contact(ctx, via)
	if err != nil {
		return nil, err
	}
	c.pool.greetWith(f.version(kmsg.ApiVersions))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.features = f
	return f, nil
}

// contact asks for the features. The link is not measured yet, so it does not give up on a late answer: it looks for a
// cause meanwhile, and stops waiting only if it finds one.
func (c *Client) contact(ctx context.Context, via sender) (*features, error) {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	asked := inBackground(func() (*features, error) {
		ctx, cancel := c.limits.within(ctx, longestWait)
		defer cancel()
		return c.askFeatures(ctx, via)
	})
	select {
	case <-asked.done:
		if asked.err != nil {
			return nil, c.unreachable(ctx, asked.err)
		}
		return asked.value, nil
	case <-time.After(diagnoseAfter):
	}

	diagnosed := inBackground(func() (*features, error) { return nil, c.unreachable(ctx, context.DeadlineExceeded) })
	select {
	case <-asked.done:
	case <-diagnosed.done:
		if !isDiagnosis(diagnosed.err) {
			break
		}
		select {
		case <-asked.done:
		case <-time.After(c.limits.travel()): // a slow handshake may have ended meanwhile, which the diagnosis took for silence
			return nil, diagnosed.err
		}
	}
	if f, err := asked.wait(); err == nil {
		return f, nil
	}
	return diagnosed.wait()
}

// unreachable explains why no broker answered. An error that a broker gave is passed on as it is.
func (c *Client) unreachable(ctx context.Context, cause error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case explained(cause):
		return cause
	}
	found := c.conn.Diagnose(ctx, cause)
	if isDiagnosis(found) {
		return &failure{cluster.Plain(found.Error()), cluster.ErrUnreachable, found}
	}
	return &failure{fmt.Sprintf("%s did not answer: %s", c.conn.Name, why(cause)), cluster.ErrUnreachable, cause}
}

func isDiagnosis(err error) bool {
	_, is := errors.AsType[*profile.Diagnosis](err)
	return is
}
