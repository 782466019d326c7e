package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"ballast/cluster"
)

// probeLimit lifts the server's limit of 128 partitions in a list, behind which an excluded topic could hide the others.
const probeLimit = "1000000"

// Probes is what one broker says of its own restart.
type Probes struct {
	Risks struct {
		Offline     []string `json:"rf1_offline"`
		NoWrites    []string `json:"full_acks_produce_unavailable"`
		Unavailable []string `json:"unavailable"`
		DataLoss    []string `json:"acks1_data_loss"`
	} `json:"risks"`
	InSyncPercent int `json:"load_reclaimed_pc"`
}

// AtRisk names each partition at risk once.
func (p Probes) AtRisk() []string {
	r := p.Risks
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Offline, r.NoWrites, r.Unavailable, r.DataLoss))))
}

// RestartProbes reads both probes. They are about the broker that answers, so no other address will do.
func (c *Client) RestartProbes(ctx context.Context, id cluster.BrokerID) (probes Probes, err error) {
	own := c.addressOf(ctx, id)
	if own == nil {
		return probes, fmt.Errorf("%w: no address of the Admin API is known to be that of broker %d", cluster.ErrUnsupported, id)
	}
	for _, req := range []request{{path: "/broker/pre_restart_probe", query: url.Values{"limit": {probeLimit}}}, {path: "/broker/post_restart_probe"}} {
		body, err := c.ask(ctx, own, req)
		switch {
		case errors.Is(err, cluster.ErrNotFound), errors.Is(err, ErrBadRequest): // 400 until every broker is upgraded
			return probes, fmt.Errorf("%w: this release of Redpanda has no restart probes", cluster.ErrUnsupported)
		case err != nil:
			return probes, err
		case json.Unmarshal(body, &probes) != nil:
			return probes, fmt.Errorf("%w: the answer to GET /v1%s cannot be read", cluster.ErrUnsupported, req.path)
		}
	}
	return probes, nil
}

// addressOf finds a broker's own address, or returns nil.
func (c *Client) addressOf(ctx context.Context, id cluster.BrokerID) *address {
	addresses, _ := c.directory.ranked(true)
	brokerAt := func(a *address) cluster.Maybe[cluster.BrokerID] {
		defer c.directory.lock()()
		return a.broker
	}
	if i := slices.IndexFunc(addresses, func(a *address) bool { return brokerAt(a) == cluster.Known(id) }); i >= 0 {
		return addresses[i]
	}
	for _, a := range addresses {
		if !brokerAt(a).Known && c.identify(ctx, a, false) == nil && brokerAt(a) == cluster.Known(id) {
			return a
		}
	}
	return nil
}
