package redpanda

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"ballast/cluster"
	"ballast/cluster/redpanda/internal/admin"
)

// Describe reads settings. Redpanda's recovery rate, when it is asked for by name, comes from the Admin API.
func (c *Client) Describe(ctx context.Context, resources []cluster.Resource, names ...string) ([]cluster.Described, error) {
	if !slices.Contains(names, cluster.RecoveryRateKey) || !slices.Contains(resources, cluster.ClusterResource()) {
		return c.Kafka.Describe(ctx, resources, names...)
	}
	if redpanda, err := c.isRedpanda(ctx); err != nil {
		return nil, err
	} else if !redpanda {
		return c.Kafka.Describe(ctx, resources, names...)
	}
	// Redpanda's Kafka API describes nothing for the cluster as a whole.
	others := slices.DeleteFunc(slices.Clone(resources), func(r cluster.Resource) bool { return r == cluster.ClusterResource() })
	var described []cluster.Described
	if len(others) > 0 {
		var err error
		if described, err = c.Kafka.Describe(ctx, others, names...); err != nil {
			return nil, err
		}
	}
	whole := cluster.Described{Resource: cluster.ClusterResource()}
	whole.Settings, whole.Err = c.recoveryRate(ctx)
	return slices.Insert(described, min(slices.Index(resources, whole.Resource), len(described)), whole), nil
}

func (c *Client) recoveryRate(ctx context.Context) ([]cluster.Setting, error) {
	api, err := c.api(ctx)
	if err != nil {
		return nil, err
	}
	rate, err := admin.Setting[int64](ctx, api, cluster.RecoveryRateKey)
	if err == nil && !rate.Known {
		err = fmt.Errorf("%w: the Admin API gave no value", cluster.ErrUnsupported)
	}
	var overridden bool
	if err == nil {
		overridden, err = api.Overridden(ctx, cluster.RecoveryRateKey)
	}
	if err != nil {
		return nil, about(err, "reading %s", cluster.RecoveryRateKey)
	}
	setting := cluster.Setting{Name: cluster.RecoveryRateKey, Value: strconv.FormatInt(rate.Value, 10), Source: cluster.FromDefault}
	if overridden {
		setting.Source = cluster.FromCluster
	}
	return []cluster.Setting{setting}, nil
}

// Alter changes settings. Redpanda's recovery rate goes through the Admin API, and all else through Kafka, a
// topic's replication.factor included.
func (c *Client) Alter(ctx context.Context, changes []cluster.SettingChange) (cluster.ResourceErrors, error) {
	if !slices.ContainsFunc(changes, changesRate) {
		return c.Kafka.Alter(ctx, changes)
	}
	failed := cluster.ResourceErrors{}
	if others := slices.DeleteFunc(slices.Clone(changes), changesRate); len(others) > 0 {
		fromKafka, err := c.Kafka.Alter(ctx, others)
		if err != nil {
			return nil, err
		}
		maps.Copy(failed, fromKafka)
	}
	for _, change := range changes {
		if !changesRate(change) {
			continue
		}
		switch err := c.setRecoveryRate(ctx, change); {
		case errors.Is(err, cluster.ErrReadOnly):
			return nil, err
		case err != nil:
			failed[change.Resource] = about(err, "changing %s", change.Name)
		}
	}
	return failed, nil
}

func changesRate(change cluster.SettingChange) bool {
	return change.Resource == cluster.ClusterResource() && change.Name == cluster.RecoveryRateKey
}

func (c *Client) setRecoveryRate(ctx context.Context, change cluster.SettingChange) error {
	api, err := c.api(ctx)
	if err != nil {
		return err
	}
	if change.Edit == cluster.Delete {
		return api.SetNumber(ctx, change.Name, cluster.Maybe[int64]{})
	}
	rate, err := strconv.ParseInt(change.Value, 10, 64)
	if change.Edit != cluster.Set || err != nil || rate < 0 {
		return fmt.Errorf("%w: it can only be set to a number of bytes a second, not %q", cluster.ErrRejected, change.Value)
	}
	return api.SetNumber(ctx, change.Name, cluster.Known(rate))
}
