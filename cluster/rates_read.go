package cluster

import (
	"slices"
	"time"
)

// How far a group's commits may trail the log while it keeps up. Consumers commit every five seconds unless they are
// told otherwise, but Kafka Streams does so every 30 and Connect every 60. Only members show that such a one still runs.
const commitSlack, memberSlack = 10 * time.Second, 65 * time.Second

// consumption is what the groups read of one partition.
type consumption struct {
	// following counts the groups that keep up. They read what is written, and their commits, which jump, would only
	// blur that. Offsets is how many a second all other groups get through.
	following int32
	offsets   float32
}

func (h *logHistory) readRate() Maybe[int64] {
	if !h.written.Known {
		return Maybe[int64]{}
	}
	return Known(int64(h.read.following)*h.written.Value + int64(float64(h.read.offsets)*h.offsetSize))
}

// commitHistory holds two earlier readings of each group, so that the older is one to two windows old.
type commitHistory struct {
	groups   map[string]checkpoints
	complete bool // some time lies between two readings of every group that was there at the start
}

type checkpoints struct{ older, newer Group }

// observeGroups works out every partition's consumption anew, from the snapshot's groups and their earlier readings.
func (m *RateMeter) observeGroups(s *Snapshot, window time.Duration) {
	if s.GroupsAt.IsZero() {
		return
	}
	for _, h := range m.topics {
		for i := range h.logs {
			h.logs[i].read = consumption{}
		}
	}
	next := commitHistory{make(map[string]checkpoints, len(s.Groups)), m.commits.groups != nil && s.GroupsComplete()}
	for i := range s.Groups {
		g := &s.Groups[i]
		marks, seen := m.commits.groups[g.Name]
		switch {
		case g.ReadAt.IsZero():
			continue
		case !seen:
			marks = checkpoints{*g, *g}
		case g.ReadAt.Sub(marks.newer.ReadAt) >= window:
			marks = checkpoints{marks.newer, *g}
		}
		if next.groups[g.Name] = marks; g.ReadAt.After(marks.older.ReadAt) {
			m.addConsumption(&marks.older, g)
		} else if seen && !m.commits.complete {
			next.complete = false
		}
	}
	m.commits = next
}

func (m *RateMeter) addConsumption(before, now *Group) {
	seconds := now.ReadAt.Sub(before.ReadAt).Seconds()
	for _, t := range now.Topics {
		for _, o := range t.Offsets {
			log := m.topics[t.Name].of(o.Partition)
			was, found := before.Offset(PartitionID{t.Name, o.Partition})
			if log == nil || !found || slices.Contains([]int64{was.Committed, was.End, o.Committed, o.End}, NoOffset) {
				continue
			}
			// What retention had taken was skipped, not read.
			written, gained := float64(o.End-was.End), float64(o.Committed-max(was.Committed, was.Start))
			switch {
			case keepsUp(was, o, written/seconds, now.Idle()) && (gained > 0 || !now.Idle()):
				log.read.following++
			case gained <= 0:
			case now.Idle(): // a reset looks like a read, and only a group without members can be reset
				log.read.offsets += float32(min(gained, max(0, written)) / seconds)
			default:
				log.read.offsets += float32(gained / seconds)
			}
		}
	}
}

// keepsUp reports whether two readings fit a group that reads a log, growing by this many offsets a second, at its end.
func keepsUp(was, now GroupOffset, perSecond float64, idle bool) bool {
	near := func(end, committed int64, slack time.Duration) bool {
		return float64(end-committed) <= perSecond*slack.Seconds()
	}
	slack := memberSlack
	if idle {
		slack = commitSlack
	}
	// However seldom such a group commits, a new commit reaches about where the log ended before it.
	fellShort := now.Committed > was.Committed && !near(was.End, now.Committed, commitSlack)
	return near(was.End, was.Committed, slack) && near(now.End, now.Committed, slack) && !fellShort
}
