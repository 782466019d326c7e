package machine_test

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"slices"
	"time"

	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/journal/file"
	protocol "ballast/actions/job/internal/journal/topic"
	"ballast/actions/job/internal/shared"
	"ballast/cluster"
)

func check[T any](value T, err error) T {
	if err != nil {
		panic(violation(err.Error()))
	}
	return value
}

func parse(s *sim, data []byte) []journal.Record {
	lines := file.Parse[journal.Record](data, "the journal")
	if lines.Damage != nil {
		s.failf("%v", lines.Damage)
	}
	return lines.Records
}

// simDirectory is a real state directory. An epoch there is one holding of the driver's lock.
type simDirectory struct {
	*crowd
	dir     file.Job
	takings int
}

func newSimDirectory(c *crowd, root string) keeper {
	k := &simDirectory{crowd: c, dir: file.Root(root).Cluster("sim").Job("job1")}
	check(k.dir.Create(c.job.records[0])).Release()
	return k
}

func (k *simDirectory) take(*driver) (held, []journal.Record) {
	if k.catchUp(); k.job.durable.Ended() || k.dir.Driven() {
		return nil, nil
	}
	lines := check(k.dir.Read())
	k.takings++
	return &heldDirectory{check(k.dir.Take(func() (int64, error) { return lines.Length, nil })), k.takings}, lines.Records
}

func (k *simDirectory) order(o journal.Order) { check(0, k.dir.Send(o, 0)) }
func (k *simDirectory) truth() ([]byte, int)  { return check(os.ReadFile(k.dir.Journal())), k.takings }

type heldDirectory struct {
	*file.Held
	taking int
}

func (h *heldDirectory) Confirm() error { return h.Renew() }
func (h *heldDirectory) epoch() int     { return h.taking }
func (h *heldDirectory) beat()          {}
func (h *heldDirectory) drop()          { h.Release() }

// simTopic is a partition in memory. Writes to it get lost, or arrive late or twice, and reads of it may trail.
type simTopic struct {
	*crowd
	log     []cluster.JournalRecord // with what has been trimmed
	start   int64
	delayed [][]byte

	referee  protocol.Reader // reads each record at once, from the very first
	heard    time.Time       // when the job's holder last got a message in
	watchers map[*driver]*watcher
}

type watcher struct {
	client *shared.Client
	watch  protocol.Watch
}

func newSimTopic(c *crowd) keeper {
	k := &simTopic{crowd: c, watchers: map[*driver]*watcher{}}
	client := shared.New(link{k, nil})
	lease := client.Lease(context.Background(), protocol.Holder{Job: "job1", Copy: "first", Begin: &protocol.Begin{}})
	lease.Extend(check(journal.Encode(c.job.records[0])), protocol.Head{Exclusive: true})
	check(0, lease.Release())
	return k
}

func (k *simTopic) page(from, end int64) cluster.JournalPage {
	return cluster.JournalPage{Records: k.log[min(from, end):end], Start: k.start, Next: max(from, end), End: end}
}

func (k *simTopic) latest() *protocol.Job {
	state, _ := k.referee.State()
	if state == nil {
		return nil
	}
	return state.Job("job1")
}

func (k *simTopic) commit(value []byte) int64 {
	before, offset := k.latest(), int64(len(k.log))
	k.log = append(k.log, cluster.JournalRecord{Offset: offset, Value: value})
	check(k.referee.Feed(k.page(max(0, k.referee.From()), offset+1)))
	after := k.latest()
	if before != nil && after.Epoch != before.Epoch && before.Driven() && k.now.Sub(k.heard) < protocol.TakeOverAfter {
		k.failf("epoch %d is taken from a holder that wrote %s ago", after.Epoch, k.now.Sub(k.heard))
	}
	if after.Heard == offset {
		k.heard = k.now
	}
	return offset
}

func (k *simTopic) truth() ([]byte, int) { return check(k.latest().Journal()), k.latest().Epoch }

// order also has a newcomer read the trimmed log, and holds what it finds against the referee.
func (k *simTopic) order(o journal.Order) {
	client := shared.New(link{k, nil})
	view, _, err := client.Send(context.Background(), protocol.Message{Job: "job1", Sender: shared.NewName(), Order: &o})
	got, want := check(view, err).Job("job1"), k.latest()
	if got.Epoch != want.Epoch || got.Holder != want.Holder || got.Heard != want.Heard || got.Head != want.Head || len(got.Orders) != len(want.Orders) {
		k.failf("a new reader finds epoch %d of %s, and the referee epoch %d of %s", got.Epoch, got.Holder, want.Epoch, want.Holder)
	}
}

