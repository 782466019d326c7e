package job_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster"
	"ballast/cluster/clusterfile"
	"ballast/cluster/clustertest"
)

// BenchmarkThrottledDrain drains a broker under a throttle that holds it to 45 s or more.
func BenchmarkThrottledDrain(b *testing.B) {
	ours, theirs := race(b, 72, 8_000_000, 3*mib)
	b.ReportMetric(ours.Seconds()/theirs.Seconds(), "ratio")
	if theirs < 45*time.Second || ours.Seconds() > 1.05*theirs.Seconds() {
		b.Errorf("missed the target of 1.05 times 45 s or more: %v against %v", ours, theirs)
	}
}

// BenchmarkTinyPartitions drains a broker of 500 partitions that take no time to copy.
func BenchmarkTinyPartitions(b *testing.B) {
	ours, theirs := race(b, 500, kib, actions.DefaultPace().Throttle)
	b.ReportMetric((ours - theirs).Seconds(), "s-longer")
	if ours > theirs+5*time.Second {
		b.Errorf("missed the target of 5 s longer: %v against %v", ours, theirs)
	}
}

// race times a whole job, then the same moves submitted at once by Kafka's tool, from the tool's start until no move
// is open. An untimed drain comes first, so that both meet warm brokers.
func race(b *testing.B, partitions, bytes int, throttle int64) (ours, theirs time.Duration) {
	clustertest.RequireReal(b)
	s := onCluster(b)
	s.options, s.limit = job.Options{}, 10*time.Minute
	others := []int32{1, 2, 3, 5}
	assignment := make([][]int32, partitions)
	for i := range assignment {
		assignment[i] = slices.Insert([]int32{others[i%4], others[(i+1+i/4%3)%4]}, i%3, 4)
	}
	name := s.topic(bytes, assignment)
	settings := s.settings()
	rollBack := func(id string) {
		undo := s.undo(id, actions.Rollback)
		undo.Pace.Throttle = 0
		s.do(undo)
		s.c.WaitInSync(b, name)
		expect(s.operator, "settings", s.settings, settings)
		time.Sleep(12 * time.Second) // Kafka measures a throttle over the last 11 s
	}
	rollBack(s.do(decommission(4, paced(0, 50))).ID)

	plan := s.plan(decommission(4, paced(throttle, 50)))
	started := time.Now()
	drain := s.drive(s.begin(plan), s.client).succeed()
	ours = time.Since(started)
	rollBack(drain.ID)

	file := must(os.Create(filepath.Join(b.TempDir(), "plan.json")))
	s.ok(clusterfile.WriteReassignment(file, plan.Assignments()))
	s.ok(file.Close())
	tool := func(args ...string) {
		clustertest.Tool(b, clustertest.ReassignTool, s.c.BootstrapFlag(), append(args, "--reassignment-json-file", file.Name())...)
	}
	started = time.Now()
	tool("--execute", "--throttle", strconv.FormatInt(throttle, 10))
	submitted := time.Since(started)
	for must(s.client.Read(context.Background(), cluster.Query{Want: cluster.Moves})).Health().Partitions.Moving != cluster.Known(0) {
		time.Sleep(100 * time.Millisecond)
	}
	theirs = time.Since(started)
	tool("--verify")

	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.Seconds(), "s-ballast")
	b.ReportMetric(theirs.Seconds(), "s-kafka")
	b.ReportMetric(submitted.Seconds(), "s-kafka-submitting")
	return ours, theirs
}

// BenchmarkLargeJournal starts, reads and resumes a job of 100,000 moves.
func BenchmarkLargeJournal(b *testing.B) {
	plan := &actions.Plan{ClusterID: "large", Request: decommission(4, actions.DefaultPace())}
	for i := range int32(100_000) {
		move := actions.Move{PartitionID: part("topic-"+strconv.Itoa(int(i/50)), i%50), From: ids(1, 2, 4), To: ids(1, 2, 3), Size: cluster.Known[int64](mib)}
		plan.Steps.Moves = append(plan.Steps.Moves, move)
	}
	dir := b.TempDir()
	leave(must(job.NewStore(dir).Start(b.Context(), plan, "tester")))

	b.Run("start", func(b *testing.B) {
		for b.Loop() {
			leave(must(job.NewStore(b.TempDir()).Start(b.Context(), plan, "tester")))
		}
	})
	b.Run("history", func(b *testing.B) {
		for store := job.NewStore(dir); b.Loop(); {
			must(store.History("large"))
		}
	})
	b.Run("resume", func(b *testing.B) {
		for b.Loop() {
			leave(must(job.NewStore(dir).Resume("large", "", "tester")))
		}
	})
}

// unreachable is a cluster that never answers a read, and so is asked nothing else.
type unreachable struct{ job.Cluster }

func (unreachable) Read(context.Context, cluster.Query) (*cluster.Snapshot, error) {
	return nil, cluster.ErrUnreachable
}

// BenchmarkHistory is what a view pays for the journals in a new process, by the number of past jobs.
func BenchmarkHistory(b *testing.B) {
	for _, past := range []int{0, 400} {
		dir := b.TempDir()
		for range past {
			if err := must(job.NewStore(dir).Start(b.Context(), &actions.Plan{ClusterID: "other"}, "tester")).Run(b.Context(), elsewhere{}, job.Options{}); err != nil {
				b.Fatal(err)
			}
		}
		b.Run(strconv.Itoa(past), func(b *testing.B) {
			for b.Loop() {
				must(job.NewStore(dir).History("other"))
			}
		})
	}
}
