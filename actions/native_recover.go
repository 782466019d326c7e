package actions

import (
	"slices"

	"ballast/cluster"
)

// recoverMajorities plans what Redpanda has for an unclean election: it replaces a partition's dead replicas without
// their votes, and the survivors elect the longest log among them. The server checks none of what is refused here.
func recoverMajorities(p *movePlanner) {
	steps := &p.plan.Steps.Native
	var disabled, recovering, electing, unplaceable []cluster.PartitionID
	var dead []cluster.BrokerID
	eachLeaderless(p, func(t *cluster.Topic, part *cluster.Partition) {
		id, down := t.IDOf(part), slices.DeleteFunc(slices.Clone(part.Replicas), p.s.Alive)
		live := cluster.Without(part.Replicas, down...)
		switch {
		case isDisabled(p.s, id):
			disabled = append(disabled, id)
		case len(live) == 0:
			p.block(id, noSurvivor, cluster.NoBroker) // the server would start it anew, and empty
		case shared(live, p.s.Server.InRecoveryMode) > 0:
			recovering = append(recovering, id)
		case part.Move != nil:
			p.block(id, alreadyMoving, cluster.NoBroker)
		case len(live) > len(part.Replicas)/2:
			electing = append(electing, id)
		case len(cluster.Without(usableBrokers(p.s), live...)) < len(down):
			unplaceable = append(unplaceable, id)
		default:
			steps.Recover, dead = append(steps.Recover, id), append(dead, down...)
			listSurvivors(&p.planner, id, part, live, longestLog(&p.planner, id, part, live))
		}
	})
	blockDisabled(p, disabled)
	p.blockAll("recovery-mode", recovering, "a replica is on a broker in recovery mode", "Restart that broker with recovery_mode_enabled off, which loses nothing.")
	p.blockAll("majority", electing, "the partition has a majority running, which elects a leader by itself", "If it does not, look at those brokers' logs and at the network between them.")
	p.blockAll("enough-brokers", unplaceable, "too few brokers are left to replace the dead replicas", "Add a broker for each dead replica.")
	if len(steps.Recover) == 0 {
		return
	}
	checkRecoveryMode(&p.planner)
	p.note("recover", "Redpanda replaces the replicas on "+brokersNamed(distinct(dead)...)+" with copies of the survivors'. This cannot be cancelled.")
	askToAcceptLoss(&p.planner, steps.Recover)
	p.next(Advice{Text: "Keep the dead brokers stopped, and remove them", Request: newRequest(Decommission, distinct(dead))})
}
