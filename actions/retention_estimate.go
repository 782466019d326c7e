package actions

import (
	"slices"
	"strconv"

	"ballast/cluster"
)

// kafkaSegmentBytes is Kafka's default segment.bytes.
const kafkaSegmentBytes = 1 << 30

// deletion is an estimate of what shorter retention would delete. It takes a log's offsets to be equal in size.
type deletion struct {
	topics, tiered []string
	partitions     int
	unknown        []cluster.PartitionID // these are in none of the sums
	held, bytes    int64                 // of one copy: all, and what is past the limit
	freed          map[cluster.DirID]int64
	soon           int64    // the part of freed that lies in whole segments for certain
	behind         []string // the groups that have not read it all
}

func (d *deletion) add(s *cluster.Snapshot, t *cluster.Topic, after cluster.Retention) {
	d.topics, d.partitions = append(d.topics, t.Name), d.partitions+len(t.Partitions)
	segment, tiered := int64(kafkaSegmentBytes), false
	for _, setting := range t.Settings {
		switch n, err := strconv.ParseInt(setting.Value, 10, 64); setting.Name {
		case "segment.bytes":
			if err == nil {
				segment = n
			}
		case "remote.storage.enable", "redpanda.remote.write", "confluent.tier.enable":
			tiered = tiered || setting.Value == "true"
		}
	}
	if tiered {
		d.tiered = append(d.tiered, t.Name)
	}
	if d.freed == nil {
		d.freed = map[cluster.DirID]int64{}
	}
	for i := range t.Partitions {
		part := &t.Partitions[i]
		log, aged := agedLog(s, t.IDOf(part))
		share, known := expiredShare(part.Size, log, aged, after)
		if !known || tiered { // a tiered log's size is only that of its local end
			d.unknown = append(d.unknown, t.IDOf(part))
			continue
		}
		d.held, d.bytes = d.held+part.Size.Value, d.bytes+int64(share*float64(part.Size.Value))
		for _, id := range part.Replicas {
			size := part.Log(id).Size.Or(part.Size.Value)
			expired := max(0, size-int64((1-share)*float64(part.Size.Value)))
			if share == 0 || !s.Runs(part, id) {
				continue
			}
			if d.freed[cluster.DirID{Broker: id, Path: part.Log(id).Dir}] += expired; share < 1 { // a log that has expired as a whole loses even its open segment
				expired = max(0, expired-segment)
			}
			d.soon += expired
		}
		if aged && share > 0 {
			d.noteReaders(s, t.IDOf(part), log, max(log.Kept, log.Start+int64(share*float64(log.End-log.Start))))
		}
	}
}

func agedLog(s *cluster.Snapshot, id cluster.PartitionID) (log cluster.AgedLog, known bool) {
	if s.Expiry != nil {
		log, known = s.Expiry.Logs[id]
	}
	return log, known
}

// expiredShare is how much of a log is past either limit, from 0 to 1.
func expiredShare(size cluster.Maybe[int64], log cluster.AgedLog, aged bool, r cluster.Retention) (share float64, known bool) {
	if !size.Known || !r.Size().Known || !aged && r.Time() != cluster.Known(cluster.Forever) {
		return 0, false
	}
	if log.End > log.Start {
		share = float64(log.Kept-log.Start) / float64(log.End-log.Start)
	}
	if limit := r.Size().Value; limit != cluster.Unlimited && size.Value > limit {
		share = max(share, float64(size.Value-limit)/float64(size.Value))
	}
	return share, true
}

// noteReaders finds the groups whose commit lies before the first offset that stays.
func (d *deletion) noteReaders(s *cluster.Snapshot, id cluster.PartitionID, log cluster.AgedLog, firstKept int64) {
	for i := range s.Groups {
		g := &s.Groups[i]
		if o, reads := g.Offset(id); reads && o.Committed != cluster.NoOffset && max(o.Committed, log.Start) < firstKept && !slices.Contains(d.behind, g.Name) {
			d.behind = append(d.behind, g.Name)
		}
	}
}

func (d *deletion) freedInAll() (bytes int64) {
	for _, n := range d.freed {
		bytes += n
	}
	return bytes
}
