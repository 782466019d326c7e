package profile

import (
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"
)

func TestMutualTLSFromEveryKindOfStore(t *testing.T) {
	ca := newCA("CA")
	middle := ca.issue(x509.Certificate{Subject: pkix.Name{CommonName: "Middle"}, IsCA: true, BasicConstraintsValid: true})
	client, grandchild := ca.issueFor("ops"), middle.issueFor("ops")
	addr := listener{tls: ca.issueFor("127.0.0.1").serving(ca)}.start(t)

	caFile := write(t, ca.certPEM())
	encrypted := pemOf("ENCRYPTED PRIVATE KEY", must(pkcs8.MarshalPrivateKey(client.key, []byte(password), nil)))
	legacy := must(x509.EncryptPEMBlock(rand.Reader, "EC PRIVATE KEY", //nolint:staticcheck // users still have such keys
		must(x509.MarshalECPrivateKey(client.key)), []byte(password), x509.PEMCipherAES256))
	p12 := write(t, must(pkcs12.Modern.Encode(client.key, client.cert, []*x509.Certificate{ca.cert}, password)))
	p12Trust := write(t, must(pkcs12.Legacy.EncodeTrustStore([]*x509.Certificate{ca.cert}, password)))
	inline := func(key, text string) string {
		return key + "=" + strings.ReplaceAll(strings.TrimSpace(text), "\n", " \\\n  ") + "\n"
	}
	stores := func(trust, keys string) string {
		return fmt.Sprintf("ssl.truststore.location=%s\nssl.keystore.location=%s\nssl.keystore.password=%s\n", trust, keys, password)
	}
	const trustPassword, keyPassword = "ssl.truststore.password=" + password + "\n", "ssl.key.password=" + password + "\n"
	librdkafka := keyPassword + "ssl.ca.location=" + caFile + "\nssl.certificate.location=" + write(t, client.certPEM()) + "\nssl.key.location="

	for name, text := range map[string]string{
		"JKS":                       stores(write(t, ca.jks("")), write(t, ca.jks(password, client))) + trustPassword,
		"JKS, key's own password":   stores(write(t, ca.jks("")), write(t, ca.jks("another", client))) + "ssl.key.password=another",
		"JKS with several keys":     stores(caFile, write(t, ca.jks(password, newCA("x").issueFor("y"), client))),
		"PKCS#12 declared as JKS":   stores(p12Trust, p12) + trustPassword + "ssl.keystore.type=JKS",
		"one PKCS#12 for both":      stores(p12, p12) + trustPassword,
		"PEM store in any order":    stores(caFile, write(t, middle.certPEM()+grandchild.keyPEM()+grandchild.certPEM())),
		"DER trust":                 stores(write(t, ca.cert.Raw), p12),
		"UTF-16 trust":              stores(write(t, utf16LE(ca.certPEM())), p12),
		"directory of CAs":          stores(filepath.Dir(caFile), p12),
		"limited suites":            stores(caFile, p12) + "ssl.cipher.suites=TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384\nssl.enabled.protocols=TLSv1.2,TLSv1.1",
		"inline, encrypted":         inline(keyTrustPEM, ca.certPEM()) + inline(keyKeyPEM, encrypted) + inline(keyCertPEM, client.certPEM()) + keyPassword,
		"librdkafka":                librdkafka + write(t, encrypted),
		"librdkafka, OpenSSL's key": librdkafka + write(t, pem.EncodeToMemory(legacy)),
	} {
		t.Run(name, func(t *testing.T) {
			text = "security.protocol=SSL\n" + text
			if err := ping(t, connect(t, Sources{Bootstrap: addr, File: write(t, text)})); err != nil {
				t.Error(err)
			}
			if wrong := strings.ReplaceAll(text, "="+password, "=hunter2-wrong"); name != "PEM store in any order" {
				_, err := resolve(t, Sources{Bootstrap: addr, File: write(t, wrong)})
				wantError(t, err, "password is wrong", ": check ssl.")
			}
		})
	}
}

func TestDamagedStoresAreNamed(t *testing.T) {
	ca := newCA("CA")
	client := ca.issueFor("ops")
	jks := ca.jks(password, client)
	for want, store := range map[string]string{
		"JKS file is damaged":     string(jks[:len(jks)/2]),
		"holds no private key":    string(ca.jks("")),
		"no certificate matches":  client.keyPEM() + ca.certPEM(),
		"not PEM, JKS or PKCS#12": "hello",
		"JCEKS is not supported":  "\xce\xce\xce\xce",
		"key is damaged":          pemOf("ENCRYPTED PRIVATE KEY", []byte("x")),
		"read as PKCS#12":         "\x30\x03abc",
	} {
		_, err := resolve(t, Sources{Bootstrap: "b", Pairs: []string{
			"security.protocol=SSL", "ssl.keystore.location=" + write(t, store), "ssl.keystore.password=" + password,
		}})
		wantError(t, err, "ssl.keystore.location", want)
	}
}

func TestHostNames(t *testing.T) {
	ca, common := newCA("CA"), pkix.Name{CommonName: "b1.example"}
	for name, c := range map[string]struct {
		server identity
		line   string
		ok     bool
	}{
		"advertised name":        {ca.issueFor("b1.example"), "", true},
		"common name alone":      {ca.issue(x509.Certificate{Subject: common}), "", true},
		"common name beside SAN": {ca.issue(x509.Certificate{Subject: common, DNSNames: []string{"x"}}), "", false},
		"other name":             {ca.issueFor("b2.example"), "", false},
		"name check off":         {ca.issueFor("b2.example"), keyCheckHost + "=", true},
		"name check off, bad CA": {newCA("Other").issueFor("b1.example"), keyCheckHost + "=none", false},
		"all checks off":         {newCA("Other").issueFor("x"), "enable.ssl.certificate.verification=false", true},
	} {
		tunnel := listener{tls: c.server.serving(), advertised: "b1.example:9093"}.start(t)
		conn := connect(t, Sources{Bootstrap: tunnel, File: write(t, c.line), Pairs: []string{
			"security.protocol=SSL", "ssl.ca.pem=" + ca.certPEM(), "ballast.address.map=B1.example:9093=" + tunnel,
		}})
		if err := ping(t, conn); (err == nil) != c.ok {
			t.Errorf("%s: got %v", name, err)
		}
		if warned := len(conn.Warnings) > 0; warned != (name == "all checks off") {
			t.Errorf("%s: warnings %q", name, conn.Warnings)
		}
	}
}

