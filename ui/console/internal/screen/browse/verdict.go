package browse

import (
	"fmt"
	"slices"
	"strings"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/show"
	"ballast/ui/console/internal/xslices"
)

// diagnosis is what the Overview makes of one poll: whether anything is wrong, what causes it, and what to do next.
type diagnosis struct {
	*screen.Cluster
	down, silent, failedDisk, lagging []cluster.BrokerID
	throttle                          string // a sentence about the throttle that holds back a lagging replica, or ""
}

func diagnose(c *screen.Cluster, throttle string) diagnosis {
	return diagnosis{
		Cluster: c, throttle: throttle, down: downBrokers(c), silent: silentBrokers(c),
		failedDisk: c.BrokersThat(func(b *cluster.Broker, _ cluster.Load) bool { return b.Alive && b.OfflineDirs > 0 }),
		lagging: c.BrokersThat(func(b *cluster.Broker, load cluster.Load) bool {
			return load.OutOfSync > 0 && b.OfflineDirs == 0 && c.Snapshot.Serves(b.ID)
		}),
	}
}

func downBrokers(c *screen.Cluster) []cluster.BrokerID {
	return c.BrokersThat(func(b *cluster.Broker, load cluster.Load) bool {
		return !b.Alive && !b.Retired(load) && !c.Snapshot.IsRestarting(b.ID)
	})
}

func silentBrokers(c *screen.Cluster) []cluster.BrokerID {
	return c.BrokersThat(func(b *cluster.Broker, _ cluster.Load) bool {
		return b.Alive && b.Unreachable != "" && !c.Snapshot.IsRestarting(b.ID)
	})
}

// deadVoters is empty where every broker votes, for such a voter is already named as a broker.
func deadVoters(s *cluster.Snapshot) []cluster.BrokerID {
	if s.Can(cluster.BrokerQuorum) {
		return nil
	}
	return cluster.Without(s.VotersDown(), s.Restarting...)
}

func (d diagnosis) draw(findings []actions.Finding, width int) []draw.Line {
	role, word, meaning := d.headline()
	if d.Stale(d.Now()) {
		role, word = draw.Muted, word+", as last seen"
	}
	lead := show.Sign(role, word)
	if !d.Health.Healthy.Known {
		lead = show.Doubt(role, word)
	}
	lines := draw.Hang(draw.Cat(lead, draw.Space(2)), draw.Text.Of(meaning), width)
	return append(lines, draw.Indent(draw.Facts(width-2,
		draw.Fact{Label: "Cause", Value: draw.Text.Of(strings.Join(d.causes(), " "))},
		draw.Fact{Label: "Since", Value: d.since()},
		affected(d.Cluster, width),
		draw.Fact{Label: "Ends", Value: d.ends()},
		draw.Fact{Label: "Next", Value: d.nextStep()},
		draw.Fact{Label: "Risk", Value: risks(d.Cluster, findings)},
	), 2)...)
}

func (d diagnosis) headline() (role draw.Role, word, meaning string) {
	counts, found := d.Health.Partitions, d.Health.Found
	fewerCopies := found.Has(cluster.UnderReplicated) || len(d.down) > 0
	switch {
	case found.Has(cluster.Offline):
		return draw.Danger, "Outage", somePartitions(counts.Offline) + " cannot be read or written."
	case found.Has(cluster.UnderMinISR):
		return draw.Danger, "Writes fail", somePartitions(counts.UnderMinISR) + " cannot take acks=all writes."
	case d.Health.Controller == cluster.Known(cluster.NoBroker):
		return draw.Danger, "No controller", "No leader can be elected and no move can end."
	case len(d.Snapshot.Server.Faults) > 0:
		return draw.Danger, "Unhealthy", "The server itself reports a fault."
	case d.onlyRestarting() && len(d.Health.Doubts) == 0:
		return draw.Accent, "Restarting", "A rolling restart is under way. Reads and writes work."
	case fewerCopies && len(d.Health.Doubts) == 0:
		return draw.Warning, "Degraded", "Reads and writes work, with fewer copies than there should be."
	case fewerCopies:
		return draw.Warning, "Degraded", "There are fewer copies than there should be."
	case d.Health.Healthy == cluster.Known(false):
		return draw.Warning, "Degraded", "No harm to a partition was found, but a part of the cluster has failed."
	case !d.Health.Healthy.Known:
		return draw.Warning, "Health unknown", "No fault was found, but not everything can be seen."
	}
	inventory := units.Count(d.Health.Brokers.Alive, "broker") + " · " + units.Count(len(d.Snapshot.Topics), "topic") + " · " + units.Count(counts.Total, "partition")
	if controller := d.Snapshot.Controller; controller.Known {
		inventory += " · controller " + controller.Value.String()
	}
	if status := d.Snapshot.Server.Balancer.Status; status != "" {
		inventory += " · balancer " + strings.ReplaceAll(string(status), "_", " ")
	}
	return draw.OK, "Healthy", inventory
}

