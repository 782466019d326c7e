package clustertest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// JavaProgram prepares a program of one source file, with Kafka's jars and the Maven artifacts, each given as
// group:artifact:version, on its class path. It is killed when the test ends, or after some minutes.
func JavaProgram(t testing.TB, source string, artifacts ...string) *exec.Cmd {
	t.Helper()
	picked, err := pickedRelease()
	must(t, "find Kafka's jars", err)
	var dependencies strings.Builder
	for _, artifact := range artifacts {
		parts := strings.Split(artifact, ":")
		fmt.Fprintf(&dependencies, "<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>", parts[0], parts[1], parts[2])
	}
	maven := Command(t, "mvn", "--batch-mode", "--quiet", "dependency:build-classpath", "-Dmdep.outputFile=classpath")
	maven.Dir = t.TempDir()
	must(t, "write a pom", os.WriteFile(filepath.Join(maven.Dir, "pom.xml"), []byte("<project><modelVersion>4.0.0</modelVersion><groupId>ballast</groupId>"+
		"<artifactId>test-program</artifactId><version>1</version><dependencies>"+dependencies.String()+"</dependencies></project>"), 0o600))
	_, err = Output(maven)
	must(t, fmt.Sprint("fetch ", artifacts), err)
	jars, err := os.ReadFile(filepath.Join(maven.Dir, "classpath"))
	must(t, "read the class path", err)

	command := picked.java(source)
	command[len(command)-2] += string(os.PathListSeparator) + string(jars) // the class path precedes the program
	return Command(t, command[0], command[1:]...)
}
