package clusterfile

import (
	"reflect"
	"testing"

	"ballast/cluster"
)

func TestASnapshotKeepsItsDisks(t *testing.T) {
	s := readSnapshot(t, fixture(t, "snapshot-v1-disks.json"))
	if log := s.Topics[0].Partitions[0].Log(1); log.Dir != "/a" || *log.Future != (cluster.Future{Dir: "/b", Size: 200}) {
		t.Errorf("the log is %+v", log)
	}
	if len(s.Strays) != 1 || s.Strays[0].Dir.String() != "1:/a" || s.Strays[0].Partition.String() != "deleted:3" {
		t.Errorf("the strays are %v", s.Strays)
	}
	if again := readSnapshot(t, written(t, s)); !reflect.DeepEqual(again, s) {
		t.Errorf("written and read again, it is\n%+v, not\n%+v", again, s)
	}
}
