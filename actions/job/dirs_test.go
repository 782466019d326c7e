package job_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/actions/job/progress"
	"ballast/broker"
	"ballast/cluster"
)

var cordonOfBroker1 = cluster.BrokerResource(1).String() + " " + cluster.CordonKey

// withDisks gives broker 1 these directories, of 200 MiB, 300 MiB and so on. Its first replica lands in the first.
func withDisks(config broker.Config, paths ...string) broker.Config {
	config.Dirs = map[int32][]broker.Dir{}
	for i, path := range paths {
		config.Dirs[1] = append(config.Dirs[1], broker.Dir{Path: path, Size: int64(i+2) * 100 * mib})
	}
	return config
}

func drain(path string, pace actions.Pace) actions.Request {
	return actions.Request{Kind: actions.DrainDir, Dir: cluster.DirID{Broker: 1, Path: path}, Pace: pace}
}

func toDisk(path string, pace actions.Pace) actions.Request {
	request := apply(part("t", 0), ids(1, 2), pace)
	request.Assignments[0].LogDirs = []string{path, cluster.AnyDir}
	return request
}

func (s *sim) moveToDisk(id cluster.PartitionID, path string) {
	s.t.Helper()
	s.ok(must(s.client.(job.DirMover).MoveToDirs(context.Background(), 1, map[cluster.PartitionID]string{id: path}))[id])
}

// requireGivenUp waits for a job to leave t:0 in /a for want of room.
func (s *sim) requireGivenUp(r *run) {
	s.t.Helper()
	if err, undone := r.wait(), r.Status().Undone; !errors.Is(err, job.ErrIncomplete) || len(undone) != 1 || !strings.Contains(undone[0].Reason, "room") {
		s.t.Fatalf("%v\n%s", err, s.jobs())
	}
	if log := s.partition(part("t", 0)).Log(1); log.Dir != "/a" || log.Future != nil {
		s.t.Fatalf("the replica is %+v", log)
	}
}

// drainIntoAFillingDisk drains /a, and fills /b once the copy is under way.
func (s *sim) drainIntoAFillingDisk() *run {
	s.t.Helper()
	r := s.start(drain("/a", paced(mib, 50)))
	r.copying()
	s.ok(s.brokers.FillDir(1, "/b", 0.86))
	return r
}

func TestADrainStopsACopyThatWouldFillItsTarget(t *testing.T) {
	simulate(t, withDisks(holding(topic("t", 40*mib, []int32{1, 2})), "/a", "/b"), func(s *sim) {
		r := s.drainIntoAFillingDisk()
		s.requireGivenUp(r)
		s.same("settings", s.settings(), map[string]string{cordonOfBroker1: "/a"})
	})
}

func TestAMoveBetweenDisksIsSentAgainOnlyWithinTheLimit(t *testing.T) {
	simulate(t, withDisks(holding(topic("t", 40*mib, []int32{1, 2})), "/a", "/b"), func(s *sim) {
		r := s.start(toDisk("/b", paced(mib, 50)))
		r.copying()
		_ = r.stop()
		s.moveToDisk(part("t", 0), "/a")
		s.ok(s.brokers.FillDir(1, "/b", 0.75))
		s.requireGivenUp(s.resume(r.ID()))
	})
}

func TestADrainWaitsForACopyOnItsWayIn(t *testing.T) {
	simulate(t, withDisks(holding(topic("t", 40*mib, []int32{1, 2})), "/a", "/b"), func(s *sim) {
		s.set(cluster.BrokerResource(1), cluster.DirRateKey, "1048576")
		s.moveToDisk(part("t", 0), "/b")
		request := drain("/b", paced(10*mib, 50))
		request.SkipBlocked, request.Alongside = true, true
		s.do(request)
		time.Sleep(time.Minute)
		s.same("directory", s.partition(part("t", 0)).Log(1).Dir, "/a")
	})
}

func TestUndoingADrainLiftsOnlyItsOwnCordon(t *testing.T) {
	config := withDisks(holding(topic("t", 40*mib, []int32{1, 2})), "/a", "/b", "/c", "/d")
	t.Run("rollback", func(t *testing.T) {
		simulate(t, config, func(s *sim) {
			first := s.do(drain("/a", paced(0, 50)))
			second := s.do(drain("/b", paced(0, 50)))
			s.do(s.undo(first.ID, actions.Rollback))
			s.same("settings", s.settings(), map[string]string{cordonOfBroker1: "/b"})
			s.same("directory", s.partition(part("t", 0)).Log(1).Dir, "/a")
			s.do(s.undo(second.ID, actions.Rollback))
			s.same("settings", s.settings(), map[string]string{})
		})
	})
	t.Run("cancel", func(t *testing.T) {
		simulate(t, config, func(s *sim) {
			r := s.start(drain("/a", paced(mib, 50)))
			r.copying()
			s.set(cluster.BrokerResource(1), cluster.CordonKey, "/a,/b")
			s.start(s.undo(r.ID(), actions.Cancel))
			_ = r.wait()
			s.same("settings", s.settings(), map[string]string{cordonOfBroker1: "/b"})
		})
	})
}

