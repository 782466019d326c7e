package actions

import (
	"slices"
	"strings"
	"testing"

	"ballast/actions/placement"
	"ballast/cluster"
)

var wholeTopic = Selection{Topics: []string{"t"}}

func onePartition(n int32) Selection { return Selection{Partitions: []cluster.PartitionID{part(n)}} }

func TestRelocate(t *testing.T) {
	to := func(sel Selection, brokers string) Request {
		return Request{Kind: Relocate, Select: sel, To: digits(brokers)}
	}
	off := func(sel Selection, brokers string) Request {
		return Request{Kind: Relocate, Select: sel, Brokers: digits(brokers)}
	}
	runScenarios(t, []scenario{
		{name: "one partition gets the list as given", layout: "123 123", request: to(onePartition(1), "432"), steps: "t:1 123>432; elect t:1"},
		{name: "the same brokers in another order", layout: "123", request: to(onePartition(0), "213"), steps: "t:0 123>213; elect t:0"},
		{name: "a topic keeps what is there", layout: "12 23 34", request: to(wholeTopic, "23"), steps: "t:0 12>32; t:2 34>32; elect t:0"},
		{name: "nothing to do", layout: "12 21", request: to(wholeTopic, "123"), checks: "note:nothing-to-do"},
		{name: "off a broker, into the free rack", layout: "123 123", request: off(onePartition(0), "1"), steps: "t:0 123>423; elect t:0"},
		{name: "the RF stays", layout: "123", request: to(onePartition(0), "4"), checks: "refuse:enough-brokers"},
		{name: "nowhere to go", layout: "123", request: off(wholeTopic, "14"), checks: "refuse:enough-brokers"},
		{name: "to a dead broker", layout: "12", edits: []edit{down(4)}, request: to(wholeTopic, "134"), checks: "refuse:target"},
		{name: "to a leaving broker", layout: "12", history: History{Leaving: ids{4}}, request: to(onePartition(0), "14"), checks: "refuse:target"},
		{name: "to a full disk", layout: "12", edits: []edit{diskFree(4, 10)}, request: to(onePartition(0), "14"), checks: "refuse:disk-room"},
		{name: "off a dead broker", layout: "123", edits: []edit{down(1)}, request: off(wholeTopic, "1"), steps: "t:0 123>423; elect t:0"},
		{name: "a write outage", layout: "1", minISR: 2, request: to(wholeTopic, "2"), checks: "refuse:write-outage"},
		{name: "unknown names", layout: "12", request: to(onePartition(7), "19"), checks: "refuse:unknown-partition refuse:unknown-broker"},
		{name: "Redpanda", layout: "123", edits: []edit{redpanda}, request: to(onePartition(0), "124"), checks: "note:balancer", steps: "t:0 123>124"},
	})
}

func growTo(count int) Request {
	return Request{Kind: AddPartitions, Select: wholeTopic, PartitionCount: count}
}

func TestAddPartitionsIsRefused(t *testing.T) {
	runScenarios(t, []scenario{
		{name: "fewer", layout: "12 23", request: growTo(1), checks: "refuse:partition-count"},
		{name: "as many", layout: "12 23", request: growTo(2), checks: "note:nothing-to-do"},
		{name: "too many", layout: "12", request: growTo(2_000_000_000), checks: "refuse:partition-count"},
		{name: "internal", layout: "12", edits: []edit{func(s *cluster.Snapshot) { s.Topic("t").Internal = true }}, request: growTo(2), checks: "refuse:internal-topic"},
		{name: "moving", layout: "312/12", edits: []edit{moving(0, "3", "2")}, request: growTo(2), checks: "refuse:already-moving"},
		{name: "mixed RF", layout: "12 123", request: growTo(3), checks: "refuse:mixed-rf"},
		{name: "too few brokers", layout: "123", edits: []edit{down(3, 4)}, request: growTo(2), checks: "refuse:enough-brokers"},
		{name: "full disks", layout: "123", edits: []edit{diskFree(3, 5), diskFree(4, 5)}, request: growTo(2), checks: "refuse:disk-room"},
	})
}

