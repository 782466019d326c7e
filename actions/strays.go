package actions

import (
	"fmt"
	"slices"

	"ballast/actions/internal/step"
	"ballast/cluster"
	"ballast/cluster/units"
)

// StrayLogsError says that nothing but stray logs keeps a broker or a directory from being proven empty. A replica
// that has only just been assigned looks the same, so they are known to be strays only once they have lasted.
type StrayLogsError struct {
	holder string
	strays []cluster.Stray
}

func (e *StrayLogsError) Error() string {
	return fmt.Sprintf("%s still keeps %s (%s), which no partition uses", e.holder, units.Count(len(e.strays), "stray log"), step.Few(strayNames(e.strays)))
}

// logsLeft returns nil if a holder of logs lists none.
func logsLeft(holder string, logs int, strays []cluster.Stray) error {
	switch {
	case logs == 0:
		return nil
	case logs <= len(strays):
		return &StrayLogsError{holder, strays}
	}
	return fmt.Errorf("%s still holds %s", holder, units.Count(logs, "replica"))
}

func straysWhere(s *cluster.Snapshot, in func(cluster.DirID) bool) []cluster.Stray {
	return slices.DeleteFunc(slices.Clone(s.Strays), func(stray cluster.Stray) bool { return !in(stray.Dir) })
}

// strayNames are the folders that Kafka keeps the logs in.
func strayNames(strays []cluster.Stray) []string {
	names := make([]string, len(strays))
	for i, stray := range strays {
		names[i] = fmt.Sprintf("%s/%s-%d", stray.Dir, stray.Partition.Topic, stray.Partition.Partition)
	}
	return names
}

func checkStrays(p *planner, in func(cluster.DirID) bool) {
	if strays := straysWhere(p.s, in); len(strays) > 0 {
		p.add(Check{Name: "stray-logs", Verdict: Note, AtFault: strayNames(strays),
			Summary: counted(len(strays), "stray log", "belongs", "belong") + " to no replica, as after a topic's deletion. Strays are not moved, and do not hold up the job.",
			Remedy:  "To free their space, delete their folders while the broker is stopped."})
	}
}

// emptyBesideFailedDirs is ProvenEmpty for a running broker that cannot list all it holds. Its working directories
// speak for themselves, and the failed ones are judged like a stopped broker.
func emptyBesideFailedDirs(s *cluster.Snapshot, id cluster.BrokerID) error {
	logs, dirs := 0, s.DirsOf(id)
	for _, dir := range dirs {
		if !dir.Offline && !dir.Stored.Known {
			return unreadDirs(s, id)
		}
		logs += dir.Stored.Value.Replicas
	}
	if len(dirs) == 0 {
		return unreadDirs(s, id)
	}
	if err := seesEveryTopic(s, id); err != nil {
		return err
	}
	return logsLeft(brokersNamed(id), logs, straysWhere(s, func(dir cluster.DirID) bool { return dir.Broker == id }))
}
