package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

// resourcesPerRequest keeps each answer small: the config calls have no paging.
const resourcesPerRequest = 2000

var sources = map[kmsg.ConfigSource]cluster.Source{
	kmsg.ConfigSourceDynamicTopicConfig:         cluster.FromTopic,
	kmsg.ConfigSourceDynamicBrokerConfig:        cluster.FromBroker,
	kmsg.ConfigSourceDynamicDefaultBrokerConfig: cluster.FromCluster,
	kmsg.ConfigSourceStaticBrokerConfig:         cluster.FromFile,
	kmsg.ConfigSourceDefaultConfig:              cluster.FromDefault,
}

var operations = map[cluster.Edit]kmsg.IncrementalAlterConfigOp{
	cluster.Set:      kmsg.IncrementalAlterConfigOpSet,
	cluster.Delete:   kmsg.IncrementalAlterConfigOpDelete,
	cluster.Append:   kmsg.IncrementalAlterConfigOpAppend,
	cluster.Subtract: kmsg.IncrementalAlterConfigOpSubtract,
}

// wireResource is a resource as the protocol names it.
type wireResource struct {
	kind kmsg.ConfigResourceType
	name string
}

func toWire(r cluster.Resource) wireResource {
	switch {
	case r.Topic != "":
		return wireResource{kmsg.ConfigResourceTypeTopic, r.Topic}
	case r.Broker != cluster.NoBroker:
		return wireResource{kmsg.ConfigResourceTypeBroker, r.Broker.String()}
	}
	return wireResource{kmsg.ConfigResourceTypeBroker, ""}
}

// byOwner groups resources by the broker that must be asked about them; NoBroker holds those that any can serve.
func byOwner(resources []cluster.Resource) map[cluster.BrokerID][]cluster.Resource {
	groups := map[cluster.BrokerID][]cluster.Resource{}
	for _, r := range resources {
		owner := r.Broker
		if r.Topic != "" {
			owner = cluster.NoBroker
		}
		groups[owner] = append(groups[owner], r)
	}
	return groups
}

// Describe reads the named settings, or all, of each resource. The results are in the order of the resources.
func (c *Client) Describe(ctx context.Context, resources []cluster.Resource, names ...string) ([]cluster.Described, error) {
	if _, err := c.learnFeatures(ctx); err != nil {
		return nil, err
	}
	var mu sync.Mutex
	var owners sync.WaitGroup
	found := map[cluster.Resource]cluster.Described{}
	for owner, group := range byOwner(resources) {
		owners.Go(func() {
			ctx, cancel := c.limits.within(ctx, longestWait)
			defer cancel()
			described := c.describe(ctx, c.toDescriber(owner), group, names)
			mu.Lock()
			defer mu.Unlock()
			for _, d := range described {
				found[d.Resource] = d
			}
		})
	}
	owners.Wait()
	results := make([]cluster.Described, len(resources))
	for i, r := range resources {
		results[i] = found[r]
	}
	return results, ctx.Err()
}

// toDescriber returns a sender for the broker that owns some settings, or for any if that is NoBroker.
func (c *Client) toDescriber(owner cluster.BrokerID) sender {
	return func(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
		if owner == cluster.NoBroker {
			resp, err := c.toAny(forMetadata)(ctx, req)
			if err != nil {
				return nil, unread("the settings", err)
			}
			return resp, nil
		}
		address, err := c.locate(ctx, owner)
		if err != nil {
			return nil, err
		}
		return c.toOwner(owner, address, forOwnFacts)(ctx, req)
	}
}

func (c *Client) describe(ctx context.Context, via sender, resources []cluster.Resource, names []string) []cluster.Described {
	results := make([]cluster.Described, 0, len(resources))
	for batch := range slices.Chunk(resources, resourcesPerRequest) {
		req := kmsg.NewPtrDescribeConfigsRequest()
		for _, r := range batch {
			w := toWire(r)
			req.Resources = append(req.Resources, kmsg.DescribeConfigsRequestResource{ResourceType: w.kind, ResourceName: w.name, ConfigNames: names})
		}
		answers := map[wireResource]*kmsg.DescribeConfigsResponseResource{}
		resp, err := req.RequestWith(ctx, via)
		if err == nil {
			for i := range resp.Resources {
				answer := &resp.Resources[i]
				answers[wireResource{answer.ResourceType, answer.ResourceName}] = answer
			}
		}
		for _, r := range batch {
			if answer := answers[toWire(r)]; answer != nil {
				results = append(results, c.newDescribed(r, answer))
			} else {
				results = append(results, cluster.Described{Resource: r, Err: cmp.Or[error](err, errLeftOut)})
			}
		}
	}
	return results
}

