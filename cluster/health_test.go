package cluster

import (
	"encoding/json"
	"slices"
	"testing"
	"time"
)

type ids = []BrokerID

// one is a cluster of four live brokers with a single partition.
func one(minISR Maybe[int], p Partition) *Snapshot {
	s := &Snapshot{ClusterID: "x", Controller: Known[BrokerID](1), Topics: []Topic{{Name: "t", MinISR: minISR, Partitions: []Partition{p}}}}
	for id := range BrokerID(4) {
		s.Brokers = append(s.Brokers, Broker{ID: id + 1, Alive: true})
	}
	return s
}

func TestState(t *testing.T) {
	two, unset := Known(2), Maybe[int]{}
	three := ids{1, 2, 3}
	for name, c := range map[string]struct {
		minISR      Maybe[int]
		p           Partition
		adjust      func(*Snapshot)
		is, unknown State
	}{
		"whole":                    {two, Partition{Leader: 1, Replicas: three, ISR: three}, nil, 0, 0},
		"one lost":                 {two, Partition{Leader: 2, Replicas: three, ISR: ids{2, 3}}, nil, AtMinISR | UnderReplicated | NotPreferredLeader, 0},
		"two lost":                 {two, Partition{Leader: 1, Replicas: three, ISR: ids{1}}, nil, UnderMinISR | UnderReplicated, 0},
		"leaderless":               {two, Partition{Leader: NoBroker, Replicas: three}, nil, Offline | UnderMinISR | UnderReplicated, 0},
		"minimum is capped at RF":  {two, Partition{Leader: 1, Replicas: ids{1}, ISR: ids{1}}, nil, AtMinISR, 0},
		"but not before 3.7":       {two, Partition{Leader: 1, Replicas: ids{1}, ISR: ids{1}}, func(s *Snapshot) { s.Rules.UncappedMinISR = true }, UnderMinISR, 0},
		"a copy raises the cap":    {two, Partition{Leader: 1, Replicas: ids{1, 2}, ISR: ids{1}, Move: &Move{Adding: ids{2}}}, nil, UnderMinISR | Moving, 0},
		"a copy is not a lag":      {two, Partition{Leader: 1, Replicas: ids{1, 2, 4, 3}, ISR: three, Move: &Move{ids{4}, ids{3}}}, nil, Moving, 0},
		"a copy may be a lag":      {two, Partition{Leader: 1, Replicas: ids{1, 2, 4, 3}, ISR: three}, func(s *Snapshot) { s.MovesUnknown = true }, 0, Moving | UnderReplicated},
		"unknown minimum, whole":   {unset, Partition{Leader: 1, Replicas: three, ISR: three}, nil, 0, AtMinISR},
		"unknown minimum, short":   {unset, Partition{Leader: 1, Replicas: three, ISR: ids{1, 2}}, nil, UnderReplicated, AtMinISR | UnderMinISR},
		"Redpanda counts majority": {unset, Partition{Leader: 2, Replicas: three, ISR: three, Sync: SyncBehind}, func(s *Snapshot) { s.Flavor = Redpanda }, AtMinISR | UnderReplicated, 0},
		"untold ISR":               {two, Partition{Leader: 1, Replicas: three, ISR: three, Sync: SyncUnknown}, nil, 0, AtMinISR | UnderMinISR | UnderReplicated},
	} {
		s := one(c.minISR, c.p)
		if c.adjust != nil {
			c.adjust(s)
		}
		if is, unknown := s.State(s.Partition(PartitionID{"t", 0})); is != c.is || unknown != c.unknown {
			t.Errorf("%s: is [%v], unknown [%v]; want [%v], [%v]", name, is, unknown, c.is, c.unknown)
		}
	}
}

