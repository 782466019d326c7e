package topic_test

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"ballast/actions"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/journal/topic"
	"ballast/cluster"
)

// log is a partition, which is read from its start each time.
type log struct {
	t       testing.TB
	records []cluster.JournalRecord
	start   int64
}

func (l *log) put(values ...[]byte) {
	for _, value := range values {
		l.records = append(l.records, cluster.JournalRecord{Offset: int64(len(l.records)), Value: value})
	}
}

func (l *log) encode(m topic.Message) [][]byte {
	values, err := topic.Encode(m, rand.Text())
	if err != nil {
		l.t.Fatal(err)
	}
	return values
}

func (l *log) send(messages ...topic.Message) {
	for _, m := range messages {
		l.put(l.encode(m)...)
	}
}

func (l *log) page(from int64) cluster.JournalPage {
	end := int64(len(l.records))
	return cluster.JournalPage{Records: l.records[max(from, l.start):], Start: l.start, Next: end, End: end}
}

func (l *log) read() (*topic.State, error) {
	var r topic.Reader
	if _, err := r.Feed(l.page(r.From())); err != nil {
		return nil, err
	}
	return r.State()
}

func (l *log) state() *topic.State {
	l.t.Helper()
	s, err := l.read()
	if err != nil {
		l.t.Fatal(err)
	}
	return s
}

func (l *log) next(h *topic.Holder) topic.Message {
	l.t.Helper()
	m, err := h.Next(l.state(), nil, false)
	if err != nil {
		l.t.Fatal(err)
	}
	return m
}

func holder(job, name, lines string) *topic.Holder {
	h := &topic.Holder{Job: job, Name: name + "-1", Copy: name, Begin: &topic.Begin{}}
	h.Extend([]byte(lines), topic.Head{Exclusive: true})
	return h
}

func TestTheFirstOfTwoJobsWinsEvenIfItHasEnded(t *testing.T) {
	l := &log{t: t}
	a, b := holder("job-a", "a", "plan\n"), holder("job-b", "b", "plan\n")
	first, second := l.next(a), l.next(b)
	l.send(first, second)
	_, err := b.Next(l.state(), nil, false)
	if busy, ok := errors.AsType[*topic.BusyError](err); !ok || busy.Job != "job-a" || !a.Confirmed(l.state(), 0, false) {
		t.Fatalf("the second job gets %v", err)
	}
	a.Extend([]byte("end\n"), topic.Head{Exclusive: true, Ended: true})
	l.send(l.next(a), second)
	if l.state().Job("job-b") != nil {
		t.Fatal("a job that was checked before another one began has begun after it")
	}
}

func TestAClaimIsVoidOnceTheHolderHasWritten(t *testing.T) {
	l := &log{t: t}
	a, b, c := holder("job", "a", "plan\n"), holder("job", "b", "plan\n"), holder("job", "c", "plan\n")
	l.send(l.next(a))
	if _, err := b.Next(l.state(), nil, false); !errors.Is(err, journal.ErrTakenOver) {
		t.Fatalf("a process that has seen no silence gets %v", err)
	}
	b.Silent = l.state().Job("job")
	claim := l.next(b)
	if l.send(l.next(a), claim); l.state().Job("job").Holder != a.Name {
		t.Fatal("a holder that spoke in time has lost the job")
	}

	b.Silent, c.Silent = l.state().Job("job"), l.state().Job("job")
	a.Extend([]byte("late\n"), topic.Head{})
	late := l.next(a)
	l.send(l.next(b), l.next(c), late)
	if job := l.state().Job("job"); job.Holder != b.Name || job.Epoch != 2 || job.Length != int64(len("plan\n")) {
		t.Fatalf("the job is %+v", job)
	}
	if err := a.Observe(l.state()); !errors.Is(err, journal.ErrLeaseLost) {
		t.Fatalf("the old holder learns %v", err)
	}
}

