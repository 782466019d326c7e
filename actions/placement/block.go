package placement

// A block hands out short slices from one allocation, since a plan may need a few for every partition.
type block[T any] []T

const blockLength = 256

// take returns n zero values. Appending to them never reaches those of another caller.
func (b *block[T]) take(n int) []T {
	if len(*b) < n {
		*b = make([]T, max(n, blockLength))
	}
	taken := (*b)[:n:n]
	*b = (*b)[n:]
	return taken
}
