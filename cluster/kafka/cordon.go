package kafka

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"ballast/cluster"
)

// Kafka takes a cordon's paths only as log.dirs spells them, such as "/data/b/", and everywhere else tells and takes
// them as "/data/b". The client translates both ways, so its callers know only the latter.

// reportedPath is a configured path as a broker reports it.
func reportedPath(path string) string {
	path = strings.TrimSpace(path)
	for strings.Contains(path, "//") {
		path = strings.ReplaceAll(path, "//", "/")
	}
	if path == "/" {
		return path
	}
	return strings.TrimSuffix(path, "/")
}

func eachPath(list string, change func(string) string) string {
	paths := strings.Split(list, ",")
	for i, path := range paths {
		paths[i] = change(path)
	}
	return strings.Join(paths, ",")
}

// spellCordons returns the changes with the paths of each cordon as its broker's log.dirs has them. Where that cannot
// be read they stay as they are, which is right for most brokers.
func (c *Client) spellCordons(ctx context.Context, changes []cluster.SettingChange) []cluster.SettingChange {
	const logDirsKey = "log.dirs"
	for i, change := range changes {
		if change.Name != cluster.CordonKey || change.Resource.Broker == cluster.NoBroker || change.Value == "" || change.Value == "*" {
			continue
		}
		described, err := c.Describe(ctx, []cluster.Resource{change.Resource}, logDirsKey)
		if err != nil {
			continue
		}
		spelled := map[string]string{}
		for _, s := range described[0].Settings {
			for path := range strings.SplitSeq(s.Value, ",") {
				if s.Name == logDirsKey {
					spelled[reportedPath(path)] = strings.TrimSpace(path)
				}
			}
		}
		changes = slices.Clone(changes)
		changes[i].Value = eachPath(change.Value, func(path string) string { return cmp.Or(spelled[reportedPath(path)], path) })
	}
	return changes
}
