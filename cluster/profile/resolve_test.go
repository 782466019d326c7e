package profile

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"go.yaml.in/yaml/v3"
)

const javaFile = `# made by the platform team
bootstrap.servers=b1.example:9093, b2.example
security.protocol=SASL_SSL
sasl.mechanism=SCRAM-SHA-512
sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \
    username="ops" \
    password="pä\\"ss${env:HOME}";
session.timeout.ms=45000
sasl.kerberos.service.name=kafka
`

func utf16LE(text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = binary.LittleEndian.AppendUint16(data, unit)
	}
	return string(data)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	crlf := strings.ReplaceAll(javaFile, "\n", "\r\n")
	for name, text := range map[string]string{
		"clean":           javaFile,
		"BOM and CRLF":    "\ufeff" + crlf,
		"UTF-16":          utf16LE(crlf),
		"Latin-1":         strings.ReplaceAll(javaFile, "ä", "\xe4"),
		"escaped":         strings.ReplaceAll(javaFile, "ä", `\u00e4`),
		"trailing blanks": strings.ReplaceAll(javaFile, "\n", " \t\n"),
		"librdkafka": "metadata.broker.list=b1.example:9093,b2.example:9092\nsecurity.protocol=sasl_ssl\n" +
			"sasl.mechanisms=SCRAM-SHA-512\nsasl.username=ops\nsasl.password=pä\"ss${env:HOME}",
	} {
		c := connect(t, Sources{File: write(t, text)})
		got := fmt.Sprintln(c, c.login.user, c.login.password.reveal(), c.Warnings)
		if want := "b1.example:9093 (b1.example:9093,b2.example:9092, SASL_SSL SCRAM-SHA-512) ops pä\"ss${env:HOME} []\n"; got != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	const sasl, ssl = "security.protocol=SASL_SSL\n", "security.protocol=SSL\n"
	const plain = sasl + "sasl.mechanism=PLAIN\n"
	const module = "sasl.jaas.config=x.PlainLoginModule required "
	for _, c := range [][2]string{
		{"security.protocol=TLS", "line 1: security.protocol: TLS is not supported"},
		{`security.protocol="SSL"`, "quotes count as part of the value"},
		{"bootstrap.servers=b:1 # prod", "a comment counts as part of the value"},
		{"securty.protocol=SSL", "misspelled security.protocol"},
		{"ssl.truststore.location=/x", "security.protocol is not set"},
		{module + `password="hunter2";`, "security.protocol is not set"},
		{"bootstrap.servers=SSL://b:1", "would be plaintext"},
		{"bootstrap.servers=b:99999", `"b:99999" is not host:port`},
		{"bootstrap.servers=u:hunter2@b", "cannot hold a user"},
		{"ballast.addres.map=a=b", "spelling"},
		{"ballast.address.map=3=b:1", "3 is a broker id"},
		{"admin.hosts=http://r\nadmin.tls=true", "although admin.tls"},
		{"admin.hosts=r\nadmin.password=hunter2", "go together"},
		{sasl + "sasl.username=ops", "its default, Kerberos"},
		{sasl + module + ";", "does not go with the mechanism GSSAPI: set sasl.mechanism=PLAIN"},
		{sasl + "sasl.mechanism=NTLM", "NTLM is not supported"},
		{sasl + "sasl.mechanism=AWS_MSK_IAM\nsasl.client.callback.handler.class=x.IAM", "x.IAM is not supported"},
		{sasl + "sasl.mechanism=OAUTHBEARER", "needs sasl.oauthbearer.token"},
		{sasl + "sasl.mechanism=PLAIN\\\nssl.key.password=hunter2", "this value is not supported"},
		{plain, "needs a user and a password"},
		{plain + module + "\n  password=\"hunter2\";", "line 3: sasl.jaas.config: the closing"},
		{plain + module + `username="u" pasword="hunter2";`, "option pasword"},
		{plain + "sasl.jaas.config=x.LdapLoginModule required;", "LdapLoginModule is not supported"},
		{plain + "sasl.login.callback.handler.class=com.x.Vault", "com.x.Vault is not supported"},
		{ssl + "ssl.crl.location=/x", "line 2: ssl.crl.location: ballast does not support"},
		{ssl + "ssl.keystore.type=PKCS11", "PKCS11 is not supported"},
		{ssl + "ssl.enabled.protocols=TLSv1", "TLSv1 is not supported"},
		{ssl + "ssl.cipher.suites=RC4-MD5", "none of these suites"},
		{ssl + "ssl.truststore.location=/no/such", "cannot read /no/such"},
		{ssl + "ssl.keystore.location=/k\\\nssl.key.password=hunter2", "cannot read the file named"},
		{`{"security.protocol": "SSL"}`, "holds no Kafka setting"},
	} {
		sources := Sources{File: write(t, c[0])}
		if !strings.Contains(c[0], "bootstrap") {
			sources.Bootstrap = "b"
		}
		_, err := resolve(t, sources)
		wantError(t, err, c[1])
	}
	_, err := resolve(t, Sources{Bootstrap: "b", Pairs: []string{"a=b", password}})
	wantError(t, err, "-X number 2")
	if _, err := resolve(t, Sources{}); !errors.Is(err, ErrNoCluster) {
		t.Errorf("with nothing named: %v", err)
	}
}

