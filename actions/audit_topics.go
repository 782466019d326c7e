package actions

import (
	"fmt"
	"maps"
	"slices"

	"ballast/cluster"
)

// byRaisedRF groups topics by the RF that would mend them, and visits each group with the request that raises it. The
// request is nil for topics that cannot have that RF.
func (a *auditor) byRaisedRF(topics []*cluster.Topic, wanted func(*cluster.Topic) int, visit func(group []*cluster.Topic, raise *Request)) {
	groups := map[int][]*cluster.Topic{}
	for _, t := range topics {
		_, highest := t.RFRange()
		rf := max(wanted(t), highest, strictestMinISR(a.s, t).Value)
		if !a.s.Can(cluster.ISRReplication) {
			rf |= 1 // a majority needs an odd number
		}
		if raising(a.s, []*cluster.Topic{t}, rf) == nil {
			rf = 0
		}
		groups[rf] = append(groups[rf], t)
	}
	for _, rf := range slices.Sorted(maps.Keys(groups)) {
		visit(groups[rf], raising(a.s, groups[rf], rf))
	}
}

// raiseFix words what byRaisedRF found for a group.
func (a *auditor) raiseFix(topics []*cluster.Topic, raise *Request) string {
	switch {
	case raise != nil:
		return fmt.Sprintf("Raise the RF to %d.", raise.RF)
	case !slices.ContainsFunc(topics, func(t *cluster.Topic) bool { return !slices.Contains(a.s.Server.Protected, t.Name) }):
		return "The server lets no client change the RF of these topics. Raise it through the server's own settings."
	}
	return "Add or start brokers, then raise the RF."
}

func (a *auditor) replication() {
	single := a.topicsWhere(func(_ *cluster.Topic, lowest, _ int) bool { return lowest == 1 })
	rf := min(fewestCopies, len(usableBrokers(a.s)))
	a.byRaisedRF(single, func(*cluster.Topic) int { return rf }, func(topics []*cluster.Topic, raise *Request) {
		a.add(Finding{Name: "rf-1", Severity: Danger, AtFault: a.describe(topics), Summary: counted(len(topics), "topic", "has", "have") + " RF 1.",
			Consequence: "A broker's restart takes its partitions offline, and a failed disk loses them.", Fix: a.raiseFix(topics, raise)}, raise)
	})
}

func (a *auditor) mixedRF() {
	mixed := a.topicsWhere(func(_ *cluster.Topic, lowest, highest int) bool { return lowest != highest })
	a.byRaisedRF(mixed, func(*cluster.Topic) int { return 0 }, func(topics []*cluster.Topic, raise *Request) {
		a.add(Finding{Name: "mixed-rf", Severity: Warning, AtFault: a.describe(topics), Summary: counted(len(topics), "topic", "has", "have") + " partitions of different RF.",
			Consequence: "Some partitions survive fewer failures than the topic seems to.", Fix: a.raiseFix(topics, raise)}, raise)
	})
}

func (a *auditor) uncleanElection() {
	if topics := a.topicsWhere(func(t *cluster.Topic, _, _ int) bool { return t.Unclean }); len(topics) > 0 {
		a.add(Finding{Name: "unclean-election", Severity: Danger, AtFault: topicNames(namesOf(topics)),
			Summary:     counted(len(topics), "topic", "allows", "allow") + " unclean election.",
			Consequence: "Kafka can elect a replica that is out of sync, and acknowledged records are then lost.",
			Fix:         "Turn it off. An unclean election can still be run by hand."},
			configuring(topics, func(t *cluster.Topic) cluster.SettingChange {
				return cluster.SettingChange{Resource: cluster.TopicResource(t.Name), Name: cluster.UncleanElectionKey, Edit: cluster.Set, Value: "false"}
			}))
	}
}

func configuring(topics []*cluster.Topic, change func(*cluster.Topic) cluster.SettingChange) *Request {
	r := &Request{Kind: Configure}
	for _, t := range topics {
		r.Settings = append(r.Settings, change(t))
	}
	return r
}
