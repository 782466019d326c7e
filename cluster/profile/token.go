package profile

import (
	"cmp"
	"context"
	"strings"
	"time"

	bearer "github.com/twmb/franz-go/pkg/sasl/oauth"

	"ballast/cluster/profile/internal/credential"
)

const strimziHandler = "JaasClientOauthLoginCallbackHandler"

// tokenSource returns a token that is good now.
type tokenSource func(context.Context) (Secret, error)

func fixedToken(token Secret) tokenSource {
	return func(context.Context) (Secret, error) { return token, nil }
}

// tokenIn reads a file each time, since another program renews it.
func (s settings) tokenIn(path, key string) tokenSource {
	return func(context.Context) (Secret, error) {
		token, err := readValue(path)
		if err != nil {
			return Secret{}, &Diagnosis{Cause: err.Error(), Remedy: "check " + s[key].place()}
		}
		return newSecret(strings.TrimSpace(token)), nil
	}
}

// givenToken returns the token in a file or else in a setting, or nil if there is neither.
func (s settings) givenToken(fileKey, key string) tokenSource {
	switch s.winner(fileKey, key) {
	case fileKey:
		return s.tokenIn(s.path(fileKey), fileKey)
	case key:
		return fixedToken(s[key].value)
	}
	return nil
}

func (s settings) oauthLogin(c *Connection) (login, error) {
	l := login{proof: "the token", doubt: "check its expiry, audience, issuer and scope"}
	extensions, err := s.extensions()
	if err != nil {
		return login{}, err
	}
	path, inFile := strings.CutPrefix(s.get(keyTokenURL), "file:")
	switch l.token = s.givenToken(optionTokenFile, keyToken); {
	case l.token != nil:
	case s.wantsUnsecured():
		l.proof, l.doubt = "the unsigned token", "only a broker with Kafka's unsecured validator takes one; others need "+keyTokenURL
		l.token, err = s.unsecuredToken(extensions)
	case s.get(keyTokenURL) == "":
		err = s.errorf(keyMechanism, "%s needs %s, or %s with client credentials", mechanismOAuth, keyToken, keyTokenURL)
	case inFile:
		l.token = s.tokenIn(s[keyTokenURL].from.locate(pathOfURL(path)), keyTokenURL)
	default:
		l.token, l.prepare, err = s.grantedToken(c)
	}
	token := l.token
	l.mechanism = bearer.Oauth(func(ctx context.Context) (bearer.Auth, error) {
		secret, err := token(ctx)
		return bearer.Auth{Token: secret.reveal(), Extensions: extensions}, err
	})
	return l, err
}

// grantedToken shares one token from the token server between all broker connections.
func (s settings) grantedToken(c *Connection) (token tokenSource, prepare func(context.Context) error, err error) {
	server, err := s.tokenServer(c)
	if err != nil {
		return nil, nil, err
	}
	longest, err := s.duration(optionTokenLife, time.Second)
	if s.get(optionTokenLife) == "-1" { // Strimzi's default
		err = nil
	}
	shared := &credential.Renewed[Secret]{Fetch: func(ctx context.Context) (Secret, time.Time, error) {
		token, end, err := server.Token(ctx)
		return newSecret(token), time.Now().Add(min(time.Until(end), cmp.Or(longest, longestTimeout))), err
	}}
	return func(ctx context.Context) (Secret, error) {
		token, err := shared.Get(ctx)
		return token, explained(err)
	}, shared.Prepare, err
}

func (s settings) extensions() (map[string]string, error) {
	extensions := map[string]string{}
	for _, prefix := range []string{optionExtension, optionStrimziExtension} {
		for name, set := range s.under(prefix) {
			if s.get(keyOAuthExtras) == "" || s[keyOAuthExtras].from.rank < set.from.rank {
				extensions[name] = set.value.reveal()
			}
		}
	}
	if len(extensions) > 0 {
		return extensions, nil
	}
	for pair := range strings.SplitSeq(s.get(keyOAuthExtras), ",") {
		name, value, found := strings.Cut(strings.TrimSpace(pair), "=")
		if found {
			extensions[name] = value
		} else if name != "" {
			return nil, s.errorf(keyOAuthExtras, "expected name=value[,name=value]")
		}
	}
	return extensions, nil
}
