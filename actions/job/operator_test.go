package job_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/cluster/kafka"
	"ballast/cluster/profile"
)

const (
	kib = 1 << 10
	mib = 1 << 20
)

// operator does what a user does, on any cluster.
type operator struct {
	t       testing.TB
	client  job.Cluster
	dir     string
	store   *job.Store
	id      string // of the cluster
	options job.Options
	limit   time.Duration // on any wait
}

func newOperator(t testing.TB, conn *profile.Connection) *operator {
	client := must(kafka.New(conn))
	t.Cleanup(client.Close)
	return operatorOf(t, client)
}

func operatorOf(t testing.TB, client job.Cluster) *operator {
	o := &operator{t: t, client: client, dir: t.TempDir(), limit: 2 * time.Minute}
	o.store = job.NewStore(o.dir)
	o.id = o.read().ClusterID
	return o
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ids(list ...cluster.BrokerID) []cluster.BrokerID { return list }

func part(topic string, partition int32) cluster.PartitionID {
	return cluster.PartitionID{Topic: topic, Partition: partition}
}

func paced(throttle int64, moves int) actions.Pace {
	return actions.Pace{Throttle: throttle, MaxMoves: moves, MaxMovesPerBroker: 4}
}

func decommission(id cluster.BrokerID, pace actions.Pace) actions.Request {
	return actions.Request{Kind: actions.Decommission, Brokers: ids(id), Pace: pace}
}

func scale(topic string, rf int, pace actions.Pace) actions.Request {
	return actions.Request{Kind: actions.Scale, Select: actions.Selection{Topics: []string{topic}}, RF: rf, AllowLower: true, Pace: pace}
}

func apply(id cluster.PartitionID, to []cluster.BrokerID, pace actions.Pace) actions.Request {
	return actions.Request{Kind: actions.Apply, Assignments: []cluster.Assignment{{PartitionID: id, Replicas: to}}, Pace: pace}
}

func (o *operator) ok(err error) {
	o.t.Helper()
	if err != nil {
		o.t.Fatal(err)
	}
}

func (o *operator) same(what string, got, want any) {
	o.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		o.t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (o *operator) until(what string, holds func() bool) {
	o.t.Helper()
	for started := time.Now(); !holds(); time.Sleep(max(20*time.Millisecond, min(time.Since(started)/20, 250*time.Millisecond))) {
		if time.Since(started) > o.limit {
			o.t.Fatalf("gave up waiting for %s\n%s", what, o.jobs())
		}
	}
}

func (o *operator) jobs() string {
	var text strings.Builder
	for _, s := range must(o.store.List(o.id)) {
		fmt.Fprintf(&text, "%s %s: %s %+v %s\nstalls %+v\nundone %v\n", s.Title, s.State, s.Phase, s.Partitions, s.Error, s.Stalls, s.Undone)
		for _, e := range s.Log {
			fmt.Fprintf(&text, "  %s %s\n", e.At.Format("04:05.000"), e.Text)
		}
		for _, m := range s.Moves {
			if m.Stage == job.MoveOpen || m.Stage == job.MoveWaiting {
				fmt.Fprintf(&text, "  %s %v to %v %s %s\n", m.PartitionID, m.From, m.To, m.Stage, m.Note)
			}
		}
	}
	return text.String()
}

func (o *operator) read() (snap *cluster.Snapshot) {
	o.t.Helper()
	o.until("a snapshot", func() bool {
		var err error
		snap, err = o.client.Read(context.Background(), cluster.Query{Want: cluster.Everything})
		return err == nil
	})
	return snap
}

func (o *operator) partition(id cluster.PartitionID) *cluster.Partition {
	_, p := o.read().Partition(id)
	return p
}

// layout is every partition's replicas, in order.
func (o *operator) layout() map[cluster.PartitionID]string {
	layout := map[cluster.PartitionID]string{}
	for t, p := range o.read().Partitions() {
		layout[t.IDOf(p)] = cluster.JoinIDs(p.Replicas)
	}
	return layout
}

// settings is everything that is set on a topic or on a live broker.
func (o *operator) settings() map[string]string {
	snap := o.read()
	var resources []cluster.Resource
	for _, b := range snap.Brokers {
		if b.Alive {
			resources = append(resources, cluster.BrokerResource(b.ID))
		}
	}
	for _, t := range snap.Topics {
		resources = append(resources, cluster.TopicResource(t.Name))
	}
	set := map[string]string{}
	for _, d := range must(o.client.Describe(context.Background(), resources)) {
		o.ok(d.Err)
		for _, s := range d.Settings {
			if s.Source == d.Resource.OwnSource() {
				set[d.Resource.String()+" "+s.Name] = s.Value
			}
		}
	}
	return set
}

// expect waits until a reading is as wanted, since any broker may answer a moment late.
func expect[T any](o *operator, what string, reading func() T, want T) {
	o.t.Helper()
	for range 50 {
		if cmp.Equal(reading(), want) {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	o.t.Log(o.jobs())
	o.same(what, reading(), want)
}

func (o *operator) alter(r cluster.Resource, name string, edit cluster.Edit, value string) {
	o.t.Helper()
	failed := must(o.client.Alter(context.Background(), []cluster.SettingChange{{Resource: r, Name: name, Edit: edit, Value: value}}))
	o.ok(failed[r])
}

func (o *operator) set(r cluster.Resource, name, value string) {
	o.t.Helper()
	o.alter(r, name, cluster.Set, value)
	o.until("the setting to show", func() bool { return o.settings()[r.String()+" "+name] == value })
}

func (o *operator) reassign(id cluster.PartitionID, to ...cluster.BrokerID) {
	o.t.Helper()
	o.ok(must(o.client.Reassign(context.Background(), []cluster.Assignment{{PartitionID: id, Replicas: to}}))[id])
}

func (o *operator) history() actions.History { return must(o.store.History(o.id)) }

func (o *operator) prepare(request actions.Request) *actions.Plan {
	return must(actions.Prepare(o.read(), o.history(), request))
}

func (o *operator) plan(request actions.Request) *actions.Plan {
	o.t.Helper()
	plan := o.prepare(request)
	if plan.Refused() {
		o.t.Fatalf("refused: %+v", slices.DeleteFunc(plan.Checks, func(c actions.Check) bool { return c.Verdict != actions.Refuse }))
	}
	return plan
}

func (o *operator) begin(plan *actions.Plan) *job.Job {
	o.t.Helper()
	j, err := o.store.Start(context.Background(), plan, "tester")
	o.ok(err)
	return j
}

func (o *operator) start(request actions.Request) *run {
	o.t.Helper()
	return o.drive(o.begin(o.plan(request)), o.client)
}

func (o *operator) do(request actions.Request) *job.Status {
	o.t.Helper()
	return o.start(request).succeed()
}

// resume goes through a store of its own, as another process would.
func (o *operator) resume(id string) *run {
	o.t.Helper()
	j, err := job.NewStore(o.dir).Resume(o.id, id, "colleague")
	o.ok(err)
	return o.drive(j, o.client)
}

func (o *operator) undo(id string, kind actions.Kind) actions.Request {
	return must(o.store.Undo(o.id, id, kind))
}

func (o *operator) order(order job.Order) {
	o.t.Helper()
	order.By = "colleague"
	o.ok(job.NewStore(o.dir).Send(o.id, "", order))
}

// run is a job in the background.
type run struct {
	*job.Job
	o      *operator
	cancel context.CancelFunc
	ended  chan struct{}
	err    error

	mu   sync.Mutex
	seen []*job.Status
}

func (o *operator) drive(j *job.Job, client job.Cluster) *run {
	ctx, cancel := context.WithCancel(context.Background())
	r := &run{Job: j, o: o, cancel: cancel, ended: make(chan struct{})}
	options := o.options
	options.OnStatus = func(s *job.Status) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.seen = append(r.seen, s)
	}
	go func() {
		defer close(r.ended)
		r.err = j.Run(ctx, client, options)
	}()
	o.t.Cleanup(func() { _ = r.stop() })
	return r
}

func (r *run) statuses() []*job.Status {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.seen
}

func (r *run) stop() error {
	r.cancel()
	<-r.ended
	return r.err
}

func (r *run) wait() error {
	r.o.t.Helper()
	select {
	case <-r.ended:
	case <-time.After(r.o.limit):
		r.o.t.Fatalf("the job does not end\n%s", r.o.jobs())
	}
	return r.err
}

func (r *run) succeed() *job.Status {
	r.o.t.Helper()
	if err := r.wait(); err != nil {
		r.o.t.Fatalf("%v\n%s", err, r.o.jobs())
	}
	return r.Status()
}

func (r *run) until(what string, holds func(*job.Status) bool) (s *job.Status) {
	r.o.t.Helper()
	r.o.until(what, func() bool { s = r.Status(); return holds(s) })
	return s
}

// copying waits for a move that is under way, and returns it.
func (r *run) copying() job.MoveStatus {
	r.o.t.Helper()
	underway := func(m job.MoveStatus) bool { return m.Stage == job.MoveOpen && m.Copied.Value > 0 }
	s := r.until("a copy", func(s *job.Status) bool { return slices.ContainsFunc(s.Moves, underway) })
	return s.Moves[slices.IndexFunc(s.Moves, underway)]
}

func (r *run) stalled(cause progress.Cause) progress.Stall {
	r.o.t.Helper()
	is := func(stall progress.Stall) bool { return stall.Cause == cause }
	s := r.until("the stall "+string(cause), func(s *job.Status) bool { return slices.ContainsFunc(s.Stalls, is) })
	stall := s.Stalls[slices.IndexFunc(s.Stalls, is)]
	if s.Left.Known || stall.Summary == "" || stall.Remedy == "" {
		r.o.t.Fatalf("stall %+v, with %v left", stall, s.Left)
	}
	return stall
}
