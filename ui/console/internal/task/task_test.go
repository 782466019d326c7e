package task

import (
	"slices"
	"testing"
)

func TestLaneRunsOneAtATimeAndSkipsWhatIsOvertaken(t *testing.T) {
	var lane Lane
	var shown []int
	work := func(n int) func() func() { return func() func() { return func() { shown = append(shown, n) } } }
	first := lane.Run(Heavy, work(1))
	if lane.Run(Heavy, work(2)) != nil || lane.Run(Heavy, work(3)) != nil || len(shown) > 0 {
		t.Fatal("heavy work ran beside other work, or on the key path")
	}
	first().(Done)()().(Done)()
	overtaken := lane.Run(Heavy, work(4))
	lane.Run(1, work(5))
	overtaken().(Done)()
	if want := []int{1, 3, 5}; !slices.Equal(shown, want) {
		t.Errorf("shown %v, want %v", shown, want)
	}
}
