package actions

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ballast/cluster"
	"ballast/cluster/synthetic"
)

// disksOf gives a broker directories /a, /b and so on, each as GiB in all and GiB free. Its replicas are in /a.
func disksOf(id cluster.BrokerID, space ...[2]int64) edit {
	return func(s *cluster.Snapshot) {
		for i, gibs := range space {
			s.LogDirs = append(s.LogDirs, cluster.LogDir{
				Broker: id, Path: "/" + string(rune('a'+i)), Total: cluster.Known(gibs[0] * gib), Free: cluster.Known(gibs[1] * gib), Stored: cluster.Known(cluster.Storage{}),
			})
		}
		slices.SortStableFunc(s.LogDirs, func(a, b cluster.LogDir) int { return int(a.Broker - b.Broker) })
		for _, p := range s.Partitions() {
			if p.Has(id) {
				p.Logs = append(p.Logs, cluster.Log{Broker: id, Size: p.Size, Dir: "/a"})
				s.DirsOf(id)[0].Stored.Value.Replicas++
			}
		}
	}
}

func failedDisk(id cluster.BrokerID, partitions ...int32) edit {
	return func(s *cluster.Snapshot) {
		dirs := s.DirsOf(id)
		dirs[len(dirs)-1] = cluster.LogDir{Broker: id, Path: dirs[len(dirs)-1].Path, Offline: true}
		s.Broker(id).OfflineDirs, s.Broker(id).Stored = 1, cluster.Maybe[cluster.Storage]{}
		for _, n := range partitions {
			p := s.Topic("t").Partition(n)
			p.OfflineReplicas, p.ISR = ids{id}, cluster.Without(p.ISR, id)
			p.Leader, p.Logs = p.ISR[0], slices.DeleteFunc(p.Logs, func(log cluster.Log) bool { return log.Broker == id })
			dirs[0].Stored.Value.Replicas--
		}
	}
}

func stray(id cluster.BrokerID) edit {
	return func(s *cluster.Snapshot) {
		s.Strays = []cluster.Stray{{Dir: cluster.DirID{Broker: id, Path: "/a"}, Partition: cluster.PartitionID{Topic: "deleted"}}}
		s.Broker(id).Stored.Value.Replicas++
	}
}

// changingDisks has a broker move its replica of a partition to a directory.
func changingDisks(id cluster.BrokerID, n int32, to string) edit {
	return func(s *cluster.Snapshot) {
		logs := s.Topic("t").Partition(n).Logs
		logs[slices.IndexFunc(logs, func(log cluster.Log) bool { return log.Broker == id })].Future = &cluster.Future{Dir: to}
	}
}

