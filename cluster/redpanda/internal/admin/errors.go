package admin

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"ballast/cluster"
)

// ErrBadRequest is the server's own refusal of a request in the present state. It is a cluster.ErrRejected.
var ErrBadRequest = fmt.Errorf("%w", cluster.ErrRejected)

var (
	errTimeout = errors.New("within the limit")
	// errUnderWay is the 503 for work that the server has been asked for already.
	errUnderWay = errors.New("the server is busy with that already")
)

// final reports an error that any other node would repeat.
func final(err error) bool {
	return !errors.Is(err, cluster.ErrUnreachable) && !errors.Is(err, cluster.ErrNoController)
}

// mayHaveApplied reports an error after which a change may still have been made.
func mayHaveApplied(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return false
	}
	return err != nil && !final(err)
}

// informs ranks the failures of several addresses by how much they say.
func informs(err error) int {
	switch {
	case errors.Is(err, cluster.ErrOutcomeUnknown):
		return 2
	case errors.Is(err, cluster.ErrUnreachable):
		return 0
	}
	return 1
}

// plainError keeps a cause for errors.As, and shows its text without terminal escapes.
type plainError struct{ error }

func (e plainError) Error() string { return cluster.Plain(e.error.Error()) }
func (e plainError) Unwrap() error { return e.error }

func transportError(at *url.URL, err error) error {
	if errors.Is(err, cluster.ErrReadOnly) || errors.Is(err, cluster.ErrUnsupported) {
		return err
	}
	var plainPort tls.RecordHeaderError
	var untrusted *tls.CertificateVerificationError
	remedy := ""
	switch {
	case errors.As(err, &plainPort):
		remedy = "; it does not speak TLS, so write its address with http://"
	case errors.As(err, &untrusted):
		remedy = "; add its CA to the connection's trust store"
	}
	return fmt.Errorf("%w from the Admin API at %s: %w%s", cluster.ErrUnreachable, at.Host, plainError{err}, remedy)
}

func answerError(at *url.URL, resp *http.Response, body []byte) error {
	said := fmt.Sprintf("the Admin API at %s answered %d (%s)", at.Host, resp.StatusCode, message(resp, body))
	switch code := resp.StatusCode; {
	case code/100 == 3:
		location, _ := url.Parse(resp.Header.Get("Location"))
		return &redirectError{location}
	case code == http.StatusUnauthorized:
		return fmt.Errorf("%w: %s; check admin.username and admin.password, or admin.token", cluster.ErrDenied, said)
	case code == http.StatusForbidden:
		return fmt.Errorf("%w: %s; this call needs a user in Redpanda's superusers list", cluster.ErrDenied, said)
	case code == http.StatusNotFound:
		return fmt.Errorf("%w: %s", cluster.ErrNotFound, said)
	case code == http.StatusServiceUnavailable && bytes.Contains(body, []byte("update in progress")):
		return fmt.Errorf("%w: %w: %s", cluster.ErrRetriable, errUnderWay, said)
	case code == http.StatusServiceUnavailable, code == http.StatusGatewayTimeout:
		return fmt.Errorf("%w, or busy: %s", cluster.ErrNoController, said)
	case code == http.StatusTooManyRequests, code >= http.StatusInternalServerError:
		return fmt.Errorf("%w that can be used: %s", cluster.ErrUnreachable, said)
	}
	return fmt.Errorf("%w: %s", ErrBadRequest, said)
}

// message is the server's explanation: an error's message, or any other body as it is, such as the list of bad settings.
func message(resp *http.Response, body []byte) string {
	var fault struct {
		Message string `json:"message"`
	}
	if json.Unmarshal(body, &fault) != nil || fault.Message == "" {
		fault.Message = string(bytes.TrimSpace(body))
	}
	const longest = 300
	return cmp.Or(cluster.Plain(fault.Message[:min(len(fault.Message), longest)]), http.StatusText(resp.StatusCode))
}

// redirectError is a node's answer that only the leader can serve a request.
type redirectError struct{ location *url.URL }

func (*redirectError) Error() string { return "the Admin API redirected the request" }

func (r *redirectError) names(a *address) bool {
	return r.location != nil && strings.EqualFold(r.location.Host, a.url.Host)
}

// explain is the error once every configured address has pointed elsewhere.
func (r *redirectError) explain(configured bool) error {
	if configured {
		return fmt.Errorf("%w, or leadership is changing: every address of the Admin API redirected the request", cluster.ErrNoController)
	}
	where := "another broker"
	if r.location != nil && r.location.Host != "" {
		where = cluster.Plain(r.location.Host)
	}
	return fmt.Errorf("%w: the Admin API redirected the request to %s, which is not a configured address; list every broker's Admin API address",
		cluster.ErrRejected, where)
}
