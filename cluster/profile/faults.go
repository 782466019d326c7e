package profile

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
)

var noAuthorities = x509.NewCertPool()

const orWaitLonger = "; on a slow link, raise --timeout"

func diagnosis(err error, remedy, cause string, args ...any) *Diagnosis {
	return &Diagnosis{Cause: fmt.Sprintf(cause, args...), Remedy: remedy, Err: err}
}

func isTimeout(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout()
}

// isAlert reports whether the server ended TLS with an alert. Go exports no type for it.
func isAlert(err error) bool {
	opErr, ok := errors.AsType[*net.OpError](err)
	return ok && opErr.Op == "remote error"
}

func (p *probe) dialFault(err error) *Diagnosis {
	addr := p.route(p.target)
	dnsErr, isDNS := errors.AsType[*net.DNSError](err)
	switch {
	case isDNS && dnsErr.IsNotFound:
		return diagnosis(err, "check its spelling, and whether it needs a VPN", "the host %s is unknown", hostOf(addr))
	case isDNS:
		return diagnosis(err, "check its spelling, and this machine's DNS", "the host %s cannot be looked up", hostOf(addr))
	case errors.Is(err, syscall.ECONNREFUSED):
		return diagnosis(err, "check the port, and that the broker is running", "%s refused the connection", addr)
	case isTimeout(err):
		return diagnosis(err, "check the address, firewalls and any VPN"+orWaitLonger, "%s does not answer within %s", addr, p.patience)
	}
	return diagnosis(err, "check the address and this machine's network", "%s cannot be reached (%v)", addr, err)
}

func (p *probe) greetingFault(ctx context.Context, err error) *Diagnosis {
	useSASL := p.login.mechanism != nil
	if p.tls == nil {
		if p.speaksTLS(ctx, err) {
			return diagnosis(err, fmt.Sprintf("set %s=%s", keyProtocol, protocolFor(true, useSASL)), "%s expects TLS, but the connection is plaintext", p.addr)
		}
		return p.strangerFault(err)
	}
	if fault := p.certificateFault(err); fault != nil {
		return fault
	}
	if offered, plainErr := p.tryOther(ctx, nil, err); plainErr == nil {
		return diagnosis(err, fmt.Sprintf("use the broker's TLS port, or set %s=%s if plaintext is meant", keyProtocol, protocolFor(false, len(offered) > 0)),
			"%s speaks plaintext, but the connection uses TLS", p.addr)
	}
	// A broker that rejects a client certificate may reset the connection before its alert is read.
	if p.certificateAsked && !isTimeout(err) && !errors.Is(err, errNotKafka) {
		return p.identityFault(err)
	}
	if isAlert(err) || errors.Is(err, errSuite) {
		return diagnosis(err, fmt.Sprintf("check %s and %s", keyTLSVersions, keyCiphers), "TLS with %s failed (%v)", p.addr, err)
	}
	return p.strangerFault(err)
}

func (p *probe) strangerFault(err error) *Diagnosis {
	_, garbled := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case garbled || errors.Is(err, errNotKafka):
		return diagnosis(err, "check the port", "%s is not a Kafka broker", p.addr)
	case isTimeout(err):
		return diagnosis(err, "check the port; the broker may be hung or still starting"+orWaitLonger,
			"%s accepts the connection but says nothing within %s", p.addr, p.patience)
	}
	return diagnosis(err, "check the port, and the far end of any tunnel or proxy", "%s closes the connection without an answer", p.addr)
}

var brokenSignatures = []x509.SignatureAlgorithm{x509.SHA1WithRSA, x509.ECDSAWithSHA1, x509.MD5WithRSA}

