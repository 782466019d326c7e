package profile

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/base64"
	"fmt"
	"maps"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"software.sslmate.com/src/go-pkcs12"
)

// witness is a broker's listener and a token server that note what a client sends.
type witness struct {
	tokenURL string
	keys     map[string]crypto.PublicKey // by algorithm

	mu   sync.Mutex
	seen []string
}

func (w *witness) note(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if line := fmt.Sprintf(format, args...); !slices.Contains(w.seen, line) {
		w.seen = append(w.seen, line)
	}
}

func (w *witness) take() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	seen := strings.Join(w.seen, " | ")
	w.seen = nil
	return seen
}

var grantedToken = must(jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{"sub": "ops", "iat": 1e9, "exp": 4e9}).SignedString([]byte("key")))

// describe spells out a JWT whose signature holds, with its times counted from when it was issued.
func (w *witness) describe(text string) string {
	if text == grantedToken {
		return "GRANTED"
	}
	claims := jwt.MapClaims{}
	token, err := jwt.ParseWithClaims(text, claims, func(token *jwt.Token) (any, error) { return w.keys[token.Method.Alg()], nil }, jwt.WithoutClaimsValidation())
	if err != nil {
		return text
	}
	issued := claims["iat"].(float64)
	for _, name := range []string{"iat", "exp", "nbf"} {
		if at, ok := claims[name].(float64); ok {
			claims[name] = fmt.Sprintf("%.0f", at-issued)
		}
	}
	if claims["jti"] != nil {
		claims["jti"] = "random"
	}
	return strings.ReplaceAll(fmt.Sprint(token.Header, map[string]any(claims)), "map[", "[")
}

