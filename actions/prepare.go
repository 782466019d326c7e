package actions

import (
	"maps"
	"slices"

	"ballast/actions/placement"
	"ballast/cluster"
)

// What it takes to plan copies: open moves, dead brokers' racks, sizes with cordons, and min ISR.
const forCopying = cluster.Moves | cluster.Members | cluster.Sizes | cluster.Configs

// What it takes to plan reorders, which a cordon also refuses.
const forReordering = cluster.Moves | cluster.Members | cluster.Throttles

type operation struct {
	plan  func(*planner)
	wants cluster.Detail
}

var operations = map[Kind]operation{
	Decommission: {(*planner).decommission, forCopying},
	Recommission: {(*planner).recommission, forReordering},
	Unregister:   {(*planner).unregister, cluster.Moves | cluster.Members | cluster.Sizes},
	Scale:        {(*planner).scale, forCopying},
	Elect:        {(*planner).elect, cluster.Moves | cluster.Members},
	Demote:       {(*planner).demote, forReordering},
	Promote:      {(*planner).promote, forReordering},
	Rebalance:    {(*planner).rebalance, forCopying},
	Apply:        {(*planner).apply, forCopying},
	Cancel:       {(*planner).undo, forReordering | cluster.Configs},
	Rollback:     {(*planner).undo, forCopying},
	CreateTopic:  {(*planner).createTopic, cluster.Members | cluster.Throttles},
	Configure:    {(*planner).configure, forReordering | cluster.Configs},
}

// Query says what a snapshot must hold for Prepare to judge the request, and no more.
func (r Request) Query() cluster.Query {
	q := cluster.Query{Want: operations[r.Kind].wants}
	if r.Kind == Elect && r.Unclean {
		q.Want |= cluster.Throttles | cluster.Eligible | cluster.Lag
		q.Focus = r.Select.named()
	}
	return q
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

	moves    []Move // accepted so far; on Redpanda they may only be an estimate
	blocked  [len(obstacles)]blockage
	outage   []cluster.PartitionID // would stop taking writes while they are copied
	unsure   []cluster.PartitionID // might, since their min ISR is unknown
	laggards []cluster.PartitionID // would wait for a kept replica that runs, but is out of sync
	stranded []cluster.PartitionID // would stop taking writes if their move were cancelled
}

func prepare(p *planner) (*Plan, error) {
	if err := p.r.Validate(); err != nil {
		return nil, err
	}
	p.s, p.h.Demoted = p.h.Mark(p.s), p.h.stillDemoted(p.s)
	p.plan = &Plan{ClusterID: p.s.ClusterID, Request: p.r, Checks: []Check{}, PlannedAt: p.s.TakenAt}
	p.r.Brokers, p.r.ReplaceWith = distinct(p.r.Brokers), distinct(p.r.ReplaceWith)

	operations[p.r.Kind].plan(p)
	if !p.plan.Preview.Estimate {
		p.plan.Steps.Moves = p.moves
	}
	p.checkBlocked()
	p.checkLaggards()
	p.checkWriteOutage()
	p.preview()
	p.checkCost()
	if !p.plan.Idle() || p.plan.Refused() || p.r.Kind == Cancel {
		p.checkCluster()
	}
	slices.SortStableFunc(p.plan.Checks, func(a, b Check) int { return b.Verdict.gravity() - a.Verdict.gravity() })
	if p.plan.Refused() {
		p.plan.Afterwards = nil
	}
	return p.plan, nil
}

func (v Verdict) gravity() int { return slices.Index([]Verdict{Pass, Note, Warn, Refuse}, v) }

func (p *planner) redpanda() bool { return p.s.Flavor == cluster.Redpanda }

func (p *planner) rules() placement.Rules {
	return placement.Rules{Leaving: p.h.Leaving, DiskLimit: p.r.diskLimit(), Demoted: slices.Sorted(maps.Keys(p.h.Demoted))}
}

func (p *planner) disks() *diskLedger { return &diskLedger{s: p.s, limit: p.r.diskLimit()} }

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

func (p *planner) afterwards(steps ...string) {
	p.plan.Afterwards = append(p.plan.Afterwards, steps...)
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
