package kafka

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// answer is a response and the address that it came from, or the failure to get one.
type answer struct {
	resp kmsg.Response
	from string
	err  error
}

// toAny returns a sender for questions that any broker can answer.
func (c *Client) toAny(why purpose) sender {
	return func(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
		a := c.askAny(ctx, why, req)
		return a.resp, a.err
	}
}

// askAny asks the sticky broker, and the next one too whenever the last has failed or is overdue. The first to answer
// becomes the sticky one. It must not be given a change, which would be sent more than once.
func (c *Client) askAny(ctx context.Context, why purpose, req kmsg.Request) answer {
	c.mu.Lock()
	usual := c.took[req.Key()]
	c.mu.Unlock()

	started, candidates := time.Now(), c.directory.candidates()
	overdue := func() time.Duration { return c.limits.prompt() + 2*usual }
	a := firstAnswer(ctx, candidates, overdue, func(ctx context.Context, address string) (kmsg.Response, error) {
		return c.pool.to(address, why)(ctx, req)
	})
	if a.err == nil {
		c.directory.passOver(candidates[0], a.from)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.took[req.Key()] = time.Since(started)
	}
	return a
}

// firstAnswer tries the addresses in turn, without waiting for one that is overdue, and abandons the rest once one
// answers. If all fail it returns the first failure.
func firstAnswer(ctx context.Context, addresses []string, overdue func() time.Duration,
	try func(context.Context, string) (kmsg.Response, error),
) answer {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	answers := make(chan answer, len(addresses))
	var failures []answer
	for waiting := addresses; len(failures) < len(addresses); {
		var next <-chan time.Time
		if len(waiting) > 0 {
			address := waiting[0]
			waiting, next = waiting[1:], time.After(overdue())
			go func() {
				resp, err := try(ctx, address)
				answers <- answer{resp, address, err}
			}()
		}
		select {
		case a := <-answers:
			if a.err == nil {
				return a
			}
			failures = append(failures, a)
		case <-next:
		case <-ctx.Done():
			return answer{err: context.Cause(ctx)}
		}
	}
	return failures[0]
}
