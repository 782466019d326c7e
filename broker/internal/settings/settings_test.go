package settings

import (
	"errors"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestAlter(t *testing.T) {
	const (
		set      = kmsg.IncrementalAlterConfigOpSet
		remove   = kmsg.IncrementalAlterConfigOpDelete
		add      = kmsg.IncrementalAlterConfigOpAppend
		subtract = kmsg.IncrementalAlterConfigOpSubtract
		unset    = "(unset)"
	)
	for name, test := range map[string]struct {
		level        Level
		key, before  string
		op           kmsg.IncrementalAlterConfigOp
		value, after string
		want         error
	}{
		"append skips duplicates":     {Topic, LeaderReplicas, "0:1", add, "0:2,0:1,0:2", "0:1,0:2", nil},
		"append starts at a default":  {Topic, CleanupPolicy, unset, add, "compact", "delete,compact", nil},
		"subtract ignores strangers":  {Topic, LeaderReplicas, "0:1,0:2", subtract, "0:2,5:5", "0:1", nil},
		"subtract leaves an override": {Topic, LeaderReplicas, unset, subtract, "0:1", "", nil},
		"delete removes it":           {Topic, LeaderReplicas, "*", remove, "", unset, nil},
		"a star stands alone":         {Topic, LeaderReplicas, "*", add, "0:1", unset, kerr.InvalidConfig},
		"append needs a list":         {Topic, RetentionTime, "1", add, "2", unset, kerr.InvalidConfig},
		"values are capped":           {Topic, LeaderReplicas, strings.Repeat("0:1,", 8191) + "0:1", add, "0:2", unset, kerr.InvalidConfig},
		"a static config":             {Broker, LagTime, unset, set, "5000", unset, kerr.InvalidRequest},
		"cordoning everything":        {Cluster, CordonedLogDirs, unset, set, "*", unset, kerr.InvalidRequest},
	} {
		before := Values{}
		if test.before != unset {
			before[test.key] = test.before
		}
		after, err := test.level.Alter(before, []Change{{Name: test.key, Op: test.op, Value: &test.value}})
		got, isSet := after[test.key]
		if !isSet || err != nil {
			got = unset
		}
		if !errors.Is(err, test.want) || got != test.after {
			t.Errorf("%s: got %q and %v, want %q and %v", name, got, err, test.after, test.want)
		}
		if old, ok := before[test.key]; ok && old != test.before {
			t.Errorf("%s: the old values were changed", name)
		}
	}
}

func TestEveryDefaultIsValid(t *testing.T) {
	for _, level := range []Level{Topic, Broker} {
		for name, key := range level.keys() {
			if settable := level == Topic || key.reach != 0; settable && key.check(key.fallback) != nil {
				t.Errorf("%s: %v", name, key.check(key.fallback))
			}
		}
	}
}
