package actions

import (
	"errors"
	"time"

	"ballast/actions/internal/step"
	"ballast/cluster"
)

// Roll says which nodes a restart takes besides Request.Brokers, and how. The restart command is no part of it, since
// a request is journalled, and a command is never taken from a journal.
type Roll struct {
	All         bool   `json:"all,omitempty"`
	Rack        string `json:"rack,omitempty"`
	Controllers bool   `json:"controllers,omitempty"` // with All, the dedicated controllers too
	ByRack      bool   `json:"by_rack,omitempty"`
	// Settle is how long a node must stay in sync before it leads again and the next one stops.
	Settle time.Duration `json:"settle_ns"`
	// Patience is how long a node has to restart and be back in sync.
	Patience time.Duration `json:"patience_ns"`
}

// DefaultRoll settles for 30 seconds, and gives a node 30 minutes. It names no node.
func DefaultRoll() Roll { return Roll{Settle: 30 * time.Second, Patience: 30 * time.Minute} }

// Turn is nodes that a job restarts together.
type Turn = step.Turn

// Restarts are the steps of a rolling restart.
type Restarts struct {
	Turns []Turn `json:"turns,omitempty"`
	// Absent lists the nodes that were down when it was planned. Any other that fails holds the roll up.
	Absent []cluster.BrokerID `json:"absent,omitempty"`
	// End is the one step of its cancel.
	End bool `json:"end,omitempty"`
}

func (r Request) validateRestart() error {
	switch ways := len(words{}.when(len(r.Brokers) > 0, "ids").when(r.Roll.Rack != "", "rack").when(r.Roll.All, "all")); {
	case ways == 0:
		return errors.New("name the brokers to restart, or give --rack or --all")
	case ways > 1:
		return errors.New("choose brokers in one way: by id, with --rack or with --all")
	case r.Roll.Controllers && !r.Roll.All:
		return errors.New("--controllers adds the dedicated controllers to --all: to restart just some, name their ids")
	case r.Roll.Settle < 0 || r.Roll.Patience <= 0:
		return errors.New("--patience must be above zero, and --settle cannot be negative")
	}
	return nil
}

func (r Request) restartCommand() command {
	roll, usual := r.Roll, DefaultRoll()
	return command{
		verb: words{"restart"}.when(len(r.Brokers) > 0, cluster.JoinIDs(r.Brokers)).text("--rack", roll.Rack).when(roll.All, "--all"),
		flags: words{}.when(roll.Controllers, "--controllers").when(roll.ByRack, "--by", "rack").text("--exclude", r.Select.Exclude).
			when(roll.Settle != usual.Settle, "--settle", roll.Settle.String()).when(roll.Patience != usual.Patience, "--patience", roll.Patience.String()),
	}
}
