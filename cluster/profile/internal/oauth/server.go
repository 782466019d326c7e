// Package oauth gets bearer tokens as Kafka's, librdkafka's and Strimzi's clients do.
package oauth

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"ballast/cluster/profile/internal/credential"
)

// Style is a way to send a client's id and secret.
type Style int

// RFC 6749 asks for EncodedHeader, but Kafka's clients send PlainHeader, and some servers take only one of the three.
const (
	PlainHeader Style = iota
	EncodedHeader
	InForm
)

// Server is a token endpoint, and what to ask of it.
//
// golang.org/x/oauth2 always encodes the secret, so it cannot send what Kafka's clients send.
type Server struct {
	URL     *url.URL
	TLS     *tls.Config
	Timeout time.Duration
	// Form returns the fields of a request. It is called for each, since an assertion is good only once.
	Form func() (url.Values, error)

	// ClientID and ClientSecret are sent in each of the Styles, until the server takes one. With no style, they are not.
	ClientID, ClientSecret string
	Styles                 []Style
}

type reply struct {
	AccessToken string      `json:"access_token"`
	IDToken     string      `json:"id_token"` // Kafka's client takes it if there is no access token
	ExpiresIn   json.Number `json:"expires_in"`
	Error       string      `json:"error"`
	status      int
}

// refused reports an answer that another style of sending the secret may change. A bad grant is not sent again, since
// each wrong password counts towards locking its account.
func (r reply) refused() bool {
	return r.Error != "invalid_grant" && (r.status == http.StatusBadRequest || r.status == http.StatusUnauthorized || r.status == http.StatusForbidden)
}

const urlKey = "sasl.oauthbearer.token.endpoint.url"

// errorCodes are all that is repeated of a refusal, since careless servers quote the secret in the rest.
var errorCodes = []string{"invalid_request", "invalid_client", "invalid_grant", "unauthorized_client", "unsupported_grant_type", "invalid_scope"}

// Token asks for a token, and says when it ends. It is not safe for concurrent use.
func (s *Server) Token(ctx context.Context) (string, time.Time, error) {
	answer, err := s.ask(ctx, s.Styles)
	for i := 1; i < len(s.Styles) && err == nil && answer.refused(); i++ {
		if other, err := s.ask(ctx, s.Styles[i:]); err == nil && other.status == http.StatusOK {
			answer, s.Styles = other, s.Styles[i:i+1]
		}
	}
	switch {
	case err != nil:
		return "", time.Time{}, err
	case answer.status/100 != 2:
		reason := http.StatusText(answer.status)
		if slices.Contains(errorCodes, answer.Error) {
			reason = answer.Error
		}
		remedy := "check the client id, the client secret, the scope and " + urlKey
		if answer.Error == "invalid_grant" {
			remedy = "the refresh token, the assertion or the user's password is wrong or has expired"
		}
		return "", time.Time{}, credential.Faultf(remedy, "the token server %s gave no token (%d %s)", s.URL.Host, answer.status, reason)
	case answer.AccessToken == "":
		return "", time.Time{}, credential.Faultf("check "+urlKey, "the answer of the token server %s holds no access token", s.URL.Host)
	}
	return answer.AccessToken, answer.end(), nil
}

// ask sends one request, in the first of the styles.
func (s *Server) ask(ctx context.Context, styles []Style) (reply, error) {
	request, err := s.request(ctx, styles)
	if err != nil {
		return reply{}, err
	}
	client := &http.Client{
		Timeout:   s.Timeout,
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: s.TLS, DisableKeepAlives: true},
		// A redirect would carry the client secret to a host that nobody configured.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok { // its own text holds the URL, which may hold a secret
		if failed.Timeout() {
			return reply{}, credential.Faultf("check "+urlKey+"; if it is just slow, raise --timeout", "the token server %s does not answer within %s", s.URL.Host, s.Timeout)
		}
		return reply{}, credential.Faultf("check "+urlKey+"; a private CA for it goes in https.ca.location", "cannot reach the token server %s (%v)", s.URL.Host, failed.Err)
	}
	defer response.Body.Close()
	answer := reply{status: response.StatusCode}
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&answer) // what is not JSON leaves no token
	answer.AccessToken = cmp.Or(answer.AccessToken, answer.IDToken)
	return answer, nil
}

func (s *Server) request(ctx context.Context, styles []Style) (*http.Request, error) {
	form, err := s.Form()
	if err != nil {
		return nil, err
	}
	if len(styles) > 0 && styles[0] == InForm {
		form.Set("client_id", s.ClientID)
		form.Set("client_secret", s.ClientSecret)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL.String(), strings.NewReader(form.Encode()))
	if err != nil {
		return nil, credential.Faultf("check "+urlKey, "the token server's URL is not valid")
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Accept", "application/json")
	switch {
	case len(styles) == 0:
	case styles[0] == PlainHeader:
		request.SetBasicAuth(s.ClientID, s.ClientSecret)
	case styles[0] == EncodedHeader:
		request.SetBasicAuth(url.QueryEscape(s.ClientID), url.QueryEscape(s.ClientSecret))
	}
	return request, nil
}

// end takes the earlier of the reply's word and the token's own, which is the one that a broker goes by.
func (r reply) end() time.Time {
	seconds, _ := r.ExpiresIn.Float64()
	life := time.Duration(min(max(seconds, 0), 86400) * float64(time.Second))
	var claims jwt.RegisteredClaims
	if _, _, err := jwt.NewParser().ParseUnverified(r.AccessToken, &claims); err == nil && claims.ExpiresAt != nil {
		if own := time.Until(claims.ExpiresAt.Time); own > 0 && (life == 0 || own < life) {
			life = own
		}
	}
	return time.Now().Add(cmp.Or(life, time.Minute))
}
