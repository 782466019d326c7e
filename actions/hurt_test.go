package actions

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ballast/cluster"
)

func silent(id cluster.BrokerID) edit {
	return func(s *cluster.Snapshot) { s.Broker(id).Unreachable = "connection refused" }
}

func failedDir(id cluster.BrokerID) edit {
	return func(s *cluster.Snapshot) { s.Broker(id).OfflineDirs = 1 }
}

func firstPartition(change func(*cluster.Partition)) edit {
	return func(s *cluster.Snapshot) { change(&s.Topics[0].Partitions[0]) }
}

func eligible(id cluster.BrokerID) edit {
	return firstPartition(func(p *cluster.Partition) { p.ELR = ids{id} })
}

func setMinISR(n int) Request {
	return Request{Kind: Configure, Settings: []cluster.SettingChange{MinISRChange("t", n)}}
}

func TestPlansOnHurtClusters(t *testing.T) {
	unnamedLeader := firstPartition(func(p *cluster.Partition) { p.Leader, p.LeaderUnknown = cluster.NoBroker, true })
	unreadController := func(s *cluster.Snapshot) {
		s.Controller, s.Gaps = cluster.Maybe[cluster.BrokerID]{}, []cluster.Gap{{Detail: cluster.Members, Broker: cluster.NoBroker, Reason: "timed out"}}
	}
	clusterMinISR := Request{Kind: Configure, Settings: []cluster.SettingChange{{Resource: cluster.ClusterResource(), Name: cluster.MinISRKey, Edit: cluster.Set, Value: "1"}}}
	unclean := unclean.Accepting(DataLoss)
	allowUnclean := Request{Kind: Configure, Settings: []cluster.SettingChange{{Resource: cluster.TopicResource("t"), Name: cluster.UncleanElectionKey, Edit: cluster.Set, Value: "true"}}}
	leader := func(id cluster.BrokerID) Request {
		return Request{Kind: Elect, Leader: cluster.Known(id), Select: Selection{Topics: []string{"t"}}}
	}
	runScenarios(t, []scenario{
		{name: "min ISR of an offline partition", minISR: 2, layout: "12", edits: []edit{down(1, 2)}, request: setMinISR(1), checks: "refuse:clears-elr"},
		{name: "the cluster's min ISR", minISR: 2, layout: "12", edits: []edit{down(1, 2)}, request: clusterMinISR, checks: "refuse:clears-elr"},
		{name: "its last leader just died", minISR: 2, layout: "12", edits: []edit{down(1), silent(2)}, request: setMinISR(1), checks: "refuse:clears-elr"},
		{name: "it has a leader", minISR: 2, layout: "12", edits: []edit{down(1)}, request: setMinISR(1), steps: "set 1"},
		{name: "and an ELR", minISR: 2, layout: "12", edits: []edit{down(1), eligible(1)}, request: setMinISR(1), checks: "warn:clears-elr", steps: "set 1"},
		{name: "its leader's disk just failed", minISR: 2, layout: "12", edits: []edit{down(1), firstPartition(func(p *cluster.Partition) { p.OfflineReplicas = ids{1, 2} })},
			request: setMinISR(1), checks: "refuse:clears-elr"},
		{name: "no ELR to clear", minISR: 2, layout: "12", edits: []edit{lacking(cluster.EligibleList), down(1, 2)}, request: setMinISR(1), steps: "set 1"},
		{name: "lowered for another partition's copy", minISR: 2, layout: "1 4", edits: []edit{down(4)},
			request: remove(1).Take(OfferLowerMinISR), checks: "refuse:clears-elr"},
		{name: "raised while a replica has just died", layout: "123", edits: []edit{silent(3)}, request: setMinISR(3), checks: "refuse:write-outage"},
		{name: "a cancel with no replica in sync", layout: "21/", edits: []edit{moving(0, "2", "")}, request: Request{Kind: Cancel}, checks: "warn:cancel-waits", steps: "cancel t:0"},
		{name: "the leader's own min ISR", layout: "1", edits: []edit{func(s *cluster.Snapshot) { s.Broker(1).MinISR = cluster.Known(2) }},
			request: scaleTo(2), checks: "refuse:write-outage"},
		{name: "an unread controller", layout: "12/2", edits: []edit{unreadController}, request: setMinISR(1), checks: "refuse:controller"},
		{name: "no election for an unnamed leader", layout: "12", edits: []edit{unnamedLeader}, request: unclean, checks: "refuse:leader-unknown"},
		{name: "a survivor on a failed disk", layout: "12/", edits: []edit{down(1), firstPartition(func(p *cluster.Partition) { p.OfflineReplicas = ids{1, 2} })},
			request: unclean, checks: "refuse:survivors"},
		{name: "a silent target", racks: "aaa", layout: "1", edits: []edit{silent(2)}, request: remove(1), checks: "warn:silent-broker", steps: "cordon 1; t:0 1>3; elect t:0; empty 1"},
		{name: "a failed disk is passed over", racks: "aba", layout: "1", edits: []edit{failedDir(2)}, request: scaleTo(2), steps: "t:0 1>13"},
		{name: "or is the last resort", racks: "ab", layout: "1", edits: []edit{failedDir(2)}, request: scaleTo(2), checks: "warn:failed-disk", steps: "t:0 1>12"},
		{name: "a lost replica is kept", racks: "abc", layout: "12/1", edits: []edit{failedDir(2)}, request: scaleTo(3), checks: "warn:failed-disk", steps: "t:0 12>123"},
		{name: "observers", racks: "abc", layout: "12/1", edits: []edit{func(s *cluster.Snapshot) { s.Topics[0].Constraint, s.Topics[0].Observers = "{}", 1 }},
			request: remove(2), checks: "warn:placement-constraint", steps: "cordon 2; t:0 12>13; empty 2"},
		{name: "another's throttle", racks: "ab", layout: "1", edits: []edit{func(s *cluster.Snapshot) { s.Broker(2).LeaderRate = 5 }},
			request: scaleTo(2), checks: "warn:foreign-throttle", steps: "t:0 1>12"},
		{name: "another's cordon", racks: "abc", layout: "1", edits: []edit{standing(3, cluster.Cordoned)}, request: scaleTo(2), checks: "warn:foreign-cordon", steps: "t:0 1>12"},
		{name: "a demoted broker stays last", racks: "abc", layout: "21", history: History{Demoted: map[cluster.BrokerID][]Move{1: {move(0, "12", "21")}}},
			request: scaleTo(3), steps: "t:0 21>231"},
		{name: "unclean election turned on", layout: "12", request: allowUnclean, checks: "refuse:data-loss"},
		{name: "a chosen leader", layout: "123 213/123", request: leader(2), steps: "t:0 123>213; elect t:0,t:1"},
		{name: "that is behind", layout: "123/13", request: leader(2), checks: "refuse:in-sync"},
		{name: "settings rolled back", minISR: 3, layout: "123", request: Request{Kind: Rollback, Undo: &Undo{Job: "j", Settings: setMinISR(2).Settings}}, steps: "set 2"},
	})
}

