package profile

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"strings"
	"time"

	"ballast/cluster/profile/internal/keys"
	"ballast/cluster/profile/internal/oauth"
)

const (
	clientCredentialsGrant = "client_credentials"
	jwtBearerGrant         = "urn:ietf:params:oauth:grant-type:jwt-bearer"
	jwtBearerRetriever     = "JwtBearerJwtRetriever"
	jwtClientAssertion     = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
)

func pathOfURL(afterScheme string) string {
	if link, err := url.Parse("file:" + afterScheme); err == nil {
		return cmp.Or(link.Path, link.Opaque)
	}
	return afterScheme
}

func (s settings) tokenServer(c *Connection) (*oauth.Server, error) {
	address := s.get(keyTokenURL)
	if !strings.Contains(address, "://") {
		address = "http://" + address
		c.Warnings = append(c.Warnings, s[keyTokenURL].place()+" has no scheme, so the token server is asked without TLS, as librdkafka does")
	}
	endpoint, err := url.Parse(address)
	if err != nil || endpoint.Host == "" || (endpoint.Scheme != "http" && endpoint.Scheme != "https") {
		return nil, s.errorf(keyTokenURL, "expected an https, http or file URL")
	}
	policy, err := s.under(forTokenServer).tlsPolicy()
	if err != nil {
		return nil, err
	}
	g, err := s.grant()
	if err != nil {
		return nil, err
	}
	server := &oauth.Server{
		URL: endpoint, TLS: policy.forHTTP(), Timeout: c.loginTimeout, Form: g.form, ClientID: s.get(keyOAuthID), ClientSecret: s.get(keyOAuthSecret),
	}
	if g.withSecret {
		server.Styles = s.secretStyles()
	}
	return server, nil
}

// secretStyles begins with what the file's own client sends.
func (s settings) secretStyles() []oauth.Style {
	id, secret := s.get(keyOAuthID), s.get(keyOAuthSecret)
	switch {
	case url.QueryEscape(id+secret) == id+secret, s.is(keyOAuthEncode, "true"):
		return []oauth.Style{oauth.EncodedHeader, oauth.InForm}
	case s.is(keyLoginHandler, strimziHandler): // which has encoded since 0.18
		return []oauth.Style{oauth.EncodedHeader, oauth.PlainHeader, oauth.InForm}
	}
	return []oauth.Style{oauth.PlainHeader, oauth.EncodedHeader, oauth.InForm}
}

// grant is a request for a token.
type grant struct {
	fields url.Values
	// proof is the value of the field proofField, which may differ in each request.
	proofField string
	proof      tokenSource
	withSecret bool
}

func (g grant) form() (url.Values, error) {
	form := maps.Clone(g.fields)
	maps.DeleteFunc(form, func(_ string, values []string) bool { return values[0] == "" })
	if g.proof == nil {
		return form, nil
	}
	proof, err := g.proof(context.Background())
	form.Set(g.proofField, proof.reveal())
	return form, err
}

