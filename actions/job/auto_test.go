package job_test

import (
	"context"
	"flag"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/broker"
	"ballast/cluster"
	"ballast/cluster/units"
)

var moreLinks = flag.Bool("links", false, "try the automatic throttle on more links")

// crowdedLink is a drain whose copies all leave broker 1, on the link that also feeds the follower of a busy partition.
type crowdedLink struct{ link, written int64 }

type drained struct {
	took   time.Duration
	shrank bool
	log    string
}

func (c crowdedLink) drain(t *testing.T, name string, pace actions.Pace, result *drained) {
	const partitions, seconds = 16, 300 // at the rate that the link has to spare
	config := holding(topic("cold", (c.link-c.written)*seconds/partitions, times(partitions, 1, 4)...), topic("hot", 0, []int32{1, 2}))
	config.Topics[1].Configs["retention.bytes"] = "60000000"
	config.Nodes = broker.Nodes(4)
	for i := range config.Nodes {
		config.Nodes[i].Link = c.link
	}
	config.Settings = map[string]string{"replica.lag.time.max.ms": "30000", "replica.fetch.max.bytes": "131072", "min.insync.replicas": "1"}
	t.Run(name, func(t *testing.T) {
		simulate(t, config, func(s *sim) {
			ctx, stop := context.WithCancel(context.Background())
			stopped := make(chan struct{})
			go func() {
				defer close(stopped)
				result.shrank = s.writeAndWatchISR(ctx, c.written)
			}()
			defer func() { stop(); <-stopped }()
			s.options.Interval, s.limit = 2*time.Second, time.Hour
			began := time.Now()
			status := s.do(decommission(4, pace))
			result.took = time.Since(began)
			for _, line := range status.Log {
				if strings.HasPrefix(line.Text, "throttle ") {
					result.log += line.At.Sub(began).Round(time.Second).String() + " " + line.Text + "\n"
				}
			}
		})
	})
}

// writeAndWatchISR writes to hot:0 with acks=1, which a slow follower does not hold back. It reports whether the ISR shrank.
func (s *sim) writeAndWatchISR(ctx context.Context, bytesPerSecond int64) (shrank bool) {
	const perSecond = 20
	producer := s.newClient(kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite(), kgo.ProducerBatchCompression(kgo.NoCompression()))
	value := make([]byte, bytesPerSecond/perSecond)
	for n := 0; ctx.Err() == nil; n++ {
		producer.Produce(context.Background(), &kgo.Record{Topic: "hot", Value: value}, nil)
		if n%(perSecond/2) == 0 {
			req := &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: kmsg.StringPtr("hot")}}}
			resp, err := req.RequestWith(context.Background(), s.admin)
			shrank = shrank || err != nil || len(resp.Topics[0].Partitions[0].ISR) < 2
		}
		time.Sleep(time.Second / perSecond)
	}
	return shrank
}

func TestAnAutomaticThrottleShrinksNoISRAndIsNearlyAsFastAsTheBestFixedOne(t *testing.T) {
	t.Parallel()
	links := []crowdedLink{{link: mib, written: 400 * kib}, {link: 4 * mib, written: mib}}
	if *moreLinks {
		links = append(links, crowdedLink{2 * mib, 1200 * kib}, crowdedLink{3 * mib, 600 * kib}, crowdedLink{6 * mib, 2 * mib})
	}
	for _, c := range links {
		percents := []int64{94, 100} // of the rate that the link has to spare
		fixed := make([]drained, len(percents))
		var auto drained
		t.Run(units.Bytes(c.link), func(t *testing.T) {
			c.drain(t, "auto", actions.DefaultPace().Automatic(), &auto)
			for i, percent := range percents {
				c.drain(t, units.Number(percent), paced((c.link-c.written)*percent/100, 50), &fixed[i])
			}
		})
		// The best fixed rate is slower than the first that does harm, so that one bounds its time.
		harmful := slices.IndexFunc(fixed, func(d drained) bool { return d.shrank })
		if harmful < 0 {
			t.Fatalf("%+v: no fixed rate shrinks the ISR: %+v", c, fixed)
		}
		ratio := auto.took.Seconds() / fixed[harmful].took.Seconds()
		t.Logf("%+v: %v, which is %.2f times the %v at %d%%\n%s", c, auto.took, ratio, fixed[harmful].took, percents[harmful], auto.log)
		if auto.shrank || ratio > 1.3 || !strings.Contains(auto.log, "a follower of hot:0 is") || !strings.Contains(auto.log, "the cluster keeps up") {
			t.Errorf("%+v: the ISR shrank: %v; the time is %.2f times the best", c, auto.shrank, ratio)
		}
	}
}

