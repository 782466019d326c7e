package machine

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ballast/cluster"
)

func TestTheGovernorRaisesOnlyAThrottleThatHoldsTheCopyBack(t *testing.T) {
	for used, want := range map[int64]int64{0: 4 << 20, 4 << 20: 8 << 20} {
		var g governor
		g.decide(time.Unix(1, 0), 4<<20, vitals{used: used}, time.Second)
		if got, _ := g.decide(time.Unix(9, 0), 4<<20, vitals{used: used}, time.Second); got != want {
			t.Errorf("with %d in use the rate becomes %d", used, got)
		}
	}
}

func TestTheGovernorNeverGoesBelowTheWrites(t *testing.T) {
	var g governor
	rate := int64(64 << 20)
	for second := range int64(60) {
		rate, _ = g.decide(time.Unix(second, 0), rate, vitals{used: rate, writes: 4 << 20, trouble: "lag"}, time.Second)
	}
	if rate != 5<<20 {
		t.Errorf("lasting trouble leaves the rate at %d", rate)
	}
}

func TestWhatCountsAsStrain(t *testing.T) {
	// Broker 1 leads, and 100 offsets are written between two looks, which are two seconds apart.
	type look struct {
		pending int64
		took    time.Duration
		isr     []cluster.BrokerID
	}
	both, quick := []cluster.BrokerID{1, 2}, time.Millisecond
	well, lagging, slow := look{2, quick, both}, look{20, quick, both}, look{0, time.Second, both}
	const unanswered, unasked = -1, 0
	silent, shrunk := look{0, unanswered, both}, look{0, quick, both[:1]}
	const left = "broker 2 has left the ISR of t:0"
	for name, test := range map[string]struct {
		looks   []look
		copying cluster.BrokerID
		want    string
	}{
		"keeping up":           {[]look{well, well, well}, 1, ""},
		"a burst":              {[]look{well, lagging, lagging, lagging, well, lagging, lagging, lagging}, 1, ""},
		"a small lag for long": {[]look{well, lagging, lagging, lagging, lagging, lagging, lagging, lagging}, 2, "a follower of t:0 is 400ms behind"},
		"a large lag":          {[]look{well, {300, quick, both}}, 1, "a follower of t:0 is 6s behind"},
		"lag on other brokers": {[]look{well, {300, quick, both}}, 3, ""},
		"a shrink":             {[]look{well, {0, quick, both[:1]}}, 1, "broker 2 has left the ISR of t:0"},
		"one slow answer":      {[]look{well, slow, well, slow}, 1, ""},
		"slow answers":         {[]look{well, slow, slow, slow}, 1, "broker 1 takes 1s to answer"},

		"a shrink until it is mended":  {[]look{well, shrunk, shrunk, shrunk, well, well}, 1, strings.Repeat(left, 3)},
		"a shrink that never is":       {append([]look{well}, slices.Repeat([]look{shrunk}, 200)...), 1, strings.Repeat(left, 150)},
		"a shrink from before the job": {[]look{shrunk, shrunk, shrunk}, 1, ""},
		"a shrink on other brokers":    {[]look{well, shrunk, shrunk}, 3, ""},
		"a shrink without offsets":     {[]look{well, {0, unanswered, both[:1]}}, 1, left},
		"no answers":                   {[]look{well, slow, silent, silent}, 1, "broker 1 does not answer in time"},
		"no answers from the start":    {[]look{silent, silent, silent, well}, 1, "broker 1 does not answer in time"},
		"no answers from others":       {[]look{well, silent, silent, silent}, 2, ""},
		"no questions":                 {[]look{well, slow, slow, {0, unasked, both}, slow}, 1, ""},
		"a lag across a missed answer": {[]look{well, lagging, lagging, lagging, silent, lagging, lagging, lagging}, 2, "a follower of t:0 is 400ms behind"},
	} {
		for minISR := 1; minISR <= 2; minISR++ {
			g := strainGauge{lagLimit: 30 * time.Second}
			var troubles strings.Builder
			for i, l := range test.looks {
				end := int64(1000 + 100*i)
				p := cluster.Partition{Leader: 1, Replicas: both, ISR: l.isr}
				snap := &cluster.Snapshot{
					TakenAt: time.Unix(int64(2*i), 0), Brokers: []cluster.Broker{{ID: 1, Alive: true, OffsetsTook: max(0, l.took)}, {ID: 2, Alive: true}},
				}
				if l.took == unanswered {
					snap.Gaps = []cluster.Gap{{Detail: cluster.Offsets, Broker: 1}}
				} else {
					p.Offsets, p.HighWatermark = cluster.Known(cluster.OffsetRange{End: end}), cluster.Known(end-l.pending)
				}
				snap.Topics = []cluster.Topic{{Name: "t", MinISR: cluster.Known(minISR), Partitions: []cluster.Partition{p}}}
				troubles.WriteString(g.look(snap, map[cluster.BrokerID]bool{test.copying: true}).trouble)
			}
			if got := troubles.String(); got != test.want {
				t.Errorf("%s, with min ISR %d: %q", name, minISR, got)
			}
		}
	}
}

func TestALargeClusterIsWatchedThroughEachBrokersBusiestTopics(t *testing.T) {
	s := &cluster.Snapshot{}
	for i, name := range strings.Fields("a b c d e quiet") {
		p := cluster.Partition{Leader: 1, ISR: []cluster.BrokerID{1, 2}, WriteRate: cluster.Known(int64(10 + i))}
		if name == "quiet" {
			p.ISR, p.WriteRate = []cluster.BrokerID{1, 3}, cluster.Known[int64](1)
		}
		s.Topics = append(s.Topics, cluster.Topic{Name: name, Partitions: []cluster.Partition{p}})
	}
	if got := strings.Join(busiestTopics(s), " "); got != "c d e quiet" {
		t.Errorf("it watches %s", got)
	}
}
