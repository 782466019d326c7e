package clusterfile

import (
	"bytes"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"ballast/cluster"
	"ballast/cluster/synthetic"
)

type ids = []cluster.BrokerID

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func readSnapshot(t testing.TB, data []byte) *cluster.Snapshot {
	t.Helper()
	s, err := ReadSnapshot(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func written(t testing.TB, s *cluster.Snapshot) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := WriteSnapshot(&out, s); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// fullSnapshot is what testdata/snapshot-v1-full.json holds.
func fullSnapshot() *cluster.Snapshot {
	at := time.Date(2026, 1, 31, 8, 0, 0, 0, time.UTC)
	size := cluster.Known[int64]
	return &cluster.Snapshot{
		ClusterID: "full", Flavor: cluster.Redpanda, Version: "25.2", TakenAt: at, SizedAt: at.Add(-time.Second),
		Controller: cluster.Known[cluster.BrokerID](9), Voters: []cluster.Voter{{ID: 9, Alive: true}, {ID: 0}},
		DefaultMinISR: cluster.Known(2), RackAware: cluster.Known(true), ReportedUnderReplicated: cluster.Known(1),
		MovesUnknown: true, Rules: cluster.Rules{UncappedMinISR: true, KeptMustSync: true, ZooKeeper: true},
		Lacks: cluster.Lacks{cluster.Cordoning: "too old", cluster.EligibleList: "switched off"},
		Gaps: []cluster.Gap{
			{Detail: cluster.Everything, Broker: 1, Denied: true, Reason: "needs Describe"},
			{Detail: cluster.Sizes, Broker: cluster.NoBroker, Reason: "no answer"},
		},
		Brokers: []cluster.Broker{
			{ID: 0, DownSince: at.Add(-time.Hour), Membership: cluster.Unregistered},
			{
				ID: 1, Host: "b1.example", Port: 9092, Rack: "a", Alive: true, Membership: cluster.Draining,
				Cores: cluster.Known(8), Version: "25.2.1", DiskTotal: size(1 << 60), DiskFree: size(1<<60 - 1), OfflineDirs: 1,
				Stored: cluster.Known(cluster.Storage{Replicas: 3, Bytes: 4096, Unseen: 2}), LeaderRate: 10, FollowerRate: 20,
			},
			{ID: 2, Alive: true},
		},
		Topics: []cluster.Topic{{
			Name: "orders", UID: "u1", Internal: true, MinISR: cluster.Known(2), MinISRSource: cluster.FromTopic, Unclean: true,
			LeaderThrottled: "*", FollowerThrottled: "1:2",
			Settings: []cluster.Setting{{Name: "retention.ms", Value: "1000", Source: cluster.FromDefault}},
			Partitions: []cluster.Partition{
				{ID: 0, Leader: cluster.NoBroker, Replicas: ids{0}, Sync: cluster.SyncUnknown},
				{
					ID: 1, Leader: 1, Epoch: 7, Sync: cluster.SyncBehind, Replicas: ids{2, 0, 1}, ISR: ids{1}, ELR: ids{0},
					Move: &cluster.Move{Adding: ids{2}, Removing: ids{1}}, Size: size(1024), HighWatermark: size(40),
					Logs: []cluster.Log{{Broker: 1, Size: size(1024), End: size(42)}, {Broker: 2, Size: size(0)}},
				},
			},
		}},
	}
}

// A field that the model gains must reach the file too: this test fails until a fixture sets it.
func TestFullSnapshotSetsEveryField(t *testing.T) {
	set := map[string]bool{}
	var walk func(path string, v reflect.Value)
	walk = func(path string, v reflect.Value) {
		set[path] = set[path] || !v.IsZero()
		switch {
		case v.Kind() == reflect.Pointer && !v.IsNil():
			walk(path, v.Elem())
		case v.Kind() == reflect.Slice:
			for i := range v.Len() {
				walk(path, v.Index(i))
			}
		case v.Kind() == reflect.Struct:
			for field, value := range v.Fields() {
				if field.IsExported() {
					walk(path+"."+field.Name, value)
				}
			}
		}
	}
	walk("Snapshot", reflect.ValueOf(fullSnapshot()))
	for _, name := range []string{"minimal", "hurt", "disks", "groups"} {
		walk("Snapshot", reflect.ValueOf(readSnapshot(t, fixture(t, "snapshot-v1-"+name+".json"))))
	}
	// A file holds the rates, and not the readings that they were measured from, nor a rehearsed change.
	readings := regexp.MustCompile(`\.(Partitions\.Offsets|OffsetsAt|OffsetsTook|RateBlur|RatesOver|Expiry)\b`)
	for path, isSet := range set {
		if !isSet && !readings.MatchString(path) {
			t.Errorf("no fixture sets %s", path)
		}
	}
}

func TestVersion1IsPinned(t *testing.T) {
	file := jsontext.Value(fixture(t, "snapshot-v1-full.json"))
	if diff := cmp.Diff(fullSnapshot(), readSnapshot(t, file)); diff != "" {
		t.Error(diff)
	}
	if err := file.Compact(); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(file)+"\n", string(written(t, fullSnapshot()))); diff != "" {
		t.Error(diff)
	}
}

func TestAHurtClusterIsWrittenAsItWasRead(t *testing.T) {
	file := jsontext.Value(fixture(t, "snapshot-v1-hurt.json"))
	if err := file.Compact(); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(file)+"\n", string(written(t, readSnapshot(t, file)))); diff != "" {
		t.Error(diff)
	}
}

