package profile_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"ballast/cluster"
	"ballast/cluster/clustertest"
	"ballast/cluster/kafka"
	"ballast/cluster/profile"
)

// awkwardPassword needs both layers of escapes in a properties file.
const (
	awkwardPassword = `hunter2 "a\b" ;=#${x}`
	awkwardEscaped  = `hunter2 \\"a\\\\b\\" ;=#${x}`
)

type securedFile struct{ listener, text string }

func (s secured) files() map[string]securedFile {
	trust := func(name string) string {
		return "ssl.truststore.location=" + s.store(name) + "\nssl.truststore.password=" + profile.Password + "\n"
	}
	scram := func(bits int) string {
		return fmt.Sprintf("security.protocol=SASL_SSL\nsasl.mechanism=SCRAM-SHA-%d\nsasl.jaas.config=%sscram.ScramLoginModule required \\\r\n"+
			"    username=\"ops\" \\\n    password=\"%s\";\n", bits, modules, awkwardEscaped)
	}
	mutual := "security.protocol=SSL\nssl.keystore.password=" + profile.Password + "\nssl.keystore.location="
	return map[string]securedFile{
		"SCRAM-SHA-512": {"SCRAM", scram(512) + trust("trust.jks")},
		"SCRAM-SHA-256": {"SCRAM", scram(256) + "ssl.truststore.type=PEM\nssl.truststore.location=" + s.store("ca.pem")},
		"JKS":           {"MUTUAL", trust("trust.jks") + mutual + s.store("ops.jks") + "\nssl.key.password=" + profile.Password + "-key"},
		"PKCS12":        {"MUTUAL", trust("trust.p12") + mutual + s.store("ops.p12") + "\nssl.keystore.type=PKCS12\nssl.endpoint.identification.algorithm="},
		"PLAIN":         {"PLAIN", plainFile("ops")},
		"OAUTHBEARER": {"OAUTH", trust("trust.p12") + "security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\n" +
			"sasl.oauthbearer.token.endpoint.url=" + s.tokenURL + "\n" +
			"sasl.login.callback.handler.class=" + modules + "oauthbearer.OAuthBearerLoginCallbackHandler\n" +
			"sasl.jaas.config=" + modules + `oauthbearer.OAuthBearerLoginModule required clientId="ops" clientSecret="` + profile.Password + `" scope="kafka";`},
	}
}

func plainFile(user string) string {
	return "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.jaas.config=" +
		modules + "plain.PlainLoginModule required username='" + user + "' password='" + profile.Password + "';"
}

func (s secured) connect(t *testing.T, file securedFile, pairs ...string) *profile.Connection {
	return profile.Connect(t, profile.Sources{Bootstrap: s.ListenerAddr(file.listener, 1), File: profile.Write(t, file.text), Pairs: pairs})
}

func open(t *testing.T, conn *profile.Connection) *kafka.Client {
	client, err := kafka.New(conn)
	check(t, err)
	t.Cleanup(client.Close)
	return client
}

// read retries until the snapshot is as wanted: credentials and ACLs take a moment to reach every broker.
func read(t *testing.T, client *kafka.Client, wanted func(*cluster.Snapshot) bool) (snap *cluster.Snapshot) {
	clustertest.Eventually(t, "a snapshot", func() (err error) {
		if snap, err = client.Read(t.Context(), cluster.Query{Want: cluster.Everything}); err == nil && !wanted(snap) {
			return fmt.Errorf("got %+v", snap)
		}
		return err
	})
	return snap
}

func TestSecuredKafka(t *testing.T) {
	s := startSecured(t)
	profile.Allow(t, time.Minute)
	visible, hidden := s.Topic(t, [][]int32{{1, 2}}), s.Topic(t, [][]int32{{2}})

	for name, file := range s.files() {
		t.Run("the same file works for Kafka's tool/"+name, func(t *testing.T) {
			conn := s.connect(t, file)
			read(t, open(t, conn), func(snap *cluster.Snapshot) bool { return len(snap.Gaps) == 0 && snap.Topic(hidden) != nil })
			listed := clustertest.Tool(t, clustertest.TopicsTool, conn.Bootstrap[0], "--list", "--command-config", profile.Write(t, file.text))
			if !strings.Contains(listed, hidden) {
				t.Errorf("Kafka's tool lists %q", listed)
			}
			var log strings.Builder
			check(t, profile.Ping(t, conn, kgo.WithLogger(kgo.BasicLogger(&log, kgo.LogLevelDebug, nil))))
			if log.Len() == 0 || strings.Contains(log.String(), "hunter2") || strings.Contains(log.String(), "eyJ") {
				t.Errorf("the debug log is empty or holds a secret:\n%s", &log)
			}
		})
	}
	t.Run("diagnoses", s.testDiagnoses)
	t.Run("a user with only Describe", func(t *testing.T) { s.testViewer(t, visible, hidden) })
}

