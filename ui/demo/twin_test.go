package demo

import (
	"math"
	"slices"
	"strings"
	"testing"

	"ballast/cluster"
)

func TestATwinMirrorsItsOriginal(t *testing.T) {
	type ids = []cluster.BrokerID
	const gib = 1 << 30
	original := &cluster.Snapshot{
		ClusterID: "prod",
		Brokers: []cluster.Broker{
			{ID: 0, Rack: "east", Alive: true, DiskTotal: cluster.Known[int64](100 * gib)},
			{ID: 7, Rack: "west", Alive: true}, {ID: 1003, Rack: "west"}, {ID: 1004, Alive: true},
		},
		Topics: []cluster.Topic{
			{Name: "orders", MinISR: cluster.Known(3), Partitions: []cluster.Partition{
				{ID: 0, Leader: 7, Replicas: ids{1003, 0, 7}, ISR: ids{0, 7}, Size: cluster.Known[int64](4 * gib)},
				{ID: 1, Leader: 0, Replicas: ids{0, 1004, 7}, ISR: ids{0, 7}, Size: cluster.Known[int64](2 * gib),
					Move: &cluster.Move{Adding: ids{1004}, Removing: ids{7}}},
			}},
			{Name: "scratch", MinISR: cluster.Known(1), Partitions: []cluster.Partition{
				{ID: 0, Leader: cluster.NoBroker, Replicas: ids{0, 1003}, ELR: ids{1003}},
			}},
		},
	}
	c := start(t, Options{Twin: original, Memory: 16 << 20})
	for _, part := range []string{"1:1,024", "16.0 GiB became 16.0 MiB", "empty: 1 partition", "1 open move"} {
		if !strings.Contains(c.Summary(), part) {
			t.Errorf("%q is missing from: %s", part, c.Summary())
		}
	}

	twin := look(t, c)
	if twin.ClusterID == original.ClusterID || twin.Broker(0).DiskTotal.Value != 100<<20 {
		t.Errorf("the twin is %s, with a disk of %v", twin.ClusterID, twin.Broker(0).DiskTotal)
	}
	for _, want := range original.Brokers {
		if got := twin.Broker(want.ID); got == nil || got.Rack != want.Rack || got.Alive != want.Alive {
			t.Errorf("broker %d is %+v", want.ID, got)
		}
	}
	for topic, want := range original.Partitions() {
		copied, got := twin.Partition(topic.IDOf(want))
		if copied.MinISR != topic.MinISR || got.Leader != want.Leader || !slices.Equal(got.Replicas, want.Origin()) ||
			math.Abs(float64(got.Size.Value-want.Size.Value/1024)) > 200 {
			t.Errorf("%s is %+v with min ISR %v", topic.IDOf(want), got, copied.MinISR)
		}
	}
	if err := c.Do("start 1003"); err != nil {
		t.Fatal(err)
	}
	if leader := look(t, c).Topic("scratch").Partitions[0].Leader; leader != 1003 {
		t.Errorf("the offline partition came back on %d, want its last whole copy", leader)
	}
}
