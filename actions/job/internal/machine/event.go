package machine

import (
	"time"

	"ballast/actions"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

// Event is something that has happened to the machine.
type Event interface{ event() }

// Wake says that the time in Ready.WakeAt has come.
type Wake struct{}

// Orders are those that operators have given since the last one taken.
type Orders []journal.Order

// Interrupt says that the process is to stop driving the job.
type Interrupt struct{}

// LeaseLost says that the process may no longer drive the job.
type LeaseLost struct{ Cause error }

// Answer is the result of the last request. The request decides which fields are set.
type Answer struct {
	Err error // of the request as a whole

	Snapshot   *cluster.Snapshot
	Described  []cluster.Described
	Memory     ledger.Memory
	Partitions cluster.PartitionErrors
	Resources  cluster.ResourceErrors
	Drains     []cluster.DrainStatus
	Other      OtherJob
	Findings   []Finding
}

func (Wake) event()      {}
func (Orders) event()    {}
func (Interrupt) event() {}
func (LeaseLost) event() {}
func (Answer) event()    {}

// Request is a call on the world, for the driver to make.
type Request struct {
	Writes bool // it may change the cluster or another job
	// Send makes the call. It touches nothing of the machine, so any goroutine may run it.
	Send func(World) Answer
}

// World is all that a request can reach. Errors match those of package cluster.
type World interface {
	Cluster
	Server
	Restarter
	Dirs
	Journals
}

// Cluster is what every back end does.
type Cluster interface {
	Read(cluster.Query) (*cluster.Snapshot, error)
	Describe(resources []cluster.Resource, names ...string) ([]cluster.Described, error)
	Alter([]cluster.SettingChange) (cluster.ResourceErrors, error)
	Reassign([]cluster.Assignment) (cluster.PartitionErrors, error)
	CancelMoves([]cluster.PartitionID) (cluster.PartitionErrors, error)
	ElectPreferred([]cluster.PartitionID) (cluster.PartitionErrors, error)
	ElectUnclean([]cluster.PartitionID) (cluster.PartitionErrors, error)
	CreateTopic(cluster.NewTopic) error
	AddPartitions(cluster.NewPartitions) error
	Unregister(cluster.BrokerID) error
}

// Journals is the cluster's other jobs.
type Journals interface {
	// Memory is what all of the cluster's journals know now.
	Memory() (ledger.Memory, error)
	// EndJob sees to it that a job has the order to cancel and a driver, and says at once how far it is.
	EndJob(id string, order journal.Order) (OtherJob, error)
	// MoveJournals takes the journals into the cluster's topic, or takes them out and deletes it.
	MoveJournals(intoTopic bool) error
}

// OtherJob is a job that is being ended.
type OtherJob struct {
	Undo    *actions.Undo // once it has ended
	Stalls  []progress.Stall
	Failure error // why its cancel cannot go on
}

// verb is what follows a part of a round.
type verb int

const (
	continuing verb = iota // start the next round now
	asking                 // send a request, and go on with its answer
	resting                // wait for a given time
	polling                // wait for a time that grows with the age of the step
	failing                // start the next round later if the error may pass, and else fail the job
	finishing              // the step is done
	rewinding              // there is new work: take every step that has no mark again
)

// next is what an executor asks of the machine.
type next struct {
	verb     verb
	request  *Request
	onAnswer func(Answer) next
	pause    time.Duration
	onWake   func() next // nil starts the next round
	err      error
}

func again() next                   { return next{verb: continuing} }
func rest(pause time.Duration) next { return next{verb: resting, pause: pause} }
func poll() next                    { return next{verb: polling} }
func fail(err error) next           { return next{verb: failing, err: err} }
func finish() next                  { return next{verb: finishing} }
func rewind() next                  { return next{verb: rewinding} }

// after waits within a round.
func after(pause time.Duration, then func() next) next {
	return next{verb: resting, pause: pause, onWake: then}
}

// ask sends a request that changes nothing. An error of the whole request ends the round.
func ask(send func(World) Answer, then func(Answer) next) next {
	return next{verb: asking, request: &Request{Send: send}, onAnswer: orFail(then)}
}

// write sends a request that changes the cluster, once every record so far is durable.
func write(send func(World) Answer, then func(Answer) next) next {
	return next{verb: asking, request: &Request{Writes: true, Send: send}, onAnswer: then}
}

// orFail ends the round if the request has failed as a whole.
func orFail(then func(Answer) next) func(Answer) next {
	return func(a Answer) next {
		if a.Err != nil {
			return fail(a.Err)
		}
		return then(a)
	}
}

func perPartition(failed cluster.PartitionErrors, err error) Answer {
	return Answer{Partitions: failed, Err: err}
}
