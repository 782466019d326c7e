package actions

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ballast/actions/internal/diskroom"
	"ballast/actions/placement"
	"ballast/cluster"
	"ballast/cluster/units"
)

// DrainedDir is a log directory that a job empties.
type DrainedDir struct {
	cluster.DirID
	// Failed says that it had failed, so only the replicas that are lost with it are to be moved.
	Failed bool `json:"failed,omitempty"`
}

// ParseDir reads a log directory as commands name it: "3:/data/b".
func ParseDir(text string) (cluster.DirID, error) {
	broker, path, _ := strings.Cut(text, ":")
	id, err := strconv.ParseUint(broker, 10, 31)
	if err != nil || path == "" || path != cluster.Plain(path) {
		return cluster.DirID{}, fmt.Errorf("%.80q is not a log directory: write the broker's id and the path, like 3:/data/b", text)
	}
	return cluster.DirID{Broker: cluster.BrokerID(id), Path: path}, nil
}

func drainDirRequest(dir cluster.DirID) *Request {
	return &Request{Kind: DrainDir, Dir: dir, Pace: DefaultPace()}
}

// InDir reports whether a partition has a replica in a log directory or on its way there, or has lost one with it.
func InDir(s *cluster.Snapshot, p *cluster.Partition, id cluster.DirID) bool {
	if !p.Has(id.Broker) {
		return false
	}
	if dir := s.Dir(id); dir != nil && dir.Offline {
		return s.OnFailedDisk(p, id.Broker)
	}
	return s.DirOf(p, id.Broker) == id.Path || headsFor(p, id)
}

// headsFor reports a replica that is being moved to this directory from another of its broker's.
func headsFor(p *cluster.Partition, id cluster.DirID) bool {
	future := p.Log(id.Broker).Future
	return future != nil && future.Dir == id.Path
}

// dirDrainPlanner plans how one log directory is emptied and kept empty.
type dirDrainPlanner struct {
	*movePlanner
	dir *cluster.LogDir
}

func planDrainDir(p *movePlanner) {
	dir := findDir(&p.planner)
	if dir == nil || !p.require(cluster.Reassigning) {
		return
	}
	if dir.Offline {
		p.plan.Title = "Restore the replicas of " + dir.ID().String()
	} else if !p.require(cluster.ChoosingDirs) {
		return
	}
	var held []held
	listed := 0 // the broker does not count a copy that is on its way in
	for t, part := range p.s.Partitions() {
		if InDir(p.s, part, dir.ID()) {
			held = append(held, heldIn(t, part, dir.Broker))
			if !headsFor(part, dir.ID()) {
				listed++
			}
		}
	}
	if !dir.Offline && !dir.Stored.Known && hasUnplaced(p.s, dir.Broker) {
		p.refuse("log-dirs", fmt.Sprintf("It is not known which directory holds each replica of broker %d.", dir.Broker), "Take a new snapshot, or plan on the live cluster.")
		return
	}
	d := dirDrainPlanner{p, dir}
	d.moveOut(held)
	d.checkHiddenIn(listed)
	checkStrays(&p.planner, func(id cluster.DirID) bool { return id == dir.ID() })
	if d.cordonDir(); len(held) > 0 || len(p.plan.Steps.Settings) > 0 {
		p.plan.Steps.EmptyDirs = []DrainedDir{{dir.ID(), dir.Offline}}
	} else {
		p.note("nothing-to-move", "No replica is in "+dir.ID().String()+", or was lost with it.")
	}
	if d.endsCordoned() {
		checkCordonsHold(&p.planner, []cluster.LogDir{*dir})
	}
	d.adviseAfterDrain()
}

// findDir returns the directory to drain, or refuses. Shells add a slash to a path that they complete.
func findDir(p *planner) *cluster.LogDir {
	id := p.r.Dir
	p.plan.Title = "Drain " + cluster.Plain(id.String())
	if !p.requireBrokers([]cluster.BrokerID{id.Broker}) {
		return nil
	}
	dirs := p.s.DirsOf(id.Broker)
	at := slices.IndexFunc(dirs, func(d cluster.LogDir) bool { return strings.TrimRight(d.Path, "/") == strings.TrimRight(id.Path, "/") })
	decommission := p.h.Target.CommandFor(*newRequest(Decommission, []cluster.BrokerID{id.Broker}))
	switch gap := gapOf(p.s, cluster.Sizes, id.Broker); {
	case !p.s.Alive(id.Broker):
		p.refuse("broker-down", fmt.Sprintf("Broker %d is down, so it cannot say what its directories hold.", id.Broker), "Start it, or rebuild all its replicas elsewhere: "+decommission)
	case len(dirs) == 0 && gap != nil:
		p.refuse("log-dirs", fmt.Sprintf("The log directories of broker %d could not be read.", id.Broker), sentence(gap.Reason))
	case len(dirs) == 0:
		p.refuse("log-dirs", fmt.Sprintf("The log directories of broker %d are not known.", id.Broker), "Take a new snapshot, or plan on the live cluster.")
	case at < 0:
		paths := make([]string, len(dirs))
		for i := range dirs {
			paths[i] = dirs[i].Path
		}
		p.refuse("log-dirs", fmt.Sprintf("Broker %d has no log directory %s.", id.Broker, cluster.Plain(id.Path)), "It has "+strings.Join(paths, ", ")+".")
	case len(dirs) == 1:
		p.refuse("log-dirs", fmt.Sprintf("%s is the only log directory of broker %d.", dirs[0].Path, id.Broker), "To empty the broker: "+decommission)
	default:
		p.plan.Title = "Drain " + dirs[at].ID().String()
		return &dirs[at]
	}
	return nil
}