func (d diagnosis) since() draw.Line {
	switch at := show.Clock(d.UnhealthySince, d.Now()); {
	case d.UnhealthySince.IsZero():
		return nil
	case d.SeenHealthy:
		return show.Prose("It became unhealthy at %s, %s ago.", at, d.Age(d.UnhealthySince))
	default:
		return show.Prose("It was unhealthy already at %s, when ballast first saw it.", at)
	}
}

func somePartitions(count cluster.Maybe[int]) string {
	if !count.Known {
		return "Some partitions"
	}
	return units.Count(count.Value, "partition")
}

// causes is a sentence for each thing that is wrong or cannot be seen, the gravest first.
func (d diagnosis) causes() []string {
	if d.Health.Healthy.Value {
		return nil
	}
	s, causes := d.Snapshot, d.outages()
	when := func(ids []cluster.BrokerID, condition string) {
		if len(ids) > 0 {
			causes = append(causes, show.BrokersAre(ids)+" "+condition+".")
		}
	}
	if nodes := restartingNodes(s); len(nodes) > 0 {
		causes = append(causes, show.Are("Node", nodes)+" restarting.")
	}
	if voters := deadVoters(s); len(voters) > 0 {
		causes = append(causes, show.Are("Controller", voters)+" down or behind.")
	}
	const mostNamed = 2
	for _, id := range d.failedDisk[:min(mostNamed, len(d.failedDisk))] {
		causes = append(causes, fmt.Sprintf("Broker %d has %s.", id, s.FailedDirsInWords(s.Broker(id))))
	}
	when(d.failedDisk[min(mostNamed, len(d.failedDisk)):], "also missing a log directory")
	when(s.Server.InRecoveryMode, "in recovery mode")
	causes = append(causes, xslices.Map(s.Server.Faults, func(fault string) string { return show.Sentence(show.Capital(fault)) })...)
	when(d.silent, "listed as running, but not answering")
	if s.Gap(cluster.Leaders) != nil {
		causes = append(causes, "The leaders of some partitions are unknown.")
	}
	if controllerUnknown(d.Cluster) {
		causes = append(causes, "The controller is unknown.")
	}
	if when(d.lagging, "up, with replicas out of sync"); d.throttle != "" {
		causes = append(causes, d.throttle)
	}
	return causes
}

func controllerUnknown(c *screen.Cluster) bool {
	return slices.Contains(c.Health.Unknown, "controller")
}

// outages names the brokers that are down, and a whole rack as such.
func (d diagnosis) outages() (sentences []string) {
	down := d.down
	for _, rack := range rackRows(d.Reading) {
		if rack.Name != "" && rack.Alive == 0 && rack.down > 1 {
			sentences = append(sentences, fmt.Sprintf("All of rack %s is down: %s.", rack.Name, show.Brokers(rack.Brokers)))
			down = cluster.Without(down, rack.Brokers...)
		}
	}
	if len(down) == 0 {
		return sentences
	}
	words := show.BrokersAre(down) + " down"
	if b := d.Snapshot.Broker(down[0]); len(down) == 1 && b.Rack != "" {
		words += ", in rack " + b.Rack
	}
	return append(sentences, words+".")
}
