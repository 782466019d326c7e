package demo

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/clustertest"
	"ballast/cluster/kafka"
	"ballast/cluster/profile"
)

func start(t testing.TB, options Options) *Cluster {
	t.Helper()
	c, err := Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func look(t testing.TB, c *Cluster) *cluster.Snapshot {
	t.Helper()
	client, err := kafka.New(profile.Plaintext("demo", c.Bootstrap()...))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	s, err := client.Read(t.Context(), cluster.Query{Want: cluster.Everything | cluster.Groups})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func prepare(t *testing.T, s *cluster.Snapshot, request actions.Request) *actions.Plan {
	t.Helper()
	plan, err := actions.Prepare(s, actions.History{}, request)
	if err != nil {
		t.Fatal(err)
	}
	if plan.Refused() || plan.Idle() {
		t.Fatalf("%s has nothing to show: %+v", request.CommandLine(), plan.Checks)
	}
	return plan
}

func TestEveryOperationHasSomethingToShow(t *testing.T) {
	c := start(t, Options{})
	s, pace := look(t, c), actions.DefaultPace()
	pace.Throttle = c.Throttle()
	if health := s.Health(); !health.Healthy.Value || health.Partitions.AtMinISR.Value > 0 {
		t.Errorf("a new demo is not calm: %+v", health)
	}
	for _, b := range s.Brokers {
		plan := prepare(t, s, actions.Request{Kind: actions.Decommission, Brokers: []cluster.BrokerID{b.ID}, Pace: pace})
		if took := plan.Preview.Time.Value; took < 20*time.Second || took > time.Minute {
			t.Errorf("draining broker %d would take %v, want 20 to 60 s", b.ID, took)
		}
	}
	prepare(t, s, actions.Request{Kind: actions.Scale, RF: 3, Select: actions.Selection{All: true}, Pace: pace})
	if len(actions.Audit(s, actions.History{})) == 0 {
		t.Error("the audit finds nothing")
	}

	if err := errors.Join(c.Do("stop 2"), c.Do("start 2")); err != nil {
		t.Fatal(err)
	}
	clustertest.Eventually(t, "broker 2 to catch up", func() error {
		if s = look(t, c); !s.Health().Healthy.Value {
			return fmt.Errorf("%+v", s.Health())
		}
		return nil
	})
	prepare(t, s, actions.Request{Kind: actions.Elect, Pace: pace})
}

func TestTheConsumerReadsWhatTheProducerWrites(t *testing.T) {
	client, err := kgo.NewClient(kgo.SeedBrokers(start(t, Options{Nodes: 3}).Bootstrap()...))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	clustertest.Eventually(t, "the group to commit", func() error {
		offsets, err := kadm.NewClient(client).FetchOffsets(t.Context(), consumerGroup)
		if err == nil && len(offsets["orders"]) == 0 {
			err = errors.New("it has no offset")
		}
		return err
	})
}

func TestSmallDemosAreHealthyWithRoomToSpare(t *testing.T) {
	for nodes := 1; nodes < DefaultNodes; nodes++ {
		s := look(t, start(t, Options{Nodes: nodes, Racks: []string{}}))
		if !s.Health().Healthy.Value {
			t.Errorf("%d brokers: %+v", nodes, s.Health())
		}
		for id, load := range s.Loads() {
			if share := s.Broker(id).DiskShare(load); !share.Known || share.Value > 0.5 {
				t.Errorf("%d brokers: the disk of broker %d is at %+v", nodes, id, share)
			}
		}
	}
}

func TestBadOptionsAreToldFromABusyPort(t *testing.T) {
	for name, options := range map[string]Options{
		"too many brokers": {Nodes: 1001},
		"a nameless rack":  {Racks: []string{"a", ""}},
		"unknown setting":  {Settings: map[string]string{"no.such.setting": "1"}},
		"all down":         {Twin: &cluster.Snapshot{Brokers: []cluster.Broker{{ID: 1}}}},
	} {
		if _, err := Start(options); !errors.As(err, new(OptionError)) {
			t.Errorf("%s: got %v, want an OptionError", name, err)
		}
	}
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer busy.Close()
	_, err = Start(Options{Nodes: 1, Port: busy.Addr().(*net.TCPAddr).Port})
	if err == nil || errors.As(err, new(OptionError)) {
		t.Errorf("a busy port gave %v", err)
	}
}

func TestObeyAnswersEveryLine(t *testing.T) {
	c := start(t, Options{Empty: true})
	var script, answers strings.Builder
	var want []string
	for _, step := range [][2]string{
		{"stop 1\r", "ok"}, {"  start   1 ", "ok"}, {"stop-rack b", "ok"}, {"start-rack b", "ok"}, {"slow 3", "ok"}, {"heal 3", "ok"},
		{"wipe 3", "ok"}, {"add c", "ok"}, {"controller none", "ok"}, {"controller 4", "ok"},
		{"stop 99", "error:"}, {"stop", "error:"}, {"stop 1 2", "error:"}, {"stop one", "error:"}, {"stop-rack z", "error:"},
		{"dance", "error:"}, {strings.Repeat("x", 100_000), "error:"}, {"stop 6", "ok"},
	} {
		script.WriteString("\n\n" + step[0])
		want = append(want, step[1])
	}
	c.Obey(strings.NewReader(script.String()), &answers)
	var got []string
	for line := range strings.Lines(answers.String()) {
		got = append(got, strings.Fields(line)[0])
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s\n%s", cmp.Diff(want, got), &answers)
	}
	if s := look(t, c); s.Alive(6) || s.Broker(7).Rack != "c" || s.Controller.Value != 4 {
		t.Errorf("the faults left %+v with controller %v", s.Brokers, s.Controller)
	}
}
