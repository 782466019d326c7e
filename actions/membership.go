package actions

import (
	"errors"
	"fmt"
	"slices"

	"ballast/cluster"
	"ballast/cluster/units"
)

// ProvenEmpty returns nil if the broker holds no replica, and else says what stands in the way. The topic list is
// filtered by permissions, so the proof also rests on log directories: the broker's own, or if it is stopped, the
// others', which show whether any topic is hidden. The snapshot needs Moves, Members and Sizes.
func ProvenEmpty(s *cluster.Snapshot, id cluster.BrokerID) error {
	held := 0
	for _, p := range s.Partitions() {
		if p.Has(id) {
			held++
		}
	}
	if held > 0 {
		return fmt.Errorf("broker %d still holds %s", id, units.Count(held, "replica"))
	}
	if !s.Alive(id) {
		return seesEveryTopic(s, id)
	}
	strays := straysWhere(s, func(dir cluster.DirID) bool { return dir.Broker == id })
	switch b := s.Broker(id); {
	case b.OfflineDirs > 0:
		return emptyBesideFailedDirs(s, id)
	case !b.Stored.Known:
		return unreadDirs(s, id)
	case b.Stored.Value.Unseen > 0:
		return fmt.Errorf("broker %d holds %s of topics that this user cannot see", id, units.Count(b.Stored.Value.Unseen, "replica"))
	case b.Stored.Value.Replicas > 0 && b.Stored.Value.Replicas <= len(strays):
		return &StrayLogsError{brokersNamed(id), strays}
	case b.Stored.Value.Replicas > 0:
		return fmt.Errorf("the log directories of broker %d still hold %s", id, units.Count(b.Stored.Value.Replicas, "replica"))
	}
	return nil
}

func seesEveryTopic(s *cluster.Snapshot, stopped cluster.BrokerID) error {
	if hidesTopics(s) {
		return fmt.Errorf("this user cannot see every topic, so broker %d may still hold a replica", stopped)
	}
	if !slices.ContainsFunc(s.Brokers, func(b cluster.Broker) bool { return b.Alive && b.Stored.Known }) {
		return fmt.Errorf("no log directories could be read, so a hidden topic may have a replica on broker %d", stopped)
	}
	return nil
}

func unreadDirs(s *cluster.Snapshot, id cluster.BrokerID) error {
	text := fmt.Sprintf("the log directories of broker %d could not be read", id)
	if gap := gapOf(s, cluster.Sizes, id); gap != nil {
		text += ": " + gap.Reason
	}
	return errors.New(text)
}

// CanUnregister returns nil if the broker is stopped and proven empty. Kafka itself checks neither.
func CanUnregister(s *cluster.Snapshot, id cluster.BrokerID) error {
	if s.Alive(id) {
		return fmt.Errorf("broker %d is still running", id)
	}
	return ProvenEmpty(s, id)
}

func canUnregisterAny(s *cluster.Snapshot) bool {
	return !s.Can(cluster.ServerPlacement) && s.Can(cluster.ControllerQuorum) && s.Can(cluster.Unregistering)
}

func planUnregister(p *planner) {
	p.plan.Title = "Unregister " + brokersNamed(p.r.Brokers...)
	for _, id := range p.r.Brokers {
		empty := ProvenEmpty(p.s, id)
		switch {
		case p.s.Broker(id) == nil && !knownToBeStopped(p, id):
			p.add(Check{Name: "unknown-broker", Verdict: Refuse, Offers: []Offer{OfferForce}, AtFault: []string{brokersNamed(id)},
				Summary: fmt.Sprintf("Broker %d is not listed. Before 4.0, Kafka does not list a stopped broker.", id),
				Remedy:  "Check the id. If it is right and the broker is stopped, say so (--force)."})
		case empty != nil:
			p.refuse("empty", sentence(empty.Error()), "Decommission it first, as a user who can see every topic.", brokersNamed(id))
		case p.s.Alive(id):
			p.refuse("stopped", fmt.Sprintf("Broker %d is still running. If it were unregistered now, it would hang when you stop it.", id), "Stop it first.", brokersNamed(id))
		default:
			p.pass("empty", fmt.Sprintf("Broker %d is stopped and holds no replica.", id))
		}
	}
	addUnregisterSteps(p, p.r.Brokers)
	p.afterwards("Do not start " + brokersNamed(p.r.Brokers...) + " again: it would register its id again.")
}

