package actions

import (
	"maps"
	"slices"

	"ballast/actions/placement"
	"ballast/cluster"
)

// What it takes to plan copies: open moves, dead brokers' racks, sizes, min ISR, throttles and cordons.
const forCopying = cluster.Moves | cluster.Members | cluster.Sizes | cluster.Configs | cluster.Throttles

// What it takes to plan reorders, which a cordon also refuses.
const forReordering = cluster.Moves | cluster.Members | cluster.Throttles

type operation struct {
	plan   func(*planner)
	native func(nativePlanner) // where the server places replicas itself
	wants  cluster.Detail
}

var operations = map[Kind]operation{
	Decommission:  {(*planner).decommission, nativePlanner.decommission, forCopying},
	Recommission:  {(*planner).recommission, nativePlanner.recommission, forReordering},
	Unregister:    {(*planner).unregister, nativePlanner.unregister, cluster.Moves | cluster.Members | cluster.Sizes},
	Scale:         {(*planner).scale, nativePlanner.scale, forCopying},
	Elect:         {(*planner).elect, nativePlanner.elect, forReordering},
	Demote:        {(*planner).demote, nativePlanner.demote, forReordering},
	Promote:       {(*planner).promote, nativePlanner.promote, forReordering},
	Rebalance:     {(*planner).rebalance, nativePlanner.rebalance, forCopying},
	DrainDir:      {(*planner).drainDir, nativePlanner.drainDir, forCopying},
	Apply:         {(*planner).apply, nativePlanner.apply, forCopying},
	Cancel:        {(*planner).undo, nativePlanner.undo, forReordering | cluster.Configs | cluster.Eligible},
	Rollback:      {(*planner).undo, nativePlanner.undo, forCopying | cluster.Eligible},
	Restart:       {(*planner).restart, nativePlanner.restart, forRestarting},
	CreateTopic:   {(*planner).createTopic, nativePlanner.createTopic, cluster.Members | cluster.Throttles},
	ShareJobs:     {(*planner).share, nativePlanner.share, cluster.Members | cluster.Throttles},
	UnshareJobs:   {(*planner).unshare, nativePlanner.unshare, cluster.Members},
	Configure:     {(*planner).configure, nativePlanner.configure, forReordering | cluster.Configs | cluster.Eligible},
	Relocate:      {(*planner).relocate, nativePlanner.relocate, forCopying},
	AddPartitions: {(*planner).addPartitions, nativePlanner.addPartitions, forCopying | cluster.Retentions},
}

// Query says what a snapshot must hold for Prepare to judge the request, and no more.
func (r Request) Query() cluster.Query {
	q := cluster.Query{Want: operations[r.Kind].wants}
	if r.Undo.choosesDirs() {
		q.Want |= cluster.Sizes
	}
	if r.Kind == Elect && r.Unclean {
		q.Want |= cluster.Eligible | cluster.Lag
		q.Focus = r.Select.named()
	}
	if r.Kind == Rollback && r.Undo != nil {
		return withRetention(q, r.Undo.Settings)
	}
	return withRetention(q, r.Settings)
}

// Prepare checks a request against a cluster and plans it. It fails only for a request that is malformed whatever
// the cluster; every other objection is a check in the plan.
func Prepare(s *cluster.Snapshot, h History, r Request) (*Plan, error) {
	return prepare(&planner{s: s, h: h, r: r})
}

// Replan plans what is left of a running job's request. Partitions that are moving are left alone, and those that
// cannot be handled now are listed in Blocked without refusing the rest.
func Replan(s *cluster.Snapshot, h History, r Request) (*Plan, error) {
	r.SkipBlocked, r.Alongside, h.Unfinished = true, true, nil
	return prepare(&planner{s: s, h: h, r: r, running: true})
}

// planner is the state of one call of Prepare.
type planner struct {
	s       *cluster.Snapshot
	h       History
	r       Request
	running bool // a job is planning again
	plan    *Plan
	// confirmed holds the moves that the operator has agreed to, while they are checked again.
	confirmed           []Move
	confirmedPartitions []cluster.NewPartitions

	moves      []Move // accepted so far; on Redpanda they may only be an estimate
	blocked    [len(obstacles)]blockage
	outage     []cluster.PartitionID // would stop taking writes while they are copied
	unsure     []cluster.PartitionID // might, since their min ISR is unknown
	laggards   []cluster.PartitionID // would wait for a kept replica that runs, but is out of sync
	stranded   []cluster.PartitionID // would stop taking writes if their move were cancelled
	leaderless []cluster.PartitionID // have a move to cancel, and no replica in sync

	freed map[cluster.DirID]int64 // the bytes that a shorter retention would delete
}

