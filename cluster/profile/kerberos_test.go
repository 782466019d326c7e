package profile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
	"ballast/cluster/clustertest"
	"ballast/cluster/profile"
)

const (
	kerberosModule = "com.sun.security.auth.module.Krb5LoginModule required "
	kerberosFile   = "security.protocol=SASL_PLAINTEXT\nsasl.kerberos.service.name=kafka\n"
	// sessionLife is how long the brokers let a login last.
	sessionLife = 4 * time.Second
)

func withKeytab(name, keytab string) string {
	return fmt.Sprintf(`%ssasl.jaas.config=%suseKeyTab=true storeKey=true keyTab=%q principal="%s@%s";`, kerberosFile, kerberosModule, keytab, name, realm)
}

func withCache(cache string) string {
	return fmt.Sprintf(`%ssasl.jaas.config=%suseTicketCache=true ticketCache=%q;`, kerberosFile, kerberosModule, cache)
}

// kerberized is Apache Kafka with a GSSAPI listener, and its KDC.
type kerberized struct {
	*clustertest.Cluster
	kdc
	ops string // the keytab of the user ops
}

func (k kerberized) bootstrap() string { return k.ListenerAddr("KERBEROS", 1) }

func (k kerberized) connect(t *testing.T, text string) *profile.Connection {
	return profile.Connect(t, profile.Sources{Bootstrap: k.bootstrap(), File: profile.Write(t, text)})
}

func TestKerberos(t *testing.T) {
	clustertest.RequireReal(t)
	profile.Allow(t, time.Minute)
	k := kerberized{kdc: startKDC(t)}
	k.ops = k.add(t, "ops")
	// The brokers advertise 127.0.0.1, so clients have to find its name.
	const listener = "listener.name.kerberos."
	k.Cluster = clustertest.New(t, clustertest.Options{
		Brokers: 3, Listeners: []clustertest.Listener{{Name: "KERBEROS", Protocol: "SASL_PLAINTEXT"}},
		BrokerSettings: map[string]string{
			"sasl.kerberos.service.name": "kafka", "sasl.enabled.mechanisms": "GSSAPI", "connections.max.reauth.ms": fmt.Sprint(sessionLife.Milliseconds()),
			"sasl.kerberos.principal.to.local.rules": "RULE:[1:$1],DEFAULT",
			listener + "gssapi.sasl.jaas.config": fmt.Sprintf(`%suseKeyTab=true storeKey=true isInitiator=false keyTab=%q principal="kafka/localhost@%s";`,
				kerberosModule, k.add(t, "kafka/localhost"), realm),
		},
	})
	t.Run("one file for both", k.testOneFile)
	t.Run("faults", k.testFaults)
	t.Run("a job outlives its ticket", k.testLongJobs)
}

func (k kerberized) testOneFile(t *testing.T) {
	topic := k.Topic(t, [][]int32{{1, 2}})
	k.kinit(t, "ops", "default.cache")
	defer os.Remove(k.path("default.cache"))
	// KRB5_CONFIG is MIT's variable, so with the property it must not count.
	properties := os.Getenv("JAVA_TOOL_OPTIONS") + " -Djava.security.auth.login.config=" +
		profile.Write(t, "KafkaClient {\n "+kerberosModule+"\n useTicketCache=true serviceName=kafka;\n};")
	for _, c := range []struct {
		name, text, options string
		java                bool
	}{
		{"a keytab", withKeytab("ops", k.ops), "", true},
		{"a cache", withCache(k.kinit(t, "ops", "named.cache")), "", true},
		{"KAFKA_OPTS and KRB5CCNAME", "security.protocol=SASL_PLAINTEXT", properties, true},
		{"librdkafka's keytab", "security.protocol=sasl_plaintext\nsasl.kerberos.principal=ops\nsasl.kerberos.keytab=" + k.ops, "", false},
		{"librdkafka's cache", "security.protocol=sasl_plaintext\nsasl.mechanisms=GSSAPI", "", false},
		{"a user of another realm", strings.Replace(withKeytab("ann", k.path("ann.keytab")), realm, staffRealm, 1), "", true},
		{"only a SHA-2 key", withKeytab("fips", k.add(t, "fips", "-e", "aes256-sha2:normal")), "", false},
		{"the keytab, when the cache is empty", strings.Replace(withKeytab("ops", k.ops), ";", ` useTicketCache=true ticketCache="/no/such";`, 1), "", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.options != "" {
				t.Setenv("KAFKA_OPTS", c.options)
				t.Setenv("JAVA_TOOL_OPTIONS", c.options)
				t.Setenv("KRB5_CONFIG", "/no/such")
			}
			snap, err := open(t, k.connect(t, c.text)).Read(t.Context(), cluster.Query{Want: cluster.Everything})
			if check(t, err); snap.Topic(topic) == nil || !snap.Topic(topic).Size().Known {
				t.Errorf("ballast reads %+v", snap)
			}
			if c.java && !strings.Contains(clustertest.Tool(t, clustertest.TopicsTool, k.bootstrap(), "--list", "--command-config", profile.Write(t, c.text)), topic) {
				t.Error("Kafka's tool does not list the topic")
			}
		})
	}
}

