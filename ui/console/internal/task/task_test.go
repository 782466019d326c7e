package task

import (
	"slices"
	"testing"
)

func TestLatestRunsOneAtATimeAndSkipsWhatIsOvertaken(t *testing.T) {
	var latest Latest
	var shown []int
	work := func(n int) func() func() { return func() func() { return func() { shown = append(shown, n) } } }
	first := latest.Run(Heavy, work(1))
	if latest.Run(Heavy, work(2)) != nil || latest.Run(Heavy, work(3)) != nil || len(shown) > 0 {
		t.Fatal("heavy work ran beside other work, or on the key path")
	}
	first().(Done)()().(Done)()
	overtaken := latest.Run(Heavy, work(4))
	latest.Run(1, work(5))
	overtaken().(Done)()
	if want := []int{1, 3, 5}; !slices.Equal(shown, want) {
		t.Errorf("shown %v, want %v", shown, want)
	}
}
