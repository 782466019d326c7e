package kafka

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"ballast/cluster"
)

// harmless is every request that a read-only client may send.
var harmless = []kmsg.Key{
	kmsg.ApiVersions,
	kmsg.SASLHandshake,
	kmsg.SASLAuthenticate,
	kmsg.Metadata,
	kmsg.ListOffsets,
	kmsg.Fetch,
	kmsg.DescribeCluster,
	kmsg.DescribeConfigs,
	kmsg.DescribeLogDirs,
	kmsg.DescribeQuorum,
	kmsg.DescribeTopicPartitions,
	kmsg.ListPartitionReassignments,
	// FindCoordinator is not among these, because it creates the offsets topic.
	kmsg.ListGroups,
	kmsg.DescribeGroups,
	kmsg.ConsumerGroupDescribe,
	kmsg.ShareGroupDescribe,
	kmsg.OffsetFetch,
}

// gate keeps a read-only client from changing the cluster.
type gate struct{ readOnly bool }

func changesNothing(req kmsg.Request) bool {
	if metadata, ok := req.(*kmsg.MetadataRequest); ok && metadata.AllowAutoTopicCreation {
		return false
	}
	return slices.Contains(harmless, kmsg.Key(req.Key()))
}

func (g gate) admit(req kmsg.Request) error {
	if g.readOnly && !changesNothing(req) {
		return fmt.Errorf("%w, so it did not send %s", cluster.ErrReadOnly, kmsg.NameForKey(req.Key()))
	}
	return nil
}

// versions is franz-go's vocabulary. For a read-only client it lacks the other requests, so that code which forgets
// admit still cannot send them.
func (g gate) versions() *kversion.Versions {
	known, allowed := kversion.Stable(), new(kversion.Versions)
	if !g.readOnly {
		return known
	}
	for _, key := range harmless {
		version, _ := known.LookupMaxKeyVersion(key.Int16())
		allowed.SetMaxKeyVersion(key.Int16(), version)
	}
	return allowed
}
