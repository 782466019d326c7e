package actions

import (
	"fmt"
	"slices"

	"ballast/actions/placement"
	"ballast/cluster"
	"ballast/cluster/units"
)

// movePlanner gathers a plan's moves. It vets each one, and keeps the partitions that are blocked or at risk for the
// checks that follow the operation.
type movePlanner struct {
	planner
	// confirmed holds the moves that the operator has agreed to, while they are checked again.
	confirmed []Move

	moves    []Move // accepted so far; on Redpanda they may only be an estimate
	blocked  [len(obstacles)]blockage
	outage   []cluster.PartitionID // would stop taking writes while they are copied
	unsure   []cluster.PartitionID // might, since their min ISR is unknown
	laggards []cluster.PartitionID // would wait for a kept replica that runs, but is out of sync
}

// blockage gathers the partitions that one obstacle stops, and the brokers at fault.
type blockage struct {
	partitions []cluster.PartitionID
	brokers    []cluster.BrokerID
}

func (p *movePlanner) block(id cluster.PartitionID, why obstacle, broker cluster.BrokerID) {
	if why == alreadyMoving && p.running {
		return
	}
	b := &p.blocked[why]
	b.partitions = append(b.partitions, id)
	if broker != cluster.NoBroker && !slices.Contains(b.brokers, broker) {
		b.brokers = append(b.brokers, broker)
	}
	p.plan.Blocked = append(p.plan.Blocked, Blocked{id, reasonFor(why, broker)})
}

func reasonFor(why obstacle, brokers ...cluster.BrokerID) string {
	if brokers = cluster.Without(brokers, cluster.NoBroker); len(brokers) == 0 {
		return obstacles[why].reason
	}
	return obstacles[why].reason + " (" + brokersNamed(distinct(brokers)...) + ")"
}

// place takes a placement into the plan, checking each of its moves as it would one from a file.
func (p *movePlanner) place(result placement.Result) {
	p.moves = slices.Grow(p.moves, len(result.Changes))
	var disks *diskLedger
	if p.confirmed != nil {
		result.Changes, disks = p.keepConfirmed(result.Changes), p.disks()
	}
	dirsOf := p.placedDirs()
	for _, c := range result.Changes {
		p.proposeIn(c.Topic, c.Partition, c.To, dirsOf(c), disks)
	}
	for _, b := range result.Blocked {
		p.block(b.PartitionID, placementObstacles[b.Reason], b.Broker)
	}
	topics := map[string][]string{}
	var texts []string
	for _, n := range result.Notes {
		if topics[n.Text] == nil {
			texts = append(texts, n.Text)
		}
		topics[n.Text] = append(topics[n.Text], n.Topic)
	}
	for _, text := range texts {
		p.note("placement", sentence(text), topicNames(slices.DeleteFunc(topics[text], func(name string) bool { return name == "" }))...)
	}
}

var placementObstacles = map[placement.Reason]obstacle{
	placement.NoRoom:            noRoom,
	placement.TooFewBrokers:     tooFewBrokers,
	placement.KeepsCordoned:     keepsCordoned,
	placement.KeepsUnregistered: keepsUnregistered,
	placement.AlreadyMoving:     alreadyMoving,
	placement.NoOtherLeader:     noOtherLeader,
}

// propose adds a move to the plan, with the election that settles its leader, unless something blocks it.
func (p *movePlanner) propose(t *cluster.Topic, part *cluster.Partition, to []cluster.BrokerID) {
	p.proposeIn(t, part, to, nil, nil)
}

