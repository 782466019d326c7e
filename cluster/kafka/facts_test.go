package kafka_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker"
	"ballast/cluster"
	"ballast/cluster/profile"
)

func TestCrashedBrokerIsUnreachableUntilItAnswers(t *testing.T) {
	simulate(t, func(t *testing.T, s *sim) {
		client := s.connect()
		s.ok(s.brokers.Crash(3))
		for _, want := range []cluster.Detail{cluster.Liveness, cluster.Sizes, cluster.Configs, cluster.Throttles} {
			if b := read(t, client, cluster.Query{Want: want}).Broker(3); !b.Alive || !strings.Contains(b.Unreachable, "broker 3") {
				t.Errorf("with %b: %+v", want, b)
			}
		}
		first := read(t, client, cluster.HealthQuery())
		carried := read(t, client, cluster.Query{Want: cluster.Moves, Previous: first})
		if first.Health().Healthy.Known || carried.Answers(3) || !carried.Answers(2) {
			t.Errorf("health %+v, then brokers %+v", first.Health(), carried.Brokers)
		}
		s.ok(s.brokers.Start(3))
		time.Sleep(time.Minute)
		s.ok(whole(read(t, client, cluster.Query{Want: cluster.HealthQuery().Want, Previous: carried})))
	})
}

func TestAddressThatLeadsToAnotherBrokerIsNotBelieved(t *testing.T) {
	simulate(t, func(t *testing.T, s *sim) {
		s.routes[s.brokers.Addr(1)] = s.routes[s.brokers.Addr(5)]
		if b := read(t, s.connect(), cluster.Query{Want: cluster.Sizes}).Broker(1); b.Stored.Known || !strings.Contains(b.Unreachable, "another broker") {
			t.Errorf("broker 1 has the facts of the empty broker 5: %+v", b)
		}
	})
}

func TestMinISRDoesNotDependOnTheBrokerAsked(t *testing.T) {
	simulate(t, func(t *testing.T, s *sim) {
		for _, asked := range s.brokers.Addrs() {
			client := s.connect(func(conn *profile.Connection) { conn.Bootstrap = []string{asked} })
			first := read(t, client, cluster.Query{Want: cluster.Configs})
			for _, got := range []*cluster.Snapshot{first, read(t, client, cluster.Query{Previous: first, Focus: []string{"orders"}})} {
				minimums := []int{got.Broker(1).MinISR.Value, got.Broker(2).MinISR.Value, got.DefaultMinISR.Value, got.Topic("orders").MinISR.Value}
				if !slices.Equal(minimums, []int{2, 3, 3, 3}) {
					t.Errorf("through %s: broker 1, broker 2, the default and the topic have %v", asked, minimums)
				}
			}
		}
	}, func(config *broker.Config) {
		config.Settings, config.Nodes[1].MinISR = map[string]string{"eligible.leader.replicas.version": "0", cluster.MinISRKey: "2"}, 3
	})
}

// withoutListener is what Kafka says of a running broker that lacks the client's listener.
func withoutListener(id int32) conditions {
	return conditions{rewrite: func(_ string, resp kmsg.Response) {
		switch r := resp.(type) {
		case *kmsg.DescribeClusterResponse:
			r.Brokers = slices.DeleteFunc(r.Brokers, func(b kmsg.DescribeClusterResponseBroker) bool { return b.NodeID == id })
		case *kmsg.MetadataResponse:
			r.Brokers = slices.DeleteFunc(r.Brokers, func(b kmsg.MetadataResponseBroker) bool { return b.NodeID == id })
			for _, topic := range r.Topics {
				for i := range topic.Partitions {
					p := &topic.Partitions[i]
					if slices.Contains(p.Replicas, id) {
						p.OfflineReplicas = append(p.OfflineReplicas, id)
					}
					if p.Leader == id {
						p.Leader, p.ErrorCode = -1, kerr.ListenerNotFound.Code
					}
				}
			}
		}
	}}
}

func wantMissingListener(t *testing.T, s *cluster.Snapshot, id cluster.BrokerID, led cluster.PartitionID) {
	t.Helper()
	if b := s.Broker(id); !b.Alive || b.Membership != cluster.Active || !strings.Contains(b.Unreachable, "listener") {
		t.Errorf("broker %+v", b)
	}
	if _, p := s.Partition(led); !p.LeaderUnknown || len(p.OfflineReplicas) > 0 || s.Health().Healthy.Known {
		t.Errorf("partition %+v, health %+v", p, s.Health())
	}
	wantGap(t, s, cluster.Leaders, "LISTENER_NOT_FOUND")
}

func TestBrokerWithoutTheListenerIsNotDown(t *testing.T) {
	simulate(t, func(t *testing.T, s *sim) {
		client, query := s.connect(), cluster.HealthQuery()
		s.set(withoutListener(2))
		query.Previous = read(t, client, query)
		wantMissingListener(t, query.Previous, 2, cluster.PartitionID{Topic: "orders", Partition: 1})
		if !read(t, client, cluster.Query{Topics: []string{}, Previous: query.Previous}).Alive(2) {
			t.Error("a read of no topics took it for stopped")
		}
		s.set(conditions{})
		s.ok(whole(read(t, client, query)))
	})
}

