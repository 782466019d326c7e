package actions

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"ballast/cluster"
)

// untidyCluster runs, and has whatever a careless owner might leave: odd RF and min ISR, crowded racks, lopsided and
// full brokers, empty and retired ones, and throttles. One in four is hurt as well.
func untidyCluster(r *rand.Rand) (s *cluster.Snapshot, hurt bool) {
	racks := make([]byte, 2+r.IntN(7))
	for i, count := 0, 1+r.IntN(4); i < len(racks); i++ {
		racks[i] = byte('a' + r.IntN(count))
	}
	s = testCluster(string(racks))
	measured := r.Int64N(2)
	used := &cluster.Snapshot{Brokers: s.Brokers[:len(s.Brokers)-r.IntN(2)]}
	s.DefaultMinISR = cluster.Known(1 + r.IntN(2))
	for _, name := range []string{"--all", "s", "t", "u"}[r.IntN(4):] {
		t, rf := topic(name, s.DefaultMinISR.Value, ""), 1+r.IntN(4)
		if r.IntN(2) == 0 {
			t.MinISR, t.MinISRSource = cluster.Known(1+r.IntN(3)), cluster.FromTopic
		}
		t.Unclean, t.LeaderThrottled = r.IntN(8) == 0, []string{"*", "", "", ""}[r.IntN(4)]
		habit := r.Perm(len(used.Brokers))
		for n := range int32(1 + r.IntN(24)) {
			if r.IntN(3) == 0 {
				habit = r.Perm(len(used.Brokers))
			}
			var replicas ids
			for _, i := range habit[:min(len(habit), rf+r.IntN(30)/29)] {
				replicas = append(replicas, used.Brokers[i].ID)
			}
			t.Partitions = append(t.Partitions, cluster.Partition{ID: n, Replicas: replicas, ISR: replicas, Leader: replicas[0], Size: cluster.Known(r.Int64N(2 * gib)),
				WriteRate: cluster.Maybe[int64]{Value: measured * r.Int64N(4<<20), Known: measured > 0}})
		}
		s.Topics = append(s.Topics, t)
	}
	for id, load := range s.Loads() {
		b := s.Broker(id)
		b.MinISR, b.Stored = s.DefaultMinISR, cluster.Known(cluster.Storage{Replicas: load.Replicas})
		b.DiskTotal = cluster.Known[int64](1000 * gib)
	}
	if first := &s.Brokers[0]; r.IntN(4) == 0 {
		first.DiskTotal = cluster.Known(s.Loads()[first.ID].Bytes.Value*5/4 + 1)
	}
	s.Brokers[0].MinISR.Value += r.IntN(10) / 9
	s.Brokers[0].FollowerRate, s.DefaultLeaderRate = r.Int64N(8)/7, r.Int64N(8)/7
	if last := s.Brokers[len(s.Brokers)-1].ID; r.IntN(4) == 0 {
		hurt = s.Loads()[last].Replicas > 0
		down(last)(s)
	}
	return s, hurt
}

// finished is the cluster once a job has made every step.
func finished(t *testing.T, s *cluster.Snapshot, steps Steps) *cluster.Snapshot {
	s = s.Clone()
	for _, m := range steps.Moves {
		_, p := s.Partition(m.PartitionID)
		p.Replicas, p.ISR = m.To, slices.DeleteFunc(slices.Clone(m.To), func(id cluster.BrokerID) bool { return !s.Alive(id) })
		if m.To[0] != m.From[0] || !p.InSync(p.Leader) {
			p.Leader = p.ISR[0]
		}
	}
	s.Brokers = slices.DeleteFunc(s.Brokers, func(b cluster.Broker) bool { return slices.Contains(steps.Unregister, b.ID) })
	for _, c := range steps.Settings {
		number, _ := strconv.Atoi(c.Value)
		switch topic, b := s.Topic(c.Resource.Topic), s.Broker(c.Resource.Broker); {
		case c.Name == cluster.MinISRKey && len(s.DependsOnELR(topic)) > 0:
			t.Fatalf("%+v clears an ELR that is needed", c)
		case c.Name == cluster.MinISRKey && c.Edit == cluster.Set:
			topic.MinISR, topic.MinISRSource = cluster.Known(number), cluster.FromTopic
		case c.Name == cluster.MinISRKey:
			topic.MinISR, topic.MinISRSource = s.DefaultMinISR, cluster.FromDefault
		case c.Name == cluster.UncleanElectionKey:
			topic.Unclean = c.Value == "true"
		case c.Name == cluster.LeaderThrottledKey:
			topic.LeaderThrottled = c.Value
		case c.Name == cluster.FollowerRateKey:
			b.FollowerRate = int64(number)
		case c.Name == cluster.LeaderRateKey && c.Resource == cluster.ClusterResource():
			s.DefaultLeaderRate = int64(number)
		default:
			t.Fatalf("this test cannot apply %+v", c)
		}
	}
	return s
}

