package cli_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ballast/actions/job"
	"ballast/cluster/clustertest"
)

// rolling is a cluster of its own, since a roll looks at every topic, with an operator whose command restarts its nodes.
type rolling struct {
	*clustertest.Cluster
	operator
	topic  string
	before []clustertest.Partition

	mu     sync.Mutex
	calls  []int32
	script func(id int32) error
}

func newRolling(t *testing.T, options clustertest.Options) *rolling {
	if os.Getenv(clustertest.Variable) == "" { // two real clusters at once would starve each other
		t.Parallel()
	}
	r := &rolling{Cluster: clustertest.New(t, options)}
	var assignment [][]int32
	for i, n := int32(0), int32(len(r.IDs())); i < 2*n; i++ {
		assignment = append(assignment, []int32{i%n + 1, (i+1)%n + 1, (i+2)%n + 1})
	}
	r.topic, r.operator = r.Topic(t, assignment, "min.insync.replicas=2"), newOperator(t, r.BootstrapFlag())
	r.before = r.Partitions(t, r.topic)
	r.commandDoes(r.bounce)
	r.env = append(r.env, "BALLAST_INTERVAL=500ms", "BALLAST_EXEC="+r.Shell(t, func(id int32) error {
		r.mu.Lock()
		r.calls = append(r.calls, id)
		script := r.script
		r.mu.Unlock()
		return script(id)
	}))
	return r
}

func (r *rolling) bounce(id int32) error { return r.Bounce(id, false) }

func (r *rolling) commandDoes(script func(id int32) error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.script, r.calls = script, nil
}

func (r *rolling) called() []int32 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.calls)
}

// roll runs a restart to its end, and returns the evidence for each node.
func (r *rolling) roll(flags string) map[int32]string {
	r.t.Helper()
	var result struct{ Job job.Status }
	// A roll of many nodes outlasts the limit that other commands have, and each node has its own patience.
	command := exec.CommandContext(r.t.Context(), "ballast", strings.Fields("restart --yes --settle 0s --patience 3m -o json "+flags)...)
	command.Env = r.env
	if err := json.Unmarshal([]byte(given(clustertest.Output(command))(r.t)), &result); err != nil {
		r.t.Fatal(err)
	}
	evidence := map[int32]string{}
	for _, n := range result.Job.Nodes {
		evidence[int32(n.ID)] = n.Evidence
	}
	r.t.Logf("restart %s took %s", flags, result.Job.Ended.Sub(result.Job.Started))
	r.requireAsItBegan()
	return evidence
}

func (r *rolling) requireAsItBegan() {
	r.t.Helper()
	for i, p := range r.Partitions(r.t, r.topic) {
		if was := r.before[i]; p.Leader != was.Leader || !slices.Equal(p.Replicas, was.Replicas) {
			r.t.Errorf("partition %d is %+v, and was %+v", i, p, was)
		}
	}
}

// underWrites rolls all brokers while acks=all writes go on, none of which may be refused or lost.
func (r *rolling) underWrites(flags string) map[int32]string {
	r.t.Helper()
	producer, canary := r.Produce(r.t, r.topic), r.Canary(r.t, r.topic)
	evidence := r.roll(flags)
	met := canary.Stop()
	if r.t.Logf("the canary met %+v", met); met.NotEnoughReplicas() > 0 || met.Acked == 0 {
		r.t.Error("writes were refused for want of replicas, or none was made")
	}
	producer.WaitForMore(r.t, 20)
	producer.Verify(r.t)
	if calls := r.called(); len(calls) != len(evidence) {
		r.t.Errorf("the command ran for %v, and the job has %v", calls, evidence)
	}
	for id, how := range evidence {
		if slices.Contains(r.IDs(), id) && how != "marker" {
			r.t.Errorf("the evidence for broker %d is %q", id, how)
		}
	}
	return evidence
}

func TestRestartOfOneBrokerUnderWrites(t *testing.T) {
	r := newRolling(t, clustertest.Options{Brokers: 3})
	if evidence := r.underWrites("2"); len(evidence) != 1 {
		t.Errorf("the job has %v", evidence)
	}
}

func TestRollByRack(t *testing.T) {
	clustertest.Long(t)
	r := newRolling(t, clustertest.Options{Brokers: 6, Controllers: 3})
	meet := map[string]chan struct{}{"a": make(chan struct{}), "b": make(chan struct{}), "c": make(chan struct{})}
	r.commandDoes(func(id int32) error {
		select {
		case meet[r.Rack(id)] <- struct{}{}:
		case <-meet[r.Rack(id)]:
		case <-time.After(time.Minute):
			return errors.New("the command for the rack's other broker does not run at the same time")
		}
		return r.bounce(id)
	})
	r.underWrites("--all --by rack")
	for turn := range slices.Chunk(r.called(), 2) {
		if len(turn) != 2 || r.Rack(turn[0]) != r.Rack(turn[1]) {
			t.Errorf("the command ran in the order %v", r.called())
		}
	}
}

