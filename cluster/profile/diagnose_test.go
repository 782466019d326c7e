package profile

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var errFailed = errors.New("the first request failed")

func plainLogin(protocol, secret string) []string {
	return []string{"security.protocol=" + protocol, "sasl.mechanism=PLAIN", "sasl.username=ops", "sasl.password=" + secret}
}

func TestDiagnoseNamesCauseAndRemedy(t *testing.T) {
	allow(t, time.Minute)
	ca, otherCA := newCA("Our CA"), newCA("Other\x1b[2J CA")
	server, stranger := ca.issueFor("127.0.0.1"), otherCA.issueFor("stranger")
	expired := ca.issue(x509.Certificate{NotBefore: time.Unix(0, 0), NotAfter: time.Unix(86400, 0)})
	trust := []string{"security.protocol=SSL", "ssl.ca.pem=" + ca.certPEM()}
	asStranger := append([]string{"ssl.key.pem=" + stranger.keyPEM(), "ssl.certificate.pem=" + stranger.certPEM()}, trust...)
	withSASL := listener{mechanism: "PLAIN", credential: "ops\x00right"}.start(t)
	login := plainLogin("SASL_PLAINTEXT", password)
	mutual, mutual12 := server.serving(ca), server.serving(ca)
	mutual12.MaxVersion = tls.VersionTLS12
	closed := closedPort(t)
	web := serve(t, func(conn net.Conn) {
		_, _ = io.WriteString(conn, "HTTP/1.1 400 Bad Request\r\n\r\n")
		silent(conn)
	})

	for name, c := range map[string]struct {
		addr  string
		pairs []string
		want  []string
	}{
		"refused":           {closed, nil, []string{closed + " refused", "check the port"}},
		"all refused":       {closed + "," + closedPort(t), nil, []string{"none of the 2 bootstrap addresses"}},
		"furthest wins":     {closed + "," + withSASL, nil, []string{"requires SASL"}},
		"not Kafka":         {web, nil, []string{"is not a Kafka broker"}},
		"not Kafka, by TLS": {web, trust, []string{"is not a Kafka broker"}},
		"dead tunnel":       {serve(t, func(net.Conn) {}), nil, []string{"closes the connection", "tunnel"}},
		"TLS to plain":      {listener{}.start(t), trust, []string{"speaks plaintext", "security.protocol=PLAINTEXT"}},
		"TLS to SASL plain": {withSASL, trust, []string{"speaks plaintext", "security.protocol=SASL_PLAINTEXT"}},
		"plain to TLS":      {listener{tls: server.serving()}.start(t), login, []string{"expects TLS", "security.protocol=SASL_SSL"}},
		"unknown CA":        {listener{tls: stranger.serving()}.start(t), trust, []string{"unknown CA", "CN=Other", "ssl.truststore.location"}},
		"CA without host":   {listener{tls: stranger.serving()}.start(t), append([]string{keyCheckHost + "="}, trust...), []string{"unknown CA"}},
		"wrong name":        {listener{tls: ca.issueFor("b1.example").serving()}.start(t), trust, []string{"is for b1.example, not 127.0.0.1", keyCheckHost}},
		"expired":           {listener{tls: expired.serving()}.start(t), trust, []string{"to 1970-01-02", "renew"}},
		"no client cert":    {listener{tls: mutual}.start(t), trust, []string{"requires a client certificate", "ssl.keystore.location"}},
		"the same, TLS 1.2": {listener{tls: mutual12}.start(t), trust, []string{"requires a client certificate"}},
		"untrusted client":  {listener{tls: mutual}.start(t), asStranger, []string{"does not accept the client certificate CN=stranger"}},
		"TLS version":       {listener{tls: mutual12}.start(t), append([]string{"ssl.enabled.protocols=TLSv1.3"}, trust...), []string{"protocol version", "ssl.enabled.protocols"}},
		"SASL missing":      {withSASL, nil, []string{"requires SASL", "SASL_PLAINTEXT", "one of PLAIN"}},
		"SASL unwanted":     {listener{}.start(t), login, []string{"does not use SASL"}},
		"wrong password":    {withSASL, login, []string{`rejected the user "ops" or its password`}},
		"wrong mechanism":   {withSASL, append(login[:4:4], "sasl.mechanisms=SCRAM-SHA-256"), []string{"does not offer the SASL mechanism SCRAM-SHA-256", "has: PLAIN"}},
		"advertised":        {listener{advertised: closed}.start(t), nil, []string{"broker 7 advertises " + closed, "ballast.address.map=" + closed + "="}},
		"mapped":            {listener{advertised: "b1.example:9092"}.start(t), []string{"ballast.address.map=b1.example:9092=" + closed}, []string{"advertises b1.example:9092", closed + " refused", "tunnel is up"}},
	} {
		t.Run(name, func(t *testing.T) {
			err := connect(t, Sources{Bootstrap: c.addr, Pairs: c.pairs}).Diagnose(t.Context(), errFailed)
			wantError(t, err, c.want...)
			if strings.ContainsFunc(err.Error(), unicode.IsControl) {
				t.Errorf("%q holds a control character", err)
			}
		})
	}
}

func TestDiagnoseEndsAgainstASilentPort(t *testing.T) {
	allow(t, 300*time.Millisecond)
	expired, cancel := context.WithDeadline(t.Context(), time.Now())
	defer cancel()
	addr := serve(t, silent)
	wantError(t, Plaintext("c", addr).Diagnose(expired, expired.Err()), addr, "check the")
}

func TestUnknownHost(t *testing.T) {
	p := probe{Connection: &Connection{}, target: "b1.example:9092"}
	wantError(t, p.dialFault(&net.OpError{Err: &net.DNSError{IsNotFound: true}}), "the host b1.example is unknown")
}

func TestDiagnoseLeavesOtherErrorsAlone(t *testing.T) {
	allow(t, time.Minute)
	broken := Plaintext("c", closedPort(t))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for name, err := range map[string]error{
		"one address works": Plaintext("c", closedPort(t), listener{}.start(t)).Diagnose(t.Context(), errFailed),
		"interrupted":       broken.Diagnose(cancelled, errFailed),
		"a broker answered": broken.Diagnose(t.Context(), errors.Join(errFailed, kerr.InvalidTopicException)),
	} {
		if !errors.Is(err, errFailed) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestMissingACL(t *testing.T) {
	err := MissingACL(kmsg.ElectLeaders, fmt.Errorf("elect: %w", kerr.ClusterAuthorizationFailed))
	wantError(t, err, "Alter on Cluster")
	if !errors.Is(err, kerr.ClusterAuthorizationFailed) {
		t.Error("the broker's error is lost")
	}
	wantError(t, MissingACL(kmsg.IncrementalAlterConfigs, kerr.TopicAuthorizationFailed), "AlterConfigs on Topic")
	wantError(t, MissingACL(kmsg.DescribeLogDirs, kerr.ClusterAuthorizationFailed), "Describe on Cluster")
	if MissingACL(kmsg.Metadata, nil) != nil || MissingACL(kmsg.Metadata, errFailed).Error() != errFailed.Error() {
		t.Error("other errors must pass through")
	}
}
