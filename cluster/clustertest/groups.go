package clustertest

import (
	"cmp"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
)

// Commit stores offsets for a group that has no members, one for each partition of the topic from the first.
func (c *Cluster) Commit(t testing.TB, group, topic string, offsets ...int64) {
	t.Helper()
	commits := kadm.Offsets{}
	for partition, offset := range offsets {
		commits.AddOffset(topic, int32(partition), offset, -1)
	}
	admin := c.Admin(t)
	Eventually(t, "group "+group+" to commit", func() error {
		ctx, cancel := bounded()
		defer cancel()
		results, err := admin.CommitOffsets(ctx, group, commits)
		return cmp.Or(err, results.Error())
	})
}
