package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"ballast/cluster"
	"ballast/cluster/clustertest"
)

// team is operators of one cluster, who have no directory in common.
type team struct {
	*clustertest.Cluster
	t     *testing.T
	login func() operator
	// upset strikes when await returns, which is at the worst moment of a scenario. It returns how to mend what it did.
	upset func(await func()) (mend func())
}

func newTeam(t *testing.T, c *clustertest.Cluster) *team {
	m := &team{Cluster: c, t: t, upset: func(func()) func() { return func() {} }}
	m.login = func() operator { return newOperator(m.t, c.BootstrapFlag()) }
	return m
}

func (m *team) file(content string) string {
	path := filepath.Join(m.t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		m.t.Fatal(err)
	}
	return path
}

func (m *team) assignment(topic, replicas string) string {
	return m.file(fmt.Sprintf(`{"version":1,"partitions":[{"topic":%q,"partition":0,"replicas":[%s]}]}`, topic, replicas))
}

// race has two operators start the same move at once. Exactly one must run it. It returns in how many rounds the other
// had passed all of its checks too, and lost at the lock itself.
func (m *team) race(rounds int, upsetEvery int) (byLock int) {
	topic, rivals := m.Topic(m.t, [][]int32{{1}}), []operator{m.login(), m.login()}
	for round := range rounds {
		line := "apply --yes -o json " + m.assignment(topic, []string{"2", "1"}[round%2])
		a, b := rivals[0].enter(line), rivals[1].enter(line)
		mend := func() {}
		if round%upsetEvery == upsetEvery-1 {
			mend = m.upset(func() {
				awaitPreview(a, b)
				time.Sleep(time.Duration(round/upsetEvery) * 15 * time.Millisecond) // each kill meets a later message
			})
		}
		if ranA, ranB := a.ran(m.t), b.ran(m.t); ranA == ranB {
			m.t.Fatalf("round %d, both ran: %t\n%s\n%s", round, ranA, a, b)
		}
		if a.lostAtTheLock() || b.lostAtTheLock() {
			byLock++
		}
		mend()
		requireCopies(m.t, m.Cluster, topic, [][]int32{{int32(1 + round%2)}}, 1, int32(1+round%2))
	}
	m.t.Logf("exactly one ran in %d rounds; in %d the other lost at the lock", rounds, byLock)
	m.DeleteTopic(m.t, topic)
	return byLock
}

// raceForTheLock fails unless the lock itself has decided a round. That takes timing, so it races on if need be.
func (m *team) raceForTheLock(rounds, upsetEvery int) {
	const tries = 4
	for range tries {
		if m.race(rounds, upsetEvery) > 0 {
			return
		}
	}
	m.t.Fatalf("the checks decided all %d rounds, so the lock was never contested", tries*rounds)
}

// entrant is one process in a race.
type entrant struct {
	stdout, stderr transcript
	code           int
	ended          chan struct{}
}

func (o operator) enter(line string) *entrant {
	e, command := &entrant{ended: make(chan struct{})}, o.command(line)
	command.Stdout, command.Stderr = &e.stdout, &e.stderr
	if err := command.Start(); err != nil {
		o.t.Fatal(err)
	}
	go func() {
		defer close(e.ended)
		_ = command.Wait()
		e.code = command.ProcessState.ExitCode()
	}()
	return e
}

func (e *entrant) String() string { return fmt.Sprintf("exit %d\n%s%s", e.code, &e.stdout, &e.stderr) }

func (e *entrant) previewed() bool { return strings.HasPrefix(e.stderr.String(), "Reassign") }

func (e *entrant) lostAtTheLock() bool {
	return e.code == 3 && e.stdout.String() == "" && e.previewed()
}

// ran waits for the process to end.
func (e *entrant) ran(t *testing.T) bool {
	<-e.ended
	var result struct{ Outcome string }
	_ = json.Unmarshal([]byte(e.stdout.String()), &result) // one that loses at the lock prints nothing
	ran := result.Outcome == "ran"
	if ran && e.code != 0 || !ran && e.code != 3 && result.Outcome != "nothing-to-do" {
		t.Errorf("a rival ends with %s", e)
	}
	return ran
}

