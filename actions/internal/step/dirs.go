package step

import "ballast/cluster"

// ProveDirEmpty scans a log directory, and drains it again, until it is proven to have no replica.
type ProveDirEmpty struct {
	Dir    cluster.DirID
	Failed bool // it had failed when the job was planned
}

func (s ProveDirEmpty) Describe() []string {
	return line("Prove that", s.Dir.String(), "has no replica left")
}
func (ProveDirEmpty) Needs() Needs {
	return Needs{Exclusive: true, OutlastsOutage: true, Replans: true}
}
func (s ProveDirEmpty) accept(v Visitor) { v.ProveDirEmpty(s) }
