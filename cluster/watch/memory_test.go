package watch

import (
	"testing"
	"time"

	"ballast/cluster"
)

func TestWriteRateRunsFromOneReadOfAllSizesToTheNext(t *testing.T) {
	sizedAt := func(second, idle, focused int64) *cluster.Snapshot {
		topic := func(name string, size int64) cluster.Topic {
			one := []cluster.BrokerID{1}
			logs := []cluster.Log{{Broker: 1, Size: cluster.Known(size)}}
			return cluster.Topic{Name: name, Partitions: []cluster.Partition{{Leader: 1, Replicas: one, ISR: one, Logs: logs}}}
		}
		return &cluster.Snapshot{SizedAt: time.Unix(second, 0), Topics: []cluster.Topic{topic("a", idle), topic("b", focused)}}
	}
	var m memory
	var v View
	m.advance(&v, sizedAt(10, 100, 100))
	m.advance(&v, sizedAt(10, 100, 500)) // a topic in focus is sized by every poll
	if &m.sized.Topics[0].Partitions[0] != &v.Snapshot.Topics[0].Partitions[0] {
		t.Error("an unchanged topic of the older snapshot is still held")
	}
	m.advance(&v, sizedAt(20, 300, 900))
	if want := cluster.Known[int64](100); v.WriteRate != want {
		t.Errorf("the write rate is %v, want %v", v.WriteRate, want)
	}
}
