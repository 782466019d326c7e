package clusterfile

import (
	"bytes"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ballast/cluster"
	"ballast/cluster/synthetic"
)

func reassignment(t testing.TB, assignments []cluster.Assignment) string {
	t.Helper()
	var out strings.Builder
	if err := WriteReassignment(&out, assignments); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestReassignmentIsPinned(t *testing.T) {
	want := []cluster.Assignment{
		{PartitionID: cluster.PartitionID{Topic: "orders", Partition: 1}, Replicas: ids{0, 2, 7}},
		{PartitionID: cluster.PartitionID{Topic: "audit.log", Partition: 0}, Replicas: ids{2}},
	}
	file := string(fixture(t, "reassignment-v1.json"))
	if got := reassignment(t, want); got != file {
		t.Errorf("wrote %s", got)
	}
	for _, text := range []string{
		file,
		strings.Replace(file, `"version":1,`, "", 1),
		strings.Replace(file, `[0,2,7]`, `[0,2,7],"log_dirs":["any","any","any"],"note":{}`, 1),
	} {
		got, err := ReadReassignment(strings.NewReader(text))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v %s", text, err, diff)
		}
	}
	if got := reassignment(t, nil); got != `{"version":1,"partitions":[]}`+"\n" {
		t.Errorf("an empty plan is %s", got)
	}
}

func TestReassignmentFaults(t *testing.T) {
	const sound = `{"topic":"t","partition":0,"replicas":[1]}`
	with := func(entries string) string { return "{\"version\":1,\"partitions\":[\n" + entries + "\n]}\n" }
	generated := "Current partition replica assignment\n" + with(sound) + "\nProposed partition reassignment configuration\n" + with(sound)
	for _, c := range [][2]string{
		{`{"version":1}`, "partitions is missing or null"},
		{`null`, "partitions is missing or null"},
		{`{"version":2,"partitions":[]}`, "has version 2"},
		{generated, `line 6, column 1: this is the output of kafka-reassign-partitions`},
		{with(sound) + with(sound), "line 4, column 1: more follows the end of the JSON document"},
		{with(sound + ","), "line 2, column 43: not valid JSON: this comma"},
		{with(sound + ",\n" + sound), "line 3, column 1: partitions[1] repeats t:0, which partitions[0] assigns already"},
		{with(`null`), "partitions[0].topic is missing or null"},
		{with(`{"topic":"t","replicas":[1]}`), "line 2, column 1: partitions[0].partition is missing or null"},
		{with(`{"topic":"t","Partition":3,"replicas":[1]}`), "partition is missing or null"},
		{with(`{"topic":"t","partition":null,"replicas":[1]}`), "line 2, column 14: partitions[0].partition is missing or null"},
		{with(`{"topic":"t","partition":1,"partition":2,"replicas":[1]}`), "line 2, column 28: partitions[0].partition is given twice"},
		{with(`{"topic":"t","partition":"1","replicas":[1]}`), "partition must be a whole number that fits in 32 bits, not a string"},
		{with(`{"topic":"t","partition":1.5,"replicas":[1]}`), "not 1.5"},
		{with(`{"topic":"t","partition":4294967296,"replicas":[1]}`), "not 4294967296"},
		{with(`{"topic":"t","partition":-1,"replicas":[1]}`), "partition is negative"},
		{with(`{"topic":"t\u001b[0m","partition":0,"replicas":[1]}`), `topic is not a topic name: "t\x1b[0m"`},
		{with(`{"topic":7,"partition":0,"replicas":[1]}`), "topic must be a string, not a number"},
		{with(`{"topic":"t","partition":0}`), "a file cannot cancel a move"},
		{with(`{"topic":"t","partition":0,"replicas":null}`), "a file cannot cancel a move"},
		{with(`{"topic":"t","partition":0,"replicas":[]}`), "replicas is empty"},
		{with(`{"topic":"t","partition":0,"replicas":"1,2"}`), "replicas must be a list, not a string"},
		{with(`{"topic":"t","partition":0,"replicas":[1,null]}`), "line 2, column 42: partitions[0].replicas[1] must be a broker id (a whole number from 0 to 2147483647), not null"},
		{with(`{"topic":"t","partition":0,"replicas":[-1]}`), "not -1"},
		{with(`{"topic":"t","partition":0,"replicas":[1,2,1]}`), "replicas[2] repeats broker 1"},
		{with(`{"topic":"t","partition":0,"replicas":[1,2],"log_dirs":["any"]}`), `log_dirs must have a path or "any" for each of the 2 replicas`},
		{with(`{"topic":"t","partition":0,"replicas":[1],"log_dirs":[null]}`), `log_dirs[0] must be the path of a log directory, or "any"`},
	} {
		if got, err := ReadReassignment(strings.NewReader(c[0])); got != nil || err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s\n got %v\nwant %s", c[0], err, c[1])
		}
	}
}

func FuzzReadReassignment(f *testing.F) {
	f.Add(fixture(f, "reassignment-v1.json"))
	f.Fuzz(func(t *testing.T, data []byte) {
		assignments, err := ReadReassignment(bytes.NewReader(data))
		if err != nil {
			return
		}
		again, err := ReadReassignment(strings.NewReader(reassignment(t, assignments)))
		if diff := cmp.Diff(assignments, again); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
	})
}

func BenchmarkReadReassignment(b *testing.B) {
	var assignments []cluster.Assignment
	for t, p := range synthetic.Large.Build(1).Partitions() {
		assignments = append(assignments, cluster.Assignment{PartitionID: t.IDOf(p), Replicas: p.Replicas})
	}
	text := reassignment(b, assignments)
	for b.Loop() {
		if _, err := ReadReassignment(strings.NewReader(text)); err != nil {
			b.Fatal(err)
		}
	}
}
