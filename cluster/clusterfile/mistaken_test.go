package clusterfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFileOfAnotherKindIsNamed(t *testing.T) {
	asSnapshot := func(text string) error { _, err := ReadSnapshot(strings.NewReader(text)); return err }
	asReassignment := func(text string) error { _, err := ReadReassignment(strings.NewReader(text)); return err }
	const described = "Topic: pay\tTopicId: x\tPartitionCount: 1\tReplicationFactor: 1\n\tTopic: pay\tPartition: 0\tLeader: 1\n"
	for _, c := range []struct {
		read       func(string) error
		text, want string
	}{
		{asReassignment, `{"topics":[{"topic":"pay"}],"version":1}`, "a list of topics to move"},
		{asReassignment, string(fixture(t, "snapshot-v1-minimal.json")), "give it with --from"},
		{asReassignment, `{"outcome":"planned","checks":[]}`, "-o reassignment"},
		{asReassignment, described, "kafka-topics --describe"},
		{asSnapshot, described, "kafka-topics --describe, not a snapshot: save one with"},
		{asSnapshot, "Topic:pay\tPartitionCount:1\tReplicationFactor:1\n", "kafka-topics --describe"},
		{asSnapshot, "Metadata for all topics (from broker 1: k:9092/1):\n 1 brokers:\n", "kcat -L"},
		{asSnapshot, `{"version":1,"brokers":[{"broker":1,"logDirs":[]}]}`, "kafka-log-dirs"},
		{asSnapshot, "# prod\nbootstrap.servers=k:9092\n", "give it with -F"},
	} {
		if err := c.read(c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %q", c.text, err, c.want)
		}
	}
}

type unreadable struct {
	fs.File
	t *testing.T
}

func (u unreadable) Read([]byte) (int, error) {
	u.t.Fatal("the file was read")
	return 0, nil
}

func TestALargeFileIsRefusedByItsSize(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "sparse.json"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := file.Truncate(maxBytes + 1); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadSnapshot(unreadable{file, t}); err == nil || !strings.Contains(err.Error(), "larger than the limit") {
		t.Errorf("got %v", err)
	}
}