func TestNewPartitionsFollowThePlacementRules(t *testing.T) {
	s := edited(testCluster("abcabcab", topic("t", 1, "123 231 312")), diskFree(8, 5), func(s *cluster.Snapshot) {
		s.Topic("t").Retention.Policy = "compact"
	})
	history := History{Leaving: ids{7}}
	plan := mustPrepare(t, s, history, growTo(6))
	if plan.Refused() || !hasCheck(plan, Warn, "key-mapping") || !hasCheck(plan, Warn, "compaction") || plan.TypeToConfirm != "t" {
		t.Fatalf("%+v", plan.Checks)
	}
	added := plan.Steps.AddPartitions[0]
	for _, replicas := range added.Replicas {
		if !sameSet(replicas, ids{4, 5, 6}) || placement.NewSpread(s, placement.Rules{}).Crowded(replicas) {
			t.Errorf("a new partition is on %v", replicas)
		}
	}
	for _, b := range plan.Preview.Brokers[:6] {
		if b.After.Leaders != 1 || b.After.Replicas != 3 {
			t.Errorf("%+v", b)
		}
	}

	s.Topics = append(s.Topics, topic("u", 1, "456 456 456 456 456 456"))
	if again, changes, _ := Reconfirm(s, history, plan); len(changes) > 0 || !slices.EqualFunc(again.Steps.AddPartitions[0].Replicas, added.Replicas, slices.Equal) {
		t.Errorf("the confirmed brokers were not kept: %v", changes)
	}
	if _, changes, _ := Reconfirm(edited(s, down(4)), history, plan); len(changes) == 0 {
		t.Error("a partition would still go to a broker that has stopped")
	}
}

func retaining(t *testing.T, name, value string) Request {
	t.Helper()
	change, err := ParseRetention(name, value)
	if err != nil {
		t.Fatal(err)
	}
	return Request{Kind: Configure, Settings: OnTopics([]string{"t"}, change)}
}

// kept gives topic t a week's retention. In each partition a quarter of the offsets is older than the new time.
func kept(policy string) edit {
	return func(s *cluster.Snapshot) {
		t := s.Topic("t")
		t.Retention = cluster.Retention{Policy: policy, Millis: cluster.Known[int64](7 * 86_400_000), Bytes: cluster.Known(cluster.Unlimited)}
		t.Settings = []cluster.Setting{
			{Name: cluster.RetentionTimeKey, Value: "604800000", Source: cluster.FromTopic}, {Name: "segment.bytes", Value: "67108864"},
		}
		s.Expiry = &cluster.Expiry{Logs: map[cluster.PartitionID]cluster.AgedLog{}}
		for i := range t.Partitions {
			s.Expiry.Logs[part(int32(i))] = cluster.AgedLog{Start: 100, Kept: 200, End: 500}
		}
	}
}

