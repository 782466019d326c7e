package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ballast/cluster/clustertest"
)

// jbod is three brokers, each with a small and a large disk.
type jbod struct{ *clustertest.Cluster }

const (
	smallDisk, largeDisk = 0, 1
	mib                  = 1 << 20
)

func (c jbod) path(id int32, disk int) string { return c.LogDirs(id)[disk] }
func (c jbod) name(id int32, disk int) string { return fmt.Sprintf("%d:%s", id, c.path(id, disk)) }

// topicOn creates a topic with every replica on this disk of its broker, and so many bytes in each partition.
func (c jbod) topicOn(t *testing.T, disk, bytes int, assignment ...[]int32) string {
	t.Helper()
	topic := c.Topic(t, assignment)
	for partition, replicas := range assignment {
		for _, id := range replicas {
			clustertest.Eventually(t, "the broker to take the path", func() error {
				if code := c.MoveToDir(t, id, topic, int32(partition), c.path(id, disk)); code != 0 {
					return fmt.Errorf("error code %d", code)
				}
				return nil
			})
			c.WaitPlaced(t, id, topic, int32(partition), c.path(id, disk))
		}
	}
	if bytes > 0 {
		c.Fill(t, topic, bytes)
	}
	return topic
}

func (c jbod) awaitCopy(t *testing.T, id int32, topic string, partitions int) {
	t.Helper()
	clustertest.Eventually(t, "a copy between disks to be under way", func() error {
		for partition := range int32(partitions) {
			if c.Placed(t, id, topic, partition).Copied > 0 {
				return nil
			}
		}
		return os.ErrNotExist
	})
}

func (c jbod) requireAllOn(t *testing.T, id int32, disk int, topic string, partitions int) {
	t.Helper()
	for partition := range int32(partitions) {
		if placed := c.Placed(t, id, topic, partition); placed != (clustertest.Placed{Dir: c.path(id, disk)}) {
			t.Fatalf("partition %d is %+v, want only in %s", partition, placed, c.path(id, disk))
		}
	}
}

func (c jbod) requireCordons(t *testing.T) {
	t.Helper()
	if c.Real() {
		clustertest.RequireRelease(t, "4.3")
	}
}

