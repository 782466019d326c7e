package cluster

import (
	"cmp"
	"slices"
	"time"
)

// DefaultRateWindow is how far back a RateMeter looks unless it is told otherwise.
const DefaultRateWindow = 30 * time.Second

// RateDetails is what a snapshot must hold for a RateMeter to learn from it.
const RateDetails = Sizes | Offsets

// RateMeter estimates each partition's traffic from successive snapshots. The zero value is ready. It is not safe for
// concurrent use.
//
// A log's growth is its write rate only while nothing is deleted from it and the same replica is measured. Where
// retention, compaction or a new leader spoils an interval, the rise of the end offset stands in, at the bytes that
// an offset took in the intervals that were not spoiled.
type RateMeter struct {
	// Window is the time that rates are averaged over. Zero means DefaultRateWindow.
	Window time.Duration

	clusterID   string
	topics      map[string]*topicHistory
	commits     commitHistory
	first, last time.Time // of the readings
}

type topicHistory struct {
	uid  string
	logs []logHistory // by partition id
}

// logHistory is the recent past of one partition's leading log.
type logHistory struct {
	at         int64         // of the last reading, in Unix nanoseconds; zero before the first
	blur       time.Duration // of that reading
	size       int64
	offsets    OffsetRange
	intervals  []interval // the oldest first
	offsetSize float64    // the bytes that a new offset takes; zero if that was never seen
	leader     BrokerID
	// compacted says that the log keeps offsets whose bytes are gone, so that its average is too low to go by.
	compacted bool
	written   Maybe[int64]
	read      consumption
}

// An interval is what happened to a log between two readings. A large cluster has millions, so they are small.
type interval struct {
	seconds, offsets float32
	grown            float32 // bytes, or spoiled
	size, held       float32 // the log's bytes and offsets at its end
}

// spoiled marks an interval in which the log's growth says nothing of what was written.
const spoiled = -1

// fewestIntervals are kept however long they are, so that one deletion does not spoil all there is.
const fewestIntervals = 3

// An interval must last blursPerInterval times the RateBlur of the readings at its ends. Otherwise its bytes and its
// offsets may belong to different times.
const blursPerInterval = 5

// Observe takes in a snapshot that was read with RateDetails. Topics that it lacks are forgotten. Read rates are known
// once two such snapshots have had every group.
func (m *RateMeter) Observe(s *Snapshot) {
	if s.ClusterID != m.clusterID || m.first.IsZero() {
		*m = RateMeter{Window: m.Window, clusterID: s.ClusterID, first: s.TakenAt}
	}
	if s.TakenAt.Before(m.last) {
		return // it was overtaken by a later read
	}
	m.last = s.TakenAt
	window := cmp.Or(m.Window, DefaultRateWindow)
	topics := make(map[string]*topicHistory, len(s.Topics))
	for i := range s.Topics {
		t := &s.Topics[i]
		h := m.history(t)
		if h == nil {
			h = &topicHistory{uid: t.UID}
		}
		if more := len(t.Partitions) - len(h.logs); more > 0 {
			h.logs = append(h.logs, make([]logHistory, more)...)
		}
		for j := range t.Partitions {
			if log := h.of(t.Partitions[j].ID); log != nil {
				log.observe(s, &t.Partitions[j], window)
			}
		}
		topics[t.Name] = h
	}
	m.topics = topics
	m.observeGroups(s, window)
}

// Measured is the time that the rates cover so far.
func (m *RateMeter) Measured() time.Duration {
	return min(m.last.Sub(m.first), cmp.Or(m.Window, DefaultRateWindow))
}

// Fill sets the rates of a snapshot that has not been published yet. Before the second reading it does nothing.
func (m *RateMeter) Fill(s *Snapshot) {
	if s.ClusterID != m.clusterID || m.Measured() == 0 {
		return
	}
	s.RatesOver = m.Measured()
	for i := range s.Topics {
		t := &s.Topics[i]
		h := m.history(t)
		for j := range t.Partitions {
			if p, log := &t.Partitions[j], h.of(t.Partitions[j].ID); log != nil && p.Leader != NoBroker {
				if p.WriteRate = log.written; m.commits.complete {
					p.ReadRate = log.readRate()
				}
			}
		}
	}
}

// history returns nil for a topic that is new, or has been created again.
func (m *RateMeter) history(t *Topic) *topicHistory {
	if h := m.topics[t.Name]; h != nil && h.uid == t.UID {
		return h
	}
	return nil
}

func (h *topicHistory) of(partition int32) *logHistory {
	if h == nil || partition < 0 || int(partition) >= len(h.logs) {
		return nil
	}
	return &h.logs[partition]
}

func (h *logHistory) observe(s *Snapshot, p *Partition, window time.Duration) {
	size, leader := p.Log(p.Leader).Size, s.Broker(p.Leader)
	if !size.Known || !p.Offsets.Known || leader == nil {
		h.written = Maybe[int64]{}
		return
	}
	at, offsets := cmp.Or(leader.OffsetsAt, s.TakenAt).UnixNano(), p.Offsets.Value
	switch {
	case at <= h.at:
		return
	case h.at == 0 || offsets.End < h.offsets.End: // truncated, or created again on a server without topic ids
		*h = logHistory{}
	default:
		last := interval{
			seconds: float32(time.Duration(at - h.at).Seconds()), offsets: float32(offsets.End - h.offsets.End),
			grown: float32(size.Value - h.size), size: float32(size.Value), held: float32(offsets.End - offsets.Start),
		}
		if last.grown < 0 || p.Leader != h.leader || offsets.Start != h.offsets.Start {
			last.grown = spoiled
		}
		if time.Duration(at-h.at) < blursPerInterval*max(h.blur, leader.RateBlur) {
			h.passOver(last)
			return
		}
		h.remember(last, window)
	}
	h.at, h.blur, h.leader, h.size, h.offsets = at, leader.RateBlur, p.Leader, size.Value, offsets
	if len(h.intervals) > 0 {
		h.written = h.estimate()
	}
}

