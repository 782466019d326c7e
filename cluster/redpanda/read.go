package redpanda

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"

	"ballast/cluster"
	"ballast/cluster/redpanda/internal/admin"
)

const (
	adminFlag = "--admin-api"
	adminPort = 9644
	// notFromKafka are the details of which Redpanda's Kafka API knows nothing.
	notFromKafka = cluster.Members | cluster.Throttles | cluster.Eligible
)

// Read returns a snapshot. What the Admin API cannot tell of a Redpanda cluster is unknown and has a gap; it is never
// an error.
func (c *Client) Read(ctx context.Context, q cluster.Query) (*cluster.Snapshot, error) {
	s, err := c.Kafka.Read(ctx, q)
	if err == nil && s.Flavor == cluster.Redpanda && c.outdated(ctx, s) {
		s, err = c.Kafka.Read(ctx, q)
	}
	if err != nil {
		return nil, err
	}
	if c.note(s); s.Flavor != cluster.Redpanda {
		return s, nil
	}
	r := &reading{api: c.admin, query: q, snap: s.Clone()}
	if q.Previous != nil && q.Previous.ClusterID == s.ClusterID {
		r.previous = q.Previous
	}
	r.dropKafkaisms()
	r.doubtEmptyDisks()
	r.keepSettings()
	r.correct(ctx, c.adminErr)
	r.readPins(ctx, c.Kafka)
	if err := ctx.Err(); errors.Is(err, context.Canceled) {
		return nil, err
	}
	c.steer(r.snap)
	return r.snap, nil
}

// outdated checks Metadata that the controller cannot be taken to have sent. A bootstrap address may be that of a
// removed broker, which answers with the cluster as it was then.
func (c *Client) outdated(ctx context.Context, s *cluster.Snapshot) bool {
	if last := c.seen.Load(); last != nil && last.controller == s.Controller && s.Answers(s.Controller.Or(cluster.NoBroker)) {
		return false
	}
	c.steer(s)
	now, err := c.readMembers(ctx)
	differs := func(b cluster.Broker) bool { return now.Alive(b.ID) != s.Alive(b.ID) }
	return err == nil && (now.Controller != s.Controller || slices.ContainsFunc(slices.Concat(s.Brokers, now.Brokers), differs))
}

// reading is one snapshot on its way from Kafka's account to the truth.
type reading struct {
	api      *admin.Client
	query    cluster.Query
	previous *cluster.Snapshot // nil unless it is of this cluster
	snap     *cluster.Snapshot
	// current says that the Admin API's answers are the controller's. Any other broker's may be older than Metadata.
	current bool
}

// dropKafkaisms removes the settings that Redpanda accepts but ignores, and names what it lacks.
func (r *reading) dropKafkaisms() {
	s := r.snap
	s.Version, s.Rules, s.DefaultMinISR = "", cluster.Rules{}, cluster.Maybe[int]{}
	s.Gaps = slices.DeleteFunc(s.Gaps, func(g cluster.Gap) bool { return g.Detail&^notFromKafka == 0 })
	lacks := cluster.Lacks{}
	maps.Copy(lacks, s.Lacks)
	delete(lacks, cluster.Electing) // the Admin API transfers leadership
	maps.Copy(lacks, cluster.Lacks{
		cluster.Throttling:    "Redpanda has one recovery rate for the whole cluster instead of throttles",
		cluster.Cordoning:     "Redpanda keeps new replicas off a draining broker by itself",
		cluster.Unregistering: "Redpanda removes a broker by itself once it is drained",
		cluster.EligibleList:  "Redpanda has no ELR: any replica that wins a Raft election may lead",
		cluster.MinISRSetting: "Redpanda ignores min.insync.replicas: acks=all waits for a majority of the replicas",
	})
	s.Lacks = lacks
	for i := range s.Topics {
		t := &s.Topics[i]
		t.MinISR, t.MinISRSource, t.Unclean, t.LeaderThrottled, t.FollowerThrottled = cluster.Maybe[int]{}, "", false, "", ""
	}
}

// correct lays the Admin API's answers over the snapshot.
func (r *reading) correct(ctx context.Context, unusable error) {
	var got answers
	if unusable != nil {
		unusable = fmt.Errorf("%w; give one with %s %s", unusable, adminFlag, r.likelyAddress())
	} else {
		got, unusable = r.ask(ctx)
	}
	if unusable != nil {
		r.lackAdmin("Redpanda tells its health only through its Admin API", unusable)
		r.keepLastKnownBrokers()
		r.keepUnlistedTopics()
		r.guessSync()
		return
	}
	overview := got.overview
	if overview.Controller.Known {
		r.snap.Controller = overview.Controller
	}
	r.applyBrokers(got.brokers, overview)
	r.applyListing(ctx, got.listing, overview)
	r.applyMoves(got.moves)
	r.applySettings(got.settings)
	r.applyBalancer(got.balancer)
	r.guessSync()
	r.applyHealth(overview)
	if r.snap.Can(cluster.AdminAPI) && !overview.Blind() {
		r.inspect(ctx)
	}
	r.applyVerdict(overview, got.settings.value)
}

func (r *reading) lackAdmin(what string, err error) {
	r.snap.Lacks[cluster.AdminAPI], r.snap.Lacks[cluster.Electing] = err.Error(), err.Error()
	r.gap(cluster.Members, what, err)
}

func (r *reading) gap(detail cluster.Detail, what string, err error) {
	r.snap.Gaps = append(r.snap.Gaps, cluster.Gap{
		Detail: detail, Broker: cluster.NoBroker, Denied: errors.Is(err, cluster.ErrDenied), Reason: what + ": " + err.Error(),
	})
}

// likelyAddress is where the Admin API usually is. It is only suggested: credentials never go to a guess.
func (r *reading) likelyAddress() string {
	host := ""
	if i := slices.IndexFunc(r.snap.Brokers, func(b cluster.Broker) bool { return b.Alive }); i >= 0 {
		host = r.snap.Brokers[i].Host
	}
	return net.JoinHostPort(cmp.Or(host, "HOST"), strconv.Itoa(adminPort))
}