func (c *Client) newDescribed(r cluster.Resource, answer *kmsg.DescribeConfigsResponseResource) cluster.Described {
	d := cluster.Described{Resource: r, Err: c.answered(kmsg.DescribeConfigs, answer.ErrorCode, answer.ErrorMessage)}
	for _, config := range answer.Configs {
		s := cluster.Setting{Name: cluster.Plain(config.Name), Source: sources[config.Source]}
		if !config.IsSensitive {
			s.Value = text(config.Value)
		}
		if s.Name == cluster.CordonKey {
			s.Value = eachPath(s.Value, reportedPath)
		}
		d.Settings = append(d.Settings, s)
	}
	slices.SortFunc(d.Settings, func(a, b cluster.Setting) int { return cmp.Compare(a.Name, b.Name) })
	return d
}

// Alter edits settings. A resource's edits apply together or not at all, and may name each setting once.
func (c *Client) Alter(ctx context.Context, changes []cluster.SettingChange) (cluster.ResourceErrors, error) {
	if err := c.pool.gate.admit(kmsg.NewPtrIncrementalAlterConfigsRequest()); err != nil {
		return nil, err
	}
	edits, failed := wireEdits(c.spellCordons(ctx, changes))
	var mu sync.Mutex
	var owners sync.WaitGroup
	for owner, group := range byOwner(slices.Collect(maps.Keys(edits))) {
		via := sender(c.changeCluster)
		if owner != cluster.NoBroker {
			via = c.changeBroker(owner)
		}
		owners.Go(func() {
			for batch := range slices.Chunk(group, resourcesPerRequest) {
				errs := c.alter(ctx, via, batch, edits)
				mu.Lock()
				maps.Copy(failed, errs)
				mu.Unlock()
			}
		})
	}
	owners.Wait()
	return failed, ctx.Err()
}

type resourceEdits map[cluster.Resource][]kmsg.IncrementalAlterConfigsRequestResourceConfig

// wireEdits groups the changes by resource, and holds back the resources that have a change which cannot be sent.
func wireEdits(changes []cluster.SettingChange) (resourceEdits, cluster.ResourceErrors) {
	edits, failed := resourceEdits{}, cluster.ResourceErrors{}
	for _, change := range changes {
		op, known := operations[change.Edit]
		edit := kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: change.Name, Op: op}
		if change.Edit != cluster.Delete {
			edit.Value = &change.Value
		}
		edits[change.Resource] = append(edits[change.Resource], edit)
		switch {
		case !known:
			failed[change.Resource] = fmt.Errorf("%q is not a way to edit %s", change.Edit, change.Name)
		case len(change.Value) > math.MaxInt16: // a broker would close the connection without a word
			failed[change.Resource] = fmt.Errorf("%s would be longer than 32,767 bytes: %w", change.Name, cluster.ErrRejected)
		}
	}
	for r := range failed {
		delete(edits, r)
	}
	return edits, failed
}

func (c *Client) alter(ctx context.Context, via sender, resources []cluster.Resource, edits resourceEdits) cluster.ResourceErrors {
	req := kmsg.NewPtrIncrementalAlterConfigsRequest()
	for _, r := range resources {
		w := toWire(r)
		req.Resources = append(req.Resources, kmsg.IncrementalAlterConfigsRequestResource{ResourceType: w.kind, ResourceName: w.name, Configs: edits[r]})
	}
	outcomes := map[wireResource]error{}
	resp, err := req.RequestWith(ctx, via)
	if err == nil {
		for _, answer := range resp.Resources {
			w := wireResource{answer.ResourceType, answer.ResourceName}
			outcomes[w] = errors.Join(outcomes[w], c.answered(kmsg.IncrementalAlterConfigs, answer.ErrorCode, answer.ErrorMessage))
		}
	}
	failed := cluster.ResourceErrors{}
	for _, r := range resources {
		if outcome, told := outcomes[toWire(r)]; !told {
			failed[r] = cmp.Or(err, errChangeLeftOut)
		} else if outcome != nil {
			failed[r] = outcome
		}
	}
	return failed
}