func TestUndoingTheRollbackOfADrainRestoresOnlyItsOwnCordon(t *testing.T) {
	config := withDisks(holding(topic("t", 40*mib, []int32{1, 2})), "/a", "/b", "/c", "/d")
	t.Run("another drain has come since", func(t *testing.T) {
		simulate(t, config, func(s *sim) {
			back := s.do(s.undo(s.do(drain("/a", paced(0, 50))).ID, actions.Rollback))
			s.do(drain("/b", paced(0, 50)))
			again := s.do(s.undo(back.ID, actions.Rollback))
			s.same("settings", s.settings(), map[string]string{cordonOfBroker1: "/a,/b"})
			s.do(s.undo(again.ID, actions.Rollback))
			s.same("settings after a third rollback", s.settings(), map[string]string{cordonOfBroker1: "/b"})
			s.same("directory", s.partition(part("t", 0)).Log(1).Dir, "/a")
		})
	})
	t.Run("the target was drained since", func(t *testing.T) {
		simulate(t, config, func(s *sim) {
			first := s.do(drain("/a", paced(0, 50)))
			target := s.partition(part("t", 0)).Log(1).Dir
			back := s.do(s.undo(first.ID, actions.Rollback))
			s.do(drain(target, paced(0, 50)))
			s.same("refused", s.prepare(s.undo(back.ID, actions.Rollback)).Refused(), true)
		})
	})
	t.Run("another drain was undone since", func(t *testing.T) {
		simulate(t, config, func(s *sim) {
			first, second := s.do(drain("/a", paced(0, 50))), s.do(drain("/b", paced(0, 50)))
			back := s.do(s.undo(first.ID, actions.Rollback))
			s.do(s.undo(second.ID, actions.Rollback))
			s.do(s.undo(back.ID, actions.Rollback))
			s.same("settings", s.settings(), map[string]string{cordonOfBroker1: "/a"})
		})
	})
	t.Run("cancel", func(t *testing.T) {
		simulate(t, config, func(s *sim) {
			r := s.start(s.undo(s.do(drain("/a", paced(mib, 50))).ID, actions.Rollback))
			source := r.copying().Dirs[0].From // the cancel has to lift this cordon for a moment
			s.set(cluster.BrokerResource(1), cluster.CordonKey, source)
			s.do(s.undo(r.ID(), actions.Cancel))
			s.same("settings", s.settings(), map[string]string{cordonOfBroker1: "/a," + source})
		})
	})
	t.Run("the whole broker is cordoned since", func(t *testing.T) {
		simulate(t, config, func(s *sim) {
			back := s.do(s.undo(s.do(drain("/b", paced(0, 50))).ID, actions.Rollback))
			s.set(cluster.BrokerResource(1), cluster.CordonKey, "*")
			s.do(s.undo(back.ID, actions.Rollback))
			s.same("settings", s.settings(), map[string]string{cordonOfBroker1: "*"})
		})
	})
}

func TestALostReplicaDoesNotGoBackBeforeARestart(t *testing.T) {
	simulate(t, withDisks(holding(topic("t", mib, []int32{2, 1}), topic("other", mib, []int32{2, 3})), "/a", "/b"), func(s *sim) {
		back := apply(part("t", 0), ids(2, 1), paced(0, 50))
		s.ok(s.brokers.FailDir(1, "/a"))
		s.until("the loss", func() bool { return len(s.read().LostOn(1)) == 1 })
		s.do(drain("/a", paced(0, 50)))
		if plan := s.prepare(back); !plan.Refused() || !strings.Contains(plan.Blocked[0].Reason, "lost") {
			s.t.Fatalf("%+v", plan.Checks)
		}
		s.do(apply(part("other", 0), ids(2, 1), paced(0, 50)))

		// Other journals know nothing of the loss.
		r := s.drive(s.begin(must(actions.Prepare(s.read(), actions.History{}, back))), s.client)
		s.same("at fault", r.stalled(progress.LostReplica).Broker, cluster.BrokerID(1))
		s.ok(s.brokers.Stop(1))
		s.ok(s.brokers.Start(1))
		r.succeed()

		s.do(apply(part("other", 0), ids(2, 3), paced(0, 50)))
		s.same("the losses on record", len(s.history().Lost), 0)
	})
}

