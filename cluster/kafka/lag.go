package kafka

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"ballast/cluster"
)

// maxWatched bounds the lagging partitions that one read looks at closely. Moving and focused ones are not limited.
const maxWatched = 5000

// replicaFacts is what one broker says of the partitions that are being watched.
type replicaFacts struct {
	dirReport
	ends       toldOffsets
	watermarks toldOffsets
}

// watched lists, for each live broker, its partitions that move, lag, have no leader or are in focus.
func (r *reading) watched() map[cluster.BrokerID][]cluster.PartitionID {
	held := map[cluster.BrokerID][]cluster.PartitionID{}
	lagging := 0
	for t, p := range r.snap.Partitions() {
		behind := func(id cluster.BrokerID) bool { return r.catchingUp(p, id) }
		switch {
		case p.Move != nil || slices.Contains(r.query.Focus, t.Name):
		case lagging < maxWatched && len(p.ISR) < len(p.Replicas)-t.Observers && slices.ContainsFunc(p.Replicas, behind):
			lagging++
		default:
			continue
		}
		for _, id := range p.Replicas {
			if r.listed[id] != "" {
				held[id] = append(held[id], t.IDOf(p))
			}
		}
	}
	return held
}

func (r *reading) askReplicas(ctx context.Context) []reply[replicaFacts] {
	held := r.watched()
	return askBrokers(ctx, r, slices.Collect(maps.Keys(held)), func(ctx context.Context, id cluster.BrokerID, via sender) (replicaFacts, error) {
		hasOffsets := r.snap.Can(cluster.ReplicaOffsets)
		led := slices.DeleteFunc(slices.Clone(held[id]), func(partition cluster.PartitionID) bool {
			_, p := r.snap.Partition(partition)
			return p.Leader != id
		})
		watermarks := ifWanted(hasOffsets, func() (toldOffsets, error) { return r.client.listOffsets(ctx, via, asConsumer, led) })
		ends := ifWanted(hasOffsets, func() (toldOffsets, error) { return r.client.listOffsets(ctx, via, asDebugger, held[id]) })
		dirs := ifWanted(!r.query.Wants(cluster.Sizes), func() (dirReport, error) { return r.describeDirs(ctx, via, held[id]) })

		var facts replicaFacts
		var errs [3]error
		facts.watermarks, errs[0] = watermarks.wait()
		facts.ends, errs[1] = ends.wait()
		facts.dirReport, errs[2] = dirs.wait()
		return facts, cmp.Or(errs[:]...)
	})
}

func (r *reading) addLag(replies []reply[replicaFacts]) {
	touched := map[*cluster.Partition]bool{}
	logOf := func(p *cluster.Partition, id cluster.BrokerID) *cluster.Log {
		if !touched[p] {
			touched[p] = true
			p.Logs = slices.Clone(p.Logs) // they may be the previous snapshot's
		}
		i := slices.IndexFunc(p.Logs, func(log cluster.Log) bool { return log.Broker == id })
		if i < 0 {
			i, p.Logs = len(p.Logs), append(p.Logs, cluster.Log{Broker: id})
		}
		return &p.Logs[i]
	}
	for _, reply := range replies {
		if reply.err != nil {
			r.missing(cluster.Lag, reply.broker, reply.err)
		}
		if facts := reply.value; len(facts.dirs) > 0 {
			r.addDisk(r.snap.Broker(reply.broker), brokerFacts{dirReport: facts.dirReport}, false)
			r.eachLog(reply.broker, facts.dirReport, func(_ *cluster.Topic, p *cluster.Partition, log cluster.Log) {
				own := logOf(p, reply.broker)
				own.Size, own.Dir, own.Future = log.Size, log.Dir, log.Future
			})
		}
		for id, end := range reply.value.ends.all() {
			if _, p := r.snap.Partition(id); p != nil {
				// The watermark may have been read later, and the log end is never behind it.
				logOf(p, reply.broker).End = cluster.Known(max(end, reply.value.watermarks.of(id).Value))
			}
		}
		for id, watermark := range reply.value.watermarks.all() {
			if _, p := r.snap.Partition(id); p != nil {
				p.HighWatermark = cluster.Known(watermark)
			}
		}
	}
	for p := range touched {
		settleSize(p)
	}
}
