package step

import "ballast/cluster"

// MoveJournals takes the cluster's journals into its topic, or out of it.
type MoveJournals struct {
	quick
	IntoTopic bool
}

func (s MoveJournals) Describe() []string {
	if s.IntoTopic {
		return line("Copy the jobs of this state directory to topic", cluster.JournalTopic)
	}
	return append(line("Copy the jobs of topic", cluster.JournalTopic, "to this state directory"), line("Delete topic", cluster.JournalTopic)...)
}
func (s MoveJournals) accept(v Visitor) { v.MoveJournals(s) }
