package machine_test

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"ballast/cluster"
)

const brokerCount = 5

type ids = []cluster.BrokerID

// model is a Kafka cluster without a network or a clock of its own. Its rules are those of a KRaft controller with
// eligible leader replicas. With zooKeeper, it also has the broken APPEND of releases before 3.3.
type model struct {
	now        time.Time
	zooKeeper  bool
	hidesRates bool // as 2.4 does
	controller bool
	alive      [brokerCount + 1]bool
	racks      [brokerCount + 1]string
	brokers    [brokerCount + 1]map[string]string
	topics     []*topic // ascending by name
	created    int

	views []*view // the last is current unless it is superseded
}

type topic struct {
	name, uid  string
	settings   map[string]string
	partitions []*partition
}

type partition struct {
	replicas, isr, elr ids
	adding, removing   ids
	moving             bool
	leader             cluster.BrokerID
	size               int64
	inSyncAt           [brokerCount + 1]time.Time // when a replica that is copying will have caught up

	born, movingSince time.Time
	isrSince          time.Time // when the ISR last changed
}

// view is the cluster as a broker that lags may still show it.
type view struct {
	snap       *cluster.Snapshot
	settings   map[string]map[string]string
	superseded time.Time
}

func newModel() *model {
	m := &model{now: time.Date(2026, 3, 14, 3, 0, 0, 0, time.UTC), controller: true}
	for id := 1; id <= brokerCount; id++ {
		m.alive[id], m.brokers[id] = true, map[string]string{}
	}
	return m
}

func (m *model) touch() {
	if n := len(m.views); n > 0 && m.views[n-1].superseded.IsZero() {
		m.views[n-1].superseded = m.now
	}
}

func (m *model) topic(name string) *topic {
	if i := slices.IndexFunc(m.topics, func(t *topic) bool { return t.name == name }); i >= 0 {
		return m.topics[i]
	}
	return nil
}

func (m *model) partition(id cluster.PartitionID) (*topic, *partition) {
	if t := m.topic(id.Topic); t != nil && int(id.Partition) < len(t.partitions) {
		return t, t.partitions[id.Partition]
	}
	return nil, nil
}

func (m *model) each(do func(cluster.PartitionID, *topic, *partition)) {
	for _, t := range m.topics {
		for i, p := range t.partitions {
			do(cluster.PartitionID{Topic: t.name, Partition: int32(i)}, t, p)
		}
	}
}

func (m *model) create(name string, size int64, assignment ...ids) *topic {
	m.created++
	t := &topic{name: name, uid: "uid" + strconv.Itoa(m.created), settings: map[string]string{}}
	m.topics = append(m.topics, t)
	slices.SortFunc(m.topics, func(a, b *topic) int { return cmp.Compare(a.name, b.name) })
	for _, replicas := range assignment {
		m.addPartition(t, size, replicas)
	}
	return t
}

func (m *model) addPartition(t *topic, size int64, replicas ids) {
	m.touch()
	t.partitions = append(t.partitions, &partition{replicas: replicas, isr: replicas, leader: replicas[0], size: size, born: m.now})
}

func (m *model) remove(name string) {
	m.touch()
	m.topics = slices.DeleteFunc(m.topics, func(t *topic) bool { return t.name == name })
}

func (m *model) cordoned(id cluster.BrokerID) bool {
	return !m.zooKeeper && m.brokers[id][cluster.CordonKey] == "*"
}

func (t *topic) minISR() int {
	n, _ := strconv.Atoi(cmp.Or(t.settings[cluster.MinISRKey], "1"))
	return n
}

func (m *model) setISR(t *topic, p *partition, isr ids) {
	m.touch()
	if len(isr) >= min(t.minISR(), len(p.replicas)) {
		p.elr = nil
	} else {
		p.elr = cluster.Without(slices.Concat(p.elr, cluster.Without(p.isr, p.elr...)), isr...)
		p.elr = slices.DeleteFunc(p.elr, func(id cluster.BrokerID) bool { return !slices.Contains(p.replicas, id) })
	}
	if p.isr, p.isrSince = isr, m.now; !slices.Contains(isr, p.leader) {
		p.leader = cluster.NoBroker
		if i := slices.IndexFunc(p.replicas, func(id cluster.BrokerID) bool { return slices.Contains(isr, id) }); i >= 0 {
			p.leader = p.replicas[i]
		}
	}
}

