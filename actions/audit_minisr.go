package actions

import (
	"fmt"
	"slices"

	"ballast/cluster"
)

func (a *auditor) minISR() {
	a.lonelyAcks()
	a.noMargin()
	a.needlessOverrides()
	if lowest, highest := defaultMinISRRange(a.s); lowest != highest {
		f := Finding{Name: "min-isr-differs", Severity: Warning, Summary: fmt.Sprintf("The brokers' own min ISR ranges from %d to %d.", lowest.Value, highest.Value),
			Consequence: "If a topic sets no min ISR, the min ISR of its partitions can change whenever their leader changes.", Fix: "Give every broker the same min.insync.replicas."}
		for _, b := range a.s.Brokers {
			if b.MinISR.Known {
				f.AtFault = append(f.AtFault, fmt.Sprintf("broker %d (%d)", b.ID, b.MinISR.Value))
			}
		}
		a.add(f)
	}
}

// defaultMinISRRange is the lowest and highest min ISR that a topic can inherit.
func defaultMinISRRange(s *cluster.Snapshot) (lowest, highest cluster.Maybe[int]) {
	return s.MinISRRange(&cluster.Topic{MinISR: s.DefaultMinISR, MinISRSource: cluster.FromDefault})
}

// inherits reports whether a topic that sets no min ISR has this one, whoever leads.
func (a *auditor) inherits(minISR int) bool {
	lowest, highest := defaultMinISRRange(a.s)
	return lowest == highest && lowest == cluster.Known(minISR)
}

// minISROf gives a topic this min ISR, by inheritance where that comes to the same.
func (a *auditor) minISROf(t *cluster.Topic, minISR int) cluster.SettingChange {
	if a.inherits(minISR) && t.MinISRSource == cluster.FromTopic {
		minISR = 0
	}
	return MinISRChange(t.Name, minISR)
}

// addMinISRFinding lists a finding whose fix changes the min ISR. Topics that have an ELR, which that would clear,
// are listed apart and with no such fix. So are those whose RF is changing, since a cancel would undo that.
func (a *auditor) addMinISRFinding(topics []*cluster.Topic, word func([]*cluster.Topic) (Finding, []*Request)) {
	var free, stranded, scaling []*cluster.Topic
	for _, t := range topics {
		switch {
		case len(a.s.DependsOnELR(t)) > 0 || len(withELR(t)) > 0:
			stranded = append(stranded, t)
		case isScaling(t):
			scaling = append(scaling, t)
		default:
			free = append(free, t)
		}
	}
	if len(free) > 0 {
		f, fix := word(free)
		a.add(f, fix...)
	}
	if len(stranded) > 0 {
		f, _ := word(stranded)
		f.Fix = "First bring the missing replicas back. Changing the min ISR now would make Kafka forget which of them may lead."
		a.add(f)
	}
	if len(scaling) > 0 {
		f, _ := word(scaling)
		f.Fix = "The RF is being changed. Wait until that has finished, and then look again."
		a.add(f)
	}
}

func isScaling(t *cluster.Topic) bool {
	for i := range t.Partitions {
		if m := t.Partitions[i].Move; m != nil && len(m.Adding) != len(m.Removing) {
			return true
		}
	}
	return false
}