func TestRollByBrokerWithDedicatedControllers(t *testing.T) {
	clustertest.RequireReal(t)
	clustertest.Long(t)
	r := newRolling(t, clustertest.Options{Brokers: 3, Controllers: 3})
	active := r.Controller(t)
	evidence := r.underWrites("--all --controllers")
	if calls := r.called(); calls[len(calls)-1] != active {
		t.Errorf("the command ran in the order %v, and the controller was %d", calls, active)
	}
	if !r.ZooKeeper() && !reflect.DeepEqual(evidence, map[int32]string{1: "marker", 2: "marker", 3: "marker", 100: "absence", 101: "absence", 102: "absence"}) {
		t.Errorf("the evidence is %v", evidence)
	}
}

func TestRollOfCombinedNodes(t *testing.T) {
	clustertest.RequireReal(t)
	clustertest.Long(t)
	r := newRolling(t, clustertest.Options{Brokers: 3, Controllers: 3, Combined: true})
	active := r.Controller(t)
	r.underWrites("--all")
	if calls := r.called(); len(calls) != 3 || calls[2] != active {
		t.Errorf("the command ran in the order %v, and the controller was %d", calls, active)
	}
}

func TestEachKindOfRestartIsToldApart(t *testing.T) {
	clustertest.RequireReal(t)
	clustertest.Long(t)
	r := newRolling(t, clustertest.Options{Brokers: 3})
	stops := func(script func(int32) error, cause string) {
		t.Helper()
		r.commandDoes(script)
		_, stderr := r.run(1, "restart 2 --yes --settle 0s --patience 3m")
		requireText(t, strings.Join(strings.Fields(stderr), " "), cause)
		r.requireAsItBegan()
	}
	stops(func(int32) error { return nil }, "it restarted nothing: the broker is still the same process")
	stops(r.Freeze, "it was frozen or cut off, and not restarted")
	for _, kill := range []bool{true, false} {
		r.commandDoes(func(id int32) error { return r.Bounce(id, kill) })
		if evidence := r.roll("2"); evidence[2] != "marker" || len(r.called()) != 1 {
			t.Errorf("with kill %t, the evidence is %v after the calls %v", kill, evidence, r.called())
		}
	}
}

func TestARollWaitsForABrokerThatDies(t *testing.T) {
	clustertest.Long(t)
	r := newRolling(t, clustertest.Options{Brokers: 4, Racks: []string{"a", "b", "c", "d"}})
	settle := "2s" // the time in which to kill a broker before the second turn
	if r.Real() {
		settle = "10s"
	}
	driver, output := r.start("restart 2,3 --yes --settle " + settle)
	r.await("jobs show -o json", `"stage": "recovering"`)
	r.Kill(t, 4)
	output.await(t, "broker 4 is down, and this job did not stop it")
	if calls := r.called(); len(calls) != 1 {
		t.Fatalf("the command ran for %v", calls)
	}
	r.Start(t, 4)
	requireExit(t, driver, 0, output)
}

func TestAKilledRollRestartsNobodyTwice(t *testing.T) {
	clustertest.Long(t)
	r := newRolling(t, clustertest.Options{Brokers: 3})
	goOn := make(chan struct{})
	release := sync.OnceFunc(func() { close(goOn) })
	defer release()
	r.commandDoes(func(id int32) error {
		<-goOn
		return r.bounce(id)
	})
	driver, output := r.start("restart 2 --yes --settle 0s --patience 3m")
	clustertest.Eventually(t, "the command to run", func() error {
		if len(r.called()) == 0 {
			return fmt.Errorf("the job has printed:\n%s", output)
		}
		return nil
	})
	r.Stop(t, 2)
	r.await("status", "broker 2 is restarting")
	note := "down, and not in contact"
	if r.ZooKeeper() {
		note = "it is down or recovering its logs"
	}
	r.await("jobs show -o json", `"note": "`+note) // the driver has seen it too
	if err := errors.Join(driver.Process.Kill(), errors.Unwrap(driver.Wait())); err != nil {
		t.Fatal(err)
	}
	r.await("status", "1 broker down")
	release()
	if evidence := r.roll("2"); evidence[2] != "marker" || len(r.called()) != 1 {
		t.Errorf("the evidence is %v after the calls %v", evidence, r.called())
	}
}
