package kafka

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"ballast/cluster"
)

// The brokers' defaults for retention. Of those for the time, the first that is set counts.
const (
	defaultMillis  = "log.retention.ms"
	defaultMinutes = "log.retention.minutes"
	defaultHours   = "log.retention.hours"
	defaultBytes   = "log.retention.bytes"
)

// addExpiry finds, in each partition whose retention is to change, the first record that would stay.
func (r *reading) addExpiry(ctx context.Context) {
	changes := r.query.RetentionChanges
	if len(changes) == 0 {
		return
	}
	expiry := &cluster.Expiry{Logs: map[cluster.PartitionID]cluster.AgedLog{}}
	if r.snap.Expiry = expiry; slices.ContainsFunc(changes, func(c cluster.SettingChange) bool { return c.Edit == cluster.Delete }) {
		expiry.Inherited = r.inheritedRetention(ctx)
	}
	byAge := map[time.Duration][]cluster.PartitionID{}
	changed := map[string]bool{}
	for _, c := range changes {
		if t := r.snap.Topic(c.Resource.Topic); t != nil && !changed[t.Name] {
			changed[t.Name] = true
			if age := r.snap.RetentionAfter(t, changes).Time(); age.Known {
				for i := range t.Partitions {
					byAge[age.Value] = append(byAge[age.Value], t.IDOf(&t.Partitions[i]))
				}
			}
		}
	}
	for age, ids := range byAge {
		starts := r.lookUpOffsets(ctx, cluster.Retentions, earliest, ids)
		kept := starts
		if cutoff := time.Now().Add(-age).UnixMilli(); cutoff > 0 {
			kept = r.lookUpOffsets(ctx, cluster.Retentions, cutoff, ids)
		}
		for id, end := range r.lookUpOffsets(ctx, cluster.Retentions, latest, ids) {
			start, hasStart := starts[id]
			first, hasFirst := kept[id]
			if first == cluster.NoOffset {
				first = end // no record is that new
			}
			if hasStart && hasFirst {
				expiry.Logs[id] = cluster.AgedLog{Start: min(start, end), Kept: min(max(first, start), end), End: end}
			}
		}
	}
}

// inheritedRetention leaves a limit unknown unless every broker tells it.
func (r *reading) inheritedRetention(ctx context.Context) (shortest cluster.Retention) {
	replies := askBrokers(ctx, r, slices.Collect(maps.Keys(r.listed)), func(ctx context.Context, id cluster.BrokerID, via sender) (cluster.Retention, error) {
		own := r.client.describe(ctx, via, []cluster.Resource{cluster.BrokerResource(id)}, []string{defaultMillis, defaultMinutes, defaultHours, defaultBytes})[0]
		return defaultRetention(own.Settings), own.Err
	})
	shorter := func(a, b cluster.Maybe[int64]) cluster.Maybe[int64] {
		switch {
		case !a.Known || !b.Known:
			return cluster.Maybe[int64]{}
		case a.Value == cluster.Unlimited || b.Value != cluster.Unlimited && b.Value < a.Value:
			return b
		}
		return a
	}
	for i, reply := range replies {
		if reply.err != nil {
			r.missing(cluster.Retentions, reply.broker, reply.err)
		}
		if i == 0 {
			shortest = reply.value
		}
		shortest.Millis, shortest.Bytes = shorter(shortest.Millis, reply.value.Millis), shorter(shortest.Bytes, reply.value.Bytes)
	}
	return shortest
}

func defaultRetention(settings []cluster.Setting) (r cluster.Retention) {
	values := map[string]string{}
	for _, s := range settings {
		values[s.Name] = s.Value
	}
	r = r.With(cluster.RetentionBytesKey, values[defaultBytes]).With(cluster.RetentionTimeKey, values[defaultMillis])
	for _, coarse := range []struct {
		name string
		unit time.Duration
	}{{defaultMinutes, time.Minute}, {defaultHours, time.Hour}} {
		if n, err := strconv.ParseInt(values[coarse.name], 10, 32); err == nil && !r.Millis.Known {
			r.Millis = cluster.Known(max(n*coarse.unit.Milliseconds(), cluster.Unlimited))
		}
	}
	return r
}