func (m *model) stop(id cluster.BrokerID) {
	m.touch()
	m.alive[id] = false
	m.each(func(_ cluster.PartitionID, t *topic, p *partition) {
		if slices.Contains(p.isr, id) {
			m.setISR(t, p, cluster.Without(p.isr, id))
		}
	})
}

func (m *model) start(id cluster.BrokerID) {
	m.touch()
	m.alive[id] = true
}

// advance lets replicas catch up, eligible ones take the lead, and moves end.
func (m *model) advance(now time.Time) {
	m.now = now
	for _, t := range m.topics {
		for _, p := range t.partitions {
			if m.controller && (p.moving || len(p.isr) < len(p.replicas)) {
				m.replicate(t, p)
				m.complete(t, p)
			}
		}
	}
}

func (m *model) replicate(t *topic, p *partition) {
	for _, id := range p.replicas {
		switch at := &p.inSyncAt[id]; {
		case slices.Contains(p.isr, id) || !m.alive[id]:
			*at = time.Time{}
		case p.leader == cluster.NoBroker:
			if *at = (time.Time{}); slices.Contains(p.elr, id) {
				m.setISR(t, p, ids{id})
			}
		case at.IsZero() && slices.Contains(p.adding, id): // 4 MiB a second, and each broker a little slower than the last
			*at = m.now.Add(time.Duration(p.size) * time.Second / (4 << 20) * time.Duration(id+3) / 4)
		case at.IsZero():
			*at = m.now.Add(time.Second / 2)
		case !at.After(m.now):
			m.setISR(t, p, slices.Concat(p.isr, ids{id}))
		}
	}
}

func (p *partition) target() ids { return cluster.Without(p.replicas, p.removing...) }
func (p *partition) origin() ids { return cluster.Without(p.replicas, p.adding...) }

func (m *model) complete(t *topic, p *partition) {
	if !p.moving || slices.ContainsFunc(p.adding, func(id cluster.BrokerID) bool { return !slices.Contains(p.isr, id) }) {
		return
	}
	target, isr := p.target(), cluster.Without(p.isr, p.removing...)
	if len(isr) > 0 && (len(p.removing) <= len(p.adding) || len(isr) == len(target)) {
		p.replicas, p.adding, p.removing, p.moving = target, nil, nil, false
		m.setISR(t, p, isr)
	}
}

func (m *model) reassign(a cluster.Assignment) error {
	t, p := m.partition(a.PartitionID)
	switch {
	case p == nil:
		return cluster.ErrNotFound
	case slices.ContainsFunc(a.Replicas, m.cordoned):
		return cluster.ErrRejected
	case p.moving && slices.Equal(p.target(), a.Replicas):
		return nil
	}
	m.touch()
	p.adding, p.removing = cluster.Without(a.Replicas, p.replicas...), cluster.Without(p.replicas, a.Replicas...)
	p.replicas, p.moving, p.movingSince = slices.Concat(a.Replicas, p.removing), len(p.adding)+len(p.removing) > 0, m.now
	for _, id := range p.adding {
		p.inSyncAt[id] = time.Time{}
	}
	m.complete(t, p)
	return nil
}

func (m *model) cancel(id cluster.PartitionID) error {
	t, p := m.partition(id)
	switch {
	case p == nil:
		return cluster.ErrNotFound
	case !p.moving:
		return cluster.ErrNotMoving
	case len(cluster.Without(p.isr, p.adding...)) == 0:
		return cluster.ErrRejected
	}
	isr := cluster.Without(p.isr, p.adding...)
	p.replicas, p.adding, p.removing, p.moving = p.origin(), nil, nil, false
	m.setISR(t, p, isr)
	return nil
}

func (m *model) elect(id cluster.PartitionID) error {
	_, p := m.partition(id)
	switch {
	case p == nil:
		return cluster.ErrNotFound
	case !slices.Contains(p.isr, p.replicas[0]):
		return cluster.ErrNoCandidate
	}
	m.touch()
	p.leader = p.replicas[0]
	return nil
}

