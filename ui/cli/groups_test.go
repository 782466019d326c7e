package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"ballast/cluster"
	"ballast/cluster/clustertest"
)

// recordBytes is the size of each record that Fill writes.
const recordBytes = 16 << 10

type listedGroup struct {
	Name, Type, State string
	Coordinator       int32
	Members           int
	Topics            []string
	Lag               *int64
	LagChange         *float64 `json:"lag_change_per_second"`
}

func TestGroupsAndWhoAStopWouldAffect(t *testing.T) {
	c := clustertest.Shared(t)
	topic := c.Topic(t, [][]int32{{1}, {2}})
	c.Fill(t, topic, 10*recordBytes)
	group, ballast := topic+"-readers", newOperator(t, c.BootstrapFlag())
	c.Commit(t, group, topic, 4, 9)

	ballast.await("groups", group)
	var groups []listedGroup
	ballast.decode(0, "groups --read-only", &groups)
	g := groups[slices.IndexFunc(groups, func(g listedGroup) bool { return g.Name == group })]
	if g.Type != "classic" || g.State != "Empty" || g.Members != 0 || !slices.Equal(g.Topics, []string{topic}) || *g.Lag != 7 || g.LagChange != nil {
		t.Errorf("%+v", g)
	}
	stdout, _ := ballast.run(0, "groups "+group)
	requireText(t, stdout, fmt.Sprint("broker ", g.Coordinator), topic+":1")
	_, stderr := ballast.run(2, "groups nobody")
	requireText(t, stderr, `there is no group "nobody"`)

	var outlook struct{ Impact cluster.Impact }
	ballast.decode(3, "whatif --stop 1", &outlook)
	if !slices.Contains(outlook.Impact.Readers, cluster.Reader{Group: group, Partitions: 1, Idle: true}) || !outlook.Impact.Complete {
		t.Errorf("%+v", outlook.Impact)
	}

	file := filepath.Join(t.TempDir(), "snapshot.json")
	stdout, _ = ballast.run(0, "snapshot")
	if err := os.WriteFile(file, []byte(stdout), 0o600); err != nil {
		t.Fatal(err)
	}
	stdout, _ = newOperator(t, "").run(3, "whatif --stop 1 --from "+file)
	requireText(t, stdout, "Who would be affected", group+" (no members)")

	c.Produce(t, topic)
	ballast.decode(0, "groups --sample 400ms "+group, &g)
	if g.LagChange == nil || *g.LagChange <= 0 {
		t.Errorf("the lag of a group that reads nothing does not rise: %+v", g)
	}
}

func TestTopicsByCleanupPolicyAndRetention(t *testing.T) {
	c := clustertest.Shared(t)
	short := c.Topic(t, [][]int32{{1}}, "retention.ms=3600000")
	compacted := c.Topic(t, [][]int32{{1}}, "cleanup.policy=compact", "retention.ms=3600000")
	both := c.Topic(t, [][]int32{{1}}, "cleanup.policy=delete,compact")
	ballast := newOperator(t, c.BootstrapFlag())
	for flags, want := range map[string][]string{
		"--cleanup-policy compact":                   {compacted, both},
		"--cleanup-policy compact,delete":            {both},
		"--max-retention 1h":                         {short}, // compaction alone ignores the time
		"--min-retention forever":                    {compacted},
		"--cleanup-policy delete --min-retention 2d": {both},
	} {
		var topics []struct{ Name string }
		ballast.decode(0, "topics "+flags, &topics)
		var got []string
		for _, topic := range topics {
			if slices.Contains([]string{short, compacted, both}, topic.Name) {
				got = append(got, topic.Name)
			}
		}
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Errorf("%s: %v, want %v", flags, got, want)
		}
	}
}
