package actions

import (
	"testing"

	"ballast/cluster"
)

func scaleTo(rf int) Request {
	return Request{Kind: Scale, RF: rf, Select: Selection{Topics: []string{"t"}}}
}

func TestScale(t *testing.T) {
	all := Request{Kind: Scale, RF: 2, Select: Selection{All: true}}
	internal := func(s *cluster.Snapshot) { s.Topics[0].Internal = true }
	shift := scaleTo(3)
	shift.Strategy = "shift"
	runScenarios(t, []scenario{
		{name: "up", layout: "12", request: scaleTo(3), steps: "t:0 12>123"},
		{name: "down drops the laggard", layout: "123/13", request: scaleTo(2), checks: "note:drops-replicas", steps: "t:0 123>13"},
		{name: "already", layout: "12", request: scaleTo(2), checks: "note:nothing-to-do"},
		{name: "above the brokers", layout: "12", request: scaleTo(5), checks: "refuse:enough-brokers"},
		{name: "above the live brokers", layout: "12", edits: []edit{down(4)}, request: scaleTo(4), checks: "refuse:enough-brokers"},
		{name: "below min ISR", minISR: 2, layout: "123", request: scaleTo(1), checks: "refuse:rf-min-isr"},
		{name: "to min ISR", minISR: 2, layout: "123/12", request: scaleTo(2), checks: "warn:rf-min-isr", steps: "t:0 123>12"},
		{name: "to one copy", layout: "12", request: scaleTo(1), checks: "warn:single-copy", steps: "t:0 12>1"},
		{name: "down with min ISR denied", layout: "123", edits: []edit{denied(cluster.Configs)}, request: scaleTo(2), checks: "refuse:rf-min-isr"},
		{name: "write outage", racks: "ab", minISR: 2, layout: "1", request: scaleTo(2), checks: "refuse:write-outage"},
		{name: "the way round", racks: "ab", minISR: 2, layout: "1", request: scaleTo(2).Take(OfferLowerMinISR), checks: "warn:write-outage", steps: "borrow 1; t:0 1>12"},
		{name: "accepted", racks: "ab", minISR: 2, layout: "1", request: scaleTo(2).Accepting(WriteOutage), checks: "warn:write-outage", steps: "t:0 1>12"},
		{name: "another risk accepted", racks: "ab", minISR: 2, layout: "1", request: scaleTo(2).Accepting(DataLoss), checks: "refuse:write-outage"},
		{name: "unknown topic", layout: "1", request: Request{Kind: Scale, RF: 2, Select: Selection{Topics: []string{"T"}}}, checks: "refuse:unknown-topic"},
		{name: "no match", layout: "1", request: Request{Kind: Scale, RF: 2, Select: Selection{Match: "t."}}, checks: "refuse:unknown-topic"},
		{name: "excluded", layout: "1", request: Request{Kind: Scale, RF: 2, Select: Selection{All: true, Exclude: "t"}}},
		{name: "all skips internal topics", layout: "1", edits: []edit{internal}, request: all},
		{name: "all only raises", racks: "abb", layout: "123 2", request: all, checks: "warn:allow-lower", steps: "t:1 2>21"},
		{name: "unless allowed", layout: "123/12", request: all.Take(OfferAllowLower), steps: "t:0 123>12"},
		{name: "shift ignores racks", racks: "abac", layout: "12", request: shift, checks: "warn:rack-spread", steps: "t:0 12>123"},
		{name: "Redpanda", minISR: 9, layout: "1", edits: []edit{redpanda}, request: scaleTo(3), checks: "note:estimate", steps: "rescale t 3"},
		{name: "Redpanda even", layout: "1", edits: []edit{redpanda}, request: scaleTo(2), checks: "refuse:supported"},
		{name: "Redpanda strategy", layout: "1", edits: []edit{redpanda}, request: shift, checks: "refuse:supported"},
	})
}

func logEnds(ends ...int64) edit {
	return func(s *cluster.Snapshot) {
		p := &s.Topics[0].Partitions[0]
		for i, end := range ends {
			p.Logs = append(p.Logs, cluster.Log{Broker: cluster.BrokerID(i + 2), End: cluster.Known(end)})
		}
	}
}

var unclean = Request{Kind: Elect, Unclean: true, Select: Selection{Partitions: []cluster.PartitionID{part(0)}}}