// passOver leaves a blurred interval to grow until a later reading. It gives the rate only while there is no other.
func (h *logHistory) passOver(blurred interval) {
	trial := *h
	if len(h.intervals) == 0 {
		trial.intervals = []interval{blurred}
	}
	h.written = trial.estimate()
	h.offsetSize = trial.offsetSize
}

// remember adds an interval, and drops those that the window can do without.
func (h *logHistory) remember(last interval, window time.Duration) {
	covered, needed := float64(last.seconds), 0
	for ; needed < len(h.intervals) && (covered < window.Seconds() || needed+1 < fewestIntervals); needed++ {
		covered += float64(h.intervals[len(h.intervals)-1-needed].seconds)
	}
	if h.intervals == nil {
		h.intervals = make([]interval, 0, fewestIntervals) // all that a large cluster, which is read seldom, ever keeps
	}
	h.intervals = append(slices.Delete(h.intervals, 0, len(h.intervals)-needed), last)
}

func (h *logHistory) estimate() Maybe[int64] {
	// The size and the offsets are read a moment apart, and a deletion between them must not decide the average.
	var size, held float64
	for _, i := range h.intervals {
		size, held = size+float64(i.size), held+float64(i.held)
	}
	average, typical := size/max(1, held), h.medianOffsetSize()
	if typical > 0 {
		h.compacted = held > 0 && average < typical/2
	}
	// A deletion can take less than was written meanwhile. Where there are any, an interval of small offsets is suspect.
	least := 0.0
	if h.compacted || slices.ContainsFunc(h.intervals, func(i interval) bool { return i.grown == spoiled }) {
		least = 0.7 * typical
	}
	var seconds, grown, sound, unsound float64 // the last two count offsets
	for _, i := range h.intervals {
		seconds += float64(i.seconds)
		if i.grown != spoiled && float64(i.grown) >= least*float64(i.offsets) {
			grown, sound = grown+float64(i.grown), sound+float64(i.offsets)
		} else {
			unsound += float64(i.offsets)
		}
	}
	// The log's own average has a say too, though no more than the offsets that it has to account for.
	say := min(held, unsound)
	if h.compacted || average > 2*typical {
		say = 0
	}
	if typical > 0 && sound > 0 {
		h.offsetSize = (grown + say*average) / (sound + say)
	} else if held > 0 && !h.compacted {
		h.offsetSize = average
	}
	if unsound > 0 && h.offsetSize == 0 {
		return Maybe[int64]{}
	}
	return Known(int64((grown+unsound*h.offsetSize)/seconds + 0.5))
}

// medianOffsetSize is the bytes that the median offset took in the intervals in which the log grew, or zero if there was
// none. Intervals count by their offsets: one with few may hold the bytes of a burst whose offsets fell into the next.
func (h *logHistory) medianOffsetSize() float64 {
	type share struct{ size, offsets float32 }
	shares := make([]share, 0, 32)
	var total, passed float64
	for _, i := range h.intervals {
		if i.grown > 0 && i.offsets > 0 {
			shares, total = append(shares, share{i.grown / i.offsets, i.offsets}), total+float64(i.offsets)
		}
	}
	slices.SortFunc(shares, func(a, b share) int { return cmp.Compare(a.size, b.size) })
	for _, s := range shares {
		if passed += float64(s.offsets); passed > total/2 {
			return float64(s.size)
		}
	}
	return 0
}

// Rates is what producers add to one copy of the topic, and what all consumers read of it, in bytes a second. Each
// leaves out the partitions for which it is unknown, and is unknown if it is for all.
func (t *Topic) Rates() (written, read Maybe[int64]) {
	for i := range t.Partitions {
		written, read = plus(written, t.Partitions[i].WriteRate), plus(read, t.Partitions[i].ReadRate)
	}
	return written, read
}

// plus adds up what is known.
func plus(a, b Maybe[int64]) Maybe[int64] {
	return Maybe[int64]{Value: a.Value + b.Value, Known: a.Known || b.Known}
}

// OutRate is what the partition's leader sends to this many followers and to consumers, in bytes a second.
func (p *Partition) OutRate(followers int) int64 {
	return p.WriteRate.Value*int64(followers) + p.ReadRate.Value
}

// Rated reports whether the write rate of any partition is known.
func (s *Snapshot) Rated() bool {
	for _, p := range s.Partitions() {
		if p.WriteRate.Known {
			return true
		}
	}
	return false
}

// In is what reaches the disks of all brokers together, in bytes a second.
func (l Loads) In() (sum Maybe[int64]) {
	for _, load := range l {
		sum = plus(sum, load.In)
	}
	return sum
}

// runningFollowers counts the followers that fetch from the leader, once any open move has ended.
func (s *Snapshot) runningFollowers(p *Partition) int {
	running := p.RF()
	if len(p.ISR) < len(p.Replicas) {
		running -= len(slices.DeleteFunc(slices.Clone(p.Target()), s.Alive))
	}
	return max(0, running-1)
}
