package actions

import (
	"strings"
	"testing"
	"time"

	"ballast/cluster"
)

func remove(brokers ...cluster.BrokerID) Request {
	return Request{Kind: Decommission, Brokers: brokers}
}

func paced(r Request, throttle int64) Request {
	r.Pace = Pace{Throttle: throttle, ThrottleChosen: true, MaxMoves: 1}
	return r
}

func TestDecommission(t *testing.T) {
	const drained = "cordon 4; t:0 234>231; empty 4"
	busy := remove(4)
	busy.Sizing.WriteRate = cluster.Known[int64](gib)
	voter := func(s *cluster.Snapshot) { s.Voters = []cluster.Voter{{ID: 4, Alive: true}} }
	noController := func(s *cluster.Snapshot) { s.Controller = cluster.Known(cluster.NoBroker) }
	noDisk := func(s *cluster.Snapshot) { s.Broker(1).DiskTotal = cluster.Maybe[int64]{} }
	uncapped := func(s *cluster.Snapshot) { s.Rules.UncappedMinISR = true }
	andUnregister := Request{Kind: Decommission, Brokers: ids{4}, Unregister: true}
	runScenarios(t, []scenario{
		{name: "a follower", layout: "234 123", request: remove(4), checks: "pass:disk-room pass:write-outage pass:enough-brokers", steps: drained},
		{name: "a leader", racks: "ab", layout: "2", request: remove(2), checks: "warn:assess-durability warn:assess-availability", steps: "cordon 2; t:0 2>1; elect t:0; empty 2"},
		{name: "unknown broker", layout: "123", request: remove(9), checks: "refuse:unknown-broker"},
		{name: "RF above the brokers left", racks: "abc", layout: "123", request: remove(3), checks: "refuse:enough-brokers"},
		{name: "every broker", racks: "a", layout: "1", request: remove(1), checks: "refuse:enough-brokers"},
		{name: "no disk room", layout: "234", edits: []edit{diskFree(1, 15)}, request: remove(4), checks: "refuse:disk-room"},
		{name: "a higher disk limit", layout: "234", edits: []edit{diskFree(1, 15)}, request: Request{Kind: Decommission, Brokers: ids{4}, DiskLimit: 0.9}, checks: "warn:disk-room", steps: drained},
		{name: "disk unknown", layout: "234", edits: []edit{noDisk}, request: remove(4), checks: "warn:disk-room", steps: drained},
		{name: "only copy offline", layout: "4 234", edits: []edit{down(4)}, request: remove(4), checks: "refuse:offline"},
		{name: "skipping it", layout: "4 234", edits: []edit{down(4)}, request: andUnregister.Take(OfferSkipBlocked), checks: "warn:offline", steps: "t:1 234>231; empty 4"},
		{name: "a dead broker", layout: "234", edits: []edit{down(4)}, request: remove(4), checks: "warn:broker-down", steps: "t:0 234>231; empty 4"},
		{name: "known to be dead", layout: "234", edits: []edit{down(4)}, request: remove(4).Take(OfferForce), checks: "note:broker-down", steps: "t:0 234>231; empty 4"},
		{name: "said to be dead but running", layout: "234", request: remove(4).Take(OfferForce), checks: "warn:broker-down", steps: drained},
		{name: "kept dead replica", layout: "234", edits: []edit{down(3)}, request: remove(4), steps: drained},
		{name: "kept dead replica before 4.3", layout: "234", edits: []edit{down(3), keptMustSync}, request: remove(4), checks: "refuse:dead-replica"},
		{name: "keeps a cordoned broker", layout: "234", edits: []edit{standing(3, cluster.Cordoned)}, request: remove(4), checks: "refuse:cordoned"},
		{name: "keeps a leaving broker", layout: "234", history: History{Leaving: ids{3}}, request: remove(4), checks: "refuse:cordoned"},
		{name: "write outage", minISR: 3, racks: "abc", layout: "23", request: remove(3), checks: "refuse:write-outage"},
		{name: "no new outage without the cap", minISR: 3, racks: "aba", layout: "23", edits: []edit{uncapped}, request: remove(3), steps: "cordon 3; t:0 23>21; empty 3"},
		{name: "repair of an outage", minISR: 3, layout: "234", edits: []edit{down(4)}, request: remove(4), steps: "t:0 234>231; empty 4"},
		{name: "foreign move", layout: "234 132/12", edits: []edit{moving(1, "3", "2")}, request: remove(4), checks: "refuse:open-moves"},
		{name: "alongside it", layout: "234 132/12", edits: []edit{moving(1, "3", "2")}, request: remove(4).Take(OfferAlongside), checks: "warn:open-moves", steps: drained},
		{name: "never over it", layout: "432/42", edits: []edit{moving(0, "3", "2")}, request: remove(4).Take(OfferAlongside), checks: "refuse:already-moving"},
		{name: "unfinished job", layout: "234", history: History{Unfinished: &UnfinishedJob{ID: "j", Title: "Scale"}}, request: remove(4), checks: "refuse:one-job"},
		{name: "no controller", layout: "234", edits: []edit{noController}, request: remove(4), checks: "refuse:controller"},
		{name: "may not list moves", layout: "234", edits: []edit{denied(cluster.Moves)}, request: remove(4), checks: "refuse:permission"},
		{name: "may not read min ISR", layout: "234", edits: []edit{denied(cluster.Configs)}, request: remove(4), checks: "refuse:write-outage"},
		{name: "hidden topics", layout: "234", edits: []edit{hiding(4)}, request: remove(4), checks: "refuse:hidden-replicas"},
		{name: "hidden topics and a dead broker", layout: "234", edits: []edit{hiding(1), down(4)}, request: remove(4), checks: "refuse:hidden-replicas"},
		{name: "hidden topics and an unlisted broker", racks: "abc", layout: "123", edits: []edit{hiding(1)}, request: remove(4).Take(OfferForce), checks: "refuse:hidden-replicas"},
		{name: "also a controller", layout: "234", edits: []edit{voter}, request: andUnregister, checks: "warn:also-controller", steps: drained + "; unregister 4"},
		{name: "no cordons", layout: "234", edits: []edit{lacking(cluster.Cordoning)}, request: remove(4), checks: "note:cordon", steps: "t:0 234>231; empty 4"},
		{name: "no throttles", layout: "234", edits: []edit{lacking(cluster.Throttling)}, request: remove(4), checks: "refuse:throttle"},
		{name: "throttle off", layout: "234", request: paced(remove(4), 0), checks: "warn:throttle", steps: drained},
		{name: "throttle below the writes", layout: "234", request: busy, checks: "warn:throttle", steps: drained},
		{name: "long job", layout: "234", request: paced(remove(4), 1<<20), checks: "note:long-job", steps: drained},
		{name: "small rack", racks: "abbab", layout: "12 13 45", request: remove(4), checks: "warn:small-rack", steps: "cordon 4; t:2 45>51; elect t:2; empty 4"},
		{name: "dead replacement", layout: "234", edits: []edit{down(1)}, request: Request{Kind: Decommission, Brokers: ids{4}, ReplaceWith: ids{1}}, checks: "refuse:target"},
		{name: "an empty broker", layout: "123", request: remove(4), steps: "cordon 4; empty 4"},
		{name: "done before", layout: "123", history: History{Leaving: ids{4}}, request: remove(4), checks: "note:nothing-to-move"},
		{name: "only the last step left", layout: "123", edits: []edit{down(4)}, history: History{Leaving: ids{4}}, request: andUnregister, steps: "unregister 4"},
		{name: "no longer listed", racks: "abc", layout: "123", history: History{Leaving: ids{4}}, request: andUnregister, steps: "unregister 4"},

		{name: "Redpanda", layout: "234", edits: []edit{redpanda}, request: remove(4), checks: "note:estimate warn:irreversible", steps: "drain 4"},
		{name: "Redpanda would hang", racks: "abc", layout: "123", edits: []edit{redpanda}, request: remove(3).Take(OfferSkipBlocked), checks: "refuse:enough-brokers"},
		{name: "Redpanda without a majority", layout: "234/2", edits: []edit{redpanda}, request: remove(4), checks: "refuse:majority"},
		{name: "Redpanda without its API", layout: "234", edits: []edit{redpanda, lacking(cluster.AdminAPI)}, request: remove(4), checks: "refuse:supported"},
		{name: "Redpanda with a replacement", layout: "234", edits: []edit{redpanda}, request: Request{Kind: Decommission, Brokers: ids{4}, ReplaceWith: ids{1}}, checks: "refuse:supported"},
	})
}