func TestElect(t *testing.T) {
	all, accepted := Request{Kind: Elect}, unclean.Accepting(DataLoss)
	one := func(n int32) Request {
		return Request{Kind: Elect, Select: Selection{Partitions: []cluster.PartitionID{part(n)}}}
	}
	runScenarios(t, []scenario{
		{name: "preferred", layout: "123/213 123 123/23 123/", request: all, checks: "warn:in-sync warn:offline", steps: "elect t:0"},
		{name: "only those named", layout: "12/21 12/21", request: one(1), steps: "elect t:1"},
		{name: "nothing to do", layout: "123", request: all, checks: "note:nothing-to-do"},
		{name: "unknown partition", layout: "123", request: one(1), checks: "refuse:unknown-partition"},
		{name: "beside a job", layout: "12/21", history: History{Unfinished: &UnfinishedJob{ID: "j"}}, request: all, steps: "elect t:0"},
		{name: "not permitted", layout: "12/21", edits: []edit{denied(cluster.Moves)}, request: all, checks: "refuse:permission"},
		{name: "Redpanda", layout: "123/213", edits: []edit{redpanda}, request: all, steps: "transfer t:0 1"},

		{name: "unclean needs the risk named", layout: "123/1", edits: []edit{down(1), logEnds(20, 10)}, request: unclean, checks: "refuse:data-loss"},
		{name: "first survivor is longest", layout: "123/1 123/1", edits: []edit{down(1), logEnds(20, 10)}, request: accepted, steps: "unclean t:0"},
		{name: "longest is put first", layout: "123/1", edits: []edit{down(1), logEnds(10, 20)}, request: accepted, steps: "t:0 123>312; unclean t:0"},
		{name: "log end unread", layout: "123/1", edits: []edit{down(1), logEnds(10)}, request: accepted, checks: "warn:log-ends", steps: "unclean t:0"},
		{name: "no survivor", layout: "1", edits: []edit{down(1)}, request: accepted, checks: "refuse:survivors"},
		{name: "has a leader", layout: "123", request: accepted, checks: "note:nothing-to-do"},
		{name: "unclean on Redpanda", layout: "123/", edits: []edit{redpanda}, request: accepted, checks: "refuse:majority"},
	})
}

func TestUncleanElectionShowsWhatIsAtStake(t *testing.T) {
	s := edited(testCluster("abc", topic("t", 1, "123/1")), down(1), logEnds(10, 20))
	plan := mustPrepare(t, s, History{}, unclean)
	first, second := plan.Preview.Survivors[0], plan.Preview.Survivors[1]
	if first.Chosen || first.AtStake != cluster.Known[int64](10) || !second.Chosen || second.AtStake.Known || plan.TypeToConfirm != "t" {
		t.Errorf("%s", asJSON(t, plan))
	}
	if q := unclean.Query(); !q.Wants(cluster.Lag) || len(q.Focus) != 1 {
		t.Errorf("query %+v does not read log ends", q)
	}
}

func TestDemoteAndPromote(t *testing.T) {
	demote, promote := Request{Kind: Demote, Brokers: ids{1}}, Request{Kind: Promote, Brokers: ids{1}}
	demoted := History{Demoted: map[cluster.BrokerID][]Move{1: {move(0, "12", "21")}}}
	runScenarios(t, []scenario{
		{name: "demote", layout: "12 23", request: demote, steps: "t:0 12>21; elect t:0"},
		{name: "leading from second place", layout: "21/12", request: demote, steps: "elect t:0"},
		{name: "no other leader", layout: "1", request: demote, checks: "refuse:other-leader"},
		{name: "leads nothing", layout: "23", request: demote},
		{name: "promote", layout: "21", history: demoted, request: promote, steps: "t:0 21>12; elect t:0"},
		{name: "still catching up", layout: "21/2", history: demoted, request: promote, checks: "warn:in-sync", steps: "t:0 21>12"},
		{name: "moved off since", layout: "23", history: demoted, request: promote, checks: "note:nothing-to-do"},
		{name: "scaled since", layout: "231", history: demoted, request: promote, steps: "t:0 231>123; elect t:0"},
		{name: "second in line", layout: "213 231", request: demote, steps: "t:0 213>231"},
		{name: "still down", layout: "21", edits: []edit{down(1)}, history: demoted, request: promote, checks: "refuse:broker-down"},
		{name: "kept from leading", racks: "ab", layout: "21 21", history: demoted, request: Request{Kind: Rebalance, LeadersOnly: true}},
		{name: "until that is rolled back", racks: "ab", layout: "12 21 21 21", history: demoted, request: Request{Kind: Rebalance, LeadersOnly: true},
			steps: "t:3 21>12; elect t:3"},
		{name: "without a record", layout: "12/21", request: promote, steps: "elect t:0"},
		{name: "Redpanda", layout: "123", edits: []edit{redpanda}, request: demote, steps: "maintain 1"},
		{name: "Redpanda one at a time", layout: "123", edits: []edit{redpanda, standing(2, cluster.Maintenance)}, request: demote, checks: "refuse:supported"},
		{name: "Redpanda back", layout: "123", edits: []edit{redpanda, standing(1, cluster.Maintenance)}, request: promote, steps: "release 1"},
	})
}

