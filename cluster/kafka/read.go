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

	listed          []cluster.BrokerID // the running brokers that Metadata gives an address for
	unlistedBrokers []cluster.BrokerID // those that run, but lack this client's listener
	unlistedTopics  map[string]bool    // topics that log directories have and Metadata has not
	strictest       cluster.Setting    // the highest min ISR among the brokers that told theirs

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
	r := &reading{client: c, features: f, query: query, snap: &cluster.Snapshot{TakenAt: time.Now()}, unlistedTopics: map[string]bool{}}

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
	r.reusePrevious()

	var steps sync.WaitGroup
	steps.Go(func() { r.addController(metadata, quorum) })
	configs := start(true, func() ([]cluster.Described, error) { return r.describeTopics(ctx), nil })
	survey := start(query.Wants(surveyed), func() ([]reply[brokerFacts], error) { return r.surveyBrokers(ctx), nil })
	r.addMoves(ctx, moves)
	lag := start(query.Wants(cluster.Lag), func() ([]reply[replicaFacts], error) { return r.askReplicas(ctx), nil })

	replicas, _ := lag()
	described, _ := configs()
	facts, _ := survey()
	r.addLiveness(facts)
	r.addBrokerSettings(facts)
	r.addConfigs(described)
	r.addDisks(facts)
	r.addSizes(ctx, facts)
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
	r.addGap(gap)
}

func (r *reading) addGap(gap cluster.Gap) {
	r.gaps.Lock()
	defer r.gaps.Unlock()
	if !slices.Contains(r.snap.Gaps, gap) {
		r.snap.Gaps = append(r.snap.Gaps, gap)
	}
}

func text(s *string) string {
	if s == nil {
		return ""
	}
	return cluster.Plain(*s)
}
