package profile

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
)

// password is every secret in these tests, so that one check finds any leak.
const password = "hunter2-secret"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write[T string | []byte](t *testing.T, content T) string {
	path := filepath.Join(t.TempDir(), "file")
	return must(path, os.WriteFile(path, []byte(content), 0o600))
}

// resolve never reads the config file of whoever runs the tests.
func resolve(t *testing.T, sources Sources) (*Connection, error) {
	if sources.Store.Path == "" {
		sources.Store = newStore(t)
	}
	return Resolve(sources)
}

func newStore(t *testing.T) Store {
	return Store{Path: filepath.Join(t.TempDir(), "ballast", "config.yaml")}
}

func connect(t *testing.T, sources Sources) *Connection {
	t.Helper()
	c, err := resolve(t, sources)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error %q lacks %q", err, part)
		}
	}
	if strings.Contains(fmt.Sprintf("%v %+v %#v", err, err, err), "hunter2") {
		t.Errorf("error %#v holds a secret", err)
	}
}

type identity struct {
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

func newCA(name string) identity {
	return identity{}.issue(x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
}

// issue signs a certificate, or has it sign itself if id is zero.
func (id identity) issue(template x509.Certificate) identity {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	if template.NotAfter.IsZero() {
		template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	}
	if id.cert == nil {
		id = identity{&template, key}
	}
	return identity{must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, &template, id.cert, &key.PublicKey, id.key)))), key}
}

func (id identity) issueFor(name string) identity {
	template := x509.Certificate{Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}}
	if ip := net.ParseIP(name); ip != nil {
		template.DNSNames, template.IPAddresses = nil, []net.IP{ip}
	}
	return id.issue(template)
}

func pemOf(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func (id identity) certPEM() string { return pemOf("CERTIFICATE", id.cert.Raw) }

func (id identity) keyPEM() string {
	return pemOf("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(id.key)))
}

// serving returns a server's configuration, which requires a client
// certificate if a CA is given.
func (id identity) serving(clientCAs ...identity) *tls.Config {
	config := &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{id.cert.Raw}, PrivateKey: id.key}}}
	for _, trusted := range clientCAs {
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
		config.ClientCAs.AddCert(trusted.cert)
	}
	return config
}

// jks returns a store that trusts id and holds the given keys.
func (id identity) jks(keyPassword string, keys ...identity) []byte {
	store := keystore.New()
	root := keystore.Certificate{Type: "X509", Content: id.cert.Raw}
	must(0, store.SetTrustedCertificateEntry("ca", keystore.TrustedCertificateEntry{Certificate: root}))
	for i, own := range keys {
		must(0, store.SetPrivateKeyEntry(fmt.Sprint("key", i), keystore.PrivateKeyEntry{
			PrivateKey:       must(x509.MarshalPKCS8PrivateKey(own.key)),
			CertificateChain: []keystore.Certificate{{Type: "X509", Content: own.cert.Raw}},
		}, []byte(keyPassword)))
	}
	var data bytes.Buffer
	must(0, store.Store(&data, []byte(password)))
	return data.Bytes()
}
