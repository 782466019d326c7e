package admin

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"ballast/cluster"
)

// config holds cluster settings by name.
type config map[string]json.RawMessage

// Settings are the cluster settings that plans and health depend on.
type Settings struct {
	RackAware     cluster.Maybe[bool]  `json:"enable_rack_awareness"`
	Reassigning   cluster.Maybe[bool]  `json:"kafka_enable_partition_reassignment"`
	DefaultRF     cluster.Maybe[int]   `json:"default_topic_replications"`
	MinFreeBytes  cluster.Maybe[int64] `json:"storage_min_free_bytes"`
	BalancingMode string               `json:"partition_autobalancing_mode"`
	NoDelete      []string             `json:"kafka_nodelete_topics"`
	NoProduce     []string             `json:"kafka_noproduce_topics"`
}

// Settings reads them. Only a superuser may.
func (c *Client) Settings(ctx context.Context) (Settings, error) {
	return get[Settings](ctx, c, request{path: "/cluster_config"})
}

// Setting reads one cluster setting; it is unknown if the server leaves it out or it is not a T.
func Setting[T comparable](ctx context.Context, c *Client, name string) (cluster.Maybe[T], error) {
	values, err := get[config](ctx, c, request{path: "/cluster_config", query: url.Values{"key": {name}}})
	var value cluster.Maybe[T]
	if json.Unmarshal(values[name], &value) != nil {
		value = cluster.Maybe[T]{}
	}
	return value, err
}

// Overridden reports whether a cluster setting differs from its default.
func (c *Client) Overridden(ctx context.Context, name string) (bool, error) {
	values, err := get[config](ctx, c, request{path: "/cluster_config", query: url.Values{"include_defaults": {"false"}}})
	return values[name] != nil, err
}

// SetNumber sets a cluster setting, or for an unknown value puts its default back.
func (c *Client) SetNumber(ctx context.Context, name string, value cluster.Maybe[int64]) error {
	// The server wants both members, and neither null.
	patch := struct {
		Upsert map[string]int64 `json:"upsert"`
		Remove []string         `json:"remove"`
	}{map[string]int64{}, []string{}}
	if value.Known {
		patch.Upsert[name] = value.Value
	} else {
		patch.Remove = append(patch.Remove, name)
	}
	return c.changeWith(ctx, http.MethodPut, "/cluster_config", patch)
}
