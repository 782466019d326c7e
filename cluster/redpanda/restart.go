package redpanda

import (
	"context"
	"fmt"

	"ballast/cluster"
	"ballast/cluster/redpanda/internal/admin"
)

// marking is a Kafka client that can tell one process of a broker from the next.
type marking interface {
	MarkProcess(context.Context, cluster.BrokerID) (cluster.Marker, error)
	FindMarker(context.Context, cluster.BrokerID, cluster.Marker) (cluster.Sighting, error)
	RemoveMarker(context.Context, cluster.BrokerID, cluster.Marker) error
}

// markers refuses for Redpanda, where each core has fetch sessions of its own and forgets an idle one within minutes.
func (c *Client) markers(ctx context.Context) (marking, error) {
	redpanda, err := c.isRedpanda(ctx)
	if err != nil {
		return nil, err
	}
	if kafka, ok := c.Kafka.(marking); ok && !redpanda {
		return kafka, nil
	}
	return nil, fmt.Errorf("markers are %w", cluster.ErrUnsupported)
}

// MarkProcess leaves a marker in the process of an Apache Kafka broker.
func (c *Client) MarkProcess(ctx context.Context, id cluster.BrokerID) (cluster.Marker, error) {
	kafka, err := c.markers(ctx)
	if err != nil {
		return 0, err
	}
	return kafka.MarkProcess(ctx, id)
}

// FindMarker asks a broker whether it still has a marker.
func (c *Client) FindMarker(ctx context.Context, id cluster.BrokerID, marker cluster.Marker) (cluster.Sighting, error) {
	kafka, err := c.markers(ctx)
	if err != nil {
		return cluster.Sighting{}, err
	}
	return kafka.FindMarker(ctx, id, marker)
}

// RemoveMarker takes a marker away.
func (c *Client) RemoveMarker(ctx context.Context, id cluster.BrokerID, marker cluster.Marker) error {
	kafka, err := c.markers(ctx)
	if err != nil {
		return err
	}
	return kafka.RemoveMarker(ctx, id, marker)
}

// ProbeRestart asks a broker what its restart would put at risk, and how much of it is in sync. The error matches
// cluster.ErrUnsupported before release 25.1, and if none of the Admin API's addresses is the broker's.
func (c *Client) ProbeRestart(ctx context.Context, id cluster.BrokerID) (cluster.RestartProbe, error) {
	api, err := c.api(ctx)
	if err != nil {
		return cluster.RestartProbe{}, err
	}
	probes, err := api.RestartProbes(ctx, id)
	probe := cluster.RestartProbe{InSyncPercent: probes.InSyncPercent}
	for _, name := range probes.AtRisk() {
		partition, ok := admin.ParseID(name)
		if !ok {
			partition = cluster.PartitionID{Topic: cluster.Plain(name)}
		}
		probe.AtRisk = append(probe.AtRisk, partition)
	}
	return probe, err
}