func reassignmentFile(t *testing.T, topic, rest string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "plan.json")
	if err := os.WriteFile(path, fmt.Appendf(nil, `{"partitions":[{"topic":%q,"partition":0,%s}]}`, topic, rest), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// TestDisks runs on the embedded cluster and on Apache Kafka. The last scenario breaks a disk for good.
func TestDisks(t *testing.T) {
	options := clustertest.Options{Brokers: 3, DirSizes: []int64{16 * mib, 96 * mib}}
	if os.Getenv(clustertest.Variable) != "" {
		clustertest.RequireRelease(t, "3.8")
		options.BrokerSettings = map[string]string{"log.segment.delete.delay.ms": "100"}
	}
	c := jbod{clustertest.New(t, options)}
	t.Run("a copy goes where it fits, or is refused", c.aCopyGoesWhereItFits)
	t.Run("a drain outlasts a kill and a cancel", c.aDrainOutlastsAKillAndACancel)
	t.Run("a cancel gets past someone else's cordon", c.aCancelGetsPastACordon)
	t.Run("a rebalance evens out the disks", c.aRebalanceEvensOutTheDisks)
	t.Run("a replica that lands elsewhere is moved", c.aMisplacedReplicaIsMoved)
	t.Run("a failed disk's replicas are restored", c.aFailedDiskIsRestored)
}

func (c jbod) aCopyGoesWhereItFits(t *testing.T) {
	c.RequireDirSizes(t)
	topic := c.topicOn(t, largeDisk, 24*mib, []int32{1})
	c.topicOn(t, largeDisk, 0, []int32{2}) // so that Kafka would pick the small disk, which has fewer logs
	c.topicOn(t, largeDisk, 62*mib, []int32{3})
	producer, ballast := c.Produce(t, topic), newOperator(t, c.BootstrapFlag())

	// Broker 3's disks would have room if they were added up.
	_, stderr := ballast.run(3, "apply --yes "+reassignmentFile(t, topic, `"replicas":[1,3]`))
	requireText(t, stderr, "disk-room")
	_, stderr = ballast.run(3, "apply --yes "+reassignmentFile(t, topic, fmt.Sprintf(`"replicas":[1,2],"log_dirs":["any",%q]`, c.path(2, smallDisk))))
	requireText(t, stderr, "disk-room")

	ballast.run(0, "scale --rf 2 --yes "+topic)
	c.requireAllOn(t, 2, largeDisk, topic, 1)
	ballast.run(0, "status --wait 1m")
	producer.WaitForMore(t, 20)
	producer.Verify(t)
	c.WaitLeftovers(t, nil)
}

func (c jbod) aDrainOutlastsAKillAndACancel(t *testing.T) {
	c.requireCordons(t)
	topic := c.topicOn(t, smallDisk, 4*mib, []int32{2, 1}, []int32{1, 2})
	producer, ballast := c.Produce(t, topic), newOperator(t, c.BootstrapFlag())
	drain := "disks drain --yes --throttle 64KiB/s " + c.name(2, smallDisk)
	killed := func() {
		job, output := ballast.start(drain)
		c.awaitCopy(t, 2, topic, 2)
		if err := job.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		requireExit(t, job, -1, output)
	}

	killed()
	ballast.run(0, "jobs cancel --yes")
	c.requireAllOn(t, 2, smallDisk, topic, 2)
	c.WaitLeftovers(t, nil)

	killed()
	ballast.run(0, "jobs throttle off")
	stdout, _ := ballast.run(0, "jobs resume --yes")
	requireText(t, stdout, "done", "stays cordoned")
	c.requireAllOn(t, 2, largeDisk, topic, 2)
	c.requireAllOn(t, 1, smallDisk, topic, 2)
	c.WaitLeftovers(t, map[string]string{"broker/2/cordoned.log.dirs": c.path(2, smallDisk)})

	var jobs []struct{ ID string }
	ballast.decode(0, "jobs", &jobs)
	ballast.await("disks drain --dry-run "+c.name(2, smallDisk), "Nothing to do")
	ballast.await("jobs rollback --dry-run "+jobs[0].ID, "Move 2 replicas between disks") // once Kafka has deleted the old logs
	ballast.run(0, "jobs rollback --yes "+jobs[0].ID)
	c.requireAllOn(t, 2, smallDisk, topic, 2)
	producer.WaitForMore(t, 20)
	producer.Verify(t)
	c.WaitLeftovers(t, nil)
}

func (c jbod) aCancelGetsPastACordon(t *testing.T) {
	c.requireCordons(t)
	clustertest.Long(t)
	topic, ballast := c.topicOn(t, smallDisk, 4*mib, []int32{3}), newOperator(t, c.BootstrapFlag())
	ballast.run(0, "configure --yes broker:3 cordoned.log.dirs="+c.path(3, smallDisk))
	job, output := ballast.start("apply --yes --throttle 64KiB/s " + reassignmentFile(t, topic, fmt.Sprintf(`"replicas":[3],"log_dirs":[%q]`, c.path(3, largeDisk))))
	c.awaitCopy(t, 3, topic, 1)
	ballast.run(0, "jobs cancel --yes")
	requireExit(t, job, 1, output)
	c.requireAllOn(t, 3, smallDisk, topic, 1)
	c.WaitLeftovers(t, map[string]string{"broker/3/cordoned.log.dirs": c.path(3, smallDisk)})
	ballast.run(0, "configure --yes broker:3 cordoned.log.dirs=inherit")
	c.WaitLeftovers(t, nil)
}

func (c jbod) aRebalanceEvensOutTheDisks(t *testing.T) {
	clustertest.Long(t)
	c.RequireDirSizes(t)
	topic := c.topicOn(t, smallDisk, mib, slices.Repeat([][]int32{{3}}, 13)...)
	producer, ballast := c.Produce(t, topic), newOperator(t, c.BootstrapFlag())
	ballast.await("audit", "rebalance --disks")
	ballast.run(0, "rebalance --disks --yes")
	clustertest.Eventually(t, "the small disk to be within 2 points of the mean", func() error {
		var disks []struct {
			Total float64 `json:"total_bytes"`
			Used  float64 `json:"used_bytes"`
		}
		ballast.decode(0, "disks --broker 3", &disks)
		if mean := (disks[0].Used + disks[1].Used) / (disks[0].Total + disks[1].Total); disks[0].Used/disks[0].Total > mean+0.02 {
			return fmt.Errorf("they are %+v", disks)
		}
		return nil
	})
	requireCopies(t, c.Cluster, topic, slices.Repeat([][]int32{{3}}, 13), 1, 0)
	producer.Verify(t)
	c.WaitLeftovers(t, nil)
}

func (c jbod) aMisplacedReplicaIsMoved(t *testing.T) {
	clustertest.Long(t)
	topic, ballast := c.topicOn(t, largeDisk, 6*mib, []int32{1}), newOperator(t, c.BootstrapFlag())
	job, output := ballast.start("apply --yes --throttle 64KiB/s " + reassignmentFile(t, topic, fmt.Sprintf(`"replicas":[1,2],"log_dirs":["any",%q]`, c.path(2, largeDisk))))
	c.WaitPlaced(t, 2, topic, 0, c.path(2, largeDisk))
	ballast.run(0, "jobs pause")
	if err := job.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	requireExit(t, job, -1, output)
	ballast.run(0, "configure --yes broker:2 replica.alter.log.dirs.io.max.bytes.per.second=inherit")
	c.MoveToDir(t, 2, topic, 0, c.path(2, smallDisk))
	c.WaitPlaced(t, 2, topic, 0, c.path(2, smallDisk))

	ballast.run(0, "jobs throttle off")
	ballast.run(0, "jobs resume --yes")
	c.requireAllOn(t, 2, largeDisk, topic, 1)
	c.WaitLeftovers(t, nil)
}

func TestADrainLeavesADiskAloneOnceItIsReplaced(t *testing.T) {
	c := jbod{clustertest.Embedded(t, clustertest.Options{Brokers: 3, LogDirs: 2})}
	topic, ballast := c.topicOn(t, 0, mib, []int32{2, 1}), newOperator(t, c.BootstrapFlag())
	path := c.FailLogDir(t, 1, topic, 0)
	job, output := ballast.start("disks drain --yes --throttle 16KiB/s 1:" + path)
	ballast.await("partitions --moving", topic)
	c.Stop(t, 1)
	c.Start(t, 1)
	fresh := c.topicOn(t, 0, 0, []int32{1})
	ballast.run(0, "jobs throttle off")
	requireExit(t, job, 0, output)
	c.requireAllOn(t, 1, 0, fresh, 1)
}

func (c jbod) aFailedDiskIsRestored(t *testing.T) {
	lost := c.topicOn(t, smallDisk, mib, []int32{1, 2}, []int32{3, 1})
	kept := c.topicOn(t, largeDisk, mib, []int32{1, 2})
	producer, ballast := c.Produce(t, lost, kept), newOperator(t, c.BootstrapFlag())
	path := c.FailLogDir(t, 1, lost, 0)
	ballast.await("status", lost+":1")
	stdout, _ := ballast.run(3, "status")
	requireText(t, strings.Join(strings.Fields(stdout), ""), path)
	ballast.await("disks", "2 lost")

	stdout, _ = ballast.run(0, "disks drain --yes 1:"+path)
	requireText(t, stdout, "done", "Replace the disk")
	requireCopies(t, c.Cluster, lost, [][]int32{{1, 2}, {3, 1}}, 2, 1)
	c.WaitInSync(t, lost)
	if got := c.Partitions(t, kept)[0].Replicas; !slices.Equal(got, []int32{1, 2}) {
		t.Errorf("the replicas of a partition that lost none are now %v", got)
	}
	c.WaitLeftovers(t, nil)

	stdout, stderr := ballast.run(0, "decommission 1 --yes")
	requireText(t, strings.Join(strings.Fields(stdout+stderr), " "), "counts as empty once no partition names it")
	requireCopies(t, c.Cluster, kept, [][]int32{{1, 2}}, 2, 1)
	producer.WaitForMore(t, 20)
	producer.Verify(t)
}
