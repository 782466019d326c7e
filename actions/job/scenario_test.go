package job_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/cluster"
	"ballast/cluster/clustertest"
	"ballast/cluster/profile"
)

// The scenarios in this file run on the embedded cluster, or on Apache Kafka if BALLAST_TEST_KAFKA names a release.
func TestMain(m *testing.M) { clustertest.Main(m, clustertest.Options{Controllers: 3}) }

type stage struct {
	*operator
	c *clustertest.Cluster
}

func onCluster(t testing.TB) *stage {
	c := clustertest.Shared(t)
	s := &stage{newOperator(t, profile.Plaintext("test", c.Bootstrap()...)), c}
	s.options.Interval = 250 * time.Millisecond
	t.Cleanup(func() { // so that one failure does not fail the rest
		for _, id := range c.Running() {
			if t.Failed() {
				s.alter(cluster.BrokerResource(cluster.BrokerID(id)), cluster.CordonKey, cluster.Delete, "")
			}
		}
	})
	return s
}

func (s *stage) topic(bytes int, assignment [][]int32, configs ...string) string {
	name := s.c.Topic(s.t, assignment, configs...)
	s.c.Fill(s.t, name, bytes)
	return name
}

var ring = [][]int32{{1, 2, 3}, {2, 3, 4}, {3, 4, 5}, {4, 5, 1}, {5, 1, 2}, {4, 2, 3}}

// slow holds a copy of a few megabytes up until the test lets it go on.
var slow = paced(8*kib, 2)

// moving waits until the cluster has a move open.
func (r *run) moving() {
	r.o.t.Helper()
	r.until("an open move", func(s *job.Status) bool { return s.Partitions.Open > 0 })
	r.o.until("the cluster to list it", func() bool { return r.o.read().Health().Partitions.Moving.Value > 0 })
}

// recommission ends a scenario that leaves a broker cordoned, and checks that nothing else is left.
func (s *stage) recommission(id cluster.BrokerID, settings map[string]string) {
	s.t.Helper()
	s.do(actions.Request{Kind: actions.Recommission, Brokers: ids(id)})
	expect(s.operator, "settings", s.settings, settings)
	s.same("leaving", len(s.history().Leaving), 0)
}

// drained checks that broker 4 is empty, and that no replica moved but its own.
func (s *stage) drained(before map[cluster.PartitionID]string) {
	const id = cluster.BrokerID(4)
	s.t.Helper()
	expect(s.operator, "partitions that are not as they should be", func() (wrong []string) {
		for partition, now := range s.layout() {
			was, is := strings.Split(before[partition], ","), strings.Split(now, ",")
			kept := slices.DeleteFunc(slices.Clone(was), func(b string) bool { return b == id.String() })
			lost := slices.ContainsFunc(kept, func(b string) bool { return !slices.Contains(is, b) })
			if lost || len(is) != len(was) || slices.Contains(is, id.String()) || len(kept) == len(was) && now != before[partition] {
				wrong = append(wrong, partition.String()+": "+before[partition]+" to "+now)
			}
		}
		return wrong
	}, nil)
}

func (s *stage) misled() (partitions []cluster.PartitionID) {
	for t, p := range s.read().Partitions() {
		if p.Leader != p.Replicas[0] {
			partitions = append(partitions, t.IDOf(p))
		}
	}
	return partitions
}

func TestOperationDecommission(t *testing.T) {
	s := onCluster(t)
	name := s.topic(mib, ring, "min.insync.replicas=2")
	before, settings := s.layout(), s.settings()
	producer := s.c.Produce(t, name)
	producer.WaitForMore(t, 10)

	status := s.do(decommission(4, paced(8*mib, 50)))
	s.same("counts", status.Partitions, job.Counts{Total: 4, Done: 4})
	s.drained(before)
	expect(s.operator, "not on the preferred leader", s.misled, nil)
	s.same("leaving", s.history().Leaving, ids(4))
	producer.WaitForMore(t, 10)
	producer.Verify(t)
	s.recommission(4, settings)
}

func TestOperationScale(t *testing.T) {
	s := onCluster(t)
	name := s.topic(512*kib, [][]int32{{1, 2}, {2, 3}, {3, 4}, {4, 5}, {5, 1}}, "min.insync.replicas=2")
	before, settings := s.layout(), s.settings()
	producer := s.c.Produce(t, name)
	rfs := func() []int {
		lowest, highest := s.read().Topic(name).RFRange()
		return []int{lowest, highest}
	}

	s.do(scale(name, 3, paced(8*mib, 50)))
	expect(s.operator, "RF", rfs, []int{3, 3})
	grown := s.layout()
	for id, was := range before {
		if !strings.HasPrefix(grown[id], was+",") {
			t.Errorf("%s went from %s to %s", id, was, grown[id])
		}
	}
	producer.WaitForMore(t, 10)
	s.c.WaitInSync(t, name)
	s.same("bytes copied to shrink", s.do(scale(name, 2, actions.DefaultPace())).Copied, cluster.Known[int64](0))
	expect(s.operator, "RF", rfs, []int{2, 2})
	producer.WaitForMore(t, 10)
	producer.Verify(t)
	expect(s.operator, "settings", s.settings, settings)
}