func (a *auditor) lonelyAcks() {
	const consequence = "While followers lag, an acks=all write is stored on only one broker, and is lost if that broker is lost."
	weak := func(t *cluster.Topic) bool {
		lowest, _ := a.s.MinISRRange(t)
		return lowest == cluster.Known(1) && t.Name != cluster.JournalTopic // its lock must work on one broker
	}
	toTwo := func(t *cluster.Topic) cluster.SettingChange { return a.minISROf(t, 2) }
	a.addMinISRFinding(a.topicsWhere(func(t *cluster.Topic, lowest, _ int) bool { return weak(t) && lowest >= fewestCopies }),
		func(topics []*cluster.Topic) (Finding, []*Request) {
			return Finding{Name: "min-isr-1", Severity: Warning, AtFault: a.describe(topics), Summary: counted(len(topics), "topic", "has", "have") + " min ISR 1.",
				Consequence: consequence, Fix: "Set the min ISR to 2."}, []*Request{configuring(topics, toTwo)}
		})
	pairs := a.topicsWhere(func(t *cluster.Topic, lowest, _ int) bool { return weak(t) && lowest == 2 })
	a.byRaisedRF(pairs, func(*cluster.Topic) int { return fewestCopies }, func(group []*cluster.Topic, raise *Request) {
		a.addMinISRFinding(group, func(topics []*cluster.Topic) (Finding, []*Request) {
			f := Finding{Name: "min-isr-1", Severity: Warning, AtFault: a.describe(topics), Summary: counted(len(topics), "topic", "has", "have") + " min ISR 1 with RF 2.",
				Consequence: consequence, Fix: a.raiseFix(topics, raise) + " Then set the min ISR to 2."}
			if raise == nil {
				return f, nil
			}
			return f, []*Request{raising(a.s, topics, raise.RF), configuring(topics, toTwo)}
		})
	})
}

// noMargin finds a min ISR at or above the RF. From RF 3 the minimum should come down; below, the RF should go up.
func (a *auditor) noMargin() {
	word := func(topics []*cluster.Topic, fix string) Finding {
		f := Finding{Name: "min-isr-at-rf", Severity: Warning, AtFault: a.describe(topics), Fix: fix,
			Summary:     counted(len(topics), "topic", "has", "have") + " a min ISR at or above the RF.",
			Consequence: "acks=all writes stop whenever one replica is out of sync, as during any restart."}
		if slices.ContainsFunc(topics, func(t *cluster.Topic) bool { lowest, _ := t.RFRange(); return strictestMinISR(a.s, t).Value > lowest }) {
			f.Severity = Danger
		}
		return f
	}
	tooHigh := a.topicsWhere(func(t *cluster.Topic, lowest, _ int) bool {
		return strictestMinISR(a.s, t).Value >= max(fewestCopies, lowest)
	})
	a.addMinISRFinding(tooHigh, func(topics []*cluster.Topic) (Finding, []*Request) {
		return word(topics, "Set the min ISR to one below the RF."), []*Request{configuring(topics, func(t *cluster.Topic) cluster.SettingChange {
			lowest, _ := t.RFRange()
			return a.minISROf(t, max(1, lowest-1))
		})}
	})
	tooFew := a.topicsWhere(func(t *cluster.Topic, lowest, _ int) bool { return strictestMinISR(a.s, t).Value == 2 && lowest <= 2 })
	a.byRaisedRF(tooFew, func(*cluster.Topic) int { return fewestCopies }, func(topics []*cluster.Topic, raise *Request) {
		a.add(word(topics, a.raiseFix(topics, raise)), raise)
	})
}

func (a *auditor) needlessOverrides() {
	needless := a.topicsWhere(func(t *cluster.Topic, lowest, _ int) bool {
		// Where another finding sets a new value, inheriting would undo that fix.
		replaced := t.MinISR.Value == 1 && lowest >= 2 || t.MinISR.Value >= max(fewestCopies, lowest)
		return t.MinISRSource == cluster.FromTopic && t.MinISR.Known && a.inherits(t.MinISR.Value) && !t.Internal && !replaced
	})
	a.addMinISRFinding(needless, func(topics []*cluster.Topic) (Finding, []*Request) {
		return Finding{Name: "min-isr-override", Severity: Info, AtFault: a.describe(topics),
				Summary:     counted(len(topics), "topic", "sets", "set") + " the min ISR that the cluster would give anyway.",
				Consequence: "A later change of the cluster's default would not apply to " + agree(len(topics), "it.", "them."), Fix: "Inherit the min ISR."},
			[]*Request{configuring(topics, func(t *cluster.Topic) cluster.SettingChange { return MinISRChange(t.Name, 0) })}
	})
}
