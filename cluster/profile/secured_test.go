package profile_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"ballast/cluster/clustertest"
	"ballast/cluster/profile"
)

const modules = "org.apache.kafka.common.security."

// secured is Apache Kafka with ACLs and a listener for each way to log in.
// Everyone but the user viewer may do anything.
type secured struct {
	*clustertest.Cluster
	stores   string // the directory of the key stores
	tokenURL string
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startSecured(t *testing.T) secured {
	clustertest.RequireReal(t)
	s := secured{stores: makeStores(t)}
	issuer := startIssuer(t)
	s.tokenURL = issuer + "/token"
	t.Setenv("JAVA_TOOL_OPTIONS", "-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls="+s.tokenURL+","+issuer+"/keys")

	authorizer := "org.apache.kafka.metadata.authorizer.StandardAuthorizer"
	if clustertest.UsesZooKeeper() {
		authorizer = "kafka.security.authorizer.AclAuthorizer"
	}
	const scram, plain, oauth = "listener.name.scram.", "listener.name.plain.", "listener.name.oauth."
	s.Cluster = clustertest.New(t, clustertest.Options{
		Brokers:  2,
		Settings: map[string]string{"authorizer.class.name": authorizer, "super.users": "User:ANONYMOUS;User:ops;User:CN=ops"},
		Listeners: []clustertest.Listener{
			{Name: "SCRAM", Protocol: "SASL_SSL"}, {Name: "MUTUAL", Protocol: "SSL"},
			{Name: "PLAIN", Protocol: "SASL_PLAINTEXT"}, {Name: "OAUTH", Protocol: "SASL_SSL"},
		},
		BrokerSettings: map[string]string{
			"ssl.keystore.location": s.store("broker.p12"), "ssl.keystore.password": profile.Password,
			"ssl.truststore.location": s.store("trust.p12"), "ssl.truststore.password": profile.Password,
			"listener.name.mutual.ssl.client.auth": "required",

			scram + "sasl.enabled.mechanisms":        "SCRAM-SHA-256,SCRAM-SHA-512",
			scram + "scram-sha-256.sasl.jaas.config": modules + "scram.ScramLoginModule required;",
			scram + "scram-sha-512.sasl.jaas.config": modules + "scram.ScramLoginModule required;",

			plain + "sasl.enabled.mechanisms": "PLAIN",
			plain + "plain.sasl.jaas.config":  fmt.Sprintf(`%splain.PlainLoginModule required user_ops="%s" user_viewer="%[2]s";`, modules, profile.Password),

			oauth + "sasl.enabled.mechanisms":                        "OAUTHBEARER",
			oauth + "oauthbearer.sasl.jaas.config":                   modules + "oauthbearer.OAuthBearerLoginModule required;",
			oauth + "oauthbearer.sasl.server.callback.handler.class": modules + "oauthbearer.OAuthBearerValidatorCallbackHandler",
			"sasl.oauthbearer.jwks.endpoint.url":                     issuer + "/keys",
			"sasl.oauthbearer.expected.audience":                     "kafka",
			"sasl.oauthbearer.expected.issuer":                       "test",
		},
	})
	for _, mechanism := range []kadm.ScramMechanism{kadm.ScramSha256, kadm.ScramSha512} {
		altered, err := s.Admin(t).AlterUserSCRAMs(t.Context(), nil,
			[]kadm.UpsertSCRAM{{User: "ops", Mechanism: mechanism, Iterations: 4096, Password: awkwardPassword}})
		check(t, err)
		check(t, altered.Error())
	}
	return s
}

func (s secured) store(name string) string { return filepath.Join(s.stores, name) }

// makeStores has keytool make a CA, a broker's key, and the stores of the client ops.
func makeStores(t *testing.T) string {
	dir := t.TempDir()
	const generate = "-genkeypair -keyalg RSA -keysize 2048 -keystore all.p12 -storepass PW "
	const export = "-importkeystore -srckeystore all.p12 -srcstorepass PW -deststorepass PW "
	const trust = "-importcert -noprompt -alias ca -file ca.pem -storepass PW "
	for _, args := range []string{
		generate + "-alias ca -dname CN=test-ca -ext bc:c",
		generate + "-alias broker -dname CN=broker -signer ca -ext san=ip:127.0.0.1",
		generate + "-alias ops -dname CN=ops -signer ca",
		"-exportcert -rfc -alias ca -file ca.pem -keystore all.p12 -storepass PW",
		export + "-srcalias broker -destkeystore broker.p12",
		export + "-srcalias ops -destkeystore ops.p12",
		export + "-srcalias ops -destkeystore ops.jks -deststoretype JKS -destkeypass PW-key",
		trust + "-keystore ops.p12",
		trust + "-keystore trust.p12",
		trust + "-keystore trust.jks -storetype JKS",
	} {
		keytool := clustertest.Command(t, "keytool", strings.Fields("-J-XX:TieredStopAtLevel=1 "+strings.ReplaceAll(args, "PW", profile.Password))...)
		keytool.Dir = dir
		_, err := clustertest.Output(keytool)
		check(t, err)
	}
	return dir
}

// startIssuer serves signed tokens at /token and the key to check them at /keys.
func startIssuer(t *testing.T) string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	point, err := key.PublicKey.Bytes()
	check(t, err)
	encode := base64.RawURLEncoding.EncodeToString

	routes := http.NewServeMux()
	routes.HandleFunc("/keys", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"keys":[{"kty":"EC","crv":"P-256","kid":"1","x":%q,"y":%q}]}`, encode(point[1:33]), encode(point[33:]))
	})
	routes.Handle("/token", profile.TokenHandler(func() string {
		now := time.Now().Unix()
		signed := encode([]byte(`{"alg":"ES256","kid":"1"}`)) + "." +
			encode(fmt.Appendf(nil, `{"sub":"ops","aud":"kafka","iss":"test","scope":"kafka","iat":%d,"exp":%d}`, now, now+3600))
		digest := sha256.Sum256([]byte(signed))
		r, s, _ := ecdsa.Sign(rand.Reader, key, digest[:])
		return signed + "." + encode(append(r.FillBytes(make([]byte, 32)), s.FillBytes(make([]byte, 32))...))
	}))
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return server.URL
}