func hasUnplaced(s *cluster.Snapshot, id cluster.BrokerID) bool {
	for _, part := range s.Partitions() {
		if part.Has(id) && part.Log(id).Dir == "" && !part.Adding(id) && !s.OnFailedDisk(part, id) {
			return true
		}
	}
	return false
}

// held is a partition with the size of its replica on one broker.
type held struct {
	topic *cluster.Topic
	*cluster.Partition
	size int64
}

func heldIn(t *cluster.Topic, p *cluster.Partition, id cluster.BrokerID) held {
	return held{t, p, p.Log(id).Size.Or(p.Size.Value)}
}

// moveOut fills the directory's siblings, with the largest replicas first so that the fewest bytes cross the network.
// The rest go to other brokers. So does all that was lost: Kafka does not rebuild it on its own broker before a restart.
func (p dirDrainPlanner) moveOut(replicas []held) {
	slices.SortStableFunc(replicas, func(a, b held) int { return cmp.Compare(b.size, a.size) })
	confirmed := make(map[cluster.PartitionID]Move, len(p.confirmed))
	for _, m := range p.confirmed {
		confirmed[m.PartitionID] = m
	}
	disks, evicted := p.disks(), map[cluster.PartitionID]bool{}
	for _, r := range replicas {
		id, sibling := r.topic.IDOf(r.Partition), ""
		need, _ := diskroom.NeedWithin(r.Partition, r.size, disks.copyRate) // proposeIn blocks a copy that never ends
		if m, ok := confirmed[id]; ok {
			sibling = m.dirOn(p.dir.Broker)
		} else if d := disks.dirs(p.dir.Broker).Best(need, p.dir.Path); d != nil && !p.dir.Offline {
			sibling = d.Path
		}
		switch {
		case r.Log(p.dir.Broker).Future != nil:
			p.block(id, alreadyMoving, cluster.NoBroker)
		case sibling == "":
			evicted[id] = true
		default:
			p.proposeIn(r.topic, r.Partition, r.Replicas, []DirChange{{p.dir.Broker, p.dir.Path, sibling}}, disks)
		}
	}
	within := len(p.moves)
	if len(evicted) > 0 {
		p.place(placement.Evict(p.s, p.rules(), p.dir.Broker, evicted))
	}
	switch away := len(p.moves) - within; {
	case away > 0 && p.dir.Offline:
		p.note("disk-drain", counted(away, "lost replica", "is", "are")+" rebuilt on other brokers. Kafka would not rebuild one on its own broker before a restart.")
	case away > 0:
		p.note("disk-drain", fmt.Sprintf("%s to other brokers, for want of room on the other disks of broker %d.", counted(away, "replica", "goes", "go"), p.dir.Broker))
	}
	slices.SortFunc(p.moves, func(a, b Move) int { return a.Compare(b.PartitionID) })
}

// checkHiddenIn looks for replicas in the directory that the topic list, which permissions filter, does not show.
func (p dirDrainPlanner) checkHiddenIn(seen int) {
	hidden := p.dir.Stored.Value.Replicas - seen - len(straysWhere(p.s, func(id cluster.DirID) bool { return id == p.dir.ID() }))
	c := Check{Name: "hidden-replicas", AtFault: []string{p.dir.ID().String()}, Remedy: "Use an account with Describe on every topic."}
	switch {
	case p.dir.Offline && hidesTopics(p.s):
		c.Summary = "This user cannot see every topic, and a failed directory cannot say what it held."
	case hidden > 0:
		c.Summary = fmt.Sprintf("%s holds %s that this user cannot see.", p.dir.ID(), units.Count(hidden, "replica"))
	default:
		return
	}
	p.skippable(c)
}

