package show

import (
	"ballast/actions"
	"ballast/cluster"
	"ballast/cluster/units"
	"ballast/ui/console/internal/draw"
)

// StateRole is the role of the worst of a partition's conditions.
func StateRole(state cluster.State) draw.Role {
	switch {
	case state.Has(cluster.Offline | cluster.UnderMinISR):
		return draw.Danger
	case state.Has(cluster.AtMinISR | cluster.UnderReplicated):
		return draw.Warning
	case state.Has(cluster.Moving):
		return draw.Accent
	}
	return draw.Muted
}

// State names the worst condition. A partition that may have an unseen fault is never called fine.
func State(is, untold cluster.State) draw.Line {
	const minor = cluster.NotPreferredLeader | cluster.Moving
	switch {
	case is&^minor == 0 && untold.Has(cluster.Faults):
		return Doubt(draw.Muted, units.Unknown)
	case is == 0:
		return Fine(draw.Muted, "ok")
	case is&^minor == 0 && is.Has(cluster.Moving):
		return UnderWay("moving")
	case is == cluster.NotPreferredLeader:
		return Sign(draw.Muted, "not preferred")
	}
	return Sign(StateRole(is), is.Worst().String())
}

// Gravity orders partitions, the worst first. Moves and leadership leave the order alone.
func Gravity(is cluster.State) int {
	const grave = 4
	for rank, state := range cluster.States[:grave] {
		if is.Has(state) {
			return rank
		}
	}
	return grave
}

// VerdictRole is the role of a check's result.
func VerdictRole(verdict actions.Verdict) draw.Role {
	return map[actions.Verdict]draw.Role{actions.Refuse: draw.Danger, actions.Warn: draw.Warning, actions.Note: draw.Accent, actions.Pass: draw.OK}[verdict]
}
