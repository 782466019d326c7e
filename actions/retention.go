package actions

import (
	"fmt"
	"slices"
	"strings"

	"ballast/cluster"
	"ballast/cluster/units"
)

// withRetention adds to a query what it takes to preview the changes of retention among these.
func withRetention(q cluster.Query, changes []cluster.SettingChange) cluster.Query {
	for _, c := range changes {
		if c.ChangesRetention() {
			q.Want |= cluster.Sizes | cluster.Configs | cluster.Retentions | cluster.Groups
			q.Focus, q.RetentionChanges = append(q.Focus, c.Resource.Topic), append(q.RetentionChanges, c)
		}
	}
	return q
}

// checkRetention guards every change that may make Kafka delete records sooner.
func checkRetention(p *planner) {
	changes := slices.DeleteFunc(slices.Clone(p.plan.Steps.Settings), func(c cluster.SettingChange) bool { return !c.ChangesRetention() })
	var shortened, longer, ineffective []string
	var loss deletion
	for _, name := range topicsChanged(changes) {
		t := p.s.Topic(name)
		after := p.s.RetentionAfter(t, changes)
		shortens, lengthens := compareRetention(t, after, changes)
		switch entry := cluster.Plain(name) + " (" + describeRetentionChange(t, after, changes) + ")"; {
		case t.Retention.Policy != "" && !t.Retention.Has("delete"):
			ineffective = append(ineffective, name)
		case shortens:
			shortened = append(shortened, entry)
			loss.add(p.s, t, after)
		case lengthens:
			longer = append(longer, entry)
		}
	}
	if len(ineffective) > 0 {
		p.warn("cleanup-policy", "The cleanup policy of "+topicsNamed(ineffective)+" does not include delete, so this limit has no effect until it does.", "", topicNames(ineffective)...)
	}
	if len(longer) > 0 {
		p.note("retention", "Records are kept longer, so the disks will hold more. Records that were deleted do not come back.", longer...)
	}
	if len(shortened) == 0 {
		return
	}
	p.risk(Check{Name: "data-loss", Risk: DataLoss, AtFault: shortened,
		Summary: "With a shorter retention Kafka deletes older records for good, usually within five minutes. A rollback restores only the setting.",
		Remedy:  "Check that nobody needs those records, and then accept the loss (--accept data-loss)."})
	p.plan.TypeToConfirm = loss.topics[0]
	reportDeletion(p, &loss)
}

func topicsChanged(changes []cluster.SettingChange) (names []string) {
	for _, c := range changes {
		names = append(names, c.Resource.Topic)
	}
	return distinct(names)
}

// compareRetention takes a limit that is unknown, before or after, for one that shortens.
func compareRetention(t *cluster.Topic, after cluster.Retention, changes []cluster.SettingChange) (shortens, lengthens bool) {
	for _, c := range changes {
		if c.Resource.Topic != t.Name {
			continue
		}
		switch was, will := limitOf(t.Retention, c.Name), limitOf(after, c.Name); {
		case will.Known && was == will:
		case will == cluster.Known(cluster.Unlimited), was.Known && will.Known && was.Value != cluster.Unlimited && will.Value > was.Value:
			lengthens = true
		default:
			shortens = true
		}
	}
	return shortens, lengthens
}

func limitOf(r cluster.Retention, name string) cluster.Maybe[int64] {
	if name == cluster.RetentionTimeKey {
		return r.Millis
	}
	return r.Bytes
}

func describeRetentionChange(t *cluster.Topic, after cluster.Retention, changes []cluster.SettingChange) string {
	var parts []string
	for _, c := range changes {
		spell := func(r cluster.Retention) string {
			switch limit := limitOf(r, c.Name); {
			case !limit.Known:
				return units.Unknown
			case limit.Value == cluster.Unlimited:
				return "no limit"
			case c.Name == cluster.RetentionTimeKey:
				return exactMillis(limit.Value)
			default:
				return units.Bytes(limit.Value) + " a partition"
			}
		}
		if c.Resource.Topic == t.Name {
			parts = append(parts, "from "+spell(t.Retention)+" to "+spell(after))
		}
	}
	return strings.Join(parts, ", and ")
}

// retentionInForce reports a change that would leave the topic's own setting as it is.
func retentionInForce(t *cluster.Topic, c cluster.SettingChange) bool {
	own := cluster.Described{Resource: c.Resource, Settings: t.Settings}.Override(c.Name)
	return len(t.Settings) > 0 && own == cluster.Maybe[string]{Value: c.Value, Known: c.Edit == cluster.Set}
}

func reportDeletion(p *planner, d *deletion) {
	const name = "retention"
	measured := d.partitions > len(d.unknown)
	switch {
	case !measured:
	case d.bytes == 0:
		p.note(name, "No record is past the new limit yet, so no space is freed now.")
	default:
		summary := fmt.Sprintf("About %s of %s is past the new limit. Deleting it from every replica frees up to %s.",
			units.Bytes(d.bytes), units.Bytes(d.held), units.Bytes(d.freedInAll()))
		if d.soon < d.freedInAll() {
			summary += fmt.Sprintf(" Kafka deletes whole segments, so %s of that may stay until newer records in the same segments expire.", units.Bytes(d.freedInAll()-d.soon))
		}
		p.note(name, summary)
	}
	if len(d.unknown) == 0 {
		p.plan.Preview.Deleted, p.plan.Preview.Freed = cluster.Known(d.bytes), cluster.Known(d.freedInAll())
	} else {
		remedy := ""
		if gap := p.s.Gap(cluster.Retentions | cluster.Configs | cluster.Sizes); gap != nil {
			remedy = sentence(gap.Reason)
		}
		p.warn(name, "How much would be deleted from "+units.Count(len(d.unknown), "partition")+" is unknown. It may be every record.", remedy, partitionNames(d.unknown)...)
	}
	if p.freed = d.freed; len(d.tiered) > 0 {
		p.warn("tiered-storage", "The limit also deletes records from tiered storage, and only local segments take room on the disks.",
			"To free the disks and keep the records, lower the topic's local retention with the server's own tools.", topicNames(d.tiered)...)
	}
	if groups := distinct(d.behind); len(groups) > 0 {
		p.warn("unread-records", "Some consumer groups have not yet read records that would be deleted.", "Let them catch up first, or choose a higher limit.", groups...)
	} else if d.bytes > 0 && !p.s.GroupsComplete() {
		p.warn("unread-records", "Not every consumer group could be read, so some may still need the records that would be deleted.", "")
	}
}
