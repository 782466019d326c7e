package cluster

import (
	"fmt"
	"slices"
	"strings"

	"ballast/cluster/units"
)

// VotersDown lists the voters of the controller quorum that have stopped or fallen behind.
func (s *Snapshot) VotersDown() []BrokerID {
	var ids []BrokerID
	for _, v := range s.Voters {
		if !v.Alive {
			ids = append(ids, v.ID)
		}
	}
	return ids
}

// FailedDirs lists the paths of a broker's failed log directories, as far as they are known.
func (s *Snapshot) FailedDirs(id BrokerID) []string {
	var paths []string
	for _, dir := range s.LogDirs {
		if dir.Broker == id && dir.Offline {
			paths = append(paths, dir.Path)
		}
	}
	return paths
}

// FailedDirsInWords is a phrase such as "a failed log directory (/data/b)".
func (s *Snapshot) FailedDirsInWords(b *Broker) string {
	text := "a failed log directory"
	if b.OfflineDirs > 1 {
		text = fmt.Sprintf("%d failed log directories", b.OfflineDirs)
	}
	if paths := s.FailedDirs(b.ID); len(paths) > 0 {
		text += " (" + strings.Join(paths, ", ") + ")"
	}
	return text
}

// failureAndCost is FailedDirsInWords with the partitions that have lost a replica by it.
func (s *Snapshot) failureAndCost(b *Broker) string {
	const named = 3
	lost := s.LostOn(b.ID)
	if len(lost) == 0 {
		return s.FailedDirsInWords(b)
	}
	var names []string
	for _, id := range lost[:min(named, len(lost))] {
		names = append(names, id.String())
	}
	text := s.FailedDirsInWords(b) + " and has lost its replica of " + strings.Join(names, ", ")
	if len(lost) > named {
		text += " and " + units.Number(len(lost)-named) + " more"
	}
	return text
}

// faults names everything that is known to make the cluster unhealthy, the gravest first.
func (s *Snapshot) faults(h *Health) []string {
	faults := []string{}
	if s.Controller == Known(NoBroker) {
		faults = append(faults, "no controller")
	}
	if h.Brokers.Down > 0 {
		faults = append(faults, units.Count(h.Brokers.Down, "broker")+" down")
	}
	for _, id := range s.Restarting {
		if b := s.Broker(id); b != nil && !b.Alive {
			faults = append(faults, fmt.Sprintf("broker %d is restarting", id))
		} else if slices.Contains(s.VotersDown(), id) {
			faults = append(faults, fmt.Sprintf("controller %d is restarting", id))
		}
	}
	for _, id := range Without(s.VotersDown(), s.Restarting...) {
		if b := s.Broker(id); b == nil || b.Alive || !s.Can(BrokerQuorum) { // where all brokers vote, that is said above
			faults = append(faults, fmt.Sprintf("controller %d is down or behind", id))
		}
	}
	for i := range s.Brokers {
		if b := &s.Brokers[i]; b.Alive && b.OfflineDirs > 0 {
			faults = append(faults, fmt.Sprintf("broker %d has %s", b.ID, s.failureAndCost(b)))
		}
	}
	for _, state := range States {
		if count := h.Partitions.Of(state); h.Found.Has(state&Faults) && count.Known {
			faults = append(faults, units.Count(count.Value, "partition")+" "+state.String())
		} else if h.Found.Has(state & Faults) {
			faults = append(faults, "some partitions "+state.String())
		}
	}
	for _, fault := range s.Server.Faults {
		faults = append(faults, strings.TrimSuffix(fault, "."))
	}
	return faults
}

// doubts names what keeps a cluster with no known fault from being known to be healthy.
func (s *Snapshot) doubts(unknown State) []string {
	doubts := []string{}
	for _, id := range s.silent() {
		doubts = append(doubts, fmt.Sprintf("broker %d does not answer", id))
	}
	if s.controllerUnknown() {
		doubts = append(doubts, "the controller could not be read")
	}
	// A move is no fault. Where a hidden one could pass for one, that state is unknown too.
	if unknown &^= Moving; unknown != 0 {
		doubts = append(doubts, "cannot tell which partitions are "+unknown.String())
	}
	return doubts
}

func (s *Snapshot) controllerUnknown() bool { return !s.Controller.Known && !s.ControllerAssumed }

// silent lists the brokers that count as running and did not answer. One that has crashed or hangs stays in the ISR
// until its session ends. Snapshot files of earlier releases say so only by a gap in its sizes.
func (s *Snapshot) silent() []BrokerID {
	var ids []BrokerID
	for i := range s.Brokers {
		b := &s.Brokers[i]
		silent := b.Unreachable != ""
		for _, gap := range s.Gaps {
			silent = silent || gap.Broker == b.ID && gap.Detail&Sizes != 0 && b.OfflineDirs == 0
		}
		if b.Alive && silent {
			ids = append(ids, b.ID)
		}
	}
	return ids
}