func (w *witness) ServeHTTP(reply http.ResponseWriter, r *http.Request) {
	must(0, r.ParseForm())
	var fields []string
	if header, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Basic "); ok {
		// Strimzi uses the alphabet for URLs.
		fields = append(fields, "Basic "+string(must(base64.StdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/").Replace(header)))))
	}
	for _, name := range slices.Sorted(maps.Keys(r.PostForm)) {
		fields = append(fields, name+"="+w.describe(r.PostForm.Get(name)))
	}
	w.note("%s", strings.Join(fields, " "))
	if r.URL.Path == "/slow" {
		time.Sleep(5 * time.Second)
	}
	reply.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(reply, `{"access_token":%q,"expires_in":"3600"}`, grantedToken)
}

func (w *witness) judge(login string) (string, error) {
	parts := strings.FieldsFunc(login, func(r rune) bool { return r <= 1 })
	if parts[0] == "n,," {
		parts = parts[1:]
		parts[0] = "Bearer " + w.describe(strings.TrimPrefix(parts[0], "auth=Bearer "))
		slices.Sort(parts[1:])
	}
	w.note("%s", strings.Join(parts, " "))
	return "", nil
}

// withNegativeSerial signs a certificate again with a serial number that Go would not write.
func (id identity) withNegativeSerial(issuer identity) identity {
	var fields []asn1.RawValue
	must(asn1.Unmarshal(id.cert.RawTBSCertificate, &fields))
	fields[1] = asn1.RawValue{FullBytes: must(asn1.Marshal(big.NewInt(-5)))}
	body := must(asn1.Marshal(fields))
	digest := sha256.Sum256(body)
	signature := must(ecdsa.SignASN1(rand.Reader, issuer.key, digest[:]))
	der := must(asn1.Marshal([]any{asn1.RawValue{FullBytes: body}, fields[2], asn1.BitString{Bytes: signature, BitLength: 8 * len(signature)}}))
	return identity{must(x509.ParseCertificate(der)), id.key}
}

type clientFile struct {
	name, text string
	listener   listener
	sent       string // what the servers see, if the client connects
	fault      string // what ballast says, if it does not
	// librdkafka's files are not Java's to judge, and javaConnects marks a file that only ballast refuses.
	librdkafka, javaConnects bool
}

const (
	awkwardSecret = "hunter2+a/b="
	oauthFile     = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=OAUTHBEARER\n"
	plainPrefix   = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\n"
	plainModule   = "org.apache.kafka.common.security.plain.PlainLoginModule required "
)

func (w *witness) oauthFiles(t *testing.T) []clientFile {
	rsaKey, ecKey := must(rsa.GenerateKey(rand.Reader, 2048)), newCA("key")
	w.keys = map[string]crypto.PublicKey{"RS256": &rsaKey.PublicKey, "ES256": &ecKey.key.PublicKey, "none": jwt.UnsafeAllowNoneSignatureType}
	rsaFile := write(t, pemOf("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(rsaKey))))

	const packages = "org.apache.kafka.common.security.oauthbearer."
	kafka := oauthFile + keyLoginHandler + "=" + packages + "OAuthBearerLoginCallbackHandler\n" + keyTokenURL + "=" + w.tokenURL + "/token\n"
	secret := kafka + oauthModule + `clientId="ops" clientSecret="` + awkwardSecret + `";` + "\n"
	signing := kafka + oauthModule + ";\nsasl.oauthbearer.assertion.claim.iss=ops\nsasl.oauthbearer.assertion.claim.aud=idp\n"
	strimzi := oauthFile + keyLoginHandler + "=io.strimzi.kafka.oauth.client." + strimziHandler + "\n" +
		oauthModule + `oauth.client.id="ops" oauth.token.endpoint.uri="` + w.tokenURL + `/token" `
	const plainGrant = "Basic ops:" + awkwardSecret + " grant_type=client_credentials"
	const granted, asserted = " | Bearer GRANTED", " client_assertion_type=" + jwtClientAssertion
	encodedGrant := "Basic ops:" + url.QueryEscape(awkwardSecret) + " grant_type=client_credentials"

	files := []clientFile{
		{name: "a secret with + / =", text: secret, sent: plainGrant + granted},
		{name: "the same, encoded", text: secret + keyOAuthEncode + "=true", sent: encodedGrant + granted},
		{name: "a scope encoded by hand", text: secret + keyOAuthScope + "=a%20b c", sent: plainGrant + " scope=a b c" + granted},
		{name: "a token server that takes 5 s", text: secret + keyTokenURL + "=" + w.tokenURL + "/slow", sent: plainGrant + granted},
		{name: "the same, past the file's limit", text: secret + keyTokenURL + "=" + w.tokenURL + "/slow\nsasl.login.read.timeout.ms=300\n" +
			"sasl.login.retry.backoff.max.ms=200", fault: "does not answer within 300ms"},
		{name: "an expected audience", text: secret + "sasl.oauthbearer.expected.audience=kafka", sent: plainGrant + granted},
		{name: "Confluent Cloud's extensions", text: strings.Replace(secret, `";`, `" extension_logicalCluster="lkc-1" extension_identityPoolId="pool-a";`, 1),
			sent: plainGrant + granted + " identityPoolId=pool-a logicalCluster=lkc-1"},
		{name: "a token in a file", text: kafka + oauthModule + ";\n" + keyTokenURL + "=file:" + write(t, grantedToken), sent: "Bearer GRANTED"},
		{name: "unsecured", text: oauthFile + oauthModule + `unsecuredLoginStringClaim_sub="ops" unsecuredLoginListClaim_scope="|a|b" ` +
			`unsecuredLoginNumberClaim_n="2" unsecuredLoginLifetimeSeconds="600" unsecuredLoginExtension_trace="7";`,
			sent: "Bearer [alg:none] [exp:600 iat:0 n:2 scope:[a b] sub:ops] trace=7"},
		{name: "an assertion as the grant", text: signing + keyRetriever + "=" + packages + jwtBearerRetriever + "\n" + keyAssertionKeyFile + "=" + rsaFile + "\n" +
			keyAssertionTemplate + "=" + write(t, `{"header":{"kid":"k1"},"payload":{"aud":"other"}}`),
			sent: "assertion=[alg:RS256 kid:k1 typ:JWT] [aud:other exp:300 iat:0 iss:ops nbf:-60] grant_type=" + jwtBearerGrant + granted},
		{name: "an assertion in place of a secret", text: signing + keyAssertionKeyFile + "=" + write(t, ecKey.keyPEM()) + "\n" + keyAssertionAlgorithm + "=ES256\n" +
			"sasl.oauthbearer.assertion.claim.jti.include=true\nsasl.oauthbearer.assertion.claim.exp.seconds=90\nsasl.oauthbearer.client.credentials.client.id=ops",
			sent: "client_assertion=[alg:ES256 typ:JWT] [aud:idp exp:90 iat:0 iss:ops jti:random nbf:-60]" + asserted + " client_id=ops grant_type=client_credentials" + granted},
		{name: "an assertion with the wrong kind of key", text: signing + keyAssertionKeyFile + "=" + write(t, ecKey.keyPEM()), fault: "cannot sign with RS256"},

		{name: "Strimzi, with metrics", text: strimzi + `oauth.client.secret="` + awkwardSecret + `" oauth.enable.metrics="true";`, sent: encodedGrant + granted},
		{name: "Strimzi, a refresh token", text: strimzi + `oauth.refresh.token="hunter2" oauth.audience="kafka" oauth.sasl.extension.zone="a";`,
			sent: "audience=kafka client_id=ops grant_type=refresh_token refresh_token=hunter2" + granted + " zone=a"},
		{name: "Strimzi, a user's password", text: strimzi + `oauth.password.grant.username="ann" oauth.password.grant.password="hunter2";`,
			sent: "Basic ops: grant_type=password password=hunter2 username=ann" + granted},
		{name: "Strimzi, an assertion in a file", text: strimzi + `oauth.client.assertion.location="` + write(t, "hunter2") + `";`,
			sent: "client_assertion=hunter2" + asserted + " client_id=ops grant_type=client_credentials" + granted},
		{name: "Strimzi, a token in a file", text: strimzi + `oauth.access.token.location="` + write(t, grantedToken) + `";`, sent: "Bearer GRANTED"},

		{name: "librdkafka, a URL with no scheme", librdkafka: true, text: oauthFile + "sasl.oauthbearer.method=oidc\nsasl.oauthbearer.client.id=ops\n" +
			keyOAuthSecret + "=" + awkwardSecret + "\n" + keyTokenURL + "=" + strings.TrimPrefix(w.tokenURL, "http://"), sent: plainGrant + granted},
		{name: "librdkafka, unsecured", librdkafka: true, text: oauthFile + keyUnsecured + "=true\n" + keyUnsecuredToken + "=principal=ops scope=a,b extension_trace=7",
			sent: "Bearer [alg:none] [exp:3600 iat:0 scope:[a b] sub:ops] trace=7"},
	}
	for i := range files {
		files[i].listener = listener{mechanism: mechanismOAuth, judge: w.judge}
	}
	return files
}

func (w *witness) passwordFiles(t *testing.T) []clientFile {
	t.Setenv(javaOptions, "-Xss1m -Dteam=ops -D"+propertyJAAS+"="+write(t, "/* shared with a broker */\nKafkaServer {\n "+plainModule+"username=broker password=x;\n};\n"+
		"KafkaClient {\r\n  "+plainModule+"\n  username=\"${team}\" // ours\n  password=\"hunter2\";\n};\n"))
	t.Setenv("TEST_PASSWORD", "hunter2")
	secrets := write(t, `sasl.password=hunter\u0032\-x`)
	provided := func(class, parameter, reference string) string {
		return plainPrefix + "config.providers=p\nconfig.providers.p.class=org.apache.kafka.common.config.provider." + class + "\n" +
			"config.providers.p.param." + parameter + "\n" + keyJAAS + "=" + plainModule + `username="ops" password="${p:` + reference + `}";`
	}
	files := []clientFile{
		{name: "JAAS in KAFKA_OPTS", text: plainPrefix, sent: "ops hunter2"},
		{name: "JAAS in the file wins", text: plainPrefix + keyJAAS + "=" + plainModule + `username="own" password="hunter2" colour="red";`, sent: "own hunter2"},
		{name: "a backslash in a provider's file", text: provided(fileProvider, "allowed.paths="+filepath.Dir(secrets), secrets+":sasl.password"), sent: "ops hunter2-x"},
		{name: "outside allowed.paths", text: provided(fileProvider, "allowed.paths="+t.TempDir(), secrets+":sasl.password"), fault: "allowed.paths"},
		{name: "in allowlist.pattern", text: provided(envProvider, "allowlist.pattern=TEST_.*", "TEST_PASSWORD"), sent: "ops hunter2"},
		{name: "outside allowlist.pattern", text: provided(envProvider, "allowlist.pattern=TEST", "TEST_PASSWORD"), fault: "allowlist.pattern"},
	}
	for i := range files {
		files[i].listener = listener{mechanism: mechanismPlain, judge: func(login string) (string, error) {
			if !strings.Contains(login, "hunter2") {
				return "", errFailed
			}
			return w.judge(login)
		}}
	}
	return files
}

func tlsFiles(t *testing.T) []clientFile {
	ca, odd := newCA("CA"), newCA("Odd")
	odd = odd.withNegativeSerial(odd)
	server := ca.issueFor("127.0.0.1")
	serving := listener{tls: server.serving()}
	pemTrust := func(text string) string {
		return "security.protocol=SSL\nssl.truststore.type=PEM\nssl.truststore.location=" + write(t, text) + "\n"
	}
	trust := pemTrust(ca.certPEM())
	sha1 := ca.issue(x509.Certificate{Subject: pkix.Name{CommonName: "old"}, IPAddresses: []net.IP{{127, 0, 0, 1}}, SignatureAlgorithm: x509.ECDSAWithSHA1})
	return []clientFile{
		{name: "a source of randomness", text: trust + "ssl.secure.random.implementation=SHA1PRNG", listener: serving},
		{name: "a quoted empty name check", text: trust + keyCheckHost + `=""`, listener: serving, fault: "the quotes count as part of the value"},
		{name: "a negative serial in a PEM store", text: pemTrust(odd.certPEM() + ca.certPEM()), listener: serving},
		{name: "a negative serial in a PKCS#12 store", listener: serving, text: "security.protocol=SSL\nssl.truststore.password=hunter2\nssl.truststore.location=" +
			write(t, must(pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{odd.cert, ca.cert}, "hunter2")))},
		{name: "a broker with a negative serial", text: trust, listener: listener{tls: server.withNegativeSerial(ca).serving()}},
		{name: "a broker signed with SHA-1", text: trust, listener: listener{tls: sha1.serving()}, fault: "CN=old, that is signed with ECDSA-SHA1", javaConnects: true},
		{name: "the same, with the remedy", text: pemTrust(sha1.certPEM()), listener: listener{tls: sha1.serving()}},
		{name: "a certificate for the canonical name", text: trust, listener: listener{tls: ca.issueFor("localhost").serving(), advertised: "localhost"}, fault: "is for localhost"},
		{name: "the same, with client.dns.lookup", text: trust + keyDNSLookup + "=" + canonicalBootstrap, listener: listener{tls: ca.issueFor("localhost").serving(), advertised: "localhost"}},
		{name: "OpenSSL's name for a suite", librdkafka: true, text: trust + keyCiphers + "=ECDHE-ECDSA-AES256-GCM-SHA384:ECDHE-ECDSA-CHACHA20-POLY1305", listener: serving},
	}
}

// With BALLAST_TEST_KAFKA set, Kafka's Java client gets each file too, and must do the same.
func TestClientFiles(t *testing.T) {
	allow(t, time.Minute)
	w := &witness{}
	server := httptest.NewServer(w)
	defer server.Close()
	w.tokenURL = server.URL
	files := slices.Concat(w.oauthFiles(t), w.passwordFiles(t), tlsFiles(t))
	java := startJava(t, strimziLibrary)
	for _, file := range files {
		t.Run(file.name, func(t *testing.T) {
			if java == nil && strings.Contains(file.name, "5 s") {
				t.Skip("it takes that long, and TestSlowTokenOutlivesAnImpatientCaller covers it")
			}
			path := write(t, "bootstrap.servers="+file.listener.start(t)+"\n"+file.text)
			c, err := resolve(t, Sources{File: path})
			if err == nil {
				err = c.Diagnose(t.Context(), cmp.Or(c.Prepare(t.Context()), ping(t, c)))
			}
			if sent := w.take(); file.fault != "" {
				wantError(t, err, file.fault)
			} else if err != nil || sent != file.sent {
				t.Errorf("ballast: %v\n sent %s\n want %s", err, sent, file.sent)
			}
			if java == nil || file.librdkafka {
				return
			}
			outcome, sent := java.ask(t, path), w.take()
			if (outcome == "connects") != (file.fault == "" || file.javaConnects) || file.fault == "" && sent != file.sent {
				t.Errorf("Java %s\n sent %s\n want %s", outcome, sent, file.sent)
			}
		})
	}
	if java != nil {
		names := strings.Fields(java.ask(t, "settings"))
		names = slices.DeleteFunc(names, func(name string) bool { return !securityKey().MatchString(name) })
		if unlisted := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return ruleFor(name) != nil }); len(names) < 50 || len(unlisted) > 0 {
			t.Errorf("of Java's %d security settings, the catalog lacks %q", len(names), unlisted)
		}
	}
}

// Release 979d39b tried these two ways to send a secret, so servers that take only one must go on working.
func TestSecretInAnotherStyle(t *testing.T) {
	for name, accepts := range map[string]func(*http.Request) bool{
		"encoded": func(r *http.Request) bool {
			_, secret, _ := r.BasicAuth()
			return secret == url.QueryEscape(awkwardSecret)
		},
		"in the form": func(r *http.Request) bool { return r.FormValue("client_secret") == awkwardSecret },
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !accepts(r) {
				w.WriteHeader(http.StatusUnauthorized)
			}
			fmt.Fprint(w, `{"access_token":"good"}`)
		}))
		c := connect(t, Sources{Bootstrap: "b", File: write(t, oauthFile+keyTokenURL+"="+server.URL+"\n"+oauthModule+`clientId="ops" clientSecret="`+awkwardSecret+`";`)})
		if err := c.Prepare(t.Context()); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		server.Close()
	}
}

