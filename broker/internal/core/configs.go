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
		layers.Broker, layers.Static = n.configs, n.static
	}
	return layers
}

// BrokerConfigs is Configs for a broker, with its id and rack among the static ones.
func (c *Cluster) BrokerConfigs(n *Node) settings.Layers {
	layers := c.Configs(nil, n)
	layers.Static = settings.Values{settings.NodeID: strconv.Itoa(int(n.ID)), settings.LogDirs: n.Paths()}
	if n.Rack != "" {
		layers.Static[settings.BrokerRack] = n.Rack
	}
	maps.Copy(layers.Static, n.static)
	return layers
}

// SetStaticMinISR gives a broker a minimum ISR of its own, as its properties file would.
func (c *Cluster) SetStaticMinISR(n *Node, minISR int) {
	n.static = settings.Values{}
	maps.Copy(n.static, c.static)
	n.static[settings.MinISR] = strconv.Itoa(minISR)
	c.configureNode(n)
}

// ClearELR forgets the eligible leader replicas of these topics.
func (c *Cluster) ClearELR(topics ...*Topic) {
	for _, t := range topics {
		for _, p := range t.Partitions {
			p.ClearELR()
		}
	}
}

// SetTopicConfigs replaces a topic's own configs with checked ones. As in Kafka, any change of its own minimum ISR
// clears its ELRs, even one that leaves the value in force as it was.
func (c *Cluster) SetTopicConfigs(t *Topic, values settings.Values) {
	if values[settings.MinISR] != t.configs[settings.MinISR] {
		c.ClearELR(t)
	}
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
	n.shifting.Rate = configs.Int(settings.DirRate)
	n.cordon(settings.Items(configs.Text(settings.CordonedLogDirs)))
	if minISR := int(configs.Int(settings.MinISR)); minISR != n.minISR {
		n.minISR = minISR
		c.settleOn([]*Node{n}, nil) // a high watermark that stood still may go on
	}
}

func (c *Cluster) configureTopic(t *Topic) {
	configs, old, hadOwn := c.Configs(t, nil), t.rules, t.ownMinISR
	t.rules = controller.Rules{
		Live: c.live, MinISR: int(configs.Int(settings.MinISR)), Unclean: configs.Bool(settings.Unclean), NoELR: !c.keepsELR,
	}
	_, t.ownMinISR = t.configs[settings.MinISR]
	// The lists were checked when they were set.
	t.throttledLeaders, _ = settings.ParseReplicaList(configs.Text(settings.LeaderReplicas))
	t.throttledFollowers, _ = settings.ParseReplicaList(configs.Text(settings.FollowerReplicas))
	t.retentionMillis = configs.Int(settings.RetentionTime)
	if !deletes(configs) {
		t.retentionMillis = -1
	}
	if old.MinISR != t.rules.MinISR || old.Unclean != t.rules.Unclean || hadOwn != t.ownMinISR {
		for _, p := range t.Partitions {
			c.settle(p)
		}
	}
	c.retainTopic(t)
}
