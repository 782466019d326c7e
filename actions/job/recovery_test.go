package job_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/actions/job/progress"
	"ballast/cluster"
)

// The tests in this file hurt a job's process or its files.

func (o *operator) file(id, name string) string {
	return filepath.Join(must(filepath.Glob(filepath.Join(o.dir, "jobs", "*", id)))[0], name)
}

// cancelWithABrokerDown leaves the rates of broker 4 unrestored.
func (s *sim) cancelWithABrokerDown() *job.Status {
	s.start(apply(part("t", 0), ids(1, 2, 3), paced(mib, 1))).copying()
	s.ok(s.brokers.Stop(4))
	cancelled := s.do(s.undo("", actions.Cancel))
	s.same("unrestored", len(cancelled.Unrestored), 2)
	return cancelled
}

func TestCancelledJobRestoresItsSettingsLate(t *testing.T) {
	simulate(t, holding(topic("t", 40*mib, []int32{1, 2, 4})), func(s *sim) {
		id := s.cancelWithABrokerDown().ID
		s.is(s.resume(id).wait(), job.ErrIncomplete)
		s.ok(s.brokers.Start(4))
		s.same("state", s.resume(id).succeed().State, job.Cancelled)
		s.same("what is left", []any{s.settings(), len(s.history().Unrestored), len(s.status(id).Unrestored)}, []any{map[string]string{}, 0, 0})
	})
}

func TestUnregisteringSettlesUnrestoredSettings(t *testing.T) {
	simulate(t, holding(topic("t", 12*mib, []int32{1, 2, 4})), func(s *sim) {
		r := s.start(apply(part("t", 0), ids(1, 2, 3), paced(mib, 1)))
		r.copying()
		s.ok(s.brokers.Stop(4))
		id := r.succeed().ID
		s.mentions(s.resume(id).wait().Error(), "ballast unregister 4")
		s.do(actions.Request{Kind: actions.Unregister, Brokers: ids(4)})
		s.same("what is left", []int{len(s.history().Unrestored), len(s.status(id).Unrestored), len(s.status(id).Afterwards)}, []int{0, 0, 0})
		s.resume(id).succeed()
	})
}

// dying ends its context at the first cancel, before that is sent.
type dying struct {
	job.Cluster
	die context.CancelFunc
}

func (d dying) CancelMoves(ctx context.Context, _ []cluster.PartitionID) (cluster.PartitionErrors, error) {
	d.die()
	return nil, ctx.Err()
}

func TestRollbackThatIsCutOffWhileItCancelsResumesWhole(t *testing.T) {
	simulate(t, busyCluster(), func(s *sim) {
		layout, settings := s.layout(), s.settings()
		r := s.start(decommission(4, paced(mib, 1)))
		r.until("one move made", func(st *job.Status) bool { return st.Partitions.Done == 1 && st.Partitions.Open == 1 })
		_ = r.stop()
		ctx, die := context.WithCancel(context.Background())
		rollback := s.begin(s.plan(s.undo(r.ID(), actions.Rollback)))
		s.is(rollback.Run(ctx, dying{s.client, die}, job.Options{}), job.ErrInterrupted)
		// A release that knows only version 1 would take the rollback's moves without ending the job first.
		s.same("version 2", bytes.HasPrefix(must(os.ReadFile(s.file(rollback.ID(), "journal.jsonl"))), []byte(`{"version":2,`)), true)

		s.same("the job that resumes", s.resume("").succeed().ID, rollback.ID())
		s.same("replicas and settings", []any{s.layout(), s.settings()}, []any{layout, settings})
		s.same("the first job", s.status(r.ID()).State, job.Cancelled)
	})
}

func TestStoppedDriverShowsAsNotResponding(t *testing.T) {
	simulate(t, busyCluster(), func(s *sim) {
		var frozen atomic.Bool
		thaw, ended := make(chan struct{}), make(chan error, 1)
		j := s.begin(s.plan(decommission(4, paced(mib, 1))))
		go func() {
			ended <- j.Run(context.Background(), s.client, job.Options{OnStatus: func(*job.Status) {
				if frozen.Load() {
					<-thaw
				}
			}})
		}()
		s.until("a rate", func() bool { return s.status("").Rate.Known })
		frozen.Store(true)
		time.Sleep(time.Minute)
		if st := s.status(""); !st.NotResponding || st.Rate.Known || st.Left.Known || st.Stalls[0].Cause != progress.DriverSilent {
			s.t.Errorf("it shows as %+v", st)
		}
		err := s.start(s.undo("", actions.Cancel)).wait()
		s.is(err, job.ErrInterrupted)
		s.mentions(err.Error(), "not responding")
		close(thaw)
		s.is(<-ended, job.ErrCancelled)
	})
}