// awaitPreview returns once either is about to ask for the lock, or the first has ended without that.
func awaitPreview(a, b *entrant) {
	for !a.previewed() && !b.previewed() {
		select {
		case <-a.ended:
			return
		case <-time.After(time.Millisecond):
		}
	}
}

// awaitClaim returns as soon as the topic has a new claim, which its sender has yet to follow with a first write.
func (m *team) awaitClaim(output *transcript) {
	client, err := kgo.NewClient(kgo.SeedBrokers(strings.Split(m.BootstrapFlag(), ",")...),
		kgo.ConsumeTopics(cluster.JournalTopic), kgo.ConsumeResetOffset(kgo.NewOffset().AtEnd()))
	if err != nil {
		m.t.Fatal(err)
	}
	defer func() { go client.Close() }() // the moment would pass meanwhile
	ctx, cancel := context.WithTimeout(m.t.Context(), 2*time.Minute)
	defer cancel()
	claims := func(r *kgo.Record) bool { return bytes.Contains(r.Value, []byte(`"claim":`)) }
	for !slices.ContainsFunc(client.PollFetches(ctx).Records(), claims) {
		if ctx.Err() != nil {
			m.t.Fatalf("the job is not claimed:\n%s", output)
		}
	}
}

// slowDecommission starts to drain broker 1 into broker 2, beside an operator's own throttles.
func (m *team) slowDecommission(by operator) (topic string, own map[string]string, process *exec.Cmd, output *transcript) {
	topic = m.Topic(m.t, slices.Repeat([][]int32{{1}}, 4), cluster.LeaderThrottledKey+"=0:1,3:7")
	m.Fill(m.t, topic, 3<<20)
	by.run(0, "configure --yes broker:1 "+cluster.LeaderRateKey+"=77000000")
	own = map[string]string{"broker/1/" + cluster.LeaderRateKey: "77000000", "topic/" + topic + "/" + cluster.LeaderThrottledKey: "0:1,3:7"}
	m.WaitLeftovers(m.t, own)
	process, output = by.start("decommission 1 --replace-with 2 --yes --throttle 50KiB/s --max-moves 1 --reason CHG-7")
	m.login().await("jobs show", "reassign "+topic)
	return topic, own, process, output
}

// finishFromElsewhere takes the job over, and then rolls it back.
func (m *team) finishFromElsewhere(topic string, own map[string]string) {
	other := m.login()
	process, output := other.start("jobs resume --throttle 20MiB/s")
	mend := m.upset(func() { m.awaitClaim(output) })
	requireExit(m.t, process, 0, output)
	mend()
	requireCopies(m.t, m.Cluster, topic, slices.Repeat([][]int32{{1}}, 4), 1, 1)
	clustertest.Eventually(m.t, "the operator's own throttles", func() error {
		left := m.Leftovers(m.t)
		if delete(left, "broker/1/"+cluster.CordonKey); fmt.Sprint(left) != fmt.Sprint(own) {
			return fmt.Errorf("they are %v", left)
		}
		return nil
	})
	var jobs []struct{ ID, Reason string }
	third := m.login()
	if third.decode(0, "jobs", &jobs); jobs[0].Reason != "CHG-7" {
		m.t.Fatalf("the jobs are %v", jobs)
	}
	third.run(0, "jobs rollback --yes --throttle off "+jobs[0].ID)
	m.WaitLeftovers(m.t, own)
}

func (m *team) tidy(topic string) {
	m.login().run(0, "configure --yes broker:1 "+cluster.LeaderRateKey+"=inherit")
	m.DeleteTopic(m.t, topic)
}

func (m *team) loseTheBastion() {
	lost, dir := m.login(), m.t.TempDir()
	lost.env = append(lost.env, "BALLAST_STATE_DIR="+dir)
	topic, own, process, _ := m.slowDecommission(lost)
	_ = process.Process.Kill()
	_ = process.Wait()
	if err := os.RemoveAll(dir); err != nil {
		m.t.Fatal(err)
	}
	m.finishFromElsewhere(topic, own)
	m.tidy(topic)
}

