package report

import (
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/cli/internal/text"
)

// Quorum is the controller quorum.
type Quorum struct {
	cluster.Quorum
	snapshot *cluster.Snapshot
}

// NewQuorum sums up a snapshot's quorum.
func NewQuorum(s *cluster.Snapshot) Quorum { return Quorum{s.Quorum(), s} }

// Print gives the verdict first, then the voters, then the observers.
func (r Quorum) Print(p *text.Page) {
	switch whole, summary := r.snapshot.QuorumVerdict(); {
	case !whole.Known:
		p.Item(markUnknown, text.Warning.Of(summary))
	case whole.Value:
		p.Item(markGood, text.Good.Of(summary))
	default:
		p.Item(markDanger, text.Danger.Of(summary))
	}
	if r.Leader.Or(cluster.NoBroker) != cluster.NoBroker {
		leader := r.Leader.Value.String()
		if r.Epoch.Known {
			leader += ", in epoch " + units.Number(int(r.Epoch.Value))
		}
		p.Line()
		p.Line(text.Muted.Of("  Leader  "), text.Plain(leader))
	}
	r.replicas(p, "Voters", r.Voters, text.Danger)
	r.replicas(p, "Observers", r.Observers, text.Warning)
}

func (r Quorum) replicas(p *text.Page, heading string, replicas []cluster.MetadataReplica, alarm text.Tone) {
	if len(replicas) == 0 {
		return
	}
	table := text.NewTable(text.Right("ID"), text.Left("HOST"), text.Left("STATE"), text.Right("LAG"), text.Right("LAST FETCH"))
	for _, replica := range replicas {
		state, fetched := alarm.Of(r.snapshot.QuorumState(replica)), maybe(replica.SinceFetch, units.Duration)
		if replica.CaughtUp {
			state.Tone = text.Good
		}
		if replica.SinceFetch.Known {
			fetched.Text += " ago"
		}
		if r.Leader == cluster.Known(replica.ID) {
			state, fetched = text.Good.Of("leader"), none
		}
		table.Row(text.Strong.Of(replica.ID.String()), maybe(unlessZero(replica.Host), cluster.Plain), state, maybe(replica.Lag, units.Number), fetched)
	}
	section(p, heading, table)
}
