package profile

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"ballast/cluster/clustertest"
)

const (
	strimziLibrary = "io.strimzi:kafka-oauth-client:0.18.1"
	awsLibrary     = "software.amazon.msk:aws-msk-iam-auth:2.4.0"
)

// javaClient is Kafka's Java client, in a process that has the test's environment.
type javaClient struct {
	in  io.Writer
	out *bufio.Reader
	log string
}

// startJava returns nil unless the tests run on Apache Kafka, in a release that has every setting in them.
func startJava(t *testing.T, library string) *javaClient {
	if !strings.HasPrefix(os.Getenv(clustertest.Variable), "4.4") {
		return nil
	}
	program := clustertest.JavaProgram(t, "testdata/Connect.java", library)
	program.Env = append(os.Environ(), "JAVA_TOOL_OPTIONS="+os.Getenv(javaOptions))
	java := &javaClient{in: must(program.StdinPipe()), out: bufio.NewReader(must(program.StdoutPipe())), log: write(t, "")}
	log := must(os.Create(java.log))
	defer log.Close()
	program.Stderr = log
	must(0, program.Start())
	t.Cleanup(func() { _, _ = program.Process.Kill(), program.Wait() })
	return java
}

func (j *javaClient) ask(t *testing.T, line string) string {
	fmt.Fprintln(j.in, line)
	answer, err := j.out.ReadString('\n')
	if err != nil {
		t.Fatalf("Java ended: %s", must(os.ReadFile(j.log)))
	}
	return strings.TrimSpace(answer)
}