func TestPlansChooseDirectories(t *testing.T) {
	drain := func(dir string) Request {
		id, _ := ParseDir(dir)
		return Request{Kind: DrainDir, Dir: id}
	}
	apply := func(replicas string, dirs ...string) Request {
		return Request{Kind: Apply, Assignments: []cluster.Assignment{{PartitionID: part(0), Replicas: digits(replicas), LogDirs: dirs}}}
	}
	rollback := func(from, to string, dirs ...DirChange) Request {
		m := move(0, from, to)
		m.Dirs = dirs
		return Request{Kind: Rollback, Undo: &Undo{Job: "j", Moves: []Move{m}}}
	}
	hot := func(s *cluster.Snapshot) { s.Topics[0].Partitions[0].WriteRate = cluster.Known[int64](40 << 20) }
	unplaced := func(s *cluster.Snapshot) {
		s.Topics[0].Partitions[0].Logs, s.LogDirs[0].Stored = nil, cluster.Maybe[cluster.Storage]{}
	}
	hotter := func(s *cluster.Snapshot) { s.Topics[0].Partitions[0].WriteRate = cluster.Known(DefaultPace().Throttle) }
	hiddenInB := func(s *cluster.Snapshot) { s.LogDirs[1].Stored.Value.Replicas++ }
	type space = [2]int64
	for _, c := range []struct {
		name, layout string
		edits        []edit
		request      Request
		check, moves string
	}{
		{"to the disk with room", "1", []edit{disksOf(2, space{1, 1}, space{10, 10})}, apply("12"), "pass:disk-room", "1>12 [2:/b]"},
		{"the sum is no room", "1", []edit{disksOf(2, space{10, 2}, space{20, 3})}, apply("12"), "refuse:disk-room", ""},
		{"one file system has its room once", "1 1", []edit{disksOf(2, space{10, 3}, space{10, 3})}, Request{Kind: Decommission, Brokers: ids{1}, ReplaceWith: ids{2}}, "refuse:disk-room", ""},
		{"a pool has the room of its fullest data set", "1", []edit{disksOf(2, space{11, 10}, space{1000, 10})}, apply("12"), "refuse:disk-room", ""},
		{"it must fit on each where Kafka picks", "1", []edit{disksOf(2, space{1, 1}, space{10, 10}), lacking(cluster.ChoosingDirs)}, apply("12"), "refuse:disk-room", ""},
		{"growth during the copy counts", "1", []edit{disksOf(2, space{10, 3}, space{1, 1}), hot}, apply("12"), "refuse:disk-room", ""},
		{"a full disk beside the target is no warning", "1", []edit{disksOf(2, space{20, 1}, space{10, 10})}, apply("12"), "pass:disk-room", "1>12 [2:/b]"},
		{"log_dirs moves a replica", "12", []edit{disksOf(2, space{10, 9}, space{20, 20})}, apply("12", "any", "/b"), "note:disk-move", "12>12 [2:/a → /b]"},
		{"log_dirs as they are", "12", []edit{disksOf(2, space{10, 9}, space{20, 20})}, apply("12", "any", "/a"), "note:nothing-to-do", ""},
		{"log_dirs that the broker lacks", "12", []edit{disksOf(2, space{10, 9})}, apply("12", "any", "/b"), "refuse:log-dirs", ""},
		{"log_dirs that has failed", "1", []edit{disksOf(2, space{10, 9}, space{20, 20}), failedDisk(2)}, apply("12", "any", "/b"), "refuse:log-dirs", ""},
		{"a drain fills the sibling first", "12 12", []edit{disksOf(1, space{10, 8}, space{20, 4})}, drain("1:/a/"), "note:disk-drain", "12>12 [1:/a → /b]; 12>32 []"},
		{"a drain with nowhere to go", "123", []edit{disksOf(1, space{10, 8}, space{20, 1})}, drain("1:/a"), "refuse:enough-brokers", ""},
		{"a drain that cannot tell what is where", "12", []edit{disksOf(1, space{10, 8}, space{20, 20}), unplaced}, drain("1:/a"), "refuse:log-dirs", ""},
		{"the only directory", "12", []edit{disksOf(1, space{10, 8})}, drain("1:/a"), "refuse:log-dirs", ""},
		{"a failed directory gives up only what it lost", "21 21", []edit{disksOf(1, space{10, 8}, space{20, 20}), failedDisk(1, 1)}, drain("1:/b"), "note:disk-drain", "21>23 []"},
		{"a drain meets a copy on its way in", "12", []edit{disksOf(1, space{10, 8}, space{20, 20}), changingDisks(1, 0, "/b")}, drain("1:/b"), "refuse:already-moving", ""},
		{"which is not one of the replicas listed there", "12", []edit{disksOf(1, space{10, 8}, space{20, 20}), changingDisks(1, 0, "/b"), hiddenInB}, drain("1:/b"), "refuse:hidden-replicas", ""},
		{"a rollback of a cancelled move puts the disk back", "12", []edit{disksOf(1, space{10, 8}, space{20, 20})}, rollback("12", "13", DirChange{1, "/b", "/a"}), "note:disk-move", "12>12 [1:/a → /b]"},
		{"and so does that of an open one", "132/12", []edit{disksOf(1, space{10, 8}, space{20, 20}), moving(0, "3", "2")}, rollback("12", "13", DirChange{1, "/b", "/a"}), "note:disk-move", "12>12 [1:/a → /b]"},
		{"a move between disks keeps every write", "12", []edit{disksOf(2, space{10, 9}, space{20, 7}), hot}, apply("12", "any", "/b"), "refuse:disk-room", ""},
		{"and fits where there is room for them", "12", []edit{disksOf(2, space{10, 7}, space{20, 9}), hot}, apply("12", "any", "/b"), "pass:disk-room", "12>12 [2:/a → /b]"},
		{"a move between disks that the writes outrun", "12", []edit{disksOf(2, space{10, 9}, space{20, 20}), hotter}, apply("12", "any", "/b"), "refuse:throttle", ""},
		{"a drain that the writes outrun", "12", []edit{disksOf(2, space{10, 9}, space{20, 20}), hotter}, drain("2:/a"), "refuse:throttle", ""},
		{"Redpanda has one directory", "12", []edit{redpanda}, drain("1:/a"), "refuse:supported", ""},
		{"a stray log is named", "12", []edit{stray(1)}, Request{Kind: Decommission, Brokers: ids{1}}, "note:stray-logs", "12>32 []"},
	} {
		t.Run(c.name, func(t *testing.T) {
			plan := mustPrepare(t, edited(testCluster("aaa", topic("t", 1, c.layout)), c.edits...), History{}, c.request)
			verdict, name, _ := strings.Cut(c.check, ":")
			if !hasCheck(plan, Verdict(verdict), name) || plan.Refused() != (Verdict(verdict) == Refuse) {
				t.Fatalf("want %s, got %s", c.check, asJSON(t, plan.Checks))
			}
			var moves []string
			for _, m := range plan.Steps.Moves {
				moves = append(moves, strings.ReplaceAll(fmt.Sprintf("%s>%s %v", cluster.JoinIDs(m.From), cluster.JoinIDs(m.To), m.Dirs), ",", ""))
			}
			if got := strings.Join(moves, "; "); !plan.Refused() && got != c.moves {
				t.Errorf("moves %q, want %q", got, c.moves)
			}
		})
	}
}

