package kafka

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

// ledLogs is what one broker says of the logs that it leads.
type ledLogs struct {
	starts, ends, watermarks toldOffsets
	at, bothAt               time.Time // when it had told the ends, and the starts too
	took                     time.Duration
}

// askLeaders has each leader tell where its logs start and end. That is two requests a broker, however large the cluster.
func (r *reading) askLeaders(ctx context.Context) *call[[]reply[ledLogs]] {
	if !r.query.Wants(cluster.Offsets) {
		return ifWanted[[]reply[ledLogs]](false, nil)
	}
	led := map[cluster.BrokerID][]cluster.PartitionID{}
	for t, p := range r.snap.Partitions() {
		if r.listed[p.Leader] != "" {
			led[p.Leader] = append(led[p.Leader], t.IDOf(p))
		}
	}
	as, start := int32(asConsumer), int64(earliest)
	if r.snap.Can(cluster.ReplicaOffsets) {
		as = asDebugger // the high watermark stands still under min ISR, while acks=1 writes go on
	}
	if r.features.version(kmsg.ListOffsets) >= 8 {
		start = earliestLocal
	}
	ask := func(ctx context.Context, id cluster.BrokerID, via sender) (logs ledLogs, err error) {
		starts := inBackground(func() (toldOffsets, error) { return r.client.listOffsetsAt(ctx, via, as, start, led[id]) })
		logs.ends, err = r.client.listOffsetsAt(ctx, via, as, latest, led[id])
		logs.at = time.Now()
		var startErr error
		logs.starts, startErr = starts.wait()
		logs.bothAt = time.Now()
		// An error for one partition is still an answer, so only a silent broker goes untimed.
		var markErr error
		if logs.ends.answered() && logs.starts.answered() && r.query.Wants(cluster.Watermarks) {
			asked := time.Now()
			if logs.watermarks, markErr = r.client.listOffsets(ctx, via, asConsumer, led[id]); logs.watermarks.answered() {
				logs.took = max(time.Since(asked), time.Nanosecond)
			}
		}
		return logs, cmp.Or(err, startErr, markErr)
	}
	return inBackground(func() ([]reply[ledLogs], error) { return askBrokers(ctx, r, slices.Collect(maps.Keys(led)), ask), nil })
}

func (r *reading) addOffsets(led *call[[]reply[ledLogs]], facts []reply[brokerFacts], asked time.Time) {
	replies, _ := led.wait()
	for _, reply := range replies {
		if reply.err != nil {
			r.missing(cluster.Offsets, reply.broker, reply.err)
		}
		b := r.snap.Broker(reply.broker)
		b.OffsetsAt, b.OffsetsTook = reply.value.at, reply.value.took
		b.RateBlur = reply.value.bothAt.Sub(asked)
		for _, told := range facts {
			if told.broker == b.ID {
				b.RateBlur = max(b.RateBlur, told.value.dirsAt.Sub(asked))
			}
		}
		for id, watermark := range reply.value.watermarks.all() {
			if _, p := r.snap.Partition(id); p != nil {
				p.HighWatermark = cluster.Known(watermark)
			}
		}
		for id, end := range reply.value.ends.all() {
			start := reply.value.starts.of(id)
			if _, p := r.snap.Partition(id); p != nil && start.Known {
				p.Offsets = cluster.Known(cluster.OffsetRange{Start: min(start.Value, end), End: end})
			}
		}
	}
}
