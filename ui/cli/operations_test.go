package cli_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ballast/cluster/clustertest"
)

// The tests in this file run on the embedded cluster and on Apache Kafka. They share five brokers, in racks a, b, c, a, b.

var spread = [][]int32{{1, 2, 3}, {2, 3, 4}, {3, 4, 5}, {4, 5, 3}, {5, 1, 3}, {3, 1, 2}}

// requireCopies waits for the brokers to show the RF, and asserts that each partition gained and lost no more
// replicas than it had to. A leaving broker of 0 is none.
func requireCopies(t *testing.T, c *clustertest.Cluster, topic string, before [][]int32, rf int, leaving int32) (after [][]int32) {
	t.Helper()
	clustertest.Eventually(t, "the new assignment", func() error {
		after = nil
		for i, p := range c.Partitions(t, topic) {
			if len(p.Replicas) != rf || slices.Contains(p.Replicas, leaving) {
				return fmt.Errorf("partition %d is on %v", i, p.Replicas)
			}
			after = append(after, p.Replicas)
		}
		return nil
	})
	for i := range after {
		keepable := slices.DeleteFunc(slices.Clone(before[i]), func(id int32) bool { return id == leaving })
		copied := slices.DeleteFunc(slices.Clone(after[i]), func(id int32) bool { return slices.Contains(before[i], id) })
		if needed := max(0, rf-len(keepable)); len(copied) != needed {
			t.Errorf("partition %d went from %v to %v: %d copies, where %d were needed", i, before[i], after[i], len(copied), needed)
		}
	}
	return after
}

func TestDecommissionUnderWrites(t *testing.T) {
	c := clustertest.Shared(t)
	topic := c.Topic(t, spread, "min.insync.replicas=2")
	c.Fill(t, topic, 200<<10)
	producer, ballast := c.Produce(t, topic), newOperator(t, c.BootstrapFlag())

	stdout, _ := ballast.run(0, "decommission 4 --yes")
	requireText(t, stdout, "done", "Left for you to do")
	requireCopies(t, c, topic, spread, 3, 4)
	producer.WaitForMore(t, 20)
	producer.Verify(t)

	for key := range c.Leftovers(t) {
		if key != "broker/4/cordoned.log.dirs" {
			t.Errorf("the job left %s behind", key)
		}
	}
	ballast.run(0, "recommission 4 --yes")
	c.WaitLeftovers(t, nil)
}

func TestScaleUpAndDownUnderWrites(t *testing.T) {
	c := clustertest.Shared(t)
	before := [][]int32{{1, 2}, {2, 3}, {3, 4}, {4, 5}, {5, 1}}
	topic := c.Topic(t, before)
	c.Fill(t, topic, 200<<10)
	producer, ballast := c.Produce(t, topic), newOperator(t, c.BootstrapFlag())

	ballast.run(0, "scale --rf 3 --yes "+topic)
	grown := requireCopies(t, c, topic, before, 3, 0)
	producer.WaitForMore(t, 20)
	ballast.run(0, "scale --rf 2 --yes "+topic)
	requireCopies(t, c, topic, grown, 2, 0)
	producer.WaitForMore(t, 20)
	producer.Verify(t)
	c.WaitLeftovers(t, nil)
}

func TestElectAfterARestartUnderWrites(t *testing.T) {
	c := clustertest.Shared(t)
	topic := c.Topic(t, spread, "min.insync.replicas=2")
	producer, ballast := c.Produce(t, topic), newOperator(t, c.BootstrapFlag())
	c.Stop(t, 3)
	c.Start(t, 3)
	ballast.run(0, "status --wait 2m")
	c.WaitInSync(t, topic)
	if leader := c.Partitions(t, topic)[2].Leader; leader == 3 {
		t.Fatal("the restart moved no leader, so there is nothing to elect")
	}

	ballast.run(0, "elect --yes")
	clustertest.Eventually(t, "the preferred leaders", func() error {
		for i, p := range c.Partitions(t, topic) {
			if p.Leader != spread[i][0] || !slices.Equal(p.Replicas, spread[i]) {
				return fmt.Errorf("partition %d is on %v, led by %d", i, p.Replicas, p.Leader)
			}
		}
		return nil
	})
	producer.WaitForMore(t, 20)
	producer.Verify(t)
	c.WaitLeftovers(t, nil)
}

