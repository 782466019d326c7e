package kafka_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/profile"
)

func timeout(d time.Duration) func(*profile.Connection) {
	return func(conn *profile.Connection) { conn.Timeout = d }
}

func wantGap(t *testing.T, s *cluster.Snapshot, detail cluster.Detail, words string) {
	t.Helper()
	if gap := s.Gap(detail); gap == nil || !strings.Contains(gap.Reason, words) {
		t.Errorf("no gap in %b says %q: %+v", detail, words, s.Gaps)
	}
}

func TestRoundTripsOfARead(t *testing.T) {
	const trip = 100 * time.Millisecond
	for name, test := range map[string]struct {
		query cluster.Query
		cold  int
	}{
		"health":       {cluster.HealthQuery(), 6},
		"decommission": {actions.Request{Kind: actions.Decommission}.Query(), 6},
		"everything":   {cluster.Query{Want: cluster.Everything, Focus: []string{"orders"}}, 6},
		"moves":        {cluster.Query{Want: cluster.Moves}, 4},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, s *sim) {
				client := s.connect()
				for _, most := range []int{test.cold, 2} {
					s.set(conditions{roundTrip: trip})
					started := time.Now()
					if got := read(t, client, test.query); len(got.Gaps) > 0 {
						t.Errorf("gaps %v", got.Gaps)
					}
					if took := time.Since(started); s.reached(0) > most || took != time.Duration(s.reached(0))*trip {
						t.Errorf("it took %v and %d round trips, and may take %d", took, s.reached(0), most)
					}
				}
			})
		})
	}
}

func TestDistantClusterIsHealthy(t *testing.T) {
	for _, trip := range []time.Duration{700 * time.Millisecond, time.Second, 3 * time.Second} {
		simulate(t, func(t *testing.T, s *sim) {
			s.set(conditions{roundTrip: trip})
			if err := whole(read(t, s.connect(), cluster.HealthQuery())); err != nil {
				t.Errorf("at a round trip of %v: %v", trip, err)
			}
		})
	}
}

func TestLimitsFollowALinkThatSlows(t *testing.T) {
	simulate(t, func(t *testing.T, s *sim) {
		client, query := s.connect(), cluster.HealthQuery()
		query.Previous = read(t, client, query)
		s.set(conditions{roundTrip: 4 * time.Second})
		for range 4 {
			if query.Previous = read(t, client, query); query.Previous.Health().Healthy == cluster.Known(false) {
				t.Fatalf("unhealthy: %+v", query.Previous.Health())
			}
		}
		s.ok(whole(query.Previous))
	})
}

func TestStallIsNeverAFault(t *testing.T) {
	const trip = 20 * time.Millisecond
	unknown := 0
	for step := range 16 { // the stall begins at each stage of a first read, and of a second
		simulate(t, func(t *testing.T, s *sim) {
			from := time.Now().Add(time.Duration(step) * trip / 2)
			s.set(conditions{roundTrip: trip, stallFrom: from, stallTo: from.Add(5 * time.Second)})
			client, query := s.connect(), cluster.HealthQuery()
			for range 2 {
				query.Previous = read(t, client, query)
				health, gaps := query.Previous.Health(), fmt.Sprint(query.Previous.Gaps)
				if !health.Healthy.Known {
					unknown++
				}
				if health.Healthy == cluster.Known(false) || !health.Healthy.Known && gaps == "[]" || strings.Contains(gaps, "quorum") {
					t.Errorf("stalled at step %d: health %+v, gaps %s", step, health, gaps)
				}
			}
			time.Sleep(5 * time.Second)
			s.ok(whole(read(t, client, query)))
		})
	}
	if unknown == 0 {
		t.Error("no stall outlasted a time limit")
	}
}

func TestSilentControllerIsUnknownAndExplained(t *testing.T) {
	simulate(t, func(t *testing.T, s *sim) {
		s.set(always(held, kmsg.DescribeQuorum, kmsg.ListPartitionReassignments))
		client, started := s.connect(), time.Now()
		got := read(t, client, cluster.HealthQuery())
		if got.Controller.Known || !got.MovesUnknown || got.Health().Healthy.Known || time.Since(started) > 4*time.Second {
			t.Errorf("after %v: controller %v, health %+v", time.Since(started), got.Controller, got.Health())
		}
		wantGap(t, got, cluster.Members, "the brokers answer at once, but the controller does not")
	})
}

func TestNoControllerOnlyWhenAServerSaysSo(t *testing.T) {
	simulate(t, func(t *testing.T, s *sim) {
		client := s.connect()
		s.set(rewriting(func(r *kmsg.DescribeQuorumResponse) {
			r.Topics[0].Partitions[0].ErrorCode = kerr.UnknownServerError.Code
		}))
		got := read(t, client, cluster.HealthQuery())
		if wantGap(t, got, cluster.Members, "UNKNOWN_SERVER_ERROR"); got.Controller.Known {
			t.Errorf("after a server error the controller is %v", got.Controller)
		}
		s.set(conditions{})
		s.ok(s.brokers.StopController())
		if got := read(t, client, cluster.HealthQuery()); got.Controller != cluster.Known(cluster.NoBroker) {
			t.Errorf("controller %v", got.Controller)
		}
	})
}

func TestTimeoutReplacesTheLimits(t *testing.T) {
	simulate(t, func(t *testing.T, s *sim) {
		s.set(conditions{slow: map[kmsg.Key]time.Duration{kmsg.DescribeQuorum: 40 * time.Second, kmsg.DescribeLogDirs: 12 * time.Second}})
		s.ok(whole(read(t, s.connect(timeout(time.Minute)), cluster.HealthQuery())))

		started := time.Now()
		got := read(t, s.connect(timeout(time.Second)), cluster.HealthQuery())
		if took := time.Since(started); took > 2*time.Second || got.Controller.Known {
			t.Errorf("after %v the controller is %v", took, got.Controller)
		}
	})
}

func TestLongTimeoutIsNotWaitedOutOnEveryPoll(t *testing.T) {
	simulate(t, func(t *testing.T, s *sim) {
		s.set(conditions{fate: func(address string, key kmsg.Key) fate {
			// A broker forwards both questions over one channel, so a silent controller holds up both.
			if key == kmsg.DescribeQuorum || key == kmsg.ListPartitionReassignments || address == s.brokers.Addr(5) {
				return held
			}
			return delivered
		}})
		client, query := s.connect(timeout(time.Minute)), cluster.HealthQuery()
		query.Previous = read(t, client, query)
		started := time.Now()
		if got := read(t, client, query); time.Since(started) > 5*time.Second || got.Answers(5) || got.Controller.Known {
			t.Errorf("after %v: %+v", time.Since(started), got.Health())
		}
	})
}

func TestSilentPortIsDiagnosedWithinTenSeconds(t *testing.T) {
	simulate(t, func(t *testing.T, s *sim) {
		s.set(always(held, kmsg.ApiVersions, kmsg.SASLHandshake))
		started := time.Now()
		_, err := s.connect().Read(t.Context(), cluster.Query{})
		if _, diagnosed := errors.AsType[*profile.Diagnosis](err); !diagnosed || !errors.Is(err, cluster.ErrUnreachable) || time.Since(started) > 10*time.Second {
			t.Errorf("after %v: %v", time.Since(started), err)
		}
	})
}
