package profile

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
)

// Connection is all that it takes to reach one cluster.
type Connection struct {
	// Name is what screens and confirmations call the cluster.
	Name      string
	Bootstrap []string
	ReadOnly  bool
	Theme     string
	// RestartCommand is the shell command that restarts a node, or "". Only a profile or a flag gives it, never a client file.
	RestartCommand string
	// ClusterID is the id that the cluster must have, if not empty.
	ClusterID string
	// AddressMap gives the host:port to dial in place of an advertised one.
	AddressMap map[string]string
	Admin      Admin
	// Timeout is the longest wait for one answer, from --timeout or else the client file. Zero leaves it to the client,
	// which then goes by how quick the link is.
	Timeout time.Duration
	// Warnings are about the settings, for the user to see once.
	Warnings []string
	// Dial opens the connections beneath TLS, those of a diagnosis too. Nil means TCP.
	Dial func(ctx context.Context, network, addr string) (net.Conn, error)

	dialTimeout    time.Duration // for TCP, and again for TLS
	loginTimeout   time.Duration // for a server that hands out credentials
	canonicalSeeds bool
	clientID       string
	tls            *tlsPolicy // nil for plaintext
	login          login      // without a mechanism for no SASL
}

// Plaintext returns a connection with neither TLS nor SASL.
func Plaintext(name string, bootstrap ...string) *Connection {
	return &Connection{Name: name, Bootstrap: bootstrap}
}

// Options configures a Kafka client: seeds, dialer, TLS and SASL.
func (c *Connection) Options() []kgo.Opt {
	options := []kgo.Opt{kgo.SeedBrokers(c.seeds()...), kgo.ClientID(c.clientName()), kgo.Dialer(c.dial)}
	if c.login.mechanism != nil {
		options = append(options, kgo.SASL(c.mechanism()))
	}
	return options
}

// Prepare gets what a login needs from servers other than Kafka, such as a token, within their own time limits. Call
// it before a request with a short deadline. Once it has succeeded it returns at once, and keeps the
// credentials renewed in the background for as long as it goes on being called.
func (c *Connection) Prepare(ctx context.Context) error {
	if c.login.prepare == nil {
		return nil
	}
	return explained(c.login.prepare(ctx))
}

func (c *Connection) mechanism() sasl.Mechanism {
	return namedMechanism{c.login.mechanism, c.advertised}
}

func (c *Connection) clientName() string { return cmp.Or(c.clientID, "ballast") }

// security describes the protocol and the mechanism, as in "SASL_SSL SCRAM-SHA-512".
func (c *Connection) security() string {
	protocol := protocolFor(c.tls != nil, c.login.mechanism != nil)
	if c.login.mechanism == nil {
		return protocol
	}
	return protocol + " " + c.login.mechanism.Name()
}

// String keeps keys and credentials out of whatever prints a connection.
func (c *Connection) String() string {
	return fmt.Sprintf("%s (%s, %s)", c.Name, strings.Join(c.Bootstrap, ","), c.security())
}

// CheckClusterID fails if another cluster answers than the one expected.
func (c *Connection) CheckClusterID(actual string) error {
	if c.ClusterID == "" || c.ClusterID == actual {
		return nil
	}
	return &Diagnosis{
		Cause:  fmt.Sprintf("%s should be the cluster %q, but %q answers", c.Name, c.ClusterID, actual),
		Remedy: "check the addresses and any tunnel; if the cluster was rebuilt, update the expected cluster id",
	}
}

func (c *Connection) dial(ctx context.Context, _, addr string) (net.Conn, error) {
	limit := cmp.Or(c.dialTimeout, c.Timeout, defaultDialTimeout)
	conn, err := c.dialTCP(ctx, addr, limit)
	if err != nil || c.tls == nil {
		return conn, err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*limit) // TLS 1.2 takes two answers
	defer cancel()
	return handshake(ctx, conn, c.tls.forHost(c.serverName(addr)))
}

func (c *Connection) dialTCP(ctx context.Context, addr string, limit time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if c.Dial != nil {
		return c.Dial(ctx, "tcp", c.route(addr))
	}
	return new(net.Dialer).DialContext(ctx, "tcp", c.route(addr))
}

func handshake(ctx context.Context, conn net.Conn, config *tls.Config) (net.Conn, error) {
	secured := tls.Client(conn, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		conn.Close()
		return nil, err
	}
	return secured, nil
}

func (c *Connection) route(addr string) string {
	return cmp.Or(c.AddressMap[strings.ToLower(addr)], addr)
}

// advertised returns the address that a broker's certificate and principal are for, also when the near end of its
// tunnel is given as a bootstrap address.
func (c *Connection) advertised(addr string) string {
	if c.route(addr) == addr {
		for _, advertised := range slices.Sorted(maps.Keys(c.AddressMap)) {
			if c.AddressMap[advertised] == addr {
				return advertised
			}
		}
	}
	return addr
}

func (c *Connection) serverName(addr string) string { return hostOf(c.advertised(addr)) }