func TestGrowingFromOneCopyIsAWriteOutageWithAWayRound(t *testing.T) {
	c := clustertest.Shared(t)
	before := [][]int32{{1}, {2}}
	topic := c.Topic(t, before, "min.insync.replicas=2")
	c.Fill(t, topic, 6<<20)
	producer, ballast := c.Produce(t, topic), newOperator(t, c.BootstrapFlag())

	_, stderr := ballast.run(3, "scale --rf 3 --yes "+topic)
	requireText(t, stderr, "write-outage", "--lower-min-isr", topic)
	requireCopies(t, c, topic, before, 1, 0)

	// The copy cannot end at this rate, so these writes are acknowledged while it is under way.
	job, output := ballast.start("scale --rf 3 --yes --lower-min-isr --throttle 16KiB/s " + topic)
	ballast.await("partitions --moving", topic)
	producer.WaitForMore(t, 50)
	ballast.await("partitions --moving", topic)
	ballast.run(0, "jobs throttle off")
	requireExit(t, job, 0, output)

	requireCopies(t, c, topic, before, 3, 0)
	producer.Verify(t)
	c.WaitLeftovers(t, nil)
	clustertest.Eventually(t, "the min ISR to be back", func() error {
		configs, err := c.Admin(t).DescribeTopicConfigs(context.Background(), topic)
		if err != nil {
			return err
		}
		for _, config := range configs[0].Configs {
			if config.Key == "min.insync.replicas" && config.MaybeValue() == "2" {
				return nil
			}
		}
		return fmt.Errorf("it is not 2")
	})
}

func TestDecommissionResumesAfterKill(t *testing.T) {
	c := clustertest.Shared(t)
	topic := c.Topic(t, spread, "min.insync.replicas=2")
	c.Fill(t, topic, 4<<20)
	producer, ballast := c.Produce(t, topic), newOperator(t, c.BootstrapFlag())

	job, output := ballast.start("decommission 4 --yes --throttle 16KiB/s --max-moves 1")
	ballast.await("partitions --moving", topic)
	if err := job.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	requireExit(t, job, -1, output)
	ballast.await("jobs", "interrupted")
	if len(c.Leftovers(t)) == 0 {
		t.Fatal("no throttle was in place when the driver was killed")
	}

	_, stderr := ballast.run(0, "decommission 4 --yes --throttle off --max-moves 50")
	requireText(t, stderr, "resumes")
	var jobs []struct{ State string }
	if ballast.decode(0, "jobs", &jobs); len(jobs) != 1 || jobs[0].State != "done" {
		t.Errorf("the jobs are %v, want one that is done", jobs)
	}
	requireCopies(t, c, topic, spread, 3, 4)
	producer.Verify(t)
	ballast.run(0, "recommission 4 --yes")
	c.WaitLeftovers(t, nil)
}

func TestStatusCountsAsKafkasTopicTool(t *testing.T) {
	clustertest.RequireReal(t)
	c := clustertest.Shared(t)
	c.Topic(t, spread, "min.insync.replicas=2")
	c.Topic(t, [][]int32{{1, 2}, {2, 3}, {2, 4}, {4, 5}}, "min.insync.replicas=2")
	c.Topic(t, [][]int32{{2}, {3}})
	c.Kill(t, 2)

	var status struct {
		Brokers    struct{ Alive, Down int }
		Partitions map[string]int
	}
	newOperator(t, c.BootstrapFlag()).decode(3, "status", &status)
	if status.Brokers.Alive != 4 || status.Brokers.Down != 1 {
		t.Errorf("the brokers are %+v, want 4 alive and 1 down", status.Brokers)
	}
	theirs, ours := map[string]int{}, map[string]int{}
	for key, filter := range map[string]string{
		"offline": "unavailable", "under_min_isr": "under-min-isr", "at_min_isr": "at-min-isr", "under_replicated": "under-replicated",
	} {
		listing := clustertest.Tool(t, clustertest.TopicsTool, c.BootstrapFlag(), "--describe", "--"+filter+"-partitions")
		theirs[key], ours[key] = strings.Count(listing, "Partition: "), status.Partitions[key]
		if theirs[key] == 0 {
			t.Errorf("no partition is %s, so that count proves nothing", filter)
		}
	}
	if c.ZooKeeper() { // it leaves a dead last replica in the ISR, so the tool has the offline RF 1 partition at min ISR too
		theirs["at_min_isr"] -= theirs["offline"]
	}
	if diff := cmp.Diff(theirs, ours); diff != "" {
		t.Errorf("the counts differ (-topic tool +ballast):\n%s", diff)
	}
}
