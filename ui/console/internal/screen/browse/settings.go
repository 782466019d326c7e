package browse

import (
	"cmp"
	"slices"

	"ballast/cluster"
	"ballast/ui/console/internal/draw"
	"ballast/ui/console/internal/screen"
	"ballast/ui/console/internal/screen/change"
	"ballast/ui/console/internal/table"
)

// settings is the screen of all of one topic's settings.
type settings struct {
	topic string
	rows  *table.Table[cluster.Setting, string]
}

func newSettings(topic string) *settings {
	return &settings{topic, table.New(table.Spec[cluster.Setting, string]{
		Noun: "setting", Key: func(s cluster.Setting) string { return s.Name },
		Columns: []table.Column[cluster.Setting]{
			{Title: "SETTING", Shrink: 40, Cell: func(s cluster.Setting) draw.Line { return draw.Text.Of(s.Name) }},
			table.TextColumn("SOURCE", 0, func(s cluster.Setting) string { return string(s.Source) }),
			table.TextColumn("VALUE", 0, func(s cluster.Setting) string { return s.Value }),
		},
	})}
}

func (s *settings) Layout() screen.Layout {
	return screen.Layout{Title: "Settings of " + s.topic, Rows: s.rows, Topic: s.topic}
}

func (s *settings) Load(c *screen.Cluster) screen.Intent {
	var all []cluster.Setting
	s.rows.Empty = "The settings come with the next poll."
	if gap := c.Snapshot.Gap(cluster.Configs); gap != nil {
		s.rows.Empty = gap.Reason
	} else if !c.Live {
		s.rows.Empty = "A snapshot file holds no settings."
	}
	if t := c.Snapshot.Topic(s.topic); t != nil {
		all = slices.Clone(t.Settings)
	} else {
		s.rows.Empty = "This topic no longer exists."
	}
	// Sources in reverse alphabetical order put the topic's own settings first.
	slices.SortFunc(all, func(a, b cluster.Setting) int {
		return cmp.Or(cmp.Compare(b.Source, a.Source), cmp.Compare(a.Name, b.Name))
	})
	return screen.Background(s.rows.Set(all))
}

func (s *settings) Actions(c *screen.Cluster) []screen.Action {
	return []screen.Action{change.SetMinISR.Action(c, func() string { return s.topic })}
}
