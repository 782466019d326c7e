// Package journal defines what a job writes down, and what it needs of the place that keeps it. It does no I/O:
// package file keeps journals in a directory.
package journal

import "errors"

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
}

// Inbox holds the orders that other processes leave for a job's driver.
type Inbox interface {
	// Orders returns those with a higher number, oldest first. After an error they are still there for the next call.
	Orders(after int) ([]Order, error)
}

// ErrLeaseLost says that someone else may be driving the job, or another one in its place.
var ErrLeaseLost = errors.New("this process no longer holds the job")