func assigning(targets ...string) Request {
	r := Request{Kind: Apply}
	for i, to := range targets {
		r.Assignments = append(r.Assignments, cluster.Assignment{PartitionID: part(int32(i)), Replicas: digits(to)})
	}
	return r
}

func TestApplyAndRebalance(t *testing.T) {
	runScenarios(t, []scenario{
		{name: "move and reorder", layout: "123 12 12", request: assigning("423", "21", "12"), steps: "t:0 123>423; t:1 12>21; elect t:0,t:1"},
		{name: "unknown broker", layout: "123", request: assigning("129"), checks: "refuse:unknown-broker"},
		{name: "unknown partition", layout: "123", request: assigning("123", "123"), checks: "refuse:unknown-partition"},
		{name: "dead target", layout: "123", edits: []edit{down(4)}, request: assigning("423"), checks: "refuse:target"},
		{name: "leaving target", layout: "123", history: History{Leaving: ids{4}}, request: assigning("423"), checks: "refuse:target"},
		{name: "reorder with a cordon", layout: "123", edits: []edit{standing(3, cluster.Cordoned)}, request: assigning("213"), checks: "refuse:cordoned"},
		{name: "room for one only", layout: "123 123", edits: []edit{diskFree(4, 16)}, request: assigning("423", "423").Take(OfferSkipBlocked), checks: "warn:disk-room", steps: "t:0 123>423; elect t:0"},
		{name: "only in-sync copy", layout: "123/1", request: assigning("23"), checks: "refuse:last-copy"},
		{name: "too few in sync", minISR: 2, layout: "123/12", request: assigning("13"), checks: "refuse:in-sync-copies"},
		{name: "cut keeps a dead replica", layout: "123", edits: []edit{down(2)}, request: assigning("12"), checks: "refuse:dead-replica"},
		{name: "cut keeps a lagging replica", layout: "123/13", request: assigning("12"), checks: "warn:lagging-replica", steps: "t:0 123>12"},
		{name: "below min ISR", minISR: 2, layout: "123", request: assigning("1"), checks: "refuse:rf-min-isr"},
		{name: "changes RF", layout: "123", request: assigning("12"), checks: "warn:rf-change", steps: "t:0 123>12"},
		{name: "crowds a rack", layout: "123", request: assigning("124"), checks: "warn:rack-spread", steps: "t:0 123>124"},
		{name: "RF on Redpanda", layout: "123", edits: []edit{redpanda}, request: assigning("1"), checks: "refuse:supported"},

		{name: "balanced already", racks: "abc", layout: "123 231 312", request: Request{Kind: Rebalance}, checks: "note:nothing-to-do"},
		{name: "onto a dead broker", layout: "123", edits: []edit{down(4)}, request: Request{Kind: Rebalance, Brokers: ids{4}}, checks: "refuse:target"},
		{name: "rebalance on Redpanda", layout: "123", edits: []edit{redpanda}, request: Request{Kind: Rebalance}, checks: "note:estimate", steps: "rebalance"},
	})
}

