package cluster

import (
	"math"
	"testing"
)

func TestBrokersAreFoundWhateverTheirIDs(t *testing.T) {
	present := []BrokerID{0, 1, 3, 1001, denseIDs - 1, denseIDs, math.MaxInt32}
	var s Snapshot
	var table BrokerTable[Broker]
	for _, id := range present {
		s.Brokers = append(s.Brokers, Broker{ID: id})
		table.Set(id, &Broker{ID: id})
	}
	for name, find := range map[string]func(BrokerID) *Broker{"table": table.Get, "snapshot": s.Broker} {
		for _, id := range present {
			if b := find(id); b == nil || b.ID != id {
				t.Errorf("%s: got %v for %d", name, b, id)
			}
		}
		for _, id := range []BrokerID{math.MinInt32, NoBroker, 2, 4, denseIDs + 1} {
			if b := find(id); b != nil {
				t.Errorf("%s: got %v for %d", name, b, id)
			}
		}
	}
}
