package redpanda

import (
	"context"
	"slices"
	"strings"

	"ballast/cluster"
	"ballast/cluster/redpanda/internal/admin"
)

// pinKey is the topic setting that pins leaders to racks. Its default is the cluster's default_leaders_preference.
const pinKey = "redpanda.leaders.preference"

// keepSettings starts from what was last known of the cluster's settings, or else from Redpanda's defaults.
func (r *reading) keepSettings() {
	s := r.snap
	if r.previous == nil {
		s.Server.Protected = []string{"__consumer_offsets", "_redpanda.audit_log", "_schemas"}
		return
	}
	was := r.previous.Server
	s.RackAware = r.previous.RackAware
	s.Server = cluster.Server{Protected: was.Protected, LeaderRacks: was.LeaderRacks, DefaultRF: was.DefaultRF}
	s.Server.Balancer.Mode = was.Balancer.Mode
	if reason, lacking := r.previous.Lacks[cluster.Reassigning]; lacking {
		s.Lacks[cluster.Reassigning] = reason
	}
}

// applySettings takes in the cluster settings that plans depend on. Only a superuser may read them.
func (r *reading) applySettings(got answer[admin.Settings]) {
	s, settings := r.snap, got.value
	switch {
	case !got.asked && r.previous != nil && r.previous.Gap(cluster.Throttles) != nil:
		s.Gaps = append(s.Gaps, *r.previous.Gap(cluster.Throttles))
		return
	case !got.asked:
		return
	case got.err != nil:
		r.gap(cluster.Throttles, "Redpanda's cluster settings, such as whether it places replicas by rack, are unknown", got.err)
		return
	}
	s.RackAware, s.Server.DefaultRF, s.Server.Balancer.Mode = settings.RackAware, settings.DefaultRF, cluster.Plain(settings.BalancingMode)
	s.Server.Protected = nil
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(settings.NoDelete, settings.NoProduce)))) {
		s.Server.Protected = append(s.Server.Protected, cluster.Plain(name))
	}
	// A server that does not know this setting says through ApiVersions that it cannot reassign.
	if settings.Reassigning == cluster.Known(false) {
		s.Lacks[cluster.Reassigning] = "Redpanda's kafka_enable_partition_reassignment is off"
	} else if settings.Reassigning.Known {
		delete(s.Lacks, cluster.Reassigning)
	}
}

// readPins finds the topics whose leaders are pinned. Releases before 24.3 have no such setting, and describe nothing.
func (r *reading) readPins(ctx context.Context, kafka Kafka) {
	// A poll or a job's progress, which both want Lag, would otherwise describe every topic each second.
	if !r.query.Wants(cluster.Throttles) || r.previous != nil && r.query.Wants(cluster.Lag) {
		return
	}
	var topics []cluster.Resource
	for i := range r.snap.Topics {
		if name := r.snap.Topics[i].Name; !admin.Hidden(name) {
			topics = append(topics, cluster.TopicResource(name))
		}
	}
	if len(topics) == 0 {
		return
	}
	described, err := kafka.Describe(ctx, topics, pinKey)
	if err != nil {
		r.gap(cluster.Configs, "Whether leaders are pinned to racks is unknown", err)
		return
	}
	pins := map[string][]string{}
	for _, topic := range described {
		for _, setting := range topic.Settings {
			if racks := pinnedRacks(setting.Value); setting.Name == pinKey && len(racks) > 0 {
				pins[topic.Resource.Topic] = racks
			}
		}
	}
	if r.snap.Server.LeaderRacks = pins; len(pins) == 0 {
		r.snap.Server.LeaderRacks = nil
	}
}

// pinnedRacks reads "none", "racks:a,b" or "ordered_racks:a,b". Of ordered racks only the first leads while it can.
func pinnedRacks(preference string) (racks []string) {
	kind, list, _ := strings.Cut(cluster.Plain(preference), ":")
	for rack := range strings.SplitSeq(list, ",") {
		if rack = strings.TrimSpace(rack); rack != "" && (kind != "ordered_racks" || racks == nil) {
			racks = append(racks, rack)
		}
	}
	return racks
}