func TestCancelAndRollback(t *testing.T) {
	undo := func(kind Kind, cordoned ids, moves ...Move) Request {
		return Request{Kind: kind, Undo: &Undo{Job: "j", Moves: moves, Cordoned: cordoned}}
	}
	sent := []Move{move(0, "423", "123"), move(1, "423", "123")}
	midway := []edit{moving(0, "1", "4"), standing(4, cluster.Cordoned)}
	job := History{Leaving: ids{4}, Unfinished: &UnfinishedJob{ID: "j", Moves: []cluster.PartitionID{part(0)}}}
	recreate := func(s *cluster.Snapshot) { s.Topics[0].UID = "t-2" }
	runScenarios(t, []scenario{
		{name: "cancel restores the order", layout: "1234/423 123", edits: midway, history: job, request: undo(Cancel, ids{4}, sent...),
			checks: "note:finished-moves", steps: "end j; cancel t:0; uncordon 4; t:0 234>423"},
		{name: "cancel with a dead, cordoned broker", layout: "1234/23", edits: append(midway, down(4)), history: job, request: undo(Cancel, ids{4}, sent[0]),
			checks: "warn:order", steps: "end j; cancel t:0; uncordon 4"},
		{name: "rollback with a dead, cordoned broker", layout: "1234/23", edits: append(midway, down(4)), history: job, request: undo(Rollback, ids{4}, sent[0]),
			checks: "refuse:cordoned"},
		{name: "rollback reverses too", layout: "1234/423 123", edits: midway, history: job, request: undo(Rollback, ids{4}, sent...),
			steps: "end j; cancel t:0; uncordon 4; t:0 234>423; t:1 123>423; elect t:1"},
		{name: "cancel with nothing open", layout: "123", request: undo(Cancel, nil), steps: "end j"},
		{name: "cancel of the only in-sync copy", layout: "134/1", edits: []edit{moving(0, "13", "4")}, request: undo(Cancel, nil, move(0, "4", "13")), checks: "refuse:last-copy"},
		{name: "cancel into an outage", minISR: 2, layout: "1324/12", edits: []edit{moving(0, "13", "24")}, request: undo(Cancel, nil, move(0, "24", "13")), checks: "refuse:write-outage"},
		{name: "rollback of the only in-sync copy", layout: "12/2", request: undo(Rollback, nil, move(0, "1", "12")), checks: "refuse:last-copy"},
		{name: "rollback to one copy", layout: "123", request: undo(Rollback, nil, move(0, "1", "123")), checks: "warn:rf-change warn:single-copy", steps: "t:0 123>1"},
		{name: "rollback to the min ISR", minISR: 2, layout: "123", request: undo(Rollback, nil, move(0, "12", "123")), checks: "warn:rf-min-isr", steps: "t:0 123>12"},
		{name: "rollback onto a dead broker", layout: "123", edits: []edit{down(4)}, request: undo(Rollback, ids{4}, sent[0]), checks: "refuse:target"},
		{name: "rollback over a later change", layout: "12", request: undo(Rollback, nil, sent[0]), checks: "refuse:changed-since"},
		{name: "rollback of a re-created topic", layout: "123", edits: []edit{recreate}, request: undo(Rollback, nil, sent[0]), checks: "note:topic-gone"},
		{name: "rollback of two hops", layout: "13", request: undo(Rollback, nil, move(0, "12", "14"), move(0, "14", "13")), steps: "t:0 13>12"},
		{name: "rollback beside another job", layout: "123", history: History{Unfinished: &UnfinishedJob{ID: "other"}}, request: undo(Rollback, nil, sent[0]), checks: "refuse:one-job"},
		{name: "another tool's moves", layout: "1234/423", edits: midway, request: Request{Kind: Cancel}, checks: "warn:order", steps: "cancel t:0"},
		{name: "moves that cannot be listed", layout: "123", edits: []edit{denied(cluster.Moves)}, request: Request{Kind: Cancel}, checks: "refuse:permission"},
		{name: "a job's moves behind its back", layout: "1234/423", edits: midway, history: job, request: Request{Kind: Cancel}, checks: "refuse:one-job"},
		{name: "Redpanda's drain", layout: "234", edits: []edit{redpanda, standing(4, cluster.Draining)}, request: undo(Cancel, ids{4}), steps: "end j; undrain 4"},
		{name: "Redpanda's own placement", layout: "123", edits: []edit{redpanda}, request: undo(Rollback, nil), checks: "refuse:supported"},
	})
}