func TestACordonThatKafkaIgnoresIsToldAndKept(t *testing.T) {
	simulate(t, withDisks(holding(topic("t", mib, []int32{1, 2})), "/a/", "/b/", "/c/"), func(s *sim) {
		for _, request := range []actions.Request{drain("/a", paced(0, 50)), {Kind: actions.Decommission, Brokers: []cluster.BrokerID{1}, Pace: paced(0, 50)}} {
			s.same("warned", strings.Contains(fmt.Sprint(s.prepare(request).Checks), "Kafka ignores a cordon of 1:/a"), true)
		}
		s.do(drain("/a", paced(0, 50)))
		s.same("state", s.read().DirsOf(1)[0].State(), "cordon ignored")
		s.do(drain("/b", paced(0, 50)))
		s.same("replicas in the first", s.read().DirsOf(1)[0].Stored.Value.Replicas, 0)
		s.same("settings", s.settings(), map[string]string{cordonOfBroker1: "/a,/b"})

		// The last open directory gets no cordon, so nothing keeps later plans out of it.
		checks := fmt.Sprint(s.prepare(drain("/c", paced(0, 50))).Checks)
		s.same("told that there is no cordon", strings.Contains(checks, "The directory is not cordoned"), true)
		s.same("promised to keep out", strings.Contains(checks, "ballast puts no replica there"), false)
	})
}

func TestADrainCordonsAPathThatEndsInASlash(t *testing.T) {
	simulate(t, withDisks(holding(topic("t", mib, []int32{1, 2})), "/a/", "/b/"), func(s *sim) {
		done := s.do(drain("/a", paced(0, 50)))
		s.same("cordoned", s.read().DirsOf(1)[0].Cordoned, true)
		s.same("settings", s.settings(), map[string]string{cordonOfBroker1: "/a"})
		s.do(s.undo(done.ID, actions.Rollback))
		s.same("directory", s.partition(part("t", 0)).Log(1).Dir, "/a")
		s.same("settings", s.settings(), map[string]string{})
	})
}

func TestADrainWhoseCordonKafkaIgnoresCanBeCancelled(t *testing.T) {
	simulate(t, withDisks(holding(topic("t", 40*mib, []int32{1, 2})), "/a/", "/b/"), func(s *sim) {
		r := s.start(drain("/a", paced(64*kib, 50)))
		r.copying()
		s.start(s.undo(r.ID(), actions.Cancel))
		_ = r.wait()
		s.same("directory", s.partition(part("t", 0)).Log(1).Dir, "/a")
		s.same("settings", s.settings(), map[string]string{})
	})
}

func TestAnotherToolsMoveBetweenDisksCountsAsOpen(t *testing.T) {
	config := withDisks(holding(topic("t", 4*mib, []int32{1, 2}), topic("theirs", 40*mib, []int32{1, 2})), "/a", "/b", "/c")
	simulate(t, config, func(s *sim) {
		idleThrottle := func() bool {
			return slices.ContainsFunc(actions.Audit(s.read(), s.history()), func(f actions.Finding) bool {
				return f.Name == "idle-throttle" && strings.Contains(f.Command, cluster.DirRateKey)
			})
		}
		s.set(cluster.BrokerResource(1), cluster.DirRateKey, "1048576")
		s.same("idle before the move", idleThrottle(), true)
		s.moveToDisk(part("theirs", 0), "/c")
		s.same("idle during the move", idleThrottle(), false)

		request := toDisk("/c", paced(50*mib, 50))
		s.same("refused", s.prepare(request).Refused(), true)
		request.Alongside = true
		log := fmt.Sprint(s.do(request).Log)
		if !strings.Contains(log, "stays as it is") || strings.Contains(log, "throttle broker 1") {
			s.t.Errorf("the job took their throttle over: %s", log)
		}
	})
}

func TestACancelJustAfterACopyIsStoppedLeavesNoCordon(t *testing.T) {
	simulate(t, withDisks(holding(topic("t", 40*mib, []int32{1, 2})), "/a", "/b"), func(s *sim) {
		r := s.drainIntoAFillingDisk()
		s.until("the copy to stop", func() bool { return !s.partition(part("t", 0)).ChangingDisks() })
		s.start(s.undo(r.ID(), actions.Cancel))
		_ = r.wait()
		s.same("settings", s.settings(), map[string]string{})
	})
}
