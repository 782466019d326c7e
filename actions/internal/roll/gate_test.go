package roll_test

import (
	"testing"
	"time"

	"ballast/actions/internal/roll"
	"ballast/cluster"
)

// A voter still counts as caught up for some seconds after its death.
func TestAControllerThatHasJustFallenSilentHoldsTheRoll(t *testing.T) {
	for silence, holds := range map[time.Duration]bool{500 * time.Millisecond: false, 2 * time.Second: true} {
		s := &cluster.Snapshot{
			Controller: cluster.Known[cluster.BrokerID](100), Brokers: []cluster.Broker{{ID: 1, Alive: true}},
			Voters:      []cluster.Voter{{ID: 100, Alive: true}, {ID: 101, Alive: true}, {ID: 102, Alive: true}},
			MetadataLog: cluster.MetadataLog{Replicas: []cluster.MetadataReplica{{ID: 102, CaughtUp: true, SinceFetch: cluster.Known(silence)}}},
		}
		o := roll.Gate(s, []cluster.BrokerID{101}, nil, cluster.TopicPattern{})
		if held := o.Summary != ""; held != holds || held && o.Node != 102 {
			t.Errorf("after %s of silence, the obstacle is %+v", silence, o)
		}
	}
}
