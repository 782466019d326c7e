package screen

import (
	"slices"

	"ballast/actions/job"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
)

// verdict says whether anything is wrong, what causes it, and what to do next.
func (d *Desk) verdict(width int) []draw.Line {
	role, word, meaning := d.headline()
	if d.Stale(d.Now()) {
		role, word = draw.Muted, word+", as last seen"
	}
	lines := draw.Hang(draw.Cat(sign(role, word), draw.Space(2)), draw.Text.Of(meaning), width)
	return append(lines, draw.Indent(draw.Facts(width-2,
		draw.Fact{Label: "Cause", Value: d.cause()},
		draw.Fact{Label: "Next", Value: d.nextStep()},
	), 2)...)
}

func (d *Desk) headline() (role draw.Role, word, meaning string) {
	counts := d.Health.Partitions
	switch {
	case counts.Offline.Value > 0:
		return draw.Danger, "Outage", units.Count(counts.Offline.Value, "partition") + " cannot be read or written."
	case counts.UnderMinISR.Value > 0:
		return draw.Danger, "Writes fail", units.Count(counts.UnderMinISR.Value, "partition") + " cannot take acks=all writes."
	case d.Health.Controller == cluster.Known(cluster.NoBroker):
		return draw.Danger, "No controller", "No leader can be elected and no move can end."
	case d.Health.Healthy == cluster.Known(false) && counts.UnderMinISR.Known:
		return draw.Warning, "Degraded", "Reads and writes work, with fewer copies than there should be."
	case d.Health.Healthy == cluster.Known(false):
		return draw.Warning, "Degraded", "There are fewer copies than there should be."
	case !d.Health.Healthy.Known:
		return draw.Muted, "Health unknown", "No fault was found, but not everything can be seen."
	}
	inventory := units.Count(d.Health.Brokers.Alive, "broker") + " · " + units.Count(len(d.Snapshot.Topics), "topic") + " · " + units.Count(counts.Total, "partition")
	if controller := d.Snapshot.Controller; controller.Known {
		inventory += " · controller " + controller.Value.String()
	}
	return draw.OK, "Healthy", inventory
}

func (d *Desk) brokersThat(test func(*cluster.Broker, cluster.Load) bool) []cluster.BrokerID {
	var ids []cluster.BrokerID
	for i := range d.Snapshot.Brokers {
		if b := &d.Snapshot.Brokers[i]; test(b, d.Loads[b.ID]) {
			ids = append(ids, b.ID)
		}
	}
	return ids
}

func (d *Desk) down() []cluster.BrokerID {
	return d.brokersThat(func(b *cluster.Broker, load cluster.Load) bool { return !b.Alive && !b.Retired(load) })
}

func (d *Desk) lagging() []cluster.BrokerID {
	return d.brokersThat(func(b *cluster.Broker, load cluster.Load) bool { return b.Alive && load.OutOfSync > 0 })
}

// leaving reports a broker whose decommission has begun, and which is still a member.
func (d *Desk) leaving(b *cluster.Broker) bool {
	return b.Membership == cluster.Draining || b.Membership != cluster.Unregistered && slices.Contains(d.History.Leaving, b.ID)
}

// drained lists the brokers whose decommission lacks only the last step.
func (d *Desk) drained() []cluster.BrokerID {
	if !d.Snapshot.Can(cluster.Unregistering) {
		return nil
	}
	return d.brokersThat(func(b *cluster.Broker, load cluster.Load) bool {
		return d.leaving(b) && load.Replicas == 0
	})
}

func is(ids []cluster.BrokerID) string {
	if len(ids) == 1 {
		return capital(brokerNames(ids)) + " is"
	}
	return capital(brokerNames(ids)) + " are"
}

