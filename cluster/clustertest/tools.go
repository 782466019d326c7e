package clustertest

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

// JavaTool is one of Kafka's command-line tools, by its class.
type JavaTool string

// Kafka's tools.
const (
	TopicsTool   JavaTool = "org.apache.kafka.tools.TopicCommand"
	ReassignTool JavaTool = "org.apache.kafka.tools.reassign.ReassignPartitionsCommand"
	ElectTool    JavaTool = "org.apache.kafka.tools.LeaderElectionCommand"
	ConfigsTool  JavaTool = "org.apache.kafka.tools.ConfigCommand"
	LogDirsTool  JavaTool = "org.apache.kafka.tools.LogDirsCommand"
	GroupsTool   JavaTool = "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand"
	ProducerTool JavaTool = "org.apache.kafka.tools.ConsoleProducer"
	ConsumerTool JavaTool = "org.apache.kafka.tools.consumer.ConsoleConsumer"
)

// earlierClasses has the tools' names before they moved, and the first tested release in which they had.
var earlierClasses = map[JavaTool]struct{ class, until string }{
	TopicsTool:   {"kafka.admin.TopicCommand", "3.9"},
	ReassignTool: {"kafka.admin.ReassignPartitionsCommand", "3.9"},
	ElectTool:    {"kafka.admin.LeaderElectionCommand", "3.9"},
	ConfigsTool:  {"kafka.admin.ConfigCommand", "4"},
	LogDirsTool:  {"kafka.admin.LogDirsCommand", "3.9"},
	GroupsTool:   {"kafka.admin.ConsumerGroupCommand", "3.9"},
	ProducerTool: {"kafka.tools.ConsoleProducer", "4"},
	ConsumerTool: {"kafka.tools.ConsoleConsumer", "3.9"},
}

// Tool runs one of Kafka's own tools against any cluster and returns its
// standard output. It fails the test if the tool does, or Java is missing.
func Tool(t testing.TB, tool JavaTool, bootstrap string, args ...string) string {
	t.Helper()
	output, err := Output(ToolCommand(t, tool, bootstrap, args...))
	must(t, fmt.Sprint(tool, args), err)
	return output
}

// ToolCommand is Tool for callers that supply input, measure the process or
// expect it to fail. The process is killed when the test ends, or after some minutes.
func ToolCommand(t testing.TB, tool JavaTool, bootstrap string, args ...string) *exec.Cmd {
	t.Helper()
	picked, err := pickedRelease()
	must(t, "find Kafka's tools", err)
	if earlier, moved := earlierClasses[tool]; moved && picked.before(earlier.until) {
		tool = JavaTool(earlier.class)
	}
	command := picked.java(string(tool), append([]string{"--bootstrap-server", bootstrap}, args...)...)
	return Command(t, command[0], command[1:]...)
}

// Command prepares a program that is killed when the test ends, or after some minutes.
func Command(t testing.TB, program string, args ...string) *exec.Cmd {
	ctx, cancel := bounded()
	t.Cleanup(cancel)
	return exec.CommandContext(ctx, program, args...)
}

// Output runs a command and returns its standard output. An error quotes all
// that it printed.
func Output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%w\n%s%s", err, &stdout, &stderr)
	}
	return stdout.String(), nil
}
