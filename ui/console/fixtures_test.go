package console

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"ballast/actions"
	"ballast/actions/job"
	"ballast/actions/job/progress"
	"ballast/cluster"
	"ballast/cluster/watch"
	"ballast/ui/console/internal/screen"
	"ballast/ui/session"
)

var now = time.Date(2026, 3, 14, 3, 12, 0, 0, time.UTC)

const mib, gib = 1 << 20, 1 << 30

type ids = []cluster.BrokerID

// sample is six brokers in three racks, all well.
func sample() *cluster.Snapshot {
	s := &cluster.Snapshot{
		ClusterID: "q1Sh-9_ISia", Version: "4.4", TakenAt: now, SizedAt: now, Controller: cluster.Known[cluster.BrokerID](1), DefaultMinISR: cluster.Known(2),
		Voters: []cluster.Voter{{ID: 1, Alive: true}, {ID: 2, Alive: true}, {ID: 3, Alive: true}},
	}
	for i := range 6 {
		s.Brokers = append(s.Brokers, cluster.Broker{
			ID: cluster.BrokerID(i + 1), Host: fmt.Sprintf("kafka-%d.example", i+1), Port: 9092, Rack: string(rune('a' + i%3)), Alive: true,
			DiskTotal: cluster.Known[int64](100 * gib),
		})
	}
	for n, topic := range []struct {
		name             string
		partitions, size int
	}{{"__consumer_offsets", 6, 2}, {"clickstream", 12, 3000}, {"inventory", 6, 310}, {"orders", 12, 1400}, {"payments", 6, 820}} {
		t := cluster.Topic{Name: topic.name, Internal: n == 0, MinISR: cluster.Known(2), MinISRSource: cluster.FromCluster}
		for id := range topic.partitions {
			p := cluster.Partition{ID: int32(id), Epoch: 3, Size: cluster.Known(int64(topic.size) * mib * int64(20+id) / 25), HighWatermark: cluster.Known[int64](1_204_330)}
			for r := range 3 {
				broker := cluster.BrokerID((id+n+r)%6 + 1)
				p.Replicas = append(p.Replicas, broker)
				p.Logs = append(p.Logs, cluster.Log{Broker: broker, Size: p.Size, End: cluster.Known(int64(1_204_336 - 3*r))})
			}
			p.Leader, p.ISR = p.Replicas[0], p.Replicas
			t.Partitions = append(t.Partitions, p)
		}
		s.Topics = append(s.Topics, t)
	}
	s.Topic("orders").Settings = []cluster.Setting{
		{Name: "cleanup.policy", Value: "delete", Source: cluster.FromDefault},
		{Name: "min.insync.replicas", Value: "2", Source: cluster.FromCluster},
		{Name: "retention.ms", Value: "259200000", Source: cluster.FromTopic},
	}
	return s
}

func withStopped(s *cluster.Snapshot, stopped ...cluster.BrokerID) *cluster.Snapshot {
	s = s.WhatIf(stopped).After
	for _, id := range stopped {
		s.Broker(id).DownSince = now.Add(-42 * time.Second)
	}
	for _, p := range s.Partitions() {
		p.Logs = slices.DeleteFunc(slices.Clone(p.Logs), func(log cluster.Log) bool { return slices.Contains(stopped, log.Broker) })
	}
	return s
}

func readingOf(s *cluster.Snapshot) screen.Reading {
	view := watch.Still(s)
	view.Interval, view.WriteRate = 2*time.Second, cluster.Known[int64](2*mib)
	for i := range 60 {
		sample := watch.Sample{At: now.Add(time.Duration(i-59) * view.Interval), UnderReplicated: cluster.Known(0), WriteRate: cluster.Known(int64(mib + mib*(i*7%11)/9))}
		if i >= 39 {
			sample.UnderReplicated = view.Health.Partitions.UnderReplicated
		}
		if i == 39 {
			sample.ISRChanges = sample.UnderReplicated.Value
		}
		view.Trend = append(view.Trend, sample)
	}
	return screen.Reading{View: view}
}

func healthy() *standIn { return &standIn{reading: readingOf(sample())} }

