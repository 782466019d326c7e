package machine

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"ballast/actions/internal/step"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

// serverStaleness is how old a server's account of itself can be: its health reports are cached for 10 s.
const serverStaleness = 12 * time.Second

// readServer reads a snapshot that has the server's own account of itself.
func (j *job) readServer(query cluster.Query, then func(*cluster.Snapshot) next) next {
	query.Want |= cluster.Members
	return j.read(reading{query: &query, moves: true}, func(s seen) next {
		if !s.snap.Can(cluster.AdminAPI) {
			return fail(errors.New(s.snap.Lacks[cluster.AdminAPI]))
		}
		return then(s.snap)
	})
}

// streak measures for how long something has been true at every look.
type streak struct{ since time.Time }

// exceeds takes one more look, and reports whether the thing has held for longer than a server's account can be stale.
func (s *streak) exceeds(now time.Time, holds bool) bool {
	if !holds {
		s.since = time.Time{}
		return false
	}
	s.since = cmp.Or(s.since, now)
	return now.Sub(s.since) > serverStaleness
}

// handoverFollower waits until leadership has left a broker in maintenance. The request only records a flag.
type handoverFollower struct {
	*job
	broker            cluster.BrokerID
	progress          ServerProgress
	down, ended, idle streak
}

func (f *handoverFollower) round() next {
	f.view.Phase, f.view.Server = fmt.Sprintf("broker %d is handing over its leaders", f.broker), &f.progress
	return f.readServer(cluster.Query{}, f.judge)
}

func (f *handoverFollower) judge(snap *cluster.Snapshot) next {
	handover := snap.Server.Maintenance
	on := handover != nil && handover.Broker == f.broker
	if f.ended.exceeds(f.now, !on) {
		return fail(Errorf(cluster.ErrRejected, "broker %d is no longer in maintenance, so someone may have promoted it", f.broker))
	}
	// The server's report may be that of an earlier maintenance, so the leaders are counted too.
	var led []cluster.PartitionID
	for t, p := range snap.Partitions() {
		if p.Leader == f.broker && len(p.Origin()) > 1 {
			led = append(led, t.IDOf(p))
		}
	}
	p, total := &f.progress, max(f.progress.Counts.Total, len(led))
	stuck := f.idle.exceeds(f.now, len(led) > 0 && len(led) == p.Counts.Waiting)
	p.Counts, p.Stalls = ledger.Counts{Total: total, Waiting: len(led), Done: total - len(led)}, nil
	// A broker that is down leads nothing, and reports nothing either.
	if down := f.down.exceeds(f.now, !snap.Alive(f.broker)); on && (down || handover.Finished && len(led) == 0) {
		return finish()
	}
	if stuck {
		p.Stalls = []progress.Stall{{
			Cause: progress.KeptOutOfSync, Broker: f.broker, Count: len(led),
			Summary: fmt.Sprintf("broker %d finds no replica to take the lead of %s", f.broker, step.Few(led)),
			Remedy:  "start the brokers that are down, and let their replicas catch up; or cancel the job",
		}}
	}
	return rest(f.longestWait())
}
