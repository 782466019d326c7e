package clustertest

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Variable names the environment variable that picks the back end.
const Variable = "BALLAST_TEST_KAFKA"

// Options describes a cluster. The zero value is five brokers in three racks.
type Options struct {
	// Brokers is how many brokers there are. Their ids start at 1.
	Brokers int
	// Racks are dealt to the brokers in turn; a, b and c by default.
	Racks []string
	// Controllers is the size of the KRaft quorum: 1 by default, 3 for MoveController.
	Controllers int
	// Combined makes the first brokers those controllers, in place of nodes of their own.
	Combined bool
	// Settings are static configs for every node.
	Settings map[string]string
	// Listeners are opened by each broker beside its plaintext one. Apache Kafka only.
	Listeners []Listener
	// BrokerSettings are static configs that controllers do not get. Apache Kafka only.
	BrokerSettings map[string]string
	// NodeSettings are static configs of single brokers. The embedded cluster takes only min.insync.replicas.
	NodeSettings map[int32]map[string]string
	// NoELR turns eligible leader replicas off, as they are before Kafka 4.1. Only then can brokers differ in min ISR.
	NoELR bool
	// LogDirs is how many log directories each broker has: 1 by default.
	LogDirs int
	// DirSizes gives each broker log directories of these sizes instead. See Cluster.RequireDirSizes.
	DirSizes []int64
}

// Listener is an extra endpoint on every broker.
type Listener struct {
	Name     string // such as SCRAM
	Protocol string // PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL
}

func (o Options) withDefaults() Options {
	o.Brokers = cmp.Or(o.Brokers, 5)
	o.Controllers = cmp.Or(o.Controllers, 1)
	o.LogDirs = cmp.Or(len(o.DirSizes), o.LogDirs, 1)
	if len(o.Racks) == 0 {
		o.Racks = []string{"a", "b", "c"}
	}
	// Both back ends get these, so that they behave alike and nothing moves unasked.
	settings := map[string]string{
		"default.replication.factor":       fmt.Sprint(min(3, o.Brokers)),
		"min.insync.replicas":              "1",
		"replica.lag.time.max.ms":          "5000",
		"auto.create.topics.enable":        "false",
		"auto.leader.rebalance.enable":     "false",
		"group.initial.rebalance.delay.ms": "0",
		"offsets.topic.num.partitions":     "3",
		"offsets.topic.replication.factor": fmt.Sprint(min(3, o.Brokers)),
		"replica.selector.class":           "org.apache.kafka.common.replica.RackAwareReplicaSelector",
		"log.retention.check.interval.ms":  "1000",
	}
	maps.Copy(settings, o.Settings)
	o.Settings = settings
	return o
}

func (o Options) rack(id int32) string { return o.Racks[int(id-1)%len(o.Racks)] }

// backend runs the nodes. Its calls need not wait for the cluster to notice.
type backend interface {
	addr(id int32) string
	start(id int32) error
	stop(id int32) error
	kill(id int32) error
	// moveController replaces the controller, which is now the given node.
	moveController(current int32) error
	stopController() error
	startController() error
	logDirs(id int32) []string
	failDir(id int32, path string) error
	close()
}

// Cluster is a running cluster. Its methods fail the test instead of returning errors.
type Cluster struct {
	options Options
	nodes   backend
	// owner is the test with which a dedicated cluster ends.
	owner testing.TB
	// direct has one seed for each broker, in id order.
	direct *kgo.Client

	mu      sync.Mutex
	stopped map[int32]bool
}

var shared struct {
	get     func() (*Cluster, error)
	running *Cluster
}

// Main runs a package's tests and exits. The cluster that Shared hands out is
// started on first use, with the given options if any, and ended here.
func Main(m *testing.M, options ...Options) {
	code := 0
	Run(func() { code = m.Run() }, options...)
	os.Exit(code)
}

// Run is Main for a TestMain with more to do: Shared works while tests runs.
func Run(tests func(), options ...Options) {
	var chosen Options
	if len(options) > 0 {
		chosen = options[0]
	}
	shared.get = sync.OnceValues(func() (c *Cluster, err error) {
		shared.running, err = launch(chosen)
		return shared.running, err
	})
	defer func() {
		if shared.running != nil {
			shared.running.close()
		}
	}()
	tests()
}

// Shared returns the package's cluster. TestMain must call Main.
func Shared(t testing.TB) *Cluster {
	t.Helper()
	if shared.get == nil {
		t.Fatal("clustertest.Shared needs a TestMain that calls clustertest.Main")
	}
	c, err := shared.get()
	must(t, "start the shared cluster", err)
	return c
}

