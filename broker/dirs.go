package broker

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ballast/broker/internal/core"
	"ballast/broker/internal/settings"
)

// Dir is a log directory. Each has a memory budget of its own, which it reports as its disk.
type Dir struct {
	Path string
	Size int64
}

// reported is the path as Kafka tells it, without a slash at its end.
func (d Dir) reported() string { return cmp.Or(strings.TrimRight(d.Path, "/"), d.Path) }

// dirsOf is the directories that a broker starts with.
func (c Config) dirsOf(id int32, disk int64) []*core.Dir {
	given := c.Dirs[id]
	if len(given) == 0 {
		given = []Dir{{settings.LogDir, disk}}
	}
	dirs := make([]*core.Dir, len(given))
	for i, d := range given {
		dirs[i] = &core.Dir{Path: d.reported(), Listed: d.Path, Size: d.Size}
	}
	return dirs
}

func checkDirs(dirs []Dir) error {
	const longestPath = 4096
	for i, d := range dirs {
		switch {
		case d.Path == "" || len(d.Path) > longestPath || strings.Contains(d.Path, ","):
			return fmt.Errorf("%.40q cannot be the path of a log directory", d.Path)
		case d.Size <= 0:
			return fmt.Errorf("log directory %s needs a size", d.Path)
		case slices.ContainsFunc(dirs[:i], func(other Dir) bool { return other.reported() == d.reported() }):
			return fmt.Errorf("log directory %s is given twice", d.Path)
		}
	}
	return nil
}

// FailDir loses one of a broker's log directories. Its replicas are offline, and their leaderships move at once. A
// restart brings it back empty, as if the disk had been replaced.
func (c *Cluster) FailDir(id int32, path string) error {
	return c.onDir(id, path, func(state *core.Cluster, n *core.Node, d *core.Dir) error {
		if !slices.ContainsFunc(n.Dirs, func(other *core.Dir) bool { return other != d && !other.Failed }) {
			return fmt.Errorf("%s is the last working directory of broker %d, without which it would exit: stop or wipe the broker instead", path, id)
		}
		state.FailDir(n, d)
		return nil
	})
}

// FillDir fills a directory's disk to a share from 0 to 1, with files that are no logs. A lower share deletes them again.
func (c *Cluster) FillDir(id int32, path string, share float64) error {
	if !(share >= 0 && share <= 1) {
		return errors.New("a disk can be filled to between 0% and 100%")
	}
	return c.onDir(id, path, func(_ *core.Cluster, _ *core.Node, d *core.Dir) error {
		d.FillTo(int64(share * float64(d.Size)))
		return nil
	})
}

// CordonDir adds a directory to the broker's cordoned.log.dirs.
func (c *Cluster) CordonDir(id int32, path string) error {
	return c.onDir(id, path, func(state *core.Cluster, n *core.Node, d *core.Dir) error {
		state.CordonDir(n, d)
		return nil
	})
}

func (c *Cluster) onDir(id int32, path string, fault func(*core.Cluster, *core.Node, *core.Dir) error) error {
	return c.on(id, func(m *member) (err error) {
		c.server.Do(func(state *core.Cluster) {
			switch d := m.node.Dir(path); {
			case d == nil:
				err = fmt.Errorf("broker %d has no log directory %q: it has %s", id, path, m.node.Paths())
			case d.Failed:
				err = fmt.Errorf("%s has failed on broker %d: stop and start the broker to replace it", path, id)
			default:
				err = fault(state, m.node, d)
			}
		})
		return err
	})
}
