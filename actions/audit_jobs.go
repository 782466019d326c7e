package actions

import (
	"fmt"
	"strings"

	"ballast/cluster"
	"ballast/cluster/units"
)

func (a *auditor) throttles() {
	if a.s.MovesUnknown || a.h.Unfinished != nil || anyMoving(a.s) {
		return
	}
	if removals := throttleRemovals(a.s, a.h); len(removals) > 0 {
		f := Finding{Name: "idle-throttle", Severity: Warning, AtFault: throttleHolders(a.s, removals),
			Summary:     throttlesInWords(removals) + " are set, but nothing is moving.",
			Consequence: "A replica that falls behind catches up slowly, or never.", Fix: "Remove them, unless they are meant to stay."}
		if slowsOnlyDisks(removals) {
			f.Consequence = "The next move between disks is slow or never ends, and its partition has no retention meanwhile."
		}
		a.add(f, &Request{Kind: Configure, Settings: removals})
	}
}

func (a *auditor) unrestored() {
	if len(a.h.Unrestored) == 0 {
		return
	}
	f := Finding{Name: "unrestored", Severity: Warning, Summary: "A job could not put back " + units.Count(len(a.h.Unrestored), "setting") + ".",
		Consequence: "Its throttle, cordon or lowered min ISR is still in force.", Fix: "Restore the settings. A broker must be running for that."}
	var possible []cluster.SettingChange
	for _, c := range a.h.Unrestored {
		f.AtFault = append(f.AtFault, cluster.Plain(c.Resource.String()+": "+c.Name))
		if r := c.Resource; r == cluster.ClusterResource() || a.s.Topic(r.Topic) != nil || r.Topic == "" && a.s.Alive(r.Broker) {
			possible = append(possible, c)
		}
	}
	// Resuming also settles what can no longer be restored, as on a broker that was unregistered.
	for _, id := range a.h.Owing {
		f.Command = strings.TrimSpace(f.Command + "\n" + a.h.Target.Command("jobs", "resume", id))
	}
	if len(possible) == 0 {
		a.add(f)
		return
	}
	a.add(f, &Request{Kind: Configure, Settings: possible})
}

// undriven keeps a forgotten job from hiding what it has overridden, which no other finding reports while it is unfinished.
func (a *auditor) undriven() {
	if job := a.h.Unfinished; job != nil && job.Undriven {
		a.add(Finding{Name: "interrupted-job", Severity: Warning, AtFault: []string{"job " + job.ID}, Command: a.h.Target.Command("jobs", "resume", job.ID),
			Summary:     fmt.Sprintf("Job %s (%s) is unfinished, and no process is running it.", job.ID, job.Title),
			Consequence: "Its throttles, its cordon and any min ISR that it lowered stay in force.", Fix: "Resume it, or cancel it."})
	}
}

func (a *auditor) damaged() {
	for _, id := range a.h.Damaged {
		a.add(Finding{Name: "damaged-journal", Severity: Warning, AtFault: []string{"job " + id}, Command: a.h.Target.Command("jobs", "show", id),
			Summary:     "The journal of job " + id + " is damaged.",
			Consequence: "The job may have left a throttle, a cordon or a lowered min ISR that is not on record.",
			Fix:         "Look at what can be read of it, and put those settings back. Then move the job's directory away."})
	}
}
