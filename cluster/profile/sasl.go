package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"ballast/cluster"
	"ballast/cluster/profile/internal/credential"
)

const (
	mechanismPlain    = "PLAIN"
	mechanismScram256 = "SCRAM-SHA-256"
	mechanismScram512 = "SCRAM-SHA-512"
	mechanismOAuth    = "OAUTHBEARER"
	mechanismKerberos = "GSSAPI"
	mechanismIAM      = "AWS_MSK_IAM"
)

var mechanisms = []string{mechanismPlain, mechanismScram256, mechanismScram512, mechanismOAuth, mechanismKerberos, mechanismIAM}

// credentials is what the Admin API can borrow: a user and password, a source of tokens, or nothing.
type credentials struct {
	user     string
	password Secret
	token    tokenSource
}

// login is how a connection authenticates.
type login struct {
	credentials
	mechanism sasl.Mechanism
	// prepare gets what the mechanism needs from another server. It is nil if that is nothing.
	prepare func(context.Context) error
	// proof names what a broker is shown, and doubt says what to check if it is rejected.
	proof, doubt string
	iam          bool
}

func (s settings) mechanismName() (string, error) {
	name := cmp.Or(strings.ToUpper(s.get(keyMechanism)), mechanismKerberos)
	if !slices.Contains(mechanisms, name) {
		return "", s.unsupported(keyMechanism, mechanisms...)
	}
	return name, nil
}

// login may add to the connection's warnings.
func (s settings) login(mechanism string, c *Connection) (login, error) {
	switch {
	case mechanism == mechanismKerberos:
		return s.kerberosLogin()
	case mechanism == mechanismIAM, mechanism == mechanismOAuth && s.is(keyLoginHandler, iamTokenHandler):
		return s.iamLogin(mechanism, c)
	case mechanism == mechanismOAuth:
		return s.oauthLogin(c)
	}
	return s.passwordLogin(mechanism)
}

func (s settings) passwordLogin(mechanism string) (login, error) {
	user, password := s.get(keyUsername), s.get(keyPassword)
	if user == "" || password == "" {
		return login{}, s.errorf(keyMechanism, "%s needs a user and a password: set %s, or %s and %s", mechanism, keyJAAS, keyUsername, keyPassword)
	}
	delegated, err := s.boolean(keyDelegation, false)
	l := login{
		credentials: credentials{user: user, password: newSecret(password)},
		proof:       fmt.Sprintf("the user %q or its password", user), doubt: "check them, and that the user has a " + mechanism + " credential",
	}
	switch mechanism {
	case mechanismPlain:
		l.mechanism, l.doubt = plain.Auth{User: user, Pass: password}.AsMechanism(), "check them"
	case mechanismScram256:
		l.mechanism = scram.Auth{User: user, Pass: password, IsToken: delegated}.AsSha256Mechanism()
	default:
		l.mechanism = scram.Auth{User: user, Pass: password, IsToken: delegated}.AsSha512Mechanism()
	}
	return l, err
}

// namedMechanism logs in by a broker's advertised name, also at the near end of its tunnel.
type namedMechanism struct {
	sasl.Mechanism
	name func(addr string) string
}

func (m namedMechanism) Authenticate(ctx context.Context, addr string) (sasl.Session, []byte, error) {
	session, message, err := m.Mechanism.Authenticate(ctx, m.name(addr))
	return session, message, explained(err)
}

// explained turns a failure to get a credential into a Diagnosis.
func explained(err error) error {
	if fault, ok := errors.AsType[*credential.Fault](err); ok {
		return &Diagnosis{Cause: cluster.Plain(fault.Cause), Remedy: cluster.Plain(fault.Remedy)}
	}
	return err
}
