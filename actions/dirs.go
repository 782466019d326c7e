package actions

import (
	"cmp"
	"fmt"
	"slices"

	"ballast/actions/placement"
	"ballast/cluster"
)

// DirChange puts a broker's replica in one of its log directories. From is "" for a new replica.
type DirChange struct {
	Broker cluster.BrokerID `json:"broker"`
	From   string           `json:"from,omitempty"`
	To     string           `json:"to"`
}

// Target names the directory that the replica goes to.
func (c DirChange) Target() cluster.DirID { return cluster.DirID{Broker: c.Broker, Path: c.To} }

// String is "3:/data/b" for a new replica, and "3:/data/a → /data/b" for one that changes disks.
func (c DirChange) String() string {
	if c.From == "" {
		return cluster.Plain(c.Target().String())
	}
	return cluster.Plain(fmt.Sprintf("%d:%s → %s", c.Broker, c.From, c.To))
}

// WithinBrokers reports a move that changes only the disks of its replicas, and needs no reassignment.
func (m Move) WithinBrokers() bool { return len(m.Dirs) > 0 && slices.Equal(m.From, m.To) }

// Receivers lists the brokers on which the move writes a copy: of a new replica, or of one that changes disks.
func (m Move) Receivers() []cluster.BrokerID {
	receivers := m.Adding()
	for _, c := range m.Dirs {
		if c.From != "" {
			receivers = append(receivers, c.Broker)
		}
	}
	return receivers
}

func (m Move) dirOn(id cluster.BrokerID) string {
	for _, c := range m.Dirs {
		if c.Broker == id {
			return c.To
		}
	}
	return ""
}

// logDirs is the move's log_dirs in Kafka's reassignment JSON, or nil if it names none.
func (m Move) logDirs() []string {
	if len(m.Dirs) == 0 {
		return nil
	}
	paths := make([]string, len(m.To))
	for i, id := range m.To {
		if paths[i] = m.dirOn(id); paths[i] == "" {
			paths[i] = cluster.AnyDir
		}
	}
	return paths
}

func choosesDirs(m Move) bool { return len(m.Dirs) > 0 }

// placedDirs returns the directories for each change of a placement. Those that the operator has confirmed come first.
func (p *movePlanner) placedDirs() func(placement.Change) []DirChange {
	confirmed := map[cluster.PartitionID]Move{}
	for _, m := range p.confirmed {
		if choosesDirs(m) {
			confirmed[m.PartitionID] = m
		}
	}
	return func(c placement.Change) (dirs []DirChange) {
		if m, ok := confirmed[c.Topic.IDOf(c.Partition)]; ok && slices.Equal(m.To, c.To) {
			return m.Dirs
		}
		for _, dir := range c.Dirs {
			if slices.Contains(c.To, dir.Broker) {
				dirs = append(dirs, DirChange{Broker: dir.Broker, To: dir.Path})
			}
		}
		return dirs
	}
}

// moveHazard is hazard for a move that may name directories. One that stays within its brokers sends no replica list,
// and needs no leader.
func moveHazard(s *cluster.Snapshot, t *cluster.Topic, p *cluster.Partition, m Move) (obstacle, cluster.BrokerID) {
	if !m.WithinBrokers() {
		if why, broker := hazard(s, t, p, m.To); why != none {
			return why, broker
		}
	}
	for _, c := range m.Dirs {
		dir, log := s.Dir(c.Target()), p.Log(c.Broker)
		switch {
		case !s.Answers(c.Broker):
			return deadTarget, c.Broker
		case log.Dir == c.To && log.Future == nil, log.Future != nil && log.Future.Dir == c.To:
		case log.Future != nil:
			return alreadyMoving, c.Broker
		case dir == nil || !dir.Open():
			return closedDir, c.Broker
		case c.From != "" && s.OnFailedDisk(p, c.Broker):
			return lostReplica, c.Broker
		}
	}
	return none, cluster.NoBroker
}

// Placed reports whether every replica is in the directory that the move names.
func (m Move) Placed(p *cluster.Partition) bool {
	return !slices.ContainsFunc(m.Dirs, func(c DirChange) bool { return p.Log(c.Broker).Dir != c.To })
}

