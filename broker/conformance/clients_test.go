package conformance

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ballast/cluster/clustertest"
)

// forClients starts the embedded cluster. The clients are needed only where
// Apache Kafka is, and there a missing one fails the test.
func forClients(t *testing.T) *kit {
	clustertest.RequireReal(t)
	return &kit{t, clustertest.Embedded(t, clustertest.Options{})}
}

func (k *kit) run(cmd *exec.Cmd, input string) string {
	k.t.Helper()
	cmd.Stdin = strings.NewReader(input)
	output, err := clustertest.Output(cmd)
	k.check(err)
	return output
}

func (k *kit) matches(output string, patterns ...string) {
	k.t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(output) {
			k.t.Errorf("no %q in:\n%s", pattern, output)
		}
	}
}

func sortedWords(text string) []string { return slices.Sorted(strings.FieldsSeq(text)) }

func TestKcat(t *testing.T) {
	k := forClients(t)
	topic := k.c.Topic(t, [][]int32{{1, 2, 3}, {4, 5, 3}})
	kcat := func(input, args string) string {
		return k.run(clustertest.Command(t, "kcat", strings.Fields("-b "+k.c.BootstrapFlag()+" "+args)...), input)
	}
	k.matches(kcat("", "-L"), "5 brokers", "partition 1, leader 4, replicas: 4,5,3, isrs: ")

	var written []string
	for i, codec := range []string{"gzip", "lz4", "none", "snappy", "zstd"} {
		written = append(written, strings.Repeat(codec, 1000))
		kcat(written[i], fmt.Sprintf("-P -t %s -p %d -z %s -X enable.idempotence=true", topic, i%2, codec))
	}
	k.is("lz4 and snappy were not turned off", k.size(4, topic) < 1000, true)
	k.is("consumed", sortedWords(kcat("", "-C -e -t "+topic)), written)

	inGroup := "-G readers -e -X auto.offset.reset=earliest " + topic
	k.is("consumed in a group", sortedWords(kcat("", inGroup)), written)
	kcat("more", "-P -t "+topic)
	k.is("consumed after the group's commit", sortedWords(kcat("", inGroup)), "[more]")
}

func TestJavaTools(t *testing.T) {
	k := forClients(t)
	tool := func(tool clustertest.JavaTool, input, args string) string {
		return k.run(clustertest.ToolCommand(t, tool, k.c.BootstrapFlag(), strings.Fields(args)...), input)
	}
	const topic = "orders"
	tool(clustertest.TopicsTool, "", "--create --topic orders --replica-assignment 1:2:3 --config min.insync.replicas=2")
	k.matches(tool(clustertest.TopicsTool, "", "--list"), "(?m)^orders$")
	k.matches(tool(clustertest.TopicsTool, "", "--describe --topic orders"), `min.insync.replicas=2`, `Leader: 1\s+Replicas: 1,2,3\s+Isr: 1,2,3`)

	tool(clustertest.ProducerTool, "a\nb\nc\n", "--topic orders")
	k.is("consumed", sortedWords(tool(clustertest.ConsumerTool, "", "--topic orders --group readers --from-beginning --max-messages 2")), "[a b]")
	k.matches(tool(clustertest.GroupsTool, "", "--describe --group readers"), `readers\s+orders\s+0\s+2\s+3\s+1\s`)
	k.matches(tool(clustertest.LogDirsTool, "", "--describe --topic-list orders"), fmt.Sprintf(`"partition":"orders-0","size":%d\b`, k.size(1, topic)))

	plan := filepath.Join(t.TempDir(), "plan.json")
	k.check(os.WriteFile(plan, []byte(`{"version":1,"partitions":[{"topic":"orders","partition":0,"replicas":[4,1,2]}]}`), 0o600))
	tool(clustertest.ReassignTool, "", "--execute --throttle 1000000 --reassignment-json-file "+plan)
	k.matches(tool(clustertest.ConfigsTool, "", "--describe --entity-type brokers --entity-name 4"), followerRate+"=1000000")
	k.settles(topic, "leader 1 replicas [4 1 2] isr [1 2 4]")
	k.matches(tool(clustertest.ReassignTool, "", "--verify --reassignment-json-file "+plan), "is completed")
	k.c.WaitLeftovers(t, nil)

	k.matches(tool(clustertest.ElectTool, "", "--election-type preferred --all-topic-partitions"), "Successfully completed.*orders-0")
	k.settles(topic, "leader 4 replicas [4 1 2] isr [1 2 4]")
}
