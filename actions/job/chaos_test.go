package job_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/broker"
	"ballast/cluster"
)

var chaosRuns = flag.Int("chaos", 20, "how many seeds TestChaos runs")

// TestChaos runs a job while its driver is killed, answers go stale or missing, brokers stop, the controller moves,
// topics come and go, and operators pause, resume, throttle and limit it. However often it has to be resumed, it must
// meet its goal and leave nothing behind.
func TestChaos(t *testing.T) {
	for seed := range uint64(*chaosRuns) {
		t.Run(fmt.Sprint("seed ", seed+1), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 6))
			simulate(t, chaosCluster(seed, random), func(s *sim) { chaos(s, seed, random) })
		})
	}
}

// TestChaosUndo cancels or rolls back a job in mid-run, under the same kills, faults and orders.
func TestChaosUndo(t *testing.T) {
	for seed := range uint64(*chaosRuns+2) / 3 {
		t.Run(fmt.Sprint("seed ", seed+1), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 9))
			simulate(t, chaosCluster(seed, random), func(s *sim) { chaosUndo(s, []actions.Kind{actions.Cancel, actions.Rollback}[seed%2], random) })
		})
	}
}

func chaosUndo(s *sim, kind actions.Kind, random *rand.Rand) {
	settings, want := s.settings(), s.layout()
	request := decommission(cluster.BrokerID(1+random.IntN(6)), paced(mib/2, 1+random.IntN(3)))
	request.LowerMinISR = true
	r := s.start(request)
	r.copying()
	calm := wreak(s, rand.New(rand.NewPCG(random.Uint64(), 7)))
	time.Sleep(time.Duration(random.IntN(8000)) * time.Millisecond)
	s.is(r.stop(), job.ErrInterrupted)
	if kind == actions.Rollback {
		calm() // one that is planned while a broker is down is refused
	}
	var plan *actions.Plan
	s.until("a plan that is not refused", func() bool {
		undo := s.undo(r.ID(), kind)
		undo.LowerMinISR = true
		plan = s.prepare(undo)
		return !plan.Refused()
	})
	s.survive(s.begin(plan), random)
	calm()
	s.repay()

	s.same("state", s.status(r.ID()).State, job.Cancelled)
	made := map[cluster.PartitionID][]cluster.BrokerID{}
	for _, move := range s.status(r.ID()).Moves {
		if move.Stage == job.MoveDone && kind == actions.Cancel {
			made[move.PartitionID] = move.To
		}
	}
	for t, p := range s.read().Partitions() {
		id := t.IDOf(p)
		if t.Name == "doomed" || want[id] == "" {
			continue
		}
		if to, moved := made[id]; moved {
			want[id] = cluster.JoinIDs(to)
		}
		if p.Move != nil || cluster.JoinIDs(p.Replicas) != want[id] {
			s.t.Errorf("%s is on %v, and not %s\n%s", id, p.Replicas, want[id], s.jobs())
		}
	}
	s.same("settings", s.settings(), settings)
	s.same("leaving", len(s.history().Leaving), 0)
}

// meddle gives a job orders now and then. A pause lasts a few seconds.
func (s *sim) meddle(random *rand.Rand) func(*job.Status) {
	var next time.Time
	return func(status *job.Status) {
		if status.State.Ended() || status.Driver == "" || time.Now().Before(next) {
			return
		}
		next = time.Now().Add(time.Duration(1+random.IntN(6)) * time.Second)
		order := []job.Order{
			{Paused: cluster.Known(true)}, {Throttle: cluster.Known(int64(random.IntN(4)) * mib)},
			{MaxMoves: cluster.Known(1 + random.IntN(4))}, {MaxMovesPerBroker: cluster.Known(1 + random.IntN(2))},
		}[random.IntN(4)]
		if status.State == job.Paused {
			order = job.Order{Paused: cluster.Known(false)}
		}
		if err := s.store.Send(s.id, status.ID, order); err != nil {
			s.t.Error(err)
		}
	}
}

func chaosCluster(seed uint64, random *rand.Rand) broker.Config {
	sized := func(name string, partitions, rf int) broker.Topic {
		t := broker.Topic{Name: name, ReplicationFactor: rf, Partitions: broker.Partitions(partitions, 0)}
		for i := range t.Partitions {
			t.Partitions[i].Bytes = []int64{kib, mib, 3 * mib, 11 * mib}[random.IntN(4)]
		}
		return t
	}
	return broker.Config{
		Seed: seed + 1, Nodes: broker.Nodes(6, "a", "b", "c"), Settings: map[string]string{"broker.session.timeout.ms": "3000"},
		Topics: []broker.Topic{sized("orders", 8, 3), sized("starred", 3, 3), sized("doomed", 4, 3), sized("single", 6, 1)},
	}
}

