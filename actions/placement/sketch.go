package placement

// A nodeSketch is a set of nodes in one word. Beyond 64 nodes several share a bit, so it may seem to hold a node that
// it does not, but never the reverse.
type nodeSketch uint64

const everyNode = ^nodeSketch(0)

func (s *nodeSketch) add(n *node) { *s |= 1 << (n.index % 64) }

// meets reports whether two sets may have a node in common.
func (s nodeSketch) meets(other nodeSketch) bool { return s&other != 0 }