// proposeIn is propose with directories for some of the replicas. disks is nil where the placement has already seen to
// disk room.
func (p *movePlanner) proposeIn(t *cluster.Topic, part *cluster.Partition, to []cluster.BrokerID, dirs []DirChange, disks *diskLedger) {
	m := Move{PartitionID: t.IDOf(part), TopicUID: t.UID, From: part.Replicas, To: to, Size: part.Size, Dirs: dirs}
	if part.Move != nil {
		p.block(m.PartitionID, alreadyMoving, cluster.NoBroker)
		return
	}
	if why, broker := moveHazard(p.s, t, part, m); why != none {
		p.block(m.PartitionID, why, broker)
		return
	}
	if broker := p.returnsLost(m); broker != cluster.NoBroker {
		p.block(m.PartitionID, lostReplica, broker)
		return
	}
	if m.Lost = dropsLost(p.s, part, m); copies(m) || choosesDirs(m) {
		m.WriteRate = part.WriteRate.Value
	}
	if disks != nil {
		if why, broker := disks.book(&m); why != none {
			p.block(m.PartitionID, why, broker)
			return
		}
	}
	switch outage := blocksWrites(p.s, t, part, to); {
	case !outage.Known:
		p.unsure = append(p.unsure, m.PartitionID)
	case outage.Value:
		p.outage = append(p.outage, m.PartitionID)
	}
	if waitsForKept(p.s, part, to) && shared(to, part.ISR) < shared(to, part.Replicas) {
		p.laggards = append(p.laggards, m.PartitionID)
	}
	p.moves = append(p.moves, m)

	first := to[0]
	unsettled := first != part.Replicas[0] || !slices.Contains(to, part.Leader)
	canLead := !part.Has(first) || part.InSync(first) && part.Leader != cluster.NoBroker
	if unsettled && canLead && first != part.Leader && p.s.Can(cluster.PreferredLeaders) {
		p.plan.Steps.Elections = append(p.plan.Steps.Elections, m.PartitionID)
	}
}

func (p *movePlanner) checkBlocked() {
	for why, b := range p.blocked {
		if len(b.partitions) == 0 {
			continue
		}
		c := Check{Name: obstacles[why].check, Remedy: remedyFor(p.s, obstacle(why)), AtFault: partitionNames(b.partitions)}
		switch obstacle(why) {
		case tooFewBrokers:
			c.AtFault = withReplication(p.s, topicsOf(b.partitions))
			left := len(cluster.Without(usableBrokers(p.s), p.r.Brokers...))
			c.Summary = fmt.Sprintf("%s more brokers than the %d that could take replicas.", counted(len(c.AtFault), "topic", "needs", "need"), left)
			if p.r.Kind == DrainDir {
				c.Summary = fmt.Sprintf("%s a replica on every other broker that could take one.", counted(len(b.partitions), "partition", "has", "have"))
				c.Remedy = "Add a broker or disk space. A failed disk can also be replaced: its broker copies the replicas again after a restart."
			}
			if p.r.Kind == Scale {
				c.Summary = fmt.Sprintf("RF %d needs more brokers than the %d that can take replicas.", p.r.RF, left)
			}
		case belowMinISR:
			c.AtFault = withReplication(p.s, topicsOf(b.partitions))
			c.Summary = units.Count(len(c.AtFault), "topic") + " would have an RF below the min ISR."
		case noRoom:
			c.Summary = fmt.Sprintf("%s no room: %s of %s.", counted(len(b.partitions), "partition", "has", "have"), obstacles[why].reason, units.Percent(p.r.diskLimit()))
			if len(b.brokers) > 0 {
				c.Summary += " " + brokersAre(distinct(b.brokers)...) + " too full."
			}
		default:
			c.Summary = fmt.Sprintf("%s blocked: %s.", counted(len(b.partitions), "partition", "is", "are"), reasonFor(obstacle(why), b.brokers...))
		}
		p.skippable(c)
	}
}

func remedyFor(s *cluster.Snapshot, why obstacle) string {
	if gap := s.Gap(cluster.Leaders); why == leaderUnknown && gap != nil {
		return sentence(gap.Reason)
	}
	return obstacles[why].remedy
}

func (p *movePlanner) checkLaggards() {
	if n := len(p.laggards); n > 0 {
		p.warn("lagging-replica", counted(n, "move", "keeps", "keep")+" a replica that is out of sync, and cannot end until it has caught up.",
			"If it never will, as on a failed disk, move that replica too.", partitionNames(p.laggards)...)
	}
}

// withReplication names topics together with their RF and min ISR.
func withReplication(s *cluster.Snapshot, topics []string) []string {
	names := make([]string, len(topics))
	for i, name := range topics {
		names[i] = describeReplication(s, s.Topic(name))
	}
	return names
}

