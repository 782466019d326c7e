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

const logDirsKey = "log.dirs"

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
	for i, change := range changes {
		if change.Name != cluster.CordonKey || change.Resource.Broker == cluster.NoBroker || change.Value == "" || change.Value == "*" {
			continue
		}
		described, err := c.Describe(ctx, []cluster.Resource{change.Resource}, logDirsKey)
		if err != nil {
			continue
		}
		spelled := map[string]string{}
		for _, path := range pathsIn(described[0], logDirsKey) {
			spelled[reportedPath(path)] = path
		}
		changes = slices.Clone(changes)
		changes[i].Value = eachPath(change.Value, func(path string) string { return cmp.Or(spelled[reportedPath(path)], path) })
	}
	return changes
}

// pathsIn lists the paths in one of a broker's settings.
func pathsIn(broker cluster.Described, key string) (paths []string) {
	for _, s := range broker.Settings {
		if s.Name == key && s.Value != "" {
			paths = strings.Split(eachPath(s.Value, strings.TrimSpace), ",")
		}
	}
	return paths
}

// addIgnoredCordons marks the directories whose cordon Kafka would ignore. It compares the paths of log.dirs with those
// that it reports letter by letter, also for "*". It calls such a directory open, so the setting must tell.
func addIgnoredCordons(dirs []cluster.LogDir, broker cluster.Described) {
	configured, cordoned := pathsIn(broker, logDirsKey), pathsIn(broker, cluster.CordonKey)
	for i := range dirs {
		dir := &dirs[i]
		if dir.CordonIgnored = len(configured) > 0 && !slices.Contains(configured, dir.Path); dir.CordonIgnored {
			dir.Cordoned = slices.Contains(cordoned, "*") || slices.Contains(cordoned, dir.Path)
		}
	}
}