// settingsOf returns what is set on a resource, or why that cannot be reached.
func (m *model) settingsOf(r cluster.Resource) (map[string]string, error) {
	if r.Topic == "" && !m.alive[r.Broker] {
		return nil, cluster.ErrUnreachable
	} else if r.Topic == "" {
		return m.brokers[r.Broker], nil
	} else if t := m.topic(r.Topic); t != nil {
		return t.settings, nil
	}
	return nil, cluster.ErrNotFound
}

func (m *model) alter(c cluster.SettingChange) error {
	settings, err := m.settingsOf(c.Resource)
	if err != nil {
		return err
	}
	m.touch()
	before := settings[c.Name]
	have, items := strings.Split(before, ","), strings.Split(c.Value, ",")
	if before == "" && !m.zooKeeper {
		have = nil
	}
	switch c.Edit {
	case cluster.Set:
		settings[c.Name] = c.Value
	case cluster.Delete:
		delete(settings, c.Name)
	case cluster.Append:
		settings[c.Name] = strings.Join(append(have, slices.DeleteFunc(items, func(item string) bool { return slices.Contains(have, item) })...), ",")
	case cluster.Subtract:
		settings[c.Name] = strings.Join(slices.DeleteFunc(have, func(item string) bool { return slices.Contains(items, item) }), ",")
	}
	if c.Name == cluster.MinISRKey && settings[c.Name] != before {
		for _, p := range m.topic(c.Resource.Topic).partitions {
			p.elr = nil
		}
	}
	return nil
}

// current is the cluster as it is now.
func (m *model) current() *view {
	if n := len(m.views); n > 0 && m.views[n-1].superseded.IsZero() {
		return m.views[n-1]
	}
	s := &cluster.Snapshot{
		ClusterID: "model", Controller: cluster.Known(cluster.BrokerID(100)), DefaultMinISR: cluster.Known(1), MovesUnknown: !m.controller,
		Rules: cluster.Rules{ZooKeeper: m.zooKeeper}, Brokers: make([]cluster.Broker, brokerCount), Topics: make([]cluster.Topic, len(m.topics)),
	}
	if m.zooKeeper {
		s.Lacks = cluster.Lacks{cluster.Cordoning: "too old"}
	}
	if !m.controller {
		s.Controller = cluster.Known(cluster.NoBroker)
	}
	v := &view{snap: s, settings: make(map[string]map[string]string, len(m.topics))}
	var stored [brokerCount + 1]int
	for i, t := range m.topics {
		v.settings[t.name] = maps.Clone(t.settings)
		s.Topics[i] = cluster.Topic{
			Name: t.name, UID: t.uid, MinISR: cluster.Known(t.minISR()), MinISRSource: cluster.FromTopic, Partitions: make([]cluster.Partition, len(t.partitions)),
			LeaderThrottled: t.settings[cluster.LeaderThrottledKey], FollowerThrottled: t.settings[cluster.FollowerThrottledKey],
		}
		for n, p := range t.partitions {
			shown := &s.Topics[i].Partitions[n]
			*shown = cluster.Partition{ID: int32(n), Leader: p.leader, Replicas: p.replicas, ISR: p.isr, ELR: p.elr, Size: cluster.Known(p.size)}
			if p.moving && m.controller {
				shown.Move = &cluster.Move{Adding: p.adding, Removing: p.removing}
			}
			for _, id := range p.replicas {
				stored[id]++
			}
		}
	}
	for i := range s.Brokers {
		id, b := cluster.BrokerID(i+1), &s.Brokers[i]
		*b = cluster.Broker{ID: id, Rack: m.racks[id], Alive: m.alive[id], Stored: cluster.Maybe[cluster.Storage]{Value: cluster.Storage{Replicas: stored[id]}, Known: m.alive[id]}}
		if m.cordoned(id) {
			b.Membership = cluster.Cordoned
		}
	}
	m.views = append(m.views, v)
	return v
}

// allSettings lists what is set anywhere, for a comparison.
func (m *model) allSettings() map[string]string {
	all := map[string]string{}
	for id, settings := range m.brokers {
		for name, value := range settings {
			all["broker "+strconv.Itoa(id)+" "+name] = value
		}
	}
	for _, t := range m.topics {
		for name, value := range t.settings {
			all["topic "+t.name+" "+name] = value
		}
	}
	return all
}
