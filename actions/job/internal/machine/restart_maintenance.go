package machine

import (
	"fmt"
	"slices"

	"ballast/actions/internal/roll"
	"ballast/actions/internal/step"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

// enterMaintenance has the server take leadership off the one running broker of a turn. The turn's record is what tells
// a later driver that the broker may be in maintenance.
func (m *leaderMover) enterMaintenance(snap *cluster.Snapshot, nodes []cluster.BrokerID, led []roll.Handover, then func(error) next) next {
	id := firstWhere(nodes, snap.Answers)
	handover := snap.Server.Maintenance
	on := handover != nil && handover.Broker == id
	switch {
	case id == cluster.NoBroker: // a broker that is down leads nothing
		return then(nil)
	case m.sentAt.IsZero() || !on && m.since(m.sentAt) > serverStaleness:
		m.logOnce(fmt.Sprintf("put broker %d into maintenance", id))
		return write(func(w World) Answer { return Answer{Err: w.SetMaintenance(id, true)} }, func(a Answer) next {
			if permanent(a.Err) {
				return then(a.Err)
			} else if a.Err != nil {
				return fail(a.Err)
			}
			m.sentAt = m.now
			return rest(shortestWait)
		})
	case on && handover.Finished && len(led) == 0: // the report may be of an earlier maintenance, so the leaders are counted too
		return then(nil)
	case len(led) > 0 && m.since(m.sentAt) > 2*serverStaleness:
		m.view.stalls = []progress.Stall{{
			Cause: progress.KeptOutOfSync, Broker: id, Count: len(led), Remedy: "let the other replicas catch up, or cancel the job",
			Summary: fmt.Sprintf("broker %d is in maintenance, and has not handed over %s", id, step.Few(led)),
		}}
	}
	return rest(m.longestWait())
}

// leaveMaintenance asks whatever a read shows, since the broker that is read may not have heard of the maintenance.
func (m *leaderMover) leaveMaintenance(nodes []cluster.BrokerID, then func() next) next {
	if len(nodes) == 0 {
		return then()
	}
	id := nodes[0]
	m.logOnce(fmt.Sprintf("take broker %d out of maintenance", id))
	return write(func(w World) Answer { return Answer{Err: w.SetMaintenance(id, false)} }, func(a Answer) next {
		if handover := m.known.Server.Maintenance; a.Err != nil && (!permanent(a.Err) || handover != nil && slices.Contains(nodes, handover.Broker)) {
			return fail(a.Err)
		}
		return m.leaveMaintenance(nodes[1:], then)
	})
}
