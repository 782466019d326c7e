package console

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"ballast/actions/job"
	"ballast/cluster"
	"ballast/cluster/profile"
	"ballast/themes"
	"ballast/ui/session"
)

func TestOnlyAYesStartsAJob(t *testing.T) {
	r := newRig(t, healthy(), Options{}).keys("2 j j j d enter enter").shows("Decommission broker 4?", "prod-eu", "[ No ]")
	r.keys("enter enter n enter esc enter")
	r.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("y"), Paste: true})
	if len(r.cluster.started) != 0 {
		t.Fatal("a job started without a yes")
	}
	r.keys("y")
	if len(r.cluster.started) != 1 || !slices.Equal(r.cluster.started[0].Request.Brokers, ids{4}) {
		t.Fatalf("started %+v", r.cluster.started)
	}
}

func TestUncleanElectionNeedsItsNameTyped(t *testing.T) {
	r := newRig(t, outage(), Options{}).keys("5 E enter enter").shows("Run is off: a check refuses this plan")
	r.keys("a enter y enter").shows("That is not it")
	if len(r.cluster.started) != 0 {
		t.Fatal("y started an unclean election")
	}
	if r.keys("backspace orders enter"); len(r.cluster.started) != 1 {
		t.Fatalf("the name did not confirm:\n%s", r.text())
	}
}

func TestRefusalOffersItsWayRound(t *testing.T) {
	s := sample()
	for i := range s.Topic("payments").Partitions {
		p := &s.Topic("payments").Partitions[i]
		p.Replicas, p.ISR = p.Replicas[:1], p.Replicas[:1]
	}
	r := newRig(t, &standIn{reading: readingOf(s)}, Options{}).keys(":scale space payments enter 3 enter")
	r.shows("Refused", "a Lower min ISR during the copy").lacks("--").keys("a").shows("Ready").keys("enter y")
	if len(r.cluster.started) != 1 || len(r.cluster.started[0].Steps.Borrowed) == 0 {
		t.Fatalf("started %+v", r.cluster.started)
	}
}

func TestOldDataTurnsChangesOff(t *testing.T) {
	r := newRig(t, healthy(), Options{}).keys("2 d enter enter").shows("[ No ]")
	r.clock = now.Add(time.Minute)
	r.keys("y").shows("STALE 1m00s", "Nothing was started")
	r.keys("2 d").shows("Decommission is off: what you see is 1m00s old")
	if len(r.cluster.started) != 0 {
		t.Fatal("a job started on old data")
	}
	fresh := sample()
	fresh.TakenAt = r.clock
	r.poll(readingOf(fresh))
	r.lacks("STALE").keys("d").shows("Replace with").lacks("Plan only")
}

func TestReadOnlyShowsPlansButRunsNone(t *testing.T) {
	c := healthy()
	c.readOnly = "--read-only is set"
	r := newRig(t, c, Options{}).keys("2 d").shows("READ-ONLY", "Decommission is off: --read-only is set")
	r.keys("d").shows("Plan only").keys("enter enter enter y").lacks("[ No ]").shows("(enter run)")
	if len(c.started) != 0 {
		t.Fatal("a job started")
	}
}

func TestCursorAndMarksFollowTheirRows(t *testing.T) {
	r := newRig(t, healthy(), Options{}).keys("2 j")
	r.poll(readingOf(withStopped(sample(), 5))) // which puts broker 5 first
	r.keys("d").shows("Brokers 2 ").keys("esc space space")
	r.poll(readingOf(sample()))
	r.keys("o r O d").shows("Brokers 2,3 ")
}

func TestFilters(t *testing.T) {
	for filter, want := range map[string]string{
		"orders":                   "12 of 42",
		"ORDERS space !:1":         "9 of 42",
		"leader=6":                 "14 of 42",
		"replicas=5 space isr<2":   "1 of 42",
		"size>3GiB":                "6 of 42",
		"under-replicated":         "21 of 42",
		"state=ok":                 "21 of 42",
		"partition=orders:1":       "1 of 42",
		"racks=b":                  "42 of 42",
		"colour=red":               `there is no column "colour"`,
		"size>big":                 `"big" is not a number`,
		"nothing-has-this-in-name": "No partition matches",
	} {
		newRig(t, degraded(), Options{}).keys("5 / " + filter + " enter").shows(want).keys("esc").shows("row ")
	}
	newRig(t, degraded(), Options{}).keys(":part space leader=6 enter").shows("14 of 42").keys(":overview space x enter").shows("21 under-replicated")
	newRig(t, degraded(), Options{}).keys("5 f f").shows("[under min ISR 1]", "orders:0").lacks("clickstream")
}

func TestSortPutsTheGreatestFirst(t *testing.T) {
	newRig(t, healthy(), Options{}).keys("4 o s").shows("SIZE↓ STATE › clickstream").keys("O").shows("SIZE↑ STATE › __consumer_offsets")
}