func TestUnregisterAndRecommission(t *testing.T) {
	unregister, back := Request{Kind: Unregister, Brokers: ids{4}}, Request{Kind: Recommission, Brokers: ids{4}}
	leaving := History{Leaving: ids{4}}
	runScenarios(t, []scenario{
		{name: "stopped and empty", layout: "123", edits: []edit{down(4)}, request: unregister, steps: "unregister 4"},
		{name: "running", layout: "123", request: unregister.Take(OfferForce), checks: "refuse:stopped"},
		{name: "holding a replica", layout: "234", edits: []edit{down(4)}, request: unregister.Take(OfferForce), checks: "refuse:empty"},
		{name: "maybe holding a hidden one", layout: "123", edits: []edit{down(4), hiding(1)}, request: unregister, checks: "refuse:empty"},
		{name: "not listed", racks: "abc", layout: "123", request: unregister, checks: "refuse:unknown-broker"},
		{name: "not listed but known stopped", racks: "abc", layout: "123", request: unregister.Take(OfferForce), steps: "unregister 4"},
		{name: "twice", racks: "abc", layout: "123", history: History{Unregistered: ids{4}}, request: unregister},
		{name: "ZooKeeper", layout: "123", edits: []edit{down(4), zooKeeper}, request: unregister, checks: "note:unregister"},

		{name: "recommission", layout: "123", history: leaving, request: back, steps: "uncordon 4"},
		{name: "while it is down", layout: "123", edits: []edit{down(4)}, history: leaving, request: back, checks: "warn:broker-down", steps: "uncordon 4"},
		{name: "of an active broker", layout: "123", request: back},
		{name: "of one that died cordoned", layout: "123", edits: []edit{standing(4, cluster.Cordoned), down(4)}, history: leaving, request: back, checks: "refuse:broker-down"},
		{name: "under its job", layout: "234", history: History{Leaving: ids{4}, Unfinished: &UnfinishedJob{ID: "j", Draining: ids{4}}}, request: back, checks: "refuse:one-job"},
		{name: "on Redpanda", layout: "234", edits: []edit{redpanda, standing(4, cluster.Draining)}, request: back, steps: "undrain 4"},
		{name: "after Redpanda removed it", racks: "abc", layout: "123", edits: []edit{redpanda}, history: leaving, request: back, checks: "refuse:removed"},
	})
}

