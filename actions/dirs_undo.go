package actions

import (
	"slices"
	"strings"

	"ballast/cluster"
)

func (u *Undo) choosesDirs() bool { return u != nil && slices.ContainsFunc(u.Moves, choosesDirs) }

func isCordon(c cluster.SettingChange) bool { return c.Name == cluster.CordonKey }

// ownPart narrows the edit that undoes a drain's cordon to the drained directory. Others may have been cordoned since.
func (u *Undo) ownPart(c cluster.SettingChange) cluster.SettingChange {
	if at := slices.IndexFunc(u.Dirs, func(dir cluster.DirID) bool { return dir.Broker == c.Resource.Broker }); at >= 0 && isCordon(c) {
		c.Edit, c.Value = cluster.Subtract, u.Dirs[at].Path
	}
	return c
}

// liftDirCordons plans on the directories as they were before the job cordoned one. A rollback puts all of the job's
// settings back by itself, and a cancel only these.
func (p *undoPlanner) liftDirCordons(u *Undo) {
	for _, c := range u.Settings {
		id, own := c.Resource.Broker, u.ownPart(c)
		switch {
		case !isCordon(c):
			continue
		case p.r.Kind == Cancel && p.s.Alive(id):
			p.plan.Steps.Settings = append(p.plan.Steps.Settings, own)
		case p.r.Kind == Cancel && own.Edit == cluster.Append:
			p.warn("broker-down", brokersAre(id)+" down, so its directory is not cordoned again.", "Once it runs, drain the directory again.", brokersNamed(id))
		case p.r.Kind == Cancel:
			p.warn("broker-down", brokersAre(id)+" down, so its directory stays cordoned.",
				"Once it runs: "+p.h.Target.CommandFor(Request{Kind: Configure, Settings: []cluster.SettingChange{c}}), brokersNamed(id))
		}
		restored := *p.s
		restored.LogDirs = slices.Clone(p.s.LogDirs)
		dirs := restored.DirsOf(id)
		for i := range dirs {
			switch own.Edit {
			case cluster.Subtract:
				dirs[i].Cordoned = dirs[i].Cordoned && dirs[i].Path != own.Value
			case cluster.Append:
				dirs[i].Cordoned = dirs[i].Cordoned || dirs[i].Path == own.Value
			default:
				dirs[i].Cordoned = c.Value == "*" || slices.Contains(strings.Split(c.Value, ","), dirs[i].Path)
			}
		}
		p.s = &restored
	}
}

// dirsBack reverses those of a move's changes of disk that have been made.
func dirsBack(part *cluster.Partition, m Move) (back []DirChange) {
	for _, c := range m.Dirs {
		if c.From != "" && c.From != cluster.AnyDir && part.Log(c.Broker).Dir == c.To {
			back = append(back, DirChange{c.Broker, c.To, c.From})
		}
	}
	return back
}

// reverse proposes the replicas and directories that a partition had before a move.
func (p *undoPlanner) reverse(t *cluster.Topic, part *cluster.Partition, m Move, disks *diskLedger) {
	to := m.From
	if m.WithinBrokers() {
		to = part.Replicas
	}
	hurt := func(id cluster.BrokerID) bool { return !part.Has(id) && len(p.s.FailedDirs(id)) > 0 }
	if at := slices.IndexFunc(to, hurt); at >= 0 {
		p.block(m.PartitionID, lostReplica, to[at])
	} else if back := dirsBack(part, m); len(back) > 0 || !m.WithinBrokers() {
		p.assignIn(t, part, to, back, disks)
	}
}

// noteDirCancels tells of the job's open moves between disks, which its cancel stops.
func (p *undoPlanner) noteDirCancels(u *Undo) {
	open := 0
	for _, m := range u.Moves {
		if _, part := p.s.Partition(m.PartitionID); part != nil {
			for _, c := range m.Dirs {
				if future := part.Log(c.Broker).Future; future != nil && future.Dir == c.To {
					open++
				}
			}
		}
	}
	if open == 0 {
		return
	}
	p.note("cancel", counted(open, "open move", "between disks is", "between disks are")+" cancelled, and what "+agree(open, "it has", "they have")+" copied is deleted.")
	if !p.s.Can(cluster.Cordoning) { // the nearest sign of the release
		p.warn("cancel-disk-move", "Before Kafka 4.2, a partition whose move between disks is cancelled has no retention or compaction until its broker restarts.",
			"Pause the job and let its open moves end first, or restart those brokers afterwards.")
	}
}
