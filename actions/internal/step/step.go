// Package step holds the kinds of step that a plan is made of. A step says what it does and what it needs; the job
// engine carries it out.
package step

import (
	"fmt"
	"strings"

	"ballast/cluster"
	"ballast/cluster/units"
)

// Step is one part of a plan.
type Step interface {
	// Describe words the step for a preview, one line for each thing that it does. A step that only checks or
	// tidies up after others may have no line.
	Describe() []string
	// Needs says how the job that holds the step must be run.
	Needs() Needs

	accept(Visitor)
}

// Needs is what a step asks of the job that holds it.
type Needs struct {
	Exclusive      bool // no other job with such a step may run in the cluster
	OutlastsOutage bool // the job waits for a cluster that does not answer, however long
	Replans        bool // the request names a goal, so the step may be planned again
	ServerPaced    bool // the server chooses and schedules the moves
}

// NeedsOf is what a job with all of these steps needs.
func NeedsOf(steps []Step) Needs {
	var all Needs
	for _, s := range steps {
		n := s.Needs()
		all = Needs{all.Exclusive || n.Exclusive, all.OutlastsOutage || n.OutlastsOutage, all.Replans || n.Replans, all.ServerPaced || n.ServerPaced}
	}
	return all
}

// Visitor has a method for each kind of step, so a new kind does not compile until the engine can carry it out.
type Visitor interface {
	EndJob(EndJob)
	CancelMoves(CancelMoves)
	Uncordon(Uncordon)
	CreateTopics(CreateTopics)
	AddPartitions(AddPartitions)
	ChangeSettings(ChangeSettings)
	Cordon(Cordon)
	Undrain(Undrain)
	Maintenance(Maintenance)
	Drain(Drain)
	Rescale(Rescale)
	FollowServer(FollowServer)
	Rebalance(Rebalance)
	Recover(Recover)
	Reassign(Reassign)
	Elect(Elect)
	ScaleNewPartitions(ScaleNewPartitions)
	ProveEmpty(ProveEmpty)
	ProveDirEmpty(ProveDirEmpty)
	RestoreSettings(RestoreSettings)
	Unregister(Unregister)
	Restart(Restart)
	EndRoll(EndRoll)
	MoveJournals(MoveJournals)
}

// Visit calls the visitor's method for the step's kind.
func Visit(s Step, v Visitor) { s.accept(v) }

// quick is embedded by the steps that need nothing special.
type quick struct{}

func (quick) Needs() Needs { return Needs{} }

// named is how many items Few spells out.
const named = 4

// Few lists the first items, and counts the rest: "a, b, c, d and 3 more".
func Few[T any](items []T) string {
	var names []string
	for _, item := range items[:min(named, len(items))] {
		names = append(names, fmt.Sprint(item))
	}
	text := cluster.Plain(strings.Join(names, ", "))
	if rest := len(items) - named; rest > 0 {
		text += " and " + units.Number(rest) + " more"
	}
	return text
}

// Brokers is "broker 4" or "brokers 4,5".
func Brokers(ids []cluster.BrokerID) string {
	if len(ids) == 1 {
		return "broker " + ids[0].String()
	}
	return "brokers " + cluster.JoinIDs(ids)
}

func line(parts ...string) []string { return []string{cluster.Plain(strings.Join(parts, " "))} }

// counted is one line about so many things, or no line if there are none.
func counted(format string, n int, noun string) []string {
	if n == 0 {
		return nil
	}
	return line(fmt.Sprintf(format, units.Count(n, noun)))
}

// InFirstRelease reports a kind of step that a reader of version 1 journals carries out, or may safely leave out. The
// list is closed: any kind that is added later makes its journal newer.
func InFirstRelease(s Step) bool {
	switch s := s.(type) {
	case Reassign:
		return !s.ChoosesDirs
	case EndJob, CancelMoves, Uncordon, CreateTopics, ChangeSettings, Cordon, Undrain, Maintenance, Drain, Rescale,
		FollowServer, Elect, ScaleNewPartitions, ProveEmpty, RestoreSettings, Unregister:
		return true
	}
	return false
}
