package report

import (
	"encoding/json"
	"strings"
	"testing"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/ui/cli/internal/text"
)

// The scripts in package cli cover most reports. These are the cases that the embedded cluster does not readily give.

func requireShown(t *testing.T, r Report, parts ...string) {
	t.Helper()
	var out strings.Builder
	page := text.NewPage(&out, text.Style{})
	r.Print(page)
	if err := page.Flush(); err != nil {
		t.Fatal(err)
	}
	for _, part := range parts {
		if !strings.Contains(out.String(), part) {
			t.Errorf("%q is missing from:\n%s", part, &out)
		}
	}
}

func requireJSON(t *testing.T, r Report, part string) {
	t.Helper()
	if encoded, err := json.Marshal(r); err != nil || !strings.Contains(string(encoded), part) {
		t.Errorf("%s is missing from %s (%v)", part, encoded, err)
	}
}

func TestRedpandaIsNotShownKafkasFacts(t *testing.T) {
	replicas := []cluster.BrokerID{1, 2, 3}
	s := &cluster.Snapshot{Flavor: cluster.Redpanda, Topics: []cluster.Topic{{
		Name: "orders", Partitions: []cluster.Partition{{Leader: 1, Replicas: replicas, ISR: replicas, Sync: cluster.SyncUnknown}},
	}}}
	requireShown(t, NewTopics(s, func(*cluster.Topic) bool { return true }), "majority")
	partitions, _ := NewPartitions(s, Filter{}, cluster.Moves)
	requireShown(t, partitions, "1,2,3     unknown  unknown")
	requireJSON(t, partitions, `"isr":null`)
	requireShown(t, Job{Status: &job.Status{ServerPaced: true, Pace: actions.DefaultPace()}}, "the server sets the pace")
}

func TestAStalledMoveComesWithItsRemedy(t *testing.T) {
	moves := Moves{
		Moves: []progress.Move{{PartitionID: cluster.PartitionID{Topic: "orders"}, Stalled: progress.TargetDown}},
		Stalls: []progress.Stall{{
			Cause: progress.TargetDown, Summary: "Broker 4 is down.", Remedy: "Start it.", Count: 3, Some: []string{"orders:0"},
		}},
	}
	requireShown(t, moves, "target down", "Holds up: orders:0 and 2 more", "Remedy: Start it.")
	requireJSON(t, moves, `"left_ns":null,"stalled":"target-down","remedy":"Start it."`)
}

func TestACancelledJobIsNotShownAsComplete(t *testing.T) {
	status := &job.Status{State: job.Cancelled, Partitions: job.Counts{Total: 8, Done: 2}}
	status.Copied, status.Total = cluster.Known[int64](512), cluster.Known[int64](512)
	requireShown(t, NewJobs([]*job.Status{status}), "cancelled   25%")
	requireShown(t, Job{Status: status}, "25%  2 of 8 partitions  512 B copied")
}

func TestADamagedJournalIsListedWithItsFault(t *testing.T) {
	requireShown(t, NewJobs([]*job.Status{{ID: "j", State: job.Damaged, Error: "line 3 is cut off"}}), "damaged  unknown", "line 3 is cut off")
}
