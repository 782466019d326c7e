package kafka_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
	"ballast/cluster/clustertest"
	"ballast/cluster/profile"
)

var groupsQuery = cluster.Query{Want: cluster.Groups}

func TestGroupsOfEachProtocol(t *testing.T) {
	c := clustertest.Shared(t)
	topic := c.Topic(t, [][]int32{{1, 2}, {2, 3}})
	c.Fill(t, topic, 10*16<<10) // ten records in each partition
	client := connect(t, c, func(conn *profile.Connection) { conn.ReadOnly = true })
	protocols := map[cluster.GroupType][]kgo.Opt{
		cluster.ClassicGroup:  nil,
		cluster.ConsumerGroup: {kgo.ServerSideBalancer()},
	}
	for kind, options := range protocols {
		t.Run(string(kind), func(t *testing.T) {
			if kind == cluster.ConsumerGroup {
				clustertest.RequireRelease(t, "4.0")
			}
			name := topic + "-Ü😀-" + string(kind)
			c.Commit(t, name, topic, 4)
			c.Client(t, append(options, kgo.ClientID("reader"), kgo.ConsumerGroup(name), kgo.ConsumeTopics(topic), kgo.DisableAutoCommit())...)
			s := readUntil(t, client, groupsQuery, "a stable group", func(s *cluster.Snapshot) error {
				if g := s.Group(name); g == nil || g.State != "Stable" || g.OffsetCount() != 2 || len(s.Gaps) > 0 {
					return fmt.Errorf("%+v, gaps %v", g, s.Gaps)
				}
				return nil
			})
			g := s.Group(name)
			want := []cluster.GroupOffset{
				{Partition: 0, Committed: 4, End: 10}, {Partition: 1, Committed: cluster.NoOffset, End: 10, Start: cluster.NoOffset},
			}
			if g.Type != kind || g.MemberCount != cluster.Known(1) || g.Members[0].ClientID != "reader" ||
				!slices.Equal(g.Topics[0].Offsets, want) || g.Lag().Total() != cluster.Known[int64](6) {
				t.Errorf("%+v", g)
			}
			_, home := s.Partition(cluster.PartitionID{Topic: cluster.OffsetsTopic, Partition: g.OffsetsPartition.Or(-1)})
			if found := c.Admin(t).FindGroupCoordinators(t.Context(), name)[name]; home == nil || home.Leader != g.Coordinator || found.NodeID != int32(g.Coordinator) {
				t.Errorf("coordinator %d, its partition %+v, and the cluster says %+v", g.Coordinator, home, found)
			}
		})
	}
}

func TestShareGroupNamesWhatItReads(t *testing.T) {
	clustertest.RequireRelease(t, "4.2")
	clustertest.Long(t)
	c := clustertest.Shared(t)
	topic := c.Topic(t, [][]int32{{1, 2}})
	member := c.Client(t, kgo.ShareGroup(topic), kgo.ConsumeTopics(topic))
	go member.PollFetches(t.Context())
	readUntil(t, connect(t, c), groupsQuery, "the share group's topic", func(s *cluster.Snapshot) error {
		if g := s.Group(topic); g == nil || g.Type != "share" || !slices.Equal(g.TopicNames(), []string{topic}) || g.Lag().Total().Known || len(s.Gaps) > 0 {
			return fmt.Errorf("%+v, gaps %v", g, s.Gaps)
		}
		return nil
	})
}

func TestGroupThatHasMissedRecords(t *testing.T) {
	c := clustertest.Shared(t)
	topic := c.Topic(t, [][]int32{{1}})
	c.Fill(t, topic, 10*16<<10)
	c.Commit(t, topic+"\x1b[2J", topic, 2)
	var cut kadm.Offsets
	cut.AddOffset(topic, 0, 7, -1)
	if _, err := c.Admin(t).DeleteRecords(t.Context(), cut); err != nil {
		t.Fatal(err)
	}
	readUntil(t, connect(t, c), groupsQuery, "the missed offsets", func(s *cluster.Snapshot) error {
		if g := s.Group(`"` + topic + `\x1b[2J"`); g == nil || !g.Idle() || g.Lag() != (cluster.GroupLag{Sum: 8, Missed: 5, Measured: 1}) {
			return fmt.Errorf("%+v", s.Groups)
		}
		return nil
	})
}

