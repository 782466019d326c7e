package machine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"ballast/actions"
	"ballast/actions/internal/step"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

func (s *scheduler) ProveEmpty(p step.ProveEmpty) {
	s.add(scheduled{executor: &prover{job: s.job, drained: drainedBrokers(p.Brokers)}, whilePaused: true})
}

func (s *scheduler) ProveDirEmpty(p step.ProveDirEmpty) {
	s.add(scheduled{executor: &prover{job: s.job, drained: drainedDir(p)}, whilePaused: true})
}

// drained is what a job empties.
type drained interface {
	fmt.Stringer
	holds(*cluster.Snapshot, *cluster.Partition) bool
	// objections lists why it is not proven empty.
	objections(*cluster.Snapshot) []error
}

type drainedBrokers []cluster.BrokerID

func (d drainedBrokers) String() string { return step.Brokers(d) }

func (d drainedBrokers) holds(_ *cluster.Snapshot, p *cluster.Partition) bool {
	return slices.ContainsFunc(d, p.Has)
}

func (d drainedBrokers) objections(snap *cluster.Snapshot) (errs []error) {
	for _, id := range d {
		if err := actions.ProvenEmpty(snap, id); err != nil {
			errs = append(errs, err)
		}
	}
	return errs
}

type drainedDir step.ProveDirEmpty

func (d drainedDir) String() string { return d.Dir.String() }

// repaired reports a failed directory that its broker has since replaced or dropped. The broker then copies the lost
// replicas again by itself, and nobody has asked for them to be moved.
func (d drainedDir) repaired(snap *cluster.Snapshot) bool {
	return d.Failed && len(snap.DirsOf(d.Dir.Broker)) > 0 && !slices.Contains(snap.FailedDirs(d.Dir.Broker), d.Dir.Path)
}

func (d drainedDir) holds(snap *cluster.Snapshot, p *cluster.Partition) bool {
	return actions.InDir(snap, p, d.Dir)
}

func (d drainedDir) objections(snap *cluster.Snapshot) []error {
	if err := actions.DirProvenEmpty(snap, d.Dir); err != nil && !d.repaired(snap) {
		return []error{err}
	}
	return nil
}

// prover scans for proof that what is being drained holds nothing, and plans moves for whatever has landed there.
type prover struct {
	*job
	drained drained
	started time.Time // since when nothing has been left to wait for but the brokers' own disks

	strays      string // the stray logs that were all that the last scan found
	straysSince time.Time
}

func (p *prover) round() next {
	p.view.Phase = "proving " + p.drained.String() + " empty"
	asked := p.now
	p.started = cmp.Or(p.started, p.now)
	return p.read(forPlanning(), func(s seen) next {
		objection := p.objection(s.snap)
		if objection == nil {
			p.record(journal.Record{Finished: journal.ProvenEmpty, Log: p.drained.String() + " proven empty"})
			return finish()
		}
		more, pending, err := p.planStragglers(s)
		switch {
		case err != nil:
			return fail(err)
		case more:
			return rewind()
		case pending:
			p.started = p.now.Add(-min(p.since(p.started), staleness))
		case len(p.Undone()) > 0:
			return finish()
		case p.since(p.started) > p.options.Patience+staleness:
			// Nothing that this user can see is left to move, and yet the broker's disks are not empty.
			p.record(journal.Record{Unproven: cluster.Plain(objection.Error())})
			return finish()
		}
		return rest(min(max(p.backoff(p.started), p.since(asked)), 5*p.longestWait()))
	})
}

// objection lets stray logs pass once they have outlasted any stale read, and any deletion that was under way.
func (p *prover) objection(snap *cluster.Snapshot) error {
	objections := p.drained.objections(snap)
	for _, err := range objections {
		if _, onlyStrays := errors.AsType[*actions.StrayLogsError](err); !onlyStrays {
			p.strays = ""
			return err
		}
	}
	if len(objections) == 0 {
		return nil
	}
	if strays := fmt.Sprint(objections); strays != p.strays {
		p.strays, p.straysSince = strays, p.now
	}
	if p.since(p.straysSince) < staleness+min(staleness, p.options.Patience/2) {
		return objections[0]
	}
	for _, err := range objections {
		p.record(journal.Record{Afterwards: cluster.Plain("No replica is left, but " + err.Error() + ".")})
	}
	return nil
}

// planStragglers plans for the partitions that are still on the brokers. It also reports whether any has to be waited for.
func (p *prover) planStragglers(s seen) (more, pending bool, err error) {
	stragglers := p.stragglers(s.snap)
	if p.view.stalls = nil; len(stragglers) == 0 {
		return false, false, nil
	}
	plan, err := replan(p.job, s.snap, s.memory, p.Plan.Request)
	if err != nil {
		return false, false, err
	}
	moves := slices.DeleteFunc(slices.Clone(plan.Steps.Moves), func(m actions.Move) bool { return !stragglers[m.PartitionID] || p.justMoved(m) })
	if len(moves) > 0 && !plan.Refused() {
		adopt(p.job, plan, moves, "the scan found more to move: ")
		return true, false, nil
	}
	reasons := blockedReasons(plan)
	for t, part := range s.snap.Partitions() {
		if id := t.IDOf(part); stragglers[id] && p.waitsFor(t, part, cmp.Or(reasons[id], Refusal(plan).Summary)) {
			pending = true
		}
	}
	return false, pending, nil
}

// justMoved reports a move that has only now been made. To see it undone is to see a stale read.
func (p *prover) justMoved(m actions.Move) bool {
	t := p.Moves.ByID[m.PartitionID]
	return t != nil && t.Stage == journal.Done && t.TopicUID == m.TopicUID && p.since(t.Since) < staleness
}

// stragglers holds the partitions that are still to be drained, less those that the job has given up.
func (p *prover) stragglers(snap *cluster.Snapshot) map[cluster.PartitionID]bool {
	found := map[cluster.PartitionID]bool{}
	for t, part := range snap.Partitions() {
		if p.drained.holds(snap, part) {
			known := p.Moves.ByID[t.IDOf(part)]
			if known == nil || known.Stage != journal.Undone || known.TopicUID != t.UID {
				found[t.IDOf(part)] = true
			}
		}
	}
	return found
}

// waitsFor shows why a partition has no move, and reports whether the job is to wait for that to change.
func (p *prover) waitsFor(t *cluster.Topic, part *cluster.Partition, reason string) bool {
	stall := progress.Explain(progress.Unplaceable, cluster.NoBroker)
	switch {
	case part.Move != nil, reason == "" && part.ChangingDisks():
		stall = progress.Explain(progress.Foreign, cluster.NoBroker)
	case reason == "" || p.justMoved(actions.Move{PartitionID: t.IDOf(part), TopicUID: t.UID}):
		return true
	case p.Plan.Request.SkipBlocked:
		leaveUndone(p.job, t, part, reason)
		return false
	case part.Leaderless():
		stall = progress.Explain(progress.NoLeader, cluster.NoBroker)
	default:
		stall.Summary = reason
	}
	p.view.stalls = progress.Tally(p.view.stalls, stall, t.IDOf(part))
	return true
}