// cordonDir keeps new replicas out. Kafka would otherwise favour the directory, which has the fewest logs.
func (p dirDrainPlanner) cordonDir() {
	if !p.dir.Open() || p.running {
		return
	}
	paths, spare := []string{p.dir.Path}, false
	for _, other := range p.s.DirsOf(p.dir.Broker) {
		if other.Cordoned {
			paths = append(paths, other.Path)
		}
		spare = spare || other.Open() && other.Path != p.dir.Path
	}
	switch {
	case !p.s.Can(cluster.Cordoning):
		p.warn("cordon", "This cluster cannot cordon a directory, and Kafka puts new replicas in the one with the fewest logs. Those that land there are moved too, until the job ends.",
			"Take the directory out of log.dirs, and restart the broker, soon afterwards.")
	case !spare:
		p.warn("cordon", fmt.Sprintf("The directory is not cordoned: it is the last open one of broker %d, and Kafka refuses any replica list that names a broker without one.", p.dir.Broker), "")
	default:
		p.plan.Steps.Settings = []cluster.SettingChange{cordonOf(p.dir.Broker, paths)}
	}
}

func (p dirDrainPlanner) endsCordoned() bool { return p.dir.Cordoned || len(p.plan.Steps.Settings) > 0 }

// checkCordonsHold warns of directories that are to stay empty, but whose cordon Kafka ignores.
func checkCordonsHold(p *planner, dirs []cluster.LogDir) {
	var ignored []string
	for _, dir := range dirs {
		if dir.CordonIgnored && !dir.Offline {
			ignored = append(ignored, dir.ID().String())
		}
	}
	if len(ignored) > 0 {
		p.warn("cordon", "Kafka ignores a cordon of "+strings.Join(ignored, ", ")+", because log.dirs spells the path differently, for example with a slash at its end. "+
			"ballast puts no replica there, but new topics may land there.",
			"Write each path in log.dirs exactly as it is shown here, and restart the broker.", ignored...)
	}
}

// cordonOf is the edit that leaves a broker with exactly these directories cordoned.
func cordonOf(id cluster.BrokerID, paths []string) cluster.SettingChange {
	change := cluster.SettingChange{Resource: cluster.BrokerResource(id), Name: cluster.CordonKey, Edit: cluster.Delete}
	if len(paths) > 0 {
		change.Edit, change.Value = cluster.Set, strings.Join(distinct(paths), ",")
	}
	return change
}

// UncordonDir is the request that lets a log directory take replicas again.
func UncordonDir(s *cluster.Snapshot, id cluster.DirID) Request {
	var others []string
	for _, dir := range s.DirsOf(id.Broker) {
		if dir.Cordoned && dir.Path != id.Path {
			others = append(others, dir.Path)
		}
	}
	return Request{Kind: Configure, Settings: []cluster.SettingChange{cordonOf(id.Broker, others)}, Pace: DefaultPace()}
}

func (p dirDrainPlanner) adviseAfterDrain() {
	switch {
	case len(p.plan.Blocked) > 0:
		p.afterwards("Some replicas stay in " + p.dir.ID().String() + ": clear what blocked them, then drain it again.")
	case p.dir.Offline:
		p.afterwards(fmt.Sprintf("Replace the disk, or take it out of log.dirs, and restart broker %d. Until then the cluster counts as unhealthy.", p.dir.Broker))
	case p.dir.CordonIgnored && p.endsCordoned():
		p.next(Advice{Text: "Kafka may put new topics in the directory, but ballast keeps out of it. To use it again", Request: new(UncordonDir(p.s, p.dir.ID()))})
	case p.endsCordoned():
		p.next(Advice{Text: "The directory stays cordoned. To use it again", Request: new(UncordonDir(p.s, p.dir.ID()))})
	}
}

func planNativeDrainDir(p *planner) {
	p.plan.Title = "Drain " + cluster.Plain(p.r.Dir.String())
	refuseOneDir(p, "To empty the broker: "+p.h.Target.CommandFor(*newRequest(Decommission, []cluster.BrokerID{p.r.Dir.Broker})))
}

func refuseOneDir(p *planner, remedy string) {
	p.refuse("supported", "A Redpanda broker has one data directory, so there is no other disk to move to.", remedy)
}

// DirProvenEmpty returns nil if a log directory holds no replica and is getting none, and none that was lost with it is still assigned.
func DirProvenEmpty(s *cluster.Snapshot, id cluster.DirID) error {
	dir, held := s.Dir(id), 0
	if dir == nil {
		return unreadDirs(s, id.Broker)
	}
	for _, p := range s.Partitions() {
		if InDir(s, p, id) {
			held++
		}
	}
	switch {
	case held > 0:
		return fmt.Errorf("%s still has %s", id, units.Count(held, "replica"))
	case dir.Offline && hidesTopics(s):
		return errors.New("this user cannot see every topic, so a lost replica may still be assigned")
	case dir.Offline:
		return nil
	case !dir.Stored.Known:
		return unreadDirs(s, id.Broker)
	case dir.Stored.Value.Replicas == 0 && dir.Stored.Value.Bytes > 0: // of a topic that this user cannot see
		return fmt.Errorf("a replica is being moved to %s", id)
	}
	return logsLeft(id.String(), dir.Stored.Value.Replicas, straysWhere(s, func(other cluster.DirID) bool { return other == id }))
}
