package core

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"ballast/broker/internal/controller"
	"ballast/broker/internal/errcode"
	"ballast/broker/internal/replica"
	"ballast/broker/internal/settings"
)

// Dir is a log directory, on a disk of its own.
type Dir struct {
	Path     string
	Listed   string // how log.dirs spells the path, if differently. A cordon takes no other spelling
	Size     int64
	Failed   bool
	Cordoned bool

	used    int64 // by logs
	foreign int64 // by anything else
	logs    int
}

func (d *Dir) listed() string { return cmp.Or(d.Listed, d.Path) }

// Free is the room left on the disk.
func (d *Dir) Free() int64 { return max(d.Size-d.used-d.foreign, 0) }

// FillTo writes or deletes files that are no logs, until this many bytes of the disk are used or none of them is left.
func (d *Dir) FillTo(bytes int64) { d.foreign = max(bytes-d.used, 0) }

// Dir returns the broker's directory with this path, or nil.
func (n *Node) Dir(path string) *Dir {
	if i := slices.IndexFunc(n.Dirs, func(d *Dir) bool { return d.Path == path }); i >= 0 {
		return n.Dirs[i]
	}
	return nil
}

// Paths lists the directories as log.dirs does.
func (n *Node) Paths() string {
	paths := make([]string, len(n.Dirs))
	for i, d := range n.Dirs {
		paths[i] = d.listed()
	}
	return strings.Join(paths, ",")
}

// CheckCordon refuses a broker's configs if they cordon a path that is none of its directories.
func (n *Node) CheckCordon(values settings.Values) error {
	for _, path := range settings.Items(values[settings.CordonedLogDirs]) {
		if path != "*" && !slices.ContainsFunc(n.Dirs, func(d *Dir) bool { return d.listed() == path }) {
			return errcode.New(kerr.InvalidRequest, "%s names %s, which is not among log.dirs", settings.CordonedLogDirs, path)
		}
	}
	return nil
}

func (n *Node) cordon(paths []string) {
	n.cordoned = true
	for _, d := range n.Dirs {
		// Kafka compares the spelling in log.dirs with the path that it reports.
		d.Cordoned = d.listed() == d.Path && (slices.Contains(paths, "*") || slices.Contains(paths, d.Path))
		n.cordoned = n.cordoned && (d.Cordoned || d.Failed)
	}
}

// DirFor is where a new replica would go: to the directory that was asked for, or else to the one with the fewest logs,
// whatever its free space. The index need not exist yet.
func (n *Node) DirFor(topic string, index int32) *Dir {
	if d := n.wanted[logName{topic, index}]; d != nil && !d.Failed {
		return d
	}
	unfit := func(d *Dir) int {
		switch {
		case d.Failed:
			return 2
		case d.Cordoned:
			return 1
		}
		return 0
	}
	return slices.MinFunc(n.Dirs, func(a, b *Dir) int { return cmp.Or(unfit(a)-unfit(b), a.logs-b.logs) })
}

// logName is how a broker knows a log, whether or not its topic exists.
type logName struct {
	topic string
	index int32
}

func (p *Partition) logName() logName { return logName{p.Topic.Name, p.Index} }

// Want has the broker put a replica that it has yet to get in this directory. It forgets that when it restarts.
func (n *Node) Want(topic string, index int32, d *Dir) {
	if n.wanted == nil {
		n.wanted = map[logName]*Dir{}
	}
	n.wanted[logName{topic, index}] = d
}

// place gives a new replica its directory. As in Kafka, one that the broker has lost stays lost until it restarts,
// even if it was taken away and assigned again.
func (n *Node) place(r *Replica) {
	p := r.Partition
	if r.Dir = n.lost[p]; r.Dir != nil {
		r.unlisted = true
	} else {
		r.Dir = n.DirFor(p.Topic.Name, p.Index)
	}
	delete(n.wanted, p.logName())
	r.Dir.logs++
}

// serving reports whether the replica's broker runs and its directory works.
func (r *Replica) serving() bool { return r.Node.Serving() && !r.Dir.Failed }

// rules counts a replica in a failed directory as dead, although its broker is not.
func (p *Partition) rules() controller.Rules {
	rules := p.Topic.rules
	if slices.ContainsFunc(p.copies, func(r *Replica) bool { return r.Dir.Failed }) {
		rules.Live = func(id int32) bool {
			r := p.copyOn(id)
			return p.Topic.rules.Live(id) && (r == nil || !r.Dir.Failed)
		}
	}
	return rules
}

// FailDir loses a directory with all its logs, until the broker restarts with an empty one.
func (c *Cluster) FailDir(n *Node, d *Dir) {
	d.Failed, d.foreign = true, 0
	if n.lost == nil {
		n.lost = map[*Partition]*Dir{}
	}
	for _, r := range n.replicas {
		if r.Future != nil && (r.Dir == d || r.Future.Dir == d) {
			r.dropFuture()
		}
		if r.Dir == d {
			r.edit(func(log *replica.Log) { *log = replica.Log{} })
			r.epoch, n.lost[r.Partition] = unreconciled, d
		}
	}
	c.configureNode(n)
	if !c.quorum.Away {
		c.settleOn([]*Node{n}, nil)
	}
}

// remount is what a restart does to a broker's directories. The controller hears of the logs that are gone.
func (c *Cluster) remount(n *Node) {
	for _, r := range n.replicas {
		if r.Dir.Failed {
			r.Partition.Lost(n.ID)
			r.unlisted = false
		}
	}
	for _, d := range n.Dirs {
		d.Failed = false
	}
	n.lost, n.wanted = nil, nil
	c.configureNode(n)
}

// CordonDir adds a directory to the broker's own cordoned.log.dirs.
func (c *Cluster) CordonDir(n *Node, d *Dir) {
	values := settings.Values{}
	maps.Copy(values, n.configs)
	values[settings.CordonedLogDirs] = strings.Join(append(settings.Items(values[settings.CordonedLogDirs]), d.listed()), ",")
	c.SetBrokerConfigs(n, values)
}
