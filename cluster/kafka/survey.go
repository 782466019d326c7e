package kafka

import (
	"context"
	"errors"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

const (
	// ownSettings are the details that need each broker's own settings.
	ownSettings = cluster.Configs | cluster.Throttles
	// surveyed are the details for which every listed broker is asked.
	surveyed = cluster.Liveness | cluster.Sizes | ownSettings
)

// brokerFacts is what only the broker itself can tell. Each part fails by itself.
type brokerFacts struct {
	features    *features
	featuresErr error
	// settings holds the broker's own, then the cluster's defaults. It is nil if they were not asked for.
	settings []cluster.Described
	dirs     logDirs
	dirsErr  error
}

// surveyBrokers sends each listed broker all of its questions at once, so that they cost one round trip.
func (r *reading) surveyBrokers(ctx context.Context) []reply[brokerFacts] {
	sized := r.partitionsToSize()
	return askBrokers(ctx, r, r.listed, func(ctx context.Context, id cluster.BrokerID, via sender) (facts brokerFacts, _ error) {
		var questions sync.WaitGroup
		if r.query.Wants(ownSettings) && r.snap.Can(cluster.BrokerSettings) {
			resources := []cluster.Resource{cluster.BrokerResource(id), cluster.ClusterResource()}
			questions.Go(func() { facts.settings = describe(ctx, via, resources, brokerKeys) })
		}
		if r.query.Wants(cluster.Sizes | cluster.Liveness) {
			questions.Go(func() { facts.dirs, facts.dirsErr = describeDirs(ctx, via, sized) })
		}
		facts.features, facts.featuresErr = askFeatures(ctx, via)
		questions.Wait()
		return facts, facts.featuresErr
	})
}

// addLiveness notes which of the listed brokers gave no answer at all.
func (r *reading) addLiveness(replies []reply[brokerFacts]) {
	for _, reply := range replies {
		b := r.snap.Broker(reply.broker)
		if b.Unreachable = ""; reply.err != nil {
			b.Unreachable = why(reply.err)
			if r.query.Wants(cluster.Liveness) {
				r.missing(cluster.Liveness, b.ID, reply.err)
			}
			continue
		}
		if r.snap.Flavor == cluster.Kafka {
			b.Version = r.client.release(reply.value.features)
		}
	}
	for _, id := range r.unlistedBrokers {
		for _, detail := range []cluster.Detail{cluster.Liveness, cluster.Sizes, cluster.Throttles} {
			if r.query.Wants(detail) {
				r.missing(detail, id, errors.New(lacksListener(id)))
			}
		}
	}
}

// askBrokers puts a question to each of the brokers. One that cannot be reached has an error that says why.
func askBrokers[T any](ctx context.Context, r *reading, ids []cluster.BrokerID,
	ask func(context.Context, cluster.BrokerID, sender) (T, error),
) []reply[T] {
	suspect := func(id cluster.BrokerID) bool { return r.earlierSilence(id) != "" }
	return askEach(ctx, ids, suspect, func(ctx context.Context, id cluster.BrokerID) (T, error) {
		var once sync.Once
		var silence error
		return ask(ctx, id, func(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
			if key := kmsg.Key(req.Key()); !r.features.has(key) {
				return nil, unsupported(key)
			}
			resp, err := r.client.direct.toBroker(id)(ctx, req)
			if err != nil {
				once.Do(func() { silence = r.explainSilence(ctx, id, err) })
				return nil, silence
			}
			return resp, nil
		})
	})
}

// explainSilence says why a broker did not answer. Its address is probed when it first fails, and not on every poll.
func (r *reading) explainSilence(ctx context.Context, id cluster.BrokerID, err error) error {
	if reason := r.earlierSilence(id); reason != "" {
		return &failure{reason, cluster.ErrUnreachable, err}
	}
	if ctx.Err() == nil {
		if diagnosis := r.client.conn.DiagnoseBroker(ctx, int32(id), r.snap.Broker(id).Address()); diagnosis != nil {
			return &failure{cluster.Plain(diagnosis.Error()), cluster.ErrUnreachable, err}
		}
	}
	return brokerSilent(id, err)
}

// earlierSilence is why a listed broker gave no answer for the previous snapshot, or "".
func (r *reading) earlierSilence(id cluster.BrokerID) string {
	if was := r.earlierBroker(id); was != nil && was.Unreachable != lacksListener(id) {
		return was.Unreachable
	}
	return ""
}
