// Package idtable looks values up by broker id in loops over every replica, where a Go map would take a third of the time.
package idtable

// Dense bounds the ids that a Table keeps in a slice. Kafka's generated ids start at 1001.
const Dense = 1 << 12

// Table is a map from ids to values. The zero value is empty.
type Table[ID ~int32, T any] struct {
	dense  []*T
	sparse map[ID]*T
}

// Get returns nil for an id that was not set.
func (t *Table[ID, T]) Get(id ID) *T {
	if id >= 0 && int(id) < len(t.dense) {
		return t.dense[id]
	}
	return t.sparse[id]
}

// Set adds or replaces the value of an id.
func (t *Table[ID, T]) Set(id ID, value *T) {
	if id < 0 || id >= Dense {
		if t.sparse == nil {
			t.sparse = map[ID]*T{}
		}
		t.sparse[id] = value
		return
	}
	t.dense = append(t.dense, make([]*T, max(0, int(id)+1-len(t.dense)))...)
	t.dense[id] = value
}
