// Package core is the whole embedded cluster as one state machine: brokers, topics, the controller's
// decisions, and followers copying from leaders.
//
// It has no clock, no lock and no goroutine. Its host serialises calls, sets Now before each, and
// calls Step whenever Due has come. Work is queued by the event that causes it, so a cluster at
// rest costs nothing, however many partitions it has.
package core

import (
	"encoding/base64"
	"encoding/binary"
	"maps"
	"math/rand/v2"
	"strconv"
	"time"

	"ballast/broker/internal/batch"
	"ballast/broker/internal/settings"
)

// Cluster is the state of all brokers.
type Cluster struct {
	ID  string
	Now time.Time

	nodes       []*Node // by id
	nodeByID    map[int32]*Node
	topics      map[string]*Topic
	topicByID   map[[16]byte]*Topic
	sorted      []*Topic // by name; nil when stale
	topicsMade  int
	static      settings.Values
	defaults    settings.Values // the dynamic cluster defaults
	tuning      tuning
	keepsELR    bool
	random      *rand.Rand
	filler      *batch.Filler
	live        func(int32) bool
	producerIDs int64
	quorum      Quorum
	work        work

	standbyDownSince [2]time.Time
	lastSession      int32
}

// tuning is the static settings that replication reads all the time.
type tuning struct {
	lagTime, fetchWait      time.Duration
	lagMessages, fetchBytes int64
}

// New returns a cluster without brokers. The static settings must have been checked.
func New(static settings.Values, seed uint64, now time.Time) *Cluster {
	c := &Cluster{
		Now:       now,
		nodeByID:  map[int32]*Node{},
		topics:    map[string]*Topic{},
		topicByID: map[[16]byte]*Topic{},
		static:    maps.Clone(static),
		random:    rand.New(rand.NewPCG(seed, 0)),
		filler:    batch.NewFiller(now.UnixMilli()),
		quorum:    Quorum{Leader: -1},
	}
	id := c.newUUID()
	c.ID = base64.RawURLEncoding.EncodeToString(id[:])
	c.live = func(id int32) bool { return !c.nodeByID[id].Fenced }
	s := c.Settings()
	if c.keepsELR = s.Int(settings.ELRVersion) > 0; c.keepsELR {
		// Kafka then keeps the minimum as a dynamic cluster default, which hides each broker's own.
		c.defaults = settings.Values{settings.MinISR: strconv.FormatInt(s.Int(settings.MinISR), 10)}
	}
	c.tuning = tuning{
		lagTime: s.Millis(settings.LagTime), fetchWait: s.Millis(settings.FetchWait),
		lagMessages: s.Int(settings.LagMessages), fetchBytes: s.Int(settings.FetchMaxBytes),
	}
	c.scheduleChores()
	return c
}

// Settings returns the configs that hold for the whole cluster.
func (c *Cluster) Settings() settings.Layers {
	return settings.Layers{Cluster: c.defaults, Static: c.static}
}

// KeepsELR reports whether eligible leader replicas are on.
func (c *Cluster) KeepsELR() bool { return c.keepsELR }

// NewProducerID returns an id that no producer has had.
func (c *Cluster) NewProducerID() int64 {
	c.producerIDs++
	return c.producerIDs - 1
}

// newUUID returns an id whose text form does not begin with a dash, which tools would take for a flag.
func (c *Cluster) newUUID() (id [16]byte) {
	binary.BigEndian.PutUint64(id[:8], c.random.Uint64()>>1)
	binary.BigEndian.PutUint64(id[8:], c.random.Uint64())
	return id
}
