package cluster

import (
	"testing"
	"time"
)

func dir(path string, total, free, logs int64) LogDir {
	return LogDir{Broker: 1, Path: path, Total: Known(total << 30), Free: Known(free << 30), Stored: Known(Storage{Bytes: logs << 30})}
}

func TestCapacityNeverCountsAFileSystemTwice(t *testing.T) {
	written := dir("/b", 250, 100, 60)
	written.Free.Value -= 5 << 20
	for name, c := range map[string]struct {
		dirs  []LogDir
		total int64
	}{
		"one file system":                    {[]LogDir{dir("/a", 250, 100, 70), dir("/b", 250, 100, 60)}, 250},
		"one file system under writes":       {[]LogDir{dir("/a", 250, 100, 70), written}, 250},
		"data sets of one pool":              {[]LogDir{dir("/a", 170, 100, 70), dir("/b", 160, 100, 60)}, 170},
		"unequal disks":                      {[]LogDir{dir("/a", 60, 50, 10), dir("/b", 600, 500, 100)}, 660},
		"equal disks, unequally full":        {[]LogDir{dir("/a", 250, 100, 0), dir("/b", 250, 200, 0)}, 500},
		"equal disks that one could not be":  {[]LogDir{dir("/a", 250, 100, 150), dir("/b", 250, 100, 150)}, 500},
		"empty disks, which cannot be told":  {[]LogDir{dir("/a", 250, 250, 0), dir("/b", 250, 250, 0)}, 250},
		"three that only two could be":       {[]LogDir{dir("/a", 250, 100, 70), dir("/b", 250, 100, 70), dir("/c", 250, 100, 150)}, 500},
		"a failed directory beside a second": {[]LogDir{{Broker: 1, Path: "/a", Offline: true}, dir("/b", 250, 100, 150)}, 250},
	} {
		if total, _ := Capacity(c.dirs); total != Known(c.total<<30) {
			t.Errorf("%s: got %d GiB, want %d", name, total.Value>>30, c.total)
		}
	}
}

func TestABrokerIsAsFullAsItsFullestDisk(t *testing.T) {
	on := func(path string, future *Future) []Log {
		return []Log{{Broker: 1, Size: Known[int64](19 << 30), Dir: path, Future: future}}
	}
	replicas := []BrokerID{1}
	s := &Snapshot{
		Brokers: []Broker{{ID: 1, Alive: true, DiskTotal: Known[int64](220 << 30), DiskFree: Known[int64](195 << 30)}},
		LogDirs: []LogDir{dir("/a", 20, 1, 19), dir("/b", 200, 194, 6)},
		Topics: []Topic{{Name: "t", Partitions: []Partition{
			{Leader: 1, Replicas: replicas, ISR: replicas, WriteRate: Known[int64](1 << 20), Logs: on("/a", &Future{"/b", 6 << 30})},
		}}},
	}
	if got := s.Brokers[0].DiskShare(s.Loads()[1]); got != Known(0.95) {
		t.Errorf("the broker's disk is at %v, want 0.95", got)
	}
	disks := s.Disks()
	if got := disks[0].FullIn(); got != Known(1024*time.Second) || disks[1].FullIn().Known {
		t.Errorf("they are full in %v and %v, want 1024s and unknown", got, disks[1].FullIn())
	}
	if disks[1].Arriving != 13<<30 {
		t.Errorf("%d GiB are still to arrive, want 13", disks[1].Arriving>>30)
	}
}
