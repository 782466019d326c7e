package kafka

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"ballast/cluster"
)

var (
	topicKeys     = []string{cluster.MinISRKey, cluster.UncleanElectionKey, cluster.LeaderThrottledKey, cluster.FollowerThrottledKey, cluster.ConstraintKey}
	retentionKeys = []string{cluster.CleanupPolicyKey, cluster.RetentionTimeKey, cluster.RetentionBytesKey}
	brokerKeys    = []string{cluster.MinISRKey, cluster.LeaderRateKey, cluster.FollowerRateKey, cluster.DirRateKey, cluster.CordonKey, logDirsKey}
)

// describeTopics reads all settings of the topics in focus, and those that bear on replication of the rest.
func (r *reading) describeTopics(ctx context.Context) []cluster.Described {
	var focused, others []cluster.Resource
	for i := range r.snap.Topics {
		switch t := &r.snap.Topics[i]; {
		case slices.Contains(r.query.Focus, t.Name):
			focused = append(focused, cluster.TopicResource(t.Name))
		case r.query.Wants(cluster.Configs) || r.query.Previous != nil && r.earlier(t) == nil:
			others = append(others, cluster.TopicResource(t.Name))
		}
	}
	ctx, cancel := r.client.limits.within(ctx, longestWait)
	defer cancel()
	via := r.client.toAny(forMetadata)
	inFull := inBackground(func() ([]cluster.Described, error) { return r.client.describe(ctx, via, focused, nil), nil })
	keys := topicKeys
	if r.query.Wants(cluster.Retentions) {
		keys = slices.Concat(topicKeys, retentionKeys)
	}
	described := r.client.describe(ctx, via, others, keys)
	more, _ := inFull.wait()
	return append(described, more...)
}

func (r *reading) addConfigs(topics []cluster.Described) {
	for _, d := range topics {
		if d.Err != nil {
			if !errors.Is(d.Err, cluster.ErrNotFound) {
				r.missing(cluster.Configs, cluster.NoBroker, unread("the topics' settings", d.Err))
			}
			continue
		}
		t := r.snap.Topic(d.Resource.Topic)
		if slices.Contains(r.query.Focus, t.Name) {
			t.Settings = d.Settings
		}
		for _, s := range d.Settings {
			switch s.Name {
			case cluster.MinISRKey:
				t.MinISR, t.MinISRSource = number(s.Value), s.Source
			case cluster.UncleanElectionKey:
				t.Unclean = s.Value == "true"
			case cluster.LeaderThrottledKey:
				t.LeaderThrottled = s.Value
			case cluster.FollowerThrottledKey:
				t.FollowerThrottled = s.Value
			case cluster.ConstraintKey:
				t.Constraint, t.Observers = s.Value, countObservers(s.Value)
			default:
				t.Retention = t.Retention.With(s.Name, s.Value)
			}
		}
	}
	r.settleDefaultMinISR()
}

// countObservers is how many replicas a placement constraint keeps out of the ISR. One that cannot be read has none,
// so that a replica out of sync is never excused by mistake.
func countObservers(constraint string) int {
	var placement struct{ Observers []struct{ Count int } }
	if json.Unmarshal([]byte(constraint), &placement) != nil {
		return 0
	}
	total := 0
	for _, group := range placement.Observers {
		total += max(group.Count, 0)
	}
	return total
}

// settleDefaultMinISR gives every topic that inherits its min ISR the strictest value of any broker. As described, it
// has that of whichever broker was asked.
func (r *reading) settleDefaultMinISR() {
	s := r.snap
	if r.strictest.Value != "" {
		s.DefaultMinISR = number(r.strictest.Value)
	}
	brokersTold := slices.ContainsFunc(s.Brokers, func(b cluster.Broker) bool { return b.MinISR.Known })
	for i := range s.Topics {
		switch t := &s.Topics[i]; {
		case !t.MinISR.Known || t.MinISRSource == cluster.FromTopic:
		case brokersTold:
			t.MinISR, t.MinISRSource = s.DefaultMinISR, cmp.Or(r.strictest.Source, t.MinISRSource)
		default:
			s.DefaultMinISR = t.MinISR
		}
	}
}

// addBrokerSettings takes each broker's min ISR, rates and cordon, and the cluster's default rates.
func (r *reading) addBrokerSettings(replies []reply[brokerFacts]) {
	for _, reply := range replies {
		if reply.value.settings == nil {
			continue
		}
		b, own, defaults := r.snap.Broker(reply.broker), reply.value.settings[0], reply.value.settings[1]
		if err := cmp.Or(own.Err, defaults.Err); err != nil {
			r.missing(cluster.Throttles, b.ID, err)
		}
		if defaults.Err == nil {
			r.snap.DefaultLeaderRate, r.snap.DefaultFollowerRate, r.snap.DefaultDirRate = r.rates(defaults)
		}
		if own.Err != nil {
			continue
		}
		b.LeaderRate, b.FollowerRate, b.DirRate = r.rates(own)
		r.setCordoned(b, own.Override(cluster.CordonKey).Value == "*")
		for _, s := range own.Settings {
			if s.Name != cluster.MinISRKey {
				continue
			}
			if b.MinISR = number(s.Value); b.MinISR.Value > number(r.strictest.Value).Value {
				r.strictest = s
			}
		}
	}
}

// rates are the throttles that are set on the resource itself. One that is set and cannot be read leaves a gap.
func (r *reading) rates(d cluster.Described) (leader, follower, dir int64) {
	rate := func(key string) int64 {
		set := d.Override(key)
		n, err := strconv.ParseInt(set.Value, 10, 64)
		if set.Known && err != nil {
			r.missing(cluster.Throttles, d.Resource.Broker, fmt.Errorf("%s has a throttle, but this release of Kafka does not tell its rate", d.Resource))
		}
		return n
	}
	return rate(cluster.LeaderRateKey), rate(cluster.FollowerRateKey), rate(cluster.DirRateKey)
}

func number(value string) cluster.Maybe[int] {
	n, err := strconv.Atoi(value)
	return cluster.Maybe[int]{Value: n, Known: err == nil}
}
