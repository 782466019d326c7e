package profile

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// tokenSource returns a bearer token that is good now.
type tokenSource func(context.Context) (Secret, error)

func fixedToken(token Secret) tokenSource {
	return func(context.Context) (Secret, error) { return token, nil }
}

func (s settings) tokenSource(timeout time.Duration) (tokenSource, error) {
	if s.get(keyToken) != "" {
		return fixedToken(s[keyToken].value), nil
	}
	if s.get(keyTokenURL) == "" {
		return nil, s.errorf(keyMechanism, "%s needs %s, or %s with client credentials", mechanismOAuth, keyToken, keyTokenURL)
	}
	endpoint, err := url.Parse(s.get(keyTokenURL))
	switch {
	case err == nil && endpoint.Scheme == "file":
		// Read each time, since another program renews it.
		return func(context.Context) (Secret, error) {
			token, err := readValue(endpoint.Path)
			if err != nil {
				return Secret{}, &Diagnosis{Cause: err.Error(), Remedy: "check " + keyTokenURL}
			}
			return newSecret(strings.TrimSpace(token)), nil
		}, nil
	case err != nil || endpoint.Host == "" || (endpoint.Scheme != "http" && endpoint.Scheme != "https"):
		return nil, s.errorf(keyTokenURL, "expected an https, http or file URL")
	case s.get(keyOAuthID) == "" || s.get(keyOAuthSecret) == "":
		return nil, s.errorf(keyTokenURL, "the token server needs clientId and clientSecret in %s, or %s and %s", keyJAAS, keyOAuthID, keyOAuthSecret)
	}
	policy, err := s.under(forTokenServer).tlsPolicy()
	if err != nil {
		return nil, err
	}
	server := &tokenServer{
		host: endpoint.Host,
		grant: &clientcredentials.Config{
			ClientID: s.get(keyOAuthID), ClientSecret: s.get(keyOAuthSecret),
			TokenURL: endpoint.String(), Scopes: strings.Fields(s.get(keyOAuthScope)),
		},
		client: &http.Client{
			Timeout:   timeout,
			Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: policy.forHTTP(), DisableKeepAlives: true},
			// A redirect would carry the client secret to a host that nobody configured.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	return (&renewed[Secret]{fetch: server.token}).get, nil
}

// tokenServer hands out tokens by the client credentials grant. All broker
// connections share one token until it is about to expire.
type tokenServer struct {
	host   string
	grant  *clientcredentials.Config
	client *http.Client
}

func (t *tokenServer) token(ctx context.Context) (Secret, time.Time, error) {
	token, err := t.grant.Token(context.WithValue(ctx, oauth2.HTTPClient, t.client))
	if err != nil {
		return Secret{}, time.Time{}, t.explain(err)
	}
	if token.Expiry.IsZero() {
		token.Expiry = time.Now().Add(time.Minute)
	}
	return newSecret(token.AccessToken), token.Expiry, nil
}

var oauthErrorCodes = []string{"invalid_request", "invalid_client", "invalid_grant", "unauthorized_client", "unsupported_grant_type", "invalid_scope"}

// explain drops the response body and the URL, either of which may hold a secret.
func (t *tokenServer) explain(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		reason := http.StatusText(refusal.Response.StatusCode)
		if slices.Contains(oauthErrorCodes, refusal.ErrorCode) {
			reason = refusal.ErrorCode
		}
		return &Diagnosis{
			Cause:  fmt.Sprintf("the token server %s gave no token (%d %s)", t.host, refusal.Response.StatusCode, reason),
			Remedy: "check the client id, the client secret, the scope and " + keyTokenURL,
		}
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return &Diagnosis{
			Cause:  fmt.Sprintf("cannot reach the token server %s (%v)", t.host, failed.Err),
			Remedy: "check " + keyTokenURL + "; a private CA for it goes in https.ca.location",
		}
	}
	return &Diagnosis{Cause: "the answer of the token server " + t.host + " holds no access token", Remedy: "check " + keyTokenURL}
}
