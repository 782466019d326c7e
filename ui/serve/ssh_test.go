package serve_test

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/crypto/ssh"

	"ballast/actions/job"
	"ballast/ui/console/consoletest"
)

const (
	quick = 100 * time.Millisecond
	never = time.Hour
	ready = "4/4 up"
)

func TestTwentyViewersAddNoLoad(t *testing.T) {
	s := newSite(t, never, false)
	s.connect("bob").sees(ready)
	before := s.brokers.Requests()
	var viewers []*client
	for range 20 {
		viewers = append(viewers, s.connect("bob"))
	}
	for _, viewer := range viewers {
		viewer.sees(ready).press("4")
	}
	for _, viewer := range viewers {
		viewer.sees("orders")
	}
	s.scrape()
	if after := s.brokers.Requests(); len(before) == 0 || !maps.Equal(before, after) {
		t.Errorf("requests went from %v to %v", before, after)
	}
}

func TestUnknownKeyIsRefusedUntilItIsAdded(t *testing.T) {
	s := newSite(t, never, false)
	s.connect("mallory").sees("Permission denied").exits(255)
	s.log.await(t, "unknown key "+ssh.FingerprintSHA256(s.keys["mallory"].PublicKey()))
	s.authorize(s.line("mallory"))
	c := s.connect("mallory").sees(ready).sees("READ-ONLY")
	c.press("q")
	c.exits(0)
}

func TestChangingTheFileEndsOnlyTheSessionsConcerned(t *testing.T) {
	s := newSite(t, never, false)
	s.authorize("operator "+s.line("alice"), s.line("bob"), s.line("mallory"))
	alice, bob, mallory := s.connect("alice").sees(ready), s.connect("bob").sees(ready), s.connect("mallory").sees(ready)
	s.authorize(s.line("alice"), s.line("bob"))
	mallory.exits(1)
	alice.sees("your key was removed, or its role has changed").exits(1)
	s.connect("mallory").exits(255)
	s.connect("alice").sees("READ-ONLY")
	bob.press("4")
	bob.sees("orders")
}

func TestJobSurvivesItsOperatorsDisconnect(t *testing.T) {
	s := newSite(t, quick, false)
	check(t, s.brokers.Slow(4)) // the only target, so that the job cannot end early
	alice := s.connect("alice").sees(ready)
	alice.press(":decommission 3\r")
	alice.sees("check and preview").press("\r")
	alice.sees("enter run").press("\r")
	alice.sees("Decommission broker 3?").press("y")
	latest := func() *job.Status {
		jobs, err := s.session.Jobs(t.Context())
		check(t, err)
		return append(jobs, &job.Status{})[0]
	}
	eventually(t, func() bool { return latest().Partitions.Open == 1 }, alice.plain)
	alice.kill()
	s.log.await(t, ") left")

	status := latest()
	if by := "alice (" + ssh.FingerprintSHA256(s.keys["alice"].PublicKey()) + ")"; status.State != job.Running || status.By != by {
		t.Errorf("after the disconnect the job is %s, by %s", status.State, status.By)
	}
	s.awaitMetrics(`ballast_job_progress_ratio{id="`+status.ID+`",kind="decommission"}`, `ballast_jobs_unfinished{state="running"} 1`)
	check(t, s.brokers.Heal(4))
	eventually(t, func() bool { return latest().State == job.Done }, func() string { return latest().Phase })
}

func TestViewerChangesNothingWithAnyKeyOrCommand(t *testing.T) {
	s := newSite(t, quick, false)
	bob := s.connect("bob").sees(ready)
	for _, keys := range consoletest.Everything(3, "orders") {
		bob.press(keys)
		time.Sleep(5 * time.Millisecond) // a quick typist's pace
	}
	bob.press(":the-end\r")
	bob.sees(`no command "the-end"`).forget()
	// That may have outrun the plans, so once more at the console's own pace, as an operator would start a job.
	bob.press(":decommission 3\r")
	bob.sees("check and preview").press("\r")
	bob.sees("enter run").forget()
	bob.press("\r")
	bob.sees("a viewer's")

	reads := []kmsg.Key{
		kmsg.ApiVersions, kmsg.Metadata, kmsg.ListOffsets, kmsg.DescribeCluster, kmsg.DescribeConfigs, kmsg.DescribeLogDirs,
		kmsg.DescribeQuorum, kmsg.DescribeTopicPartitions, kmsg.ListPartitionReassignments, kmsg.ListGroups,
	}
	for key, count := range s.brokers.Requests() {
		if count > 0 && !slices.Contains(reads, key) {
			t.Errorf("the brokers saw %s", key.Name())
		}
	}
	if jobs, err := s.session.Jobs(t.Context()); err != nil || len(jobs) > 0 {
		t.Errorf("jobs = %v, %v", jobs, err)
	}
	if saved, _ := filepath.Glob("ballast*"); len(saved) > 0 {
		t.Errorf("the viewer saved %v", saved)
	}
}

func TestReadOnlyServerMakesOperatorsViewers(t *testing.T) {
	s := newSite(t, never, true)
	s.connect("alice").sees("READ-ONLY")
	s.log.await(t, "as a viewer")
}

func TestOnlyTheConsoleIsOffered(t *testing.T) {
	s := newSite(t, never, false)
	s.ssh("alice", "xterm", "-tt", "echo hello").sees("runs no commands").exits(1)
	s.ssh("alice", "xterm", "-T").sees("needs a terminal").exits(1)
	s.ssh("alice", "xterm", "-s", "sftp").sees("subsystem request failed").exits(255)
	s.ssh("alice", "xterm", "-W", s.MetricsAddr()).sees("forwarding failed").exits(255)
	s.ssh("alice", "xterm", "-N", "-o", "ExitOnForwardFailure=yes", "-R", "127.0.0.1:0:"+s.MetricsAddr()).sees("forwarding failed").exits(255)
}

func TestEachClientGetsItsOwnColours(t *testing.T) {
	s := newSite(t, never, false)
	const indexed, full = "38;5;", "38;2;"
	for _, terminal := range []struct{ term, variable, want string }{
		{"xterm-256color", "LANG=C.UTF-8", indexed},
		{"xterm-256color", "COLORTERM=truecolor", full},
		{"xterm-256color", "NO_COLOR=1", ""},
		{"vt100", "LANG=C", ""},
	} {
		drawn := s.ssh("bob", terminal.term, "-tt", "-o", "SetEnv="+terminal.variable).sees(ready).String()
		for _, colours := range []string{indexed, full} {
			if strings.Contains(drawn, colours) != (colours == terminal.want) {
				t.Errorf("%+v: wrong about %q", terminal, colours)
			}
		}
	}
}

func TestStoppingTheServerEndsConsoles(t *testing.T) {
	s := newSite(t, never, false)
	bob := s.connect("bob").sees(ready)
	s.stop()
	bob.sees("the server is stopping")
	if !strings.Contains(bob.String(), "\x1b[?1049l") {
		t.Error("the terminal was left on its alternate screen")
	}
}

func TestANewcomerSeesWhatHappenedBeforeTheyConnected(t *testing.T) {
	s := newSite(t, quick, false)
	s.awaitMetrics("ballast_healthy 1")
	check(t, s.brokers.Stop(3))
	s.awaitMetrics("ballast_brokers_down 1")
	newcomer := s.connect("bob").sees("It became unhealthy at")
	newcomer.press("8")
	newcomer.sees("broker 3 stopped")
}