func TestTopics(t *testing.T) {
	create := func(name string, rf, minISR int) Request {
		return Request{Kind: CreateTopic, NewTopic: cluster.NewTopic{Name: name, RF: rf, MinISR: minISR}}
	}
	set := func(n int) Request {
		return Request{Kind: Configure, Settings: []cluster.SettingChange{MinISRChange("t", n)}}
	}
	own := func(s *cluster.Snapshot) { s.Topics[0].MinISRSource = cluster.FromTopic }
	runScenarios(t, []scenario{
		{name: "create", request: create("new", 3, 2), steps: "create new"},
		{name: "exists", request: create("t", 3, 2), checks: "refuse:topic-exists"},
		{name: "too many replicas", edits: []edit{down(4)}, request: create("new", 4, 0), checks: "refuse:enough-brokers"},
		{name: "min ISR above RF", request: create("new", 2, 3), checks: "refuse:rf-min-isr"},
		{name: "one copy", request: create("new", 1, 0), checks: "warn:single-copy", steps: "create new"},
		{name: "even on Redpanda", edits: []edit{redpanda}, request: create("new", 2, 0), checks: "refuse:supported"},
		{name: "set", layout: "123", request: set(2), steps: "set 2"},
		{name: "set again", minISR: 2, layout: "123", edits: []edit{own}, request: set(2)},
		{name: "inherit", minISR: 2, layout: "123", edits: []edit{own}, request: set(0), checks: "warn:min-isr-1", steps: "delete"},
		{name: "at RF", layout: "123", request: set(3), checks: "warn:rf-min-isr", steps: "set 3"},
		{name: "above RF", layout: "123", request: set(4), checks: "refuse:rf-min-isr"},
		{name: "above RF as before a job", layout: "1", history: History{Unrestored: set(2).Settings}, request: set(2), steps: "set 2"},
		{name: "above the ISR", layout: "123/1", request: set(2), checks: "refuse:write-outage"},
		{name: "not permitted", layout: "123", edits: []edit{denied(cluster.Configs)}, request: set(2), checks: "refuse:permission"},
		{name: "on Redpanda", layout: "123", edits: []edit{redpanda}, request: set(2), checks: "refuse:supported"},
	})
}

func TestRecheck(t *testing.T) {
	swap := move(0, "123", "423")
	for name, c := range map[string]struct {
		minISR int
		layout string
		edits  []edit
		move   Move
		want   Outcome
	}{
		"as planned":       {1, "123", nil, swap, Send},
		"reordered since":  {1, "321", nil, swap, Send},
		"done":             {1, "423", nil, swap, Done},
		"open":             {1, "4231/123", []edit{moving(0, "4", "1")}, swap, Underway},
		"deleted":          {1, "", nil, swap, Gone},
		"re-created":       {1, "123", []edit{func(s *cluster.Snapshot) { s.Topics[0].UID = "t-2" }}, swap, Gone},
		"someone else's":   {1, "1243/123", []edit{moving(0, "4", "3")}, swap, Foreign},
		"moves unlisted":   {1, "123", []edit{denied(cluster.Moves)}, swap, Foreign},
		"changed":          {1, "12", nil, swap, Changed},
		"target dead":      {1, "123", []edit{down(4)}, swap, TargetDown},
		"target cordoned":  {1, "123", []edit{standing(4, cluster.Cordoned)}, swap, TargetDown},
		"disk short":       {1, "123", []edit{diskFree(4, 15)}, swap, NoRoom},
		"disk spoken for":  {1, "123 41/1", []edit{diskFree(4, 16), moving(1, "4", "1")}, swap, NoRoom},
		"leaderless":       {1, "123/", nil, swap, NoLeader},
		"but may reorder":  {1, "123/", nil, move(0, "123", "213"), Send},
		"kept one is dead": {1, "123", []edit{down(2), keptMustSync}, swap, NoLeader},
		"outage":           {2, "1", nil, move(0, "1", "12"), BlocksWrites},
		"min ISR unread":   {2, "1", []edit{denied(cluster.Configs)}, move(0, "1", "12"), BlocksWrites},
		"last copy":        {1, "12/2", nil, move(0, "12", "1"), DropsLastCopy},
	} {
		s := edited(testCluster("abca", topic("t", c.minISR, c.layout)), c.edits...)
		if got := NewRechecker(s, Request{}).Check(c.move); got.Outcome != c.want || (got.Reason == "") != (c.want == Send) {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
	round := NewRechecker(edited(testCluster("abca", topic("t", 1, "123 123")), diskFree(4, 16)), Request{})
	if first, second := round.Check(swap), round.Check(move(1, "123", "423")); first.Outcome != Send || second.Outcome != NoRoom {
		t.Errorf("two moves shared room for one: %v, %v", first, second)
	}
}