// grant chooses among several credentials as the file's own client does.
func (s settings) grant() (grant, error) {
	g := grant{fields: url.Values{
		"grant_type": {cmp.Or(s.get(optionGrantType), clientCredentialsGrant)}, "scope": {s.scope()}, "audience": {s.get(optionAudience)},
	}}
	id, hasSecret := s.get(keyOAuthID), s.get(keyOAuthSecret) != ""
	asserts := s.winner(keyAssertionFile, optionAssertion, keyAssertionClaim+"iss") != "" && !s.is(keyLoginHandler, strimziHandler) && s.get(keyOAuthMethod) == "" ||
		!hasSecret && s.winner(keyAssertionFile, optionAssertion, keyAssertionKeyFile, keyAssertionKeyPEM) != ""
	var err error
	switch refresh := s.givenToken(optionRefreshFile, optionRefresh); {
	case refresh != nil:
		g.fields["grant_type"], g.fields["client_id"] = []string{"refresh_token"}, []string{id}
		g.proofField, g.proof, g.withSecret = "refresh_token", refresh, hasSecret
	case s.get(optionGrantUser) != "":
		g.fields["grant_type"], g.fields["username"] = []string{"password"}, []string{s.get(optionGrantUser)}
		g.proofField, g.proof, g.withSecret = "password", fixedToken(s[optionGrantPassword].value), true
	case s.is(keyRetriever, jwtBearerRetriever), s.is(keyGrantType, jwtBearerGrant):
		g.fields.Set("grant_type", jwtBearerGrant)
		g.proofField = "assertion"
		g.proof, err = s.assertion()
	case asserts:
		g.fields["client_assertion_type"], g.fields["client_id"] = []string{cmp.Or(s.get(optionAssertionType), jwtClientAssertion)}, []string{id}
		g.proofField = "client_assertion"
		g.proof, err = s.assertion()
	case id == "" || !hasSecret:
		err = s.errorf(keyTokenURL, "the token server needs clientId and clientSecret in %s, or %s and %s", keyJAAS, keyOAuthID, keyOAuthSecret)
	default:
		g.withSecret = true
	}
	return g, err
}

// scope undoes the encoding that users of Kafka's clients do themselves, since those send a scope as it is written.
func (s settings) scope() string {
	scope := s.get(keyOAuthScope)
	if decoded, err := url.QueryUnescape(scope); err == nil && !s.is(keyOAuthEncode, "true") && !s.is(keyLoginHandler, strimziHandler) {
		scope = decoded
	}
	return strings.Join(strings.Fields(scope), " ")
}

// assertion returns the assertion that is given, or one that is signed anew each time.
func (s settings) assertion() (tokenSource, error) {
	if given := s.givenToken(keyAssertionFile, optionAssertion); given != nil {
		return given, nil
	}
	key := s.winner(keyAssertionKeyFile, keyAssertionKeyPEM)
	if key == "" {
		return nil, s.errorf(keyTokenURL, "an assertion needs %s or %s", keyAssertionKeyFile, keyAssertionFile)
	}
	assertion, err := s.unsignedAssertion()
	if err != nil {
		return nil, err
	}
	data, err := s.material(key)
	if err != nil {
		return nil, err
	}
	if assertion.Key, err = keys.PrivateKey(data, s.get(keyAssertionPassphrase)); err != nil {
		return nil, s.errorf(key, "%w", err)
	}
	if _, err := assertion.Sign(); err != nil {
		return nil, s.errorf(key, "%w; check %s", err, keyAssertionAlgorithm)
	}
	return func(context.Context) (Secret, error) {
		signed, err := assertion.Sign()
		return newSecret(signed), err
	}, nil
}

func (s settings) unsignedAssertion() (oauth.Assertion, error) {
	a := oauth.Assertion{Algorithm: cmp.Or(strings.ToUpper(s.get(keyAssertionAlgorithm)), "RS256"), Payload: oauth.Claims{}, Backdate: time.Minute}
	for _, claim := range []string{"aud", "iss", "sub"} {
		if value := s.get(keyAssertionClaim + claim); value != "" {
			a.Payload[claim] = value
		}
	}
	life, lifeErr := s.duration(keyAssertionClaim+"exp.seconds", time.Second)
	a.Life = cmp.Or(life, 5*time.Minute)
	var backdateErr, idErr error
	if s.get(keyAssertionClaim+"nbf.seconds") != "" {
		a.Backdate, backdateErr = s.duration(keyAssertionClaim+"nbf.seconds", time.Second)
	}
	a.WithID, idErr = s.boolean(keyAssertionClaim+"jti.include", false)
	if err := cmp.Or(lifeErr, backdateErr, idErr); err != nil || s.get(keyAssertionTemplate) == "" {
		return a, err
	}
	text, err := readText(s.path(keyAssertionTemplate))
	if err == nil {
		err = a.ApplyTemplate(text)
	}
	if err != nil {
		return a, s.errorf(keyAssertionTemplate, "%w", err)
	}
	return a, nil
}