func (k kerberized) testFaults(t *testing.T) {
	stale := k.add(t, "stale")
	run(t, "kadmin.local", "cpw", "-randkey", "stale")
	gone := k.add(t, "gone")
	run(t, "kadmin.local", "delprinc", "-force", "gone")
	locked := k.add(t, "locked", "-allow_tix")
	k.add(t, "other/localhost")
	good := withKeytab("ops", k.ops)
	fails := func(text string) error {
		_, err := open(t, k.connect(t, text)).Read(t.Context(), cluster.Query{})
		return err
	}
	for text, want := range map[string]string{
		kerberosFile:                                "there is no Kerberos ticket in " + k.path("default.cache") + ": run kinit",
		withKeytab("stale", stale):                  "key of stale@" + realm + " in the keytab does not match the KDC's",
		withKeytab("gone", gone):                    "does not know the principal gone@" + realm,
		withKeytab("locked", locked):                "is locked",
		good + "\nsasl.kerberos.service.name=kafak": "does not know the service principal kafak/localhost@" + realm,
		good + "\nsasl.kerberos.service.name=other": "rejected the Kerberos ticket",
		withCache(k.kinit(t, "ops", "ops.cache")) + "\nsasl.kerberos.principal=ann": "is that of ops@" + realm + ", not of ann",
	} {
		profile.WantError(t, fails(text), want)
	}

	now := time.Now()
	for wait, c := range map[time.Duration][2]string{
		time.Hour:      {good, "this machine's clock"},
		-time.Hour:     {good, "this machine's clock"},
		72 * time.Hour: {withCache(k.path("ops.cache")), "the Kerberos ticket of ops@" + realm + " expired at"},
	} {
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(time.Until(now.Round(0).Add(wait)))
			profile.WantError(t, k.connect(t, c[0]).Prepare(t.Context()), c[1])
		})
	}

	// Nothing needs to be started again after a kinit.
	waiting := k.connect(t, withCache(k.path("late.cache")))
	profile.WantError(t, waiting.Prepare(t.Context()), "run kinit -c "+k.path("late.cache"))
	k.kinit(t, "ops", "late.cache")
	clustertest.Eventually(t, "the new ticket", func() error { return profile.Ping(t, waiting) })
}

type logFunc func(message string)

func (logFunc) Level() kgo.LogLevel                               { return kgo.LogLevelDebug }
func (f logFunc) Log(_ kgo.LogLevel, message string, rest ...any) { f(fmt.Sprint(message, rest)) }

// The program itself copies for longer than a ticket lasts, with a keytab and with a cache that nobody renews.
func (k kerberized) testLongJobs(t *testing.T) {
	const ticketLife = 15 * time.Second
	program := filepath.Join(t.TempDir(), "ballast")
	run(t, "go", "build", "-buildvcs=false", "-ldflags=-s", "-o", program, "ballast")
	life := []string{"-maxlife", fmt.Sprintf("%.0f seconds", ticketLife.Seconds()), "-maxrenewlife", "1 hour"}

	t.Run("on the same connection", func(t *testing.T) {
		var logins atomic.Int32
		client, err := kgo.NewClient(append(k.connect(t, withKeytab("ops", k.ops)).Options(), kgo.WithLogger(logFunc(func(message string) {
			if strings.Contains(message, "reauthenticating") {
				logins.Add(1)
			} else if strings.Contains(message, "reauth failed") {
				t.Error(message)
			}
		})))...)
		check(t, err)
		defer client.Close()
		clustertest.Eventually(t, "a second login", func() error {
			_, err := kmsg.NewPtrMetadataRequest().RequestWith(t.Context(), client.Broker(1))
			if check(t, err); logins.Load() == 0 {
				return os.ErrNotExist
			}
			return nil
		})
	})
	for user, file := range map[string]func(t *testing.T, keytab string) string{
		"keytab": func(_ *testing.T, keytab string) string { return withKeytab("keytab", keytab) },
		"cache":  func(t *testing.T, _ string) string { return withCache(k.kinit(t, "cache", "brief.cache", "-r", "1h")) },
	} {
		t.Run("with a "+user, func(t *testing.T) {
			topic := k.Topic(t, [][]int32{{1}})
			k.Fill(t, topic, 22<<20)
			job := clustertest.Command(t, program, "scale", topic, "--rf", "2", "--throttle", "1MiB/s", "--yes", "--interval", "500ms",
				"-b", k.bootstrap(), "-F", profile.Write(t, file(t, k.add(t, user, life...))))
			job.Env = append(os.Environ(), "XDG_STATE_HOME="+t.TempDir(), "XDG_CONFIG_HOME="+t.TempDir())
			start := time.Now()
			_, err := clustertest.Output(job)
			check(t, err)
			if took, tickets := time.Since(start), k.issued(t, user, "krbtgt"); took < ticketLife || tickets < 2 || len(k.Partitions(t, topic)[0].ISR) != 2 {
				t.Errorf("the job took %s and %d tickets, and left %+v", took, tickets, k.Partitions(t, topic))
			}
			k.WaitLeftovers(t, nil)
		})
	}
}
