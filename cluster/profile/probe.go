package profile

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

// step is a stage of connecting, in order.
type step int

const (
	stepDial step = iota
	stepGreet
	stepLogIn
	stepMetadata
)

// probe is one attempt to connect to one address.
type probe struct {
	*Connection
	target string // as configured or advertised
	addr   string // the same, fit to show

	// patience is the wait for each answer. A limit on the whole would take a distant cluster for a silent one.
	patience time.Duration

	reached step
	// certificateAsked says that the server asked for a client certificate.
	certificateAsked bool
	brokers          []kmsg.MetadataResponseBroker
	fault            *Diagnosis
}

func (c *Connection) probe(ctx context.Context, addr string) probe {
	p := probe{Connection: c, target: addr, addr: cluster.Plain(addr), patience: cmp.Or(c.Timeout, diagnosisTime)}
	if p.fault = p.run(ctx); p.fault != nil {
		// Certificates and mechanism lists are the server's words.
		p.fault.Cause, p.fault.Remedy = cluster.Plain(p.fault.Cause), cluster.Plain(p.fault.Remedy)
	}
	return p
}

func (p *probe) run(ctx context.Context) *Diagnosis {
	conn, err := p.dialTCP(ctx, p.target, p.patience)
	if err != nil {
		return p.dialFault(err)
	}
	defer conn.Close()

	p.reached = stepGreet
	var config *tls.Config
	if p.tls != nil {
		config = p.tls.forHost(p.serverName(p.target))
		config.GetClientCertificate = p.chooseCertificate
	}
	w, err := p.greet(ctx, patientConn{conn, p.patience}, config)
	if err != nil {
		return p.greetingFault(ctx, err)
	}
	if p.reached = stepLogIn; p.login.mechanism != nil {
		if offered, err := w.offer(p.login.mechanism.Name()); err != nil {
			return p.mechanismFault(offered, err)
		}
		if err := w.authenticate(ctx, p.mechanism(), p.target); err != nil {
			return p.loginFault(err)
		}
	}
	p.reached = stepMetadata
	if p.brokers, err = w.brokers(); err != nil {
		return p.metadataFault(ctx, config, err)
	}
	return nil
}

// patientConn gives the answer to each write a time limit of its own.
type patientConn struct {
	net.Conn
	patience time.Duration
}

func (c patientConn) Write(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.patience)) // fails only if it is closed, as the write then does
	return c.Conn.Write(data)
}

// chooseCertificate chooses as Go does, and notes that it was asked.
func (p *probe) chooseCertificate(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
	p.certificateAsked = true
	for _, own := range p.tls.base.Certificates {
		if request.SupportsCertificate(&own) == nil {
			return &own, nil
		}
	}
	return &tls.Certificate{}, nil
}

// greet secures a connection if config is not nil, and checks that Kafka answers.
// Reads and writes on it fail once ctx ends.
func (p *probe) greet(ctx context.Context, conn net.Conn, config *tls.Config) (wire, error) {
	raw := conn
	context.AfterFunc(ctx, func() { raw.Close() })
	if config != nil {
		var err error
		if conn, err = handshake(ctx, conn, config); err != nil {
			return wire{}, err
		}
	}
	w := wire{conn, p.clientName()}
	return w, w.greet()
}

// tryOther connects again in another way and asks for the SASL mechanisms. It
// sends no credentials, so that asking in plaintext gives nothing away.
func (p *probe) tryOther(ctx context.Context, config *tls.Config, first error) (offered []string, err error) {
	patience := p.patience
	if isTimeout(first) {
		patience = patience * 3 / 7 // the user has waited in full once
	}
	conn, err := p.dialTCP(ctx, p.target, patience)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	w, err := p.greet(ctx, patientConn{conn, patience}, config)
	if err != nil {
		return nil, err
	}
	offered, _ = w.offer("NONE") // always refused, with the list if the listener has one
	return offered, nil
}

// speaksTLS reports whether the port presents a certificate, and trusts none.
func (p *probe) speaksTLS(ctx context.Context, first error) bool {
	_, err := p.tryOther(ctx, &tls.Config{ServerName: p.serverName(p.target), RootCAs: noAuthorities}, first)
	_, presented := errors.AsType[*tls.CertificateVerificationError](err)
	return presented || isAlert(err)
}