func TestHealth(t *testing.T) {
	s := one(Maybe[int]{}, Partition{Leader: 1, Replicas: ids{1, 2}, ISR: ids{1, 2}})
	s.Brokers[3].Alive = false
	got, _ := json.Marshal(s.Health())
	want := `{"healthy":null,"cluster_id":"x","controller":1,"brokers":{"alive":3,"down":0,"retired":1},"unknown":["at_min_isr"],` +
		`"partitions":{"total":1,"offline":0,"under_min_isr":0,"at_min_isr":null,"under_replicated":0,"not_preferred_leader":0,"moving":0},` +
		`"faults":[],"doubts":["cannot tell which partitions are at min ISR"]}`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}

	s.Brokers[1].Alive = false
	if h := s.Health(); h.Healthy != Known(false) || h.Brokers.Down != 1 {
		t.Errorf("a fault beats an unknown: %+v", h)
	}

	s = one(Known(1), s.Topics[0].Partitions[0])
	if s.Health().Healthy != Known(true) {
		t.Errorf("%+v", s.Health())
	}
	if s.Controller = Known(NoBroker); s.Health().Healthy != Known(false) {
		t.Error("healthy without a controller")
	}
}

func TestLoadsNeverTakeUnknownForZero(t *testing.T) {
	s := one(Known(1), Partition{Leader: 2, Replicas: ids{1, 2}, ISR: ids{2}, Logs: []Log{{Broker: 2, Size: Known[int64](7)}}})
	loads := s.Loads()
	if want := (Load{Replicas: 1, Preferred: 1, OutOfSync: 1}); loads[1] != want {
		t.Errorf("broker 1: %+v", loads[1])
	}
	if want := (Load{Replicas: 1, Leaders: 1, Bytes: Known[int64](7)}); loads[2] != want {
		t.Errorf("broker 2: %+v", loads[2])
	}
	s.Brokers[0].Rack, s.Brokers[1].Rack = "a", "a"
	if racks := s.Racks(loads); len(racks) != 2 || racks[0].Load.Bytes.Known || racks[0].Load.Replicas != 2 || racks[1].Name != "" {
		t.Errorf("racks %+v", racks)
	}
}

func TestWriteRateLeavesOutCopiesAndShrinking(t *testing.T) {
	at := func(second int64, sizes ...int64) *Snapshot {
		p := Partition{Leader: 1, Replicas: ids{1, 2, 3}, ISR: ids{1, 2}}
		for i, size := range sizes {
			p.Logs = append(p.Logs, Log{Broker: BrokerID(i + 1), Size: Known(size)})
		}
		s := one(Known(1), p)
		s.SizedAt = time.Unix(second, 0)
		return s
	}
	if got := WriteRate(at(10, 100, 900, 0), at(12, 300, 50, 5000)); got != Known[int64](100) {
		t.Errorf("got %v", got)
	}
	if got := WriteRate(at(10, 1), at(10, 2)); got.Known {
		t.Errorf("no time passed, got %v", got)
	}
}

func TestChanges(t *testing.T) {
	before := one(Known(1), Partition{Leader: 1, Replicas: ids{1, 2, 4, 3}, ISR: ids{1, 3}, Move: &Move{ids{4}, ids{3}}})
	after := one(Known(1), Partition{Leader: 2, Replicas: ids{1, 2, 4}, ISR: ids{2, 4}})
	after.Brokers[0].Alive = false
	var got []string
	for e := range Changes(before, after) {
		got = append(got, e.String())
	}
	want := []string{"broker 1 stopped", "broker 2 now leads t:0", "broker 1 left the ISR of t:0", "broker 2 joined the ISR of t:0"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestPlain(t *testing.T) {
	for text, want := range map[string]string{
		"rack-é 東":                    "rack-é 東",
		"\x1b[31mred\x1b[0m":          "red",
		"a\x1b]52;c;aGk=\x07b":        "ab",
		"a\x1b]0;title":               "a",
		"two\nlines\r":                "two lines",
		"\u202egnp\u009b2J\xff\x00ok": "gnpok",
	} {
		if got := Plain(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
