package cluster

import (
	"slices"
	"strings"

	"ballast/cluster/units"
)

// StopVerdict sums up what stopping a broker or a rack would do. The counts are those of Newly.
type StopVerdict struct {
	Safe            Maybe[bool] `json:"safe"`
	Quorum          Maybe[bool] `json:"quorum"`
	Offline         int         `json:"offline"`
	UnderMinISR     int         `json:"under_min_isr"`
	AtMinISR        int         `json:"at_min_isr"`
	UnderReplicated int         `json:"under_replicated"`
	Weakened        int         `json:"weakened"` // see Outlook.Weakened

	noController bool   // there is none even now
	doubt        string // why Safe is unknown
}

// String is the worst of it, short enough for a table's cell.
func (v StopVerdict) String() string {
	switch {
	case v.Offline > 0:
		return units.Number(v.Offline) + " offline"
	case v.UnderMinISR > 0:
		return units.Number(v.UnderMinISR) + " under min ISR"
	case v.Weakened > 0:
		return units.Number(v.Weakened) + " hurt further"
	case v.noController:
		return "no controller"
	case v.Quorum == Known(false):
		return "no quorum"
	case !v.Safe.Known:
		return units.Unknown
	}
	return "safe"
}

// StopVerdicts holds the verdict on stopping each broker alone, and each rack alone.
type StopVerdicts struct {
	Brokers map[BrokerID]StopVerdict
	Racks   map[string]StopVerdict
}

// stopTally counts what a stop does to partitions.
type stopTally struct {
	StopVerdict
	unsure    bool // a partition might stop taking writes
	endsShort bool // an open move would end under min ISR
	// leansOn holds the silent brokers without which a partition would stop taking writes.
	leansOn []BrokerID
}

func (c *stopTally) add(f fate) {
	for i, n := range [...]*int{&c.Offline, &c.UnderMinISR, &c.AtMinISR, &c.UnderReplicated} {
		if f.newly.Has(States[i]) {
			*n++
		}
	}
	if f.weakened {
		c.Weakened++
	}
	c.unsure, c.endsShort = c.unsure || f.unsure, c.endsShort || f.endsShort
	if len(f.leansOn) > 0 {
		c.leansOn = append(c.leansOn, Without(f.leansOn, c.leansOn...)...)
	}
}

func (j stopJudge) verdict(tally stopTally, stop []BrokerID) StopVerdict {
	s, v := j.s, tally.StopVerdict
	v.Quorum, v.noController = s.quorumWithout(stop), s.Controller == Known(NoBroker)
	if silent := Without(j.silent, stop...); v.Quorum.Value && len(silent) > 0 && !s.quorumWithout(slices.Concat(stop, silent)).Value {
		v.Quorum, tally.leansOn = Maybe[bool]{}, append(tally.leansOn, silent...)
	}
	switch {
	case v.Offline+v.UnderMinISR+v.Weakened > 0 || v.Quorum == Known(false):
		v.Safe = Known(false)
	case len(stop) == 0 || slices.ContainsFunc(stop, func(id BrokerID) bool { return s.Broker(id) == nil && !s.IsVoter(id) }):
		v.doubt = "the cluster has no such broker"
	case len(tally.leansOn) > 0:
		v.doubt = "it depends on broker " + slices.Min(tally.leansOn).String() + ", which does not answer"
	case tally.endsShort:
		v.doubt = "if an open move ends meanwhile, its partition falls under min ISR"
	case tally.unsure && s.Gap(Leaders) != nil:
		v.doubt = "the leader of some partitions is unknown"
	case tally.unsure:
		v.doubt = "the min ISR or the ISR of some partitions is unknown"
	case slices.ContainsFunc(stop, s.mayHide):
		v.doubt = "this user cannot see every topic that would be affected"
	case !v.Quorum.Known:
		v.doubt = "the controller quorum could not be read"
	default:
		v.Safe = Known(true)
	}
	return v
}

