package cli

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/anmitsu/go-shlex"

	"ballast/actions"
	"ballast/cluster"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// anyRequest is a request that a form or a finding could make, with every option at random.
func anyRequest(r *rand.Rand) actions.Request {
	type ids = []cluster.BrokerID
	maybe := func() bool { return r.IntN(2) == 0 }
	name := func() string { return pick(r, "orders", "--all", "-y", "set", "a.b_c") }
	pattern := func() string { return pick(r, "", "orders-.*", `it's "a" \d+ $HOME; -x`, "--all") }
	sweep := actions.Selection{Match: "x" + pattern(), Exclude: pattern()}
	setting := func(on cluster.Resource) cluster.SettingChange {
		return cluster.SettingChange{Resource: on, Name: cluster.FollowerThrottledKey, Edit: cluster.Set, Value: "0:1,0:2"}
	}
	request := pick(r,
		actions.Request{Kind: actions.Decommission, Brokers: ids{0, 4}, ReplaceWith: pick(r, nil, ids{2}), Unregister: maybe(), Force: maybe()},
		actions.Request{Kind: actions.Unregister, Brokers: ids{0}, Force: maybe()},
		actions.Request{Kind: pick(r, actions.Recommission, actions.Demote, actions.Promote), Brokers: ids{1, 2}},
		actions.Request{Kind: actions.Scale, RF: 1 + r.IntN(3), AllowLower: maybe(), Strategy: pick(r, "", "shift"),
			Select: pick(r, sweep, actions.Selection{All: true, Exclude: pattern()}, actions.Selection{Topics: []string{name(), "logs"}})},
		actions.Request{Kind: actions.Elect, Select: pick(r, sweep, actions.Selection{}, actions.Selection{Topics: []string{name()}})},
		actions.Request{Kind: actions.Elect, Unclean: true, Select: actions.Selection{Partitions: []cluster.PartitionID{{Topic: name(), Partition: 3}}}},
		actions.Request{Kind: actions.Elect, Leader: cluster.Known[cluster.BrokerID](0), Select: actions.Selection{Topics: []string{name()}}},
		actions.Request{Kind: actions.Rebalance, Brokers: pick(r, nil, ids{0}), MaxMove: cluster.Maybe[int64]{Value: r.Int64N(1 << 40), Known: true}},
		actions.Request{Kind: actions.Rebalance, LeadersOnly: true, Select: sweep, Tolerance: cluster.Known(pick(r, 0, 0.02))},
		actions.Request{Kind: actions.Relocate, To: ids{4, 0}, Select: actions.Selection{Partitions: []cluster.PartitionID{{Topic: name(), Partition: 3}}}},
		actions.Request{Kind: actions.Relocate, Brokers: ids{0}, Select: actions.Selection{Topics: []string{name()}}},
		actions.Request{Kind: actions.AddPartitions, PartitionCount: 1 + r.IntN(9), Select: actions.Selection{Topics: []string{name()}}},
		actions.Request{Kind: actions.Configure, Settings: actions.OnTopics([]string{name(), "logs"},
			cluster.SettingChange{Name: cluster.RetentionTimeKey, Edit: cluster.Set, Value: pick(r, "-1", "1500", "5400000", "172800000")},
			cluster.SettingChange{Name: cluster.RetentionBytesKey, Edit: cluster.Delete})},
		actions.Request{Kind: actions.CreateTopic, NewTopic: cluster.NewTopic{Name: name(), Partitions: r.IntN(3), RF: r.IntN(3), MinISR: r.IntN(3)}},
		actions.Request{Kind: actions.Configure, Settings: []cluster.SettingChange{actions.MinISRChange(name(), r.IntN(3))}},
		actions.Request{Kind: actions.Configure, Settings: []cluster.SettingChange{
			setting(cluster.TopicResource(name())), setting(cluster.BrokerResource(0)), setting(cluster.ClusterResource()),
		}},
	)
	request.Accept = pick(r, nil, []actions.Risk{actions.DataLoss, actions.WriteOutage})
	request.LowerMinISR, request.SkipBlocked, request.Alongside, request.DiskLimit = maybe(), maybe(), maybe(), pick(r, 0, 0.9, 0.925)
	request.Pace = pick(r, actions.DefaultPace(),
		actions.Pace{Throttle: pick(r, 0, 50<<20, r.Int64N(1<<30)), ThrottleChosen: true, MaxMoves: 1 + r.IntN(99), MaxMovesPerBroker: 1 + r.IntN(9)})
	return request
}

func TestSuggestedCommandsParseBackToTheirRequest(t *testing.T) {
	target := actions.SnapshotTarget("testdata/degraded.json")
	for seed := range uint64(300) {
		request := anyRequest(rand.New(rand.NewPCG(seed, 0)))
		line := target.CommandFor(request)
		args, err := shlex.Split(line, true)
		if err != nil || len(args) == 0 {
			t.Fatalf("seed %d: %q for %+v: %v", seed, line, request, err)
		}
		var stdout, stderr bytes.Buffer
		a := newApp(Build{}, strings.NewReader(""), &stdout, &stderr, func(name string) string {
			return map[string]string{"BALLAST_OUTPUT": "json"}[name]
		})
		a.run(t.Context(), args[1:])
		var parsed struct{ Request actions.Request }
		if err := json.Unmarshal(stdout.Bytes(), &parsed); err != nil || !reflect.DeepEqual(parsed.Request, request) {
			t.Fatalf("seed %d: %s\nstands for %+v\nand makes  %+v\n%s", seed, line, request, parsed.Request, &stderr)
		}
	}
}
