package actions

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"ballast/cluster"
	"ballast/cluster/units"
)

// Sizing is what an assessment needs beyond the snapshot. All of it is optional.
type Sizing struct {
	Target    int                          // brokers to judge; zero means the minimum
	Retention cluster.Maybe[time.Duration] // on local disks
	WriteRate cluster.Maybe[int64]         // bytes a second that reach the disks of the whole cluster
	Disk      cluster.Maybe[int64]         // of one broker; if unknown, the smallest that the cluster reports
	Cores     cluster.Maybe[int]           // likewise
	Cost      cluster.Maybe[float64]       // of one broker
	Padding   cluster.Maybe[float64]       // added to new data; 0.1 if unknown

	PartitionsPerCore int // 1,000 if zero
	MaxPartitions     int // in the cluster; 50,000 if zero
}

// Assessment says how few brokers a cluster can have.
type Assessment struct {
	Brokers    int    `json:"brokers"`     // now, without those that are leaving or retired
	MinBrokers int    `json:"min_brokers"` // a lower bound unless Complete
	Binding    string `json:"binding"`     // the concern that sets it
	Complete   bool   `json:"complete"`    // no concern is unknown
	Target     int    `json:"target"`
	Fits       bool   `json:"fits"` // the target meets every concern that is known

	Concerns   []Concern              `json:"concerns"`
	Retentions []RetentionRow         `json:"retentions"`
	Remove     []cluster.BrokerID     `json:"remove"` // to reach the target, if it fits
	Saving     cluster.Maybe[float64] `json:"saving"`
	Summary    string                 `json:"summary"`
}

// Concern is one reason to keep brokers. Its verdict is Warn if the target falls short, and Note if it is unknown or
// sets no limit.
type Concern struct {
	Name    string             `json:"name"`
	Needs   cluster.Maybe[int] `json:"needs"`
	Verdict Verdict            `json:"verdict"`
	Detail  string             `json:"detail"`
	Flag    string             `json:"flag,omitempty"` // supplies what is unknown

	atLeast int // what the known inputs alone call for
}

// RetentionRow is the disk that each of the target's brokers needs at one retention.
type RetentionRow struct {
	Retention      time.Duration        `json:"retention_ns"`
	NewBytes       cluster.Maybe[int64] `json:"new_bytes_per_broker"`
	BytesPerBroker cluster.Maybe[int64] `json:"bytes_per_broker"` // with today's data
	Needs          cluster.Maybe[int]   `json:"needs"`
}

const (
	availability = "availability"
	fewestCopies = 3
)

// AssessQuery is what Assess reads.
func AssessQuery() cluster.Query {
	return cluster.Query{Want: cluster.Moves | cluster.Members | cluster.Sizes}
}

// Assess finds the fewest brokers that the cluster can have, concern by concern, and which to remove.
func Assess(s *cluster.Snapshot, h History, sizing Sizing) Assessment {
	s = h.Mark(s)
	brokers := staying(s)
	a := assess(s, brokers, sizing)
	if a.Fits {
		a.Remove = chooseRemovals(brokers, s, a.Brokers-a.Target)
	}
	a.Summary = a.summary()
	return a
}

// staying lists the brokers that are neither leaving nor retired.
func staying(s *cluster.Snapshot) []*cluster.Broker {
	var brokers []*cluster.Broker
	var loads cluster.Loads
	for i := range s.Brokers {
		b := &s.Brokers[i]
		if !b.Alive && loads == nil {
			loads = s.Loads()
		}
		if b.Membership != cluster.Draining && b.Membership != cluster.Unregistered && !b.Retired(loads[b.ID]) {
			brokers = append(brokers, b)
		}
	}
	return brokers
}

// workload is a sizing with what the cluster itself can tell filled in.
type workload struct {
	Sizing
	racks, highestRF, partitions int
	held                         cluster.Maybe[int64]
}

func measure(s *cluster.Snapshot, brokers []*cluster.Broker, sizing Sizing) workload {
	w := workload{Sizing: sizing, held: cluster.Known[int64](0)}
	w.PartitionsPerCore, w.MaxPartitions = cmp.Or(w.PartitionsPerCore, 1000), cmp.Or(w.MaxPartitions, 50_000)
	racks := map[string]bool{"": true}
	for _, b := range brokers {
		racks[b.Rack] = true
		if !sizing.Disk.Known && b.DiskTotal.Value > 0 {
			w.Disk = cluster.Known(min(w.Disk.Or(math.MaxInt64), b.DiskTotal.Value))
		}
		if !sizing.Cores.Known && b.Cores.Value > 0 {
			w.Cores = cluster.Known(min(w.Cores.Or(math.MaxInt), b.Cores.Value))
		}
	}
	w.racks = len(racks) - 1
	for _, p := range s.Partitions() {
		rf := p.RF()
		w.partitions++
		w.highestRF = max(w.highestRF, rf)
		w.held.Value += int64(rf) * p.Size.Value
		w.held.Known = w.held.Known && p.Size.Known
	}
	return w
}