func TestIDTokenStandsInForAMissingAccessToken(t *testing.T) {
	for answer, want := range map[string]string{`{"id_token":"id"}`: "id", `{"id_token":"id","access_token":"access"}`: "access"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer) }))
		c := connect(t, Sources{Bootstrap: "b", File: write(t, oauthFile+keyTokenURL+"="+server.URL+"\n"+oauthModule+`clientId="ops" clientSecret="s";`)})
		if token, err := c.login.token(t.Context()); err != nil || token.reveal() != want {
			t.Errorf("%s gives the token %q: %v", answer, token.reveal(), err)
		}
		server.Close()
	}
}

func TestWrongUserPasswordIsSentOnce(t *testing.T) {
	var tries atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		tries.Add(1)
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprint(w, `{"error":"invalid_grant"}`)
	}))
	defer server.Close()
	c := connect(t, Sources{Bootstrap: "b", File: write(t, oauthFile+keyTokenURL+"="+server.URL+"\n"+oauthModule+
		`oauth.client.id="ops" oauth.client.secret="`+awkwardSecret+`" oauth.password.grant.username="ann" oauth.password.grant.password="hunter2";`)})
	if wantError(t, c.Prepare(t.Context()), "invalid_grant"); tries.Load() != 1 {
		t.Errorf("the password was sent %d times, and each counts towards locking the account", tries.Load())
	}
}