func (d *Desk) cause() draw.Line {
	if d.Health.Healthy != cluster.Known(false) {
		return nil
	}
	var causes []draw.Line
	down := d.down()
	for _, rack := range d.rackRows() {
		if rack.Name != "" && rack.Alive == 0 && rack.down > 1 {
			causes = append(causes, prose("All of rack %s is down: %s.", rack.Name, brokerNames(rack.Brokers)))
			down = cluster.Without(down, rack.Brokers...)
		}
	}
	if len(down) > 0 {
		words := is(down) + " down"
		if b := d.Snapshot.Broker(down[0]); len(down) == 1 && b.Rack != "" {
			words += ", in rack " + b.Rack
		}
		causes = append(causes, draw.Text.Of(words+"."))
	}
	if lagging := d.lagging(); len(lagging) > 0 {
		causes = append(causes, draw.Text.Of(is(lagging)+" up, with replicas out of sync."))
	}
	if failed := d.brokersThat(func(b *cluster.Broker, _ cluster.Load) bool { return b.OfflineDirs > 0 }); len(failed) > 0 {
		causes = append(causes, prose("A log directory has failed on %s.", brokerNames(failed)))
	}
	return draw.Join(draw.Space(1), causes...)
}

func (d *Desk) nextStep() draw.Line {
	counts, down, unfinished := d.Health.Partitions, d.down(), d.unfinished()
	switch {
	case d.Health.Controller == cluster.Known(cluster.NoBroker):
		return prose("Bring back a majority of the controllers.")
	case counts.Offline.Value > 0 && len(down) > 0:
		return prose("Start %s again. As a last resort, `E` on an offline partition elects a replica that is out of sync, and loses records.", brokerNames(down))
	case len(d.Moves.Stalls) > 0:
		return prose("%s `v` shows the moves.", sentence(d.Moves.Stalls[0].Summary))
	case unfinished != nil && unfinished.State != job.Running:
		return prose("%s is %s: `6` shows the job, and `r` there resumes it.", unfinished.Title, unfinished.State)
	case len(down) > 0 && !slices.Contains(d.History.Leaving, down[0]):
		return prose("Start %s again. If gone for good, `d` decommissions.", brokerNames(down))
	case unfinished != nil:
		return prose("%s is running: `6` shows the job.", unfinished.Title)
	case len(d.lagging()) > 0:
		return prose("If they do not catch up, look at the disk and network of %s. `8` shows whether they flap.", brokerNames(d.lagging()))
	case counts.UnderMinISR.Value > 0:
		return prose("`enter` shows the partitions, and each says what it lacks.")
	case len(d.drained()) > 0:
		return d.lastStep()
	case counts.NotPreferredLeader.Value > 0:
		return prose("`e` hands leadership back to the preferred leaders.")
	case len(d.Snapshot.Topics) == 0:
		return prose("No topic is to be seen. `n` creates one.")
	}
	return nil
}

// lastStep offers to unregister the brokers that have been drained.
func (d *Desk) lastStep() draw.Line {
	drained := d.drained()
	switch {
	case len(drained) == 0:
		return nil
	case !slices.ContainsFunc(drained, d.Snapshot.Alive):
		return prose("%s empty and stopped: `U` unregisters, the last step.", is(drained))
	case d.Fault != nil:
		return prose("%s empty. `F` stops a broker of the demo; then `U` unregisters it.", is(drained))
	}
	return prose("%s empty. Once a broker has stopped, `U` unregisters it.", is(drained))
}

// Alerts is the cluster's health in a few words each, the worst first.
func (d *Desk) Alerts() []draw.Line {
	brokers := d.Health.Brokers
	up := units.Number(brokers.Alive) + "/" + units.Number(brokers.Alive+brokers.Down) + " up"
	switch {
	case !d.Health.Healthy.Known:
		return []draw.Line{draw.Warning.Of("? health unknown"), draw.Muted.Of(up)}
	case d.Health.Healthy.Value:
		return []draw.Line{sign(draw.OK, "healthy"), draw.Muted.Of(up)}
	}
	var grave, lesser []draw.Line
	for _, t := range tallies(d.Health.Partitions) {
		if t.count.Known && stateRole(t.state) == draw.Danger {
			grave = append(grave, t.label())
		} else if t.count.Known && stateRole(t.state) == draw.Warning {
			lesser = append(lesser, t.label())
		}
	}
	if d.Health.Controller == cluster.Known(cluster.NoBroker) {
		grave = append(grave, sign(draw.Danger, "no controller"))
	}
	if brokers.Down > 0 {
		return slices.Concat(grave, []draw.Line{sign(draw.Danger, up)}, lesser)
	}
	return slices.Concat(grave, lesser, []draw.Line{draw.Muted.Of(up)})
}
