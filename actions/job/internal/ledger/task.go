package ledger

import (
	"fmt"
	"time"

	"ballast/actions"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

// smallPartition is the size below which a copy takes less time than starting it does.
const smallPartition = 10 << 20

// Task is one partition's move or election.
type Task struct {
	actions.Move
	Added []cluster.BrokerID // the brokers that get a new copy
	Stage journal.Stage
	Note  string
	Since time.Time // when it reached its stage

	Sends         int          // requests that may have applied
	Sent          actions.Move // from where the job found the partition to where it last sent it
	RestoresOrder bool         // it only puts the order of replicas back after a cancel

	Observed
}

// Observed is what the current driver has seen of a task. None of it is journalled.
type Observed struct {
	Amount       progress.Amount
	Stall        progress.Stall
	Listed       bool // the cluster has listed the move as open
	Acknowledged bool // the cluster has accepted the request
	Throttled    bool // its replicas are in the throttled lists
	Failures     int
	DirsNamed    time.Time // when its brokers were last told its directories
	Renamings    int       // how often a replica was found in another

	// A read can be stale, so a problem must last before anything follows from it.
	Problem      Problem
	ProblemSince time.Time
	RetryAt      time.Time
	ReplanAt     time.Time
}

// Problem names what is wrong with a task, or looks so.
type Problem string

// NoteProblem records a problem, and returns how long it has lasted.
func (o *Observed) NoteProblem(p Problem, now time.Time) time.Duration {
	if o.Problem != p {
		o.Problem, o.ProblemSince, o.ReplanAt = p, now, time.Time{}
	}
	return now.Sub(o.ProblemSince)
}

// ClearProblem records that nothing is wrong.
func (o *Observed) ClearProblem() { o.Problem, o.ReplanAt, o.RetryAt = "", time.Time{}, time.Time{} }

// String is how the log shows a move.
func (t *Task) String() string {
	text := t.PartitionID.String()
	if !t.WithinBrokers() {
		text += fmt.Sprintf(" [%s] to [%s]", cluster.JoinIDs(t.From), cluster.JoinIDs(t.To))
	}
	for _, c := range t.Dirs {
		text += " " + c.String()
	}
	return text
}

// Active reports a task that has not ended.
func (t *Task) Active() bool { return t.Stage == journal.Waiting || t.Stage == journal.Open }

// Copies reports a move that adds a replica.
func (t *Task) Copies() bool { return len(t.Added) > 0 }

// Shifts counts the replicas that move between the disks of their broker.
func (t *Task) Shifts() (n int) {
	for _, c := range t.Dirs {
		if c.From != "" {
			n++
		}
	}
	return n
}

// Transfers reports a move that copies anything, to another broker or to another disk.
func (t *Task) Transfers() bool { return t.Copies() || len(t.Dirs) > 0 }

// Small reports a partition that does not count towards a broker's limit.
func (t *Task) Small() bool { return t.Size.Known && t.Size.Value < smallPartition }

// Reorders reports a move that Kafka applies at once, and never lists.
func (t *Task) Reorders() bool { return !t.Copies() && len(t.From) == len(t.To) }

// Progress is how far the move has come, as last measured or else as planned.
func (t *Task) Progress() progress.Amount {
	amount := progress.Amount{Copied: cluster.Known(int64(0)), Total: t.Amount.Total}
	if !t.Transfers() {
		amount.Total = cluster.Known(int64(0))
	} else if !amount.Total.Known {
		amount.Total = cluster.Maybe[int64]{Value: t.Size.Value * int64(len(t.Added)+t.Shifts()), Known: t.Size.Known}
	}
	switch {
	case t.Stage == journal.Done:
		amount.Copied = amount.Total
	case t.Stage != journal.Open:
	case t.Amount.Copied.Known:
		amount.Copied, amount.Rate, amount.Left = t.Amount.Copied, t.Amount.Rate, t.Amount.Left
	case !amount.Total.Known:
		amount.Copied = amount.Total
	}
	return amount
}

func (t *Task) countSend(s *journal.Staging) {
	switch {
	case t.RestoresOrder:
	case s.Rejected:
		t.Sends--
	case s.Stage == journal.Open:
		from := t.From
		if t.Sends > 0 {
			from = t.Sent.From
		}
		t.Sends, t.Sent = t.Sends+1, t.Move
		t.Sent.From = from
	}
}

// IDs names the tasks' partitions.
func IDs(tasks []*Task) []cluster.PartitionID {
	ids := make([]cluster.PartitionID, len(tasks))
	for i, t := range tasks {
		ids[i] = t.PartitionID
	}
	return ids
}
