package machine

import (
	"cmp"
	"slices"
	"time"

	"ballast/actions/internal/step"
	"ballast/actions/job/internal/journal"
	"ballast/actions/job/internal/ledger"
	"ballast/actions/job/internal/override"
	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/cluster/units"
)

func (s *scheduler) Reassign(r step.Reassign) {
	m := &mover{job: s.job, window: window{job: s.job}, gauges: gauges{job: s.job}}
	m.pacer = pacer{job: s.job, gauges: &m.gauges}
	m.window.pacer = &m.pacer
	m.rerouter = rerouter{job: s.job, allowed: r.Replans}
	s.add(scheduled{executor: m, whilePaused: true})
}

// movePhase is a round of the mover. A turn takes them in this order, and any error starts a new turn.
type movePhase int

const (
	watching   movePhase = iota // see which moves have ended, and now and then measure the others
	pacing                      // after a measurement: choose the rate of an automatic throttle
	throttling                  // after a measurement: renew whatever has been stripped, and unlist finished moves
	restoring                   // after a measurement: put back what no move needs any more
	rerouting                   // find other targets for moves that are stuck
	filling                     // send moves into the free slots
)

// mover keeps the window of open moves full until none is left.
type mover struct {
	*job
	window   window
	gauges   gauges
	pacer    pacer
	rerouter rerouter

	phase       movePhase
	survey      *cluster.Snapshot // of this turn, if it measures
	turnStarted time.Time
	counts      ledger.Counts // when the last turn ended
	changed     time.Time     // when those last changed
}

func (m *mover) round() next {
	phase := m.phase
	m.phase = watching
	switch phase {
	case pacing:
		return m.pacer.adjust(func() next { return m.goOn(throttling) })
	case throttling:
		if !m.pacer.ready() { // the rate in force stays until the writes are known
			return m.goOn(restoring)
		}
		return throttler{m.job}.renew(m.survey, func() next { return m.goOn(restoring) })
	case restoring:
		return m.restoreUnneeded()
	case rerouting:
		if m.Paused || lacksController(m.known) {
			return m.endTurn()
		}
		return m.rerouter.reroute(func() next { return m.goOn(filling) })
	case filling:
		return m.window.fill(m.endTurn)
	case watching:
	}
	return m.watch()
}

func (m *mover) goOn(phase movePhase) next {
	m.phase = phase
	return again()
}

func (m *mover) watch() next {
	if m.describe() == 0 {
		m.view.Pacing, m.view.Throttle, m.view.Others = progress.Amount{}, nil, nil
		return finish()
	}
	m.turnStarted = m.now
	open, measures := m.Moves.In(journal.Open), m.since(m.surveyed) >= m.pacer.lookEvery()
	if len(open) == 0 && !measures {
		return m.goOn(rerouting)
	}
	query := &cluster.Query{Topics: topicsOfTasks(open)}
	if measures {
		if query.Want = progress.Wants; m.Plan.Request.Alongside {
			query.Topics = nil // the other moves share the job's throttles, so they are measured too
		}
	}
	if slices.ContainsFunc(open, choosesDirs) {
		query.Want |= cluster.Sizes // only the log directories show where a replica is
	}
	return m.read(reading{query: query, moves: true}, func(s seen) next {
		settle(m.job, s.snap, open)
		switch {
		case !measures:
			return m.goOn(rerouting)
		case lacksController(s.snap):
			return fail(errNoController)
		}
		m.surveyed, m.survey = m.now, s.snap
		m.gauges.measure(s.snap, m.rerouter.allowed)
		return keepInDirs(m.job, s.snap, func() next { return m.goOn(pacing) })
	})
}

// describe sets the phase, and returns how many moves are left.
func (m *mover) describe() int {
	c := m.Moves.Count()
	switch {
	case m.Cancelling:
		m.view.Phase = "cancelling: " + units.Count(c.Waiting+c.Open, "partition") + " to settle"
	case c.Waiting == 0:
		m.view.Phase = "moving " + units.Count(c.Open, "partition")
	case c.Open == 0:
		m.view.Phase = units.Count(c.Waiting, "partition") + " waiting to move"
	default:
		m.view.Phase = "moving " + units.Count(c.Open, "partition") + ", " + units.Number(c.Waiting) + " waiting"
	}
	return c.Waiting + c.Open
}

// restoreUnneeded makes one try. The next measurement reads the settings back.
func (m *mover) restoreUnneeded() next {
	unthrottled, snap := m.Pace.Throttle == 0, m.survey
	busy := map[string]bool{}
	for _, t := range m.Moves.All {
		if t.Throttled = t.Throttled && !unthrottled; t.Active() {
			busy[t.Topic] = true
		}
	}
	due := func(o *override.Override) bool {
		switch id := o.Resource.Broker; {
		case isCordon(o): // the broker was down when its cordon fell due, and no move back to it can be sent before
			return snap.Alive(id)
		case o.IsThrottle():
			return unthrottled && (id == cluster.NoBroker || snap.Alive(id))
		}
		return o.Resource.Topic != "" && !busy[o.Resource.Topic]
	}
	return newRestorer(m.job).try(due, func(bool) next { return m.goOn(rerouting) })
}

// endTurn rests only briefly while moves turn over or one is about to end, since a free slot is lost time.
func (m *mover) endTurn() next {
	if m.describe() == 0 {
		return again()
	}
	if counts := m.Moves.Count(); counts != m.counts {
		m.counts, m.changed = counts, m.now
	}
	pause := min(m.backoff(cmp.Or(m.changed, m.now)), max(shortestWait, m.pacer.lookEvery()-m.since(m.surveyed)))
	nearlyDone := func(t *ledger.Task) bool {
		return t.Stage == journal.Open && t.Amount.Left.Known && t.Amount.Left.Value < 2*m.options.Interval
	}
	if slices.ContainsFunc(m.Moves.All, nearlyDone) {
		pause = min(pause, 4*shortestWait)
	}
	// A slow cluster is given half as long a rest as it takes to answer.
	return rest(max(pause, min(m.since(m.turnStarted)/2, m.longestWait())))
}
