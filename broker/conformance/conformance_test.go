package conformance

import (
	"fmt"
	"path"
	"reflect"
	"runtime"
	"testing"

	"ballast/cluster/clustertest"
)

func start(t *testing.T, options clustertest.Options) *clustertest.Cluster {
	if clustertest.UsesZooKeeper() {
		t.Skip("the embedded cluster behaves like KRaft")
	}
	return clustertest.New(t, options)
}

// TestConformance runs on five brokers in racks a, b, c, a, b. Its scenarios
// share the cluster, since Apache Kafka is slow to start.
func TestConformance(t *testing.T) {
	c := start(t, clustertest.Options{})
	for _, part := range []struct {
		name      string
		scenarios []func(*kit)
	}{
		{"produce", produceScenarios}, {"fetch", fetchScenarios}, {"groups", groupScenarios},
		{"topics", topicScenarios}, {"configs", configScenarios}, {"moves", moveScenarios},
	} {
		for _, scenario := range part.scenarios {
			t.Run(part.name+"/"+nameOf(scenario), func(t *testing.T) { scenario(&kit{t, c}) })
		}
	}
	t.Run("outage", func(t *testing.T) { runOutage(t, c) })
	t.Run("the default min ISR clears every ELR", func(t *testing.T) { settingTheDefaultMinISRClearsEveryELR(&kit{t, c}) })
}

func nameOf(function any) string {
	return path.Ext(runtime.FuncForPC(reflect.ValueOf(function).Pointer()).Name())[1:]
}

// kit is what a scenario works with.
type kit struct {
	t *testing.T
	c *clustertest.Cluster
}

// is compares values as they print, so that numbers and lists need no types.
func (k *kit) is(what string, got, want any) {
	k.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		k.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// becomes waits for a value, since each of Kafka's brokers learns of a change by itself.
func (k *kit) becomes(what string, get func() any, want any) {
	k.t.Helper()
	clustertest.Eventually(k.t, what, func() error {
		if got := get(); fmt.Sprint(got) != fmt.Sprint(want) {
			return fmt.Errorf("got %v, want %v", got, want)
		}
		return nil
	})
}

func (k *kit) check(err error) {
	k.t.Helper()
	if err != nil {
		k.t.Fatal(err)
	}
}

// topic creates a topic of one partition.
func (k *kit) topic(replicas []int32, configs ...string) string {
	k.t.Helper()
	return k.c.Topic(k.t, [][]int32{replicas}, configs...)
}

// stop returns once the other brokers act on the loss.
func (k *kit) stop(id int32) {
	k.t.Helper()
	k.c.Stop(k.t, id)
	k.c.WaitApplied(k.t)
}

func on(replicas ...int32) []int32 { return replicas }

func (k *kit) partition(topic string) clustertest.Partition {
	k.t.Helper()
	return k.c.Partitions(k.t, topic)[0]
}

// settles waits until the brokers show a state, as in "leader 1 replicas [1 2] isr [1]", and act on it.
func (k *kit) settles(topic, want string) {
	k.t.Helper()
	k.becomes("the partition", func() any {
		p := k.partition(topic)
		return fmt.Sprintf("leader %d replicas %v isr %v", p.Leader, p.Replicas, p.ISR)
	}, want)
	k.c.WaitApplied(k.t)
}