func (k *simTopic) take(d *driver) (held, []journal.Record) {
	if k.watchers[d] == nil {
		k.watchers[d] = &watcher{client: shared.New(link{k, d})}
	}
	w := k.watchers[d]
	view, err := w.client.Sync(context.Background())
	job := view.Job("job1")
	if err != nil {
		job = nil
	}
	if silence := w.watch.Observe(k.now, job); job == nil || job.Ended || job.Driven() && silence < protocol.TakeOverAfter {
		return nil, nil
	}
	lines := check(job.Journal())
	h := &heldTopic{Lease: w.client.Lease(context.Background(), protocol.Holder{Job: "job1", Copy: shared.NewName(), Silent: job}), k: k, client: w.client, head: job.Head}
	if h.Extend(lines, job.Head); h.Confirm() != nil {
		return nil, nil
	}
	h.won = w.client.View().Job("job1").Epoch
	return h, parse(k.sim, lines)
}

type heldTopic struct {
	*shared.Lease
	k      *simTopic
	client *shared.Client
	won    int
	head   protocol.Head
	queued []byte
	beaten time.Time
}

func (h *heldTopic) Append(records ...journal.Record) {
	for _, r := range records {
		h.queued, h.head.Ended = append(h.queued, check(journal.Encode(r))...), h.head.Ended || r.End != nil
	}
}

func (h *heldTopic) Sync() error {
	h.Extend(h.queued, h.head)
	h.queued = nil
	return nil
}

func (h *heldTopic) Renew() error {
	lost, _ := h.Check()
	return lost
}

func (h *heldTopic) Orders(after int) ([]journal.Order, error) { return h.Lease.Orders(after), nil }
func (h *heldTopic) epoch() int                                { return h.won }
func (h *heldTopic) drop()                                     {}

func (h *heldTopic) beat() {
	if h.k.now.Sub(h.beaten) >= shared.BeatEvery {
		if h.beaten = h.k.now; h.Confirm() == nil {
			h.client.TrimIfDue(context.Background())
		}
	}
}

// link is the partition as one process reaches it.
type link struct {
	*simTopic
	from *driver // nil for a process that meets no fault
}

func (l link) fault(perMille int) bool { return l.from != nil && l.faulty && l.happens(perMille) }
func (l link) unreachable() bool       { return l.from != nil && l.now.Before(l.from.cutOffUntil) }

// meanwhile is what may happen just before or after any call.
func (l link) meanwhile() {
	if l.from == nil {
		return
	}
	if len(l.delayed) > 0 && l.happens(100) {
		at := l.random.IntN(len(l.delayed))
		l.commit(l.delayed[at])
		l.delayed = slices.Delete(l.delayed, at, at+1)
	}
	if l.fault(1) { // a record that is not ballast's, and large enough to bring a checkpoint
		noise := make([]byte, 300<<10)
		_, _ = rand.Read(noise)
		l.commit(noise)
	}
	if l.fault(3) {
		l.freeze(l.from)
	}
}

func (l link) Exists(context.Context) (bool, error) { return true, nil }
func (l link) Delete(context.Context) error         { return errors.ErrUnsupported }

func (l link) Fetch(_ context.Context, from int64) (cluster.JournalPage, error) {
	defer l.meanwhile()
	end := int64(len(l.log))
	switch {
	case l.unreachable(), l.fault(5):
		return cluster.JournalPage{}, cluster.ErrUnreachable
	case from < 0:
		return l.page(l.start, end), nil
	case from < l.start:
		return cluster.JournalPage{}, cluster.ErrOutOfRange
	case l.fault(20): // a leader that does not know yet that it has been replaced
		end = max(l.start, end-int64(l.random.IntN(4)))
	}
	return l.page(from, end), nil
}

func (l link) Append(_ context.Context, value []byte) (int64, error) {
	l.meanwhile()
	defer l.meanwhile()
	switch {
	case l.unreachable() && l.happens(800), l.fault(20):
		return 0, errAnswerLost
	case l.unreachable(), l.fault(40):
		l.delayed = append(l.delayed, value)
		return 0, errAnswerLost
	}
	offset := l.commit(value)
	if l.fault(40) {
		return 0, errAnswerLost
	}
	return offset, nil
}

func (l link) Trim(_ context.Context, before int64) error {
	l.note("the log is trimmed to offset %d", before)
	l.start = max(l.start, before)
	return nil
}
