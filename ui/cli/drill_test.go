package cli_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster/clustertest"
)

// The drills are short enough to run on every Kafka release that ballast supports. See docs/testing.md.

func TestDrillOfADaysOperations(t *testing.T) {
	useChosenProgram(t)
	const size, rate = 24 << 20, 128 << 10
	c := clustertest.Shared(t)
	before := [][]int32{{1, 4}, {4, 2}, {2, 1}}
	topic := c.Topic(t, before)
	c.Fill(t, topic, size)
	producer, ballast := c.Produce(t, topic), newOperator(t, c.BootstrapFlag())

	copying := throttledCopy{c, topic, before, rate, time.Now()}
	driver, output := ballast.start(fmt.Sprintf("scale --rf 3 --yes --throttle %dB/s %s", rate, topic))
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the scale printed:\n%s", output)
		}
	})
	copying.requireHeld(t)
	c.Stop(t, 1)
	c.Start(t, 1) // a throttled list that Kafka stored but cannot parse ends a broker here
	copying.requireHeld(t)
	ballast.run(0, "jobs throttle off")
	requireExit(t, driver, 0, output)
	grown := requireCopies(t, c, topic, before, 3, 0)
	c.WaitLeftovers(t, nil)

	ballast.run(0, "status --wait 2m")
	c.WaitInSync(t, topic)
	if c.Partitions(t, topic)[0].Leader == 1 {
		t.Fatal("the restart moved no leader, so there is nothing to elect")
	}
	ballast.run(0, "elect --yes")
	clustertest.Eventually(t, "the preferred leaders", func() error {
		if now := c.Partitions(t, topic); slices.ContainsFunc(now, func(p clustertest.Partition) bool { return p.Leader != p.Replicas[0] }) {
			return fmt.Errorf("the partitions are %+v", now)
		}
		return nil
	})

	ballast.run(0, "decommission 4 --yes")
	requireCopies(t, c, topic, grown, 3, 4)
	ballast.run(0, "recommission 4 --yes")
	c.WaitLeftovers(t, nil)
	ballast.run(0, "status --wait 2m")
	producer.WaitForMore(t, 20)
	producer.Verify(t)
}

// throttledCopy is a topic that began to grow new replicas at some time after since.
type throttledCopy struct {
	cluster *clustertest.Cluster
	topic   string
	before  [][]int32
	rate    int64
	since   time.Time
}

// requireHeld watches the copy advance for some seconds, and fails if a broker takes in more than the throttle allows.
// A busy machine can only make the allowance larger.
func (c throttledCopy) requireHeld(t *testing.T) {
	t.Helper()
	// Kafka measures a rate over 11 s, and lets whole fetches pass, of 1 MiB a partition.
	const window, watched = 11 * time.Second, 3 * time.Second
	fetches := int64(2 * len(c.before) << 20)
	first := c.most(t)
	var advanced time.Time
	clustertest.Eventually(t, "the copy to advance", func() error {
		copied, elapsed := c.most(t), time.Since(c.since)
		if allowed := int64((elapsed+window).Seconds())*c.rate + fetches; copied > allowed {
			t.Fatalf("a broker copied %d KiB in %.0f s, where the throttle allows %d KiB", copied>>10, elapsed.Seconds(), allowed>>10)
		}
		if advanced.IsZero() && copied > first {
			advanced = time.Now()
		}
		if advanced.IsZero() || time.Since(advanced) < watched {
			return fmt.Errorf("it is at %d bytes", copied)
		}
		t.Logf("at most %d KiB reached a broker in %.0f s, at %d KiB/s", copied>>10, elapsed.Seconds(), c.rate>>10)
		return nil
	})
}

// most is the largest sum of new replicas on one broker, by the brokers' own log directories.
func (c throttledCopy) most(t *testing.T) (most int64) {
	for _, id := range c.cluster.Running() {
		var sum int64
		for _, dir := range given(c.cluster.Request(id, kmsg.NewPtrDescribeLogDirsRequest()))(t).(*kmsg.DescribeLogDirsResponse).Dirs {
			for _, held := range dir.Topics {
				for _, p := range held.Partitions {
					if held.Topic == c.topic && !slices.Contains(c.before[p.Partition], id) {
						sum += p.Size
					}
				}
			}
		}
		most = max(most, sum)
	}
	return most
}

func TestDrillOfABrokerWithItsOwnMinISR(t *testing.T) {
	if strings.HasPrefix(os.Getenv(clustertest.Variable), "4.") {
		t.Skip("from Kafka 4.1 the cluster's default hides a broker's own value")
	}
	useChosenProgram(t)
	c := clustertest.New(t, clustertest.Options{Brokers: 3, NoELR: true, NodeSettings: map[int32]map[string]string{2: {"min.insync.replicas": "2"}}})
	topic := c.Topic(t, [][]int32{{1, 2}})
	for _, id := range c.Running() {
		ballast := newOperator(t, c.Addr(id))
		ballast.run(3, "whatif --stop 1")
		ballast.run(0, "whatif --stop 2")
	}

	c.Topic(t, [][]int32{{1}}) // old releases give misleading codes for a partition whose only replica is dead
	c.Stop(t, 1)
	clustertest.Eventually(t, "acks=all writes to fail", func() error {
		if len(acceptedWrites(t, c.Bootstrap(), spot{topic, 0})) > 0 {
			return errors.New("one was accepted")
		}
		return nil
	})
	for _, id := range c.Running() {
		var status struct{ Brokers, Partitions map[string]int }
		newOperator(t, c.Addr(id)).decode(3, "status", &status)
		requireSame(t, fmt.Sprintf("brokers down, and partitions offline and under min ISR, through broker %d", id),
			[]int{1, 1, 2}, []int{status.Brokers["down"], status.Partitions["offline"], status.Partitions["under_min_isr"]})
	}
}

func TestDeathsThatMetadataDoesNotShow(t *testing.T) {
	if clustertest.UsesZooKeeper() {
		t.Skip("it needs voters")
	}
	useChosenProgram(t)
	// With so long a session, the crashed broker is listed for the whole test.
	c := clustertest.New(t, clustertest.Options{Brokers: 2, Controllers: 3, Settings: map[string]string{"broker.session.timeout.ms": "3600000"}})
	c.Topic(t, [][]int32{{1, 2}})
	ballast := newOperator(t, c.Addr(1))
	ballast.run(0, "status --wait 2m")

	if c.Real() {
		voter := strconv.Itoa(int(c.KillVoter(t)))
		ballast.await("status -o json", `"healthy": false`)
		status, _ := ballast.run(3, "status")
		audit, _, _ := ballast.try("audit")
		requireText(t, strings.ToLower(status), "controller "+voter)
		requireText(t, strings.ToLower(audit), "controller "+voter)
		c.StartController(t)
		ballast.run(0, "status --wait 2m")
	}

	c.Crash(t, 2)
	stdout, stderr := ballast.run(1, "status --wait 1s")
	requireText(t, strings.ToLower(stdout+stderr), "broker 2")
}
