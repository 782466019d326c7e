package console

import (
	"strings"
	"testing"
	"time"

	"ballast/cluster"
)

// busy is the healthy cluster with rates. The partition orders:7 is by far the hottest.
func busy() *standIn {
	s := sample()
	s.RatesOver = 30 * time.Second
	for t, p := range s.Partitions() {
		written := map[string]int64{"clickstream": 900 << 10, "orders": 200 << 10, "payments": 30 << 10}[t.Name] * int64(10+p.ID) / 15
		if t.IDOf(p) == (cluster.PartitionID{Topic: "orders", Partition: 7}) {
			written = 6 * mib
		}
		p.WriteRate, p.ReadRate = cluster.Known(written), cluster.Known(2*written)
	}
	return &standIn{reading: readingOf(s)}
}

func TestTrafficListsTheHottestFirstAndFiltersByRate(t *testing.T) {
	r := newRig(t, busy(), Options{}).keys(":traffic enter")
	if text := r.text(); !strings.Contains(text, "› orders:7") || !strings.Contains(text, "broker 5 sends") {
		t.Errorf("the hottest are not named:\n%s", text)
	}
	if text := r.keys("/written>2MiB/s enter").text(); !strings.Contains(text, "1 of 30 partitions") {
		t.Errorf("the filter leaves:\n%s", text)
	}
}