// checkDirs judges a move that has its replicas, and whose directories are all that may be left to do.
func (c *Rechecker) checkDirs(t *cluster.Topic, p *cluster.Partition, m Move) Ruling {
	left := Move{PartitionID: m.PartitionID, From: p.Replicas, To: p.Replicas, Size: m.Size, WriteRate: m.WriteRate}
	for _, change := range m.Dirs {
		if p.Log(change.Broker).Dir != change.To {
			change.From = cmp.Or(p.Log(change.Broker).Dir, change.From, cluster.AnyDir)
			left.Dirs = append(left.Dirs, change)
		}
	}
	if len(left.Dirs) == 0 {
		return Ruling{Done, "its replicas are in their directories"}
	}
	if why, broker := moveHazard(c.s, t, p, left); why != none {
		return Ruling{outcomeOf(why), reasonFor(why, broker)}
	}
	return c.book(left)
}

// CheckRoom judges the room for one more copy between disks, of a replica that an open move has left in another
// directory than the change names.
func (c *Rechecker) CheckRoom(m Move, change DirChange) Ruling {
	_, p := c.s.Partition(m.PartitionID)
	change.From = cmp.Or(p.Log(change.Broker).Dir, cluster.AnyDir)
	m.From, m.To, m.Dirs = p.Replicas, p.Replicas, []DirChange{change}
	return c.book(m)
}

// Overfills reports an open copy between disks that would take its target more than halfway from the limit to full.
// The margin keeps a copy that was let go at the limit from being stopped for the first writes.
func (c *Rechecker) Overfills(p *cluster.Partition, change DirChange) bool {
	dir, log := c.s.Dir(change.Target()), p.Log(change.Broker)
	if dir == nil || log.Future == nil || dir.Total.Value <= 0 || !dir.Free.Known {
		return false
	}
	left := dir.Free.Value - max(0, log.Size.Value-log.Future.Size)
	return float64(left) < (1-c.r.diskLimit())/2*float64(dir.Total.Value)
}

// requireAssignedDirs refuses assignments whose log_dirs cannot be honoured, and reports whether all can.
func requireAssignedDirs(p *planner) bool {
	var unknown, unread []string
	for _, a := range p.r.Assignments {
		for i, path := range a.LogDirs {
			switch dir := (cluster.DirID{Broker: a.Replicas[i], Path: path}); {
			case path == cluster.AnyDir || p.s.Dir(dir) != nil:
			case len(p.s.DirsOf(dir.Broker)) == 0:
				unread = append(unread, cluster.Plain(dir.String()))
			default:
				unknown = append(unknown, cluster.Plain(dir.String()))
			}
		}
	}
	if unread = distinct(unread); len(unread) > 0 {
		p.warn("log-dirs", counted(len(unread), "path", "is", "are")+" on a broker whose log directories are not known, and cannot be checked or honoured. Kafka chooses there.",
			"Plan on the live cluster, with those brokers running and Describe on Cluster.", unread...)
	}
	if unknown = distinct(unknown); len(unknown) > 0 {
		p.refuse("log-dirs", counted(len(unknown), "path", "is", "are")+" not among the broker's log directories.",
			`Write each as the broker does, or write "any". To list them: `+p.h.Target.Command("disks"), unknown...)
	}
	return len(unknown) == 0
}

// assignedDirs lists what an assignment's log_dirs would change. A broker with one directory has no choice.
func assignedDirs(s *cluster.Snapshot, part *cluster.Partition, a cluster.Assignment) (dirs []DirChange) {
	for i, path := range a.LogDirs {
		id := a.Replicas[i]
		log := part.Log(id)
		if log.Future != nil {
			log.Dir = log.Future.Dir // it counts as being at its target, like any open move
		}
		if path == cluster.AnyDir || len(s.DirsOf(id)) < 2 || log.Dir == path {
			continue
		}
		change := DirChange{Broker: id, To: path}
		if part.Has(id) {
			change.From = cmp.Or(part.Log(id).Dir, cluster.AnyDir)
		}
		dirs = append(dirs, change)
	}
	return dirs
}

// checkChosenDirs says what the moves depend on, and what they cost beside their bytes.
func (p *movePlanner) checkChosenDirs() {
	if !slices.ContainsFunc(p.moves, choosesDirs) || !p.require(cluster.ChoosingDirs) {
		return
	}
	if shifted := countShifts(p.moves); shifted > 0 {
		p.note("disk-move", counted(shifted, "replica", "changes disks within its broker", "change disks within their brokers")+", with nothing crossing the network. Kafka pauses a partition's retention and compaction while it moves.")
	}
}

func countShifts(moves []Move) (n int) {
	for _, m := range moves {
		for _, c := range m.Dirs {
			if c.From != "" {
				n++
			}
		}
	}
	return n
}
