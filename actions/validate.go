package actions

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"

	"ballast/actions/placement"
	"ballast/cluster"
)

const longestReason = 500

// Validate says what is wrong with a request whatever the cluster, or returns nil.
func (r Request) Validate() error {
	if _, known := operations[r.Kind]; !known {
		return fmt.Errorf("%q is not an operation that this ballast knows", r.Kind)
	}
	if utf8.RuneCountInString(r.Reason) > longestReason || r.Reason != cluster.Plain(r.Reason) {
		return fmt.Errorf("the reason must be one line of plain text, of at most %d characters", longestReason)
	}
	for _, risk := range r.Accept {
		if _, err := ParseRisk(string(risk)); err != nil {
			return err
		}
	}
	if r.Pace.Throttle < 0 || r.Pace.MaxMoves < 0 || r.Pace.MaxMovesPerBroker < 0 || r.MaxMove.Value < 0 {
		return errors.New("a throttle or a limit on moves cannot be negative")
	}
	if r.Pace.Auto && r.Pace.Throttle == 0 {
		return errors.New("an automatic throttle needs a rate to start from")
	}
	if !(r.DiskLimit >= 0 && r.DiskLimit <= 1) {
		return errors.New("the disk limit must be between 0% and 100%")
	}
	if ids := slices.Concat(r.Brokers, r.ReplaceWith); len(ids) > 0 && slices.Min(ids) < 0 {
		return fmt.Errorf("%d is not a broker id: ids start at 0", slices.Min(ids))
	}
	if _, err := r.Select.matcher(); err != nil {
		return err
	}
	return r.validateKind()
}

func (r Request) validateKind() error {
	switch r.Kind {
	case Decommission, Recommission, Unregister, Demote, Promote:
		if len(r.Brokers) == 0 {
			return fmt.Errorf("name a broker to %s", r.Kind)
		}
		if shared(r.Brokers, r.ReplaceWith) > 0 {
			return errors.New("a broker cannot both leave and be a replacement")
		}
	case Scale:
		return r.validateScale()
	case Elect:
		if r.Unclean && (len(r.Select.Partitions) == 0 || len(r.Select.Topics) > 0 || r.Select.sweeps()) {
			return errors.New("an unclean election can lose records, so name each partition, as in orders:3")
		}
		if r.Leader.Known && (r.Unclean || r.Leader.Value < 0 || len(r.Select.named()) == 0) {
			return errors.New("--leader needs a broker id and the topics or partitions that it should lead, and cannot go with --unclean")
		}
	case DrainDir:
		_, err := ParseDir(r.Dir.String())
		return err
	case Rebalance:
		if r.Disks && (r.LeadersOnly || len(r.Brokers) > 0) {
			return errors.New("--disks moves replicas only within each broker, so it cannot go with --onto or --leaders-only")
		}
		if r.LeadersOnly && len(r.Brokers) > 0 {
			return errors.New("filling a broker copies data, so --onto cannot go with --leaders-only")
		}
		if t := r.Tolerance.Value; !(t >= 0 && t <= 1) {
			return errors.New("the tolerance must be from 0% to 100%")
		}
	case Restart:
		return r.validateRestart()
	case Apply:
		return validateAssignments(r.Assignments)
	case Rollback:
		if r.Undo == nil {
			return errors.New("name the job to roll back")
		}
	case Relocate:
		return r.validateRelocate()
	case AddPartitions:
		return r.validateAddPartitions()
	case CreateTopic:
		return validateNewTopic(r.NewTopic)
	case Configure:
		return validateSettings(r.Settings)
	}
	return nil
}

func (r Request) validateScale() error {
	switch {
	case r.RF < 1 || r.RF > math.MaxInt16:
		return fmt.Errorf("the replication factor must be from 1 to %d, not %d", math.MaxInt16, r.RF)
	case len(r.Select.Partitions) > 0:
		return errors.New("the replication factor is set for whole topics: name topics, not partitions")
	case len(r.Select.Topics) == 0 && !r.Select.sweeps():
		return errors.New("name the topics to scale, or give --match or --all")
	case len(r.Select.Topics) > 0 && r.Select.sweeps(), r.Select.All && r.Select.Match != "":
		return errors.New("choose topics in one way: by name, with --match or with --all")
	}
	_, err := placement.ParseStrategy(r.Strategy)
	return err
}

