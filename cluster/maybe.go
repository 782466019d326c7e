package cluster

import "encoding/json"

// Maybe is a fact that may be unknown. The zero value is unknown, and is null in JSON.
type Maybe[T comparable] struct {
	Value T
	Known bool
}

// Known wraps a value that is known.
func Known[T comparable](value T) Maybe[T] { return Maybe[T]{Value: value, Known: true} }

// Or returns the value, or fallback if it is unknown.
func (m Maybe[T]) Or(fallback T) T {
	if m.Known {
		return m.Value
	}
	return fallback
}

// MarshalJSON writes the value, or null.
func (m Maybe[T]) MarshalJSON() ([]byte, error) {
	if !m.Known {
		return []byte("null"), nil
	}
	return json.Marshal(m.Value)
}

// UnmarshalJSON reads a value, or null.
func (m *Maybe[T]) UnmarshalJSON(data []byte) error {
	*m = Maybe[T]{}
	if string(data) == "null" {
		return nil
	}
	if err := json.Unmarshal(data, &m.Value); err != nil {
		return err
	}
	m.Known = true
	return nil
}
