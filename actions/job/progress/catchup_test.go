package progress_test

import (
	"testing"
	"time"

	"ballast/actions/job/progress"
	"ballast/cluster"
)

// lagging has one partition for each size of broker 2's copy. Records are of 1 KiB, and a full copy is in sync.
func lagging(second int, leaderKiB int64, ownKiB ...int64) *cluster.Snapshot {
	log := func(id cluster.BrokerID, kib int64) cluster.Log {
		return cluster.Log{Broker: id, Size: cluster.Known(kib << 10), End: cluster.Known(kib)}
	}
	topic := cluster.Topic{Name: "t"}
	for i, own := range ownKiB {
		p := cluster.Partition{ID: int32(i), Leader: 1, Replicas: []cluster.BrokerID{1, 2}, ISR: []cluster.BrokerID{1}, Logs: []cluster.Log{log(1, leaderKiB), log(2, own)}}
		if own == leaderKiB {
			p.ISR = p.Replicas
		}
		topic.Partitions = append(topic.Partitions, p)
	}
	return &cluster.Snapshot{TakenAt: time.Unix(int64(second), 0), Brokers: []cluster.Broker{{ID: 1, Alive: true}, {ID: 2, Alive: true}}, Topics: []cluster.Topic{topic}}
}

func TestCatchingUpHasARateAndATimeLeft(t *testing.T) {
	for want, readings := range map[string][]*cluster.Snapshot{
		"2 replicas, 1.0 MiB behind": {lagging(1, 1024, 512, 512)},
		// 200 KiB arrive a second, and 100 KiB are written.
		"1 replica, 900 KiB behind, at 200 KiB/s, 9s left": {lagging(1, 1000, 0), lagging(2, 1100, 200)},
		// A replica that rejoins counts towards the rate.
		"1 replica, 800 KiB behind, at 200 KiB/s, 4s left":     {lagging(1, 1000, 900, 100), lagging(2, 1000, 1000, 200)},
		"1 replica, 600 KiB behind, at 100 KiB/s, not gaining": {lagging(1, 500, 0), lagging(2, 700, 100)},
	} {
		var meter progress.CatchUpMeter
		var got []progress.CatchUp
		for _, s := range readings {
			got = meter.Observe(s)
		}
		if len(got) != 1 || got[0].Broker != 2 || got[0].String() != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestABrokerThatIsDownIsNotCatchingUp(t *testing.T) {
	s := lagging(1, 1000, 0)
	s.Brokers[1].Alive = false
	if got := new(progress.CatchUpMeter).Observe(s); len(got) != 0 {
		t.Error(got)
	}
}