func validateAssignments(assignments []cluster.Assignment) error {
	seen := make(map[cluster.PartitionID]bool, len(assignments))
	for _, a := range assignments {
		name := cluster.Plain(a.String())
		switch {
		case a.Topic == "" || a.Partition < 0:
			return fmt.Errorf("%q is not a partition: each entry needs a topic and a number from 0", name)
		case seen[a.PartitionID]:
			return fmt.Errorf("%s is listed twice: keep one entry", name)
		case len(a.Replicas) == 0:
			return fmt.Errorf("%s has no replicas: list at least one broker", name)
		case a.LogDirs != nil && len(a.LogDirs) != len(a.Replicas):
			return fmt.Errorf("%s needs one log directory for each replica, or none", name)
		case slices.Min(a.Replicas) < 0:
			return fmt.Errorf("%s names broker %d: ids start at 0", name, slices.Min(a.Replicas))
		case len(distinct(a.Replicas)) < len(a.Replicas):
			return fmt.Errorf("%s names a broker twice: %s", name, cluster.JoinIDs(a.Replicas))
		}
		seen[a.PartitionID] = true
	}
	return nil
}

var topicNamePattern = regexp.MustCompile(`^[a-zA-Z0-9._-]+$`)

func validateNewTopic(t cluster.NewTopic) error {
	switch {
	case !topicNamePattern.MatchString(t.Name) || len(t.Name) > 249 || t.Name == "." || t.Name == "..":
		return fmt.Errorf("%q is not a topic name: use 1 to 249 letters, digits, '.', '_' and '-'", t.Name)
	case t.Partitions < 0 || t.RF < 0 || t.MinISR < 0:
		return errors.New("partitions, RF and min ISR cannot be negative")
	case t.Partitions > math.MaxInt32 || t.RF > math.MaxInt16 || t.MinISR > math.MaxInt16:
		return errors.New("partitions, RF or min ISR is more than Kafka can hold")
	}
	return nil
}

func validateSettings(changes []cluster.SettingChange) error {
	if len(changes) == 0 {
		return errors.New("name a setting to change")
	}
	for _, c := range changes {
		if c.Name == "" || !slices.Contains([]cluster.Edit{cluster.Set, cluster.Delete, cluster.Append, cluster.Subtract}, c.Edit) {
			return errors.New("a change needs the name of a setting, and one of set, delete, append and subtract")
		}
		if err := validateValue(c); err != nil {
			return err
		}
	}
	return nil
}

var throttledListPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^ *(\*|\d{1,9}:\d{1,9}( *, *\d{1,9}:\d{1,9})*)? *$`)
})

// validateValue checks the settings that ballast knows. Old releases of Kafka store a malformed throttle, and the
// broker then fails at its next start.
func validateValue(c cluster.SettingChange) error {
	if c.Edit == cluster.Delete {
		return nil
	}
	if c.ChangesRetention() {
		return validateRetention(c)
	}
	switch c.Name {
	case cluster.MinISRKey:
		if n, err := strconv.ParseInt(c.Value, 10, 32); err != nil || n < 1 || c.Edit != cluster.Set {
			return fmt.Errorf("%q is not a min ISR: give a whole number from 1, or inherit", c.Value)
		}
	case cluster.LeaderRateKey, cluster.FollowerRateKey, cluster.DirRateKey:
		if n, err := strconv.ParseInt(c.Value, 10, 64); err != nil || n < 0 || c.Edit != cluster.Set {
			return fmt.Errorf("%q is not a throttle rate: give a whole number of bytes a second, or inherit", c.Value)
		}
	case cluster.LeaderThrottledKey, cluster.FollowerThrottledKey:
		if c.Edit != cluster.Subtract && !throttledListPattern().MatchString(c.Value) {
			return fmt.Errorf("%q is not a list of throttled replicas: give PARTITION:BROKER pairs with commas, as in 0:1,0:2, or * for all", c.Value)
		}
	}
	return nil
}
