package core

import (
	"maps"
	"strconv"

	"ballast/broker/internal/controller"
	"ballast/broker/internal/settings"
)

// Configs returns the configs of topic t as broker n sees them. Either may be nil.
func (c *Cluster) Configs(t *Topic, n *Node) settings.Layers {
	layers := c.Settings()
	if t != nil {
		layers.Topic = t.configs
	}
	if n != nil {
		layers.Broker = n.configs
	}
	return layers
}

// BrokerConfigs is Configs for a broker, with its id and rack among the static ones.
func (c *Cluster) BrokerConfigs(n *Node) settings.Layers {
	layers := c.Configs(nil, n)
	layers.Static = settings.Values{settings.NodeID: strconv.Itoa(int(n.ID))}
	if n.Rack != "" {
		layers.Static[settings.BrokerRack] = n.Rack
	}
	maps.Copy(layers.Static, c.static)
	return layers
}

// SetTopicConfigs replaces a topic's own configs with checked ones.
func (c *Cluster) SetTopicConfigs(t *Topic, values settings.Values) {
	t.configs = values
	c.configureTopic(t)
}

// SetBrokerConfigs replaces a broker's dynamic configs with checked ones.
func (c *Cluster) SetBrokerConfigs(n *Node, values settings.Values) {
	n.configs = values
	c.configureNode(n)
}

// SetClusterConfigs replaces the dynamic cluster defaults with checked ones.
func (c *Cluster) SetClusterConfigs(values settings.Values) {
	c.defaults = values
	for _, n := range c.nodes {
		c.configureNode(n)
	}
	for _, t := range c.Topics() {
		c.configureTopic(t)
	}
}

func (c *Cluster) configureNode(n *Node) {
	configs := c.Configs(nil, n)
	n.sending.Rate, n.copying.Rate = configs.Int(settings.LeaderRate), configs.Int(settings.FollowerRate)
	n.cordoned = len(settings.Items(configs.Text(settings.CordonedLogDirs))) > 0
}

func (c *Cluster) configureTopic(t *Topic) {
	configs, old := c.Configs(t, nil), t.rules
	t.rules = controller.Rules{Live: c.live, MinISR: int(configs.Int(settings.MinISR)), Unclean: configs.Bool(settings.Unclean)}
	// The lists were checked when they were set.
	t.throttledLeaders, _ = settings.ParseReplicaList(configs.Text(settings.LeaderReplicas))
	t.throttledFollowers, _ = settings.ParseReplicaList(configs.Text(settings.FollowerReplicas))
	t.retentionMillis = configs.Int(settings.RetentionTime)
	if !deletes(configs) {
		t.retentionMillis = -1
	}
	if old.MinISR != t.rules.MinISR || old.Unclean != t.rules.Unclean {
		for _, p := range t.Partitions {
			c.settle(p)
		}
	}
	c.retainTopic(t)
}
