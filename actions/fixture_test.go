package actions

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ballast/cluster"
)

type ids = []cluster.BrokerID

const gib = 1 << 30

// testCluster has a broker for each letter of racks, from id 1, with a disk of 100 GiB.
func testCluster(racks string, topics ...cluster.Topic) *cluster.Snapshot {
	s := &cluster.Snapshot{ClusterID: "test", Controller: cluster.Known[cluster.BrokerID](100), Topics: topics, DefaultMinISR: cluster.Known(1)}
	for i, rack := range racks {
		s.Brokers = append(s.Brokers, cluster.Broker{ID: cluster.BrokerID(i + 1), Rack: string(rack), Alive: true, DiskTotal: cluster.Known[int64](100 * gib)})
	}
	s.Sort()
	for id, load := range s.Loads() {
		s.Broker(id).Stored = cluster.Known(cluster.Storage{Replicas: load.Replicas})
	}
	return s
}

// topic has a partition of 1 GiB for each word of layout: "123" is all in sync, and "123/12" names the ISR.
func topic(name string, minISR int, layout string) cluster.Topic {
	t := cluster.Topic{Name: name, UID: name + "-1", MinISR: cluster.Known(minISR), MinISRSource: cluster.FromDefault}
	for i, word := range strings.Fields(layout) {
		replicas, isr, lagging := strings.Cut(word, "/")
		if !lagging {
			isr = replicas
		}
		p := cluster.Partition{ID: int32(i), Leader: cluster.NoBroker, Replicas: digits(replicas), ISR: digits(isr), Size: cluster.Known[int64](gib)}
		if isr != "" {
			p.Leader = p.ISR[0]
		}
		t.Partitions = append(t.Partitions, p)
	}
	return t
}

func digits(text string) ids {
	var list ids
	for _, digit := range text {
		list = append(list, cluster.BrokerID(digit-'0'))
	}
	return list
}

// part is a partition of topic t.
func part(n int32) cluster.PartitionID {
	return cluster.PartitionID{Topic: "t", Partition: n}
}

func move(n int32, from, to string) Move {
	return Move{PartitionID: part(n), TopicUID: "t-1", From: digits(from), To: digits(to), Size: cluster.Known[int64](gib)}
}

// An edit changes a test cluster.
type edit = func(*cluster.Snapshot)

func edited(s *cluster.Snapshot, edits ...edit) *cluster.Snapshot {
	for _, e := range edits {
		e(s)
	}
	return s
}

func down(stopped ...cluster.BrokerID) edit {
	return func(s *cluster.Snapshot) {
		*s = *s.WhatIf(stopped).After
		for _, id := range stopped {
			s.Broker(id).Stored = cluster.Maybe[cluster.Storage]{}
		}
	}
}

func standing(id cluster.BrokerID, m cluster.Membership) edit {
	return func(s *cluster.Snapshot) { s.Broker(id).Membership = m }
}

func diskFree(id cluster.BrokerID, gibs int64) edit {
	return func(s *cluster.Snapshot) { s.Broker(id).DiskFree = cluster.Known(gibs * gib) }
}

func moving(n int32, adding, removing string) edit {
	return func(s *cluster.Snapshot) {
		s.Topic("t").Partition(n).Move = &cluster.Move{Adding: digits(adding), Removing: digits(removing)}
	}
}

func lacking(f cluster.Feature) edit {
	return func(s *cluster.Snapshot) { s.Lacks = cluster.Lacks{f: "this cluster lacks " + string(f)} }
}

func denied(d cluster.Detail) edit {
	return func(s *cluster.Snapshot) {
		s.Gaps = append(s.Gaps, cluster.Gap{Detail: d, Broker: cluster.NoBroker, Denied: true, Reason: "this user lacks an ACL"})
		s.MovesUnknown = s.MovesUnknown || d&cluster.Moves != 0
		for i := range s.Topics {
			if d&cluster.Configs != 0 {
				s.Topics[i].MinISR = cluster.Maybe[int]{}
			}
		}
	}
}

func hiding(id cluster.BrokerID) edit {
	return func(s *cluster.Snapshot) {
		s.Broker(id).Stored = cluster.Known(cluster.Storage{Replicas: 9, Unseen: 2})
	}
}

func redpanda(s *cluster.Snapshot)     { s.Flavor = cluster.Redpanda }
func keptMustSync(s *cluster.Snapshot) { s.Rules.KeptMustSync = true }
func zooKeeper(s *cluster.Snapshot)    { s.Rules.ZooKeeper = true }