func prepare(p *planner) (*Plan, error) {
	if err := p.r.Validate(); err != nil {
		return nil, err
	}
	p.s, p.h.Demoted = p.h.Mark(p.s), p.h.stillDemoted(p.s)
	p.plan = &Plan{ClusterID: p.s.ClusterID, Request: p.r, Checks: []Check{}, PlannedAt: p.s.TakenAt, Brokers: brokerStates(p.s)}
	p.plan.Repaired = p.repaired()
	p.r.Brokers, p.r.ReplaceWith = distinct(p.r.Brokers), distinct(p.r.ReplaceWith)

	switch op := operations[p.r.Kind]; {
	case p.r.Undo != nil && p.r.Undo.Roll:
		p.undoRoll()
	case p.s.Can(cluster.ServerPlacement):
		op.native(nativePlanner{p})
	default:
		op.plan(p)
	}
	if !p.plan.Preview.Estimate {
		p.plan.Steps.Moves = p.moves
	}
	p.checkBlocked()
	p.checkLaggards()
	p.checkWriteOutage()
	p.checkPlacement()
	p.checkChosenDirs()
	p.preview()
	p.previewSettings()
	p.previewTraffic()
	p.checkCost()
	if !p.plan.Idle() || p.plan.Refused() || p.r.Kind == Cancel {
		p.checkCluster()
	}
	slices.SortStableFunc(p.plan.Checks, func(a, b Check) int { return b.Verdict.gravity() - a.Verdict.gravity() })
	if p.plan.Refused() {
		p.plan.Afterwards, p.plan.Next = nil, nil
	}
	return p.plan, nil
}

func (v Verdict) gravity() int { return slices.Index([]Verdict{Pass, Note, Warn, Refuse}, v) }

func (p *planner) rules() placement.Rules {
	return placement.Rules{Leaving: p.h.Leaving, DiskLimit: p.r.diskLimit(), CopyRate: p.r.Pace.expectedRate(), Demoted: slices.Sorted(maps.Keys(p.h.Demoted))}
}

func (p *planner) disks() *diskLedger { return newDiskLedger(p.s, p.r) }

func (p *planner) add(c Check) { p.plan.Checks = append(p.plan.Checks, c) }

func (p *planner) pass(name, summary string) {
	p.add(Check{Name: name, Verdict: Pass, Summary: summary})
}

func (p *planner) note(name, summary string, about ...string) {
	p.add(Check{Name: name, Verdict: Note, Summary: summary, AtFault: about})
}

func (p *planner) warn(name, summary, remedy string, atFault ...string) {
	p.add(Check{Name: name, Verdict: Warn, Summary: summary, Remedy: remedy, AtFault: atFault})
}

func (p *planner) refuse(name, summary, remedy string, atFault ...string) {
	p.add(Check{Name: name, Verdict: Refuse, Summary: summary, Remedy: remedy, AtFault: atFault})
}

// risk adds a refusal that accepting its risk turns into a warning.
func (p *planner) risk(c Check) {
	c.Verdict = Refuse
	if p.r.accepts(c.Risk) {
		c.Verdict, c.Remedy, c.Offers = Warn, "", nil
		c.Summary += " You have accepted this."
	}
	p.add(c)
}

// skippable adds a refusal that skipping the blocked partitions turns into a warning.
func (p *planner) skippable(c Check) {
	switch {
	case p.plan.Preview.Estimate && p.r.Kind == Decommission:
		c.Verdict = Refuse // Redpanda drains all or hangs
	case p.r.SkipBlocked:
		c.Verdict, c.Summary = Warn, "Skipped: "+c.Summary
	case p.plan.Idle() && len(p.plan.Blocked) > 0:
		c.Verdict = Refuse // there is no rest to do
	default:
		c.Verdict, c.Offers = Refuse, []Offer{OfferSkipBlocked}
		c.Remedy += " Or do the rest (--skip-blocked)."
	}
	p.add(c)
}

// afterwards leaves something for the operator to do that is no command of ballast's.
func (p *planner) afterwards(text string) { p.next(Advice{Text: text}) }

func (p *planner) next(a Advice) {
	p.plan.Next, p.plan.Afterwards = append(p.plan.Next, a), append(p.plan.Afterwards, a.Line(p.h.Target))
}

// require refuses the request if the cluster lacks a feature, and reports whether it has it.
func (p *planner) require(f cluster.Feature) bool {
	if p.s.Can(f) {
		return true
	}
	remedy := ""
	if f == cluster.AdminAPI {
		remedy = "Redpanda does this through its Admin API, usually on port 9644."
	}
	p.refuse("supported", sentence(p.s.Lacks[f]), remedy)
	return false
}