func TestABrokerWithAFailedDiskOrAStrayLogCanBeProvenEmpty(t *testing.T) {
	s := edited(testCluster("aaa", topic("t", 1, "23")), disksOf(1, [2]int64{10, 10}, [2]int64{20, 20}), failedDisk(1))
	if err := ProvenEmpty(s, 1); err != nil {
		t.Errorf("with a failed disk: %v", err)
	}
	if err := ProvenEmpty(edited(s.Clone(), hiding(2)), 1); err == nil {
		t.Error("it is proven empty although a hidden topic may have lost a replica there")
	}
	s.DirsOf(1)[0].Stored.Value.Replicas = 1
	if _, onlyStrays := errors.AsType[*StrayLogsError](ProvenEmpty(s, 1)); onlyStrays || ProvenEmpty(s, 1) == nil {
		t.Errorf("with a log that is not known to be a stray: %v", ProvenEmpty(s, 1))
	}
	if _, onlyStrays := errors.AsType[*StrayLogsError](ProvenEmpty(edited(s, stray(1)), 1)); !onlyStrays {
		t.Errorf("with a stray log: %v", ProvenEmpty(s, 1))
	}
}

func TestADirectoryThatIsGettingAReplicaIsNotEmpty(t *testing.T) {
	s, dir := edited(testCluster("aaa", topic("t", 1, "12")), disksOf(1, [2]int64{10, 8}, [2]int64{20, 20})), cluster.DirID{Broker: 1, Path: "/b"}
	if err := DirProvenEmpty(s, dir); err != nil {
		t.Fatal(err)
	}
	if DirProvenEmpty(edited(s.Clone(), func(s *cluster.Snapshot) { s.Dir(dir).Stored.Value.Bytes = 1 }), dir) == nil {
		t.Error("it is proven empty with the copy of a hidden topic in it")
	}
	if DirProvenEmpty(edited(s, changingDisks(1, 0, "/b")), dir) == nil {
		t.Error("it is proven empty with a copy on its way in")
	}
}

