package actions

import (
	"errors"
	"fmt"
	"slices"

	"ballast/actions/placement"
	"ballast/cluster"
)

func (r Request) validateRelocate() error {
	switch {
	case len(r.Select.named()) == 0 || r.Select.sweeps():
		return errors.New("name the topics or partitions to move, as in orders or orders:3")
	case len(r.To) > 0 == (len(r.Brokers) > 0):
		return errors.New("name either the brokers to move them to, or the brokers to take them off")
	case len(r.To) > 0 && slices.Min(r.To) < 0:
		return fmt.Errorf("%d is not a broker id: ids start at 0", slices.Min(r.To))
	case len(distinct(r.To)) < len(r.To):
		return fmt.Errorf("a broker is named twice: %s", cluster.JoinIDs(r.To))
	}
	return nil
}

// planRelocate puts chosen partitions on some brokers, or takes them off some. Each keeps its RF.
func planRelocate(p *movePlanner) {
	sel, to := p.r.Select, p.r.To
	p.plan.Title = "Move " + sel.inWords() + " off " + brokersNamed(p.r.Brokers...)
	if len(to) > 0 {
		p.plan.Title = "Move " + sel.inWords() + " to " + brokersNamed(to...)
	}
	if !p.require(cluster.Reassigning) {
		return
	}
	if topics, brokers := p.requireTopics(sel.Topics, sel.Partitions), p.requireBrokers(slices.Concat(to, p.r.Brokers)); !topics || !brokers {
		return
	}
	chosen := map[*cluster.Partition]bool{}
	p.eachSelected(func(_ *cluster.Topic, part *cluster.Partition) { chosen[part] = true })
	if len(to) > 0 && !checkDestination(&p.planner) {
		return
	}
	if t, part := onlyPartition(&p.planner); part != nil && part.RF() == len(to) {
		putInOrder(p, t, part)
	} else {
		if len(to) > 0 {
			p.r.Brokers = brokersWhere(p.s, func(b *cluster.Broker) bool { return !slices.Contains(to, b.ID) })
		}
		p.place(placement.DrainPartitions(p.s, p.rules(), p.r.Brokers, func(part *cluster.Partition) bool { return chosen[part] }))
	}
	if len(p.moves)+len(p.plan.Blocked) == 0 {
		p.note("nothing-to-do", "Those replicas are where they should be already, or are moving there.")
	}
}

// inWords names a few partitions or topics for a title.
func (sel Selection) inWords() string {
	if len(sel.Topics) == 0 && len(sel.Partitions) == 1 {
		return cluster.Plain(sel.Partitions[0].String())
	}
	if len(sel.Partitions) == 0 {
		return topicsNamed(sel.named())
	}
	return "partitions of " + topicsNamed(sel.named())
}

// onlyPartition returns the partition of a request that names just one.
func onlyPartition(p *planner) (*cluster.Topic, *cluster.Partition) {
	if sel := p.r.Select; len(sel.Topics) == 0 && len(sel.Partitions) == 1 {
		return p.s.Partition(sel.Partitions[0])
	}
	return nil, nil
}

// putInOrder gives a partition exactly the named brokers, with the first as its preferred leader.
func putInOrder(p *movePlanner, t *cluster.Topic, part *cluster.Partition) {
	if to := p.r.To; !slices.Equal(part.Target(), to) && (p.s.Can(cluster.PreferredLeaders) || !sameSet(part.Target(), to)) {
		p.assign(t, part, to, p.disks())
	}
}

// checkDestination refuses brokers that are too few for the RF, or that lack a replica and cannot take one.
func checkDestination(p *planner) bool {
	var short []string
	var takers []cluster.BrokerID
	p.eachSelected(func(t *cluster.Topic, part *cluster.Partition) {
		if part.RF() > len(p.r.To) {
			short = append(short, t.Name)
		}
		if shared(part.Target(), p.r.To) < part.RF() {
			takers = distinct(slices.Concat(takers, cluster.Without(p.r.To, part.Replicas...)))
		}
	})
	if short = distinct(short); len(short) > 0 {
		p.refuse("enough-brokers", fmt.Sprintf("The RF of %s is higher than the number of brokers named, and a move keeps the RF.", topicsNamed(short)),
			"Name a broker for each replica. To replace only one replica, take the partition off that broker (--off).", withReplication(p.s, short)...)
	}
	return p.requireUsable(takers) && len(short) == 0
}

func planNativeRelocate(p *movePlanner) {
	planRelocate(p)
	nameDisabled(p)
	noteBalancer(p)
}