func TestAJobIsNotTakenUpBesideARival(t *testing.T) {
	l := &log{t: t}
	a, resumed := holder("job-a", "a", "plan\n"), holder("job-b", "b", "plan\n")
	resumed.Begin.Resumed = true
	begin := l.next(resumed)
	if l.send(l.next(a), begin); l.state().Job("job-b") != nil {
		t.Fatal("a resumed job has joined beside one that is driven")
	}

	l = &log{t: t}
	begin.Write.Release = true
	l.send(begin)
	next, rival := holder("job-b", "c", "plan\n"), holder("job-a", "a", "plan\n")
	rival.Begin.Adopted = true
	claim := l.next(next)
	if l.send(l.next(rival), claim); l.state().Job("job-b").Driven() {
		t.Fatal("a job was claimed beside one that is driven")
	}
	next.Beside = true
	if l.send(l.next(next)); !l.state().Job("job-b").Driven() {
		t.Fatal("a job cannot be claimed to cancel it")
	}
}

func TestARollbackAndItsJobAreNoRivals(t *testing.T) {
	l := &log{t: t}
	l.send(l.next(holder("job", "a", "plan\n")))
	rollback, head := holder("undo", "b", ""), topic.Head{Exclusive: true, After: "job"}
	rollback.Begin = &topic.Begin{Seen: 1, Replaces: "job"}
	rollback.Extend([]byte("plan\n"), head)
	l.send(l.next(rollback))
	if s := l.state(); len(s.Jobs) != 2 || s.Rival("undo", head) != nil || s.Rival("job", s.Job("job").Head) != nil {
		t.Fatalf("the state is %+v", s)
	}
}

func TestAJobIsNotRetiredWhileARollbackAwaitsIt(t *testing.T) {
	l := &log{t: t}
	ended, rollback := holder("job", "a", ""), holder("undo", "b", "")
	ended.Extend([]byte("end\n"), topic.Head{Ended: true})
	rollback.Extend([]byte("plan\n"), topic.Head{After: "job"})
	retire := topic.Message{Retire: []string{"job"}}
	if l.send(l.next(ended), l.next(rollback), retire); l.state().Job("job") == nil {
		t.Fatal("the job is gone")
	}
	_ = rollback.Observe(l.state())
	rollback.Extend([]byte("planned again\n"), topic.Head{})
	if l.send(l.next(rollback), retire); l.state().Job("job") != nil {
		t.Fatal("the job stays for good")
	}
}

func TestANewReaderStartsFromACheckpointInTheMiddleOfALongMessage(t *testing.T) {
	l := &log{t: t}
	l.send(l.next(holder("old", "x", "plan\n")))
	var lines bytes.Buffer
	for lines.Len() < 2<<20 {
		lines.WriteString(rand.Text() + "\n")
	}
	long := holder("long", "a", lines.String())
	long.Begin.Adopted = true
	parts := l.encode(l.next(long))
	if len(parts) < 3 || len(parts[0]) > 1<<20 {
		t.Fatalf("%d parts, the first of %d bytes", len(parts), len(parts[0]))
	}
	l.put(parts[0])
	before := l.state()
	checkpoint, err := before.Checkpoint("c")
	if err != nil {
		t.Fatal(err)
	}
	l.put(parts[1])
	l.put(checkpoint...)
	l.put(parts[2:]...)

	l.start = before.Next
	if got, err := l.state().Job("long").Journal(); err != nil || !bytes.Equal(got, lines.Bytes()) || l.state().Job("old") == nil {
		t.Fatalf("%d bytes of %d are read back: %v", len(got), lines.Len(), err)
	}
	l.start++
	if _, err := l.read(); !errors.Is(err, cluster.ErrRejected) {
		t.Fatalf("a log that has lost a record reads with %v", err)
	}
}

