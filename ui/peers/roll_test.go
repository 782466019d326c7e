package peers

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"ballast/cluster/clustertest"
)

// shellLoop is how a cluster is rolled without `ballast restart`: one broker at a time, each once it is safe.
const shellLoop = `set -e
for BROKER_ID in 1 2 3 4 5 6; do
  "$BALLAST" whatif --stop $BROKER_ID
  (%s)
  "$BALLAST" status --wait 10m
done
"$BALLAST" elect --yes`

// BenchmarkRoll restarts six brokers in three racks twice, whatever b.N is: with the shell loop, and a rack at a time.
// Neither settles, since the loop cannot.
func BenchmarkRoll(b *testing.B) {
	clustertest.RequireReal(b)
	binary := build(b)
	c := clustertest.New(b, clustertest.Options{Brokers: 6})
	var assignment [][]int32
	for i := range int32(24) {
		assignment = append(assignment, []int32{i%6 + 1, (i+1)%6 + 1, (i+2)%6 + 1})
	}
	topic := c.Topic(b, assignment, "min.insync.replicas=2")
	restart := c.Shell(b, func(id int32) error { return c.Bounce(id, false) })

	measure := func(name string, command *exec.Cmd) time.Duration {
		command.Env = append(os.Environ(), "BALLAST="+binary, "BALLAST_BOOTSTRAP_SERVER="+c.BootstrapFlag(), "XDG_STATE_HOME="+b.TempDir())
		c.WaitInSync(b, topic)
		producer, canary, began := c.Produce(b, topic), c.Canary(b, topic), time.Now()
		output, err := command.CombinedOutput()
		took, met := time.Since(began), canary.Stop()
		if err != nil {
			b.Fatalf("%s: %v\n%s", name, err, output)
		}
		lost := producer.Lost(b)
		fmt.Printf("%s: %.1f s; %d writes, errors %v, worst latency %s, %d records lost\n", name, took.Seconds(), met.Acked, met.Errors, met.Worst.Round(time.Millisecond), lost)
		if lost > 0 {
			b.Errorf("%s: %d acknowledged records were not read back", name, lost)
		}
		return took
	}
	loop := measure("shell loop", exec.Command("sh", "-c", fmt.Sprintf(shellLoop, restart)))
	byRack := measure("restart --by rack", exec.Command(binary, "restart", "--all", "--by", "rack", "--settle", "0s", "--yes", "--exec", restart))
	atMost(b, "by-rack/loop", over(byRack, loop), 0.6)
}