// freezeTheHolder wakes it on a cluster where all of its moves are to be made again.
func (m *team) freezeTheHolder() {
	topic, own, process, output := m.slowDecommission(m.login())
	_ = process.Process.Signal(syscall.SIGSTOP)
	m.finishFromElsewhere(topic, own)
	before := fmt.Sprint(m.Partitions(m.t, topic), m.Leftovers(m.t))
	_ = process.Process.Signal(syscall.SIGCONT)
	requireExit(m.t, process, 1, output)
	requireText(m.t, output.String(), "another process has taken it over")
	if after := fmt.Sprint(m.Partitions(m.t, topic), m.Leftovers(m.t)); after != before {
		m.t.Fatalf("the old holder has changed %s to %s", before, after)
	}
	m.tidy(topic)
}

func TestSharedJobs(t *testing.T) {
	m := newTeam(t, clustertest.Shared(t))
	t.Cleanup(func() { m.DeleteTopic(t, cluster.JournalTopic) })
	first := m.login()
	first.run(0, "jobs share --yes")
	m.race(2, 1)

	topic := m.Topic(t, [][]int32{{1, 2}})
	m.Fill(t, topic, 2<<20)
	process, output := first.start("scale --rf 3 --yes --throttle 10KiB/s --reason CHG-7 " + topic)
	viewer := m.login()
	viewer.await("jobs show --read-only", "reassign "+topic)
	viewer.run(3, "jobs pause --read-only")
	viewer.run(3, "jobs unshare --yes")
	_ = process.Process.Signal(os.Interrupt)
	requireExit(t, process, 1, output)

	second := m.login()
	second.run(0, "jobs resume --throttle off")
	m.WaitLeftovers(t, nil)
	second.run(0, "jobs unshare --yes")
	stdout, _ := second.run(0, "jobs")
	requireText(t, stdout, "CHG-7", "Reassign 1 partition", "Stop sharing")
}

// longTeam has four brokers. The lock is on the last two, and the scenarios move data between the first two.
func longTeam(t *testing.T, options clustertest.Options) *team {
	clustertest.RequireReal(t) // the tests of package job take jobs over on the embedded cluster, where 30 s pass at once
	clustertest.Long(t)
	options.Brokers = 4
	return newTeam(t, clustertest.New(t, options))
}

func (m *team) share() {
	m.login().run(0, "jobs share --yes")
	m.login().run(0, "apply --yes "+m.assignment(cluster.JournalTopic, "3,4"))
}

func (m *team) scenarios(rounds, upsetEvery int) {
	for _, scenario := range []struct {
		name string
		run  func()
	}{{"race", func() { m.raceForTheLock(rounds, upsetEvery) }}, {"lost", m.loseTheBastion}, {"frozen", m.freezeTheHolder}} {
		outer := m.t
		m.t.Run(scenario.name, func(t *testing.T) {
			m.t = t
			defer func() { m.t = outer }()
			scenario.run()
		})
	}
}

func TestSharedLock(t *testing.T) {
	m := longTeam(t, clustertest.Options{})
	m.share()
	m.scenarios(50, 1)
}

func TestSharedLockWhileItsLeaderIsKilled(t *testing.T) {
	m := longTeam(t, clustertest.Options{})
	m.upset = func(await func()) func() {
		leader := m.Partitions(m.t, cluster.JournalTopic)[0].Leader
		await()
		m.Crash(m.t, leader)
		return func() {
			m.Start(m.t, leader)
			m.WaitInSync(m.t, cluster.JournalTopic)
		}
	}
	m.share()
	m.scenarios(50, 10)
}

func TestSharedLockOutlivesItsBrokers(t *testing.T) {
	m := longTeam(t, clustertest.Options{})
	m.share()
	m.login().run(0, "decommission 3,4 --yes")
	m.Stop(t, 3)
	m.Stop(t, 4)
	m.race(2, 1)
}