// tokenHandler grants a token to the client ops, and repeats a wrong secret as careless servers do.
func tokenHandler(token func() string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		id, secret, _ := r.BasicAuth()
		if id != "ops" || secret != password || r.FormValue("grant_type") != "client_credentials" || r.FormValue("scope") != "kafka" {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"error":"invalid_client","error_description":%q}`, secret+r.FormValue("client_secret"))
			return
		}
		fmt.Fprintf(w, `{"access_token":%q,"expires_in":3600}`, token())
	}
}

const oauthModule = "sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required "

func TestOAuth(t *testing.T) {
	allow(t, time.Minute)
	var granted atomic.Int32
	server := httptest.NewTLSServer(tokenHandler(func() string { granted.Add(1); return "good" }))
	defer server.Close()
	addr := listener{mechanism: "OAUTHBEARER", credential: "auth=Bearer good\x01cluster=c1\x01"}.start(t)
	with := func(text string) *Connection {
		return connect(t, Sources{Bootstrap: addr, File: write(t, "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=OAUTHBEARER\n"+text)})
	}
	grant := keyTokenURL + "=" + server.URL + "?key=hunter2\n" + oauthModule + `clientId="ops" clientSecret="` + password + `" scope="kafka" extension_cluster="c1"`
	trusting := grant + ` ssl.truststore.location="` + write(t, pemOf("CERTIFICATE", server.Certificate().Raw)) + `";`
	const extension = "\nsasl.oauthbearer.extensions=cluster=c1"

	if err := ping(t, with(trusting)); err != nil || granted.Load() != 1 {
		t.Errorf("client credentials: %v, after %d tokens for two connections", err, granted.Load())
	}
	if err := ping(t, with(keyToken+"=good"+extension)); err != nil {
		t.Errorf("a fixed token: %v", err)
	}

	strimzi := oauthModule + `oauth.client.id="ops" oauth.client.secret="` + password + `" oauth.scope="kafka" extension_cluster="c1" ` +
		`oauth.token.endpoint.uri="` + server.URL + `";` + "\nhttps.ca.location=" + write(t, pemOf("CERTIFICATE", server.Certificate().Raw))
	if err := ping(t, with(strimzi)); err != nil {
		t.Errorf("Strimzi's names: %v", err)
	}

	tokenFile := write(t, password+"\n")
	fromFile := with(keyTokenURL + "=file://" + tokenFile + extension)
	wantError(t, fromFile.Diagnose(t.Context(), errFailed), "rejected the token")
	must(0, os.WriteFile(tokenFile, []byte("good\n"), 0o600))
	if err := ping(t, fromFile); err != nil {
		t.Errorf("a renewed token file: %v", err)
	}

	wantError(t, ping(t, with(strings.Replace(trusting, password, "hunter2-wrong", 1))), "gave no token (401 invalid_client)", "client secret")
	wantError(t, with(grant+";").Diagnose(t.Context(), errFailed), "cannot reach the token server", "https.ca.location")
}

func TestClientSecretDoesNotFollowRedirects(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	server := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer server.Close()
	c := connect(t, Sources{Bootstrap: "b", Pairs: []string{
		"security.protocol=SASL_PLAINTEXT", "sasl.mechanism=OAUTHBEARER", keyTokenURL + "=" + server.URL, keyOAuthID + "=ops", keyOAuthSecret + "=" + password,
	}})
	_, err := c.login.token(t.Context())
	wantError(t, err, "307")
}

func TestAdminAPI(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Seen", r.Header.Get("Authorization"))
	}))
	defer server.Close()
	host, trust := strings.TrimPrefix(server.URL, "https://"), "ssl.ca.pem="+pemOf("CERTIFICATE", server.Certificate().Raw)
	for want, pairs := range map[string][]string{
		"Basic b3BzOng=": append(plainLogin("SASL_SSL", "x"), trust),
		"Basic YTpi":     append(plainLogin("SASL_SSL", "x"), trust, "admin.username=a", "admin.password=b"),
		"Bearer t":       {"admin." + trust, "admin.token=t"},
	} {
		admin := connect(t, Sources{Bootstrap: "b", Admin: host, Pairs: pairs}).Admin
		request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, admin.URLs[0], nil))
		must(0, admin.Authorize(request))
		response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: admin.TLS, DisableKeepAlives: true}}).Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.Header.Get("Seen") != want {
			t.Errorf("the server saw %q, want %q", response.Header.Get("Seen"), want)
		}
	}
	if c := connect(t, Sources{Bootstrap: "b", Admin: "http://r", Pairs: plainLogin("SASL_SSL", "x")}); len(c.Warnings) != 1 {
		t.Errorf("credentials without TLS drew the warnings %q", c.Warnings)
	}
	if urls := connect(t, Sources{Bootstrap: "b", Admin: "r1,https://r2:1/"}).Admin.URLs; fmt.Sprint(urls) != "[http://r1:9644 https://r2:1]" {
		t.Errorf("URLs are %v", urls)
	}
}
