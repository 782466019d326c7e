package machine

import (
	"fmt"
	"slices"

	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/internal/override"
	"ballast/cluster"
)

// adoptLeftovers takes over the throttles that earlier jobs left, but for those on brokers that are down. They would
// otherwise pass for the operator's own, and be kept for ever.
func adoptLeftovers(j *job, snap *cluster.Snapshot, memory ledger.Memory) {
	var notes []override.Note
	for _, l := range memory.Leftovers {
		if id := l.Resource.Broker; l.IsThrottle() && j.Overrides[l.Key] == nil && (id == cluster.NoBroker || snap.Alive(id)) {
			notes = append(notes, l.Note)
		}
	}
	if len(notes) > 0 {
		j.record(journal.Record{Overrides: notes})
	}
}

// lateRestorer tries again to put back what a job that has ended could not.
type lateRestorer struct {
	*restorer
	sifted bool
}

func newLateRestorer(j *job) *lateRestorer {
	r := newRestorer(j)
	r.patience = staleness // someone is waiting at a prompt
	return &lateRestorer{restorer: r}
}

func (l *lateRestorer) round() next {
	l.view.Phase = "putting settings back"
	if !l.sifted {
		return l.read(reading{memory: true}, l.sift)
	}
	return l.untilRestored(anyOverride, func() next {
		pending := l.Overrides.Pending()
		if len(pending) == 0 {
			return finish()
		}
		key := pending[0].Key
		text := fmt.Sprintf("%s on %s still cannot be put back: %s", key.Name, key.Resource, l.abandoned[key])
		if id := key.Resource.Broker; id != cluster.NoBroker && !l.known.Alive(id) && l.known.Can(cluster.Unregistering) {
			text += fmt.Sprintf(". Start it; or if it is gone for good, `ballast unregister %d` takes its settings off the list", id)
		}
		return fail(Errorf(ErrIncomplete, "%s", text))
	})
}

// sift strikes out what a later job has dealt with, and what was set on a broker that has been unregistered.
func (l *lateRestorer) sift(s seen) next {
	for _, o := range l.Overrides.Pending() {
		id := o.Resource.Broker
		b := l.known.Broker(id)
		switch {
		case !slices.ContainsFunc(s.memory.Leftovers, func(left ledger.Leftover) bool { return left.Key == o.Key }):
			l.record(journal.Record{Restored: []override.Key{o.Key}})
		case b != nil && b.Membership == cluster.Unregistered, slices.Contains(s.memory.Unregistered, id) && !l.known.Alive(id):
			l.record(journal.Record{Restored: []override.Key{o.Key}, Log: fmt.Sprintf("%s is unregistered, so its %s no longer needs to be put back", o.Resource, o.Name)})
		}
	}
	l.sifted = true
	return again()
}
