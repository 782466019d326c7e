package job

import (
	"errors"
	"fmt"

	"ballast/actions/job/internal/journal"
	"ballast/cluster"
)

// Order changes how an unfinished job runs. What is unknown stays as it is.
type Order struct {
	By string `json:"by"`
	// Paused keeps new moves from being sent. Those that are open go on: Kafka cannot suspend one.
	Paused            cluster.Maybe[bool]  `json:"paused,omitzero"`
	Throttle          cluster.Maybe[int64] `json:"throttle,omitzero"` // zero is off
	MaxMoves          cluster.Maybe[int]   `json:"max_moves,omitzero"`
	MaxMovesPerBroker cluster.Maybe[int]   `json:"max_moves_per_broker,omitzero"`
	// AutoThrottle has the job set its own throttle, until an order gives a Throttle.
	AutoThrottle bool `json:"throttle_auto,omitempty"`
}

// Send gives a job an order. Its driver, in whichever process, takes it within a second; if there is none, the next
// one does.
func (s *Store) Send(clusterID, id string, o Order) error {
	if o.Throttle.Value < 0 || o.MaxMoves.Or(1) < 1 || o.MaxMovesPerBroker.Or(1) < 1 {
		return errors.New("a throttle cannot be negative, and a limit on moves must be at least 1")
	}
	e, err := s.findSound(clusterID, id)
	switch {
	case err != nil:
		return s.spelled(err)
	case !e.unfinished():
		return errorf(ErrRefused, "job %s has ended (%s), and takes no more orders", e.Status.ID, e.Status.State)
	case len(e.Status.Nodes) > 0 && !o.Paused.Known:
		return errorf(ErrRefused, "job %s restarts nodes and copies nothing, so it has no throttle and no limits", e.Status.ID)
	case e.Status.ServerPaced && (o.Paused.Value || o.MaxMoves.Known || o.MaxMovesPerBroker.Known):
		return errorf(ErrRefused, "Redpanda schedules the moves of job %s itself, and cannot pause or limit them: "+
			"lower the throttle, or cancel the job", e.Status.ID)
	case o.AutoThrottle && e.Status.ServerPaced:
		return errorf(ErrRefused, "the throttle cannot be automatic on Redpanda, which does not show how far its followers are behind: give a rate instead")
	case e.Status.ServerPaced && o.Throttle == cluster.Known(int64(0)):
		return errorf(ErrRefused, "Redpanda's recovery rate cannot be off: give a high rate instead")
	}
	return s.send(e, journal.Order{Steering: journal.Steering(o)})
}

// send leaves an order in the topic. While that is away, a driver that uses this directory still finds it there.
func (s *Store) send(e *entry, o journal.Order) error {
	var err error
	if view := s.topic.View(); e.remote || e.shared != nil && view.Err == nil {
		err = s.topic.Order(s.ctx, e.dir.ID(), o)
	} else if errors.Is(view.Err, cluster.ErrDenied) {
		err = view.Err
	} else {
		err = e.dir.Send(o, e.Facts.LastOrder)
	}
	if err != nil {
		return fmt.Errorf("sending an order to job %s: %w", e.Status.ID, err)
	}
	return nil
}
