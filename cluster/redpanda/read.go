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
	"sync"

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
	r.correct(ctx, c.adminErr)
	if err := ctx.Err(); errors.Is(err, context.Canceled) {
		return nil, err
	}
	return r.snap, nil
}

// reading is one snapshot on its way from Kafka's account to the truth.
type reading struct {
	api      *admin.Client
	query    cluster.Query
	previous *cluster.Snapshot // nil unless it is of this cluster
	snap     *cluster.Snapshot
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

func (r *reading) correct(ctx context.Context, unusable error) {
	var overview admin.Overview
	if unusable != nil {
		unusable = fmt.Errorf("%w; give one with %s %s", unusable, adminFlag, r.likelyAddress())
	} else {
		overview, unusable = r.api.Overview(ctx)
	}
	if unusable != nil {
		r.lackAdmin("Redpanda tells its health only through its Admin API", unusable)
		r.guessSync()
		return
	}
	if overview.Controller.Known {
		r.snap.Controller = overview.Controller
	}
	if members, err := r.api.Brokers(ctx); err == nil {
		r.correctBrokers(members)
	} else {
		r.lackAdmin("Brokers' cores, disks and membership are unknown", err)
	}
	r.markDown(overview.Down)

	var listed bool
	if r.snap.Can(cluster.AdminAPI) {
		listed = r.listPartitions(ctx, overview)
		// Moves are read after the assignments: one that starts in between must not make its source look empty.
		r.readMoves(ctx)
	}
	r.guessSync()
	r.applyHealth(overview, listed)
	if r.snap.Can(cluster.AdminAPI) {
		r.inspect(ctx)
		r.readSettings(ctx)
	}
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

// readSettings reads the two cluster settings that plans depend on. Only a superuser may.
func (r *reading) readSettings(ctx context.Context) {
	if !r.query.Wants(cluster.Configs | cluster.Throttles | cluster.Sizes) {
		if r.previous != nil {
			r.carrySettings()
		}
		return
	}
	var reassigning cluster.Maybe[bool]
	var err error
	var both sync.WaitGroup
	both.Go(func() { r.snap.RackAware, err = admin.Setting[bool](ctx, r.api, "enable_rack_awareness") })
	// A server that does not know this one says through ApiVersions that it cannot reassign.
	both.Go(func() { reassigning, _ = admin.Setting[bool](ctx, r.api, "kafka_enable_partition_reassignment") })
	both.Wait()
	if err != nil {
		r.gap(cluster.Throttles, "Whether Redpanda places replicas by rack is unknown", err)
	}
	if reassigning == cluster.Known(false) {
		r.snap.Lacks[cluster.Reassigning] = "Redpanda's kafka_enable_partition_reassignment is off"
	}
}

func (r *reading) carrySettings() {
	r.snap.RackAware = r.previous.RackAware
	if gap := r.previous.Gap(cluster.Throttles); gap != nil {
		r.snap.Gaps = append(r.snap.Gaps, *gap)
	}
	if reason, lacking := r.previous.Lacks[cluster.Reassigning]; lacking {
		r.snap.Lacks[cluster.Reassigning] = reason
	}
}
