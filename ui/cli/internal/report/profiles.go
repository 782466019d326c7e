package report

import (
	"strings"

	"ballast/cluster"
	"ballast/cluster/profile"
	"ballast/ui/cli/internal/text"
)

// namedProfile leaves out a profile's settings, which someone may have written a secret into by hand.
type namedProfile struct {
	Name      string                `json:"name"`
	Current   bool                  `json:"current"`
	Bootstrap []string              `json:"bootstrap"`
	File      cluster.Maybe[string] `json:"command_config"`
	ReadOnly  bool                  `json:"read_only"`
	ClusterID cluster.Maybe[string] `json:"cluster_id"`
	Theme     cluster.Maybe[string] `json:"theme"`
}

// Profiles lists the named clusters.
type Profiles []namedProfile

// NewProfiles lists those of a config file, by name.
func NewProfiles(config profile.Config) Profiles {
	rows := Profiles{}
	for _, name := range config.Names() {
		p := config.Profiles[name]
		rows = append(rows, namedProfile{
			name, name == config.Current, listed(p.Bootstrap), unlessZero(p.File), p.ReadOnly, unlessZero(p.ClusterID), unlessZero(p.Theme),
		})
	}
	return rows
}

// Print marks the current profile with a star.
func (r Profiles) Print(p *text.Page) {
	table := text.NewTable(text.Left(""), text.Left("PROFILE"), text.Left("ACCESS"), text.Left("ADDRESS"),
		text.Left("SETTINGS FILE"), text.Left("CLUSTER ID"), text.Left("THEME"))
	for _, row := range r {
		star, access := text.Span{}, text.Plain("read-write")
		if row.Current {
			star = text.Accent.Of("*")
		}
		if row.ReadOnly {
			access = text.Accent.Of("read-only")
		}
		table.Row(star, text.Strong.Of(row.Name), access, text.Plain(strings.Join(row.Bootstrap, ",")),
			text.Plain(row.File.Value), text.Plain(row.ClusterID.Value), text.Plain(row.Theme.Value))
	}
	p.Table(table)
}