func mustPrepare(t testing.TB, s *cluster.Snapshot, h History, r Request) *Plan {
	t.Helper()
	if r.Pace == (Pace{}) {
		r.Pace = DefaultPace()
	}
	plan, err := Prepare(s, h, r)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func hasCheck(plan *Plan, verdict Verdict, name string) bool {
	return slices.ContainsFunc(plan.Checks, func(c Check) bool { return c.Verdict == verdict && c.Name == name })
}

// stepsInWords is a plan's steps on one line, such as "cordon 4; t:0 124>123; elect t:0".
func stepsInWords(plan *Plan) string {
	var out []string
	list := func(verb string, brokers ids) {
		if len(brokers) > 0 {
			out = append(out, verb+" "+cluster.JoinIDs(brokers))
		}
	}
	partitions := func(verb string, names []cluster.PartitionID) {
		if len(names) > 0 {
			out = append(out, verb+" "+strings.Join(partitionNames(names), ","))
		}
	}
	compact := func(brokers ids) string { return strings.ReplaceAll(cluster.JoinIDs(brokers), ",", "") }
	s := plan.Steps
	if s.EndJob != "" {
		out = append(out, "end "+s.EndJob)
	}
	partitions("cancel", s.Cancels)
	list("uncordon", s.Uncordon)
	for _, c := range s.Create {
		out = append(out, "create "+c.Name)
	}
	for _, c := range s.Settings {
		out = append(out, strings.TrimSpace(string(c.Edit)+" "+c.Value))
	}
	for _, c := range s.Borrowed {
		out = append(out, "borrow "+c.Value)
	}
	list("cordon", s.Cordon)
	for _, m := range s.Moves {
		out = append(out, m.String()+" "+compact(m.From)+">"+compact(m.To))
	}
	partitions("elect", s.Elections)
	partitions("unclean", s.UncleanElections)
	list("undrain", s.Native.Undrain)
	list("drain", s.Native.Drain)
	for _, r := range s.Native.Rescale {
		out = append(out, "rescale "+r.Topic+" "+strconv.Itoa(r.RF))
	}
	for _, t := range s.Native.Transfers {
		out = append(out, "transfer "+t.String()+" "+t.To.String())
	}
	partitions("recover", s.Native.Recover)
	if s.Native.Rebalance {
		out = append(out, "rebalance")
	}
	list("maintain", s.Native.EnterMaintenance)
	list("release", s.Native.LeaveMaintenance)
	list("empty", s.Empty)
	list("unregister", s.Unregister)
	return strings.Join(out, "; ")
}

func asJSON(t testing.TB, v any) string {
	t.Helper()
	data, err := json.MarshalIndent(v, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// scenario is a request to a cluster, and the answer expected.
type scenario struct {
	name    string
	racks   string // "abca" if empty
	minISR  int    // of topic t; 1 if zero
	layout  string
	edits   []edit
	history History
	request Request
	checks  string // "refuse:disk-room warn:throttle": all of the refusals, and any others that matter
	steps   string // of a plan that is not refused
}

func runScenarios(t *testing.T, scenarios []scenario) {
	for _, sc := range scenarios {
		t.Run(sc.name, func(t *testing.T) {
			if sc.racks == "" {
				sc.racks = "abca"
			}
			s := edited(testCluster(sc.racks, topic("t", max(1, sc.minISR), sc.layout)), sc.edits...)
			plan := mustPrepare(t, s, sc.history, sc.request)
			expected := strings.Fields(sc.checks)
			for _, want := range expected {
				if verdict, name, _ := strings.Cut(want, ":"); !hasCheck(plan, Verdict(verdict), name) {
					t.Errorf("no check %s", want)
				}
			}
			for _, c := range plan.Checks {
				t.Logf("%s:%s %s %v -> %s", c.Verdict, c.Name, c.Summary, c.AtFault, c.Remedy)
				if c.Verdict == Refuse && !slices.Contains(expected, "refuse:"+c.Name) {
					t.Errorf("unexpected refusal %s", c.Name)
				}
				if c.Verdict == Refuse && c.Remedy == "" && c.Name != "supported" {
					t.Errorf("refusal %s has no remedy", c.Name)
				}
			}
			if got := stepsInWords(plan); !plan.Refused() && (got != sc.steps || plan.Idle() != (got == "")) {
				t.Errorf("steps %q (idle %v), want %q", got, plan.Idle(), sc.steps)
			}
		})
	}
}