func summaries(plan *Plan) string {
	var text []string
	for _, c := range plan.Checks {
		text = append(text, c.Summary)
	}
	return strings.Join(text, " ")
}

func TestAnEmptyBrokerCountsInItsRack(t *testing.T) {
	s := testCluster("aabbcc", topic("t", 1, "13 35"), topic("u", 1, "135 135 135"))
	if plan := mustPrepare(t, s, History{}, scaleTo(3)); hasCheck(plan, Warn, "small-rack") {
		t.Error(summaries(plan))
	}
}

func TestAPlanWithoutAThrottleNamesTheOneInForce(t *testing.T) {
	s := testCluster("ab", topic("t", 1, "1"))
	s.DefaultFollowerRate, s.Topics[0].FollowerThrottled = 1<<20, "*"
	if said := summaries(mustPrepare(t, s, History{}, paced(scaleTo(2), 0))); !strings.Contains(said, "1 MiB/s, set as the cluster's default") || strings.Contains(said, "no throttle, so") {
		t.Error(said)
	}
}

func TestBrokersPromotedInAnyOrderEndAsTheyBegan(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 0))
		start := testCluster("abcde", topic("t", 1, "1234 2145 3451 4523 5312 2413"))
		s, h, demoted := start, History{}, someBrokers(r, start, 3)
		for _, id := range demoted {
			plan := mustPrepare(t, s, h, Request{Kind: Demote, Brokers: ids{id}})
			h.RecordDemotion(ids{id}, plan.Steps.Moves)
			s = finished(t, s, plan.Steps)
		}
		for r.Shuffle(len(demoted), func(i, j int) { demoted[i], demoted[j] = demoted[j], demoted[i] }); len(demoted) > 0; demoted = demoted[1:] {
			for _, p := range s.Partitions() {
				if !slices.Equal(p.Replicas, withLast(p.Replicas, func(id cluster.BrokerID) bool { return slices.Contains(demoted, id) })) {
					t.Fatalf("seed %d: %v are not last in %v", seed, demoted, p.Replicas)
				}
			}
			if marked := brokersWhere(h.Mark(s), func(b *cluster.Broker) bool { return b.Demoted }); !sameSet(marked, demoted) {
				t.Fatalf("seed %d: %v show as demoted, not %v", seed, marked, demoted)
			}
			s = finished(t, s, mustPrepare(t, s, h, Request{Kind: Promote, Brokers: demoted[:1]}).Steps)
			delete(h.Demoted, demoted[0])
		}
		if got, want := asJSON(t, s.Topics), asJSON(t, start.Topics); got != want {
			t.Fatalf("seed %d: the order is not restored: %v", seed, s.Topics[0].Partitions)
		}
	}
}