func TestIdleSettingsDrawAWarning(t *testing.T) {
	c := connect(t, Sources{Bootstrap: "b", Pairs: []string{"user=ops"}, File: write(t, "security.protocol=SSL\nsasl.password=x\nacks=1")})
	if len(c.Warnings) != 2 || !strings.Contains(c.Warnings[0], "-X: user") || !strings.Contains(c.Warnings[1], "because security.protocol is SSL") {
		t.Errorf("warnings: %q", c.Warnings)
	}
}

func TestHigherSourcesWin(t *testing.T) {
	file := write(t, javaFile)
	store := Store{Path: write(t, "version: 1\ncurrent: prod\nprofiles:\n  prod:\n    command-config: "+file+
		"\n    read-only: true\n    theme: light\n    cluster-id: abc\n    settings: {sasl.username: own}\n")}
	login := write(t, `sasl.jaas.config=x.ScramLoginModule required username="file" password="p";`)
	for want, sources := range map[string]Sources{
		"prod own true light abc":           {},
		"prod file true light abc":          {File: login},
		"prod pair true light abc":          {File: login, Pairs: []string{"sasl.username=first", "sasl.username=pair"}},
		"prod via h:1 own true light abc":   {Profile: "prod", Bootstrap: "h:1"},
		"h:9092  false  ":                   {Bootstrap: "h"},
		"[::1]:9092 ops true  ":             {File: file, Pairs: []string{"brokers=x"}, Bootstrap: "::1", ReadOnly: true},
		"b1.example:9093 ops false  pinned": {File: file, Pairs: []string{"ballast.cluster.id=pinned"}},
	} {
		sources.Store = store
		c := connect(t, sources)
		if got := fmt.Sprintf("%s %s %t %s %s", c.Name, c.login.user, c.ReadOnly, c.Theme, c.ClusterID); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	c := connect(t, Sources{Store: store})
	if err := c.CheckClusterID("abc"); err != nil {
		t.Error(err)
	}
	wantError(t, c.CheckClusterID("xyz"), `prod should be the cluster "abc", but "xyz" answers`)
	_, err := Resolve(Sources{Store: store, Profile: "prd"})
	wantError(t, err, `no profile "prd"; there are prod`)
}

func TestSecretsByReference(t *testing.T) {
	t.Setenv("TEST_PASSWORD", password)
	const declared = "config.providers=e,f,d\nconfig.providers.e.class=x.EnvVarConfigProvider\n" +
		"config.providers.f.class=x.FileConfigProvider\nconfig.providers.d.class=x.DirectoryConfigProvider\nsasl.password="
	alone, keyed := write(t, password+"\r\n"), write(t, "pw="+password)
	beside := write(t, declared+"${f:secret}")
	must(0, os.Link(alone, filepath.Join(filepath.Dir(beside), "secret")))
	for _, sources := range []Sources{
		{Pairs: []string{"sasl.password=${env:TEST_PASSWORD}"}},
		{Pairs: []string{"sasl.password=${file:" + alone + "}"}},
		{File: write(t, declared+"${e:TEST_PASSWORD}")},
		{File: write(t, declared+"${f:"+keyed+":pw}")},
		{File: write(t, declared+"${d:"+filepath.Dir(alone)+":file}")},
		{File: beside},
	} {
		sources.Bootstrap, sources.Pairs = "b", slices.Concat(plainLogin("SASL_SSL", "")[:3], sources.Pairs)
		if got := connect(t, sources).login.password.reveal(); got != password {
			t.Errorf("%+v gave %q", sources, got)
		}
	}
	_, err := resolve(t, Sources{Bootstrap: "b", Pairs: plainLogin("SASL_SSL", "${env:TEST_UNSET}")})
	wantError(t, err, "sasl.password: the variable TEST_UNSET is not set")
}

func TestSecretsCannotBePrinted(t *testing.T) {
	c := connect(t, Sources{Bootstrap: "b", Admin: "r", Pairs: plainLogin("SASL_SSL", password)})
	p := Profile{Settings: map[string]Secret{keyPassword: newSecret(password)}}
	var shown strings.Builder
	for _, value := range []any{c, *c, c.Admin, p, newSecret(password)} {
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q"} {
			fmt.Fprintf(&shown, verb, value)
		}
		slog.New(slog.NewJSONHandler(&shown, nil)).Info("", "value", value)
	}
	shown.Write(must(json.Marshal(p)))
	shown.Write(must(yaml.Marshal(p)))
	if strings.Contains(shown.String(), password) {
		t.Errorf("the password is shown in %s", &shown)
	}
}

