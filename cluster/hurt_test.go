package cluster

import (
	"slices"
	"strings"
	"testing"
)

// whole has one partition on brokers 1 to 3 with an inherited min ISR of 1, and three controllers that stand apart.
func whole(changes ...func(*Snapshot, *Topic, *Partition)) *Snapshot {
	s := one(Known(1), Partition{Leader: 1, Replicas: ids{1, 2, 3}, ISR: ids{1, 2, 3}})
	s.Topics[0].MinISRSource = FromDefault
	s.Controller, s.Voters = Known[BrokerID](100), []Voter{{100, true}, {101, true}, {102, true}}
	for _, change := range changes {
		change(s, &s.Topics[0], &s.Topics[0].Partitions[0])
	}
	return s
}

func deadVoter(s *Snapshot, _ *Topic, _ *Partition) { s.Voters[1].Alive = false }
func justDied(s *Snapshot, _ *Topic, _ *Partition)  { s.Broker(3).Unreachable = "connection refused" }

func failedDisk(s *Snapshot, _ *Topic, _ *Partition) {
	s.Broker(4).OfflineDirs, s.LogDirs = 1, []LogDir{{Broker: 4, Path: "/a"}, {Broker: 4, Path: "/b", Offline: true}}
}

func unnamedLeader(s *Snapshot, _ *Topic, p *Partition) {
	s.Broker(1).Unreachable, s.Gaps = "it lacks this listener", []Gap{{Detail: Leaders, Broker: NoBroker}}
	p.Leader, p.LeaderUnknown = NoBroker, true
}

func TestHealthOfHurtClusters(t *testing.T) {
	unknown := Maybe[bool]{}
	for name, c := range map[string]struct {
		change  func(*Snapshot, *Topic, *Partition)
		healthy Maybe[bool]
		named   string
	}{
		"a dead voter":        {deadVoter, Known(false), "controller 101 is down or behind"},
		"an empty disk fails": {failedDisk, Known(false), "broker 4 has a failed log directory (/b)"},
		"a broker just died":  {justDied, unknown, "broker 3 does not answer"},
		"an unnamed leader":   {unnamedLeader, unknown, "cannot tell which partitions are offline"},
		"a silent controller": {func(s *Snapshot, _ *Topic, _ *Partition) { s.Controller = Maybe[BrokerID]{} }, unknown, "the controller could not be read"},
		"the leader's own min ISR": {func(s *Snapshot, _ *Topic, p *Partition) { s.Broker(1).MinISR, p.ISR = Known(3), ids{1, 2} },
			Known(false), "1 partition under min ISR"},
		"an observer":               {func(_ *Snapshot, t *Topic, p *Partition) { t.Observers, p.ISR = 1, ids{1, 2} }, Known(true), ""},
		"an observer and a laggard": {func(_ *Snapshot, t *Topic, p *Partition) { t.Observers, p.ISR = 1, ids{1} }, Known(false), "1 partition under-replicated"},
	} {
		h := whole(c.change).Health()
		if said := strings.Join(slices.Concat(h.Faults, h.Doubts), ", "); h.Healthy != c.healthy || !strings.Contains(said, c.named) {
			t.Errorf("%s: healthy is %v, because %q", name, h.Healthy, said)
		}
	}
}