func TestReconfirm(t *testing.T) {
	grow := func(n int32, gibs int64) edit {
		return func(s *cluster.Snapshot) { s.Topic("t").Partition(n).Size = cluster.Known(gibs * gib) }
	}
	for name, c := range map[string]struct {
		request Request
		since   []edit
		history History
		want    string // in what has changed; "" if nothing has
	}{
		"nothing":                    {remove(1), nil, History{}, ""},
		"sizes drift":                {remove(1), []edit{grow(2, 9)}, History{}, ""},
		"a rebalance's sizes drift":  {Request{Kind: Rebalance, Brokers: ids{5}}, []edit{grow(0, 9)}, History{}, ""},
		"a target fills up":          {remove(1), []edit{diskFree(5, 1)}, History{}, "not the same"},
		"a target stops":             {remove(1), []edit{down(5)}, History{}, "not the same"},
		"a target begins to leave":   {remove(1), nil, History{Leaving: ids{5}}, "not the same"},
		"a replica stops":            {setMinISR(2), []edit{down(2)}, History{}, "would refuse acks=all writes"},
		"another job opens a move":   {remove(1), []edit{moving(2, "4", "")}, History{}, "something other than a known job"},
		"another job sets a rate":    {remove(1), []edit{func(s *cluster.Snapshot) { s.Broker(3).LeaderRate = 5 }}, History{}, "no known job owns"},
		"the topic is created again": {remove(1), []edit{func(s *cluster.Snapshot) { s.Topics[0].UID = "t-2" }}, History{}, "not the same"},
		"someone else did it": {setMinISR(2), []edit{func(s *cluster.Snapshot) {
			s.Topics[0].MinISR, s.Topics[0].MinISRSource = cluster.Known(2), cluster.FromTopic
		}}, History{}, "nothing left"},
	} {
		build := func() *cluster.Snapshot { return testCluster("aaaaa", topic("t", 1, "12 13 34 12 23 24 13")) }
		confirmed := mustPrepare(t, build(), History{}, c.request)
		now := edited(build(), c.since...)
		plan, changes, err := Reconfirm(now, c.history, confirmed)
		said := strings.Join(changes, " ")
		if err != nil || confirmed.Refused() || !strings.Contains(said, c.want) || (said == "") != (c.want == "") {
			t.Errorf("%s: got %q, %v; want %q", name, said, err, c.want)
		}
		if c.want == "" && stepsInWords(plan) != stepsInWords(confirmed) {
			t.Errorf("%s: %q was confirmed, and %q would run", name, stepsInWords(confirmed), stepsInWords(plan))
		}
		if drifts := strings.HasSuffix(name, "drift"); drifts && stepsInWords(mustPrepare(t, now, History{}, c.request)) == stepsInWords(confirmed) {
			t.Errorf("%s: a new plan would be the same, so this proves nothing", name)
		}
	}
}

