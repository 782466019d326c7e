package job_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster"
)

// abandon journals a job that is interrupted before it sends anything, and returns its id and its journal.
func abandon(t *testing.T, dir, clusterID string) (id, journal string) {
	t.Helper()
	plan := &actions.Plan{ClusterID: clusterID, Title: "Decommission broker 4", Request: decommission(4, actions.DefaultPace())}
	plan.Steps.Moves = []actions.Move{{PartitionID: part("t", 0), From: ids(4), To: ids(1)}}
	j := must(job.NewStore(dir).Start(t.Context(), plan, "tester"))
	leave(j)
	return j.ID(), must(filepath.Glob(filepath.Join(dir, "jobs", "*", j.ID(), "journal.jsonl")))[0]
}

func leave(j *job.Job) {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	_ = j.Run(ended, unreachable{}, job.Options{})
}

func TestDamagedJournalIsReportedAndKept(t *testing.T) {
	for want, damage := range map[string]func([]byte) []byte{
		"checksum":           func(b []byte) []byte { return bytes.Replace(b, []byte(`"to":[1]`), []byte(`"to":[21]`), 1) },
		"not a journal line": func(b []byte) []byte { return append([]byte("junk\n"), b...) },
		"start with a plan":  func([]byte) []byte { return nil },
		"has lost its last":  func(b []byte) []byte { return b[:len(b)-5] },
		"upgrade ballast":    func(b []byte) []byte { return bytes.Replace(b, []byte(`"version":1`), []byte(`"version":12`), 1) },
	} {
		t.Run(want, func(t *testing.T) {
			dir := t.TempDir()
			id, journal := abandon(t, dir, "c")
			damaged := damage(must(os.ReadFile(journal)))
			if err := os.WriteFile(journal, damaged, 0o600); err != nil {
				t.Fatal(err)
			}
			store := job.NewStore(dir)
			if s := must(store.List("c"))[0]; s.ID != id || s.State != job.Damaged || !strings.Contains(s.Error, want) || !strings.Contains(s.Error, journal) {
				t.Errorf("listed as %+v", s)
			}
			if _, err := store.Resume("c", "", "tester"); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("resuming: %v", err)
			}
			abandon(t, dir, "c") // it blocks no new job
			if !bytes.Equal(must(os.ReadFile(journal)), damaged) {
				t.Error("the journal was changed")
			}
		})
	}
}

func TestCrashInMidWriteIsNoDamage(t *testing.T) {
	dir := t.TempDir()
	_, journal := abandon(t, dir, "c")
	torn := append(must(os.ReadFile(journal)), `{"version":1,"crc32":12,"rec`...)
	for path, data := range map[string][]byte{journal: torn, filepath.Join(filepath.Dir(journal), "status.json"): nil} {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for range 2 {
		if s := must(job.NewStore(dir).Status("c", "")); s.State != job.Interrupted || s.Partitions.Waiting != 1 {
			t.Fatalf("listed as %+v", s)
		}
		leave(must(job.NewStore(dir).Resume("c", "", "tester")))
	}
}

func TestJournalsAreKeptByCluster(t *testing.T) {
	dir := t.TempDir()
	clusters := []string{"a", "..", "../a", "x/y z"}
	for _, id := range clusters {
		abandon(t, dir, id)
	}
	store := job.NewStore(dir)
	for _, id := range clusters {
		if list := must(store.List(id)); len(list) != 1 || list[0].ClusterID != id || list[0].State != job.Interrupted {
			t.Errorf("cluster %q has %+v", id, list)
		}
	}
	if all := must(store.List("")); len(all) != len(clusters) {
		t.Errorf("%d jobs in all", len(all))
	}
}

// elsewhere is another cluster behind the same address. Any call but Read would panic.
type elsewhere struct{ job.Cluster }

func (elsewhere) Read(context.Context, cluster.Query) (*cluster.Snapshot, error) {
	return &cluster.Snapshot{ClusterID: "other"}, nil
}

func TestJobRunsOnlyOnItsOwnCluster(t *testing.T) {
	dir := t.TempDir()
	abandon(t, dir, "c")
	j := must(job.NewStore(dir).Resume("c", "", "tester"))
	if err := j.Run(t.Context(), elsewhere{}, job.Options{}); err == nil || !strings.Contains(err.Error(), "cluster other") || j.Status().State != job.Interrupted {
		t.Errorf("%v, and the job is %s", err, j.Status().State)
	}
}

func TestPermissionsFollowTheStateDirectory(t *testing.T) {
	shared := t.TempDir()
	if err := os.Chmod(shared, 0o770); err != nil {
		t.Fatal(err)
	}
	for dir, want := range map[string]os.FileMode{shared: 0o660, filepath.Join(t.TempDir(), "new", "state"): 0o600} {
		_, journal := abandon(t, dir, "c")
		for _, path := range must(filepath.Glob(filepath.Join(filepath.Dir(journal), "*"))) {
			if got := must(os.Stat(path)).Mode().Perm(); got != want {
				t.Errorf("%s has mode %o, want %o", path, got, want)
			}
		}
	}
}

func TestStateDirectoryThatCannotBeWritten(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := job.NewStore(file).Start(t.Context(), &actions.Plan{}, "tester"); err == nil || !strings.Contains(err.Error(), "--state-dir") {
		t.Error(err)
	}
}

func TestShareOfACancelledJob(t *testing.T) {
	status := job.Status{State: job.Cancelled, Partitions: job.Counts{Total: 4, Done: 1, Cancelled: 3}}
	status.Copied, status.Total = cluster.Known[int64](mib), cluster.Known[int64](mib)
	if share := status.Share(); share != 0.25 {
		t.Errorf("share %v, want a quarter", share)
	}
}
