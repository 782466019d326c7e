package kafka

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

// features is what a broker says it can do. Abilities are told from this, never from a version number.
type features struct {
	resp      *kmsg.ApiVersionsResponse
	learnedAt time.Time
}

func featuresRequest() *kmsg.ApiVersionsRequest {
	req := kmsg.NewPtrApiVersionsRequest()
	req.ClientSoftwareName, req.ClientSoftwareVersion = "ballast", "1"
	return req
}

func (c *Client) askFeatures(ctx context.Context, via sender) (*features, error) {
	return c.requestFeatures(ctx, via, featuresRequest())
}

func (c *Client) requestFeatures(ctx context.Context, via sender, req *kmsg.ApiVersionsRequest) (*features, error) {
	resp, err := req.RequestWith(ctx, via)
	if err == nil {
		err = c.answered(kmsg.ApiVersions, resp.ErrorCode, nil)
	}
	if err != nil {
		return nil, err
	}
	return &features{resp, time.Now()}, nil
}

// version is the highest version of a request that the broker takes, or -1.
func (f *features) version(key kmsg.Key) int16 {
	for _, api := range f.resp.ApiKeys {
		if api.ApiKey == key.Int16() {
			return api.MaxVersion
		}
	}
	return -1
}

func (f *features) has(key kmsg.Key) bool { return f.version(key) >= 0 }

// below reports a cluster that states its feature levels, and has not raised this one so far.
func (f *features) below(name string, level int16) bool {
	for _, feature := range f.resp.FinalizedFeatures {
		if feature.Name == name {
			return feature.MaxVersionLevel < level
		}
	}
	return len(f.resp.FinalizedFeatures) > 0
}

const (
	logDirsWithCordon = 5  // DescribeLogDirs, from Kafka 4.3
	cordonLevel       = 30 // metadata.version
	fetchOfKafka37    = 16
	fetchOfKafka39    = 17
)

func (f *features) rules(flavor cluster.Flavor) cluster.Rules {
	if flavor == cluster.Redpanda {
		return cluster.Rules{}
	}
	zooKeeper := !f.has(kmsg.DescribeQuorum) && !f.has(kmsg.UnregisterBroker)
	kraft38 := f.has(kmsg.DescribeTopicPartitions)
	return cluster.Rules{
		ZooKeeper:      zooKeeper,
		UncappedMinISR: !kraft38 && f.version(kmsg.Fetch) < fetchOfKafka37,
		KeptMustSync:   zooKeeper || kraft38 && f.version(kmsg.DescribeLogDirs) < logDirsWithCordon,

		IgnoresDefaultRate: f.version(kmsg.Fetch) < fetchOfKafka39,
	}
}

const noReassignment = "this cluster does not offer reassignment, which came with Kafka 2.4; a managed service may withhold it"

func (f *features) lacks(rules cluster.Rules) cluster.Lacks {
	lacks := cluster.Lacks{}
	unless := func(has bool, feature cluster.Feature, reason string) {
		if _, told := lacks[feature]; !has && !told {
			lacks[feature] = reason
		}
	}
	unless(f.has(kmsg.AlterPartitionAssignments), cluster.Reassigning, noReassignment)
	unless(f.has(kmsg.ElectLeaders), cluster.Electing, "this cluster does not offer leader election")
	unless(f.has(kmsg.IncrementalAlterConfigs), cluster.Throttling, "this cluster cannot edit single settings, which came with Kafka 2.3")
	unless(f.has(kmsg.IncrementalAlterConfigs), cluster.MinISRSetting, lacks[cluster.Throttling])
	unless(!rules.ZooKeeper, cluster.Unregistering, "with ZooKeeper a stopped broker leaves by itself")
	unless(f.has(kmsg.UnregisterBroker), cluster.Unregistering, "this cluster does not offer unregistering")
	unless(f.has(kmsg.AlterReplicaLogDirs), cluster.ChoosingDirs, "this cluster does not offer moves between log directories")
	unless(rules.ZooKeeper || f.has(kmsg.DescribeTopicPartitions), cluster.ChoosingDirs, "without ZooKeeper, moves between log directories are safe only from Kafka 3.8")
	unless(f.version(kmsg.DescribeLogDirs) >= logDirsWithCordon, cluster.Cordoning, "cordons came with Kafka 4.3")
	unless(!f.below("metadata.version", cordonLevel), cluster.Cordoning, "cordons need metadata.version 4.3")
	unless(f.has(kmsg.DescribeTopicPartitions) && !f.below("eligible.leader.replicas.version", 1),
		cluster.EligibleList, "this cluster does not keep eligible leader replicas")
	return lacks
}
