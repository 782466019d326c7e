package cli_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker"
)

// layout is all of a cluster that a job can change.
type layout struct {
	Topics map[string][]placed `json:"topics"`
	// Settings are the overrides, by keys such as topic/logs/min.insync.replicas and broker/2/cordoned.log.dirs.
	Settings map[string]string `json:"settings"`
}

type placed struct {
	Leader   int32   `json:"leader"`
	Replicas []int32 `json:"replicas"` // without those being added
	Target   []int32 `json:"target,omitempty"`
}

// untouched is the cluster on which every pinned job began. It has an operator's own throttles, which must outlast a job.
func untouched() layout {
	on := func(assignment ...[]int32) (partitions []placed) {
		for _, replicas := range assignment {
			partitions = append(partitions, placed{Leader: replicas[0], Replicas: replicas})
		}
		return partitions
	}
	ring := [][]int32{{1, 2, 3}, {2, 3, 4}, {3, 4, 5}, {4, 5, 6}, {5, 6, 1}, {6, 1, 2}}
	return layout{
		Topics: map[string][]placed{
			"orders": on(slices.Concat(ring, ring)...),
			"logs":   on([]int32{1, 2}, []int32{2, 3}, []int32{5, 6}),
			"legacy": on([]int32{1}, []int32{2}, []int32{3}),
		},
		Settings: map[string]string{
			"topic/logs/min.insync.replicas":                     "1",
			"topic/legacy/min.insync.replicas":                   "2",
			"topic/orders/leader.replication.throttled.replicas": "0:1",
			"broker/2/leader.replication.throttled.rate":         "7000000",
		},
	}
}

// rebuilt is an embedded cluster that was made from a layout.
type rebuilt struct {
	*broker.Cluster
	t     *testing.T
	admin *kadm.Client
}

// rebuild gives the cluster and its topics the same ids each time, since a journal is bound to them.
func rebuild(t *testing.T, want layout) rebuilt {
	t.Helper()
	config := broker.Config{ClusterID: "pinned", Seed: 1, Settings: map[string]string{"replica.fetch.wait.max.ms": "20"}}
	var moves kadm.AlterPartitionAssignmentsReq
	for _, name := range slices.Sorted(maps.Keys(want.Topics)) {
		topic := broker.Topic{Name: name, Configs: map[string]string{}}
		for key, value := range want.Settings {
			if setting, own := strings.CutPrefix(key, "topic/"+name+"/"); own {
				topic.Configs[setting] = value
			}
		}
		for i, p := range want.Topics[name] {
			followers := slices.DeleteFunc(slices.Clone(p.Replicas), func(id int32) bool { return id == p.Leader })
			topic.Partitions = append(topic.Partitions, broker.Partition{Replicas: p.Replicas, ISR: append([]int32{p.Leader}, followers...), Bytes: 2 << 20})
			if p.Target != nil {
				moves.Assign(name, int32(i), p.Target)
			}
		}
		config.Topics = append(config.Topics, topic)
	}
	cluster := given(broker.Start(config))(t)
	t.Cleanup(cluster.Close)
	client := given(kgo.NewClient(kgo.SeedBrokers(cluster.Addrs()...)))(t)
	t.Cleanup(client.Close)
	c := rebuilt{cluster, t, kadm.NewClient(client)}

	c.setOnBrokers(want.Settings)
	if moves != nil {
		given(c.admin.AlterPartitionAssignments(t.Context(), moves))(t)
	}
	c.requireLayout(want)
	return c
}

func (c rebuilt) setOnBrokers(settings map[string]string) {
	for key, value := range settings {
		if parts := strings.Split(key, "/"); parts[0] == "broker" {
			id := int32(given(strconv.Atoi(parts[1]))(c.t))
			given(c.admin.AlterBrokerConfigs(c.t.Context(), []kadm.AlterConfig{{Name: parts[2], Value: &value}}, id))(c.t)
		}
	}
}

// layout reads the cluster with a client of its own, which has nothing cached. Every broker must be running.
func (c rebuilt) layout() layout {
	t, ctx := c.t, c.t.Context()
	admin := given(kadm.NewOptClient(kgo.SeedBrokers(c.Addrs()...)))(t)
	defer admin.Close()
	metadata := given(admin.Metadata(ctx))(t)
	moves := given(admin.ListPartitionReassignments(ctx, metadata.Topics.TopicsSet()))(t)
	found := layout{Topics: map[string][]placed{}, Settings: map[string]string{}}
	for name, topic := range metadata.Topics {
		for _, p := range topic.Partitions.Sorted() {
			without := func(ids []int32) []int32 {
				return slices.DeleteFunc(slices.Clone(p.Replicas), func(id int32) bool { return slices.Contains(ids, id) })
			}
			move, moving := moves[name][p.Partition]
			partition := placed{Leader: p.Leader, Replicas: without(move.AddingReplicas)}
			if moving {
				partition.Target = without(move.RemovingReplicas)
			}
			found.Topics[name] = append(found.Topics[name], partition)
		}
	}
	note := func(kind string, own kmsg.ConfigSource, resources kadm.ResourceConfigs) {
		for _, resource := range resources {
			for _, config := range resource.Configs {
				if config.Source == own {
					found.Settings[fmt.Sprintf("%s/%s/%s", kind, resource.Name, config.Key)] = config.MaybeValue()
				}
			}
		}
	}
	note("topic", kmsg.ConfigSourceDynamicTopicConfig, given(admin.DescribeTopicConfigs(ctx, metadata.Topics.Names()...))(t))
	note("broker", kmsg.ConfigSourceDynamicBrokerConfig, given(admin.DescribeBrokerConfigs(ctx, metadata.Brokers.NodeIDs()...))(t))
	return found
}

func (c rebuilt) requireLayout(want layout) {
	c.t.Helper()
	requireSame(c.t, "the cluster", want, c.layout())
}

// given unwraps a result that a test cannot do without.
func given[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		noError(t, err)
		return value
	}
}

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func requireSame[T any](t testing.TB, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}
