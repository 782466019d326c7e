package actions

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ballast/cluster"
)

// sevenBrokers hold 1,805,378,242,048 bytes in 3,018 partitions, the widest of RF 5.
func sevenBrokers() *cluster.Snapshot {
	s := testCluster("AABBCCD", topic("wide", 2, "13572"), topic("t", 1, strings.Repeat("1 2 3 4 5 6 7 ", 431)))
	for _, p := range s.Partitions() {
		p.Size = cluster.Known[int64](0)
	}
	s.Topic("t").Partitions[0].Size = cluster.Known[int64](1_805_378_242_048)
	for i := range s.Brokers {
		s.Brokers[i].DiskTotal, s.Brokers[i].Cores = cluster.Known[int64](1.5e12), cluster.Known(8)
	}
	return s
}

var workedExample = Sizing{Retention: cluster.Known(6 * time.Hour), WriteRate: cluster.Known[int64](200e6), Cost: cluster.Known(271.0)}

func TestAssessWorkedExample(t *testing.T) {
	a := Assess(sevenBrokers(), History{}, workedExample)
	if a.MinBrokers != 5 || a.Binding != "durability" || !a.Complete || a.Saving != cluster.Known(542.0) {
		t.Errorf("%s", asJSON(t, a))
	}
	for i, needs := range []int{4, 5, 5, 1} {
		if c := a.Concerns[i]; c.Needs != cluster.Known(needs) || c.Verdict != Pass {
			t.Errorf("%+v, want %d", c, needs)
		}
	}
	for i, newBytes := range []int64{79.2e9, 950.4e9, 3801.6e9, 11404.8e9} {
		if row := a.Retentions[i]; row.NewBytes.Value != newBytes || row.BytesPerBroker.Value != newBytes+361_075_648_410 {
			t.Errorf("%+v, want %d new bytes", row, newBytes)
		}
	}
	if !slices.Equal(a.Remove, ids{4, 6}) { // the lightest of racks that keep a broker
		t.Errorf("remove %v", a.Remove)
	}

	four := workedExample
	four.Target = 4
	a = Assess(sevenBrokers(), History{}, four)
	if a.Fits || len(a.Remove) > 0 || a.Concerns[2].Verdict != Warn || a.Retentions[1].BytesPerBroker.Value/1e10 != 163 {
		t.Errorf("%s", asJSON(t, a))
	}
}

func TestAssessNamesTheFlagForWhatIsUnknown(t *testing.T) {
	s := testCluster("aaaaa", topic("t", 1, "12 34"))
	a := Assess(edited(s, down(5)), History{Leaving: ids{4}}, Sizing{})
	disk, partitions := a.Concerns[2], a.Concerns[3]
	if a.Complete || a.Brokers != 3 || a.MinBrokers != 3 || disk.Needs.Known || disk.Flag != "--throughput, --retention" || partitions.Needs.Known || partitions.Flag != "--cores" {
		t.Errorf("%s", asJSON(t, a))
	}
	if a := Assess(s, History{}, Sizing{Disk: cluster.Known[int64](gib), MaxPartitions: 1}); a.MinBrokers != 4 || a.Binding != "disk" || a.Concerns[3].Verdict != Warn {
		t.Errorf("today's bytes alone should need four brokers: %s", asJSON(t, a))
	}
}