// certificateFault returns nil unless the server's certificate is at fault.
func (p *probe) certificateFault(err error) *Diagnosis {
	if unknown, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		if signature := unknown.Cert.SignatureAlgorithm; slices.Contains(brokenSignatures, signature) && !bytes.Equal(unknown.Cert.RawIssuer, unknown.Cert.RawSubject) {
			return diagnosis(err, "have it reissued with SHA-256; until then, put that certificate itself in "+keyTrustStore,
				"%s presents a certificate, %s, that is signed with %s, which can be forged", p.addr, unknown.Cert.Subject, signature)
		}
		return diagnosis(err, "put that CA in "+keyTrustStore+" or ssl.ca.location",
			"the certificate of %s is signed by an unknown CA, %s", p.addr, unknown.Cert.Issuer)
	}
	if mismatch, ok := errors.AsType[x509.HostnameError](err); ok {
		names := slices.Clone(mismatch.Certificate.DNSNames)
		for _, ip := range mismatch.Certificate.IPAddresses {
			names = append(names, ip.String())
		}
		if len(names) == 0 {
			names = []string{mismatch.Certificate.Subject.CommonName}
		}
		return diagnosis(err, "connect by such a name, or check only the CA with -X "+keyCheckHost+"=",
			"the certificate of %s is for %s, not %s", p.addr, strings.Join(names[:min(len(names), 5)], ", "), mismatch.Host)
	}
	if _, flaw, unreadable := strings.Cut(err.Error(), "failed to parse certificate from server: "); unreadable { // Go has no type for it
		return diagnosis(err, "have it reissued", "the certificate of %s is malformed (%s)", p.addr, flaw)
	}
	invalid, ok := errors.AsType[x509.CertificateInvalidError](err)
	switch {
	case !ok:
		return nil
	case invalid.Reason == x509.Expired:
		return diagnosis(err, "renew it, or correct this machine's clock", "a certificate of %s is %s", p.addr, validity(invalid.Cert))
	}
	return diagnosis(err, "have it reissued", "the certificate of %s cannot be used (%v)", p.addr, invalid)
}

func validity(cert *x509.Certificate) string {
	return fmt.Sprintf("valid only from %s to %s", cert.NotBefore.Format(time.DateOnly), cert.NotAfter.Format(time.DateOnly))
}

func (p *probe) identityFault(err error) *Diagnosis {
	if len(p.tls.base.Certificates) == 0 {
		return diagnosis(err, fmt.Sprintf("set %s, or %s and %s", keyKeyStore, keyCertFile, keyKeyFile), "%s requires a client certificate", p.addr)
	}
	own := p.tls.base.Certificates[0].Leaf
	if now := time.Now(); now.After(own.NotAfter) || now.Before(own.NotBefore) {
		return diagnosis(err, "renew it", "the client certificate %s is %s", own.Subject, validity(own))
	}
	return diagnosis(err, "the broker must trust its issuer, "+own.Issuer.String(), "%s does not accept the client certificate %s", p.addr, own.Subject)
}

func (p *probe) mechanismFault(offered []string, err error) *Diagnosis {
	switch {
	case len(offered) > 0:
		return diagnosis(err, "set "+keyMechanism+" to one that it has: "+strings.Join(offered, ", "),
			"%s does not offer the SASL mechanism %s", p.addr, p.login.mechanism.Name())
	case isTimeout(err):
		return p.strangerFault(err)
	}
	return diagnosis(err, fmt.Sprintf("use the broker's SASL port, or set %s=%s", keyProtocol, protocolFor(p.tls != nil, false)), "%s does not use SASL", p.addr)
}

func (p *probe) loginFault(err error) *Diagnosis {
	if explained, ok := errors.AsType[*Diagnosis](err); ok {
		return new(*explained)
	}
	if isTimeout(err) {
		return diagnosis(err, "check the broker, and whatever it checks credentials with"+orWaitLonger,
			"%s does not answer the %s login within %s", p.addr, p.login.mechanism.Name(), p.patience)
	}
	var reason, remedy string
	if rejected, ok := errors.AsType[rejection](err); ok && p.login.iam {
		reason, remedy = iamRejection(rejected.message.reveal())
	}
	return diagnosis(kerr.SaslAuthenticationFailed, cmp.Or(remedy, p.login.doubt), "%s rejected %s%s", p.addr, p.login.proof, reason)
}

func (p *probe) metadataFault(ctx context.Context, config *tls.Config, err error) *Diagnosis {
	if p.login.mechanism == nil {
		if offered, _ := p.tryOther(ctx, config, err); len(offered) > 0 {
			return diagnosis(err, fmt.Sprintf("set %s=%s, credentials, and %s to one of %s",
				keyProtocol, protocolFor(p.tls != nil, true), keyMechanism, strings.Join(offered, ", ")), "%s requires SASL", p.addr)
		}
	}
	if isTimeout(err) {
		return p.strangerFault(err)
	}
	return diagnosis(err, "check that the port is a broker's and not a KRaft controller's", "%s speaks Kafka's protocol but gives no metadata", p.addr)
}
