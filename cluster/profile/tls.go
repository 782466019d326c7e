package profile

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
)

// tlsPolicy is whom to trust, what to check and who we are.
type tlsPolicy struct {
	base      *tls.Config
	checkCert bool
	checkHost bool
	// suites is nil unless the user limits them.
	suites []uint16
}

func (s settings) tlsPolicy() (*tlsPolicy, error) {
	p := &tlsPolicy{base: &tls.Config{MinVersion: tls.VersionTLS12, MaxVersion: tls.VersionTLS13}, checkHost: true}
	var err error
	if p.checkCert, err = s.boolean(keyCheckCert, true); err != nil {
		return nil, err
	}
	if _, given := s[keyCheckHost]; given {
		switch strings.ToLower(s.get(keyCheckHost)) {
		case "", "none":
			p.checkHost = false
		case "https":
		default:
			return nil, s.unsupported(keyCheckHost, "https", "none", "an empty value")
		}
	}
	if p.base.RootCAs, err = s.authorities(); err != nil {
		return nil, err
	}
	if p.base.Certificates, err = s.identities(); err != nil {
		return nil, err
	}
	if err := p.limitVersions(s); err != nil {
		return nil, err
	}
	return p, p.limitSuites(s)
}

func (p *tlsPolicy) limitVersions(s settings) error {
	switch strings.ToUpper(s.get(keyTLSVersion)) {
	case "", "TLS", "SSL", "TLSV1.3":
	case "TLSV1.2":
		p.base.MaxVersion = tls.VersionTLS12
	default:
		return s.unsupported(keyTLSVersion, "TLSv1.2", "TLSv1.3")
	}
	if enabled := splitList(strings.ToUpper(s.get(keyTLSVersions))); len(enabled) > 0 &&
		!p.narrow(slices.Contains(enabled, "TLSV1.2"), slices.Contains(enabled, "TLSV1.3")) {
		return s.unsupported(keyTLSVersions, "TLSv1.2", "TLSv1.3 unless "+keyTLSVersion+" rules it out")
	}
	return nil
}

// narrow rules versions out, and reports whether one is left.
func (p *tlsPolicy) narrow(allow12, allow13 bool) bool {
	if !allow12 {
		p.base.MinVersion = tls.VersionTLS13
	}
	if !allow13 {
		p.base.MaxVersion = tls.VersionTLS12
	}
	return p.base.MinVersion <= p.base.MaxVersion
}

func (p *tlsPolicy) limitSuites(s settings) error {
	names := splitList(strings.ReplaceAll(s.get(keyCiphers), ":", ","))
	if len(names) == 0 {
		return nil
	}
	var versions []uint16
	for _, suite := range tls.CipherSuites() {
		if slices.Contains(names, suite.Name) || slices.Contains(names, opensslName(suite.Name)) {
			p.suites = append(p.suites, suite.ID)
			versions = append(versions, suite.SupportedVersions...)
		}
	}
	p.base.CipherSuites = p.suites
	if !p.narrow(slices.Contains(versions, tls.VersionTLS12), slices.Contains(versions, tls.VersionTLS13)) {
		return s.errorf(keyCiphers, "ballast has none of these suites for the allowed TLS versions; it takes names such as TLS_AES_128_GCM_SHA256")
	}
	return nil
}

// opensslName is how librdkafka's files name a suite of TLS 1.2.
func opensslName(suite string) string {
	return strings.NewReplacer("TLS_", "", "_WITH", "", "AES_", "AES", "_CBC", "", "POLY1305_SHA256", "POLY1305", "_", "-").Replace(suite)
}

// forHost returns the configuration for one broker. Go's own verification is
// replaced, as it can neither skip just the name nor match it as Java does.
func (p *tlsPolicy) forHost(host string) *tls.Config {
	config := p.base.Clone()
	config.ServerName = host
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if err := p.verify(state); err != nil || !p.checkCert || !p.checkHost {
			return err
		}
		return verifyName(state.PeerCertificates[0], host)
	}
	return config
}

// forHTTP returns a configuration for any host.
func (p *tlsPolicy) forHTTP() *tls.Config {
	config := p.base.Clone()
	config.InsecureSkipVerify = !p.checkCert || !p.checkHost
	config.VerifyConnection = p.verify
	return config
}

var errSuite = errors.New("the server chose a suite that is not listed")

// verify checks all but the server's name.
func (p *tlsPolicy) verify(state tls.ConnectionState) error {
	// Go offers every TLS 1.3 suite whatever it is told.
	if p.suites != nil && !slices.Contains(p.suites, state.CipherSuite) {
		return fmt.Errorf("%w: %s", errSuite, tls.CipherSuiteName(state.CipherSuite))
	}
	if !p.checkCert {
		return nil
	}
	options := x509.VerifyOptions{Roots: p.base.RootCAs, Intermediates: x509.NewCertPool()}
	for _, cert := range state.PeerCertificates[1:] {
		options.Intermediates.AddCert(cert)
	}
	_, err := state.PeerCertificates[0].Verify(options)
	return err
}

// verifyName falls back on the common name when a certificate lists no DNS
// name. Java and librdkafka do, and many brokers have such certificates.
func verifyName(leaf *x509.Certificate, host string) error {
	if len(leaf.DNSNames) == 0 && leaf.Subject.CommonName != "" && net.ParseIP(host) == nil {
		named := *leaf
		named.DNSNames = []string{leaf.Subject.CommonName}
		leaf = &named
	}
	return leaf.VerifyHostname(host)
}
