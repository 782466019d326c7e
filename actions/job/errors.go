package job

import (
	"errors"
	"fmt"

	"ballast/actions/job/internal/journal/file"
	"ballast/actions/job/internal/machine"
	"ballast/actions/job/internal/suggest"
)

// What the errors of this package mean, for errors.Is. Any other error is a failure.
var (
	ErrRefused     = machine.ErrRefused        // a rule forbids it, and nothing was changed
	ErrNoJob       = errors.New("no such job") // or none that the request could apply to
	ErrInterrupted = machine.ErrInterrupted    // the job has not ended, and can be resumed
	ErrCancelled   = errors.New("cancelled")   // by someone else
	ErrIncomplete  = machine.ErrIncomplete     // see Status.Undone
)

var errorf = machine.Errorf

// spelled makes the commands that an error suggests name the store's cluster. Every exported method passes its error
// through here.
func (s *Store) spelled(err error) error {
	if err == nil {
		return nil
	}
	return errorf(err, "%s", suggest.For(s.target, err.Error()))
}

// adviseOnStart adds the remedy for a state directory in which no job can be started.
func adviseOnStart(err error) error {
	if _, unwritable := errors.AsType[*file.WriteError](err); unwritable {
		return fmt.Errorf("%w. Free space there, or name a directory that you can write with --state-dir", err)
	}
	return err
}

// adviseInMidJob adds the remedy for a state directory that fails once a job is in it. An empty one would be no
// remedy, since only this journal knows which settings are to be put back.
func adviseInMidJob(err error, id string) error {
	if _, unwritable := errors.AsType[*file.WriteError](err); unwritable {
		return fmt.Errorf("%w. Free space there, and `ballast jobs resume %s` carries on. Or copy the whole state directory "+
			"to a disk with room, and name the copy with --state-dir", err, id)
	}
	return err
}
