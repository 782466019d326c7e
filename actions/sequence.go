package actions

import (
	"slices"

	"ballast/actions/internal/step"
	"ballast/cluster"
)

// Step is one part of a plan. Describe words it for a preview, in as many lines as it takes, which may be none.
type Step = step.Step

// These list the fields that Sequence reads. A field that Steps or Native gains breaks the conversions there, so it
// cannot be left out of the sequence unnoticed.
type (
	sequenced struct {
		EndJob                      string
		Cancels                     []cluster.PartitionID
		Uncordon                    []cluster.BrokerID
		Create                      []cluster.NewTopic
		AddPartitions               []cluster.NewPartitions
		Settings, Borrowed          []cluster.SettingChange
		Cordon                      []cluster.BrokerID
		Moves                       []Move
		Elections, UncleanElections []cluster.PartitionID
		Native                      Native
		EmptyDirs                   []DrainedDir
		Empty, Unregister           []cluster.BrokerID
		Restarts                    Restarts
		Share, Unshare              bool
	}
	sequencedNative struct {
		Undrain, Drain                     []cluster.BrokerID
		Rescale                            []Rescale
		Transfers                          []Transfer
		EnterMaintenance, LeaveMaintenance []cluster.BrokerID
		Rebalance                          bool
		Recover                            []cluster.PartitionID
	}
)

// Sequence lists the plan's steps in the order in which a job takes them.
func (p *Plan) Sequence() []Step {
	s, native, kind := sequenced(p.Steps), sequencedNative(p.Steps.Native), p.Request.Kind
	if s.Restarts.End {
		return []Step{step.EndRoll{}}
	}
	var steps []Step
	add := func(needed bool, one Step) {
		if needed {
			steps = append(steps, one)
		}
	}
	cancels := s.EndJob != "" && kind == Cancel
	// Moves can turn up that the plan does not list: a scan finds them, or a cancel meets them still open.
	moves := len(s.Moves)+len(s.Empty)+len(s.EmptyDirs) > 0 || cancels
	rescales := make([]step.TopicRF, len(native.Rescale))
	for i, r := range native.Rescale {
		rescales[i] = step.TopicRF(r)
	}
	byServer := len(native.Drain)+len(rescales) > 0

	add(s.EndJob != "" && !cancels, step.EndJob{Job: s.EndJob})
	add(len(s.Cancels) > 0 || cancels, step.CancelMoves{Partitions: s.Cancels})
	add(len(s.Uncordon) > 0, step.Uncordon{Brokers: s.Uncordon})
	add(len(s.Create) > 0, step.CreateTopics{Topics: s.Create})
	add(len(s.AddPartitions) > 0, step.AddPartitions{Topics: s.AddPartitions})
	add(len(s.Settings) > 0, step.ChangeSettings{Changes: s.Settings})
	add(len(s.Cordon) > 0, step.Cordon{Brokers: s.Cordon})
	add(len(native.Undrain) > 0, step.Undrain{Brokers: native.Undrain})
	add(len(native.LeaveMaintenance) > 0, step.Maintenance{Brokers: native.LeaveMaintenance})
	add(len(native.Drain) > 0, step.Drain{Brokers: native.Drain})
	add(len(native.EnterMaintenance) > 0, step.Maintenance{Brokers: native.EnterMaintenance, On: true})
	add(len(rescales) > 0, step.Rescale{Topics: rescales})
	add(byServer, step.FollowServer{Brokers: native.Drain, Topics: rescales})
	add(native.Rebalance, step.Rebalance{})
	add(len(native.Recover) > 0, step.Recover{Partitions: native.Recover})
	add(moves, p.reassignStep())
	add(moves || len(s.Elections)+len(s.UncleanElections)+len(native.Transfers) > 0, p.electStep())
	add(moves && kind == Scale, step.ScaleNewPartitions{RF: p.Request.RF})
	for _, dir := range s.EmptyDirs {
		add(true, step.ProveDirEmpty{Dir: dir.DirID, Failed: dir.Failed})
	}
	add(len(s.Empty) > 0, step.ProveEmpty{Brokers: s.Empty})
	add(moves || byServer || native.Rebalance, step.RestoreSettings{EndsJob: cancels})
	add(len(s.Restarts.Turns) > 0, step.Restart{Turns: s.Restarts.Turns})
	add(len(s.Unregister) > 0, step.Unregister{Brokers: s.Unregister})
	add(s.Share || s.Unshare, step.MoveJournals{IntoTopic: s.Share})
	return steps
}

func (p *Plan) reassignStep() step.Reassign {
	reassigned := 0
	for _, m := range p.Steps.Moves {
		if !m.WithinBrokers() {
			reassigned++
		}
	}
	return step.Reassign{
		Partitions: reassigned, Overrides: p.Steps.Borrowed,
		Shifts: countShifts(p.Steps.Moves), ChoosesDirs: slices.ContainsFunc(p.Steps.Moves, choosesDirs),
		MovesData: slices.ContainsFunc(p.Steps.Moves, func(m Move) bool { return !sameSet(m.From, m.To) || choosesDirs(m) }),
		Replans:   p.Request.Kind == Decommission || p.Request.Kind == Scale || p.Request.Kind == DrainDir,
	}
}

func (p *Plan) electStep() step.Elect {
	transfers := make(map[cluster.PartitionID]cluster.BrokerID, len(p.Steps.Native.Transfers))
	for _, t := range p.Steps.Native.Transfers {
		transfers[t.PartitionID] = t.To
	}
	return step.Elect{
		Preferred: len(p.Steps.Elections), Unclean: p.Steps.UncleanElections, Transfers: transfers,
		Required: slices.Contains([]Kind{Elect, Demote, Promote}, p.Request.Kind),
	}
}

// DescribeSteps words the whole sequence for a preview, one line for each thing that the job does.
func (p *Plan) DescribeSteps() []string {
	var lines []string
	for _, s := range p.Sequence() {
		lines = append(lines, s.Describe()...)
	}
	return lines
}

// DescribeChange words one edit of a setting as an instruction, such as "Remove retention.ms from topic orders".
func DescribeChange(c cluster.SettingChange) string { return step.Change(c) }
