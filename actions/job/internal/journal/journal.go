// Package journal defines what a job writes down, and what it needs of the place that keeps it. It does no I/O:
// package file keeps journals in a directory, and package topic says how they are kept in the cluster itself.
package journal

import (
	"errors"
	"fmt"
)

// Log is one job's records, as its driver adds to them.
type Log interface {
	// Append queues records for the next Sync.
	Append(...Record)
	// Sync returns once every queued record would survive a crash. After an error, no later record is kept.
	Sync() error
}

// Lease is the right to drive a job. At most one process has it.
type Lease interface {
	// Renew makes sure that the lease is still held. After an error that matches ErrLeaseLost, it never is again.
	Renew() error
	// Confirm is Renew just before a write. It also makes sure that whoever gets the lease next will find every record
	// that has been synced.
	Confirm() error
}

// Inbox holds the orders that other processes leave for a job's driver.
type Inbox interface {
	// Orders returns those with a higher number, oldest first. After an error they are still there for the next call.
	Orders(after int) ([]Order, error)
}

// ErrLeaseLost says that someone else may be driving the job, or another one in its place.
var ErrLeaseLost = errors.New("this process no longer holds the job")

// ErrTakenOver is the loss of the lease to a process that has the job's journal, and goes on from it.
var ErrTakenOver = fmt.Errorf("%w: another process has taken it over", ErrLeaseLost)

// ErrNoLock says that the topic which holds the lease cannot be used just now, so it is not known who holds the job.
var ErrNoLock = errors.New("the lock")
