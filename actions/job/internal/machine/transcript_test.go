package machine_test

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ballast/actions"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/machine"
	"ballast/cluster"
)

var update = flag.Bool("update", false, "rewrite the transcripts in testdata")

// move starts a job that reassigns the first partitions of topic t.
func (s *sim) move(pace actions.Pace, to ...ids) *process {
	r := actions.Request{Kind: actions.Apply, Pace: pace, LowerMinISR: true}
	for n, replicas := range to {
		r.Assignments = append(r.Assignments, cluster.Assignment{PartitionID: cluster.PartitionID{Topic: "t", Partition: int32(n)}, Replicas: replicas})
	}
	return s.begin(r, nil)
}

func (s *sim) event(what string, do func()) {
	s.note("** %s", what)
	do()
}

var (
	unthrottled = actions.Pace{MaxMoves: 1, MaxMovesPerBroker: 1}
	throttled   = actions.Pace{Throttle: 4 * mib, MaxMoves: 1, MaxMovesPerBroker: 1}
)

// scenarios each have a transcript in testdata: what happened (**), what the machine recorded, and what it sent (->).
var scenarios = map[string]func(*sim){
	"decommission": func(s *sim) {
		s.create("t", 4*mib, ids{4, 1})
		s.begin(actions.Request{Kind: actions.Decommission, Brokers: ids{4}, Pace: throttled}, nil)
	},
	"lost-answer-to-a-move": func(s *sim) {
		s.create("t", 4*mib, ids{1, 2})
		s.move(unthrottled, ids{1, 3})
		s.loseNextAnswer = true
	},
	"lost-answer-to-a-create": func(s *sim) {
		s.begin(actions.Request{Kind: actions.CreateTopic, NewTopic: cluster.NewTopic{Name: "t", Partitions: 1, RF: 2}}, nil)
		s.loseNextAnswer = true
	},
	"killed-and-resumed": func(s *sim) {
		s.create("t", 4*mib, ids{1, 2}, ids{1, 2})
		p := s.move(unthrottled, ids{1, 3}, ids{1, 3})
		s.runUntil(s.now.Add(time.Minute), func() bool { return p.request != nil && p.request.Writes })
		s.kill(p)
	},
	"pause-and-resume": func(s *sim) {
		s.create("t", 4*mib, ids{1, 2}, ids{1, 2})
		p := s.move(unthrottled, ids{1, 3}, ids{1, 3})
		s.runFor(time.Second)
		s.order(p, pause(true))
		s.runFor(time.Minute)
		s.order(p, pause(false))
	},
	"dead-target": func(s *sim) {
		s.create("t", 40*mib, ids{4, 1})
		s.begin(actions.Request{Kind: actions.Decommission, Brokers: ids{4}, Pace: unthrottled}, nil)
		s.runFor(time.Second)
		s.event("the target stops", func() { s.stop(s.topic("t").partitions[0].adding[0]) })
	},
	"cancel-without-a-leader": func(s *sim) {
		s.create("t", 40*mib, ids{1}).settings[cluster.MinISRKey] = "2"
		p := s.move(unthrottled, ids{1, 2})
		s.runFor(time.Second)
		s.event("the leader stops", func() { s.stop(1) })
		s.order(p, cancel())
		s.runFor(time.Minute)
		s.event("the leader starts", func() { s.start(1) })
	},
	"cancel-with-a-dead-cordoned-broker": func(s *sim) {
		s.create("t", 40*mib, ids{4, 1})
		p := s.begin(actions.Request{Kind: actions.Decommission, Brokers: ids{4}, Pace: unthrottled}, nil)
		s.runFor(time.Second)
		s.event("broker 4 stops", func() { s.stop(4) })
		s.order(p, cancel())
		s.runOut()
		s.event("broker 4 starts", func() { s.start(4) })
		s.resume(p)
		s.runOut()
		s.rollBack(p)
	},
	"min-isr-under-a-foreign-copy": func(s *sim) {
		t := s.create("t", 4*mib, ids{1})
		t.settings[cluster.MinISRKey] = "2"
		s.addPartition(t, 40*mib, ids{1})
		s.move(unthrottled, ids{1, 2})
		s.runFor(time.Second / 2)
		s.event("someone else begins a copy of partition 1", func() {
			_ = s.reassign(cluster.Assignment{PartitionID: cluster.PartitionID{Topic: "t", Partition: 1}, Replicas: ids{1, 3}})
		})
	},
	"rollback-of-a-running-job": func(s *sim) {
		s.create("t", 8*mib, ids{2, 1}, ids{2, 1})
		p := s.move(unthrottled, ids{3, 1}, ids{3, 1})
		s.runFor(5 * time.Second)
		s.rollBack(p)
	},
	"late-restoration": func(s *sim) {
		s.create("t", 4*mib, ids{1, 2})
		p := s.move(throttled, ids{1, 3})
		s.runFor(time.Second)
		s.event("broker 2 stops", func() { s.stop(2) })
		s.runOut()
		s.resume(p)
		s.runOut()
		s.event("broker 2 starts", func() { s.start(2) })
		s.resume(p)
	},
	"outage": func(s *sim) {
		s.create("t", 4*mib, ids{1, 2}, ids{1, 2})
		s.move(unthrottled, ids{1, 3})
		s.begin(actions.Request{Kind: actions.Configure, Settings: []cluster.SettingChange{actions.MinISRChange("t", 2)}}, nil)
		s.event("the network goes", func() { s.cutOff = true })
		s.runFor(time.Minute)
		s.event("the network is back", func() { s.cutOff = false })
	},
	"min-isr-resumed-after-a-stop": func(s *sim) {
		s.create("t", 4*mib, ids{1, 2})
		s.kill(s.begin(actions.Request{Kind: actions.Configure, Settings: []cluster.SettingChange{actions.MinISRChange("t", 2)}}, nil))
		s.event("broker 2 stops", func() { s.stop(2) })
	},
	"lease-lost": func(s *sim) {
		s.create("t", 40*mib, ids{1}).settings[cluster.MinISRKey] = "2"
		p := s.move(unthrottled, ids{1, 2})
		s.runFor(time.Second)
		m := p.machine
		s.event("the lease is lost", func() { s.feed(p, machine.LeaseLost{Cause: journal.ErrLeaseLost}) })
		if ready := m.Step(s.now, machine.Orders{cancel()}); !ready.Stop || ready.Records != nil || !errors.Is(p.err, journal.ErrLeaseLost) {
			s.failf("the machine goes on without its lease")
		}
	},
}

func TestTranscripts(t *testing.T) {
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			s := newSim(1)
			s.transcript = &strings.Builder{}
			if err := attempt(func() { scenario(s); s.runOut() }); err != nil {
				t.Fatalf("%v\n%s", err, s.transcript)
			}
			path := filepath.Join("testdata", name+".txt")
			if *update {
				if err := os.WriteFile(path, []byte(s.transcript.String()), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(path)
			if diff := cmp.Diff(string(want), s.transcript.String()); err != nil || diff != "" {
				t.Errorf("%v (-want +got; -update accepts it):\n%s", err, diff)
			}
		})
	}
}
