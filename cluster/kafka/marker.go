package kafka

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

// No answer of a broker carries its uptime. So a marker is an empty fetch session: it lives only in the broker's memory,
// needs no ACL, and can be asked for over any connection.

// The epochs of a fetch session.
const (
	openingEpoch = 0
	closingEpoch = -1
	wrongEpoch   = 1 << 30 // asks whether the session exists, and leaves it as it is
)

// MarkProcess leaves a marker in the broker's process. The error matches cluster.ErrUnsupported if the broker keeps none.
func (c *Client) MarkProcess(ctx context.Context, id cluster.BrokerID) (cluster.Marker, error) {
	resp, _, err := c.fetchSession(ctx, id, 0, openingEpoch)
	if err != nil {
		return 0, err
	}
	marker := cluster.Marker(resp.SessionID)
	if resp.ErrorCode != 0 || marker == 0 {
		return 0, &failure{"it opens no fetch session, as when their cache is full", cluster.ErrUnsupported, nil}
	}
	// A proxy may hand out ids that mean nothing.
	switch sighting, err := c.FindMarker(ctx, id, marker); {
	case err != nil:
		return 0, err
	case !sighting.Found:
		return 0, &failure{"it does not keep fetch sessions", cluster.ErrUnsupported, nil}
	}
	return marker, nil
}

// FindMarker asks a broker whether it still has a marker.
func (c *Client) FindMarker(ctx context.Context, id cluster.BrokerID, marker cluster.Marker) (cluster.Sighting, error) {
	resp, reconnected, err := c.fetchSession(ctx, id, marker, wrongEpoch)
	switch {
	case err != nil:
		return cluster.Sighting{}, err
	case resp.ErrorCode == kerr.InvalidFetchSessionEpoch.Code, resp.ErrorCode == kerr.FetchSessionIDNotFound.Code:
		return cluster.Sighting{Found: resp.ErrorCode == kerr.InvalidFetchSessionEpoch.Code, Reconnected: reconnected}, nil
	}
	return cluster.Sighting{}, &failure{fmt.Sprintf("it answers a question about a fetch session with code %d", resp.ErrorCode), cluster.ErrUnsupported, nil}
}

// RemoveMarker frees the marker's place in the broker's cache.
func (c *Client) RemoveMarker(ctx context.Context, id cluster.BrokerID, marker cluster.Marker) error {
	_, _, err := c.fetchSession(ctx, id, marker, closingEpoch)
	return err
}

// fetchSession sends a fetch of no partition, and also reports whether it had to connect for that.
func (c *Client) fetchSession(ctx context.Context, id cluster.BrokerID, marker cluster.Marker, epoch int32) (*kmsg.FetchResponse, bool, error) {
	req := kmsg.NewPtrFetchRequest()
	req.ReplicaID, req.SessionID, req.SessionEpoch = asConsumer, int32(marker), epoch
	if _, err := c.supporting(ctx, req); err != nil {
		return nil, false, err
	}
	address, err := c.locate(ctx, id)
	if err != nil {
		return nil, false, err
	}
	conn, err := c.pool.connection(route{address, forMarkers})
	if err != nil {
		return nil, false, err
	}
	ctx, cancel := c.limits.within(ctx, brokerWait)
	defer cancel()
	dialled, wasOpen := conn.dials.Load(), conn.answered.Load()
	resp, err := req.RequestWith(ctx, c.pool.to(address, forMarkers))
	if err != nil && wasOpen && ctx.Err() == nil { // a restart has closed the socket
		resp, err = req.RequestWith(ctx, c.pool.to(address, forMarkers))
	}
	if err != nil {
		return nil, false, brokerSilent(id, err)
	}
	return resp, conn.dials.Load() != dialled, nil
}