func TestTheCheckBeforeAMoveCountsThePlannedWrites(t *testing.T) {
	unmeasured := func(free int64) *cluster.Snapshot {
		return edited(testCluster("aaa", topic("t", 1, "12")), disksOf(2, [2]int64{10, 9}, [2]int64{20, free}))
	}
	measured := unmeasured(20)
	measured.Topics[0].Partitions[0].WriteRate = cluster.Known[int64](40 << 20)
	m := mustPrepare(t, measured, History{}, *drainDirRequest(cluster.DirID{Broker: 2, Path: "/a"})).Steps.Moves[0]
	for _, c := range []struct {
		free, throttle int64
		want           Outcome
	}{{20, 50 << 20, Send}, {7, 50 << 20, NoRoom}, {7, 500 << 20, Send}, {20, 40 << 20, Outrun}} {
		if got := NewRechecker(unmeasured(c.free), Request{Pace: Pace{Throttle: c.throttle}}).Check(m); got.Outcome != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

// filled is the bytes on each disk once a plan's copies have been made, before and after the old logs are deleted.
func filled(t *testing.T, s *cluster.Snapshot, plan *Plan) (peak, final map[cluster.DirID]int64) {
	t.Helper()
	peak, final = map[cluster.DirID]int64{}, map[cluster.DirID]int64{}
	for _, dir := range s.LogDirs {
		peak[dir.ID()], final[dir.ID()] = dir.Total.Value-dir.Free.Value, dir.Total.Value-dir.Free.Value
	}
	for _, m := range plan.Steps.Moves {
		_, p := s.Partition(m.PartitionID)
		for _, id := range m.To {
			target := cluster.DirID{Broker: id, Path: m.dirOn(id)}
			if p.Has(id) && target.Path == "" {
				continue
			}
			if dir := s.Dir(target); dir == nil || !dir.Open() {
				t.Fatalf("%s is copied to %s, which takes no replica", m, target)
			}
			peak[target], final[target] = peak[target]+p.Size.Value, final[target]+p.Size.Value
		}
		for _, id := range m.From {
			if !slices.Contains(m.To, id) || m.dirOn(id) != "" {
				final[cluster.DirID{Broker: id, Path: p.Log(id).Dir}] -= p.Size.Value
			}
		}
	}
	return peak, final
}

func TestNoPlanTakesADirectoryPastTheLimit(t *testing.T) {
	copies, blocked := 0, 0
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		shape := synthetic.Shape{Name: "jbod", Brokers: synthetic.Brokers(1, 4+random.IntN(3), "a", "b"), Partitions: 20 + random.IntN(60), RFs: []int{1, 2, 3}}
		proportions := [][]float64{{1, 1}, {1, 1.2, 1.5}, {1, 4}, {1, 1, 1, 1}}[random.IntN(4)]
		s := synthetic.AddDisks(shape.Build(seed), seed, 0.6+0.38*random.Float64(), proportions...)
		s.LogDirs[random.IntN(len(s.LogDirs))].Cordoned = true
		limit := 0.6 + 0.35*random.Float64()
		var everywhere []cluster.Assignment
		for topic, p := range s.Partitions() {
			everywhere = append(everywhere, cluster.Assignment{PartitionID: topic.IDOf(p), Replicas: ids{1, 2, 3, 4}})
		}
		for _, r := range []Request{
			{Kind: Decommission, Brokers: ids{2}}, {Kind: Scale, RF: 4, Select: Selection{All: true}}, {Kind: Scale, RF: 3, Strategy: "shift", Select: Selection{All: true}},
			{Kind: Rebalance}, {Kind: Rebalance, Disks: true}, {Kind: DrainDir, Dir: s.LogDirs[0].ID()}, {Kind: Apply, Assignments: everywhere},
		} {
			r.DiskLimit, r.SkipBlocked, r.Accept = limit, true, []Risk{WriteOutage}
			plan := mustPrepare(t, s, History{}, r)
			peak, _ := filled(t, s, plan)
			for _, dir := range s.LogDirs {
				if used := peak[dir.ID()]; used > dir.Total.Value-dir.Free.Value && float64(used) > limit*float64(dir.Total.Value) {
					t.Fatalf("seed %d: %s takes %s to %.3f, past %.3f", seed, plan.Title, dir.ID(), float64(used)/float64(dir.Total.Value), limit)
				}
			}
			if _, changes, err := Reconfirm(s, History{}, plan); err != nil || len(changes) > 0 && !plan.Refused() {
				t.Fatalf("seed %d: %s does not hold on the same cluster: %v %v", seed, plan.Title, changes, err)
			}
			copies, blocked = copies+plan.Preview.Copies, blocked+len(plan.Blocked)
		}
	}
	if copies < 1000 || blocked < 1000 {
		t.Errorf("%d copies and %d blocked partitions do not try the limit from both sides", copies, blocked)
	}
}

func TestARebalanceBringsEachDiskWithinTwoPointsOfItsBroker(t *testing.T) {
	for seed, proportions := range [][]float64{{1, 1}, {1, 4}, {1, 1, 1, 1}, {1, 2, 3}, {1, 1, 2, 2, 4, 4}} {
		s := synthetic.AddDisks(synthetic.ThreeRacks.Build(uint64(seed)), uint64(seed), 0.8, proportions...)
		plan := mustPrepare(t, s, History{}, Request{Kind: Rebalance, Disks: true})
		if i := slices.IndexFunc(plan.Steps.Moves, func(m Move) bool { return !m.WithinBrokers() }); i >= 0 || plan.Idle() || plan.Refused() {
			t.Fatalf("%v: the plan is idle or refused, or move %d crosses the network", proportions, i)
		}
		_, final := filled(t, s, plan)
		var surplus float64
		for _, b := range s.Brokers {
			var used, total float64
			for _, dir := range s.DirsOf(b.ID) {
				used, total = used+float64(final[dir.ID()]), total+float64(dir.Total.Value)
			}
			for _, dir := range s.DirsOf(b.ID) {
				ceiling := (used/total + 0.02) * float64(dir.Total.Value)
				if surplus += max(0, float64(dir.Stored.Value.Bytes)-ceiling); float64(final[dir.ID()]) > ceiling+1 {
					t.Errorf("%v: %s ends at %.3f, where its broker is at %.3f", proportions, dir.ID(), float64(final[dir.ID()])/float64(dir.Total.Value), used/total)
				}
			}
		}
		if ratio := float64(plan.Preview.Bytes.Value) / surplus; ratio > 1.05 {
			t.Errorf("%v: it copies %.2f times what the disks have too much", proportions, ratio)
		}
	}
}

func TestOneDirectoryABrokerChangesNoPlan(t *testing.T) {
	s := synthetic.AddDisks(synthetic.UnevenRacks.Build(1), 1, 0.7, 1)
	bare := s.Clone()
	bare.LogDirs = nil
	for _, r := range []Request{{Kind: Decommission, Brokers: ids{4}, SkipBlocked: true}, {Kind: Rebalance}} {
		if with, without := asJSON(t, mustPrepare(t, s, History{}, r)), asJSON(t, mustPrepare(t, bare, History{}, r)); with != without {
			t.Errorf("the plan to %s differs once the directories are known", r.Kind)
		}
	}
}

func BenchmarkPlanOnJBOD(b *testing.B) {
	s := synthetic.AddDisks(synthetic.Large.Build(1), 1, 0.5, 1, 1, 2, 2)
	for name, r := range map[string]Request{
		"decommission": {Kind: Decommission, Brokers: ids{4}}, "drain": {Kind: DrainDir, Dir: s.LogDirs[0].ID()}, "even": {Kind: Rebalance, Disks: true},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				mustPrepare(b, s, History{}, r)
			}
		})
	}
}
