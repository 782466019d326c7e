package placement

import (
	"cmp"
	"math"
	"slices"

	"ballast/actions/internal/diskroom"
	"ballast/cluster"
)

// baseWeight is added to every replica's size when loads are compared, so that differences of a few bytes between
// near-empty partitions do not outweigh replica counts.
const baseWeight = 1 << 20

// A node is a broker with the load that it would have under the plan so far.
type node struct {
	*cluster.Broker
	index    int
	rack     int  // noRack if unknown
	open     bool // may take new replicas
	shunned  bool // should not lead
	demoted  bool // goes last in every list
	leaving  bool
	room     int64 // bytes that may still be copied in. Replicas that leave give none back, as they go last.
	jbod     *jbod // nil unless it has several log directories
	weight   float64
	written  float64 // bytes a second that its replicas take in
	replicas int
	leaders  int // preferred
}

// refused reports a broker that Kafka accepts in no assignment, even one that only keeps it.
func (n *node) refused() bool {
	return n.Membership == cluster.Cordoned || n.Membership == cluster.Unregistered
}

// A draft is a partition that the plan may change.
type draft struct {
	*cluster.Partition
	topic    *cluster.Topic
	perNode  []int32 // replicas of the topic on each node, shared by the topic's drafts
	weight   float64
	need     int64   // the room that a copy takes
	load     load    // of one seat, once a gauge has been made
	from, to []*node // a nil in to is a seat that is yet to be filled
	blocked  Reason
	culprit  *node
}

// layout is the plan so far. The loads of the nodes always match the drafts' to lists and the untouched partitions,
// because only lift and put change a seat.
type layout struct {
	nodes    []*node // ascending by id
	byID     cluster.BrokerTable[node]
	drafts   []*draft // in the snapshot's order
	notes    []Note
	typical  float64 // the weight of an average replica, and so of one whose size is unknown
	copied   int64
	copyRate int64
	rated    bool // there is traffic enough to plan by

	draftBlock block[draft]
	seatBlock  block[*node]
}

func newLayout(s *cluster.Snapshot, rules Rules) *layout {
	l := &layout{typical: typicalWeight(s), copyRate: rules.CopyRate}
	racks := rackNumbers{}
	for i := range s.Brokers {
		b := &s.Brokers[i]
		n := l.add(b)
		n.rack, n.leaving = racks.of(b.Rack), rules.leaving(b)
		n.open = s.Serves(b.ID) && !n.leaving && !n.refused()
		n.demoted = b.Demoted || slices.Contains(rules.Demoted, b.ID)
		n.shunned = n.leaving || n.demoted || b.Membership == cluster.Maintenance
	}
	held, arriving := l.tally(s)
	for _, n := range l.nodes {
		n.room = room(n.Broker, cmp.Or(rules.DiskLimit, DefaultDiskLimit), held[n.index], arriving[n.ID])
	}
	l.openDirs(s, cmp.Or(rules.DiskLimit, DefaultDiskLimit))
	return l
}

func (l *layout) add(b *cluster.Broker) *node {
	n := &node{Broker: b, index: len(l.nodes), rack: noRack}
	l.nodes = append(l.nodes, n)
	l.byID.Set(b.ID, n)
	return n
}

func typicalWeight(s *cluster.Snapshot) float64 {
	var bytes, replicas float64
	for _, p := range s.Partitions() {
		if p.Size.Known {
			bytes += float64(p.Size.Value) * float64(len(p.Replicas))
			replicas += float64(len(p.Replicas))
		}
	}
	return baseWeight + bytes/max(1, replicas)
}

func (l *layout) weigh(p *cluster.Partition) float64 {
	if p.Size.Known {
		return baseWeight + float64(p.Size.Value)
	}
	return math.Round(l.typical) // whole numbers add up exactly, in any order
}

// tally sets the nodes' loads. It returns the bytes that each holds, and those that open moves have yet to bring.
func (l *layout) tally(s *cluster.Snapshot) (held []int64, arriving map[cluster.BrokerID]int64) {
	held, arriving = make([]int64, len(l.nodes)), map[cluster.BrokerID]int64{}
	var sent int64
	for _, p := range s.Partitions() {
		weight := l.weigh(p)
		sent += p.OutRate(len(p.Replicas))
		for position, id := range p.Replicas {
			n := l.byID.Get(id)
			if n == nil {
				n, held = l.add(&cluster.Broker{ID: id}), append(held, 0)
			}
			size := p.Size.Value
			if p.Adding(id) {
				size = min(size, p.Log(id).Size.Value)
				arriving[id] += p.Size.Value - size
			}
			held[n.index] += size
			if p.Move != nil && slices.Contains(p.Move.Removing, id) {
				continue
			}
			n.weight += weight
			n.written += float64(p.WriteRate.Value)
			n.replicas++
			if position == 0 {
				n.leaders++
			}
		}
	}
	l.rated = float64(sent) > negligible[trafficOut]
	return held, arriving
}

