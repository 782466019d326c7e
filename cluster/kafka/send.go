package kafka

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

// A change is sent once. First ApiVersions is asked on the very connection that will carry it. That finds a broker
// which runs, and replaces a socket that was closed while idle. So a failure before it means that nothing was sent, and
// one after it that the outcome is unknown.

// changeCluster sends a change that the controller makes.
func (c *Client) changeCluster(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
	f, err := c.supporting(ctx, req)
	if err != nil {
		return nil, err
	}
	// Where brokers do not forward, each of them can still change the settings of topics and of the cluster.
	address, err := c.openForChange(ctx, f.forwards() || req.Key() == kmsg.IncrementalAlterConfigs.Int16())
	if err != nil {
		return nil, c.notSent(ctx, err)
	}
	bounded, cancel := c.limits.within(ctx, writeWait)
	defer cancel()
	resp, err := c.sendOnce(bounded, address, req)
	switch {
	case err == nil:
		return resp, nil
	case ctx.Err() != nil:
		return nil, &failure{"the wait for an answer was ended, so " + cluster.ErrOutcomeUnknown.Error(), cluster.ErrOutcomeUnknown, ctx.Err()}
	case !errors.Is(err, context.DeadlineExceeded):
		return nil, unconfirmed(cluster.ErrUnreachable, fmt.Sprintf("the connection to %s broke", cluster.Plain(address)), err)
	}
	if others := c.directory.candidates()[1:]; len(others) > 0 {
		c.directory.passOver(address, others[0]) // the broker may be cut off from the controller
	}
	return nil, unconfirmed(cluster.ErrNoController, "the controller did not answer", err)
}

// openForChange returns the address of a connection that has just answered: to any broker, or else to the controller.
func (c *Client) openForChange(ctx context.Context, anyBroker bool) (string, error) {
	ctx, cancel := c.limits.within(ctx, settingsWait)
	defer cancel()
	if anyBroker {
		a := c.askAny(ctx, forChanges, featuresRequest())
		return a.from, a.err
	}
	address, err := c.findController(ctx)
	if err == nil {
		_, err = c.askFeatures(ctx, c.pool.to(address, forChanges))
	}
	return address, err
}

func (c *Client) notSent(ctx context.Context, cause error) error {
	if ctx.Err() != nil || explained(cause) {
		return cause
	}
	return &failure{fmt.Sprintf("%s did not answer, so nothing was sent: %s", c.conn.Name, why(cause)), cluster.ErrUnreachable, cause}
}

// changeBroker returns a sender for changes of one broker's own settings.
func (c *Client) changeBroker(id cluster.BrokerID) sender {
	return func(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
		if _, err := c.supporting(ctx, req); err != nil {
			return nil, err
		}
		address, err := c.locate(ctx, id)
		if err != nil {
			return nil, err
		}
		if _, err := c.askFeatures(ctx, c.toOwner(id, address, forChanges)); err != nil {
			return nil, err
		}
		ctx, cancel := c.limits.within(ctx, settingsWait)
		defer cancel()
		resp, err := c.sendOnce(ctx, address, req)
		if err != nil {
			return nil, unconfirmed(cluster.ErrUnreachable, fmt.Sprintf("broker %d did not answer", id), err)
		}
		return resp, nil
	}
}

// sendOnce closes a connection whose answer is overdue, so that the next change does not queue behind it.
func (c *Client) sendOnce(ctx context.Context, address string, req kmsg.Request) (kmsg.Response, error) {
	resp, err := c.pool.to(address, forChanges)(ctx, req)
	if err != nil {
		c.pool.drop(func(to route) bool { return to == route{address, forChanges} })
	}
	return resp, err
}

// locate returns a running broker's address, from metadata that is no more than a few seconds old.
func (c *Client) locate(ctx context.Context, id cluster.BrokerID) (string, error) {
	if !c.directory.listsLately(id) {
		ctx, cancel := c.limits.within(ctx, settingsWait)
		defer cancel()
		if _, err := c.metadata(ctx, []string{}); err != nil {
			return "", brokerSilent(id, err)
		}
	}
	address := c.directory.address(id)
	if address == "" {
		return "", &failure{fmt.Sprintf("broker %d cannot be asked, as the cluster does not list it as running", id), cluster.ErrUnreachable, nil}
	}
	return address, nil
}

// toOwner returns a sender of questions for the broker whose settings are at stake. It names one that does not answer.
func (c *Client) toOwner(id cluster.BrokerID, address string, why purpose) sender {
	return func(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
		ctx, cancel := c.limits.within(ctx, settingsWait)
		defer cancel()
		resp, err := c.pool.to(address, why)(ctx, req)
		if err != nil {
			return nil, brokerSilent(id, err)
		}
		return resp, nil
	}
}
