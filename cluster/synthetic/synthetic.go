// Package synthetic builds made-up snapshots of healthy clusters for tests and benchmarks. The same shape and seed
// always give the same snapshot.
package synthetic

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"ballast/cluster"
)

// Shape describes a family of clusters.
type Shape struct {
	Name       string
	Brokers    []Broker
	Partitions int
	RFs        []int // each topic draws one of these; none may exceed the number of brokers
}

// Broker is a broker of a shape.
type Broker struct {
	ID   cluster.BrokerID
	Rack string
}

// The shapes on which plans and speed are measured.
var (
	ThreeRacks    = Shape{"three-racks", Brokers(1, 12, "b", "c", "a"), 3_000, []int{3}}
	ThreeRacksRF2 = Shape{"three-racks-rf2", Brokers(1, 12, "b", "c", "a"), 3_000, []int{2}}
	NoRacks       = Shape{"no-racks", Brokers(1, 9), 2_000, []int{3}}
	TwoRacks      = Shape{"two-racks", Brokers(1001, 8, "b", "a"), 2_000, []int{3}}
	UnevenRacks   = Shape{
		"uneven-racks", []Broker{{0, "A"}, {1, "A"}, {4, "B"}, {5, "B"}, {6, "C"}, {8, "C"}, {9, "D"}},
		3_018, []int{3, 3, 3, 3, 3, 3, 3, 3, 3, 5},
	}
	Medium = Shape{"medium", Brokers(1, 30, "b", "c", "d", "e", "a"), 20_000, []int{3}}
	Large  = Shape{"large", Brokers(1, 100, "b", "c", "d", "e", "a"), 200_000, []int{3}}
)

// Brokers numbers count brokers from first, and deals them to the racks in turn.
func Brokers(first cluster.BrokerID, count int, racks ...string) []Broker {
	brokers := make([]Broker, count)
	for i := range brokers {
		brokers[i].ID = first + cluster.BrokerID(i)
		if len(racks) > 0 {
			brokers[i].Rack = racks[i%len(racks)]
		}
	}
	return brokers
}

// Build lays out topics much as Kafka would: round-robin, one replica to a rack where possible. Sizes are log-normal,
// so a few partitions hold most of the bytes, and the fullest disk is a quarter full.
func (shape Shape) Build(seed uint64) *cluster.Snapshot {
	random := rand.New(rand.NewPCG(seed, uint64(shape.Partitions)))
	s := &cluster.Snapshot{ClusterID: fmt.Sprintf("%s-%d", shape.Name, seed)}
	brokers := alternate(shape.Brokers)
	widths := []int{1, 3, 6, 6, 12, 12, 24, 50}
	for left := shape.Partitions; left > 0; {
		width := min(left, widths[random.IntN(len(widths))])
		left -= width
		name := fmt.Sprintf("topic-%05d", len(s.Topics))
		s.Topics = append(s.Topics, brokers.topic(name, width, shape.RFs[random.IntN(len(shape.RFs))], random))
	}
	for _, b := range shape.Brokers {
		host := fmt.Sprintf("broker-%d.example", b.ID)
		s.Brokers = append(s.Brokers, cluster.Broker{ID: b.ID, Host: host, Port: 9092, Rack: b.Rack, Alive: true})
	}
	s.Sort()
	s.Controller = cluster.Known(s.Brokers[0].ID)

	fullest := int64(1)
	for _, load := range s.Loads() {
		fullest = max(fullest, load.Bytes.Value)
	}
	for i := range s.Brokers {
		s.Brokers[i].DiskTotal = cluster.Known(4 * fullest)
	}
	return s
}

// ring lists brokers so that neighbours are in different racks as far as possible.
type ring []Broker

func alternate(brokers []Broker) ring {
	turn := map[cluster.BrokerID]int{}
	dealt := map[string]int{}
	for _, b := range brokers {
		turn[b.ID] = dealt[b.Rack]
		dealt[b.Rack]++
	}
	return slices.SortedStableFunc(slices.Values(brokers), func(a, b Broker) int {
		return cmp.Compare(turn[a.ID], turn[b.ID])
	})
}

func (r ring) topic(name string, width, rf int, random *rand.Rand) cluster.Topic {
	const medianSize = 256 << 20
	typical := medianSize * min(math.Exp(1.6*random.NormFloat64()), 40)
	start, shift := random.IntN(len(r)), random.IntN(len(r))
	t := cluster.Topic{Name: name, MinISR: cluster.Known(max(1, min(2, rf-1))), Partitions: make([]cluster.Partition, width)}
	for p := range t.Partitions {
		replicas := r.replicas((start+p)%len(r), shift+p/len(r), rf)
		size := int64(typical * math.Exp(0.5*random.NormFloat64()))
		t.Partitions[p] = cluster.Partition{
			ID: int32(p), Leader: replicas[0], Replicas: replicas, ISR: slices.Clone(replicas), Size: cluster.Known(size),
		}
	}
	return t
}

// replicas walks the ring from a shifted start, and on each lap lets a rack hold one more replica.
func (r ring) replicas(first, shift, rf int) []cluster.BrokerID {
	ids := append(make([]cluster.BrokerID, 0, rf), r[first].ID)
	inRack := map[string]int{r[first].Rack: 1}
	for lap := 1; lap <= rf; lap++ {
		for step := 0; step < len(r)-1 && len(ids) < rf; step++ {
			b := r[(first+1+(shift+step)%(len(r)-1))%len(r)]
			if inRack[b.Rack] < lap && !slices.Contains(ids, b.ID) {
				ids = append(ids, b.ID)
				inRack[b.Rack]++
			}
		}
	}
	return ids
}

// AddTraffic gives each partition the write rate at which it would reach its size within its topic's retention, from an
// hour to a week, and has up to five groups read it. So the busiest partitions are seldom the largest.
func AddTraffic(s *cluster.Snapshot, seed uint64) *cluster.Snapshot {
	const hour, fastest = 3600, 2 << 20
	random := rand.New(rand.NewPCG(seed, 1))
	hours, readers := []int64{1, 6, 24, 24, 72, 168, 168, 168}, []int64{0, 1, 1, 1, 2, 3, 5}
	for i := range s.Topics {
		retention, groups := hour*hours[random.IntN(len(hours))], readers[random.IntN(len(readers))]
		for j := range s.Topics[i].Partitions {
			p := &s.Topics[i].Partitions[j]
			written := min(p.Size.Value/retention, fastest)
			p.WriteRate, p.ReadRate = cluster.Known(written), cluster.Known(written*groups)
		}
	}
	return s
}