func TestStoppingBrokersOfHurtClusters(t *testing.T) {
	type (
		S = *Snapshot
		T = *Topic
		P = *Partition
	)
	const further = "Not safe: 1 partition already offline or under min ISR would lose another running replica."
	short := func(_ S, t T, p P) { t.MinISR, p.ISR = Known(3), ids{1, 2} }
	offline := func(s S, _ T, p P) { s.Broker(1).Alive, p.Leader, p.ISR, p.ELR = false, NoBroker, nil, ids{1} }
	strictSecond := func(s S, _ T, p P) {
		s.Broker(1).MinISR, s.Broker(2).MinISR, p.Replicas, p.ISR = Known(1), Known(2), ids{1, 2}, ids{1, 2}
	}
	for name, c := range map[string]struct {
		s    *Snapshot
		stop BrokerID
		want string
	}{
		"under min ISR, one in sync":     {whole(short), 2, further},
		"under min ISR, one catching up": {whole(short), 3, further},
		"under min ISR, a dead one":      {whole(short, func(s S, _ T, _ P) { s.Broker(3).Alive = false }), 3, "Safe"},
		"under min ISR, a failed disk":   {whole(short, func(_ S, _ T, p P) { p.OfflineReplicas = ids{3} }), 3, "Safe"},
		"under min ISR, a bystander":     {whole(short), 4, "Safe"},
		"offline, a stale copy":          {whole(offline), 2, further},
		"a move that would end short": {whole(func(_ S, t T, p P) {
			t.MinISR, p.Move = Known(2), &Move{Adding: ids{4}, Removing: ids{2}}
			p.Replicas, p.ISR = ids{1, 4, 2}, ids{1, 2, 4}
		}), 1, "Not known to be safe: if an open move ends"},
		"no controller":             {whole(func(s S, _ T, _ P) { s.Controller = Known(NoBroker) }), 4, "Not safe: the cluster has no controller"},
		"a silent controller":       {whole(func(s S, _ T, _ P) { s.Controller, s.Voters = Maybe[BrokerID]{}, nil }), 4, "Not known"},
		"a second controller":       {whole(deadVoter), 102, "Not safe: the controllers would have no quorum"},
		"the next leader's min ISR": {whole(strictSecond), 1, "Not safe: 1 partition would fall under min ISR"},
		"this leader's min ISR":     {whole(strictSecond), 2, "Safe"},
		"the topic's own min ISR":   {whole(strictSecond, func(_ S, t T, _ P) { t.MinISRSource = FromTopic }), 1, "Safe"},
		"an unread min ISR": {whole(strictSecond, func(s S, _ T, p P) {
			s.Gaps, p.Replicas, p.ISR = []Gap{{Detail: Throttles, Broker: 3}}, ids{1, 3, 2}, ids{1, 3, 2}
		}), 1, "Not known"},
		"a peer's disk just failed": {whole(func(_ S, t T, p P) { t.MinISR, p.OfflineReplicas = Known(2), ids{3} }), 2, "Not safe"},
		"a peer just died":          {whole(justDied, func(_ S, t T, _ P) { t.MinISR = Known(2) }), 1, "Not known to be safe: it depends on broker 3"},
		"a voter just died":         {whole(justDied, func(s S, _ T, _ P) { s.Voters[1].ID, s.Voters[2].ID = 3, 4 }), 4, "Not known to be safe: it depends on broker 3"},
		"beside an unnamed leader":  {whole(unnamedLeader), 2, "Not known to be safe: the leader of some partitions is unknown"},
		"the unnamed leader":        {whole(unnamedLeader), 1, "Safe"},
	} {
		o := c.s.WhatIf(ids{c.stop})
		safe := Maybe[bool]{Value: strings.HasPrefix(c.want, "Safe"), Known: !strings.HasPrefix(c.want, "Not known")}
		if !strings.HasPrefix(o.Summary, c.want) || o.Safe != safe {
			t.Errorf("%s: got %q (%v), want %q", name, o.Summary, o.Safe, c.want)
		}
		if row, isBroker := c.s.StopVerdicts().Brokers[c.stop]; isBroker && row.Safe != safe {
			t.Errorf("%s: the broker's row says %s", name, row)
		}
	}
}

func TestExcludedHarmIsAcceptedAndReported(t *testing.T) {
	s := whole(func(s *Snapshot, _ *Topic, _ *Partition) {
		s.Topics = append(s.Topics, Topic{Name: "tmp", MinISR: Known(1), Partitions: []Partition{{Leader: 1, Replicas: ids{1}, ISR: ids{1}}}})
	})
	for text, safe := range map[string]bool{"": false, "t": false, "tm": false, "tm.*": true} {
		pattern, _ := ParseTopicPattern(text)
		o := s.WhatIfExcluding(ids{1}, pattern)
		if o.Safe != Known(safe) || len(o.Newly.Offline) != 1 || safe != (len(o.Excluded) == 1) || !strings.Contains(o.Summary, "1 partition would go offline") {
			t.Errorf("%q: %s %v", text, o.Summary, o.Excluded)
		}
	}
	all, _ := ParseTopicPattern(".*")
	if o := whole(deadVoter).WhatIfExcluding(ids{100}, all); o.Safe != Known(false) {
		t.Errorf("the quorum cannot be excluded: %s", o.Summary)
	}
}

func TestFaultsMakeEvents(t *testing.T) {
	told := func(before, after *Snapshot) (events []string) {
		for e := range Changes(before, after) {
			events = append(events, e.String())
		}
		return events
	}
	hurt := whole(deadVoter, failedDisk, unnamedLeader)
	want := []string{"broker 1 is still listed, but does not answer", "broker 4 has a failed log directory (/b)", "controller 101 is down or behind"}
	if got := told(whole(), hurt); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if got := told(hurt, hurt); got != nil {
		t.Errorf("nothing changed, got %q", got)
	}
	if got := told(hurt, whole()); !slices.Contains(got, "controller 101 has caught up") || !slices.Contains(got, "broker 1 answers again") {
		t.Errorf("got %q", got)
	}
}

func TestThrottleOnCopy(t *testing.T) {
	s := whole()
	topic, p := s.Partition(PartitionID{"t", 0})
	s.DefaultFollowerRate, s.Broker(1).LeaderRate = 5, 9
	expect := func(want Rate, on BrokerID) {
		t.Helper()
		if rate, setOn := s.ThrottleOnCopy(topic, p, 3); rate != want || setOn != on {
			t.Errorf("got %v on %d, want %v on %d", rate, setOn, want, on)
		}
	}
	expect(Rate{}, NoBroker)
	topic.LeaderThrottled, topic.FollowerThrottled = "0:1, 0:2", "0:33"
	expect(Rate{9, FromBroker}, 1)
	topic.FollowerThrottled = "*"
	expect(Rate{5, FromCluster}, 3)
	s.Rules.IgnoresDefaultRate = true
	expect(Rate{9, FromBroker}, 1)
}