// sluggish takes a minute over each reassignment.
type sluggish struct{ job.Cluster }

func (c sluggish) Reassign(ctx context.Context, assignments []cluster.Assignment) (cluster.PartitionErrors, error) {
	time.Sleep(time.Minute)
	return c.Cluster.Reassign(ctx, assignments)
}

func TestSlowClusterDoesNotMakeTheDriverLookHung(t *testing.T) {
	simulate(t, holding(topic("t", mib, []int32{1, 2})), func(s *sim) {
		r := s.drive(s.begin(s.plan(apply(part("t", 0), ids(1, 3), actions.DefaultPace()))), sluggish{s.client})
		time.Sleep(50 * time.Second)
		s.same("not responding", s.status("").NotResponding, false)
		r.succeed()
	})
}

func TestDeletedStateDirectoryIsWrittenAnew(t *testing.T) {
	simulate(t, busyCluster(), func(s *sim) {
		settings := s.settings()
		r := s.start(decommission(4, paced(mib, 1)))
		r.copying()
		for _, lost := range []string{s.file(r.ID(), "driver.lock"), s.file(r.ID(), "journal.jsonl"), s.dir} {
			s.ok(os.RemoveAll(lost))
			time.Sleep(3 * time.Second)
			s.same("as others see it without "+lost, []any{s.status("").ID, s.status("").State}, []any{r.ID(), job.Running})
		}
		s.is(r.stop(), job.ErrInterrupted)
		s.do(s.undo(r.ID(), actions.Cancel))
		s.same("settings", s.settings(), settings)
	})
}

func TestDriverStopsIfAnotherJobTookItsPlace(t *testing.T) {
	simulate(t, busyCluster(), func(s *sim) {
		second := s.plan(apply(part("t", 7), ids(1, 2, 3), paced(mib, 1)))
		r := s.start(decommission(4, paced(mib, 1)))
		r.copying()
		s.ok(os.RemoveAll(s.dir))
		defer leave(s.begin(second))
		err := r.wait()
		s.mentions(err.Error(), "no longer holds the job", "Remove leader.replication.throttled.rate from broker 4")
		s.same("jobs", len(must(s.store.List(s.id))), 1)
	})
}

func TestDamagedJournalStillTellsWhatIsOverridden(t *testing.T) {
	simulate(t, holding(withMinISR2(topic("t", 40*mib, []int32{1}))), func(s *sim) {
		r := s.start(scale("t", 2, paced(0, 1)).Take(actions.OfferLowerMinISR))
		s.ok(s.brokers.Slow(2))
		r.until("the move", func(st *job.Status) bool { return st.Partitions.Open == 1 })
		_ = r.stop()
		journal := s.file(r.ID(), "journal.jsonl")
		s.ok(os.WriteFile(journal, bytes.Replace(must(os.ReadFile(journal)), []byte("started by"), []byte("started my"), 1), 0o600))
		s.ok(os.Remove(s.file(r.ID(), "status.json")))

		lowered := []cluster.SettingChange{actions.MinISRChange("t", 2)}
		s.same("status", []any{s.status(r.ID()).State, s.status(r.ID()).Unrestored}, []any{job.Damaged, lowered})
		s.same("history", []any{s.history().Damaged, s.history().Unrestored, len(s.history().Owing)}, []any{[]string{r.ID()}, lowered, 0})
	})
}