func addUnregisterSteps(p *planner, ids []cluster.BrokerID) {
	if !p.s.Can(cluster.ControllerQuorum) {
		p.note("unregister", "With ZooKeeper there is nothing to unregister: a broker leaves when it stops.")
		return
	}
	if !p.require(cluster.Unregistering) {
		return
	}
	steps := &p.plan.Steps
	for _, id := range ids {
		b := p.s.Broker(id)
		if b == nil && slices.Contains(p.h.Unregistered, id) || b != nil && b.Membership == cluster.Unregistered {
			p.note("unregister", fmt.Sprintf("Broker %d is already unregistered.", id))
			continue
		}
		steps.Unregister = append(steps.Unregister, id)
		checkVoter(p, id)
		if p.s.Alive(id) && p.r.Kind == Decommission {
			p.note("unregister", fmt.Sprintf("Once broker %d is empty, the job waits for you to stop it, then unregisters it.", id))
		}
	}
	p.plan.TypeToConfirm = cluster.JoinIDs(steps.Unregister)
}

// findReturners returns those of the brokers to recommission that are leaving and can come back.
func findReturners(p *planner) []cluster.BrokerID {
	p.plan.Title = "Recommission " + brokersNamed(p.r.Brokers...)
	// A leaving broker that the cluster no longer lists can still be struck from the journals.
	if !p.requireBrokers(cluster.Without(p.r.Brokers, p.h.Leaving...)) {
		return nil
	}
	var back []cluster.BrokerID
	for _, id := range p.r.Brokers {
		switch b := p.s.Broker(id); {
		case b != nil && b.Membership == cluster.Unregistered:
			p.refuse("removed", fmt.Sprintf("Broker %d is unregistered.", id), "Add the machine as a new broker, with a new id.")
		case b != nil && b.Membership == cluster.Cordoned && !b.Alive:
			p.refuse("broker-down", fmt.Sprintf("Broker %d is down, and its cordon can be lifted only while it runs.", id), "Start it first.")
		case b == nil || b.Membership == cluster.Draining || b.Membership == cluster.Cordoned:
			back = append(back, id)
		default:
			p.note("nothing-to-do", fmt.Sprintf("Broker %d is not being decommissioned.", id))
		}
	}
	return back
}

func planRecommission(p *planner) {
	back := findReturners(p)
	if len(back) == 0 {
		return
	}
	if job := p.h.Unfinished; job != nil && shared(job.Draining, back) > 0 {
		p.refuse("one-job", fmt.Sprintf("Job %s (%s) is unfinished and would go on draining.", job.ID, job.Title),
			"Cancel that job, which also recommissions: "+p.h.Target.Command("jobs", "cancel", job.ID))
	}
	if down := slices.DeleteFunc(slices.Clone(back), p.s.Alive); len(down) > 0 && p.s.Can(cluster.Cordoning) {
		p.warn("broker-down", brokersAre(down...)+" down, and a cordon can be lifted only from a running broker.",
			"Start the broker, and recommission it again. Until then it stays cordoned, and takes no new replica.", brokerNames(down)...)
	}
	p.plan.Steps.Uncordon = back
	p.note("recommission", capital(brokersNamed(back...))+" may take replicas again. Those that have moved stay where they are.")
	p.next(Advice{Text: "To fill " + agree(len(back), "it", "them") + " again", Request: newRequest(Rebalance, back)})
}
