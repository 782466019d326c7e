package actions

import (
	"fmt"
	"slices"

	"ballast/cluster"
	"ballast/cluster/units"
)

// Sharing says whether a cluster keeps its jobs in cluster.JournalTopic, and how that topic is doing.
type Sharing struct {
	On bool
	// Unavailable says why the topic cannot be read now, or is "". The rest of the History may then lack others' jobs.
	Unavailable string
	Leaderless  bool // that is because its partition has no leader
	Denied      bool // that is because an ACL is missing
	Closing     bool // an unshare has begun, and has not deleted the topic
	Untrimmed   bool // its old records are not being deleted
	// Unsent counts the jobs in the state directory that the topic lacks, in whole or in part.
	Unsent int
	// Unfinished lists every job that has not ended, but for those that turn sharing on or off.
	Unfinished []UnfinishedJob
	// LetGo names, while the topic is Leaderless, the unfinished jobs that someone else may have taken up.
	LetGo []string
}

// sharedRF is the replication factor of the topic, where there are enough brokers.
const sharedRF = 3

func planShare(p *planner) {
	p.plan.Title = "Share jobs through the cluster"
	sharing := p.h.Sharing
	switch {
	case sharing.Closing:
		p.refuse("lock", "Sharing is being turned off.", "Finish that first: "+p.h.Target.Command("jobs", "unshare"))
	case sharing.On && sharing.Unavailable == "" && sharing.Unsent == 0:
		p.note("nothing-to-do", "The cluster shares its jobs already, and knows all of those in this state directory.")
		return
	case !sharing.On && p.s.Topic(cluster.JournalTopic) == nil:
		createJournalTopic(p)
	}
	if sharing.Unsent > 0 {
		p.note("past-jobs", "This state directory has "+units.Count(sharing.Unsent, "job")+" that the cluster does not know yet. "+
			"The newest are copied, and so is each one that remembers a leaving or demoted broker, or a setting to put back.")
	}
	p.plan.Steps.Share = true
}

func createJournalTopic(p *planner) {
	for _, job := range p.h.Sharing.Unfinished {
		if !job.Undriven {
			p.refuse("one-job", fmt.Sprintf("Job %s (%s) is running, and its process would not write to the topic.", job.ID, job.Title),
				"Let it finish. Or interrupt it, share, and then resume it.")
		}
	}
	title, rf := p.plan.Title, max(1, min(sharedRF, len(usableBrokers(p.s))))
	p.r.NewTopic = cluster.NewTopic{Name: cluster.JournalTopic, Partitions: 1, RF: rf, MinISR: 1}
	planCreateTopic(p)
	p.plan.Title = title
	if rf < min(sharedRF, len(p.s.Brokers)) {
		p.warn("lock", fmt.Sprintf("The topic gets RF %d, because only %s can take a replica now.", rf, units.Count(rf, "broker")),
			"Raise it when more are back: "+p.h.Target.Command("scale", "--rf", "3", cluster.JournalTopic))
	}
	p.note("acls", "From now on every ballast uses topic "+cluster.JournalTopic+
		". Where ACLs are on, operators need Read, Write and Delete on it, and viewers need Read.")
	p.note("advisory", "The lock is advisory. Other tools, and releases of ballast that cannot share, do not see it.")
}

func planNativeShare(p *planner) {
	p.plan.Title = "Share jobs through the cluster"
	p.refuse("supported", "Jobs cannot be shared through Redpanda. Its Kafka API does not reliably say when a partition has no leader, and the lock depends on that.",
		"Use one state directory for the team, or let everyone connect to one `ballast serve`.")
}

func planUnshare(p *planner) {
	p.plan.Title = "Stop sharing jobs"
	sharing := p.h.Sharing
	if !sharing.On && p.s.Topic(cluster.JournalTopic) == nil {
		p.note("nothing-to-do", "The cluster does not share its jobs.")
		return
	}
	for _, job := range sharing.Unfinished {
		p.refuse("one-job", fmt.Sprintf("Job %s (%s) is unfinished, and the topic holds its journal.", job.ID, job.Title),
			"Let it finish, or resume or cancel it. To see where it stands: "+p.h.Target.Command("jobs"))
	}
	if sharing.Unavailable != "" && p.r.WithoutLock {
		p.warn("lock", "The topic cannot be read, so the jobs that only it holds are lost, with the settings that they were to put back.",
			"Afterwards, look for throttles and cordons that were left: "+p.h.Target.Command("audit"))
	}
	p.note("past-jobs", "Only this state directory gets the topic's jobs. Other directories keep the jobs that were driven from them.")
	p.plan.Steps.Unshare, p.plan.TypeToConfirm = true, cluster.JournalTopic
}

// checkLock says what a plan may do while the cluster's lock cannot be had.
func checkLock(p *planner) {
	sharing := p.h.Sharing
	if sharing.Untrimmed && p.r.Kind != UnshareJobs {
		p.note("lock", "The old records of topic "+cluster.JournalTopic+" are not being deleted, so it grows. Operators need the ACL Delete on it.")
	}
	if sharing.Unavailable == "" {
		return
	}
	const unseen = ", so ballast cannot see other operators' jobs, nor which brokers they are taking out. "
	const later = "Others see this job once the topic is back."
	aboutSharing := p.r.Kind == ShareJobs || p.r.Kind == UnshareJobs
	switch {
	case p.r.WithoutLock && p.r.Kind == UnshareJobs:
	case p.r.WithoutLock && !aboutSharing:
		p.warn("lock", "This runs without the lock"+unseen+later, "")
	case p.r.Undo != nil && slices.Contains(sharing.LetGo, p.r.Undo.Job):
		p.add(Check{
			Name: "lock", Verdict: Refuse, AtFault: []string{cluster.JournalTopic}, Offers: []Offer{OfferWithoutLock},
			Summary: "Topic " + cluster.JournalTopic + " has no leader, and this state directory no longer holds job " + p.r.Undo.Job + ", so a colleague may be running it.",
			Remedy:  "Start a broker that holds the topic. Or make sure that no colleague has the job, and go on without the lock (--without-lock).",
		})
	case sharing.Leaderless && !aboutSharing && (!p.plan.MovesData() || p.r.Kind == Cancel):
		p.warn("lock", "Topic "+cluster.JournalTopic+" has no leader"+unseen+"This copies no data, so it may go ahead. "+later, "")
	default:
		c := Check{Name: "lock", Verdict: Refuse, Summary: sentence(sharing.Unavailable), AtFault: []string{cluster.JournalTopic}, Remedy: "Try again when the topic can be read."}
		if sharing.Denied {
			c.Name, c.Remedy = "permission", "Operators need the ACLs Read, Write and Delete on topic "+cluster.JournalTopic+"."
		} else if sharing.Leaderless {
			c.Remedy = "Start a broker that holds the topic."
		}
		if p.r.Kind != ShareJobs {
			c.Offers = []Offer{OfferWithoutLock}
			c.Remedy += " Or make sure that no colleague has a job, and go on without the lock (--without-lock)."
		}
		p.add(c)
	}
}

// checkJournalSettings warns of edits that would let Kafka drop records of the shared journal, or stop its lock early.
func checkJournalSettings(p *planner) {
	if slices.ContainsFunc(p.plan.Steps.Settings, func(c cluster.SettingChange) bool { return c.Resource.Topic == cluster.JournalTopic }) {
		p.warn("lock", "Topic "+cluster.JournalTopic+" holds the shared jobs. Its settings make sure that no record expires, and that the lock works with only one replica running.",
			"Leave them as they are.", cluster.JournalTopic)
	}
}