func TestStopAdvice(t *testing.T) {
	for want, s := range map[string]*cluster.Snapshot{
		"ballast scale --rf 3 t --lower-min-isr; To accept the outage of t: ballast whatif --stop 1,2 --exclude t": testCluster("abc", topic("t", 2, "1")),
		"ballast status --wait 10m": edited(testCluster("abcd", topic("t", 2, "134")), down(4)),
		"Stop fewer brokers":        testCluster("abc", topic("t", 2, "123")),
	} {
		var lines []string
		for _, advice := range StopAdvice(s, s.WhatIf(ids{1, 2}), cluster.TopicPattern{}) {
			lines = append(lines, advice.Line(Target{}))
		}
		if got := strings.Join(lines, "; "); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAuditOffersNoFixThatClearsAnELR(t *testing.T) {
	findings := Audit(edited(testCluster("abc", topic("t", 3, "123")), down(1), eligible(1)), History{})
	at := slices.IndexFunc(findings, func(f Finding) bool { return f.Name == "min-isr-at-rf" })
	if at < 0 || findings[at].Request != nil {
		t.Errorf("%+v", findings)
	}
}

func TestUndoingARunningJobAsksAgainForARiskThatHasGrown(t *testing.T) {
	plan := func(risk Risk, atFault ...string) *Plan {
		return &Plan{Checks: []Check{{Name: "check", Verdict: Warn, Risk: risk, AtFault: atFault}}}
	}
	if changes := differences(plan(WriteOutage, "t:0"), plan(WriteOutage, "t:0", "t:1"), true); len(changes) != 1 {
		t.Errorf("an outage of another partition passes unasked: %q", changes)
	}
	if changes := differences(plan("", "t:0"), plan("", "t:1"), true); len(changes) != 0 {
		t.Errorf("a warning that follows the job's moves is asked again: %q", changes)
	}
}

func TestThrottlesThatKafkaCouldNotReadAreRefused(t *testing.T) {
	const list, rate = cluster.LeaderThrottledKey, cluster.FollowerRateKey
	for setting, valid := range map[[2]string]bool{
		{list, "0:1, 0:2"}: true, {list, "*"}: true, {list, ""}: true, {rate, "1024"}: true,
		{list, ",0:3"}: false, {list, "0:3,"}: false, {list, "*,0:3"}: false, {list, "0"}: false, {list, "0:99999999999"}: false,
		{rate, "1MB"}: false, {rate, "-1"}: false,
	} {
		change := cluster.SettingChange{Resource: cluster.TopicResource("t"), Name: setting[0], Edit: cluster.Set, Value: setting[1]}
		if err := (Request{Kind: Configure, Settings: []cluster.SettingChange{change}}).Validate(); (err == nil) != valid {
			t.Errorf("%q: %v", setting, err)
		}
	}
}