func TestReadingGroupsCreatesNoTopic(t *testing.T) {
	client := connect(t, clustertest.Embedded(t, clustertest.Options{Brokers: 1}))
	read(t, client, groupsQuery)
	if s := read(t, client, groupsQuery); len(s.Topics)+len(s.Groups) > 0 || !s.GroupsComplete() {
		t.Errorf("%+v", s)
	}
}

func TestGroupOutlivesItsCoordinator(t *testing.T) {
	c := clustertest.Embedded(t, clustertest.Options{Brokers: 3, Settings: map[string]string{"offsets.topic.replication.factor": "1"}})
	topic := c.Topic(t, [][]int32{{1, 2, 3}})
	c.Commit(t, "billing", topic, 0)
	client := connect(t, c)
	before := read(t, client, groupsQuery)
	coordinator := int32(before.Group("billing").Coordinator)
	c.Stop(t, coordinator)

	after := read(t, client, cluster.Query{Want: cluster.Groups, Previous: before})
	after = read(t, client, cluster.Query{Want: cluster.Groups, Previous: after})
	if g := after.Group("billing"); g == nil || g.Coordinator != cluster.NoBroker || g.ReadAt != before.Group("billing").ReadAt {
		t.Errorf("%+v", after.Groups)
	}
	if fresh := read(t, client, groupsQuery); fresh.GroupsComplete() {
		t.Error("a list without the group is taken for complete")
	}

	c.Start(t, coordinator)
	clustertest.Eventually(t, "a deleted group to go", func() error {
		_, _ = c.Admin(t).DeleteGroup(t.Context(), "billing") // the read shows whether it worked
		if after = read(t, client, cluster.Query{Want: cluster.Groups, Previous: after}); len(after.Groups) > 0 {
			return fmt.Errorf("%+v", after.Groups)
		}
		return nil
	})
}

func TestOffsetLimitTakesGroupsInTurn(t *testing.T) {
	c := clustertest.Embedded(t, clustertest.Options{Brokers: 1})
	topic := c.Topic(t, slices.Repeat([][]int32{{1}}, 100))
	for _, group := range []string{"a", "b", "c"} {
		c.Commit(t, group, topic, make([]int64, 100)...)
	}
	client := connect(t, c)
	s := read(t, client, groupsQuery)
	var turns []string
	for range 3 {
		s = read(t, client, cluster.Query{Want: cluster.Groups, OffsetLimit: 250, Previous: s})
		turn := ""
		for _, g := range s.Groups {
			if g.ReadAt.After(s.TakenAt) {
				turn += g.Name
			}
		}
		turns = append(turns, turn)
	}
	if !slices.Equal(turns, []string{"ab", "ac", "ab"}) || !s.GroupsComplete() {
		t.Errorf("turns %q, gaps %v", turns, s.Gaps)
	}
}

func TestGroupsThatMayNotBeListedLeaveAGap(t *testing.T) {
	simulate(t, func(t *testing.T, s *sim) {
		s.set(rewriting(func(r *kmsg.ListGroupsResponse) { r.ErrorCode = kerr.GroupAuthorizationFailed.Code }))
		got := read(t, s.connect(), cluster.Query{Want: cluster.Groups | cluster.Everything})
		if wantGap(t, got, cluster.Groups, "Describe on Group"); got.GroupsComplete() || got.Health().Healthy != cluster.Known(true) {
			t.Errorf("%+v", got.Health())
		}
	})
}

func TestGroupsMayBeHiddenFromAUserWhoCannotDescribeTheCluster(t *testing.T) {
	denied := kerr.ClusterAuthorizationFailed.Code
	simulate(t, func(t *testing.T, s *sim) {
		for name, test := range map[string]struct {
			conditions
			complete bool
		}{
			"moves are denied": {rewriting(func(r *kmsg.ListPartitionReassignmentsResponse) { r.ErrorCode = denied }), false},
			"sizes are denied": {rewriting(func(r *kmsg.DescribeLogDirsResponse) { r.ErrorCode = denied }), false},
			"sizes fail":       {rewriting(func(r *kmsg.DescribeLogDirsResponse) { r.ErrorCode = kerr.UnknownServerError.Code }), true},
		} {
			s.set(test.conditions)
			if got := read(t, s.connect(), cluster.Query{Want: cluster.Groups | cluster.Everything}); got.GroupsComplete() != test.complete {
				t.Errorf("%s: the gaps are %v", name, got.Gaps)
			}
		}
	})
}