// degraded has broker 5 down, a flapping replica on broker 6, a weak topic, and a decommission that has stalled.
func degraded() *standIn {
	s := withStopped(sample(), 5)
	lagging := cluster.PartitionID{Topic: "orders", Partition: 0}
	_, p := s.Partition(lagging)
	p.ISR, p.ELR = ids{4}, ids{6}
	p.Logs[1].End = cluster.Known[int64](1_199_870)
	s.Topic("inventory").MinISR, s.Topic("inventory").MinISRSource = cluster.Known(1), cluster.FromTopic
	c := &standIn{reading: readingOf(s), jobs: []*job.Status{runningJob(), doneJob()}}
	c.jobs[0].Left, c.jobs[0].Moves[1].Left, c.jobs[0].Moves[1].Stalled = cluster.Maybe[time.Duration]{}, cluster.Maybe[time.Duration]{}, progress.TargetDown
	c.jobs[0].Stalls = []progress.Stall{{Cause: progress.TargetDown, Summary: "broker 5 is down, and 1 move copies to it", Remedy: "start broker 5, or cancel the job"}}
	c.reading.UnhealthySince, c.reading.SeenHealthy = now.Add(-42*time.Second), true
	c.reading.Replicas = watch.Troubles{{PartitionID: lagging, Broker: 6}: {BehindSince: now.Add(-12 * time.Second), Shrinks: 4}}
	c.reading.Events = []cluster.Event{
		{At: now.Add(-42 * time.Second), Kind: cluster.BrokerDown, Broker: 5},
		{At: now.Add(-42 * time.Second), Kind: cluster.ISRShrank, Broker: 5, Partition: lagging, Others: 20},
		{At: now.Add(-42 * time.Second), Kind: cluster.LeaderChanged, Broker: 6, Partition: cluster.PartitionID{Topic: "orders", Partition: 1}, Others: 6},
		{At: now.Add(-12 * time.Second), Kind: cluster.ISRShrank, Broker: 6, Partition: lagging, Flapping: true},
	}
	return c
}

func draining() *standIn {
	s := sample()
	s.Broker(4).Membership = cluster.Draining
	_, p := s.Partition(cluster.PartitionID{Topic: "orders", Partition: 0})
	p.Replicas, p.Move = ids{1, 5, 6, 4}, &cluster.Move{Adding: ids{1}, Removing: ids{4}}
	c := &standIn{reading: readingOf(s), jobs: []*job.Status{runningJob(), doneJob()}}
	c.reading.Moves = progress.Report{Amount: c.jobs[0].Moves[0].Amount, Moves: []progress.Move{c.jobs[0].Moves[0].Move}}
	return c
}

func interrupted() *standIn {
	c := draining()
	c.jobs[0].State, c.jobs[0].Driver = job.Interrupted, ""
	return c
}

// outage has a partition whose only live replica is out of sync.
func outage() *standIn {
	s := withStopped(sample(), 4, 5)
	_, p := s.Partition(cluster.PartitionID{Topic: "orders", Partition: 0})
	p.Leader, p.ISR, p.ELR = cluster.NoBroker, ids{4}, nil
	return &standIn{reading: readingOf(s)}
}

// blind may describe topics and nothing else.
func blind() *standIn {
	s := sample()
	s.Controller, s.Voters, s.MovesUnknown = cluster.Maybe[cluster.BrokerID]{}, nil, true
	s.Gaps = []cluster.Gap{{Detail: cluster.Sizes | cluster.Moves, Denied: true, Reason: "Sizes and open moves need the Describe permission on the cluster."}}
	for t, p := range s.Partitions() {
		t.MinISR, p.Size, p.Logs = cluster.Maybe[int]{}, cluster.Maybe[int64]{}, nil
	}
	c := &standIn{reading: readingOf(s), readOnly: "the profile prod-eu is read-only"}
	for i := range c.reading.Trend {
		c.reading.Trend[i].WriteRate = cluster.Maybe[int64]{}
	}
	return c
}

func lostQuorum() *standIn {
	s := sample()
	s.Controller, s.Voters, s.MovesUnknown = cluster.Maybe[cluster.BrokerID]{}, nil, true
	s.Gaps = []cluster.Gap{{Detail: cluster.Members | cluster.Moves, Broker: cluster.NoBroker, Reason: "the brokers answer at once, but the controller does not"}}
	return &standIn{reading: readingOf(s)}
}

func redpanda() *standIn {
	c := draining()
	c.reading.Snapshot.Flavor, c.reading.Snapshot.Version = cluster.Redpanda, "25.3"
	return c
}

func silent() *standIn {
	c := healthy()
	c.reading.Snapshot.TakenAt, c.reading.Err = now.Add(-95*time.Second), errors.New("kafka-1.example:9092 refused the connection")
	return c
}

