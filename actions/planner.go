package actions

import (
	"fmt"
	"maps"
	"slices"

	"ballast/actions/placement"
	"ballast/cluster"
)

// planner is what every operation plans with: the cluster, its history, the request, and the plan that takes the verdicts.
type planner struct {
	s       *cluster.Snapshot
	h       History
	r       Request
	running bool // a job is planning again

	// confirmedPartitions holds the new partitions that the operator has agreed to, while they are checked again.
	confirmedPartitions []cluster.NewPartitions

	plan  *Plan
	freed map[cluster.DirID]int64 // the bytes that a shorter retention would delete
}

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

func (p *planner) refuseRF(rf, brokers int, atFault ...string) {
	p.refuse("enough-brokers", fmt.Sprintf("RF %d needs %d brokers, and only %d can take replicas.", rf, rf, brokers),
		fmt.Sprintf("Choose an RF of at most %d, or add brokers.", brokers), atFault...)
}

func (p *planner) warnSingleCopy(topics ...string) {
	p.warn("single-copy", "With RF 1, a broker's restart takes its partitions offline, and a failed disk loses them.", "Use RF 3 with min ISR 2.", topics...)
}

func (p *planner) warnNoMargin(topics ...string) {
	p.warn("rf-min-isr", "With the RF no higher than the min ISR, acks=all writes stop whenever one replica is out of sync.", "Keep the RF above the min ISR.", topics...)
}

func (p *planner) refuseForJob(because string) {
	job := p.h.Unfinished
	p.refuse("one-job", fmt.Sprintf("Job %s (%s) is unfinished, %s.", job.ID, job.Title, because),
		"Let it finish, or resume or cancel it. To see where it stands: "+p.h.Target.Command("jobs"))
}
