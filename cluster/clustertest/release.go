package clustertest

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
)

const defaultVersion = "4.4.0"

// release is a version of Apache Kafka whose jars are on disk.
type release struct {
	version   string
	zooKeeper bool
	libs      string
}

var releaseName = regexp.MustCompile(`^(\d+\.\d+\.\d+)(-zk)?$`)

// pickedRelease fetches the jars of the version that Variable names, unless
// they are cached.
func pickedRelease() (release, error) {
	name := cmp.Or(os.Getenv(Variable), defaultVersion)
	match := releaseName.FindStringSubmatch(name)
	if match == nil {
		return release{}, fmt.Errorf("%s=%s is not a version such as %s or 3.9.2-zk", Variable, name, defaultVersion)
	}
	r := release{version: match[1], zooKeeper: match[2] != ""}
	if r.zooKeeper && !r.before("4") {
		return release{}, fmt.Errorf("%s=%s: Kafka 4 and later run without ZooKeeper", Variable, name)
	}
	if !r.zooKeeper && r.before("3.3") {
		return release{}, fmt.Errorf("%s=%s: Kafka before 3.3 needs ZooKeeper: write %[2]s-zk", Variable, name)
	}
	if _, err := exec.LookPath("java"); err != nil {
		return release{}, fmt.Errorf("running Kafka needs Java 17 or later: %w", err)
	}
	if errNoCache != nil {
		return release{}, errNoCache
	}
	home := filepath.Join(cacheDir, "ballast", "kafka", r.version)
	r.libs = filepath.Join(home, "libs")
	return r, r.fetch(home)
}

// The cache is found before any test can point HOME elsewhere.
var cacheDir, errNoCache = os.UserCacheDir()

// before compares with a version such as 4 or 3.9.
func (r release) before(version string) bool {
	numbers := func(version string) (parts []int) {
		for part := range strings.SplitSeq(version, ".") {
			number, _ := strconv.Atoi(part)
			parts = append(parts, number)
		}
		return parts
	}
	return slices.Compare(numbers(r.version), numbers(version)) < 0
}

// fetch holds a lock because go test runs several packages at once. The jars
// get their final name only when all have arrived.
func (r release) fetch(home string) error {
	if err := os.MkdirAll(home, 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(home, "lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if _, err := os.Stat(r.libs); err == nil {
		return nil
	}
	if err := os.WriteFile(filepath.Join(home, "pom.xml"), []byte(r.pom()), 0o644); err != nil {
		return err
	}
	maven := exec.Command("mvn", "--batch-mode", "--quiet", "dependency:copy-dependencies", "-DoutputDirectory=partial")
	maven.Dir = home
	if output, err := maven.CombinedOutput(); err != nil {
		return fmt.Errorf("fetch Kafka %s with Maven: %w\n%s", r.version, err, output)
	}
	partial := filepath.Join(home, "partial")
	if err := os.WriteFile(filepath.Join(partial, "log4j.properties"), []byte(log4jWarnings), 0o644); err != nil {
		return err
	}
	return os.Rename(partial, r.libs)
}

// log4jWarnings configures Kafka 3.9. The jars of other releases bring no logger, so they are given slf4j-simple.
const log4jWarnings = `log4j.rootLogger=WARN, stderr
log4j.appender.stderr=org.apache.log4j.ConsoleAppender
log4j.appender.stderr.target=System.err
log4j.appender.stderr.layout=org.apache.log4j.TTCCLayout
`

func (r release) pom() string {
	dependency := func(group, artifact, version string) string {
		return fmt.Sprintf("<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>\n",
			group, artifact, version)
	}
	dependencies := dependency("org.apache.kafka", "kafka_2.13", r.version) +
		dependency("org.apache.kafka", "kafka-tools", r.version)
	if r.before("3.9") || !r.before("4") {
		dependencies += dependency("org.slf4j", "slf4j-simple", "1.7.36")
	}
	return `<project>
<modelVersion>4.0.0</modelVersion>
<groupId>ballast</groupId><artifactId>test-kafka</artifactId><version>1</version><packaging>pom</packaging>
<dependencies>
` + dependencies + "</dependencies>\n</project>\n"
}

// java returns the command line that runs a class, tuned for a quick start
// and little memory rather than for throughput.
func (r release) java(class string, args ...string) []string {
	return append([]string{
		"java", "-Xmx640m", "-Xms32m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-cp", filepath.Join(r.libs, "*") + string(os.PathListSeparator) + r.libs,
		class,
	}, args...)
}
