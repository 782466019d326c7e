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
		return needing("durability", fewestCopies, "Three copies need three brokers.")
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
		c.Detail = fmt.Sprintf("The %s stored now needs %s. To include new data, give %s.", units.Bytes(w.held.Value), units.Count(c.atLeast, "broker"), c.Flag)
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
