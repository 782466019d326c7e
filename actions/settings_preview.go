package actions

import (
	"slices"
	"strconv"

	"ballast/cluster"
)

// SettingPreview is one edit of a plan, with the value that it replaces.
type SettingPreview struct {
	cluster.SettingChange
	Before    cluster.Maybe[string] `json:"before"` // the value in force; empty if there is none
	Inherited bool                  `json:"inherited,omitempty"`
	Temporary bool                  `json:"temporary,omitempty"` // it is put back once the copy ends
}

// Old words the value in force.
func (s SettingPreview) Old() string {
	switch {
	case !s.Before.Known:
		return "unknown"
	case s.Before.Value == "":
		return "not set"
	case s.Inherited:
		return s.Before.Value + " (inherited)"
	}
	return s.Before.Value
}

// New words the edit.
func (s SettingPreview) New() string {
	switch {
	case s.Edit == cluster.Delete:
		return "inherited"
	case s.Edit == cluster.Append:
		return "also " + s.Value
	case s.Edit == cluster.Subtract:
		return "without " + s.Value
	case s.Temporary:
		return s.Value + " during the copy"
	}
	return s.Value
}

// previewSettings lists the plan's edits. Of their earlier values a snapshot is sure to have only min ISR.
func (p previewer) previewSettings() {
	steps := p.plan.Steps
	for i, change := range slices.Concat(steps.Settings, steps.Borrowed) {
		row := SettingPreview{SettingChange: change, Temporary: i >= len(steps.Settings)}
		if t := p.s.Topic(change.Resource.Topic); t != nil && isMinISR(change) && t.MinISR.Known && t.MinISRSource != "" {
			row.Before, row.Inherited = cluster.Known(strconv.Itoa(t.MinISR.Value)), t.MinISRSource != cluster.FromTopic
		}
		p.plan.Preview.Settings = append(p.plan.Preview.Settings, row)
	}
}

// DescribeSettings fills in the earlier values that the snapshot lacked. It calls describe only if there are any. A
// value that cannot be read stays unknown.
func (v *Preview) DescribeSettings(describe func([]cluster.Resource, ...string) ([]cluster.Described, error)) {
	var resources []cluster.Resource
	var names []string
	described := map[cluster.Resource]*cluster.Described{}
	for _, row := range v.Settings {
		if _, listed := described[row.Resource]; !row.Before.Known && !listed {
			resources, described[row.Resource] = append(resources, row.Resource), nil
		}
		if !row.Before.Known && !slices.Contains(names, row.Name) {
			names = append(names, row.Name)
		}
	}
	if len(resources) == 0 {
		return
	}
	answers, _ := describe(resources, names...)
	for i := range answers {
		described[answers[i].Resource] = &answers[i]
	}
	for i := range v.Settings {
		row := &v.Settings[i]
		answer := described[row.Resource]
		if row.Before.Known || answer == nil || answer.Err != nil {
			continue
		}
		row.Before = cluster.Known("")
		for _, setting := range answer.Settings {
			if setting.Name == row.Name {
				row.Inherited = setting.Source != row.Resource.OwnSource()
				// Kafka 2.4 withholds the value of a throttle that is set.
				row.Before = cluster.Maybe[string]{Value: cluster.Plain(setting.Value), Known: setting.Value != "" || row.Inherited || row.Resource.Topic != ""}
			}
		}
	}
}