// obstruct makes a file fail to read, without changing it, until the function that it returns is called.
func obstruct(t testing.TB, path string) (mend func()) {
	if err := errors.Join(os.Rename(path, path+".aside"), os.Symlink(path, path)); err != nil {
		t.Fatal(err)
	}
	return func() {
		if err := errors.Join(os.Remove(path), os.Rename(path+".aside", path)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestReadErrorsPassAndLocksFailClosed(t *testing.T) {
	dir := t.TempDir()
	id, journal := abandon(t, dir, "c")
	store := job.NewStore(dir)
	another := must(store.Plan("c", id))

	mend := obstruct(t, journal)
	if s := must(store.Status("c", id)); s.State != job.Interrupted || !strings.Contains(s.Error, "just now") {
		t.Errorf("with an unreadable journal it is %s: %s", s.State, s.Error)
	}
	if _, err := store.Start(t.Context(), another, "tester"); err == nil {
		t.Error("a second job has started")
	}
	mend()
	if s := must(store.Status("c", id)); s.Error != "" {
		t.Errorf("the error has stuck: %s", s.Error)
	}

	mend = obstruct(t, filepath.Join(filepath.Dir(journal), "driver.lock"))
	if must(store.History("c")).Unfinished.Undriven {
		t.Error("a lock that cannot be tried counts as free")
	}
	mend()
}

func TestJournalWithAnUnknownStepIsRefused(t *testing.T) {
	for field, want := range map[string]job.State{`"steps":{`: job.Damaged, `"preview":{`: job.Interrupted} {
		dir := t.TempDir()
		id, journal := abandon(t, dir, "c")
		first, rest, _ := bytes.Cut(must(os.ReadFile(journal)), []byte("\n"))
		if err := os.WriteFile(journal, append(reframed(first, field, field+`"restart":[4],`), rest...), 0o600); err != nil {
			t.Fatal(err)
		}
		if s := must(job.NewStore(dir).Status("c", id)); s.State != want || want == job.Damaged && !strings.Contains(s.Error, "upgrade ballast") {
			t.Errorf("with a new field in %s it is %s: %s", field, s.State, s.Error)
		}
	}
}

// reframed edits the record of a journal line, and gives it its new checksum.
func reframed(line []byte, old, edited string) []byte {
	_, record, _ := bytes.Cut(line[:len(line)-1], []byte(`"record":`))
	record = bytes.Replace(record, []byte(old), []byte(edited), 1)
	return fmt.Appendf(nil, `{"version":1,"crc32":%d,"record":%s}`+"\n", crc32.ChecksumIEEE(record), record)
}

func TestSuggestedCommandsNameTheClusterAndAreNotStored(t *testing.T) {
	simulate(t, busyCluster(), func(s *sim) {
		const flags = " -b kafka-7:9092"
		target := actions.NewTarget(strings.Fields(flags), false)
		s.store.SetTarget(target)
		history := s.history()
		history.Target = target
		r := s.drive(s.begin(must(actions.Prepare(s.read(), history, decommission(4, paced(mib, 50))))), s.client)
		r.copying()
		_, busy := s.store.Resume(s.id, "", "colleague")
		s.mentions(busy.Error(), "`ballast jobs cancel "+r.ID()+flags+"`")
		s.mentions(r.stop().Error(), "`ballast jobs resume "+r.ID()+flags+"`")
		s.mentions(must(s.store.Status(s.id, "")).Phase, "`ballast jobs resume "+r.ID()+flags+"`")

		s.resume("").succeed()
		s.mentions(strings.Join(must(s.store.Status(s.id, r.ID())).Afterwards, "\n"), "ballast unregister 4"+flags+"\n")
		for _, name := range []string{"journal.jsonl", "status.json"} {
			s.same(name+" has the flags", bytes.Contains(must(os.ReadFile(s.file(r.ID(), name))), []byte("kafka-7")), false)
		}
	})
}

func TestHistoryReadsADigestOfOldJobs(t *testing.T) {
	simulate(t, holding(topic("t", kib, []int32{4, 1, 2})), func(s *sim) {
		drain := s.do(decommission(4, actions.DefaultPace()))
		var old []string
		for n := range 20 {
			old = append(old, s.do(actions.Request{Kind: actions.Configure, Settings: []cluster.SettingChange{actions.MinISRChange("t", 1+n%2)}}).ID)
		}
		for _, id := range append(old[:10], drain.ID) { // any that was read would now count as damaged
			s.ok(os.WriteFile(s.file(id, "journal.jsonl"), nil, 0o600))
		}
		h := must(job.NewStore(s.dir).History(s.id))
		s.same("leaving and damaged", []any{h.Leaving, len(h.Damaged)}, []any{ids(4), 0})

		s.ok(os.RemoveAll(s.file(drain.ID, "")))
		s.same("leaving, once its job is removed", len(s.history().Leaving), 0)
	})
}