func TestMinimalSnapshotIsOfAWorkingCluster(t *testing.T) {
	s := readSnapshot(t, fixture(t, "snapshot-v1-minimal.json"))
	if health := s.Health(); health.Healthy != cluster.Known(true) || health.Partitions.Moving != cluster.Known(0) {
		t.Errorf("health is %+v", health)
	}
	if b := s.Brokers[1]; b.ID != 2 || b.Rack != "" || b.DiskTotal.Known {
		t.Errorf("the second broker is %+v", b)
	}
	if p := s.Topic("orders").Partitions; p[0].Size != cluster.Known[int64](1024) || p[1].Size.Known {
		t.Errorf("partitions are %+v", p)
	}
	if !s.Topic("__consumer_offsets").Internal || s.Topic("orders").Internal {
		t.Error("only the offsets topic is internal")
	}
}

func TestRoundTrip(t *testing.T) {
	for name, s := range map[string]*cluster.Snapshot{
		"synthetic":          synthetic.Shape{Brokers: synthetic.Brokers(0, 4, "a", ""), Partitions: 40, RFs: []int{1, 3}}.Build(1),
		"minimal":            readSnapshot(t, fixture(t, "snapshot-v1-minimal.json")),
		"unknown controller": {},
		"no controller":      {Controller: cluster.Known(cluster.NoBroker)},
		"controller 0":       {Controller: cluster.Known[cluster.BrokerID](0)},
	} {
		if diff := cmp.Diff(s, readSnapshot(t, written(t, s))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func withPartition(partition string) string {
	return `{"version":1,"brokers":[{"id":1,"alive":true}],"topics":[{"name":"t","partitions":[` + "\n" + partition + "]}]}"
}

func TestUnlistedBrokersAreDead(t *testing.T) {
	s := readSnapshot(t, []byte(withPartition(`{"id":0,"leader":1,"replicas":[7,1,0],"isr":[1]}`)))
	if diff := cmp.Diff([]cluster.Broker{{ID: 0}, {ID: 1, Alive: true}, {ID: 7}}, s.Brokers); diff != "" {
		t.Error(diff)
	}
}

func TestEscapesAreStripped(t *testing.T) {
	clean := string(fixture(t, "snapshot-v1-full.json"))
	dirty := clean
	for _, text := range []string{"full", "25.2", "too old", "cordon", "no answer", "b1.example", "a", "25.2.1", "orders", "u1", "topic", "*", "1:2", "retention.ms", "1000", "default"} {
		dirty = strings.ReplaceAll(dirty, `"`+text+`"`, `"\u001b[31m`+text+`\u0007"`)
	}
	if diff := cmp.Diff(fullSnapshot(), readSnapshot(t, []byte(dirty))); diff != "" || dirty == clean {
		t.Error(diff)
	}
}

func TestSnapshotFaults(t *testing.T) {
	const sound = `{"id":0,"leader":1,"replicas":[1],"isr":[1]}`
	for file, want := range map[string]string{
		" \n":                                "the file is empty",
		`[]`:                                 "line 1, column 1: the document must be an object, not a list",
		`{"version":2}`:                      "has version 2, and this ballast reads version 1: upgrade ballast",
		`{"brokers":"new form","version":2}`: "has version 2",
		`{"version":0}`:                      "version must be 1",
		`{"brokers":[],"topics":[]}`:         "version is missing",
		`{"version":1}`:                      "brokers is missing or null: is this the output of `ballast snapshot`?",
		`{"version":1,"brokers":[]}`:         "topics is missing",
		`{"version":1,"taken_at":"today"}`:   "taken_at must be a time such as",
		`{"version":1,"brokers":[{"id":1,`:   "the file is cut short, in brokers[0]",

		`{"version":1,"topics":[],"brokers":[],"flavor":"x"}`:                          "flavor must be",
		`{"version":1,"topics":[],"brokers":[{"alive":true}]}`:                         "column 37: brokers[0].id is missing",
		`{"version":1,"topics":[],"brokers":[{"id":1}]}`:                               "brokers[0].alive is missing",
		`{"version":1,"topics":[],"brokers":[{"id":1,"alive":"yes"}]}`:                 "brokers[0].alive must be true or false, not a string",
		`{"version":1,"topics":[],"brokers":[{"id":1,"alive":true,"membership":"x"}]}`: "brokers[0].membership must be",
		`{"version":1,"brokers":[],"topics":[{"name":"\u0007","partitions":[]}]}`:      "topics[0].name is missing or empty",

		withPartition(sound + ",\n" + sound):                                          "line 3, column 2: topics[0].partitions[1].id repeats 0, which partitions[0] has already",
		withPartition(`null`):                                                         "line 2, column 1: topics[0].partitions[0].id is missing",
		withPartition(`{"id":0,"replicas":[0],"isr":[0]}`):                            "leader must be a broker id, or -1 for none",
		withPartition(`{"id":0,"leader":1,"replicas":[1]}`):                           "isr is missing",
		withPartition(`{"id":0,"leader":1,"replicas":[1,1],"isr":[1]}`):               "line 2, column 34: topics[0].partitions[0].replicas[1] repeats broker 1",
		withPartition(`{"id":0,"leader":2,"replicas":[1],"isr":[1]}`):                 "leader is broker 2, which is not among the replicas",
		withPartition(`{"id":0,"leader":1,"replicas":[1],"isr":[1,3]}`):               "isr[1] is broker 3, which is not among the replicas",
		withPartition(`{"id":0,"leader":1,"replicas":[1],"isr":[1],"size_bytes":-1}`): "size_bytes is negative",
	} {
		if _, err := ReadSnapshot(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", file, err, want)
		}
	}
}

func FuzzReadSnapshot(f *testing.F) {
	f.Add(fixture(f, "snapshot-v1-full.json"))
	f.Add(fixture(f, "snapshot-v1-minimal.json"))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := ReadSnapshot(bytes.NewReader(data))
		if err != nil {
			if err.Error() != cluster.Plain(err.Error()) {
				t.Fatalf("the error is not plain text: %q", err)
			}
			return
		}
		s.Health()
		if diff := cmp.Diff(s, readSnapshot(t, written(t, s))); diff != "" {
			t.Fatal(diff)
		}
	})
}

func BenchmarkReadSnapshot(b *testing.B) {
	data := written(b, synthetic.Large.Build(1))
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		readSnapshot(b, data)
	}
}

func BenchmarkWriteSnapshot(b *testing.B) {
	s := synthetic.Large.Build(1)
	for b.Loop() {
		written(b, s)
	}
}
