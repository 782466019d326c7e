package actions

import (
	"cmp"
	"slices"

	"ballast/cluster"
)

const balancingMode = "partition_autobalancing_mode"

func planNativeRebalance(p *movePlanner) {
	p.plan.Title = "Rebalance"
	balancer := p.s.Server.Balancer
	switch {
	case p.r.Disks:
		refuseOneDir(&p.planner, "Leave --disks out, to even out the brokers.")
	case p.r.LeadersOnly:
		p.refuse("supported", "Redpanda balances leaders by itself all the time, so there is nothing to start.", "See its setting enable_leader_balancer.")
	case len(p.r.Brokers) > 0 || p.r.MaxMove.Known:
		p.refuse("supported", "Redpanda's balancer takes neither a target nor a limit.", "Leave --onto and --max-move out.")
	case p.r.Tolerance.Known || p.r.Select.Match != "" || p.r.Select.Exclude != "":
		p.refuse("supported", "Redpanda's balancer takes neither a tolerance nor a choice of topics.", "Leave --tolerance, --match and --exclude out.")
	case !p.require(cluster.AdminAPI):
	case balancer.Mode == "off":
		p.refuse("balancer", "Redpanda's balancer is off, and would do nothing.", "Set "+balancingMode+" to node_add.")
	default:
		p.plan.Steps.Native.Rebalance, p.plan.Preview.Estimate = true, true
		p.note("balancer", "Redpanda's balancer evens out the counts of replicas, whatever their sizes. It can be cancelled only by turning it off.")
		noteEstimate(&p.planner)
		checkRecoveryMode(&p.planner)
		if down := brokersWhere(p.s, func(b *cluster.Broker) bool { return !b.Alive }); len(down) > 0 {
			p.refuse("broker-down", brokersAre(down...)+" down, and Redpanda cannot finish a rebalance until every broker is running.", "Start or decommission "+agree(len(down), "it", "them")+" first.", brokerNames(down)...)
		}
		estimateRebalance(p)
	}
}

// estimateRebalance moves replicas from the brokers that have the most for each core to those that have the fewest,
// which is what the server aims at. Which partitions it picks is left to chance.
func estimateRebalance(p *movePlanner) {
	usable, counts := usableBrokers(p.s), map[cluster.BrokerID]int{}
	for id, load := range p.s.Loads() {
		counts[id] = load.Replicas
	}
	perCore := func(id cluster.BrokerID, more int) float64 {
		return float64(counts[id]+more) / float64(max(1, p.s.Broker(id).Cores.Value))
	}
	byLoad := func(a, b cluster.BrokerID) int { return cmp.Compare(perCore(a, 0), perCore(b, 0)) }
	for t, part := range p.s.Partitions() {
		if part.Move != nil || part.Leader == cluster.NoBroker || shared(part.Replicas, usable) < max(1, len(part.Replicas)) {
			continue
		}
		from := slices.MaxFunc(part.Replicas, byLoad)
		kept := cluster.Without(part.Replicas, from)
		targets := slices.DeleteFunc(cluster.Without(usable, part.Replicas...), func(id cluster.BrokerID) bool {
			rack := p.s.Broker(id).Rack
			crowds := slices.ContainsFunc(kept, func(other cluster.BrokerID) bool { return p.s.Broker(other).Rack == rack })
			return p.s.RackAware.Value && crowds && rack != p.s.Broker(from).Rack
		})
		if len(targets) == 0 {
			continue
		}
		if to := slices.MinFunc(targets, byLoad); perCore(to, 1) < perCore(from, 0) {
			p.propose(t, part, append(kept, to))
			counts[from], counts[to] = counts[from]-1, counts[to]+1
		}
	}
}
