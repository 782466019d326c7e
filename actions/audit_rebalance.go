package actions

import (
	"slices"

	"ballast/actions/placement"
	"ballast/cluster"
)

// An imbalance is a finding that a rebalance may mend. The audit tries the rebalance on paper, and offers it only for
// what it does mend.
type imbalance struct {
	find           func(*auditor) []culprit
	word           func(culprits int) Finding
	tries          []Request // the cheapest first
	fix, otherwise string
}

// A culprit is a partition or a broker that a finding names.
type culprit struct {
	name, measure string // together they identify it
	figure        string
	dangerous     bool
}

// rebalances lists a plain rebalance, and then one that also fills the empty brokers.
func (a *auditor) rebalances() []Request {
	tries := []Request{{Kind: Rebalance}}
	if empty := emptyBrokers(a.s, a.loads); len(empty) > 0 {
		tries = append(tries, Request{Kind: Rebalance, Brokers: empty})
	}
	return tries
}

func (a *auditor) addImbalance(im imbalance) {
	found := im.find(a)
	var mended []culprit
	var fix *Request
	left := found
	for _, try := range im.tries {
		if len(left) == 0 || a.quick || a.s.Can(cluster.ServerPlacement) || !a.s.Can(cluster.Reassigning) {
			break
		}
		if gone, stay, others := partition(found, im.find(a.after(try))); !others && len(gone) > len(mended) {
			mended, left, fix = gone, stay, &try
		}
	}
	a.addCulprits(im, mended, im.fix, fix)
	a.addCulprits(im, left, im.otherwise, nil)
}

// partition splits culprits by whether they are still found later, and reports whether others are found then.
func partition(found, later []culprit) (gone, stay []culprit, others bool) {
	remain := make(map[[2]string]bool, len(later))
	for _, c := range later {
		remain[[2]string{c.name, c.measure}] = true
	}
	for _, c := range found {
		if remain[[2]string{c.name, c.measure}] {
			stay = append(stay, c)
		} else {
			gone = append(gone, c)
		}
	}
	return gone, stay, len(later) > len(stay)
}

func (a *auditor) addCulprits(im imbalance, culprits []culprit, fix string, request *Request) {
	if len(culprits) == 0 {
		return
	}
	f := im.word(len(culprits))
	f.Fix = fix
	for _, c := range culprits {
		if c.figure != "" {
			c.name += " (" + c.figure + ")"
		}
		if f.AtFault = append(f.AtFault, c.name); c.dangerous {
			f.Severity = Danger
		}
	}
	if request != nil {
		request.LowerMinISR = a.after(*request).blocksWrites
	}
	a.add(f, request)
}

// after is the audit's view of the cluster once a rebalance has ended.
func (a *auditor) after(r Request) *auditor {
	key := Request{Kind: Rebalance, Brokers: r.Brokers, LeadersOnly: r.LeadersOnly}.CommandLine()
	if known := a.rebalanced[key]; known != nil {
		return known
	}
	rules := (&planner{h: a.h, r: Request{Pace: DefaultPace()}}).rules()
	s, outage := a.s.Clone(), false
	for _, c := range placement.Rebalance(a.s, rules, placement.Goal{Onto: r.Brokers, LeadersOnly: r.LeadersOnly}).Changes {
		outage = outage || blocksWrites(a.s, c.Topic, c.Partition, c.To).Value
		_, p := s.Partition(c.Topic.IDOf(c.Partition))
		for _, id := range slices.Concat(p.Replicas, cluster.Without(c.To, p.Replicas...)) {
			switch free := &s.Broker(id).DiskFree; {
			case !free.Known:
			case !p.Has(id):
				free.Value -= p.Size.Value
			case !slices.Contains(c.To, id):
				free.Value += p.Size.Value
			}
		}
		if c.To[0] != p.Replicas[0] || !slices.Contains(c.To, p.Leader) {
			p.Leader = c.To[0]
		}
		p.Replicas, p.ISR = c.To, c.To
	}
	for t, p := range s.Partitions() {
		if misled(s, t, p) {
			p.Leader = p.Replicas[0]
		}
	}
	a.rebalanced[key] = newAuditor(s, a.h)
	a.rebalanced[key].blocksWrites = outage
	return a.rebalanced[key]
}