func TestOperationElect(t *testing.T) {
	s := onCluster(t)
	name := s.topic(kib, ring, "min.insync.replicas=2")
	producer := s.c.Produce(t, name)
	s.c.Stop(t, 4)
	s.c.Start(t, 4)
	s.c.WaitInSync(t, name)
	expect(s.operator, "not on the preferred leader", s.misled, []cluster.PartitionID{part(name, 3), part(name, 5)})

	s.same("counts", s.do(actions.Request{Kind: actions.Elect}).Partitions, job.Counts{Total: 2, Done: 2})
	expect(s.operator, "not on the preferred leader", s.misled, nil)
	producer.WaitForMore(t, 10)
	producer.Verify(t)
}

// One job meets what a night can bring: it is cut off, resumed by a colleague, and loses its controller.
func TestScenarioResumeKeepsTheOperatorsThrottles(t *testing.T) {
	s := onCluster(t)
	listed, starred := s.topic(4*mib, ring[:4]), s.topic(4*mib, ring[1:2])
	s.set(cluster.TopicResource(listed), cluster.LeaderThrottledKey, "1:2,0:1")
	s.set(cluster.TopicResource(starred), cluster.FollowerThrottledKey, "*")
	s.set(cluster.BrokerResource(2), cluster.LeaderRateKey, "77000000")
	t.Cleanup(func() { s.alter(cluster.BrokerResource(2), cluster.LeaderRateKey, cluster.Delete, "") })
	before, settings := s.layout(), s.settings()
	producer := s.c.Produce(t, listed)

	first := s.start(decommission(4, slow))
	first.moving()
	if err := first.stop(); !errors.Is(err, job.ErrInterrupted) {
		t.Fatal(err)
	}
	if s.c.WaitApplied(t); maps.Equal(s.settings(), settings) {
		t.Fatal("the open moves have lost their throttle")
	}
	second := s.resume("")
	s.order(job.Order{Paused: cluster.Known(true)}) // so that it cannot end, however long the controller takes
	s.c.MoveController(t)
	s.order(job.Order{Paused: cluster.Known(false), Throttle: cluster.Known[int64](64 * mib)})
	second.succeed()
	s.drained(before)
	producer.Verify(t)
	s.recommission(4, settings)
}

func TestScenarioCancel(t *testing.T) {
	s := onCluster(t)
	s.topic(4*mib, [][]int32{{4, 5, 1}, {2, 4, 3}, {4, 2, 3}})
	before, settings := s.layout(), s.settings()

	drain := s.start(decommission(4, slow))
	drain.moving()
	s.same("state", s.do(s.undo("", actions.Cancel)).State, job.Cancelled)
	if err := drain.wait(); !errors.Is(err, job.ErrCancelled) {
		t.Fatal(err)
	}
	expect(s.operator, "replicas", s.layout, before)
	expect(s.operator, "settings", s.settings, settings)
	s.same("leaving", len(s.history().Leaving), 0)
}

func TestScenarioRollback(t *testing.T) {
	s := onCluster(t)
	name := s.topic(256*kib, ring)
	before, settings := s.layout(), s.settings()
	producer := s.c.Produce(t, name)

	drain := s.do(decommission(4, actions.DefaultPace()))
	s.drained(before)
	s.do(s.undo(drain.ID, actions.Rollback))
	expect(s.operator, "replicas", s.layout, before)
	expect(s.operator, "settings", s.settings, settings)
	s.same("leaving", len(s.history().Leaving), 0)
	producer.Verify(t)
}

func TestScenarioDeadBroker(t *testing.T) {
	s := onCluster(t)
	name := s.topic(256*kib, ring, "min.insync.replicas=2")
	before, settings := s.layout(), s.settings()
	producer := s.c.Produce(t, name)
	s.c.Kill(t, 4)

	request := decommission(4, actions.DefaultPace())
	request.Force = true
	s.same("unrestored", len(s.do(request).Unrestored), 0)
	s.drained(before)
	expect(s.operator, "settings", s.settings, settings)
	producer.WaitForMore(t, 10)
	producer.Verify(t)
}

func TestScenarioLoweredMinISRComesBack(t *testing.T) {
	s := onCluster(t)
	name := s.topic(4*mib, [][]int32{{1}}, "min.insync.replicas=2")
	settings := s.settings()
	request := scale(name, 2, slow)
	if !s.prepare(request).Refused() {
		t.Fatal("a write outage was not refused")
	}

	producer := s.c.Produce(t, name)
	r := s.start(request.Take(actions.OfferLowerMinISR))
	r.moving()
	producer.WaitForMore(t, 10)
	s.same("open moves while those were written", r.Status().Partitions.Open, 1)
	s.order(job.Order{Throttle: cluster.Known[int64](0)})
	r.succeed()
	expect(s.operator, "settings", s.settings, settings)
	producer.Verify(t)
}

func TestScenarioUncleanElectionTakesTheLongestLog(t *testing.T) {
	s := onCluster(t)
	name := s.topic(16*kib, [][]int32{{3, 4, 5}, {3, 4, 5}})
	for _, id := range []int32{4, 5, 3} { // each outlasts the one before by a record
		s.c.Fill(t, name, 16*kib)
		s.c.Stop(t, id)
	}
	s.c.Start(t, 4)
	s.c.Start(t, 5)
	request := actions.Request{
		Kind: actions.Elect, Unclean: true, Select: actions.Selection{Partitions: []cluster.PartitionID{part(name, 0)}},
	}.Accepting(actions.DataLoss)
	s.until("the survivors' log ends", func() bool { p := s.partition(part(name, 0)); return p.Log(4).End.Known && p.Log(5).End.Known })

	s.do(request)
	expect(s.operator, "leaders", func() []cluster.BrokerID {
		return ids(s.partition(part(name, 0)).Leader, s.partition(part(name, 1)).Leader)
	}, ids(5, cluster.NoBroker))
}