func TestOldBrokerBlamingTheListenerForAStoppedLeader(t *testing.T) {
	simulate(t, func(t *testing.T, s *sim) {
		s.set(conditions{rewrite: func(_ string, resp kmsg.Response) {
			switch r := resp.(type) {
			case *kmsg.ApiVersionsResponse:
				r.ApiKeys = slices.DeleteFunc(r.ApiKeys, func(api kmsg.ApiVersionsResponseApiKey) bool { return api.ApiKey >= kmsg.DescribeQuorum.Int16() })
			case *kmsg.MetadataResponse:
				for _, topic := range r.Topics {
					p := &topic.Partitions[0]
					p.ErrorCode, p.Leader, p.ISR = kerr.ListenerNotFound.Code, -1, []int32{1}
				}
			}
		}})
		s.ok(s.brokers.Stop(1))
		if got := read(t, s.connect(), cluster.Query{}); got.Alive(1) || !got.Topics[0].Partitions[0].Leaderless() || len(got.Gaps) > 0 {
			t.Errorf("brokers %+v, gaps %v", got.Brokers, got.Gaps)
		}
	})
}

func TestCallThatIsOfferedAndThenWithheld(t *testing.T) {
	simulate(t, func(t *testing.T, s *sim) {
		s.set(rewriting(func(r *kmsg.ListPartitionReassignmentsResponse) { r.ErrorCode = kerr.UnsupportedVersion.Code }))
		got := read(t, s.connect(), cluster.Query{Want: cluster.Moves})
		if wantGap(t, got, cluster.Moves, "ListPartitionReassignments is not supported"); got.Can(cluster.Reassigning) {
			t.Error("it is thought to reassign")
		}
	})
}

func TestErrorCodesLeaveGaps(t *testing.T) {
	const code = 56 // KAFKA_STORAGE_ERROR
	for name, test := range map[string]struct {
		detail cluster.Detail
		link   conditions
	}{
		"partition": {cluster.Leaders, rewriting(func(r *kmsg.MetadataResponse) {
			r.Topics[0].Partitions[0].Leader, r.Topics[0].Partitions[0].ErrorCode = -1, code
		})},
		"topic":     {cluster.Leaders, rewriting(func(r *kmsg.MetadataResponse) { r.Topics[0].Partitions, r.Topics[0].ErrorCode = nil, code })},
		"registry":  {cluster.Members, rewriting(func(r *kmsg.DescribeClusterResponse) { r.ErrorCode = code })},
		"log end":   {cluster.Lag, rewriting(func(r *kmsg.ListOffsetsResponse) { r.Topics[0].Partitions[0].ErrorCode = code })},
		"directory": {cluster.Sizes, rewriting(func(r *kmsg.DescribeLogDirsResponse) { r.Dirs[0].ErrorCode = kerr.UnknownServerError.Code })},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, s *sim) {
				s.set(test.link)
				got := read(t, s.connect(), cluster.Query{Want: cluster.Everything, Focus: []string{"orders"}})
				if wantGap(t, got, test.detail, "_ERROR"); got.Health().Healthy == cluster.Known(false) {
					t.Errorf("an error was taken for a fault: %+v", got.Health())
				}
			})
		})
	}
}

func TestFailedDirectoryIsSeenWithoutSizes(t *testing.T) {
	simulate(t, func(t *testing.T, s *sim) {
		client := s.connect()
		sized := read(t, client, cluster.Query{Want: cluster.Sizes})
		s.set(conditions{rewrite: func(address string, resp kmsg.Response) {
			if r, ok := resp.(*kmsg.DescribeLogDirsResponse); ok && address == s.brokers.Addr(2) {
				r.Dirs = append(r.Dirs, kmsg.DescribeLogDirsResponseDir{Dir: "/broken", ErrorCode: kerr.KafkaStorageError.Code})
			}
		}})
		seen := read(t, client, cluster.Query{Want: cluster.Liveness, Previous: sized})
		for _, got := range []*cluster.Snapshot{seen, read(t, client, cluster.Query{Previous: seen})} {
			failed := cluster.LogDir{Broker: 2, Path: "/broken", Offline: true}
			if b := got.Broker(2); len(got.LogDirs) != 6 || !slices.Contains(got.LogDirs, failed) || b.OfflineDirs != 1 || b.Stored.Known {
				t.Errorf("directories %+v, broker %+v", got.LogDirs, b)
			}
		}
		if len(sized.LogDirs) != 5 || sized.LogDirs[1].Offline || !sized.LogDirs[1].Free.Known {
			t.Errorf("the earlier snapshot has %+v", sized.LogDirs)
		}
	})
}

func TestVoterThatFetchesButLagsIsNotAlive(t *testing.T) {
	simulate(t, func(t *testing.T, s *sim) {
		s.set(rewriting(func(r *kmsg.DescribeQuorumResponse) {
			r.Topics[0].Partitions[0].CurrentVoters[2].LastCaughtUpTimestamp -= 60_000
		}))
		if voters := read(t, s.connect(), cluster.HealthQuery()).Voters; !voters[0].Alive || !voters[1].Alive || voters[2].Alive {
			t.Errorf("voters %+v", voters)
		}
	})
}

func TestPlacementConstraintGivesObservers(t *testing.T) {
	constraint := `{"version":2,"replicas":[{"count":1}],"observers":[{"count":1,"constraints":{"rack":"b"}},{"count":1}]}`
	simulate(t, func(t *testing.T, s *sim) {
		s.set(rewriting(func(r *kmsg.DescribeConfigsResponse) {
			r.Resources[0].Configs = append(r.Resources[0].Configs, kmsg.DescribeConfigsResponseResourceConfig{Name: cluster.ConstraintKey, Value: &constraint})
		}))
		client := s.connect()
		topic := read(t, client, cluster.Query{Previous: read(t, client, cluster.Query{Want: cluster.Configs})}).Topic("orders")
		if topic.Constraint != constraint || topic.Observers != 2 {
			t.Errorf("topic %+v", topic)
		}
	})
}
