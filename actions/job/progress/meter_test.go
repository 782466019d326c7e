package progress

import (
	"testing"
	"time"

	"ballast/cluster"
)

// copying is a snapshot, at a second, of one partition that is being copied from broker 1 to broker 2.
func copying(second int, leader, follower cluster.Log) *cluster.Snapshot {
	leader.Broker, follower.Broker = 1, 2
	return &cluster.Snapshot{
		TakenAt: time.Unix(int64(second), 0),
		Brokers: []cluster.Broker{{ID: 1, Alive: true}, {ID: 2, Alive: true}},
		Topics: []cluster.Topic{{Name: "t", Partitions: []cluster.Partition{{
			Leader: 1, Replicas: []cluster.BrokerID{1, 2}, ISR: []cluster.BrokerID{1}, Move: &cluster.Move{Adding: []cluster.BrokerID{2}},
			Size: leader.Size, Logs: []cluster.Log{leader, follower},
		}}}},
	}
}

func logOf(size, end int) cluster.Log {
	return cluster.Log{Size: cluster.Known(int64(size)), End: cluster.Known(int64(end))}
}

func TestTimeLeft(t *testing.T) {
	for name, c := range map[string]struct {
		at   func(s int) (leader, follower cluster.Log)
		want time.Duration // after ten seconds; zero for none
	}{
		"at rest":                   {func(s int) (_, _ cluster.Log) { return logOf(1000, 1000), logOf(10*s, 10*s) }, 90 * time.Second},
		"writes slow the gain":      {func(s int) (_, _ cluster.Log) { return logOf(1000+5*s, 1000+5*s), logOf(10*s, 10*s) }, 190 * time.Second},
		"writes match the copy":     {func(s int) (_, _ cluster.Log) { return logOf(1000+10*s, 1000+10*s), logOf(10*s, 10*s) }, 0},
		"retention hides the loss":  {func(s int) (_, _ cluster.Log) { return logOf(1000, 1000+20*s), logOf(10*s, 10*s) }, 0},
		"retention is not a copy":   {func(s int) (_, _ cluster.Log) { return logOf(1000-10*s, 1000), logOf(50, 50) }, 0},
		"it stopped some time back": {func(s int) (_, _ cluster.Log) { return logOf(1000, 1000), logOf(10*min(s, 4), 10*min(s, 4)) }, 0},
		"sizes are denied":          {func(int) (_, _ cluster.Log) { return cluster.Log{}, cluster.Log{} }, 0},
	} {
		var meter Meter
		var report Report
		for second := range 11 {
			leader, follower := c.at(second)
			report = meter.Observe(copying(second, leader, follower))
		}
		for what, left := range map[string]cluster.Maybe[time.Duration]{"move": report.Moves[0].Left, "total": report.Left} {
			if left.Known != (c.want > 0) || left.Value.Round(time.Second) != c.want {
				t.Errorf("%s: the %s has %+v left, want %v", name, what, left, c.want)
			}
		}
	}
}

func TestMovesOutlastTheController(t *testing.T) {
	var meter Meter
	meter.Observe(copying(0, logOf(100, 100), logOf(0, 0)))
	meter.Observe(copying(1, logOf(100, 100), logOf(10, 10)))
	report := meter.Observe(&cluster.Snapshot{MovesUnknown: true, Controller: cluster.Known(cluster.NoBroker)})
	if len(report.Moves) != 1 || report.Moves[0].Left.Known || report.Stalls[0].Cause != NoController {
		t.Errorf("%+v", report)
	}
}

func TestTargetThatReturnsGetsTimeToGain(t *testing.T) {
	var meter Meter
	for second := range 60 {
		s := copying(second, logOf(100, 100), logOf(10, 10))
		s.Brokers[1].Alive = second >= 30
		want := Cause("")
		if second < 30 {
			want = TargetDown
		} else if second >= 49 {
			want = NotGaining
		}
		if got := meter.Observe(s).Moves[0].Stalled; got != want {
			t.Fatalf("at second %d the stall is %q, want %q", second, got, want)
		}
	}
}
