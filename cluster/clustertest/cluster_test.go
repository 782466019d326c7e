package clustertest_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"ballast/cluster/clustertest"
)

func TestMain(m *testing.M) { clustertest.Main(m, clustertest.Options{Brokers: 3, Controllers: 3}) }

func TestAcknowledgedRecordsSurviveFaults(t *testing.T) {
	c := clustertest.Shared(t)
	topic := c.Topic(t, [][]int32{{1, 2, 3}, {2, 3, 1}}, "min.insync.replicas=2")
	c.Fill(t, topic, 100<<10)
	producer := c.Produce(t, topic)

	c.Kill(t, 1)
	if p := c.Partitions(t, topic)[0]; p.Leader == 1 || slices.Contains(c.Bootstrap(), c.Addr(1)) {
		t.Errorf("after Kill: partition %+v, bootstrap %v", p, c.Bootstrap())
	}
	producer.WaitForMore(t, 20)
	c.Start(t, 1)
	c.WaitInSync(t, topic)

	before := c.Controller(t)
	c.MoveController(t)
	if after := c.Controller(t); after == before {
		t.Errorf("node %d is still the controller", after)
	}
	producer.WaitForMore(t, 20)
	producer.Verify(t)
}

func TestLostCountsRecordsThatAreGone(t *testing.T) {
	c := clustertest.Shared(t)
	topic := c.Topic(t, [][]int32{{1}})
	producer := c.Produce(t, topic)
	producer.Stop()

	c.DeleteTopic(t, topic)
	admin := c.Admin(t)
	clustertest.Eventually(t, "an empty topic of the same name", func() error {
		_, err := admin.CreateTopic(t.Context(), 1, 1, nil, topic)
		return err
	})
	if lost := producer.Lost(t); lost == 0 || lost != producer.Acked() {
		t.Errorf("lost %d of %d, want all", lost, producer.Acked())
	}
}

func TestLeftoversFindsThrottles(t *testing.T) {
	c := clustertest.Shared(t)
	const list, rate = "leader.replication.throttled.replicas", "follower.replication.throttled.rate"
	topic := c.Topic(t, [][]int32{{1, 2}}, list+"=0:1")
	admin := c.Admin(t)
	if _, err := admin.AlterBrokerConfigs(t.Context(), []kadm.AlterConfig{{Name: rate, Value: new("1000")}}, 2); err != nil {
		t.Fatal(err)
	}
	c.WaitLeftovers(t, map[string]string{"topic/" + topic + "/" + list: "0:1", "broker/2/" + rate: "1000"})

	if _, err := admin.AlterBrokerConfigs(t.Context(), []kadm.AlterConfig{{Op: kadm.DeleteConfig, Name: rate}}, 2); err != nil {
		t.Fatal(err)
	}
	c.DeleteTopic(t, topic)
	c.WaitLeftovers(t, nil)
}

func TestAFailedLogDirTakesOnlyItsReplicasOffline(t *testing.T) {
	clustertest.RequireReal(t)
	c := clustertest.New(t, clustertest.Options{Brokers: 1, LogDirs: 2})
	topic := c.Topic(t, [][]int32{{1}, {1}})
	c.FailLogDir(t, 1, topic, 0)
	clustertest.Eventually(t, "partition 0 alone to go offline", func() error {
		if p := c.Partitions(t, topic); p[0].Leader != -1 || p[1].Leader != 1 {
			return fmt.Errorf("the partitions are %+v", p)
		}
		return nil
	})
}