func TestFormsNameWhatIsWrong(t *testing.T) {
	r := newRig(t, healthy(), Options{})
	r.keys("d enter").shows("name a broker").keys("four enter").shows(`"four" is not a broker id`)
	r.keys("4 tab tab tab 0 enter").shows("would never finish").keys("10MB/s enter").shows("at 9.5 MiB/s a broker")
	r.keys("e").shows("10MB/s")
}

func TestJobControl(t *testing.T) {
	r := newRig(t, draining(), Options{}).keys("6 p y t 8MiB/s enter r").shows("Resume is off: the job is running")
	if want := []job.Order{{Paused: cluster.Known(true)}, {Throttle: cluster.Known[int64](8 * mib)}}; !slices.Equal(r.cluster.orders, want) {
		t.Errorf("orders %+v", r.cluster.orders)
	}
	r.ownsJobs = true
	if r.keys("q").shows("Quit while a job runs?").keys("enter"); r.quitted {
		t.Error("quit without a yes")
	}
	if r.keys("q y"); !r.quitted {
		t.Error("did not quit")
	}
}

func TestResumeIsOfferedOnceToThoseWhoMay(t *testing.T) {
	r := newRig(t, interrupted(), Options{}).shows("Resume the job?").keys("y")
	r.poll(r.cluster.reading)
	if r.lacks("Resume the job?"); len(r.cluster.resumed) != 1 {
		t.Errorf("resumed %v", r.cluster.resumed)
	}
	viewer := interrupted()
	viewer.readOnly = "you are a viewer"
	newRig(t, viewer, Options{}).lacks("Resume the job?")
}

func TestCopyAndSave(t *testing.T) {
	t.Chdir(t.TempDir())
	var terminal strings.Builder
	r := newRig(t, healthy(), Options{Files: true, Clipboard: &terminal}).keys("4 /orders enter y ctrl+s enter").shows("Saved 1 row")
	const table = "topic,partitions,rf,min-isr,size,state,lowest-rf,highest-min-isr,min-isr-source,cleanup,retention,written,read\n" +
		"orders,12,3,2,17968398336,ok,3,2,cluster,,,,\n"
	if saved, _ := os.ReadFile("topics.csv"); string(saved) != table {
		t.Errorf("saved %q", saved)
	}
	if terminal.String() != ansi.SetSystemClipboard(strings.ReplaceAll(table, ",", "\t")) {
		t.Errorf("copied %q", terminal.String())
	}
	r.keys("ctrl+s enter").shows("exists")
	r.keys(":snapshot enter enter").shows("Saved a snapshot")
	r.keys("2 d enter x enter").shows("Saved the plan").keys(":apply space reassignment.json enter enter").shows("Ready", "It copies 21 replicas")
}

func TestACopiedCommandNamesItsCluster(t *testing.T) {
	s, err := session.Open(profile.Plaintext("prod", "kafka-1.example:9092"), session.Options{StateDir: t.TempDir()}) // it is never read
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	const flags = " --profile prod -F 'my client.properties'"
	c := healthy()
	c.target = (&Cluster{Session: s, Flags: flags}).target()
	var terminal strings.Builder
	if newRig(t, c, Options{Clipboard: &terminal}).keys("2 d enter y"); terminal.String() != ansi.SetSystemClipboard("ballast decommission 1"+flags) {
		t.Errorf("copied %q", terminal.String())
	}
}

func TestANewTopicIsPreviewedInFull(t *testing.T) {
	newRig(t, healthy(), Options{}).keys("n fresh tab 12 tab 3 enter").shows("fresh with 12 partitions, RF 3 and inherited min ISR")
}

func TestWhatIfSaysThatABrokerIsDownAlready(t *testing.T) {
	newRig(t, degraded(), Options{}).keys("2 w").shows("Broker 5 is down already.")
}

func TestGuestsReachNoFileAndNoOtherCluster(t *testing.T) {
	t.Chdir(t.TempDir())
	r := newRig(t, healthy(), Options{})
	for _, keys := range []string{"2 ctrl+s", ":snapshot enter", ":apply space x enter", ":theme space x enter", "2 d enter x"} {
		r.keys(keys).shows("over SSH")
	}
	for _, keys := range []string{"ctrl+k", ":demo enter", ":cluster space x enter"} {
		r.keys(keys).shows("bound to its cluster")
	}
}

func TestSwitchingClosesTheClusterThatIsLeft(t *testing.T) {
	var closed []string
	r := newRig(t, nil, Options{Clusters: &Clusters{
		Profiles: func() ([]Profile, error) { return []Profile{{Name: "staging"}}, nil },
		OpenProfile: func(_ context.Context, name string) (*Cluster, error) {
			if name == "typo" {
				return nil, errors.New("there is no profile typo")
			}
			s := session.Offline(name, sample())
			return &Cluster{Session: s, Close: func() { s.Close(); closed = append(closed, name) }}, nil
		},
	}})
	// Following a real session never ends, so only the opening is run.
	open := func(cmd tea.Cmd) tea.Cmd {
		_, next := r.Update(cmd())
		return next
	}
	open(r.press(keyOf("enter")))
	open(r.workspace.Do(r.shows("staging").switcher.switchTo("typo")))
	leaving := open(r.workspace.Do(r.shows("staging", "there is no profile typo").switcher.switchTo("prod")))
	leaving().(tea.BatchMsg)[1]()
	if r.shows("prod"); !slices.Equal(closed, []string{"staging"}) {
		t.Errorf("closed %v", closed)
	}
	if r.Close(); !slices.Equal(closed, []string{"staging", "prod"}) {
		t.Errorf("closed %v", closed)
	}
}

