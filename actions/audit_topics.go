package actions

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ballast/cluster"
	"ballast/cluster/units"
)

// scaling is the request that raises topics to an RF, or nil if the cluster has too few brokers for it.
func (a *auditor) scaling(topics []*cluster.Topic, rf int) *Request {
	if rf < 2 || rf > len(brokersWhere(a.s, usable)) || a.s.Flavor == cluster.Redpanda && rf%2 == 0 {
		return nil
	}
	return &Request{Kind: Scale, RF: rf, Select: Selection{Topics: namesOf(topics)}}
}

func configuring(topics []*cluster.Topic, change func(*cluster.Topic) cluster.SettingChange) *Request {
	r := &Request{Kind: Configure}
	for _, t := range topics {
		r.Settings = append(r.Settings, change(t))
	}
	return r
}

// settingCommands spells out changes: with ballast where it has a command for them, else with Kafka's config tool.
func settingCommands(changes []cluster.SettingChange) string {
	var lines []string
	for _, c := range changes {
		line := Request{Kind: Configure, Settings: []cluster.SettingChange{c}}.CommandLine()
		if line == "" {
			line = configToolCommand(c)
		}
		if line == "" {
			return ""
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func configToolCommand(c cluster.SettingChange) string {
	entity := "--broker-defaults"
	if c.Resource.Topic != "" {
		entity = "--topic " + shellWord(c.Resource.Topic)
	} else if c.Resource.Broker != cluster.NoBroker {
		entity = "--broker " + c.Resource.Broker.String()
	}
	command := `kafka-configs.sh --bootstrap-server "$BOOTSTRAP" --alter ` + entity
	switch {
	case c.Name == cluster.RecoveryRateKey:
		return ""
	case c.Edit == cluster.Delete:
		return command + " --delete-config " + shellWord(c.Name)
	case c.Edit == cluster.Set && strings.Contains(c.Value, ","):
		return command + " --add-config " + shellWord(c.Name+"=["+c.Value+"]")
	case c.Edit == cluster.Set:
		return command + " --add-config " + shellWord(c.Name+"="+c.Value)
	}
	return ""
}

func (a *auditor) replication() {
	if single := a.topicsWhere(func(_ *cluster.Topic, lowest, _ int) bool { return lowest == 1 }); len(single) > 0 {
		f := Finding{Name: "rf-1", Severity: Danger, AtFault: a.describe(single), Summary: counted(len(single), "topic", "has", "have") + " RF 1.",
			Consequence: "A broker's restart takes its partitions offline, and a failed disk loses them.", Fix: "Add brokers, then raise the RF to 3."}
		rf := min(fewestCopies, len(brokersWhere(a.s, usable)))
		// Scaling by name would also lower, so a topic that is partly above is left to the mixed-rf finding.
		if raised := slices.DeleteFunc(single, func(t *cluster.Topic) bool { _, highest := t.RFRange(); return highest > rf }); len(raised) > 0 {
			if f.Request = a.scaling(raised, rf); f.Request != nil {
				f.Fix = fmt.Sprintf("Raise the RF to %d.", rf)
				f.Request.LowerMinISR = slices.ContainsFunc(raised, func(t *cluster.Topic) bool { return t.MinISR.Value > 1 })
			}
		}
		a.add(f)
	}
}

func (a *auditor) mixedRF() {
	mixed := map[int][]*cluster.Topic{}
	for _, t := range a.topicsWhere(func(_ *cluster.Topic, lowest, highest int) bool { return lowest != highest }) {
		_, highest := t.RFRange()
		mixed[highest] = append(mixed[highest], t)
	}
	for _, rf := range slices.Sorted(maps.Keys(mixed)) {
		a.add(Finding{Name: "mixed-rf", Severity: Warning, AtFault: a.describe(mixed[rf]), Request: a.scaling(mixed[rf], rf),
			Summary:     counted(len(mixed[rf]), "topic", "has", "have") + " partitions of different RF.",
			Consequence: "Some partitions survive fewer failures than the topic seems to.", Fix: fmt.Sprintf("Bring every partition to RF %d.", rf)})
	}
}

func (a *auditor) minISR() {
	weak := a.topicsWhere(func(t *cluster.Topic, lowest, _ int) bool {
		return t.MinISR == cluster.Known(1) && lowest >= fewestCopies
	})
	pairs := a.topicsWhere(func(t *cluster.Topic, lowest, _ int) bool { return t.MinISR == cluster.Known(1) && lowest == 2 })
	const lonelyAck = "While followers lag, acks=all is acknowledged by one broker, and lost with it."
	if len(weak) > 0 {
		a.add(Finding{Name: "min-isr-1", Severity: Warning, AtFault: a.describe(weak), Summary: counted(len(weak), "topic", "has", "have") + " min ISR 1.",
			Consequence: lonelyAck, Fix: "Set the min ISR to 2.", Request: configuring(weak, func(t *cluster.Topic) cluster.SettingChange { return a.minISROf(t, 2) })})
	}
	if len(pairs) > 0 {
		a.add(Finding{Name: "min-isr-1", Severity: Warning, AtFault: a.describe(pairs), Summary: counted(len(pairs), "topic", "has", "have") + " min ISR 1 with RF 2.",
			Consequence: lonelyAck, Fix: "Raise the RF to 3, then set the min ISR to 2.", Request: a.scaling(pairs, fewestCopies)})
	}
	a.noMargin()
	needless := a.topicsWhere(func(t *cluster.Topic, lowest, _ int) bool {
		// Where another finding sets a new value, inheriting would undo that fix.
		replaced := t.MinISR.Value == 1 && lowest >= fewestCopies || t.MinISR.Value >= max(fewestCopies, lowest)
		return t.MinISRSource == cluster.FromTopic && t.MinISR.Known && t.MinISR == a.s.DefaultMinISR && !t.Internal && !replaced
	})
	if len(needless) > 0 {
		a.add(Finding{Name: "min-isr-override", Severity: Info, AtFault: a.describe(needless),
			Summary:     counted(len(needless), "topic", "sets", "set") + " the min ISR that the cluster would give anyway.",
			Consequence: "A later change of the cluster's default would pass " + agree(len(needless), "it", "them") + " by.", Fix: "Inherit the min ISR.",
			Request: configuring(needless, func(t *cluster.Topic) cluster.SettingChange { return MinISRChange(t.Name, 0) })})
	}
}

// minISROf gives a topic this min ISR, by inheritance where that comes to the same.
func (a *auditor) minISROf(t *cluster.Topic, minISR int) cluster.SettingChange {
	if a.s.DefaultMinISR == cluster.Known(minISR) && t.MinISRSource == cluster.FromTopic {
		minISR = 0
	}
	return MinISRChange(t.Name, minISR)
}

// noMargin finds a min ISR at or above the RF. From RF 3 the minimum should come down; below, the RF should go up.
func (a *auditor) noMargin() {
	for _, replicated := range []bool{true, false} {
		severity := Warning
		topics := a.topicsWhere(func(t *cluster.Topic, lowest, _ int) bool {
			found := t.MinISR.Value >= max(2, lowest) && replicated == (lowest >= fewestCopies || t.MinISR.Value > 2)
			if found && t.MinISR.Value > lowest {
				severity = Danger
			}
			return found
		})
		if len(topics) == 0 {
			continue
		}
		f := Finding{Name: "min-isr-at-rf", Severity: severity, AtFault: a.describe(topics),
			Summary:     counted(len(topics), "topic", "has", "have") + " a min ISR at or above the RF.",
			Consequence: "acks=all writes stop whenever one replica is away, as in any restart.", Fix: "Raise the RF to 3."}
		if replicated {
			f.Fix = "Set the min ISR to one below the RF."
			f.Request = configuring(topics, func(t *cluster.Topic) cluster.SettingChange {
				lowest, _ := t.RFRange()
				return a.minISROf(t, max(1, lowest-1))
			})
		} else if f.Request = a.scaling(topics, fewestCopies); f.Request != nil {
			f.Request.LowerMinISR = severity == Danger
		}
		a.add(f)
	}
}

func (a *auditor) uncleanElection() {
	if topics := a.topicsWhere(func(t *cluster.Topic, _, _ int) bool { return t.Unclean }); len(topics) > 0 {
		a.add(Finding{Name: "unclean-election", Severity: Danger, AtFault: topicNames(namesOf(topics)),
			Summary:     counted(len(topics), "topic", "allows", "allow") + " unclean election.",
			Consequence: "A replica that is behind can become leader unasked, and acknowledged records are lost.",
			Fix:         "Turn it off. An unclean election can still be run by hand.",
			Request: configuring(topics, func(t *cluster.Topic) cluster.SettingChange {
				return cluster.SettingChange{Resource: cluster.TopicResource(t.Name), Name: cluster.UncleanElectionKey, Edit: cluster.Set, Value: "false"}
			})})
	}
}

func (a *auditor) throttles() {
	if a.s.MovesUnknown || a.h.Unfinished != nil || anyMoving(a.s) {
		return
	}
	fix := &Request{Kind: Configure}
	var names []string
	remove := func(set bool, r cluster.Resource, key string) {
		if set {
			fix.Settings = append(fix.Settings, cluster.SettingChange{Resource: r, Name: key, Edit: cluster.Delete})
			names = append(names, cluster.Plain(r.String()))
		}
	}
	for i := range a.s.Brokers {
		b := &a.s.Brokers[i]
		remove(b.Alive && b.LeaderRate > 0, cluster.BrokerResource(b.ID), cluster.LeaderRateKey)
		remove(b.Alive && b.FollowerRate > 0, cluster.BrokerResource(b.ID), cluster.FollowerRateKey)
	}
	for i := range a.s.Topics {
		t := &a.s.Topics[i]
		remove(t.LeaderThrottled != "", cluster.TopicResource(t.Name), cluster.LeaderThrottledKey)
		remove(t.FollowerThrottled != "", cluster.TopicResource(t.Name), cluster.FollowerThrottledKey)
	}
	if len(names) > 0 {
		a.add(Finding{Name: "idle-throttle", Severity: Warning, AtFault: slices.Compact(names), Request: fix,
			Summary:     "Replication throttles are set, but nothing is moving.",
			Consequence: "A replica that falls behind catches up slowly, or never.", Fix: "Remove them, unless they are meant to stay."})
	}
}

func (a *auditor) unrestored() {
	if len(a.h.Unrestored) == 0 {
		return
	}
	f := Finding{Name: "unrestored", Severity: Warning, Summary: "A job could not put back " + units.Count(len(a.h.Unrestored), "setting") + ".",
		Consequence: "Its throttle, cordon or lowered min ISR is still in force.", Fix: "Restore the settings. A broker must be running for that."}
	var possible []cluster.SettingChange
	for _, c := range a.h.Unrestored {
		f.AtFault = append(f.AtFault, cluster.Plain(c.Resource.String()+": "+c.Name))
		if r := c.Resource; r == cluster.ClusterResource() || a.s.Topic(r.Topic) != nil || r.Topic == "" && a.s.Alive(r.Broker) {
			possible = append(possible, c)
		}
	}
	if len(possible) > 0 {
		f.Request = &Request{Kind: Configure, Settings: possible}
		// Kafka's own tool would leave the debt in the journal, and so this finding in place.
		for _, id := range a.h.Owing {
			f.Command = strings.TrimSpace(f.Command + "\nballast jobs resume " + id)
		}
	}
	a.add(f)
}

// undriven keeps a forgotten job from hiding what it has borrowed, which no other finding reports while it is unfinished.
func (a *auditor) undriven() {
	if job := a.h.Unfinished; job != nil && job.Undriven {
		a.add(Finding{Name: "interrupted-job", Severity: Warning, AtFault: []string{"job " + job.ID}, Command: "ballast jobs resume " + job.ID,
			Summary:     fmt.Sprintf("Job %s (%s) is unfinished, and nothing drives it.", job.ID, job.Title),
			Consequence: "Its throttles, its cordon and any min ISR that it lowered stay in force.", Fix: "Resume it, or cancel it."})
	}
}