func amount(copied, total, rate int64) progress.Amount {
	return progress.Amount{
		Copied: cluster.Known(copied), Total: cluster.Known(total), Rate: cluster.Known(rate), Left: cluster.Known(time.Duration((total-copied)/rate) * time.Second),
	}
}

func runningJob() *job.Status {
	move := func(partition int32, from, to ids, copied int64, stage job.Stage) job.MoveStatus {
		id := cluster.PartitionID{Topic: "orders", Partition: partition}
		return job.MoveStatus{Stage: stage, Move: progress.Move{PartitionID: id, From: from, To: to, Amount: amount(copied*mib, 1300*mib, 25*mib)}}
	}
	return &job.Status{
		ID: "0314-0305-k3", State: job.Running, Title: "Decommission broker 4", Kind: actions.Decommission, By: "ops@bastion", Driver: "bastion:4242",
		Started: now.Add(-7 * time.Minute), Updated: now, Phase: "moving replicas", Pace: actions.DefaultPace(),
		Amount: amount(19*gib, 27*gib, 50*mib), Partitions: job.Counts{Total: 21, Done: 14, Open: 2, Waiting: 5},
		Moves: []job.MoveStatus{
			move(0, ids{4, 5, 6}, ids{1, 5, 6}, 910, job.MoveOpen), move(4, ids{2, 3, 4}, ids{2, 3, 1}, 260, job.MoveOpen),
			move(5, ids{3, 4, 5}, ids{3, 1, 5}, 0, job.MoveWaiting), move(6, ids{4, 5, 6}, ids{1, 5, 6}, 1300, job.MoveDone),
		},
		Log: []job.Entry{{At: now.Add(-7 * time.Minute), Text: "cordoned broker 4"}, {At: now.Add(-time.Minute), Text: "sent 2 moves"}},
	}
}

func doneJob() *job.Status {
	return &job.Status{
		ID: "0312-1540-a7", State: job.Done, Title: "Elect preferred leaders", Kind: actions.Elect, By: "ops@bastion", Phase: "elected 7 leaders",
		Started: now.Add(-36 * time.Hour), Ended: now.Add(-36*time.Hour + 2*time.Second),
	}
}

func showing(s *cluster.Snapshot) *standIn { return &standIn{reading: readingOf(s)} }

var orders0 = cluster.PartitionID{Topic: "orders", Partition: 0} // on brokers 4, 5 and 6

// unnamedLeaders has broker 4 without the client's listener, so that nobody can name it as a leader.
func unnamedLeaders() *standIn {
	s := sample()
	s.Broker(4).Unreachable = "it has no listener of the name that this client uses"
	s.Gaps = []cluster.Gap{{Detail: cluster.Leaders, Broker: cluster.NoBroker, Reason: "broker 4 has no listener of the name that this client uses"}}
	for _, p := range s.Partitions() {
		if p.Leader == 4 {
			p.Leader, p.LeaderUnknown = cluster.NoBroker, true
		}
	}
	return showing(s)
}

// failedDisk has lost the directory of broker 5 that held orders:0.
func failedDisk() *standIn {
	s := sample()
	s.Broker(5).OfflineDirs, s.LogDirs = 1, []cluster.LogDir{{Broker: 5, Path: "/data/a"}, {Broker: 5, Path: "/data/b", Offline: true}}
	_, p := s.Partition(orders0)
	p.ISR, p.OfflineReplicas = ids{4, 6}, ids{5}
	return showing(s)
}

// deadVoter has three dedicated controllers, of which one has stopped.
func deadVoter() *standIn {
	s := sample()
	s.Controller, s.Voters = cluster.Known[cluster.BrokerID](100), []cluster.Voter{{ID: 100, Alive: true}, {ID: 101, Alive: true}, {ID: 102}}
	return showing(s)
}

// throttled has a follower that catches up under a throttle which no job owns.
func throttled() *standIn {
	s := sample()
	s.DefaultFollowerRate, s.Topic("orders").FollowerThrottled = mib, "0:6"
	_, p := s.Partition(orders0)
	p.ISR = ids{4, 5}
	return showing(s)
}

// changing answers a yes with another plan.
func changing() *standIn {
	c := healthy()
	request := actions.Request{Kind: actions.Decommission, Brokers: ids{4}, ReplaceWith: ids{1}, Pace: actions.DefaultPace()}
	plan, err := actions.Prepare(sample(), actions.History{}, request)
	c.startErr = cmp.Or[error](err, &session.PlanChangedError{Plan: plan, Changes: []string{"The steps are different."}})
	return c
}
