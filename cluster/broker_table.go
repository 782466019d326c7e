package cluster

// denseIDs bounds the ids that a BrokerTable keeps in a slice. Kafka's generated ids start at 1001.
const denseIDs = 1 << 12

// BrokerTable is a map by broker id for loops over every replica, where a Go map would take a third of the time.
// The zero value is empty.
type BrokerTable[T any] struct {
	dense  []*T
	sparse map[BrokerID]*T
}

// Get returns nil for an id that was not set.
func (t *BrokerTable[T]) Get(id BrokerID) *T {
	if id >= 0 && int(id) < len(t.dense) {
		return t.dense[id]
	}
	return t.sparse[id]
}

// Set adds or replaces the value of an id.
func (t *BrokerTable[T]) Set(id BrokerID, value *T) {
	if id < 0 || id >= denseIDs {
		if t.sparse == nil {
			t.sparse = map[BrokerID]*T{}
		}
		t.sparse[id] = value
		return
	}
	t.dense = append(t.dense, make([]*T, max(0, int(id)+1-len(t.dense)))...)
	t.dense[id] = value
}
