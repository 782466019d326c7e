package metrics

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"ballast/actions/job"
	"ballast/cluster"
	"ballast/cluster/synthetic"
	"ballast/cluster/watch"
)

type noJobs struct{}

func (noJobs) Jobs(context.Context) ([]*job.Status, error) { return nil, nil }

func scraped(t testing.TB, view *watch.View) string {
	exporter := New(noJobs{})
	exporter.Show(view)
	answer := httptest.NewRecorder()
	exporter.Handler().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	if answer.Code != http.StatusOK {
		t.Fatal(answer.Body)
	}
	return answer.Body.String()
}

func expect(t *testing.T, view *watch.View, present, absent []string) {
	t.Helper()
	text := scraped(t, view)
	for _, line := range present {
		if !strings.Contains(text, "\nballast_"+line) {
			t.Errorf("no %s in\n%s", line, text)
		}
	}
	for _, line := range absent {
		if strings.Contains(text, "\nballast_"+line) {
			t.Errorf("%s is exported", line)
		}
	}
}

// lagging has broker 2 behind by 30 records, and broker 3 dead.
func lagging() *cluster.Snapshot {
	return &cluster.Snapshot{
		TakenAt: time.Now(),
		Brokers: []cluster.Broker{{ID: 1, Alive: true}, {ID: 2, Alive: true}, {ID: 3}},
		Topics: []cluster.Topic{{Name: "orders", Partitions: []cluster.Partition{{
			Leader: 1, Replicas: []cluster.BrokerID{1, 2, 3}, ISR: []cluster.BrokerID{1},
			Logs: []cluster.Log{{Broker: 1, End: cluster.Known[int64](100)}, {Broker: 2, End: cluster.Known[int64](70)}},
		}}}},
	}
}

func TestLagIsExportedOnlyWhereItIsKnown(t *testing.T) {
	view := watch.Still(lagging())
	view.Replicas = watch.Troubles{
		{PartitionID: cluster.PartitionID{Topic: "orders"}, Broker: 3}: {BehindSince: view.Snapshot.TakenAt.Add(-42 * time.Second)},
	}
	expect(t, view, []string{
		`replica_lag_messages{broker="1"} 0`, `replica_lag_messages{broker="2"} 30`, `replica_lag_seconds{broker="3"} 42`,
		`worst_replica_lag_messages{broker="2",partition="0",topic="orders"} 30`, "healthy 0",
	}, []string{
		`replica_lag_messages{broker="3"}`, `replica_lag_seconds{broker="2"}`, "under_min_isr_partitions", "has_controller", "broker_disk",
	})
}

func TestUnseenISRIsNotZero(t *testing.T) {
	s := lagging()
	s.Flavor, s.Lacks, s.Brokers[2].Alive = cluster.Redpanda, cluster.Lacks{cluster.AdminAPI: "no address"}, true
	p := &s.Topics[0].Partitions[0]
	p.Sync, p.ISR = cluster.SyncUnknown, p.Replicas
	expect(t, watch.Still(s), []string{"brokers_up 3"}, []string{"healthy", "under_replicated", "replica_lag", "isr_"})
}

func TestFailedPollLeavesOnlyItsAge(t *testing.T) {
	expect(t, &watch.View{}, []string{"up 0"}, []string{"snapshot_age", "isr_", "partitions"})
	view := watch.Still(lagging())
	view.Err = errors.New("no answer")
	expect(t, view, []string{"up 0", "snapshot_age_seconds"}, []string{"healthy", "under_replicated", "broker", "replica_lag"})
}

func allLagging(shape synthetic.Shape) *watch.View {
	s := shape.Build(1)
	for _, p := range s.Partitions() {
		p.ISR = []cluster.BrokerID{p.Leader}
		p.Logs = []cluster.Log{{Broker: p.Leader, End: cluster.Known[int64](9)}, {Broker: p.Replicas[1], End: cluster.Known[int64](1)}}
	}
	return watch.Still(s)
}

func TestSeriesDoNotGrowWithPartitions(t *testing.T) {
	series := func(partitions int) int {
		shape := synthetic.Shape{Brokers: synthetic.Brokers(1, 6, "a", "b", "c"), Partitions: partitions, RFs: []int{3}}
		return strings.Count(scraped(t, allLagging(shape)), "\nballast_")
	}
	if small, large := series(200), series(5000); small != large {
		t.Errorf("%d series for a small cluster, %d for a large one", small, large)
	}
}

func TestEveryMetricIsDocumented(t *testing.T) {
	source, _ := os.ReadFile("names.go")
	docs, err := os.ReadFile("../../../../docs/serving.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range regexp.MustCompile(`describe\("(\w+)"`).FindAllSubmatch(source, -1) {
		if !strings.Contains(string(docs), "`ballast_"+string(name[1])+"`") {
			t.Errorf("docs/serving.md lacks ballast_%s", name[1])
		}
	}
}

func BenchmarkScrapeOfALargeLaggingCluster(b *testing.B) {
	view := allLagging(synthetic.Large)
	for b.Loop() {
		scraped(b, view)
	}
}