// TestSharedLockWithTheDocumentedACLs gives an operator what docs/connecting.md lists, and no more.
func TestSharedLockWithTheDocumentedACLs(t *testing.T) {
	authorizer := "org.apache.kafka.metadata.authorizer.StandardAuthorizer"
	if clustertest.UsesZooKeeper() {
		authorizer = "kafka.security.authorizer.AclAuthorizer"
	}
	m := longTeam(t, clustertest.Options{
		Settings:  map[string]string{"authorizer.class.name": authorizer, "super.users": "User:ANONYMOUS"},
		Listeners: []clustertest.Listener{{Name: "PLAIN", Protocol: "SASL_PLAINTEXT"}},
		BrokerSettings: map[string]string{
			"listener.name.plain.sasl.enabled.mechanisms": "PLAIN",
			"listener.name.plain.plain.sasl.jaas.config": "org.apache.kafka.common.security.plain.PlainLoginModule required " +
				`user_ops="test" user_blind="test" user_reader="test";`,
		},
	})
	as := func(user string) operator {
		o := newOperator(m.t, m.ListenerAddr("PLAIN", 1)+","+m.ListenerAddr("PLAIN", 2))
		config := m.file("security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.username=" + user + "\nsasl.password=test\n")
		o.env = append(o.env, "BALLAST_COMMAND_CONFIG="+config)
		return o
	}
	allow := func(user string, resource *kadm.ACLBuilder, pattern kadm.ACLPattern, operations ...kadm.ACLOperation) {
		if _, err := m.Admin(t).CreateACLs(t.Context(), resource.ResourcePatternType(pattern).Allow("User:"+user).Operations(operations...)); err != nil {
			t.Fatal(err)
		}
	}
	for _, user := range []string{"ops", "blind", "reader"} {
		allow(user, kadm.NewACLs().Clusters(), kadm.ACLPatternLiteral, kadm.OpDescribe, kadm.OpDescribeConfigs, kadm.OpAlter, kadm.OpAlterConfigs)
	}
	onTopics := []kadm.ACLOperation{kadm.OpDescribe, kadm.OpDescribeConfigs, kadm.OpAlterConfigs}
	allow("blind", kadm.NewACLs().Topics("sharedlock"), kadm.ACLPatternPrefixed, onTopics...)
	allow("reader", kadm.NewACLs().Topics("*"), kadm.ACLPatternLiteral, onTopics...)
	allow("ops", kadm.NewACLs().Topics("*"), kadm.ACLPatternLiteral, onTopics...)

	// A user who may not even see the topic works as ever, until it exists.
	topic := m.Topic(t, [][]int32{{1}})
	as("blind").run(0, "apply --yes "+m.assignment(topic, "2"))
	allow("ops", kadm.NewACLs().Topics(cluster.JournalTopic), kadm.ACLPatternLiteral, kadm.OpCreate, kadm.OpRead, kadm.OpWrite, kadm.OpDelete)
	m.DeleteTopic(t, m.Topic(t, [][]int32{{1}, {2}, {3}, {4}})) // once every broker serves it, each has the ACLs from before it
	m.login = func() operator { return as("ops") }
	m.share()
	denied := func(user, acl string) {
		stdout, stderr := as(user).run(1, "apply --yes "+m.assignment(topic, "1"))
		requireText(t, stdout+stderr, cluster.JournalTopic, "the ACL "+acl+" on Topic")
	}
	denied("blind", "Describe")
	denied("reader", "Read")
	allow("reader", kadm.NewACLs().Topics(cluster.JournalTopic), kadm.ACLPatternLiteral, kadm.OpRead)
	as("reader").await("jobs", "Reassign 1 partition")
	denied("reader", "Write")
	requireCopies(t, m.Cluster, topic, [][]int32{{2}}, 1, 1)
	m.DeleteTopic(t, topic)

	m.scenarios(50, 1)
	m.login().run(0, "jobs unshare --yes")
}