func assess(s *cluster.Snapshot, brokers []*cluster.Broker, sizing Sizing) Assessment {
	w := measure(s, brokers, sizing)
	a := Assessment{Brokers: len(brokers), Complete: true, Remove: []cluster.BrokerID{},
		Concerns: []Concern{w.availability(), w.durability(), w.disk(), w.partitionLoad()}}
	for _, c := range a.Concerns {
		a.Complete = a.Complete && c.Needs.Known
		if c.atLeast > a.MinBrokers {
			a.MinBrokers, a.Binding = c.atLeast, c.Name
		}
	}
	a.Target = cmp.Or(sizing.Target, a.MinBrokers)
	a.Fits = a.Target >= a.MinBrokers
	for i := range a.Concerns {
		switch c := &a.Concerns[i]; {
		case c.atLeast > a.Target || c.Verdict == Warn:
			c.Verdict = Warn
		case c.Needs.Known:
			c.Verdict = Pass
		default:
			c.Verdict = Note
		}
	}
	cost := Concern{Name: "cost", Verdict: Note, Detail: "Unknown: give the price of a broker (--cost).", Flag: "--cost"}
	if w.Cost.Known {
		a.Saving = cluster.Known(float64(a.Brokers-a.Target) * w.Cost.Value)
		cost.Flag, cost.Detail = "", fmt.Sprintf("%s now, %s with %s.", money(float64(a.Brokers)*w.Cost.Value), money(float64(a.Target)*w.Cost.Value), units.Count(a.Target, "broker"))
	}
	a.Concerns = append(a.Concerns, cost)
	a.Retentions = w.retentions(a.Target)
	return a
}

func needing(name string, brokers int, detail string) Concern {
	return Concern{Name: name, Needs: cluster.Known(brokers), atLeast: brokers, Detail: detail}
}

func (w workload) availability() Concern {
	if w.racks == 0 {
		return needing(availability, 1, "No broker has a rack.")
	}
	return needing(availability, w.racks, "A broker in each rack: "+units.Count(w.racks, "rack")+" in use.")
}

func (w workload) durability() Concern {
	if w.highestRF < fewestCopies {
		return needing("durability", fewestCopies, "Fewer than 3 brokers cannot keep three copies.")
	}
	return needing("durability", w.highestRF, fmt.Sprintf("The highest RF is %d.", w.highestRF))
}

func (w workload) disk() Concern {
	c := Concern{Name: "disk"}
	flags := words{}.when(w.Disk.Value <= 0, "--disk").when(!w.WriteRate.Known, "--throughput").when(!w.Retention.Known, "--retention")
	c.Flag = strings.Join(flags, ", ")
	written := w.written(w.Retention.Value)
	if w.Disk.Value > 0 {
		c.atLeast = brokersFor(float64(w.held.Value)+written, w.Disk.Value)
	}
	switch {
	case !w.held.Known:
		c.Detail = "Unknown: the sizes of some partitions could not be read."
	case w.Disk.Value <= 0:
		c.Detail = fmt.Sprintf("Unknown for the %s held now: give %s.", units.Bytes(w.held.Value), c.Flag)
	case len(flags) > 0:
		c.Detail = fmt.Sprintf("The %s held now needs %d. For new data, give %s.", units.Bytes(w.held.Value), c.atLeast, c.Flag)
	default:
		c.Needs = cluster.Known(c.atLeast)
		c.Detail = fmt.Sprintf("%s now and %s of new data, on disks of %s.", units.Bytes(w.held.Value), units.Bytes(wholeBytes(written)), units.Bytes(w.Disk.Value))
	}
	return c
}

// written is the padded bytes that reach the disks within a retention.
func (w workload) written(retention time.Duration) float64 {
	return float64(w.WriteRate.Value) * retention.Seconds() * (1 + w.Padding.Or(0.1))
}

func brokersFor(bytes float64, disk int64) int {
	return int(min(max(1, math.Ceil(math.Round(bytes)/float64(disk))), math.MaxInt32))
}