func TestShorterRetentionIsDataLoss(t *testing.T) {
	const keepFor, keepAtMost = cluster.RetentionTimeKey, cluster.RetentionBytesKey
	week, inherits := []edit{kept("delete")}, func(millis int64) []edit {
		return []edit{kept("delete"), func(s *cluster.Snapshot) { s.Expiry.Inherited.Millis = cluster.Known(millis) }}
	}
	tiered := func(s *cluster.Snapshot) {
		s.Topic("t").Settings = append(s.Topic("t").Settings, cluster.Setting{Name: "remote.storage.enable", Value: "true"})
	}
	undo := Request{Kind: Rollback, Undo: &Undo{Job: "j", Settings: retaining(t, keepFor, "1d").Settings}}
	all := []scenario{
		{name: "shorter", edits: week, request: retaining(t, keepFor, "6h"), checks: "refuse:data-loss note:retention"},
		{name: "accepted", edits: week, request: retaining(t, keepFor, "6h").Accepting(DataLoss), checks: "warn:data-loss", steps: "set 21600000"},
		{name: "a first size limit", edits: week, request: retaining(t, keepAtMost, "1TB"), checks: "refuse:data-loss"},
		{name: "longer", edits: week, request: retaining(t, keepFor, "8d"), checks: "note:retention", steps: "set 691200000"},
		{name: "for ever", edits: week, request: retaining(t, keepFor, "Forever"), steps: "set -1"},
		{name: "the same", edits: week, request: retaining(t, keepFor, "7d"), checks: "note:nothing-to-do"},
		{name: "inheriting less", edits: inherits(1000), request: retaining(t, keepFor, "inherit"), checks: "refuse:data-loss"},
		{name: "inheriting more", edits: inherits(-1), request: retaining(t, keepFor, "inherit"), steps: "delete"},
		{name: "inheriting what is unknown", edits: week, request: retaining(t, keepFor, "inherit"), checks: "refuse:data-loss"},
		{name: "from what is unknown", request: retaining(t, keepFor, "30d"), checks: "refuse:data-loss warn:retention"},
		{name: "compacted", edits: []edit{kept("compact")}, request: retaining(t, keepFor, "1h"), checks: "warn:cleanup-policy", steps: "set 3600000"},
		{name: "compacted and deleted", edits: []edit{kept("compact,delete")}, request: retaining(t, keepFor, "1h"), checks: "refuse:data-loss"},
		{name: "tiered", edits: []edit{kept("delete"), tiered}, request: retaining(t, keepFor, "1h"), checks: "refuse:data-loss warn:tiered-storage warn:retention"},
		{name: "by a rollback", edits: week, request: undo, checks: "refuse:data-loss"},
	}
	for i := range all {
		all[i].layout = "12"
	}
	runScenarios(t, all)
}

func TestRetentionPreview(t *testing.T) {
	s := edited(testCluster("abc", topic("t", 1, "12 23")), kept("delete"))
	reading := func(name string, committed int64) cluster.Group {
		return cluster.Group{Name: name, Topics: []cluster.GroupTopic{{Name: "t", Offsets: []cluster.GroupOffset{{Committed: committed}}}}}
	}
	s.Groups = []cluster.Group{reading("ahead", 200), reading("behind", 199)}
	plan := mustPrepare(t, s, History{}, retaining(t, cluster.RetentionTimeKey, "6h"))
	if v := plan.Preview; v.Deleted != cluster.Known[int64](gib/2) || v.Freed != cluster.Known[int64](gib) || v.Brokers[1].After.Bytes != cluster.Known[int64](3*gib/2) {
		t.Errorf("%+v", v)
	}
	if text := asJSON(t, plan.Checks); !strings.Contains(text, "so 256 MiB of that may stay") || !strings.Contains(text, `"behind"`) || strings.Contains(text, `"ahead"`) {
		t.Error(text)
	}
	plan = mustPrepare(t, s, History{}, retaining(t, cluster.RetentionBytesKey, "256MiB"))
	if got := plan.Preview.Deleted; got != cluster.Known[int64](3*gib/2) {
		t.Errorf("by size: %v", got)
	}
	plan = mustPrepare(t, edited(s, disksOf(2, [2]int64{4, 2}, [2]int64{100, 99})), History{}, retaining(t, cluster.RetentionTimeKey, "6h"))
	if got := plan.Preview.Brokers[1].After.Disk; got != cluster.Known(1.5/4) {
		t.Errorf("the fuller of two disks ends at %v", got)
	}
}

func TestRetentionsThatAreRefused(t *testing.T) {
	for _, text := range []string{"", "0", "0s", "7", "-2", "1w", "0.0001s", "1,5d", "999999999d"} {
		if _, err := ParseRetention(cluster.RetentionTimeKey, text); err == nil {
			t.Errorf("%q is taken for a time", text)
		}
	}
	for _, text := range []string{"", "0", "6h", "-5GB", "1,5GB"} {
		if _, err := ParseRetention(cluster.RetentionBytesKey, text); err == nil {
			t.Errorf("%q is taken for a size", text)
		}
	}
}
