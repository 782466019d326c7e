package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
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
	features *features // nil if it did not tell
	// settings holds the broker's own, then the cluster's defaults. It is nil if they were not asked for.
	settings []cluster.Described
	dirReport
	dirsErr error
	dirsAt  time.Time // when they were told
}

// surveyBrokers sends each listed broker all of its questions at once, so that they cost one round trip. A reply has an
// error only if the broker answered none of them.
func (r *reading) surveyBrokers(ctx context.Context, sized []cluster.PartitionID) []reply[brokerFacts] {
	return askBrokers(ctx, r, slices.Collect(maps.Keys(r.listed)), func(ctx context.Context, id cluster.BrokerID, via sender) (brokerFacts, error) {
		resources := []cluster.Resource{cluster.BrokerResource(id), cluster.ClusterResource()}
		settings := ifWanted(r.query.Wants(ownSettings) && r.snap.Can(cluster.BrokerSettings), func() ([]cluster.Described, error) {
			return r.client.describe(ctx, via, resources, brokerKeys), nil
		})
		var facts brokerFacts
		dirs := ifWanted(r.query.Wants(cluster.Sizes|cluster.Liveness), func() (dirReport, error) {
			defer func() { facts.dirsAt = time.Now() }()
			return r.describeDirs(ctx, via, sized)
		})

		var err error
		facts.features, err = r.greet(ctx, id, via)
		facts.settings, _ = settings.wait()
		facts.dirReport, facts.dirsErr = dirs.wait()
		switch {
		case errors.Is(err, kerr.RebootstrapRequired):
			for i := range facts.settings {
				facts.settings[i] = cluster.Described{Err: err}
			}
			return brokerFacts{settings: facts.settings, dirsErr: err}, err
		case len(facts.dirs) > 0 || len(facts.settings) > 0 && facts.settings[0].Err == nil:
			return facts, nil
		}
		return facts, err
	})
}

// greet asks for a broker's features. From Kafka 4.4 that also proves that the address leads to this very broker.
func (r *reading) greet(ctx context.Context, id cluster.BrokerID, via sender) (*features, error) {
	req := featuresRequest()
	if r.snap.ClusterID != "" {
		req.ClusterID, req.NodeID = &r.snap.ClusterID, int32(id)
	}
	f, err := r.client.requestFeatures(ctx, via, req)
	if errors.Is(err, kerr.RebootstrapRequired) {
		reason := fmt.Sprintf("broker %d advertises %s, but another broker answers there: check its advertised.listeners, and any tunnel or address map",
			id, cluster.Plain(r.listed[id]))
		return nil, &failure{reason, cluster.ErrUnreachable, err}
	}
	return f, err
}

// addLiveness notes which of the listed brokers gave no answer at all.
func (r *reading) addLiveness(replies []reply[brokerFacts]) {
	for _, reply := range replies {
		b := r.snap.Broker(reply.broker)
		if b.Unreachable = ""; reply.err != nil {
			b.Unreachable = why(reply.err)
		}
		// A user who may not describe directories still sees a failed one, by its offline replicas.
		err := cmp.Or(reply.err, reply.value.dirsErr)
		if err != nil && r.query.Wants(cluster.Liveness) && !errors.Is(err, cluster.ErrDenied) && !errors.Is(err, cluster.ErrUnsupported) {
			r.missing(cluster.Liveness, b.ID, err)
		}
		if f := reply.value.features; f != nil && r.snap.Flavor == cluster.Kafka {
			b.Version = r.client.release(f)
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
	return askEach(ctx, r.client.limits, ids, func(ctx context.Context, id cluster.BrokerID) (T, error) {
		send := r.client.pool.to(r.listed[id], forOwnFacts)
		stillSilent := r.retrySilent(ctx, id, send)
		var once sync.Once
		var silence error
		return ask(ctx, id, func(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
			switch key := kmsg.Key(req.Key()); {
			case stillSilent != nil:
				return nil, stillSilent
			case !r.features.has(key):
				return nil, unsupported(key)
			}
			resp, err := send(ctx, req)
			if err != nil {
				once.Do(func() { silence = r.explainSilence(ctx, id, err) })
				return nil, silence
			}
			return resp, nil
		})
	})
}

// retrySilent gives a broker that was silent last time a moment to answer a small request. So one that still hangs does
// not slow every poll, and its address is not diagnosed again.
func (r *reading) retrySilent(ctx context.Context, id cluster.BrokerID, send sender) error {
	reason := r.earlierSilence(id)
	if reason == "" {
		return nil
	}
	ctx, cancel := withMovingTimeout(ctx, r.client.limits.prompt)
	defer cancel()
	if _, err := r.client.askFeatures(ctx, send); err != nil {
		return &failure{reason, cluster.ErrUnreachable, err}
	}
	return nil
}

// explainSilence says why a broker did not answer, after a look at its address if there is time.
func (r *reading) explainSilence(ctx context.Context, id cluster.BrokerID, err error) error {
	if ctx.Err() == nil {
		if diagnosis := r.client.conn.DiagnoseBroker(ctx, int32(id), r.listed[id]); diagnosis != nil && ctx.Err() == nil {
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
