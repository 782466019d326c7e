package file

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ballast/actions/job/internal/journal"
)

// Root is the directory that holds the journals of every cluster.
type Root string

// clusterPrefix keeps any cluster id, be it empty or "..", an ordinary name.
const clusterPrefix = "cluster-"

// Cluster is the directory of a cluster's jobs.
func (r Root) Cluster(id string) Cluster {
	return Cluster(filepath.Join(string(r), clusterPrefix+url.QueryEscape(id)))
}

// Clusters lists the clusters that have a directory.
func (r Root) Clusters() ([]Cluster, error) { return subdirs[Cluster](string(r)) }

// Cluster is the directory of one cluster's jobs.
type Cluster string

// Job is the directory of a job.
func (c Cluster) Job(id string) Job { return Job(filepath.Join(string(c), id)) }

// Jobs lists the jobs, by id.
func (c Cluster) Jobs() ([]Job, error) { return subdirs[Job](string(c)) }

// Digest is the file that sums up the cluster's old jobs.
func (c Cluster) Digest() string { return filepath.Join(string(c), "digest.json") }

// Locked runs a function while no other process can start a job in the cluster.
func (c Cluster) Locked(patience time.Duration, do func() error) error {
	stateDir := filepath.Dir(filepath.Dir(string(c)))
	if err := errors.Join(os.MkdirAll(stateDir, 0o700), makeDir(string(c))); err != nil {
		return &WriteError{err}
	}
	held, err := lock(filepath.Join(string(c), "start.lock"), patience)
	if err != nil {
		return &WriteError{err}
	}
	defer held.Close()
	return do()
}

// WriteError says that the state directory cannot be written.
type WriteError struct{ Cause error }

func (e *WriteError) Error() string {
	first, _, _ := strings.Cut(e.Cause.Error(), "\n")
	return "the journal cannot be written: " + first
}

func (e *WriteError) Unwrap() error { return e.Cause }

func subdirs[D ~string](dir string) ([]D, error) {
	found, err := retried(func() ([]os.DirEntry, error) { return os.ReadDir(dir) })
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading the job journals: %w", err)
	}
	var dirs []D
	for _, d := range found {
		if d.IsDir() && !strings.HasPrefix(d.Name(), ".") {
			dirs = append(dirs, D(dir+string(filepath.Separator)+d.Name()))
		}
	}
	return dirs, nil
}

// Job is the directory of one job.
type Job string

// ID is the job's id.
func (j Job) ID() string { return filepath.Base(string(j)) }

// Cluster is the directory that holds the job.
func (j Job) Cluster() Cluster { return Cluster(filepath.Dir(string(j))) }

// ClusterID is the id of the job's cluster.
func (j Job) ClusterID() string {
	id, _ := url.QueryUnescape(strings.TrimPrefix(filepath.Base(string(j.Cluster())), clusterPrefix))
	return id
}

// Journal is the file of the job's records.
func (j Job) Journal() string { return filepath.Join(string(j), "journal.jsonl") }

// Summary is the file of the job's latest status.
func (j Job) Summary() string { return filepath.Join(string(j), "status.json") }

func (j Job) orders() string { return filepath.Join(string(j), "orders.jsonl") }
func (j Job) lock() string   { return filepath.Join(string(j), "driver.lock") }

// Driven reports whether a process holds the job, or may.
func (j Job) Driven() bool { return locked(j.lock()) }

// Stamps tells whether any of a job's files has changed.
type Stamps struct{ Journal, Summary, Orders Stamp }

// Stamps returns the stamps of the job's files.
func (j Job) Stamps() Stamps {
	return Stamps{StampOf(j.Journal()), StampOf(j.Summary()), StampOf(j.orders())}
}

// Read reads the job's journal.
func (j Job) Read() (Lines[journal.Record], error) { return readLines[journal.Record](j.Journal()) }

// Orders returns the sound orders with a higher number. Whoever sends the next one is told of any damage.
func (j Job) Orders(after int) ([]journal.Order, error) {
	lines, err := readLines[journal.Order](j.orders())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return slices.DeleteFunc(lines.Records, func(o journal.Order) bool { return o.Number <= after }), err
}

// Send leaves an order for the job's driver. Its number is higher than taken, the last that a driver has taken.
func (j Job) Send(o journal.Order, taken int) error {
	held, err := lock(j.orders()+".lock", 5*time.Second)
	if err != nil {
		return err
	}
	defer held.Close()
	earlier, err := readLines[journal.Order](j.orders())
	switch {
	case earlier.Damage != nil:
		return fmt.Errorf("%w: move that file away, and give the order again", earlier.Damage)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	}
	o.Number = taken + 1
	if n := len(earlier.Records); n > 0 {
		o.Number = max(o.Number, earlier.Records[n-1].Number+1)
	}
	orders, err := appendTo[journal.Order](j.orders(), earlier.Length)
	if err != nil {
		return err
	}
	orders.Append(o)
	return orders.close()
}
