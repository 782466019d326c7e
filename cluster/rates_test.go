package cluster

import (
	"slices"
	"strconv"
	"testing"
	"time"
)

// logAt is the leading log of a partition at one reading.
type logAt struct {
	leader           BrokerID
	size, start, end int64
}

func (l logAt) snapshot(second int) *Snapshot {
	s := one(Known(1), Partition{
		Leader: l.leader, Replicas: ids{1, 2}, ISR: ids{1, 2},
		Offsets: Known(OffsetRange{l.start, l.end}), Logs: []Log{{Broker: l.leader, Size: Known(l.size)}},
	})
	s.TakenAt = time.Unix(int64(1000+second), 0)
	return s
}

// metered gives a meter a reading every second, and returns the write rate after the last.
func metered(m *RateMeter, readings ...logAt) Maybe[int64] {
	var s *Snapshot
	for second, l := range readings {
		s = l.snapshot(second)
		m.Observe(s)
	}
	m.Fill(s)
	return s.Topics[0].Partitions[0].WriteRate
}

func TestTheWriteRateOutlastsWhatSpoilsALogsGrowth(t *testing.T) {
	// Ten offsets of 100 bytes are written each second.
	for name, readings := range map[string][]logAt{
		"nothing deleted":             {{1, 5000, 0, 50}, {1, 6000, 0, 60}, {1, 7000, 0, 70}},
		"a segment expires":           {{1, 5000, 0, 50}, {1, 6000, 0, 60}, {1, 2000, 50, 70}},
		"retention holds the size":    {{1, 5000, 0, 50}, {1, 5000, 10, 60}, {1, 5000, 20, 70}},
		"retention takes half":        {{1, 5000, 0, 50}, {1, 5500, 5, 60}, {1, 6000, 10, 70}},
		"retention takes everything":  {{1, 0, 50, 50}, {1, 1000, 50, 60}, {1, 0, 70, 70}},
		"compaction shrinks it":       {{1, 5000, 0, 9000}, {1, 6000, 0, 9010}, {1, 3000, 0, 9020}},
		"compaction goes unseen":      {{1, 5000, 0, 9000}, {1, 6000, 0, 9010}, {1, 6100, 0, 9020}, {1, 7100, 0, 9030}},
		"a larger replica leads":      {{1, 5000, 0, 50}, {1, 6000, 0, 60}, {2, 90000, 0, 70}},
		"truncation":                  {{1, 9000, 0, 90}, {2, 5000, 0, 50}, {2, 6000, 0, 60}},
		"a deletion tears a reading":  {{1, 5000, 0, 50}, {1, 5000, 59, 60}, {1, 100, 20, 70}},
		"a burst straddles a reading": {{1, 5000, 0, 50}, {1, 6500, 0, 51}, {1, 7000, 0, 70}},
		"offsets are read early":      {{1, 5000, 0, 50}, {1, 7000, 0, 50}, {1, 7000, 0, 70}},
	} {
		if got := metered(&RateMeter{}, readings...); got != Known[int64](1000) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestARateThatWasNotMeasuredIsUnknown(t *testing.T) {
	for name, readings := range map[string][]logAt{
		"one reading":              {{1, 5000, 0, 50}},
		"no leader":                {{1, 5000, 0, 50}, {1, 6000, 0, 60}, {NoBroker, 6000, 0, 60}},
		"created again":            {{1, 5000, 0, 50}, {1, 6000, 0, 60}, {1, 100, 0, 1}},
		"no record was ever there": {{1, 0, 50, 50}, {1, 0, 60, 60}},
	} {
		if got := metered(&RateMeter{}, readings...); got.Known {
			t.Errorf("%s: got %v", name, got)
		}
	}
	var m RateMeter
	metered(&m, logAt{1, 5000, 0, 50}, logAt{1, 6000, 0, 60})
	other := logAt{1, 7000, 0, 70}.snapshot(2)
	other.Topics[0].UID = "another"
	if m.Fill(other); other.Rated() {
		t.Error("a topic took the rate of an earlier one of its name")
	}
}

func TestASlowReadingCountsOnlyAtTheEndOfALongInterval(t *testing.T) {
	// Ten offsets of 100 bytes are written each second. A slow reading has sizes that are 0.9 s younger than its offsets.
	for name, test := range map[string]struct {
		slow []int
		last int
		want int64
	}{
		"the last":            {[]int{3}, 3, 1000},
		"one in between":      {[]int{2}, 3, 1000},
		"all":                 {[]int{0, 1, 2, 3, 4, 5, 6}, 6, 1000},
		"nothing else to use": {[]int{1}, 1, 1900},
		"a better one comes":  {[]int{1}, 2, 1000},
		"a long interval":     {[]int{1, 2, 3, 4, 5}, 5, 1180},
	} {
		var m RateMeter
		var s *Snapshot
		for second := range test.last + 1 {
			l, blur := logAt{1, int64(5000 + 1000*second), 0, int64(50 + 10*second)}, time.Millisecond
			if slices.Contains(test.slow, second) {
				l.size, blur = l.size+900, 900*time.Millisecond
			}
			s = l.snapshot(second)
			s.Broker(1).RateBlur = blur
			m.Observe(s)
		}
		if m.Fill(s); s.Topics[0].Partitions[0].WriteRate != Known(test.want) {
			t.Errorf("%s: got %v", name, s.Topics[0].Partitions[0].WriteRate)
		}
	}
}

func TestRatesFollowTheWindow(t *testing.T) {
	readings := []logAt{{1, 0, 0, 0}}
	for range 10 {
		readings = append(readings, logAt{1, 10_000, 0, 100})
	}
	if got := metered(&RateMeter{Window: 10 * time.Second}, readings...); got != Known[int64](1000) {
		t.Errorf("a burst within the window gives %v", got)
	}
	m := RateMeter{Window: 5 * time.Second}
	if got := metered(&m, readings...); got != Known[int64](0) || m.Measured() != m.Window {
		t.Errorf("a burst before the window gives %v over %v", got, m.Measured())
	}
	if kept := len(m.topics[readings[0].snapshot(0).Topics[0].Name].logs[0].intervals); kept != 5 {
		t.Errorf("%d intervals are kept", kept)
	}
}

func TestReadRatesComeFromCommits(t *testing.T) {
	// Over ten seconds the log goes from offset 1,000 to 1,100, at 1,000 bytes a second.
	type commits struct {
		state         string
		before, after int64
	}
	for name, test := range map[string]struct {
		groups []commits
		want   int64
	}{
		"no group":                       {nil, 0},
		"commits that jump":              {[]commits{{"Stable", 951, 1100}, {"Stable", 1000, 1051}}, 2000},
		"falling behind":                 {[]commits{{"Stable", 500, 525}}, 250},
		"catching up":                    {[]commits{{"Stable", 100, 600}}, 5000},
		"stuck":                          {[]commits{{"Stable", 440, 440}}, 0},
		"between commits a minute apart": {[]commits{{"Stable", 500, 500}}, 1000},
		"a commit after a minute":        {[]commits{{"Stable", 450, 1050}}, 1000},
		"a commit after half a minute":   {[]commits{{"Stable", 750, 1050}}, 1000},
		"stopped":                        {[]commits{{"Empty", 1000, 1000}}, 0},
		"rewound":                        {[]commits{{"Empty", 1000, 0}}, 0},
		"reset to the end":               {[]commits{{"Empty", 0, 1100}}, 1000},
		"picking its partitions by hand": {[]commits{{"Empty", 990, 1080}}, 1000},
		"a first commit":                 {[]commits{{"Stable", NoOffset, 1100}}, 0},
	} {
		var m RateMeter
		before, after := logAt{1, 100_000, 0, 1000}.snapshot(0), logAt{1, 110_000, 0, 1100}.snapshot(10)
		for _, s := range []*Snapshot{before, after} {
			s.GroupsAt = s.TakenAt
			for i, g := range test.groups {
				offset := GroupOffset{Committed: g.before, End: s.Topics[0].Partitions[0].Offsets.Value.End}
				if s == after {
					offset.Committed = g.after
				}
				topics := []GroupTopic{{s.Topics[0].Name, []GroupOffset{offset}}}
				s.Groups = append(s.Groups, Group{Name: string(rune('a' + i)), State: g.state, ReadAt: s.TakenAt, Topics: topics})
			}
			m.Observe(s)
		}
		if m.Fill(after); after.Topics[0].Partitions[0].ReadRate != Known(test.want) {
			t.Errorf("%s: got %v", name, after.Topics[0].Partitions[0].ReadRate)
		}
		after.Gaps, after.Topics[0].Partitions[0].ReadRate = []Gap{{Detail: Groups}}, Maybe[int64]{}
		m.Observe(after)
		if m.Fill(after); after.Topics[0].Partitions[0].ReadRate.Known {
			t.Errorf("%s: the rate is known although some groups are not", name)
		}
	}
}

// BenchmarkRateMeter times one reading of 200,000 busy partitions.
func BenchmarkRateMeter(b *testing.B) {
	s := logAt{1, 0, 0, 0}.snapshot(0)
	first := s.Topics[0].Partitions[0]
	s.Topics = make([]Topic, 10_000)
	for i := range s.Topics {
		s.Topics[i].Name = strconv.Itoa(i)
		for first.ID = 0; first.ID < 20; first.ID++ {
			s.Topics[i].Partitions = append(s.Topics[i].Partitions, first)
		}
	}
	var m RateMeter
	b.ReportAllocs()
	for b.Loop() {
		s.TakenAt, first.Logs[0].Size.Value = s.TakenAt.Add(30*time.Second), first.Logs[0].Size.Value+1000
		for _, p := range s.Partitions() {
			p.Offsets.Value.End += 10
		}
		m.Observe(s)
		m.Fill(s)
	}
}