func TestAReaderNoticesAnotherLog(t *testing.T) {
	l, other := &log{t: t}, &log{t: t}
	l.send(l.next(holder("job", "a", "plan\n")))
	other.send(other.next(holder("job", "b", "plan\n")), topic.Message{Retire: []string{"x"}})
	var r topic.Reader
	_, _ = r.Feed(l.page(r.From()))
	if _, err := r.Feed(other.page(r.From())); !errors.Is(err, topic.ErrRewritten) {
		t.Fatalf("it returns %v", err)
	}
}

func TestBadRecordsChangeNothing(t *testing.T) {
	l := &log{t: t}
	a := holder("job", "a", "plan\n")
	l.send(l.next(a))
	want := fmt.Sprint(*l.state().Job("job"))
	l.put(nil, []byte("hello"), []byte(`{"version":7}`), []byte(`{"ballast":1,"message":7}`), []byte(`{"ballast":1,"part":2,"parts":1}`))
	escaping := holder("../../outside", "b", "plan\n")
	escaping.Begin.Adopted = true
	l.send(l.next(escaping), topic.Message{Retire: []string{"job"}}, topic.Message{Close: new(true)},
		topic.Message{Job: "job", Sender: "b", Write: &topic.Write{Epoch: 1, From: 5, Head: topic.Head{Length: 5}, Release: true}},
		topic.Message{Job: "job", Sender: "c", Order: &journal.Order{Steering: journal.Steering{MaxMoves: cluster.Known(0)}}},
		topic.Message{Job: "job", Sender: "d", Order: &journal.Order{Cancel: &actions.Request{Kind: actions.Decommission}}})
	if s := l.state(); len(s.Jobs) != 1 || s.Closed || fmt.Sprint(*s.Jobs[0]) != want {
		t.Fatalf("the state is %+v", s)
	}

	order := topic.Message{Job: "job", Sender: "e", Order: &journal.Order{Steering: journal.Steering{By: "\x1b[2Jsomeone"}}}
	l.send(order, order)
	if orders := l.state().Job("job").OrdersAfter(0); len(orders) != 1 || orders[0].By != "someone" {
		t.Fatalf("the orders are %+v", orders)
	}
	l.put([]byte(`{"ballast":2,"message":"anything"}`))
	if _, err := l.read(); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Fatalf("a newer record reads with %v", err)
	}
}

func TestUnpackIsBounded(t *testing.T) {
	if _, err := topic.Unpack(1<<20, topic.Pack(make([]byte, 8<<20))); err == nil {
		t.Fatal("8 MiB were unpacked under a limit of 1 MiB")
	}
}

func TestASmallRecordDoesNotUnpackToAHugeOne(t *testing.T) {
	lines := bytes.Repeat([]byte("\n"), 1<<20)
	var tiny bytes.Buffer
	packer := gzip.NewWriter(&tiny)
	_, _ = packer.Write(lines)
	_ = packer.Close()
	if _, err := topic.Unpack(topic.MaxJournal, tiny.Bytes()); err == nil {
		t.Errorf("%d bytes were unpacked to 1 MiB", tiny.Len())
	}
	if got, err := topic.Unpack(topic.MaxJournal, topic.Pack(lines), topic.Pack(lines)); err != nil || len(got) != 2*len(lines) {
		t.Errorf("what ballast has packed unpacks to %d bytes: %v", len(got), err)
	}
}

func TestSilenceCountsOnlyWhileTheLogCanBeRead(t *testing.T) {
	var w topic.Watch
	now, job := time.Unix(0, 0), &topic.Job{Holder: "a", Heard: 1}
	for _, step := range []struct {
		after, want int
		job         *topic.Job
	}{{0, 0, job}, {5, 5, job}, {5, 0, nil}, {5, 0, job}, {5, 5, job}, {60, 0, job}, {5, 5, job}, {1, 0, &topic.Job{Holder: "a", Heard: 2}}} {
		now = now.Add(time.Duration(step.after) * time.Second)
		if got := w.Observe(now, step.job); got != time.Duration(step.want)*time.Second {
			t.Fatalf("at %s the silence is %s", now.UTC().Format(time.TimeOnly), got)
		}
	}
}
