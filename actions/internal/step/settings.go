package step

import (
	"fmt"

	"ballast/cluster"
	"ballast/cluster/units"
)

// CreateTopics creates topics.
type CreateTopics struct {
	quick
	Topics []cluster.NewTopic
}

func (s CreateTopics) Describe() []string {
	var lines []string
	for _, t := range s.Topics {
		partitions, rf, minISR := "the default partition count", "the default RF", "inherited min ISR"
		if t.Partitions > 0 {
			partitions = units.Count(t.Partitions, "partition")
		}
		if t.RF > 0 {
			rf = fmt.Sprintf("RF %d", t.RF)
		}
		if t.MinISR > 0 {
			minISR = fmt.Sprintf("min ISR %d", t.MinISR)
		}
		lines = append(lines, line("Create topic", t.Name, "with", partitions+",", rf, "and", minISR)...)
	}
	return lines
}
func (s CreateTopics) accept(v Visitor) { v.CreateTopics(s) }

// ChangeSettings makes changes that stay.
type ChangeSettings struct {
	quick
	Changes []cluster.SettingChange
}

func (s ChangeSettings) Describe() []string { return settingLines(s.Changes, "") }
func (s ChangeSettings) accept(v Visitor)   { v.ChangeSettings(s) }

// RestoreSettings puts back every setting that the job has overridden.
type RestoreSettings struct {
	quick
	EndsJob bool // it is the last step of a cancel
}

func (s RestoreSettings) Describe() []string {
	if s.EndsJob {
		return line("Put the job's settings back, and end it")
	}
	return nil
}
func (s RestoreSettings) accept(v Visitor) { v.RestoreSettings(s) }

// Change words one edit of a setting as an instruction.
func Change(c cluster.SettingChange) string {
	text := fmt.Sprintf("Set %s of %s to %s", c.Name, c.Resource, c.Value)
	switch c.Edit {
	case cluster.Delete:
		text = fmt.Sprintf("Remove %s from %s", c.Name, c.Resource)
	case cluster.Append:
		text = fmt.Sprintf("Add %s to %s of %s", c.Value, c.Name, c.Resource)
	case cluster.Subtract:
		text = fmt.Sprintf("Take %s out of %s of %s", c.Value, c.Name, c.Resource)
	}
	return cluster.Plain(text)
}

// settingLines spells out a few changes, and counts more. A preview lists all of them in a table.
func settingLines(changes []cluster.SettingChange, suffix string) []string {
	const spelled = 3
	if len(changes) > spelled {
		return []string{"Change " + units.Count(len(changes), "setting") + suffix}
	}
	var lines []string
	for _, c := range changes {
		lines = append(lines, Change(c)+suffix)
	}
	return lines
}
