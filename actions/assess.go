package actions

import (
	"cmp"
	"fmt"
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
	w.weighFullestDisk(&a.Concerns[slices.IndexFunc(a.Concerns, func(c Concern) bool { return c.Name == "disk" })], s, brokers, a.Target)
	cost := Concern{Name: "cost", Verdict: Note, Detail: "Unknown: give the price of a broker (--cost).", Flag: "--cost"}
	if w.Cost.Known {
		a.Saving = cluster.Known(float64(a.Brokers-a.Target) * w.Cost.Value)
		cost.Flag, cost.Detail = "", fmt.Sprintf("%s now, %s with %s.", money(float64(a.Brokers)*w.Cost.Value), money(float64(a.Target)*w.Cost.Value), units.Count(a.Target, "broker"))
	}
	a.Concerns = append(a.Concerns, cost)
	a.Retentions = w.retentions(a.Target)
	return a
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
		return []int64{rank(b.Rack != "" && rackSize[b.Rack] == 1), rank(b.Alive), -int64(rackSize[b.Rack]), rank(s.IsVoter(b.ID)),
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
		text = fmt.Sprintf("The minimum is at least %s, set by %s. It may be higher, because some inputs are unknown.", units.Count(a.MinBrokers, "broker"), a.Binding)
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
