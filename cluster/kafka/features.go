package kafka

import (
	"context"
	"regexp"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"ballast/cluster"
)

// featuresMaxAge bounds how long an upgrade of the cluster goes unnoticed.
const featuresMaxAge = time.Minute

// features is what a broker says it can do. Abilities are told from this, never from a version number.
type features struct {
	resp      *kmsg.ApiVersionsResponse
	learnedAt time.Time
}

func askFeatures(ctx context.Context, via sender) (*features, error) {
	req := kmsg.NewPtrApiVersionsRequest()
	req.ClientSoftwareName, req.ClientSoftwareVersion = "ballast", "1"
	resp, err := req.RequestWith(ctx, via)
	if err == nil {
		err = answered(kmsg.ApiVersions, resp.ErrorCode, nil)
	}
	if err != nil {
		return nil, err
	}
	return &features{resp, time.Now()}, nil
}

// learnFeatures is the first call on any connection, so it is where a failure to connect gets its diagnosis.
func (c *Client) learnFeatures(ctx context.Context) (*features, error) {
	c.mu.Lock()
	known := c.features
	c.mu.Unlock()
	if known != nil && time.Since(known.learnedAt) < featuresMaxAge {
		return known, nil
	}
	bounded, cancel := context.WithTimeout(ctx, contactTimeout)
	defer cancel()
	f, err := askFeatures(bounded, c.direct.toAny)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.features = f
	return f, nil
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

var releasePattern = regexp.MustCompile(`^(at least )?v(\d+\.\d+)`)

// release is the Kafka release whose requests these are, such as "4.4", or "" if they match none. The guess is
// costly and brokers seldom differ, so each list of requests is judged once.
func (c *Client) release(f *features) string {
	var list []byte
	for _, api := range f.resp.ApiKeys {
		list = append(list, byte(api.ApiKey), byte(api.MinVersion), byte(api.MaxVersion))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	release, judged := c.releases[string(list)]
	if !judged {
		release = f.guessRelease()
		c.releases[string(list)] = release
	}
	return release
}

func (f *features) guessRelease() string {
	match := releasePattern.FindStringSubmatch(kversion.FromApiVersionsResponse(f.resp).VersionGuess())
	switch {
	case match == nil:
		return ""
	case match[1] != "":
		return match[2] + "+"
	}
	return match[2]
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

func (f *features) lacks(rules cluster.Rules) cluster.Lacks {
	lacks := cluster.Lacks{}
	unless := func(has bool, feature cluster.Feature, reason string) {
		if _, told := lacks[feature]; !has && !told {
			lacks[feature] = reason
		}
	}
	unless(f.has(kmsg.AlterPartitionAssignments), cluster.Reassigning, "this cluster does not offer reassignment, which came with Kafka 2.4")
	unless(f.has(kmsg.ElectLeaders), cluster.Electing, "this cluster does not offer leader election")
	unless(f.has(kmsg.IncrementalAlterConfigs), cluster.Throttling, "this cluster cannot edit single settings, which came with Kafka 2.3")
	unless(f.has(kmsg.IncrementalAlterConfigs), cluster.MinISRSetting, lacks[cluster.Throttling])
	unless(!rules.ZooKeeper, cluster.Unregistering, "with ZooKeeper a stopped broker leaves by itself")
	unless(f.has(kmsg.UnregisterBroker), cluster.Unregistering, "this cluster does not offer unregistering")
	unless(f.version(kmsg.DescribeLogDirs) >= logDirsWithCordon, cluster.Cordoning, "cordons came with Kafka 4.3")
	unless(!f.below("metadata.version", cordonLevel), cluster.Cordoning, "cordons need metadata.version 4.3")
	unless(f.has(kmsg.DescribeTopicPartitions) && !f.below("eligible.leader.replicas.version", 1),
		cluster.EligibleList, "this cluster does not keep eligible leader replicas")
	return lacks
}