func TestAnAutomaticThrottleStaysAboveTheWritesAndYieldsToAnOrder(t *testing.T) {
	config := holding(topic("t", 900*mib, []int32{1, 2, 3}))
	simulate(t, config, func(s *sim) {
		s.write([]cluster.PartitionID{part("t", 0)}, 100*time.Millisecond, 100*kib)
		r := s.start(apply(part("t", 0), ids(1, 2, 4), actions.DefaultPace().Automatic()))
		// The leader sends each write to two followers and the new copy.
		if first := r.until("a move", func(st *job.Status) bool { return len(st.Moves) > 0 && st.Moves[0].Stage == job.MoveOpen }); first.Pace.Throttle < 3000*kib {
			s.t.Errorf("the copy starts at %d", first.Pace.Throttle)
		}
		s.order(job.Order{Throttle: cluster.Known[int64](5 * mib)})
		r.until("the order", func(st *job.Status) bool { return !st.Pace.Auto })
		time.Sleep(15 * time.Second)
		s.same("the rate", r.Status().Pace.Throttle, int64(5*mib))
		s.order(job.Order{AutoThrottle: true})
		if done := r.succeed(); !done.Pace.Auto || done.Pace.Throttle <= 5*mib {
			s.t.Errorf("it ends at %+v", done.Pace)
		}
		expect(s.operator, "the settings", s.settings, map[string]string{})
	})
}

// rateRecorder notes each rate that a job sets.
type rateRecorder struct {
	job.Cluster
	rates []int64
}

func (r *rateRecorder) Alter(ctx context.Context, changes []cluster.SettingChange) (cluster.ResourceErrors, error) {
	for _, c := range changes {
		if (c.Name == cluster.LeaderRateKey || c.Name == cluster.FollowerRateKey) && c.Edit == cluster.Set {
			r.rates = append(r.rates, must(strconv.ParseInt(c.Value, 10, 64)))
		}
	}
	return r.Cluster.Alter(ctx, changes)
}

func TestASwitchToAnAutomaticThrottleNeverGoesBelowTheWrites(t *testing.T) {
	simulate(t, holding(topic("t", 900*mib, []int32{1, 2, 3})), func(s *sim) {
		s.write([]cluster.PartitionID{part("t", 0)}, 100*time.Millisecond, 100*kib)
		recorder := &rateRecorder{Cluster: s.client}
		r := s.drive(s.begin(s.plan(apply(part("t", 0), ids(1, 2, 4), paced(5*mib, 1)))), recorder)
		r.copying()
		s.order(job.Order{AutoThrottle: true})
		r.succeed()
		// The leader sends each write to two followers and the new copy.
		if slices.Min(recorder.rates) < 3000*kib || slices.Max(recorder.rates) <= 5*mib {
			s.t.Errorf("the rates were %v", recorder.rates)
		}
	})
}

// lookCounter counts the looks of an automatic throttle, and those that must describe the topic "still".
type lookCounter struct {
	job.Cluster
	looks, describing int
}

func (c *lookCounter) Read(ctx context.Context, q cluster.Query) (*cluster.Snapshot, error) {
	if q.Wants(cluster.Watermarks) {
		if c.looks++; q.Previous.Topic("still") == nil {
			c.describing++
		}
	}
	return c.Cluster.Read(ctx, q)
}

func TestAnAutomaticThrottleDescribesTopicsOnlyNowAndThen(t *testing.T) {
	simulate(t, holding(topic("t", 900*mib, []int32{1, 2, 3}), topic("still", 0, []int32{1, 2, 3})), func(s *sim) {
		counter, began := &lookCounter{Cluster: s.client}, time.Now()
		s.drive(s.begin(s.plan(apply(part("t", 0), ids(1, 2, 4), actions.DefaultPace().Automatic()))), counter).succeed()
		if counter.looks < 10 || counter.describing > 1+int(time.Since(began).Minutes()) {
			s.t.Errorf("%d of %d looks in %v describe a topic that does not move", counter.describing, counter.looks, time.Since(began))
		}
	})
}
