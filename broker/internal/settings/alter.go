package settings

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker/internal/errcode"
)

// maxValue is the longest value that Kafka's metadata log can hold.
const maxValue = math.MaxInt16

// Change is one operation of IncrementalAlterConfigs.
type Change = kmsg.IncrementalAlterConfigsRequestResourceConfig

// Check reports the first of the values, by name, that cannot be set at this level.
func (level Level) Check(values Values) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if err := level.checkReach(name); err != nil {
			return err
		}
		value := values[name]
		if len(value) > maxValue {
			return errcode.New(kerr.InvalidConfig, "the value of %s is longer than %d bytes", name, maxValue)
		}
		if err := level.keys()[name].check(strings.TrimSpace(value)); err != nil {
			return errcode.New(level.badValue(name), "invalid value %.80q for %s: %v", value, name, err)
		}
	}
	return nil
}

// badValue is the code for a value out of range. A broker checks its own configs before the
// controller sees them, and answers with another code.
func (level Level) badValue(name string) *kerr.Error {
	if level == Topic || name == MinISR {
		return kerr.InvalidConfig
	}
	return kerr.InvalidRequest
}

func (level Level) checkReach(name string) error {
	key, known := level.Key(name)
	switch {
	case level == Static && key.reach&atStart == 0:
		settable := slices.DeleteFunc(level.Names(), func(n string) bool { return brokerKeys[n].reach&atStart == 0 })
		return errcode.New(kerr.InvalidConfig, "unknown setting %q: the settings are %s", name, strings.Join(settable, ", "))
	case !known:
		return errcode.New(kerr.InvalidConfig, "unknown config %q", name)
	case level == Topic || level == Static:
		return nil
	case key.ReadOnly():
		return errcode.New(kerr.InvalidRequest, "%s cannot be changed while the cluster runs", name)
	case level == Cluster && key.reach&clusterWide == 0:
		return errcode.New(kerr.InvalidRequest, "%s cannot be a cluster default: set it for one broker", name)
	}
	return nil
}

// Alter returns the values after all the changes, or an error if any is refused.
func (level Level) Alter(current Values, changes []Change) (Values, error) {
	next, seen := Values{}, map[string]bool{}
	maps.Copy(next, current)
	for _, change := range changes {
		if seen[change.Name] {
			return nil, errcode.New(kerr.InvalidRequest, "%s is named twice", change.Name)
		}
		seen[change.Name] = true
		if err := level.apply(next, change); err != nil {
			return nil, err
		}
	}
	return next, level.Check(next)
}

// CheckUnderELR refuses what eligible leader replicas rule out: the controller must know every leader's minimum ISR.
func (level Level) CheckUnderELR(changes []Change) error {
	for _, change := range changes {
		switch {
		case change.Name != MinISR:
		case level == Broker:
			return errcode.New(kerr.InvalidConfig, "%s cannot be changed for one broker while eligible leader replicas are on: set the cluster's default", MinISR)
		case level == Cluster && change.Op == kmsg.IncrementalAlterConfigOpDelete:
			return errcode.New(kerr.InvalidConfig, "the cluster's %s cannot be removed while eligible leader replicas are on", MinISR)
		}
	}
	return nil
}

func (level Level) apply(values Values, change Change) error {
	name := change.Name
	if change.Op == kmsg.IncrementalAlterConfigOpDelete {
		delete(values, name)
		return nil
	}
	if change.Value == nil {
		return errcode.New(kerr.InvalidRequest, "%s needs a value", name)
	}
	if change.Op == kmsg.IncrementalAlterConfigOpSet {
		values[name] = *change.Value
		return nil
	}
	key := level.keys()[name]
	if key.Type != kmsg.ConfigTypeList {
		return errcode.New(kerr.InvalidConfig, "%s is not a list, so it can only be set or deleted", name)
	}
	old, ok := values[name]
	if !ok {
		old = key.fallback
	}
	items, err := editList(Items(old), change.Op, Items(*change.Value))
	values[name] = strings.Join(items, ",")
	return err
}

func editList(items []string, op kmsg.IncrementalAlterConfigOp, operands []string) ([]string, error) {
	set := func(list []string) map[string]bool {
		members := make(map[string]bool, len(list))
		for _, item := range list {
			members[item] = true
		}
		return members
	}
	switch op {
	case kmsg.IncrementalAlterConfigOpAppend:
		present := set(items)
		for _, item := range operands {
			if !present[item] {
				items, present[item] = append(items, item), true
			}
		}
		return items, nil
	case kmsg.IncrementalAlterConfigOpSubtract:
		unwanted := set(operands)
		return slices.DeleteFunc(items, func(item string) bool { return unwanted[item] }), nil
	}
	return nil, errcode.New(kerr.InvalidRequest, "unknown config operation %d", op)
}