// room trusts the file system's own figure where there is one, since a disk holds more than the replicas in view.
func room(b *cluster.Broker, limit float64, held, arriving int64) int64 {
	if b.DiskTotal.Value <= 0 {
		return math.MaxInt64
	}
	used := b.DiskUsed(cluster.Load{Bytes: cluster.Known(max(held, b.Stored.Value.Bytes))}).Value
	return int64(limit*float64(b.DiskTotal.Value)) - used - arriving
}

// draft opens a partition for change. Callers go through the snapshot in order.
func (l *layout) draft(t *cluster.Topic, p *cluster.Partition) *draft {
	target := p.Target()
	seats, d := l.seatBlock.take(2*len(target)), &l.draftBlock.take(1)[0]
	*d = draft{Partition: p, topic: t, weight: l.weigh(p), from: seats[:len(target):len(target)], to: seats[len(target):]}
	d.need = diskroom.Need(p, p.Size.Value, l.copyRate)
	for i, id := range target {
		d.from[i] = l.byID.Get(id)
	}
	copy(d.to, d.from)
	if last := len(l.drafts) - 1; last >= 0 && l.drafts[last].topic == t {
		d.perNode = l.drafts[last].perNode
	} else {
		d.perNode = make([]int32, len(l.nodes))
		for i := range t.Partitions {
			for _, id := range t.Partitions[i].Target() {
				d.perNode[l.byID.Get(id).index]++
			}
		}
	}
	if p.Move != nil {
		d.blocked = AlreadyMoving
	}
	l.drafts = append(l.drafts, d)
	return d
}

// A seat is a position in a draft's replica list.
type seat struct {
	*draft
	position int
}

func (s seat) holder() *node { return s.to[s.position] }

// lift empties a seat, and returns who held it.
func (l *layout) lift(s seat) *node {
	n := s.holder()
	if n != nil {
		l.book(s, n, -1)
		s.to[s.position] = nil
	}
	return n
}

// put fills an empty seat.
func (l *layout) put(s seat, n *node) {
	s.to[s.position] = n
	l.book(s, n, +1)
}

func (l *layout) book(s seat, n *node, sign int) {
	n.weight += float64(sign) * s.weight
	n.written += float64(sign) * float64(s.WriteRate.Value)
	n.replicas += sign
	s.perNode[n.index] += int32(sign)
	if s.position == 0 {
		n.leaders += sign
	}
	if !slices.Contains(s.from, n) {
		n.bookRoom(s.draft, sign)
		l.copied += int64(sign) * s.Size.Value
	}
}

// assign replaces a draft's whole list.
func (l *layout) assign(d *draft, to []*node) {
	for position := range d.to {
		l.lift(seat{d, position})
	}
	d.to = append(d.to[:0], to...)
	for position, n := range d.to {
		if n != nil {
			l.put(seat{d, position}, n)
		}
	}
}

// admits reports whether a node may fill an empty seat of the draft: rule 1.
func (d *draft) admits(n *node) bool {
	return !slices.Contains(d.to, n) && (n.open && d.need <= n.room || slices.Contains(d.from, n))
}

// block takes back all that was planned for a draft.
func (l *layout) block(d *draft, reason Reason, culprit *node) {
	l.assign(d, d.from)
	d.blocked, d.culprit = reason, culprit
}

// blockIfRefused blocks a draft that keeps a broker which Kafka would refuse.
func (l *layout) blockIfRefused(d *draft) {
	if at := slices.IndexFunc(d.to, func(n *node) bool { return n != nil && n.refused() }); at >= 0 && d.blocked == "" {
		l.blockOn(d, d.to[at])
	}
}

func (l *layout) blockOn(d *draft, refused *node) {
	if refused.Membership == cluster.Cordoned {
		l.block(d, KeepsCordoned, refused)
	} else {
		l.block(d, KeepsUnregistered, refused)
	}
}

// blockUnfilled blocks a draft for one of whose seats none of the candidates is admitted.
func (l *layout) blockUnfilled(d *draft, candidates []*node) {
	spare, empty := 0, 0
	for _, n := range candidates {
		if n.open && !slices.Contains(d.to, n) {
			spare++
		}
	}
	for _, n := range d.to {
		if n == nil {
			empty++
		}
	}
	if spare == 0 || spare < empty && len(candidates) == len(l.nodes) {
		l.block(d, TooFewBrokers, nil)
	} else {
		l.block(d, NoRoom, nil)
	}
}

func (l *layout) result() Result {
	result := Result{Notes: l.notes}
	for _, d := range l.drafts {
		dirs, full := d.chosenDirs()
		if full != nil {
			l.block(d, NoRoom, full)
		}
		switch {
		case d.blocked != "":
			blocked := Blocked{PartitionID: d.topic.IDOf(d.Partition), Reason: d.blocked, Broker: cluster.NoBroker}
			if d.culprit != nil {
				blocked.Broker = d.culprit.ID
			}
			result.Blocked = append(result.Blocked, blocked)
		case !slices.Equal(d.from, d.to):
			moveLast(d.to[1:], func(n *node) bool { return n.demoted })
			to := make([]cluster.BrokerID, len(d.to))
			for i, n := range d.to {
				to[i] = n.ID
			}
			result.Changes = append(result.Changes, Change{Topic: d.topic, Partition: d.Partition, To: to, Dirs: dirs})
		}
	}
	return result
}