type faultLog []string

func (f *faultLog) Do(command string) error {
	*f = append(*f, command)
	return nil
}

func TestFaultMenu(t *testing.T) {
	r := newRig(t, healthy(), Options{}).keys("F").shows("only a demo cluster")
	var done faultLog
	r.open(healthy(), &Cluster{Faults: &done})
	r.keys("F s 3 F r b F a enter F C :fault space slow space 2 enter").shows("embedded cluster")
	if want := []string{"stop 3", "stop-rack b", "add a", "controller none", "slow 2"}; !slices.Equal(done, want) {
		t.Errorf("faults %q", done)
	}
}

func TestLogEndsAreReadOnlyWhileShown(t *testing.T) {
	r := newRig(t, healthy(), Options{}).keys("4 enter enter")
	if !slices.Equal(r.cluster.focus, []string{"clickstream"}) {
		t.Errorf("focus %v", r.cluster.focus)
	}
	if r.keys("1"); len(r.cluster.focus) != 0 {
		t.Errorf("focus %v", r.cluster.focus)
	}
}

func TestTheTerminalsAnswerPicksTheThemeAndPressesNoKey(t *testing.T) {
	r := newRig(t, healthy(), Options{}).keys("2")
	r.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("]"), Alt: true})
	r.keys("11;rgb:fdfd/ f6f6/e3e3 ctrl+g")
	if want := newRig(t, healthy(), Options{Theme: themes.Light()}).keys("2").View(); r.View() != want {
		t.Errorf("not the light Brokers screen:\n%s", r.View())
	}
}

func TestTextFromTheClusterCannotSteerTheTerminal(t *testing.T) {
	s := sample()
	s.Topics[1].Name, s.Brokers[0].Rack, s.Version = "click\x1b]52;c;eA==\x07\nstream", "a\x1b[2J", "4\x1b[2J"
	r := newRig(t, &standIn{reading: readingOf(s)}, Options{})
	for _, tab := range []string{"1", "2", "3", "4", "5", "4 enter"} {
		if view := r.keys(tab).View(); strings.Contains(view, "\x1b]") || strings.Contains(view, "[2J") || strings.Count(view, "\n") != 23 {
			t.Errorf("screen %s: %q", tab, view)
		}
	}
}

func TestAnyKeysOnAnyClusterLeaveAWholeScreen(t *testing.T) {
	presses := []string{"enter", "enter", "enter", "left", "backspace", "4", "orders", ":assess enter", ":whatif enter"}
	for _, group := range Keys() {
		for _, key := range group.Keys {
			presses = append(presses, key.Keys...)
		}
	}
	empty := func() *standIn { return &standIn{reading: readingOf(&cluster.Snapshot{TakenAt: now})} }
	unreachable := func() *standIn {
		c := silent()
		c.reading.Snapshot = nil
		return c
	}
	clusters := []func() *standIn{healthy, degraded, draining, outage, blind, silent, redpanda, empty, unnamedLeaders, failedDisk, deadVoter, throttled}
	rapid.Check(t, func(random *rapid.T) {
		r := newRig(t, rapid.SampledFrom(append(clusters, unreachable)).Draw(random, "cluster")(), Options{})
		r.resize(rapid.IntRange(1, 170).Draw(random, "width"), rapid.IntRange(1, 60).Draw(random, "height"))
		for range 40 {
			if r.keys(rapid.SampledFrom(presses).Draw(random, "key")); rapid.IntRange(0, 15).Draw(random, "poll") == 15 {
				r.poll(rapid.SampledFrom(clusters).Draw(random, "next")().reading)
			}
		}
		if lines := strings.Count(r.View(), "\n") + 1; lines != r.height {
			random.Fatalf("%d lines on a terminal of %d", lines, r.height)
		}
	})
}

func TestTwoKeysSortByAColumnEvenIfItHadNoRoom(t *testing.T) {
	r := newRig(t, degraded(), Options{}).keys("2").lacks("BYTES")
	r.keys("o b").shows("BYTES↓").keys("o b").shows("BYTES↑").keys("o o").lacks("BYTES")
}

func TestPanesFollowTheCursorOnALargeTerminal(t *testing.T) {
	r := newRig(t, degraded(), Options{})
	r.resize(160, 50)
	r.keys("2").shows("Latest events of broker 5", "Largest topics on broker 5").keys("j").shows("If broker 1 stopped", "6 partitions would become under min ISR")
	r.keys("3 j").shows("If rack b stopped", "Latest events of rack b").keys("6").shows("Moves", "Sent to the cluster").keys("7").shows("From a shell")
}