func TestPreviewCountsBytesTimeAndShares(t *testing.T) {
	s := testCluster("abca", topic("t", 1, "234 324 123"))
	plan := mustPrepare(t, s, History{}, paced(remove(4), 64<<20))
	v := plan.Preview
	if v.Partitions != 2 || v.Copies != 2 || v.Bytes != cluster.Known[int64](2*gib) || v.LeastBytes != v.Bytes {
		t.Errorf("preview %+v", v)
	}
	if v.Time != cluster.Known(32*time.Second) { // two brokers send, and one takes it all
		t.Errorf("time %v", v.Time)
	}
	want := Share{Replicas: 3, Leaders: 1, Bytes: cluster.Known[int64](3 * gib), Disk: cluster.Known(0.03)}
	if v.Brokers[0].After != want || v.Brokers[3].Before.Replicas != 2 || v.Brokers[3].After.Replicas != 0 {
		t.Errorf("brokers %+v", v.Brokers)
	}
	if left := strings.Join(plan.Afterwards, "\n"); !strings.Contains(left, "Stop broker 4") || !strings.Contains(left, "ballast unregister 4") || !strings.Contains(left, "Never reuse") {
		t.Errorf("afterwards: %s", left)
	}

	s.Topics[0].Partitions[0].Size = cluster.Maybe[int64]{}
	if v := mustPrepare(t, s, History{}, remove(4)).Preview; v.Bytes.Known || v.Time.Known || v.Brokers[0].After.Disk.Known {
		t.Errorf("an unknown size gave known figures: %+v", v)
	}
}

func TestReplanLeavesOpenMovesAndSkipsWhatIsBlocked(t *testing.T) {
	s := edited(testCluster("abca", topic("t", 1, "2314/234 234 4/ 432/42")), moving(0, "1", "4"), moving(3, "3", "2"))
	plan, err := Replan(s, History{Leaving: ids{4}, Unfinished: &UnfinishedJob{ID: "own"}}, remove(4))
	if err != nil || plan.Refused() || len(plan.Blocked) != 1 || stepsInWords(plan) != "cordon 4; t:1 234>231; empty 4" {
		t.Errorf("%v: %s", err, asJSON(t, plan))
	}
}
