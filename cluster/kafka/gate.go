package kafka

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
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
	kmsg.DescribeCluster,
	kmsg.DescribeConfigs,
	kmsg.DescribeLogDirs,
	kmsg.DescribeQuorum,
	kmsg.DescribeTopicPartitions,
	kmsg.ListPartitionReassignments,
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

// options takes the other requests out of franz-go's vocabulary, so that code which forgets admit still cannot
// send them.
func (g gate) options() []kgo.Opt {
	if !g.readOnly {
		return nil
	}
	known, allowed := kversion.Stable(), new(kversion.Versions)
	for _, key := range harmless {
		version, _ := known.LookupMaxKeyVersion(key.Int16())
		allowed.SetMaxKeyVersion(key.Int16(), version)
	}
	return []kgo.Opt{kgo.MaxVersions(allowed)}
}
