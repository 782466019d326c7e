package kafka

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"ballast/cluster"
)

// reading is one snapshot in the making. Its steps run in parallel where they fill different fields.
type reading struct {
	client   *Client
	features *features
	query    cluster.Query
	snap     *cluster.Snapshot

	listed          map[cluster.BrokerID]string // the addresses of the running brokers, as Metadata gives them
	unlistedBrokers []cluster.BrokerID          // those that run, but lack this client's listener
	unlistedTopics  map[string]bool             // topics that log directories have and Metadata has not
	strictest       cluster.Setting             // the highest min ISR among the brokers that told theirs

	gaps sync.Mutex
}

// Read takes a snapshot. It fails only if the brokers and topics cannot be listed: any other fact that cannot be
// read is unknown, and has its reason in the snapshot's Gaps.
func (c *Client) Read(ctx context.Context, query cluster.Query) (*cluster.Snapshot, error) {
	if err := c.prepareLogin(ctx); err != nil {
		return nil, err
	}
	snapshot, from, err := c.read(ctx, query)
	if err == nil && !c.directory.isSticky(from) {
		snapshot, _, err = c.read(ctx, query) // the broker that was asked has let us down since, so its metadata may be old
	}
	return snapshot, err
}

// read asks each question as soon as it can be put. It also returns the address that gave the metadata.
func (c *Client) read(ctx context.Context, query cluster.Query) (*cluster.Snapshot, string, error) {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	r := &reading{client: c, query: query, snap: &cluster.Snapshot{TakenAt: time.Now()}, unlistedTopics: map[string]bool{}}
	listed := inBackground(func() (listing, error) { return c.metadata(ctx, query.Topics) })
	f, err := c.learnFeatures(ctx)
	if err != nil {
		return nil, "", err
	}
	r.features = f
	moves := ifWanted(query.Wants(cluster.Moves), func() (openMoves, error) { return c.listMoves(ctx, nil) })
	quorum := ifWanted(query.Wants(cluster.Members) && f.forwards(), func() (quorum, error) { return c.describeQuorum(ctx) })
	registry := ifWanted(query.Wants(cluster.Members), func() (registry, error) { return c.listRegistered(ctx, f) })

	metadata, err := listed.wait()
	if err != nil {
		return nil, "", c.unreachable(ctx, err)
	}
	if err := r.identify(metadata); err != nil {
		return nil, "", err
	}
	r.addTopics(metadata)
	r.listBrokers(metadata)
	sized, asked := r.partitionsToSize(), time.Now()
	survey := ifWanted(query.Wants(surveyed), func() ([]reply[brokerFacts], error) { return r.surveyBrokers(ctx, sized), nil })
	led := r.askLeaders(ctx)
	r.addBrokers(metadata, registry)
	r.reusePrevious()
	configs := inBackground(func() ([]cluster.Described, error) { return r.describeTopics(ctx), nil })
	r.addMoves(ctx, moves)
	var replicas []reply[replicaFacts]
	if query.Wants(cluster.Lag) {
		replicas = r.askReplicas(ctx)
	}

	described, _ := configs.wait()
	facts, _ := survey.wait()
	r.addLiveness(facts)
	r.addBrokerSettings(facts)
	r.addConfigs(described)
	r.addDisks(facts)
	r.addSizes(ctx, facts)
	r.addLag(replicas)
	r.addOffsets(led, facts, asked)
	r.addEligible(ctx)
	r.addController(metadata, quorum)
	r.addExpiry(ctx)
	r.addGroups(ctx)
	if err := ctx.Err(); err != nil {
		return nil, "", err
	}
	return r.snap, metadata.from, nil
}

// identify fills in which cluster this is and what it can do.
func (r *reading) identify(metadata listing) error {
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
