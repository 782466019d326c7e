package browse

import (
	"strconv"
	"testing"
	"time"

	"ballast/cluster"
	"ballast/cluster/watch"
)

func TestChartsFollowTheClockAndShowWhereNothingWasPolled(t *testing.T) {
	view := &watch.View{Interval: 10 * time.Second}
	for _, poll := range [][2]int{{0, 1}, {20, 2}, {25, 5}, {100, 3}, {110, 0}} {
		view.Trend = append(view.Trend, watch.Sample{At: time.Unix(int64(poll[0]), 0), UnderReplicated: cluster.Known(poll[1]), ISRChanges: poll[1]})
	}
	for i, want := range []string{"115.......30", "107.......30"} {
		got := ""
		for _, column := range newTimeAxis(view).columns(trendLines[i], 12) {
			if column.Known {
				got += strconv.FormatInt(column.Value, 10)
			} else {
				got += "."
			}
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", trendLines[i].title, got, want)
		}
	}
	view.Earlier = []watch.Sample{{At: time.Unix(-3000, 0)}}
	if span := newTimeAxis(view).span; span != time.Hour {
		t.Errorf("the axis spans %v", span)
	}
}
