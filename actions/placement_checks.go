package actions

import (
	"slices"

	"ballast/cluster"
	"ballast/cluster/units"
)

// checkPlacement warns where the moves touch brokers or topics that are not as the placement rules assume.
func (p *movePlanner) checkPlacement() {
	var constrained, keepLost []cluster.PartitionID
	copying := false
	for _, m := range p.moves {
		if sameSet(m.From, m.To) {
			continue
		}
		copying = copying || copies(m)
		t, part := p.s.Partition(m.PartitionID)
		if t.Constraint != "" {
			constrained = append(constrained, m.PartitionID)
		}
		if slices.ContainsFunc(m.To, func(id cluster.BrokerID) bool { return p.s.OnFailedDisk(part, id) }) {
			keepLost = append(keepLost, m.PartitionID)
		}
	}
	if topics := topicsOf(constrained); len(topics) > 0 {
		p.warn("placement-constraint", counted(len(topics), "topic", "has", "have")+" a placement constraint ("+cluster.ConstraintKey+"), which this plan does not follow.",
			"Check that the new replicas and observers are in the racks that the constraint asks for.", topicNames(topics)...)
	}
	if len(keepLost) > 0 {
		p.warn("failed-disk", counted(len(keepLost), "move", "keeps", "keep")+" a replica that is lost with a failed log directory, and so ends with one working copy fewer.",
			"Replace that disk and restart its broker, or move those replicas too.", partitionNames(keepLost)...)
	}
	if !copying {
		return
	}
	if hurt := brokersWhere(p.s, func(b *cluster.Broker) bool { return b.OfflineDirs > 0 && p.receives(b.ID) }); len(hurt) > 0 {
		p.warn("failed-disk", "New replicas go to "+brokersNamed(hurt...)+", where a log directory has failed.",
			"Replace that disk first, or add a broker.", brokerNames(hurt)...)
	}
	if silent := brokersWhere(p.s, func(b *cluster.Broker) bool { return b.Alive && b.Unreachable != "" }); len(silent) > 0 {
		p.warn("silent-broker", brokersAre(silent...)+" listed as running but not answering, so no new replica goes there.",
			sentence(p.s.Broker(silent[0]).Unreachable), brokerNames(silent)...)
	}
}

func (p *movePlanner) checkRFChanges() {
	var changed, single, tight []cluster.PartitionID
	for _, m := range p.moves {
		if len(m.To) == len(m.From) {
			continue
		}
		changed = append(changed, m.PartitionID)
		if len(m.To) == 1 {
			single = append(single, m.PartitionID)
		} else if len(m.To) <= strictestMinISR(p.s, p.s.Topic(m.Topic)).Value {
			tight = append(tight, m.PartitionID)
		}
	}
	if len(changed) > 0 {
		p.warn("rf-change", "This changes the RF of "+units.Count(len(changed), "partition")+".", "", partitionNames(changed)...)
	}
	if len(single) > 0 {
		p.warnSingleCopy(partitionNames(single)...)
	}
	if len(tight) > 0 {
		p.warnNoMargin(partitionNames(tight)...)
	}
}