func chaos(s *sim, seed uint64, random *rand.Rand) {
	s.set(cluster.TopicResource("orders"), cluster.LeaderThrottledKey, "0:1,7:2")
	s.set(cluster.TopicResource("starred"), cluster.FollowerThrottledKey, "*")
	s.set(cluster.BrokerResource(2), cluster.LeaderRateKey, "77000000")
	settings, layout := s.settings(), s.layout()
	lasting := func(id cluster.PartitionID) bool { return id.Topic != "doomed" && !strings.HasPrefix(id.Topic, "new") }
	maps.DeleteFunc(layout, func(id cluster.PartitionID, _ string) bool { return !lasting(id) })
	writes := s.write(slices.SortedFunc(maps.Keys(layout), cluster.PartitionID.Compare), 500*time.Millisecond, 20)

	leaving := cluster.BrokerID(1 + random.IntN(6))
	request := decommission(leaving, paced(mib, 1+random.IntN(4)))
	if seed%4 == 1 {
		request = scale("orders", 4, request.Pace)
	}
	request.LowerMinISR = true
	j := s.begin(s.plan(request))
	calm := wreak(s, rand.New(rand.NewPCG(seed, 7)))
	rollBack := seed%4 == 3
	s.survive(j, random)
	calm()
	if rollBack {
		undo := s.undo(j.ID(), actions.Rollback)
		undo.LowerMinISR, undo.SkipBlocked = true, true
		s.repay()
		back := s.begin(s.plan(undo))
		calm = wreak(s, rand.New(rand.NewPCG(seed, 8)))
		s.survive(back, random)
		calm()
	}
	s.repay()

	for t, p := range s.read().Partitions() {
		id := t.IDOf(p)
		switch {
		case p.Move != nil:
			s.t.Errorf("%s is still moving", id)
		case rollBack && lasting(id) && cluster.JoinIDs(p.Replicas) != layout[id]:
			s.t.Errorf("%s is on %v, and was on %s", id, p.Replicas, layout[id])
		case rollBack:
		case request.Kind == actions.Scale && t.Name == "orders" && p.RF() != 4:
			s.t.Errorf("%s has RF %d", id, p.RF())
		case request.Kind == actions.Decommission && lasting(id) && (p.Has(leaving) || p.RF() != strings.Count(layout[id], ",")+1):
			s.t.Errorf("%s is on %v, and was on %s", id, p.Replicas, layout[id])
		}
	}
	after := s.settings()
	if request.Kind == actions.Decommission && !rollBack {
		delete(after, fmt.Sprintf("broker %d %s", leaving, cluster.CordonKey))
	}
	if s.t.Failed() || !maps.Equal(after, settings) {
		s.t.Log(s.jobs())
	}
	s.same("settings", after, settings)
	s.readBack(writes, "orders", "starred", "single")
}

// repay has the jobs put back what they could not while a broker was down.
func (s *sim) repay() {
	for _, status := range must(s.store.List(s.id)) {
		if len(status.Unrestored) > 0 {
			s.resume(status.ID).succeed()
		}
	}
	s.same("unrestored", len(s.history().Unrestored), 0)
}

// survive drives a job to its end, and kills its driver again and again on the way.
func (s *sim) survive(j *job.Job, random *rand.Rand) {
	orders := s.meddle(rand.New(rand.NewPCG(random.Uint64(), 10)))
	for life := 1; ; life++ {
		ctx, die := context.WithTimeout(context.Background(), s.limit)
		line := &badLine{Cluster: s.client, random: random, fuse: 1 + random.IntN(15*life), earlier: map[string]answer{}, turn: make(chan struct{}, 1)}
		var remains string
		line.kill = func() {
			synctest.Wait() // a rollback has two drivers, and the other may be writing
			remains = s.t.TempDir()
			s.ok(os.CopyFS(remains, os.DirFS(s.dir)))
			die()
		}
		err := j.Run(ctx, line, job.Options{Interval: 2 * time.Second, Patience: 10 * time.Second, OnStatus: orders})
		die()
		if remains == "" {
			if err != nil {
				s.t.Fatalf("%v\n%s", err, s.jobs())
			}
			return
		}
		// Whatever the driver wrote on its way out, a killed process would not have.
		s.dir, s.store = remains, job.NewStore(remains)
		time.Sleep(time.Duration(random.IntN(3000)) * time.Millisecond)
		j = must(s.store.Resume(s.id, j.ID(), "tester"))
	}
}