func TestStrimziReadsTheEnvironment(t *testing.T) {
	t.Setenv("OAUTH_ACCESS_TOKEN", password)
	c := connect(t, Sources{Bootstrap: "b", File: write(t, oauthFile+keyLoginHandler+"=x."+strimziHandler+"\n"+oauthModule+";")})
	if token := must(c.login.token(t.Context())); token.reveal() != password {
		t.Errorf("the token is %q", token.reveal())
	}
}

func TestJAASFile(t *testing.T) {
	const module = plainModule + `username="ops" password="hunter2"`
	for text, want := range map[string]string{
		"KafkaServer { " + module + "; };":                          "has no KafkaClient entry",
		"KafkaClient {\n" + module + "\n};":                         `expected ";" after the last option in line 3`,
		module + ";":                                                `expected an entry such as "KafkaClient {" in line 1`,
		"KafkaClient { " + module + `; `:                            "expected a login module",
		"KafkaClient { " + plainModule + `password="${hunter2}";};`: "system property",
		"KafkaClient { x.Krb5LoginModule required; };":              "set sasl.mechanism=GSSAPI",
	} {
		t.Setenv(javaOptions, "-D"+propertyJAAS+"==file:"+write(t, text))
		_, err := resolve(t, Sources{Bootstrap: "b", File: write(t, plainPrefix)})
		wantError(t, err, want)
		// Neither a file with a whole login nor a plaintext one has any use for it.
		connect(t, Sources{Bootstrap: "b", Pairs: plainLogin("SASL_PLAINTEXT", password)})
		connect(t, Sources{Bootstrap: "b"})
	}
	path := write(t, utf16LE("KafkaClient {\u00a0x.Krb5LoginModule required; "+module+"; }"))
	t.Setenv(javaOptions, "-D"+propertyJAAS+"="+path)
	if c := connect(t, Sources{Bootstrap: "b", File: write(t, plainPrefix), Pairs: []string{"sasl.username=own"}}); c.login.user != "own" || c.login.password.reveal() != "hunter2" {
		t.Errorf("the user is %q", c.login.user)
	}
	must(0, os.Remove(path))
	_, err := resolve(t, Sources{Bootstrap: "b", File: write(t, plainPrefix)})
	wantError(t, err, "KAFKA_OPTS: cannot read "+path)
}
