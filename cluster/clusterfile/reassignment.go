package clusterfile

import (
	"fmt"
	"io"
	"slices"
	"strconv"

	"ballast/cluster"
	"ballast/cluster/internal/idlist"
)

type reassignmentFile struct {
	Version    optional[int]     `json:"version"`
	Partitions []assignmentEntry `json:"partitions"`
}

type assignmentEntry struct {
	Topic     optional[string] `json:"topic"`
	Partition optional[int32]  `json:"partition"`
	Replicas  []brokerID       `json:"replicas"`
	LogDirs   []string         `json:"log_dirs,omitempty"`
}

// WriteReassignment writes the JSON that Kafka's kafka-reassign-partitions executes.
func WriteReassignment(w io.Writer, assignments []cluster.Assignment) error {
	file := reassignmentFile{Version: given(formatVersion), Partitions: make([]assignmentEntry, len(assignments))}
	for i, a := range assignments {
		file.Partitions[i] = assignmentEntry{Topic: given(a.Topic), Partition: given(a.Partition), Replicas: idlist.Convert[brokerID](a.Replicas), LogDirs: a.LogDirs}
	}
	return write(w, &file)
}

// ReadReassignment reads Kafka's reassignment JSON, in the order of the file. Every assignment that it returns names a
// different partition, and has at least one replica and no replica twice.
func ReadReassignment(r io.Reader) ([]cluster.Assignment, error) {
	text, err := readText(r)
	if err != nil {
		return nil, err
	}
	var file reassignmentFile
	if err := decode(text, &file, &file.Version); err != nil {
		return nil, notReassignment(text, err)
	}
	assignments, fault := file.assignments()
	if fault != nil {
		return nil, notReassignment(text, fault.in(text))
	}
	return assignments, nil
}

func (f *reassignmentFile) assignments() ([]cluster.Assignment, *fault) {
	if f.Partitions == nil {
		return nil, faultAt("partitions", `is missing or null: a reassignment is {"version":1,"partitions":[...]}`)
	}
	assignments := make([]cluster.Assignment, len(f.Partitions))
	first := make(map[cluster.PartitionID]int, len(f.Partitions))
	for i := range f.Partitions {
		entry := &f.Partitions[i]
		if fault := entry.check(); fault != nil {
			return nil, fault.within("partitions", i)
		}
		id := cluster.PartitionID{Topic: entry.Topic.Value, Partition: entry.Partition.Value}
		if earlier, twice := first[id]; twice {
			return nil, faultAt("", fmt.Sprintf("repeats %s, which partitions[%d] assigns already", id, earlier)).within("partitions", i)
		}
		first[id] = i
		assignments[i] = cluster.Assignment{PartitionID: id, Replicas: idlist.Convert[cluster.BrokerID](entry.Replicas)}
		if slices.ContainsFunc(entry.LogDirs, func(dir string) bool { return dir != cluster.AnyDir }) {
			assignments[i].LogDirs = entry.LogDirs
		}
	}
	return assignments, nil
}

func (e *assignmentEntry) check() *fault {
	switch {
	case !e.Topic.Known:
		return missing("topic")
	case e.Topic.Value == "" || e.Topic.Value != cluster.Plain(e.Topic.Value):
		return faultAt("topic", "is not a topic name: "+strconv.Quote(e.Topic.Value))
	case !e.Partition.Known:
		return missing("partition")
	case e.Partition.Value < 0:
		return faultAt("partition", "is negative")
	case e.Replicas == nil:
		return faultAt("replicas", "is missing or null: list the brokers; a file cannot cancel a move")
	case len(e.Replicas) == 0:
		return faultAt("replicas", "is empty: list at least one broker")
	case e.LogDirs != nil && len(e.LogDirs) != len(e.Replicas):
		return faultAt("log_dirs", fmt.Sprintf(`must have a path or "any" for each of the %d replicas, or be left out`, len(e.Replicas)))
	}
	for i, dir := range e.LogDirs {
		if dir == "" || dir != cluster.Plain(dir) {
			return faultAt("", `must be the path of a log directory, or "any"`).within("log_dirs", i)
		}
	}
	return repeats("replicas", e.Replicas)
}
