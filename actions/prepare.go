package actions

import (
	"slices"

	"ballast/cluster"
)

// What it takes to plan copies: open moves, dead brokers' racks, sizes, min ISR, throttles and cordons.
const forCopying = cluster.Moves | cluster.Members | cluster.Sizes | cluster.Configs | cluster.Throttles

// What it takes to plan reorders, which a cordon also refuses.
const forReordering = cluster.Moves | cluster.Members | cluster.Throttles

type operation struct {
	plan func(*movePlanner)
	// native is for a server that places replicas and leaders itself, as Redpanda does. Its plans ask the server to
	// act, and their moves are only an estimate.
	native func(*movePlanner)
	wants  cluster.Detail
}

// withoutMoves adapts an operation that proposes no move.
func withoutMoves(plan func(*planner)) func(*movePlanner) {
	return func(p *movePlanner) { plan(&p.planner) }
}

var operations = map[Kind]operation{
	Decommission:  {planDecommission, planNativeDecommission, forCopying},
	Recommission:  {withoutMoves(planRecommission), withoutMoves(planNativeRecommission), forReordering},
	Unregister:    {withoutMoves(planUnregister), withoutMoves(planNativeUnregister), cluster.Moves | cluster.Members | cluster.Sizes},
	Scale:         {planScale, planNativeScale, forCopying},
	Elect:         {planElect, planNativeElect, forReordering},
	Demote:        {planDemote, withoutMoves(planNativeDemote), forReordering},
	Promote:       {planPromote, withoutMoves(planNativePromote), forReordering},
	Rebalance:     {planRebalance, planNativeRebalance, forCopying},
	DrainDir:      {planDrainDir, withoutMoves(planNativeDrainDir), forCopying},
	Apply:         {planApply, planNativeApply, forCopying},
	Cancel:        {planUndo, planNativeUndo, forReordering | cluster.Configs | cluster.Eligible},
	Rollback:      {planUndo, planNativeUndo, forCopying | cluster.Eligible},
	Restart:       {withoutMoves(planRestart), withoutMoves(planNativeRestart), forRestarting},
	CreateTopic:   {withoutMoves(planCreateTopic), withoutMoves(planNativeCreateTopic), cluster.Members | cluster.Throttles},
	ShareJobs:     {withoutMoves(planShare), withoutMoves(planNativeShare), cluster.Members | cluster.Throttles},
	UnshareJobs:   {withoutMoves(planUnshare), withoutMoves(planUnshare), cluster.Members},
	Configure:     {withoutMoves(planConfigure), withoutMoves(planNativeConfigure), forReordering | cluster.Configs | cluster.Eligible},
	Relocate:      {planRelocate, planNativeRelocate, forCopying},
	AddPartitions: {withoutMoves(planAddPartitions), withoutMoves(planAddPartitions), forCopying | cluster.Retentions},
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
	return prepare(&movePlanner{planner: planner{s: s, h: h, r: r}})
}

// Replan plans what is left of a running job's request. Partitions that are moving are left alone, and those that
// cannot be handled now are listed in Blocked without refusing the rest.
func Replan(s *cluster.Snapshot, h History, r Request) (*Plan, error) {
	r.SkipBlocked, r.Alongside, h.Unfinished = true, true, nil
	return prepare(&movePlanner{planner: planner{s: s, h: h, r: r, running: true}})
}

func prepare(p *movePlanner) (*Plan, error) {
	if err := p.r.Validate(); err != nil {
		return nil, err
	}
	p.s, p.h.Demoted = p.h.Mark(p.s), p.h.stillDemoted(p.s)
	p.plan = &Plan{ClusterID: p.s.ClusterID, Request: p.r, Checks: []Check{}, PlannedAt: p.s.TakenAt, Brokers: brokerStates(p.s)}
	p.plan.Repaired = repairedBrokers(&p.planner)
	p.r.Brokers, p.r.ReplaceWith = distinct(p.r.Brokers), distinct(p.r.ReplaceWith)

	switch op := operations[p.r.Kind]; {
	case p.r.Undo != nil && p.r.Undo.Roll:
		planUndoRoll(&p.planner)
	case p.s.Can(cluster.ServerPlacement):
		op.native(p)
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
	v := previewer{&p.planner, p.moves}
	v.preview()
	v.previewSettings()
	v.previewTraffic()
	checkCost(p)
	if !p.plan.Idle() || p.plan.Refused() || p.r.Kind == Cancel {
		checkCluster(p)
	}
	slices.SortStableFunc(p.plan.Checks, func(a, b Check) int { return b.Verdict.gravity() - a.Verdict.gravity() })
	if p.plan.Refused() {
		p.plan.Afterwards, p.plan.Next = nil, nil
	}
	return p.plan, nil
}

func (v Verdict) gravity() int { return slices.Index([]Verdict{Pass, Note, Warn, Refuse}, v) }
