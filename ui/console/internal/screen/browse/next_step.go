package browse

import (
	"slices"

	"ballast/actions/job"
	"ballast/cluster"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen/change"
	"ballast/ui/console/internal/show"
)

// nextStep is the one thing most worth doing now, or nil. A key always follows "press", so that it is not taken for an id.
func (d diagnosis) nextStep() draw.Line {
	if mend := d.mendFault(); mend != nil {
		if d.Demo && d.ReadOnly == "" && d.hasStoppedPart() {
			return draw.Join(draw.Space(1), mend, show.Prose("In the demo, press `F` to bring a node back."))
		}
		return mend
	}
	demoted := d.BrokersThat(func(b *cluster.Broker, _ cluster.Load) bool { return b.Demoted })
	switch {
	case len(d.Drained()) > 0:
		return change.LastStep(d.Cluster)
	case d.Health.Found.Has(cluster.NotPreferredLeader):
		return d.Advise("Press `e` to hand leadership back to the preferred leaders.",
			"Elect the preferred leaders to hand leadership back to them.")
	case len(demoted) > 0:
		return d.Advise("%s demoted. When the maintenance is over, press `P` to promote.",
			"%s demoted. When the maintenance is over, promote what was demoted.", show.BrokersAre(demoted))
	case len(d.Snapshot.Topics) == 0:
		return d.Advise("This user sees no topic. Press `n` to create one.",
			"This user sees no topic.")
	}
	return nil
}

// hasStoppedPart reports a node that is stopped or frozen.
func (d diagnosis) hasStoppedPart() bool {
	return d.Health.Controller == cluster.Known(cluster.NoBroker) || len(d.down)+len(d.silent)+len(deadVoters(d.Snapshot)) > 0
}

// controllerSilent reports a quorum of controllers that this user may ask, and that gave no answer.
func (d diagnosis) controllerSilent() bool {
	gap := d.Snapshot.Gap(cluster.Members)
	return controllerUnknown(d.Cluster) && gap != nil && !gap.Denied && d.Snapshot.Can(cluster.ControllerQuorum) && !d.Snapshot.Can(cluster.BrokerQuorum)
}

// needRestart lists the nodes that only a restart brings back.
func (d diagnosis) needRestart() []cluster.BrokerID {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(d.down, d.failedDisk, deadVoters(d.Snapshot)))))
}

// mendFault is the next step while something is wrong, or a job is unfinished.
func (d diagnosis) mendFault() draw.Line {
	offline, unfinished, voters := d.Health.Found.Has(cluster.Offline), d.Jobs.Unfinished(), deadVoters(d.Snapshot)
	if d.Health.Partitions.Offline == cluster.Known(len(d.Snapshot.Server.Disabled)) {
		offline = false // an operator has turned them off, and no broker or election brings them back
	}
	switch {
	case d.Health.Controller == cluster.Known(cluster.NoBroker):
		return show.Prose("Bring back a majority of the controllers.")
	case d.controllerSilent() && len(d.silent) == 0 && !offline:
		return show.Prose("Check that a majority of the controllers run. Until one answers, stop no broker.")
	case offline && len(d.down) > 0:
		return d.Advise("Start %s again. As a last resort, press `E` on an offline partition to elect a replica that is out of sync. That loses records.",
			"Start %s again. As a last resort, elect a replica that is out of sync. That loses records.", show.Brokers(d.down))
	case len(d.failedDisk) > 0 && len(d.Snapshot.FailedDirs(d.failedDisk[0])) > 0 && d.Loads[d.failedDisk[0]].OutOfSync > 0:
		return d.Advise("Press `x` to rebuild the lost replicas on other brokers. Then replace the disk of %s, and restart the broker.",
			"Rebuild the lost replicas on other brokers. Then replace the disk of %s, and restart the broker.", show.Brokers(d.failedDisk))
	case len(d.failedDisk) > 0:
		return d.Advise("Repair or replace the disk of %s, and then press `B` to restart the broker.",
			"Repair or replace the disk of %s, and then restart the broker.", show.Brokers(d.failedDisk))
	case len(d.silent) > 0:
		return show.Prose("Check whether %s can be reached from here. Until then, stop no other broker.", show.Brokers(d.silent))
	case unfinished != nil && unfinished.NotResponding:
		return show.Prose("The job \"%s\" is not responding, so no new move is sent. Press `6` to see the job.", unfinished.Title)
	case len(d.Moves.Stalls) > 0:
		return show.Prose("%s Press `v` to see the moves.", show.Sentence(show.Capital(d.Moves.Stalls[0].Summary)))
	case unfinished != nil && (unfinished.State == job.Paused || unfinished.State == job.Interrupted):
		return d.Advise("The job \"%s\" is %s. Press `6` to see the job, and then press `r` to resume it.",
			"The job \"%s\" is %s. Press `6` to see the job.", unfinished.Title, unfinished.State)
	case len(d.down) > 0 && !slices.Contains(d.History.Leaving, d.down[0]):
		return d.Advise("Start or restart %s. If that is not possible, press `d` to decommission.",
			"Start or restart %s. If that is not possible, decommission what stays down.", show.Brokers(d.down))
	case len(voters) > 0:
		return d.Advise("Bring back %s before you stop any other controller. Press `B` for a restart.",
			"Bring back %s before you stop any other controller.", show.Named("controller", voters))
	case unfinished != nil:
		return show.Prose("The job \"%s\" is %s. Press `6` to see the job.", unfinished.Title, unfinished.State)
	case d.throttle != "":
		return d.Advise("If no move needs that throttle, press `7` and remove it with the audit's fix.",
			"If no move needs that throttle, it should be removed. Press `7` to see the audit's fix.")
	case len(d.lagging) > 0:
		return show.Prose("If they do not catch up, look at the disk and network of %s. Press `8` to see whether they keep leaving the ISR.", show.Brokers(d.lagging))
	case d.Health.Found.Has(cluster.UnderMinISR):
		return show.Prose("Press `enter` to see the partitions. Each says what it lacks.")
	}
	return nil
}