func TestProfileThatFollowsRPKShowsItsAddress(t *testing.T) {
	t.Setenv("RPK_PROFILE", "b")
	file := write(t, "current_profile: a\nprofiles:\n- name: a\n  kafka_api: {brokers: [a:1]}\n- name: b\n  kafka_api: {brokers: [b:1]}\n")
	for want, guard := range map[string]string{"prod via b:1": "", "prod": "cluster-id: abc"} {
		store := Store{Path: write(t, "version: 1\nprofiles:\n  prod:\n    command-config: "+file+"\n    "+guard)}
		if c := connect(t, Sources{Store: store, Profile: "prod"}); c.Name != want {
			t.Errorf("the cluster is called %q, want %q", c.Name, want)
		}
	}
}

func TestARestartCommandStaysWithItsCluster(t *testing.T) {
	rpk := write(t, "current_profile: a\nprofiles:\n- name: a\n  kafka_api: {brokers: [a:1]}\n")
	for name, c := range map[string]struct {
		profile string
		sources Sources
		kept    bool
	}{
		"its own address":               {"bootstrap: a:1", Sources{}, true},
		"its own address again":         {"bootstrap: a:1", Sources{Bootstrap: "a:1"}, true},
		"another address":               {"bootstrap: a:1", Sources{Bootstrap: "b:1"}, false},
		"another address, and its id":   {"bootstrap: a:1, cluster-id: abc", Sources{Bootstrap: "b:1"}, true},
		"another address and id":        {"bootstrap: a:1, cluster-id: abc", Sources{Bootstrap: "b:1", Pairs: []string{"ballast.cluster.id=xyz"}}, false},
		"an id that is not its own":     {"bootstrap: a:1", Sources{Bootstrap: "b:1", Pairs: []string{"ballast.cluster.id=xyz"}}, false},
		"wherever rpk was last pointed": {"command-config: " + rpk, Sources{}, false},
	} {
		c.sources.Profile, c.sources.Store = "prod", Store{Path: write(t, "version: 1\nprofiles:\n  prod: {exec: bounce, "+c.profile+"}")}
		conn := connect(t, c.sources)
		warned := strings.Contains(strings.Join(conn.Warnings, "\n"), "the restart command of profile prod is not used")
		if kept := conn.RestartCommand != ""; kept != c.kept || warned == c.kept {
			t.Errorf("%s: the command is %q, with the warnings %q", name, conn.RestartCommand, conn.Warnings)
		}
	}
}
