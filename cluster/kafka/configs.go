package kafka

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"ballast/cluster"
)

var (
	topicKeys  = []string{cluster.MinISRKey, cluster.UncleanElectionKey, cluster.LeaderThrottledKey, cluster.FollowerThrottledKey}
	brokerKeys = []string{cluster.MinISRKey, cluster.LeaderRateKey, cluster.FollowerRateKey, cluster.CordonKey}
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
	via := r.client.direct.toAny
	return append(describe(ctx, via, focused, nil), describe(ctx, via, others, topicKeys)...)
}

func (r *reading) addConfigs(topics []cluster.Described) {
	for _, d := range topics {
		if d.Err != nil {
			if !errors.Is(d.Err, cluster.ErrNotFound) {
				r.missing(cluster.Configs, cluster.NoBroker, d.Err)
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
			}
		}
		if t.MinISR.Known && t.MinISRSource != cluster.FromTopic {
			r.snap.DefaultMinISR = t.MinISR
		}
	}
}

// brokerFacts is what only the broker itself can tell.
type brokerFacts struct {
	settings cluster.Described
	release  string
}

func (r *reading) describeBrokers(ctx context.Context) []reply[brokerFacts] {
	return askBrokers(ctx, r, r.live, func(ctx context.Context, id cluster.BrokerID, via sender) (brokerFacts, error) {
		var facts brokerFacts
		if r.snap.Flavor != cluster.Kafka {
			return facts, nil
		}
		f, err := askFeatures(ctx, via)
		if err != nil {
			return facts, err
		}
		facts.release = r.client.release(f)
		facts.settings = describe(ctx, via, []cluster.Resource{cluster.BrokerResource(id)}, brokerKeys)[0]
		return facts, facts.settings.Err
	})
}

func (r *reading) addBrokerFacts(replies []reply[brokerFacts]) {
	for _, reply := range replies {
		b, d := r.snap.Broker(reply.broker), reply.value.settings
		b.Version = reply.value.release
		if reply.err != nil {
			r.missing(cluster.Throttles, b.ID, reply.err)
			continue
		}
		b.LeaderRate, _ = strconv.ParseInt(d.Override(cluster.LeaderRateKey).Value, 10, 64)
		b.FollowerRate, _ = strconv.ParseInt(d.Override(cluster.FollowerRateKey).Value, 10, 64)
		r.setCordoned(b, d.Override(cluster.CordonKey).Value == "*")
		for _, s := range d.Settings {
			if s.Name == cluster.MinISRKey {
				r.snap.DefaultMinISR = number(s.Value)
			}
		}
	}
}

func number(value string) cluster.Maybe[int] {
	n, err := strconv.Atoi(value)
	return cluster.Maybe[int]{Value: n, Known: err == nil}
}
