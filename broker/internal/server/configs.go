package server

import (
	"maps"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker/internal/core"
	"ballast/broker/internal/errcode"
	"ballast/broker/internal/settings"
)

// resource is something that has configs.
type resource struct {
	level  settings.Level
	layers settings.Layers
	own    settings.Values
	set    func(settings.Values)
}

// findResource finds a topic, this broker, or the cluster's defaults, whose name is empty.
func (c *call) findResource(kind kmsg.ConfigResourceType, name string) (resource, error) {
	cluster := c.cluster
	switch {
	case kind == kmsg.ConfigResourceTypeTopic:
		t := cluster.Topic(name)
		if t == nil {
			if err := core.CheckTopicName(name); err != nil {
				return resource{}, err
			}
			return resource{}, errcode.New(kerr.UnknownTopicOrPartition, "there is no topic %s", name)
		}
		layers := cluster.Configs(t, c.node)
		return resource{settings.Topic, layers, layers.Topic, func(v settings.Values) { cluster.SetTopicConfigs(t, v) }}, nil
	case kind != kmsg.ConfigResourceTypeBroker:
		return resource{}, errcode.New(kerr.InvalidRequest, "only topics and brokers have configs")
	case name == "":
		layers := cluster.Settings()
		return resource{settings.Cluster, layers, layers.Cluster, cluster.SetClusterConfigs}, nil
	case name != strconv.Itoa(int(c.node.ID)):
		return resource{}, errcode.New(kerr.InvalidRequest, "this is broker %d: ask broker %s about its own configs", c.node.ID, name)
	}
	layers := cluster.BrokerConfigs(c.node)
	return resource{settings.Broker, layers, layers.Broker, func(v settings.Values) { cluster.SetBrokerConfigs(c.node, v) }}, nil
}

func (c *call) describeConfigs(req *kmsg.DescribeConfigsRequest, resp *kmsg.DescribeConfigsResponse) {
	for _, asked := range req.Resources {
		out := kmsg.DescribeConfigsResponseResource{ResourceType: asked.ResourceType, ResourceName: asked.ResourceName}
		r, err := c.findResource(asked.ResourceType, asked.ResourceName)
		if out.ErrorCode, out.ErrorMessage = errcode.Split(err); err == nil {
			out.Configs = describe(r.level, r.layers, r.names(asked.ConfigNames), req.IncludeSynonyms)
		}
		resp.Resources = append(resp.Resources, out)
	}
}

// names narrows the names asked for to those that the resource has. None means all. The cluster's
// defaults have only what is set.
func (r resource) names(asked []string) []string {
	if r.level != settings.Cluster {
		if len(asked) == 0 {
			return r.level.Names()
		}
		return asked
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.own)), func(name string) bool {
		return len(asked) > 0 && !slices.Contains(asked, name)
	})
}

func describe(level settings.Level, layers settings.Layers, names []string, synonyms bool) []kmsg.DescribeConfigsResponseResourceConfig {
	var configs []kmsg.DescribeConfigsResponseResourceConfig
	for _, name := range names {
		key, known := level.Key(name)
		if !known {
			continue
		}
		config := kmsg.DescribeConfigsResponseResourceConfig{Name: name, ConfigType: key.Type, ReadOnly: level != settings.Topic && key.ReadOnly()}
		for origin := range layers.Origins(name) {
			if config.Value == nil {
				config.Value, config.Source = &origin.Value, origin.Source
			}
			if !synonyms {
				break
			}
			config.ConfigSynonyms = append(config.ConfigSynonyms, kmsg.DescribeConfigsResponseResourceConfigConfigSynonym{
				Name: origin.Name, Value: &origin.Value, Source: origin.Source,
			})
		}
		configs = append(configs, config)
	}
	return configs
}

// alterConfigs changes each resource wholly or not at all.
func (c *call) alterConfigs(req *kmsg.IncrementalAlterConfigsRequest, resp *kmsg.IncrementalAlterConfigsResponse) {
	type identity struct {
		kind kmsg.ConfigResourceType
		name string
	}
	times := map[identity]int{}
	for _, asked := range req.Resources {
		times[identity{asked.ResourceType, asked.ResourceName}]++
	}
	for _, asked := range req.Resources {
		var err error
		if times[identity{asked.ResourceType, asked.ResourceName}] > 1 {
			err = errcode.New(kerr.InvalidRequest, "the request names %q twice", asked.ResourceName)
		} else {
			err = c.alterResource(asked, req.ValidateOnly)
		}
		out := kmsg.IncrementalAlterConfigsResponseResource{ResourceType: asked.ResourceType, ResourceName: asked.ResourceName}
		out.ErrorCode, out.ErrorMessage = errcode.Split(err)
		resp.Resources = append(resp.Resources, out)
	}
}

func (c *call) alterResource(asked kmsg.IncrementalAlterConfigsRequestResource, validateOnly bool) error {
	if err := c.cluster.NeedController(); err != nil {
		return err
	}
	r, err := c.findResource(asked.ResourceType, asked.ResourceName)
	if err != nil {
		return err
	}
	if r.level == settings.Broker && c.node.Unregistered {
		return errcode.New(kerr.BrokerIDNotRegistered, "broker %d is not registered", c.node.ID)
	}
	values, err := r.level.Alter(r.own, asked.Configs)
	if err == nil && c.cluster.KeepsELR() {
		err = r.level.CheckUnderELR(asked.Configs)
	}
	if err == nil && r.level == settings.Broker {
		err = c.node.CheckCordon(values)
	}
	if err != nil || validateOnly {
		return err
	}
	// Kafka records a cluster default even if its value is the same, and every such record clears all ELRs.
	if r.level == settings.Cluster && slices.ContainsFunc(asked.Configs, func(change settings.Change) bool { return change.Name == settings.MinISR }) {
		c.cluster.ClearELR(c.cluster.Topics()...)
	}
	r.set(values)
	return nil
}
