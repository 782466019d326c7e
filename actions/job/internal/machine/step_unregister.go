package machine

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"ballast/actions"
	"ballast/actions/internal/step"
	"ballast/actions/job/internal/journal"
	"ballast/cluster"
)

func (s *scheduler) Unregister(u step.Unregister) {
	for _, id := range u.Brokers {
		if !slices.Contains(s.job.Unregistered, id) {
			s.add(scheduled{executor: &unregisterer{job: s.job, id: id}})
		}
	}
}

// unregisterer has the controller forget a broker, once that has stopped and holds nothing. Kafka checks neither.
type unregisterer struct {
	*job
	id           cluster.BrokerID
	acknowledged time.Time
}

func (u *unregisterer) round() next {
	if u.Incomplete() {
		return finish()
	}
	return u.read(reading{query: brokersOnly(cluster.Members)}, func(s seen) next {
		switch {
		case !u.acknowledged.IsZero() && (s.snap.Broker(u.id) == nil || u.since(u.acknowledged) >= staleness):
			return finish()
		case !u.acknowledged.IsZero():
			return poll()
		case s.snap.Alive(u.id):
			u.view.Phase = fmt.Sprintf("broker %d is empty: stop it, and it will be unregistered", u.id)
			return rest(u.longestWait())
		}
		u.view.Phase = "unregistering broker " + u.id.String()
		return u.read(forPlanning(), u.send)
	})
}

func (u *unregisterer) send(s seen) next {
	id := u.id
	if b := s.snap.Broker(id); b != nil && b.Membership != cluster.Unregistered {
		switch objection := actions.CanUnregister(s.snap, id); {
		case objection == nil:
		case len(u.Steps.Empty) == 0:
			return fail(Errorf(ErrRefused, "unregistering broker %d: %v", id, objection))
		default: // it is back, or a topic has landed on it since the proof
			return after(u.longestWait(), rewind)
		}
	}
	u.logOnce("unregister broker " + id.String())
	return write(func(w World) Answer { return Answer{Err: w.Unregister(id)} }, func(a Answer) next {
		if a.Err != nil && !errors.Is(a.Err, cluster.ErrNotFound) {
			return fail(fmt.Errorf("unregistering broker %d: %w", id, a.Err))
		}
		u.record(journal.Record{Unregistered: []cluster.BrokerID{id}})
		u.acknowledged = u.now
		return again()
	})
}
