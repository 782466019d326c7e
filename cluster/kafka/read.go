package kafka

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

// reading is one snapshot in the making. Its steps run in parallel where they fill different fields.
type reading struct {
	client   *Client
	features *features
	query    cluster.Query
	snap     *cluster.Snapshot
	live     []cluster.BrokerID
	unlisted map[string]bool // topics that log directories have and the metadata has not

	gaps sync.Mutex
}

// Read takes a snapshot. It fails only if the brokers and topics cannot be listed: any other fact that cannot be
// read is unknown, and has its reason in the snapshot's Gaps.
func (c *Client) Read(ctx context.Context, query cluster.Query) (*cluster.Snapshot, error) {
	f, err := c.learnFeatures(ctx)
	if err != nil {
		return nil, err
	}
	asked := c.direct.favourite.get()
	snapshot, err := c.read(ctx, f, query)
	if err == nil && c.direct.favourite.get() != asked {
		return c.read(ctx, f, query) // the broker that was asked has let us down, so its metadata may be old
	}
	return snapshot, err
}

func (c *Client) read(ctx context.Context, f *features, query cluster.Query) (*cluster.Snapshot, error) {
	r := &reading{client: c, features: f, query: query, snap: &cluster.Snapshot{TakenAt: time.Now()}, unlisted: map[string]bool{}}

	early, abandon := context.WithCancel(ctx)
	defer abandon()
	moves := start(query.Wants(cluster.Moves), func() (openMoves, error) { return c.listMoves(early, nil) })
	quorum := start(query.Wants(cluster.Members) && f.has(kmsg.DescribeQuorum), func() (quorum, error) { return c.describeQuorum(early) })
	registry := start(query.Wants(cluster.Members), func() (registry, error) { return c.listRegistered(early, f) })

	metadata, err := c.metadata(ctx, query.Topics)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	if err := r.identify(metadata); err != nil {
		return nil, err
	}
	r.addTopics(metadata)
	registered, _ := registry() // without it, stopped brokers are known from replica lists and earlier snapshots
	r.addBrokers(metadata, registered)
	r.carryOver()

	var steps sync.WaitGroup
	steps.Go(func() { r.addController(metadata, quorum) })
	configs := start(true, func() ([]cluster.Described, error) { return r.describeTopics(ctx), nil })
	brokers := start(query.Wants(cluster.Throttles), func() ([]reply[brokerFacts], error) { return r.describeBrokers(ctx), nil })
	dirs := start(query.Wants(cluster.Sizes), func() ([]reply[logDirs], error) { return r.describeAllDirs(ctx), nil })
	r.addMoves(ctx, moves)
	lag := start(query.Wants(cluster.Lag), func() ([]reply[replicaFacts], error) { return r.askReplicas(ctx), nil })

	replicas, _ := lag()
	described, _ := configs()
	facts, _ := brokers()
	allDirs, _ := dirs()
	r.addConfigs(described)
	r.addBrokerFacts(facts)
	r.addSizes(ctx, allDirs)
	r.addLag(replicas)
	r.addEligible(ctx)
	steps.Wait()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return r.snap, nil
}

// start runs a call in the background, if it is wanted, and returns a function that waits for its result.
func start[T any](wanted bool, call func() (T, error)) func() (T, error) {
	if !wanted {
		return func() (nothing T, _ error) { return nothing, nil }
	}
	var value T
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		value, err = call()
	}()
	return func() (T, error) {
		<-done
		return value, err
	}
}

// identify fills in which cluster this is and what it can do.
func (r *reading) identify(metadata *kmsg.MetadataResponse) error {
	s := r.snap
	s.ClusterID = text(metadata.ClusterID)
	if err := r.client.conn.CheckClusterID(s.ClusterID); err != nil {
		return err
	}
	if previous := r.query.Previous; previous != nil && previous.ClusterID != s.ClusterID {
		r.query.Previous = nil
	}
	if strings.HasPrefix(s.ClusterID, "redpanda.") {
		s.Flavor = cluster.Redpanda
	}
	s.Rules = r.features.rules(s.Flavor)
	s.Lacks = r.features.lacks(s.Rules)
	if r.query.Wants(cluster.Members) && s.Flavor == cluster.Kafka {
		s.Version = r.client.release(r.features)
	}
	return nil
}

// missing records why a detail could not be read, once for each reason.
func (r *reading) missing(detail cluster.Detail, broker cluster.BrokerID, err error) {
	gap := cluster.Gap{Detail: detail, Broker: broker, Denied: errors.Is(err, cluster.ErrDenied), Reason: why(err)}
	if gap.Denied || errors.Is(err, cluster.ErrUnsupported) {
		gap.Broker = cluster.NoBroker
	}
	r.gaps.Lock()
	defer r.gaps.Unlock()
	if !slices.Contains(r.snap.Gaps, gap) {
		r.snap.Gaps = append(r.snap.Gaps, gap)
	}
}

// silent explains why a broker did not answer. Its address is probed when it first fails, and not on every poll.
func (r *reading) silent(ctx context.Context, id cluster.BrokerID, err error) error {
	if gap := r.earlierGap(id); gap != nil {
		return &failure{gap.Reason, cluster.ErrUnreachable, err}
	}
	if ctx.Err() == nil {
		if diagnosis := r.client.conn.DiagnoseBroker(ctx, int32(id), r.snap.Broker(id).Address()); diagnosis != nil {
			return &failure{cluster.Plain(diagnosis.Error()), cluster.ErrUnreachable, err}
		}
	}
	return brokerSilent(id, err)
}

func (r *reading) suspect(id cluster.BrokerID) bool { return r.earlierGap(id) != nil }

func (r *reading) earlierGap(id cluster.BrokerID) *cluster.Gap {
	if previous := r.query.Previous; previous != nil {
		if i := slices.IndexFunc(previous.Gaps, func(g cluster.Gap) bool { return g.Broker == id }); i >= 0 {
			return &previous.Gaps[i]
		}
	}
	return nil
}

// askBrokers puts a question to each of the brokers. One that cannot be reached has an error that says why.
func askBrokers[T any](ctx context.Context, r *reading, ids []cluster.BrokerID,
	ask func(context.Context, cluster.BrokerID, sender) (T, error),
) []reply[T] {
	return askEach(ctx, ids, r.suspect, func(ctx context.Context, id cluster.BrokerID) (T, error) {
		return ask(ctx, id, func(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
			if key := kmsg.Key(req.Key()); !r.features.has(key) {
				return nil, unsupported(key)
			}
			resp, err := r.client.direct.toBroker(id)(ctx, req)
			if err != nil {
				return nil, r.silent(ctx, id, err)
			}
			return resp, nil
		})
	})
}

func text(s *string) string {
	if s == nil {
		return ""
	}
	return cluster.Plain(*s)
}
