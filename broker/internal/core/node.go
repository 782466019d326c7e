package core

import (
	"cmp"
	"slices"
	"time"

	"ballast/broker/internal/replica"
	"ballast/broker/internal/settings"
)

// Node is one broker.
type Node struct {
	ID   int32
	Rack string
	Port int32
	Dirs []*Dir

	Running      bool // the process is there
	Fenced       bool // the controller counts it as dead, rightly or not
	Unregistered bool

	joined         bool      // this run of the process has registered with the controller
	sameRun        bool      // it was frozen, and has not restarted since
	sessionEnds    time.Time // when the controller will notice that a run has ended
	crashed, wiped bool      // what the controller learns at the next registration
	slow, cordoned bool
	sessions       map[int32]bool // the fetch sessions of this run

	wanted           map[logName]*Dir    // for replicas that it has yet to get
	lost             map[*Partition]*Dir // with a directory that has failed
	replicas         []*Replica
	configs, static  settings.Values
	minISR           int // for the topics that set none
	sending, copying replica.Throttle
	link             link
	shifting         replica.Throttle // between its own directories
}

// Serving reports whether the broker leads, copies and answers for its replicas.
func (n *Node) Serving() bool { return n.Running && n.joined }

// Disk is the size of all its directories.
func (n *Node) Disk() (total int64) {
	for _, d := range n.Dirs {
		total += d.Size
	}
	return total
}

// Replicas returns the broker's replicas, those of a topic together and in order.
func (n *Node) Replicas() []*Replica {
	order := func(a, b *Replica) int {
		p, q := a.Partition, b.Partition
		return cmp.Or(cmp.Compare(p.Topic.serial, q.Topic.serial), cmp.Compare(p.Index, q.Index))
	}
	if !slices.IsSortedFunc(n.replicas, order) {
		slices.SortFunc(n.replicas, order)
		for i, r := range n.replicas {
			r.slot = int32(i)
		}
	}
	return n.replicas
}

func (n *Node) host(r *Replica) {
	n.place(r)
	r.slot = int32(len(n.replicas))
	n.replicas = append(n.replicas, r)
}

func (n *Node) evict(r *Replica) {
	r.edit(func(log *replica.Log) { *log = replica.Log{} })
	r.dropFuture()
	r.Dir.logs--
	last := n.replicas[len(n.replicas)-1]
	n.replicas[r.slot], last.slot = last, r.slot
	n.replicas = slices.Delete(n.replicas, len(n.replicas)-1, len(n.replicas))
	r.evicted = true
}

// AddNode registers a broker that has not started yet. Its id must be new.
func (c *Cluster) AddNode(id int32, rack string, port int32, dirs []*Dir) *Node {
	n := &Node{ID: id, Rack: rack, Port: port, Dirs: dirs, Fenced: true, static: c.static}
	c.nodeByID[id] = n
	c.nodes = append(c.nodes, n)
	slices.SortFunc(c.nodes, func(a, b *Node) int { return cmp.Compare(a.ID, b.ID) })
	c.configureNode(n)
	return n
}

// Node returns the broker with this id, or nil.
func (c *Cluster) Node(id int32) *Node { return c.nodeByID[id] }

// Nodes returns every broker by id, unregistered ones too.
func (c *Cluster) Nodes() []*Node { return c.nodes }

// AnyLiveNode picks a broker as Kafka does for the controller id of a Metadata response, or -1.
func (c *Cluster) AnyLiveNode() int32 {
	live := slices.DeleteFunc(slices.Clone(c.nodes), func(n *Node) bool { return n.Fenced })
	if len(live) == 0 {
		return -1
	}
	return live[c.random.IntN(len(live))].ID
}
