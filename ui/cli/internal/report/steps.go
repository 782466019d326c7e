package report

import (
	"strings"
	"time"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/units"
)

func settingChanges(changes []cluster.SettingChange) []string {
	lines := make([]string, len(changes))
	for i, c := range changes {
		lines[i] = actions.DescribeChange(c)
	}
	return lines
}

func about(d time.Duration) string {
	if d < time.Second {
		return "under a second of copying"
	}
	return "about " + units.Duration(d)
}

func all(names []string) string { return strings.Join(names, ", ") }