func describeReplication(s *cluster.Snapshot, t *cluster.Topic) string {
	lowest, highest := t.RFRange()
	text := fmt.Sprintf("%s (RF %d", cluster.Plain(t.Name), lowest)
	if highest != lowest {
		text += fmt.Sprintf("-%d", highest)
	}
	if minISR := strictestMinISR(s, t); minISR.Known {
		text += fmt.Sprintf(", min ISR %d", minISR.Value)
	}
	return text + ")"
}

func (p *movePlanner) checkWriteOutage() {
	const name = "write-outage"
	if len(p.unsure) > 0 {
		topics := topicsOf(p.unsure)
		c := Check{Name: name, Verdict: Warn, AtFault: topicNames(topics),
			Summary: "The min ISR of " + topicsNamed(topics) + " is unknown. If it is above the RF, writes stop during the copy."}
		if gap := p.s.Gap(cluster.Configs); gap != nil {
			c.Risk, c.Remedy = WriteOutage, sentence(gap.Reason)+" To go ahead without knowing, accept the risk (--accept write-outage)."
			p.risk(c)
		} else {
			p.add(c)
		}
	}
	topics := topicsOf(p.outage)
	switch {
	case len(topics) > 0 && p.r.LowerMinISR:
		p.borrowMinISR()
		checkEligible(&p.planner, p.plan.Steps.Borrowed)
		p.warn(name, "The min ISR of "+topicsNamed(topics)+" is lowered during the copy, so that writes go on, and then put back.", "", withReplication(p.s, topics)...)
	case len(topics) > 0:
		p.risk(Check{Name: name, Risk: WriteOutage, Offers: []Offer{OfferLowerMinISR}, AtFault: withReplication(p.s, topics),
			Summary: units.Count(len(p.outage), "partition") + " would refuse acks=all writes during the copy: Kafka counts a new replica towards the min ISR before it is in sync.",
			Remedy:  "Lower the min ISR for the length of the copy (--lower-min-isr), or accept the outage (--accept write-outage)."})
	case len(p.unsure) == 0 && p.s.Can(cluster.ISRReplication) && slices.ContainsFunc(p.moves, copies):
		p.pass(name, "No copy takes a partition under its min ISR.")
	}
}

func copies(m Move) bool { return shared(m.To, m.From) < len(m.To) }

// borrowMinISR lowers each topic's minimum no further than its smallest ISR needs.
func (p *movePlanner) borrowMinISR() {
	smallest := map[string]int{}
	for _, id := range p.outage {
		_, part := p.s.Partition(id)
		if n, seen := smallest[id.Topic]; !seen || len(part.ISR) < n {
			smallest[id.Topic] = len(part.ISR)
		}
	}
	for _, topic := range topicsOf(p.outage) {
		p.plan.Steps.Borrowed = append(p.plan.Steps.Borrowed, MinISRChange(topic, smallest[topic]))
	}
}

// assign proposes replicas that no placement has vetted.
func (p *movePlanner) assign(t *cluster.Topic, part *cluster.Partition, to []cluster.BrokerID, disks *diskLedger) {
	p.assignIn(t, part, to, nil, disks)
}

// assignIn is assign with directories for some of the replicas.
func (p *movePlanner) assignIn(t *cluster.Topic, part *cluster.Partition, to []cluster.BrokerID, dirs []DirChange, disks *diskLedger) {
	dead := slices.IndexFunc(to, func(id cluster.BrokerID) bool { return !p.s.Alive(id) })
	switch {
	case !p.s.Can(cluster.ReassigningRF) && len(to) != part.RF():
		p.block(t.IDOf(part), changesRF, cluster.NoBroker)
	case p.s.Can(cluster.ServerPlacement) && dead >= 0 && part.Has(to[dead]): // it takes only lists of live brokers
		p.block(t.IDOf(part), keepsDead, to[dead])
	case p.r.Kind == Apply && len(to) != part.RF() && len(to) < strictestMinISR(p.s, t).Value:
		p.block(t.IDOf(part), belowMinISR, cluster.NoBroker)
	default:
		p.proposeIn(t, part, to, dirs, disks)
	}
}
