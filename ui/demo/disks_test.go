package demo

import (
	"math"
	"slices"
	"testing"

	"ballast/cluster"
)

func TestATwinHasTheDisksOfItsOriginal(t *testing.T) {
	c := start(t, Options{})
	for _, fault := range []string{"fill 1:/data/b", "fail 2:/data/b"} {
		if err := c.Do(fault); err != nil {
			t.Fatal(err)
		}
	}
	for _, fault := range []string{"fail 2:/data/a", "fill 2:/data/b", "fill 1:/nowhere", "fail /data/a"} {
		if c.Do(fault) == nil {
			t.Errorf("%s was accepted", fault)
		}
	}
	original := look(t, c)
	original.Dir(cluster.DirID{Broker: 3, Path: "/data/a"}).Cordoned = true
	twin := look(t, start(t, Options{Twin: original, Memory: 64 << 20}))

	got, want := twin.Disks(), original.Disks()
	alike := func(a, b cluster.Disk) bool {
		return a.ID() == b.ID() && a.State() == b.State() && a.Replicas == b.Replicas && math.Abs(a.Share().Value-b.Share().Value) < 0.01
	}
	if !slices.EqualFunc(got, want, alike) || want[1].Share().Value < 0.9 {
		t.Errorf("the twin has\n%+v, and its original\n%+v", got, want)
	}
	if lost := twin.LostOn(2); len(lost) == 0 || !slices.Equal(lost, original.LostOn(2)) {
		t.Errorf("the twin has lost %v, and its original %v", lost, original.LostOn(2))
	}
}
