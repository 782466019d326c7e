// Package xslices holds what package slices lacks.
package xslices

// Map returns the value of each row.
func Map[R, V any](rows []R, value func(R) V) []V {
	values := make([]V, len(rows))
	for i, row := range rows {
		values[i] = value(row)
	}
	return values
}