// subjects names what a finding is about, without the figures that a fix changes.
func subjects(f Finding) []string {
	var names []string
	for _, name := range f.AtFault {
		subject, figures, _ := strings.Cut(name, " (")
		if measure, _, ok := strings.Cut(figures, ":"); ok {
			subject += " " + measure
		}
		names = append(names, subject)
	}
	return names
}

func TestEveryAuditFixClearsItsFinding(t *testing.T) {
	cleared := map[string]int{}
	for seed := range uint64(400) {
		s, hurt := untidyCluster(rand.New(rand.NewPCG(seed, 1)))
	findings:
		for _, f := range Audit(s, History{}) {
			if len(f.Requests) == 0 {
				continue
			}
			if f.Command == "" {
				t.Errorf("seed %d: the fix of %s has no command", seed, f.Name)
			}
			after := s
			for _, request := range f.Requests {
				plan := mustPrepare(t, after, History{}, request)
				// A broker that is down, or a disk with no room, can stand in the way of any fix. The refusal says so.
				if plan.Refused() && (hurt || hasCheck(plan, Refuse, "disk-room")) {
					continue findings
				} else if plan.Refused() {
					t.Fatalf("seed %d: the fix of %s, %s, is refused: %s", seed, f.Name, f.Command, asJSON(t, plan.Checks[0]))
				}
				after = finished(t, after, plan.Steps)
			}
			for _, left := range Audit(after, History{}) {
				if left.Name == f.Name && slices.ContainsFunc(subjects(left), func(name string) bool { return slices.Contains(subjects(f), name) }) {
					t.Fatalf("seed %d: after %s, %s has %v; it had %v", seed, f.Command, f.Name, left.AtFault, f.AtFault)
				}
			}
			cleared[f.Name]++
		}
	}
	for _, name := range strings.Fields(`rf-1 mixed-rf rack-crowding rack-loss min-isr-1 min-isr-at-rf min-isr-override unclean-election
		idle-throttle disk-full empty-broker skew leader-skew hot-broker lopsided-topic retired`) {
		if cleared[name] < 3 {
			t.Errorf("the fix of %s was tried only %d times", name, cleared[name])
		}
	}
}

func findingNamed(findings []Finding, name string) Finding {
	if i := slices.IndexFunc(findings, func(f Finding) bool { return f.Name == name }); i >= 0 {
		return findings[i]
	}
	return Finding{}
}

func TestAuditOfHurtAndOddClusters(t *testing.T) {
	voters := func(s *cluster.Snapshot) {
		s.Voters = []cluster.Voter{{ID: 100, Alive: true}, {ID: 101}, {ID: 102, Alive: true}}
	}
	failed := func(s *cluster.Snapshot) {
		s.Broker(1).OfflineDirs, s.LogDirs = 1, []cluster.LogDir{{Broker: 1, Path: "/data/b", Offline: true}}
	}
	named := History{Target: NewTarget([]string{"-b", "k:9092"}, false)}
	for _, c := range []struct {
		name           string
		s              *cluster.Snapshot
		atFault, fixed string
	}{
		{"rack-crowding", testCluster("aab", topic("t", 1, "12")), "t:0", "ballast rebalance --onto 3 -b k:9092"},
		{"rack-loss", testCluster("aabb", topic("t", 2, "132 314")), "t (RF 3, min ISR 2)", "ballast scale --rf 4 t -b k:9092"},
		{"rf-1", testCluster("abc", topic("--all", 1, "1")), "--all (RF 1, min ISR 1)", "ballast scale --rf 3 -b k:9092 -- --all"},
		{"min-isr-1", testCluster("abc", topic("t", 1, "12")), "t (RF 2, min ISR 1)", "ballast scale --rf 3 t -b k:9092\nballast topics set t --min-isr 2 -b k:9092"},
		{"min-isr-1", edited(testCluster("abcd", topic("t", 1, "123")), down(1, 2, 3)), "t (RF 3, min ISR 1)", ""},
		{"min-isr-1", edited(testCluster("abc", topic("t", 1, "123")), moving(0, "3", "")), "t (RF 3, min ISR 1)", ""},
		{"cordoned", edited(testCluster("abc"), standing(3, cluster.Cordoned)), "broker 3", "ballast recommission 3 -b k:9092"},
		{"voter-down", edited(testCluster("abc"), voters), "controller 101", ""},
		{"offline-dir", edited(testCluster("abc"), failed), "broker 1 (/data/b)", ""},
		{"silent-broker", edited(testCluster("abc"), silent(2)), "broker 2", ""},
		{"idle-throttle", edited(testCluster("abc"), func(s *cluster.Snapshot) { s.DefaultLeaderRate = 1 << 20 }),
			"the cluster's default (1 MiB/s)", "ballast configure cluster leader.replication.throttled.rate=inherit -b k:9092"},
	} {
		if f := findingNamed(Audit(c.s, named), c.name); strings.Join(f.AtFault, "; ") != c.atFault || f.Command != c.fixed {
			t.Errorf("%s names %q and suggests %q", c.name, f.AtFault, f.Command)
		}
	}
}