// New starts a cluster that ends with the test.
func New(t testing.TB, options Options) *Cluster {
	t.Helper()
	c, err := launch(options)
	must(t, "start a cluster", err)
	c.owner = t
	t.Cleanup(c.close)
	return c
}

// Embedded starts an embedded cluster whichever back end is picked.
func Embedded(t testing.TB, options Options) *Cluster {
	t.Helper()
	c, err := launchOn(startEmbedded, options)
	must(t, "start an embedded cluster", err)
	c.owner = t
	t.Cleanup(c.close)
	return c
}

// RequireReal skips the test unless Apache Kafka is the back end.
func RequireReal(t testing.TB) {
	t.Helper()
	if os.Getenv(Variable) == "" {
		t.Skipf("needs Apache Kafka: set %s=%s", Variable, defaultVersion)
	}
}

// Long skips a slow test on real Kafka, unless BALLAST_TEST_LONG is set. It always runs on the embedded cluster.
func Long(t testing.TB) {
	t.Helper()
	if os.Getenv(Variable) != "" && os.Getenv("BALLAST_TEST_LONG") == "" {
		t.Skip("slow on real Kafka: set BALLAST_TEST_LONG=1")
	}
}

// RequireRelease skips the test unless the back end is Apache Kafka, of this release or a later one, such as "4.1".
func RequireRelease(t testing.TB, oldest string) {
	t.Helper()
	RequireReal(t)
	if picked := strings.TrimSuffix(os.Getenv(Variable), "-zk"); (release{version: picked}).before(oldest) {
		t.Skipf("needs Apache Kafka %s or later", oldest)
	}
}

// UsesZooKeeper is Cluster.ZooKeeper for choosing a cluster's settings beforehand.
func UsesZooKeeper() bool { return strings.HasSuffix(os.Getenv(Variable), "-zk") }

func launch(options Options) (*Cluster, error) {
	if os.Getenv(Variable) == "" {
		return launchOn(startEmbedded, options)
	}
	return launchOn(startKafka, options)
}

func launchOn(start func(Options) (backend, error), options Options) (*Cluster, error) {
	options = options.withDefaults()
	nodes, err := start(options)
	if err != nil {
		return nil, err
	}
	c := &Cluster{options: options, nodes: nodes, stopped: map[int32]bool{}}
	if c.direct, err = kgo.NewClient(kgo.SeedBrokers(c.Bootstrap()...)); err != nil {
		nodes.close()
		return nil, err
	}
	if err := poll(c.membershipAgreed); err != nil {
		c.close()
		return nil, fmt.Errorf("the brokers did not all join: %w", err)
	}
	return c, nil
}

func (c *Cluster) close() {
	c.direct.Close()
	c.nodes.close()
}

// Real reports whether the cluster is Apache Kafka.
func (c *Cluster) Real() bool {
	_, ok := c.nodes.(*kafka)
	return ok
}

// ZooKeeper reports whether the cluster is Apache Kafka in ZooKeeper mode.
func (c *Cluster) ZooKeeper() bool {
	k, ok := c.nodes.(*kafka)
	return ok && k.release.zooKeeper
}

// IDs lists every broker, running or not.
func (c *Cluster) IDs() []int32 { return sequence(1, c.options.Brokers) }

// Running lists the brokers that have not been stopped.
func (c *Cluster) Running() []int32 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(c.IDs(), func(id int32) bool { return c.stopped[id] })
}

// Rack returns a broker's rack.
func (c *Cluster) Rack(id int32) string { return c.options.rack(id) }

// Addr returns a broker's plaintext host:port, which a restart keeps.
func (c *Cluster) Addr(id int32) string { return c.nodes.addr(id) }

// ListenerAddr returns a broker's host:port for one of Options.Listeners.
func (c *Cluster) ListenerAddr(name string, id int32) string {
	return c.nodes.(*kafka).addrs[endpoint{id, name}]
}

// Bootstrap returns the addresses of the running brokers.
func (c *Cluster) Bootstrap() []string {
	var addrs []string
	for _, id := range c.Running() {
		addrs = append(addrs, c.Addr(id))
	}
	return addrs
}

// BootstrapFlag returns Bootstrap as a command line takes it.
func (c *Cluster) BootstrapFlag() string { return strings.Join(c.Bootstrap(), ",") }

func sequence(first int32, count int) []int32 {
	ids := make([]int32, count)
	for i := range ids {
		ids[i] = first + int32(i)
	}
	return ids
}
