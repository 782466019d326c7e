package step

import (
	"slices"

	"ballast/cluster"
)

// EndJob cancels an unfinished job. What follows it is planned again once that job has ended.
type EndJob struct {
	quick
	Job string
}

func (s EndJob) Describe() []string { return line("End job", s.Job, "and put its settings back") }
func (s EndJob) accept(v Visitor)   { v.EndJob(s) }

// CancelMoves cancels open moves.
type CancelMoves struct {
	quick
	Partitions []cluster.PartitionID
}

func (s CancelMoves) Describe() []string { return counted("Cancel %s", len(s.Partitions), "open move") }
func (s CancelMoves) accept(v Visitor)   { v.CancelMoves(s) }

// Reassign makes the job's moves, and any that later steps add.
type Reassign struct {
	Partitions  int
	Overrides   []cluster.SettingChange // in force only while their topic is copied
	MovesData   bool                    // it adds or drops replicas, and does not only reorder them
	Replans     bool
	Shifts      int  // replicas that move between the disks of their broker
	ChoosesDirs bool // it names a log directory for some replica
}

func (s Reassign) Describe() []string {
	return slices.Concat(settingLines(s.Overrides, ", until the copy ends"), counted("Reassign %s", s.Partitions, "partition"),
		counted("Move %s between disks", s.Shifts, "replica"))
}

func (s Reassign) Needs() Needs {
	return Needs{Exclusive: s.MovesData, OutlastsOutage: s.MovesData, Replans: s.Replans}
}
func (s Reassign) accept(v Visitor) { v.Reassign(s) }

// Elect hands out leadership.
type Elect struct {
	quick
	Preferred int
	Unclean   []cluster.PartitionID
	Transfers map[cluster.PartitionID]cluster.BrokerID
	// Required says that leadership is what the job is for, so an election that fails leaves it incomplete.
	Required bool
}

func (s Elect) Describe() []string {
	return slices.Concat(
		counted("Hand %s to the preferred leader", s.Preferred, "partition"),
		counted("Hold an unclean election for %s", len(s.Unclean), "partition"),
		counted("Transfer the leadership of %s", len(s.Transfers), "partition"))
}
func (s Elect) accept(v Visitor) { v.Elect(s) }

// ScaleNewPartitions gives the RF to partitions that were added to the job's topics while it ran.
type ScaleNewPartitions struct {
	quick
	RF int
}

func (ScaleNewPartitions) Describe() []string { return nil }
func (s ScaleNewPartitions) accept(v Visitor) { v.ScaleNewPartitions(s) }