func (s secured) testDiagnoses(t *testing.T) {
	files := s.files()
	scram, plain, oauth := files["SCRAM-SHA-512"].text, files["PLAIN"].text, files["OAUTHBEARER"].text
	for _, c := range []struct{ listener, text, pair, want string }{
		{"PLAINTEXT", scram, "", "speaks plaintext"},
		{"SCRAM", plain, "", "expects TLS"},
		{"SCRAM", scram, "ssl.truststore.location=", "unknown CA, CN=test-ca"},
		{"SCRAM", scram, "sasl.password=hunter2-wrong", `rejected the user "ops"`},
		{"SCRAM", scram, "sasl.mechanism=PLAIN", "does not offer the SASL mechanism PLAIN"},
		{"SCRAM", scram, "security.protocol=SSL", "requires SASL"},
		{"MUTUAL", scram, "security.protocol=SSL", "requires a client certificate"},
		{"PLAIN", plain, "sasl.password=hunter2-wrong", `rejected the user "ops"`},
		{"PLAIN", "", "", "one of PLAIN"},
		{"PLAINTEXT", plain, "", "does not use SASL"},
		{"OAUTH", oauth, "sasl.oauthbearer.token=hunter2", "rejected the token"},
		{"OAUTH", oauth, "sasl.oauthbearer.client.secret=hunter2-wrong", "invalid_client"},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Parallel()
			_, err := open(t, s.connect(t, securedFile{c.listener, c.text}, strings.Fields(c.pair)...)).Read(t.Context(), cluster.Query{})
			profile.WantError(t, err, c.want)
		})
	}
}

func (s secured) testViewer(t *testing.T, visible, hidden string) {
	_, err := s.Admin(t).CreateACLs(t.Context(), kadm.NewACLs().Topics(visible).ResourcePatternType(kadm.ACLPatternLiteral).
		Allow("User:viewer").AllowHosts("*").Operations(kadm.OpDescribe))
	check(t, err)
	client := open(t, s.connect(t, securedFile{"PLAIN", plainFile("viewer")}))
	snap := read(t, client, func(snap *cluster.Snapshot) bool { return snap.Topic(visible) != nil })

	topic := snap.Topic(visible)
	if snap.Topic(hidden) != nil || len(snap.Brokers) != 2 || len(topic.Partitions[0].ISR) != 2 {
		t.Errorf("what the user may see is wrong: %+v", snap)
	}
	health := snap.Health()
	if topic.MinISR.Known || topic.Size().Known || snap.Brokers[1].Stored.Known || health.Partitions.Moving.Known {
		t.Errorf("what the user may not see is not unknown: %+v, %+v", snap, health)
	}
	for _, acl := range []string{"Describe on Cluster", "DescribeConfigs on Topic", "DescribeConfigs on Cluster"} {
		if !slices.ContainsFunc(snap.Gaps, func(gap cluster.Gap) bool { return gap.Denied && strings.Contains(gap.Reason, acl) }) {
			t.Errorf("no gap names %s: %+v", acl, snap.Gaps)
		}
	}

	ctx, id := t.Context(), cluster.PartitionID{Topic: visible}
	set := func(resource cluster.Resource, name string) error {
		return firstError(client.Alter(ctx, []cluster.SettingChange{{Resource: resource, Name: name, Edit: cluster.Set, Value: "2"}}))
	}
	refusals := map[error]string{
		firstError(client.Reassign(ctx, []cluster.Assignment{{PartitionID: id, Replicas: []cluster.BrokerID{2}}})): "Alter on Cluster",
		firstError(client.CancelMoves(ctx, []cluster.PartitionID{id})):                                             "Alter on Cluster",
		firstError(client.ElectPreferred(ctx, []cluster.PartitionID{id})):                                          "Alter on Cluster",
		set(cluster.TopicResource(visible), cluster.MinISRKey):                                                     "AlterConfigs on Topic",
		set(cluster.BrokerResource(1), cluster.LeaderRateKey):                                                      "AlterConfigs on Cluster",
		client.CreateTopic(ctx, cluster.NewTopic{Name: "new"}):                                                     "Create on Topic",
	}
	if !s.ZooKeeper() {
		refusals[client.Unregister(ctx, 2)] = "Alter on Cluster"
	}
	for err, acl := range refusals {
		if profile.WantError(t, err, acl); !errors.Is(err, cluster.ErrDenied) {
			t.Errorf("%v is not a denial", err)
		}
	}
}

func firstError[K comparable, M ~map[K]error](each M, whole error) error {
	return cmp.Or(whole, errors.Join(slices.Collect(maps.Values(each))...))
}