// wreak breaks one thing after another, for two minutes at most. The function that it returns mends them all.
func wreak(s *sim, random *rand.Rand) (calm func()) {
	ctx, stop := context.WithTimeout(context.Background(), 2*time.Minute)
	ended := make(chan struct{})
	pause := func(upTo int) {
		select {
		case <-ctx.Done():
		case <-time.After(time.Duration(random.IntN(upTo*1000)) * time.Millisecond):
		}
	}
	go func() {
		defer close(ended)
		for n := 0; ctx.Err() == nil; n++ {
			id := int32(1 + random.IntN(6))
			var err error
			switch random.IntN(7) {
			case 0, 1:
				err = []func(int32) error{s.brokers.Stop, s.brokers.Crash}[random.IntN(2)](id)
				pause(25)
				err = errors.Join(err, s.brokers.Start(id))
				time.Sleep(4 * time.Second) // one loss at a time
			case 2:
				err = s.brokers.MoveController(id)
			case 3:
				err = s.brokers.StopController()
				pause(6)
				err = errors.Join(err, s.brokers.MoveController(id))
			case 4:
				_ = s.create(fmt.Sprint("new", n), id, id%6+1, (id+1)%6+1) // refused if it names a cordoned broker
			case 5:
				_ = s.remove("doomed") // perhaps gone already
			case 6:
				_ = s.remove("doomed")
				_ = s.create("doomed", id, id%6+1, (id+1)%6+1)
			}
			if err != nil {
				s.t.Error(err)
			}
			pause(4)
		}
	}()
	calm = func() {
		stop()
		<-ended
		time.Sleep(5 * time.Second)
	}
	s.t.Cleanup(calm)
	return calm
}

// badLine is a connection that repeats recent answers, loses others, and at some call kills the process.
type badLine struct {
	job.Cluster
	random  *rand.Rand
	fuse    int
	kill    func()
	earlier map[string]answer
	turn    chan struct{} // one call at a time
}

type answer struct {
	at    time.Time
	value any
}

func call[T any](ctx context.Context, b *badLine, question string, request func() (T, error)) (nothing T, _ error) {
	b.turn <- struct{}{}
	defer func() { <-b.turn }()
	if ctx.Err() != nil {
		return nothing, ctx.Err()
	}
	writes := question == ""
	if b.fuse--; b.fuse == 0 || writes && b.fuse < 5 {
		if b.random.IntN(2) == 0 {
			_, _ = request() // it got through
		}
		b.kill()
		return nothing, ctx.Err()
	}
	if old := b.earlier[question]; !writes && time.Since(old.at) < 500*time.Millisecond && b.random.IntN(4) == 0 {
		return old.value.(T), nil
	}
	if writes && b.random.IntN(20) == 0 {
		return nothing, cluster.ErrNoController
	}
	value, err := request()
	if writes && b.random.IntN(20) == 0 {
		return nothing, cluster.ErrNoController
	}
	if err == nil {
		b.earlier[question] = answer{time.Now(), value}
	}
	return value, err
}

func (b *badLine) Read(ctx context.Context, q cluster.Query) (*cluster.Snapshot, error) {
	return call(ctx, b, fmt.Sprint(q.Want, q.Topics, q.Topics == nil), func() (*cluster.Snapshot, error) { return b.Cluster.Read(ctx, q) })
}

func (b *badLine) Describe(ctx context.Context, resources []cluster.Resource, names ...string) ([]cluster.Described, error) {
	asked := slices.SortedFunc(slices.Values(resources), func(a, b cluster.Resource) int { return strings.Compare(a.String(), b.String()) })
	return call(ctx, b, fmt.Sprint(asked, names), func() ([]cluster.Described, error) { return b.Cluster.Describe(ctx, resources, names...) })
}

func (b *badLine) Alter(ctx context.Context, changes []cluster.SettingChange) (cluster.ResourceErrors, error) {
	return call(ctx, b, "", func() (cluster.ResourceErrors, error) { return b.Cluster.Alter(ctx, changes) })
}

func (b *badLine) Reassign(ctx context.Context, assignments []cluster.Assignment) (cluster.PartitionErrors, error) {
	return call(ctx, b, "", func() (cluster.PartitionErrors, error) { return b.Cluster.Reassign(ctx, assignments) })
}

func (b *badLine) CancelMoves(ctx context.Context, list []cluster.PartitionID) (cluster.PartitionErrors, error) {
	return call(ctx, b, "", func() (cluster.PartitionErrors, error) { return b.Cluster.CancelMoves(ctx, list) })
}

func (b *badLine) ElectPreferred(ctx context.Context, list []cluster.PartitionID) (cluster.PartitionErrors, error) {
	return call(ctx, b, "", func() (cluster.PartitionErrors, error) { return b.Cluster.ElectPreferred(ctx, list) })
}
