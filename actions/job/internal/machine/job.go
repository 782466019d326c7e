package machine

import (
	"slices"
	"time"

	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/internal/override"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

const (
	// staleness is how long a broker's metadata may trail an acknowledged write.
	staleness = 3 * time.Second
	// shortestWait is the least time between two reads of the same thing.
	shortestWait = 25 * time.Millisecond
)

// View is what the machine knows of a job beyond its ledger.
type View struct {
	Phase    string
	Pacing   progress.Amount // the rate and the time left
	Queue    []*ledger.Task  // the order in which moves are sent; nil until that is known
	Throttle *progress.Limit // one in force on an open move, if it is not the job's own
	Others   *OtherMoves
	Server   *ServerProgress
	Nodes    map[cluster.BrokerID]NodeView // of a rolling restart's current turn

	outage *progress.Stall
	stalls []progress.Stall // of the step as a whole
}

// Stalls lists what holds up the job as a whole. A move's own stall is in its task.
func (v *View) Stalls() []progress.Stall {
	if v.outage != nil {
		return []progress.Stall{*v.outage}
	}
	return v.stalls
}

// OtherMoves sums up the open moves that are not the job's.
type OtherMoves struct {
	Count int
	progress.Amount
}

// job is what all steps share.
type job struct {
	*ledger.Ledger
	options Options
	now     time.Time
	records []journal.Record // for the next Ready
	view    View

	known    *cluster.Snapshot // the latest that has every detail
	surveyed time.Time         // when progress was last measured; zero asks for a survey now
	logged   map[string]bool

	roller    *roller
	throttles throttleState
	applied   map[override.Key]bool // the plan's overrides that this driver has made
	restoring map[override.Key]bool // overrides whose earlier value this driver has written, and not yet read back
}

func newJob(l *ledger.Ledger, options Options) *job {
	return &job{
		Ledger: l, options: options, view: View{Phase: "starting"}, logged: map[string]bool{},
		throttles: throttleState{topics: map[string]bool{}, theirs: map[override.Key]string{}, written: map[override.Key]string{}},
		applied:   map[override.Key]bool{}, restoring: map[override.Key]bool{},
	}
}

// record applies a record to the ledger, and queues it for the journal.
func (j *job) record(r journal.Record) {
	r.At, r.Log = j.now, cluster.Plain(r.Log)
	j.Apply(r)
	j.records = append(j.records, r)
}

func (j *job) log(text string) { j.record(journal.Record{Log: text}) }

// logOnce keeps what is tried again and again from filling the journal.
func (j *job) logOnce(text string) {
	if !j.logged[text] {
		j.logged[text] = true
		j.log(text)
	}
}

func (j *job) stage(stage journal.Stage, note string, tasks ...*ledger.Task) {
	if len(tasks) > 0 {
		j.record(journal.Record{Moves: &journal.Staging{Stage: stage, Note: cluster.Plain(note), Partitions: ledger.IDs(tasks)}})
	}
}

func (j *job) takeOrders(orders Orders) {
	for _, o := range orders {
		if o.Number > j.LastOrder && !j.Ended() {
			j.record(journal.Record{Order: &o, Log: o.String()})
			if j.surveyed = (time.Time{}); o.ChangesThrottle() {
				j.view.Throttle = nil
			}
		}
	}
}

func (j *job) since(t time.Time) time.Duration { return j.now.Sub(t) }

// longestWait bounds every wait, and so the time for which an order goes unnoticed.
func (j *job) longestWait() time.Duration { return min(j.options.Interval, time.Second) }

// backoff is a wait that grows with the time for which nothing has happened.
func (j *job) backoff(since time.Time) time.Duration {
	return min(max(j.since(since)/4, shortestWait), j.longestWait())
}

// topicsOf is never nil, which in a query would mean every topic.
func topicsOf(ids []cluster.PartitionID) []string {
	topics := make([]string, len(ids))
	for i, id := range ids {
		topics[i] = id.Topic
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}

func topicsOfTasks(tasks []*ledger.Task) []string { return topicsOf(ledger.IDs(tasks)) }

func sameSet(a, b []cluster.BrokerID) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(id cluster.BrokerID) bool { return !slices.Contains(b, id) })
}

// opener is the machine's first step.
type opener struct{ *job }

func (o *opener) round() next {
	o.view.Phase = "reading the cluster"
	return o.read(reading{query: brokersOnly(cluster.Members | cluster.Throttles), memory: o.Needs.Exclusive}, func(s seen) next {
		if o.Needs.Exclusive && !o.Ended() {
			adoptLeftovers(o.job, s.snap, s.memory)
		}
		return finish()
	})
}
