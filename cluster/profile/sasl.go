package profile

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

const (
	mechanismPlain    = "PLAIN"
	mechanismScram256 = "SCRAM-SHA-256"
	mechanismScram512 = "SCRAM-SHA-512"
	mechanismOAuth    = "OAUTHBEARER"
)

var mechanisms = []string{mechanismPlain, mechanismScram256, mechanismScram512, mechanismOAuth}

// credentials is a user and password, a source of tokens, or nothing.
type credentials struct {
	user     string
	password Secret
	token    tokenSource
}

// login is how a connection authenticates.
type login struct {
	credentials
	mechanism sasl.Mechanism
}

func (s settings) mechanismName() (string, error) {
	name := strings.ToUpper(s.get(keyMechanism))
	if name == "" {
		return "", s.errorf(keyProtocol, "SASL needs %s, whose default is Kerberos, which ballast does not support: set it to one of %s",
			keyMechanism, strings.Join(mechanisms, ", "))
	}
	if !slices.Contains(mechanisms, name) {
		return "", s.unsupported(keyMechanism, mechanisms...)
	}
	return name, nil
}

func (s settings) login(timeout time.Duration) (login, error) {
	name, err := s.mechanismName()
	if err != nil {
		return login{}, err
	}
	if name == mechanismOAuth {
		return s.oauthLogin(timeout)
	}
	user, password := s.get(keyUsername), s.get(keyPassword)
	if user == "" || password == "" {
		return login{}, s.errorf(keyMechanism, "%s needs a user and a password: set %s, or %s and %s", name, keyJAAS, keyUsername, keyPassword)
	}
	delegated, err := s.boolean(keyDelegation, false)
	l := login{credentials: credentials{user: user, password: newSecret(password)}}
	switch name {
	case mechanismPlain:
		l.mechanism = plain.Auth{User: user, Pass: password}.AsMechanism()
	case mechanismScram256:
		l.mechanism = scram.Auth{User: user, Pass: password, IsToken: delegated}.AsSha256Mechanism()
	default:
		l.mechanism = scram.Auth{User: user, Pass: password, IsToken: delegated}.AsSha512Mechanism()
	}
	return l, err
}

func (s settings) oauthLogin(timeout time.Duration) (login, error) {
	token, err := s.tokenSource(timeout)
	if err != nil {
		return login{}, err
	}
	extensions := map[string]string{}
	for pair := range strings.SplitSeq(s.get(keyOAuthExtras), ",") {
		name, value, found := strings.Cut(strings.TrimSpace(pair), "=")
		if found {
			extensions[name] = value
		} else if name != "" {
			return login{}, s.errorf(keyOAuthExtras, "expected name=value[,name=value]")
		}
	}
	return login{credentials{token: token}, oauth.Oauth(func(ctx context.Context) (oauth.Auth, error) {
		secret, err := token(ctx)
		return oauth.Auth{Token: secret.reveal(), Extensions: extensions}, err
	})}, nil
}

// describe names whose credentials these are, for an error.
func (c credentials) describe() string {
	if c.token != nil {
		return "the token"
	}
	return fmt.Sprintf("the user %q or its password", c.user)
}
