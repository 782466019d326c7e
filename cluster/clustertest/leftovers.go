package clustertest

import (
	"fmt"
	"maps"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var (
	brokerTraces = []string{"leader.replication.throttled.rate", "follower.replication.throttled.rate", "cordoned.log.dirs",
		"replica.alter.log.dirs.io.max.bytes.per.second"}
	topicTraces = []string{"leader.replication.throttled.replicas", "follower.replication.throttled.replicas"}
)

// Leftovers returns every throttle and cordon that is set on a running broker
// or a topic, empty overrides included. Its keys look like
// "broker/3/cordoned.log.dirs" and "topic/orders/leader.replication.throttled.replicas".
// Brokers under ZooKeeper learn of a change a moment late, which WaitLeftovers allows for.
func (c *Cluster) Leftovers(t testing.TB) map[string]string {
	t.Helper()
	c.WaitApplied(t)
	found := map[string]string{}
	running := c.Running()
	for _, id := range running {
		c.overrides(t, id, found, []kmsg.DescribeConfigsRequestResource{{
			ResourceType: kmsg.ConfigResourceTypeBroker, ResourceName: fmt.Sprint(id), ConfigNames: brokerTraces,
		}})
	}
	metadata, err := c.metadata(running[0])
	must(t, "list topics", err)
	var topics []kmsg.DescribeConfigsRequestResource
	for _, topic := range metadata.Topics {
		topics = append(topics, kmsg.DescribeConfigsRequestResource{
			ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: *topic.Topic, ConfigNames: topicTraces,
		})
	}
	c.overrides(t, running[0], found, topics)
	return found
}

// WaitLeftovers waits until Leftovers is as wanted: nil for a clean cluster.
func (c *Cluster) WaitLeftovers(t testing.TB, want map[string]string) {
	t.Helper()
	Eventually(t, fmt.Sprintf("throttles and cordons to be %v", want), func() error {
		if got := c.Leftovers(t); !maps.Equal(got, want) {
			return fmt.Errorf("they are %v", got)
		}
		return nil
	})
}

func (c *Cluster) overrides(t testing.TB, id int32, found map[string]string, resources []kmsg.DescribeConfigsRequestResource) {
	t.Helper()
	response, err := c.Request(id, &kmsg.DescribeConfigsRequest{Resources: resources})
	must(t, "describe configs", err)
	for _, resource := range response.(*kmsg.DescribeConfigsResponse).Resources {
		if resource.ErrorCode == kerr.UnknownTopicOrPartition.Code {
			continue // deleted since it was listed
		}
		must(t, "describe configs of "+resource.ResourceName, kerr.ErrorForCode(resource.ErrorCode))
		kind, own := "topic", kmsg.ConfigSourceDynamicTopicConfig
		if resource.ResourceType == kmsg.ConfigResourceTypeBroker {
			kind, own = "broker", kmsg.ConfigSourceDynamicBrokerConfig
		}
		for _, config := range resource.Configs {
			if config.Source != own {
				continue
			}
			key := kind + "/" + resource.ResourceName + "/" + config.Name
			if found[key] = ""; config.Value != nil {
				found[key] = *config.Value
			}
		}
	}
}