func wholeBytes(bytes float64) int64 { return int64(math.Round(min(bytes, 1<<62))) }

func (w workload) partitionLoad() Concern {
	count := units.Count(w.partitions, "partition")
	c := Concern{Name: "partitions", Flag: "--cores", Detail: "Unknown for " + count + ": give a broker's cores (--cores)."}
	if each := w.Cores.Value * w.PartitionsPerCore; each > 0 {
		c = needing(c.Name, max(1, (w.partitions+each-1)/each), fmt.Sprintf("%s; a broker of %s has room for %s.", count, units.Count(w.Cores.Value, "core"), units.Number(each)))
	}
	if w.partitions > w.MaxPartitions {
		c.Verdict = Warn
		c.Detail = fmt.Sprintf("The cluster has more than the advised %s partitions. %s", units.Number(w.MaxPartitions), c.Detail)
	}
	return c
}

func (w workload) retentions(brokers int) []RetentionRow {
	spans := []time.Duration{30 * time.Minute, 6 * time.Hour, 24 * time.Hour, 72 * time.Hour}
	if w.Retention.Known && !slices.Contains(spans, w.Retention.Value) {
		spans = append(spans, w.Retention.Value)
		slices.Sort(spans)
	}
	rows := make([]RetentionRow, len(spans))
	for i, span := range spans {
		row := &rows[i]
		row.Retention = span
		if !w.WriteRate.Known {
			continue
		}
		row.NewBytes = cluster.Known(wholeBytes(w.written(span) / float64(brokers)))
		if total := float64(w.held.Value) + w.written(span); w.held.Known {
			row.BytesPerBroker = cluster.Known(wholeBytes(total / float64(brokers)))
			if w.Disk.Value > 0 {
				row.Needs = cluster.Known(brokersFor(total, w.Disk.Value))
			}
		}
	}
	return rows
}

// chooseRemovals takes brokers from the largest racks, never a rack's last. Among equals it takes one that is down,
// then one that is no controller, then the one with the least to copy.
func chooseRemovals(brokers []*cluster.Broker, s *cluster.Snapshot, n int) []cluster.BrokerID {
	loads, left := s.Loads(), slices.Clone(brokers)
	rackSize := map[string]int{}
	for _, b := range left {
		rackSize[b.Rack]++
	}
	reasonsToKeep := func(b *cluster.Broker) []int64 {
		voter := slices.ContainsFunc(s.Voters, func(v cluster.Voter) bool { return v.ID == b.ID })
		return []int64{rank(b.Rack != "" && rackSize[b.Rack] == 1), rank(b.Alive), -int64(rackSize[b.Rack]), rank(voter),
			loads[b.ID].Bytes.Value, int64(loads[b.ID].Replicas), -int64(b.ID)}
	}
	removed := []cluster.BrokerID{}
	for range n {
		next := slices.MinFunc(left, func(a, b *cluster.Broker) int { return slices.Compare(reasonsToKeep(a), reasonsToKeep(b)) })
		removed = append(removed, next.ID)
		rackSize[next.Rack]--
		left = slices.DeleteFunc(left, func(b *cluster.Broker) bool { return b == next })
	}
	slices.Sort(removed)
	return removed
}

func rank(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}

func money(amount float64) string { return strings.TrimSuffix(fmt.Sprintf("%.2f", amount), ".00") }

func (a *Assessment) summary() string {
	text := fmt.Sprintf("The minimum is %s, set by %s.", units.Count(a.MinBrokers, "broker"), a.Binding)
	if !a.Complete {
		text = fmt.Sprintf("The minimum is at least %s, set by %s; what is unknown may raise it.", units.Count(a.MinBrokers, "broker"), a.Binding)
	}
	switch {
	case !a.Fits:
		return text + fmt.Sprintf(" A target of %d is too few.", a.Target)
	case a.Brokers < a.Target:
		return text + fmt.Sprintf(" The cluster has %d: add %d to reach %d.", a.Brokers, a.Target-a.Brokers, a.Target)
	case len(a.Remove) == 0:
		return text + fmt.Sprintf(" The cluster has %d, so there is none to remove.", a.Brokers)
	}
	text += fmt.Sprintf(" To go from %d to %d, remove %s", a.Brokers, a.Target, brokersNamed(a.Remove...))
	if a.Saving.Known {
		text += ", saving " + money(a.Saving.Value)
	}
	return text + "."
}