// sentence words the verdict, and then the harm that the operator has accepted.
func (v StopVerdict) sentence(accepted StopVerdict) string {
	harms, excluded := v.harms(), accepted.harms()
	if v.noController {
		harms = append(harms, "the cluster has no controller to choose new leaders")
	} else if v.Quorum == Known(false) {
		harms = append(harms, "the controllers would have no quorum")
	}
	atMinimum, behind := v.AtMinISR, v.UnderReplicated
	if len(excluded) == 0 {
		atMinimum, behind = atMinimum+accepted.AtMinISR, behind+accepted.UnderReplicated
	}
	warnings := slices.Concat(would(atMinimum, "be at min ISR"), would(behind, "be under-replicated"))
	var text string
	switch {
	case len(harms) > 0:
		text = "Not safe: " + strings.Join(harms, ", and ") + "."
	case !v.Safe.Known:
		text = "Not known to be safe: " + v.doubt + "."
	case len(excluded) > 0:
		text = "Safe for the topics that are not excluded."
	case len(warnings) > 0:
		text = "Safe: reads and writes go on, though " + strings.Join(warnings, " and ") + "."
	default:
		text = "Safe: no partition would be worse off."
	}
	if len(excluded) > 0 {
		text += " In the excluded topics, " + strings.Join(excluded, ", and ") + "."
	}
	return text
}

func (v StopVerdict) harms() []string {
	harms := slices.Concat(would(v.Offline, "go offline"), would(v.UnderMinISR, "fall under min ISR"))
	if v.Weakened > 0 {
		harms = append(harms, units.Count(v.Weakened, "partition")+" already offline or under min ISR would lose another running replica")
	}
	return harms
}

func would(partitions int, fate string) []string {
	if partitions == 0 {
		return nil
	}
	return []string{units.Count(partitions, "partition") + " would " + fate}
}

// mayHide reports a running broker that holds topics which this user cannot see, or cannot say while others do.
func (s *Snapshot) mayHide(id BrokerID) bool {
	hides := func(b Broker) bool { return b.Stored.Value.Unseen > 0 }
	b := s.Broker(id)
	return b != nil && b.Alive && (hides(*b) || !b.Stored.Known && slices.ContainsFunc(s.Brokers, hides))
}

// stopGroup is brokers that stop together.
type stopGroup struct {
	stopTally
	brokers []BrokerID
	last    *Partition // the latest one counted, so that two replicas in a rack count it once
}

// StopVerdicts gives the verdict of WhatIf for every broker and every rack, in one pass over the partitions.
func (s *Snapshot) StopVerdicts() StopVerdicts {
	groups := make(map[BrokerID][2]*stopGroup, len(s.Brokers)) // the broker alone, and its rack
	racks := map[string]*stopGroup{}
	for i := range s.Brokers {
		b := &s.Brokers[i]
		if racks[b.Rack] == nil {
			racks[b.Rack] = &stopGroup{brokers: s.RackBrokers(b.Rack)}
		}
		groups[b.ID] = [2]*stopGroup{{brokers: []BrokerID{b.ID}}, racks[b.Rack]}
	}
	var lost, buffer []BrokerID
	judge := stopJudge{s: s, silent: s.silent()}
	for t, p := range s.Partitions() {
		is, unknown := s.State(t, p)
		for _, id := range p.Replicas {
			for _, g := range groups[id] {
				if g == nil || g.last == p {
					continue
				}
				g.last = p
				lost = lost[:0]
				for _, replica := range p.Replicas {
					if _, in := slices.BinarySearch(g.brokers, replica); in {
						lost = append(lost, replica)
					}
				}
				after := judge.stopReplicas(t, p, lost, buffer)
				g.add(judge.fate(t, p, &after, is, unknown, lost))
				buffer = after.ISR
			}
		}
	}
	v := StopVerdicts{Brokers: make(map[BrokerID]StopVerdict, len(groups)), Racks: make(map[string]StopVerdict, len(racks))}
	for id, g := range groups {
		v.Brokers[id] = judge.verdict(g[0].stopTally, g[0].brokers)
	}
	for name, g := range racks {
		v.Racks[name] = judge.verdict(g.stopTally, g.brokers)
	}
	return v
}
