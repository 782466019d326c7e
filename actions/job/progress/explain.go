package progress

import (
	"fmt"
	"slices"

	"ballast/actions"
	"ballast/actions/job/internal/suggest"
	"ballast/cluster"
	"ballast/cluster/units"
)

// named is how many partitions a stall lists.
const named = 5

// Explain puts a cause into words, with its remedy. The broker is the one at fault, for the causes that have one.
func Explain(cause Cause, broker cluster.BrokerID) Stall {
	stall := Stall{Cause: cause, Broker: broker}
	who := "broker " + broker.String()
	if broker == cluster.NoBroker {
		who = "a broker"
	}
	switch cause {
	case NoController:
		stall.Summary = "the cluster has no controller, so no move can start or end"
		stall.Remedy = "bring a majority of the controllers back"
	case NoLeader:
		stall.Summary = "the partition has no leader to copy from"
		stall.Remedy = "start a broker that was in sync; if you cannot, an unclean election brings the partition back, but loses its newest records"
	case TargetDown:
		stall.Summary = "target " + who + " is down"
		stall.Remedy = "start " + who + ", or cancel the move and plan again without it"
	case DiskFull:
		stall.Summary = "the disk of " + who + " is too full for the copy"
		stall.Remedy = "free or add space on " + who + ", or cancel the move and plan again"
	case LostReplica:
		stall.Summary = who + " has a failed directory and no log of the partition; Kafka cannot bring back a replica that was lost with a directory before its broker restarts"
		stall.Remedy = "replace that disk and restart " + who + ", or cancel the move and use another broker"
	case KeptOutOfSync:
		stall.Summary = "the replica kept on " + who + " is out of sync, and the move cannot end without it"
		stall.Remedy = "start " + who + " or let it catch up; if it is gone for good, cancel the move and decommission it"
	case Foreign:
		stall.Summary = "someone else's move of the partition is open, and is never overwritten"
		stall.Remedy = "wait for it to end, or have its owner cancel it"
	case Unsafe:
		stall.Summary = "the move would do harm if it were sent now"
		stall.Remedy = "bring the partition's other replicas back in sync, or cancel the job"
	case Unplaceable:
		stall.Summary = "no broker can take the replica"
		stall.Remedy = "start or add a broker that has room, or cancel the job"
	case Unreachable:
		stall.Summary = "the cluster does not answer"
		stall.Remedy = "check the network and the brokers; ballast keeps trying"
	case ThrottleRejected:
		stall.Summary = "the cluster rejects the throttle"
		stall.Remedy = "`ballast jobs throttle off` goes on without one"
	case NoLock:
		stall.Summary = "the lock in topic " + cluster.JournalTopic + " cannot be used, so no new move is sent"
		stall.Remedy = "start a broker that holds topic " + cluster.JournalTopic + "; or interrupt the job, and `ballast jobs resume --without-lock` goes on without the lock"
	case DriverSilent:
		stall.Summary = "the process that drives the job is not responding"
		stall.Remedy = "let that process continue, or end it; once it has ended, `ballast jobs resume` continues the job"
	default:
		stall.Summary = "the copy has not come closer to the leader for " + units.Duration(patience)
		stall.Remedy = "raise the throttle (`ballast jobs throttle RATE`), and read the target broker's log for fetch or disk errors"
	}
	return stall
}

// Blind is the stall of a cluster whose moves cannot be listed.
func Blind(s *cluster.Snapshot) Stall {
	if s.Controller == cluster.Known(cluster.NoBroker) {
		return Explain(NoController, cluster.NoBroker)
	}
	stall := Explain(Unreachable, cluster.NoBroker)
	stall.Summary = "the open moves cannot be listed"
	if gap := s.Gap(cluster.Moves); gap != nil {
		stall.Summary += ": " + gap.Reason
	}
	return stall
}

func starved(l Limit, writes float64) Stall {
	where := "on broker " + l.Broker.String()
	if l.Source == cluster.FromCluster {
		where += ", which is the cluster's default,"
	}
	return Stall{
		Cause: ThrottleTooLow, Broker: l.Broker,
		Summary: fmt.Sprintf("the throttle of %s %s is below the write rate: new records alone need %s",
			units.Rate(l.BytesPerSecond), where, units.Rate(int64(writes))),
		Remedy: fmt.Sprintf("raise the throttle to %s or more (`ballast jobs throttle RATE`)", units.Rate(2*int64(writes))),
	}
}

// Tally counts a partition under the stall with the same cause and broker, which it adds if there is none.
func Tally(stalls []Stall, stall Stall, id cluster.PartitionID) []Stall {
	i := slices.IndexFunc(stalls, func(s Stall) bool { return s.Cause == stall.Cause && s.Broker == stall.Broker })
	if i < 0 {
		i, stalls = len(stalls), append(stalls, stall)
	}
	if stalls[i].Count++; len(stalls[i].Some) < named {
		stalls[i].Some = append(slices.Clip(stalls[i].Some), id.String())
	}
	return stalls
}

// For returns the stall with the commands in its remedy spelled for a cluster.
func (s Stall) For(target actions.Target) Stall {
	s.Remedy = suggest.For(target, s.Remedy)
	return s
}
