// Package admin is a thin client of Redpanda's Admin API. It talks only to the addresses that it was given, sends
// only the requests on its allow-list, and reports failures as the errors of package cluster.
package admin

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"ballast/cluster"
)

// These limits apply unless the user gave one, and are stretched by the link's round trip.
const (
	// readTimeout outlasts the 5 s after which the server gives up on a peer during a read.
	readTimeout = 6 * time.Second
	// longTimeout outlasts the 10 s that it waits during a change, or for a peer's health report.
	longTimeout = 15 * time.Second
	// listTimeout is for an answer that grows with the cluster.
	listTimeout = 30 * time.Second

	maxAnswer = 256 << 20
)

// Config says how to reach the API.
type Config struct {
	URLs      []string
	TLS       *tls.Config
	Authorize func(*http.Request) error
	ReadOnly  bool
	Timeout   time.Duration
	Dial      func(ctx context.Context, network, addr string) (net.Conn, error)
}

// Client is safe for concurrent use.
type Client struct {
	directory directory
	authorize func(*http.Request) error
	readOnly  bool
	timeout   time.Duration
	transport *http.Transport
	gate      http.RoundTripper

	roundTrip    atomic.Int64 // of the last probe, as a time.Duration
	tokenRefused atomic.Bool  // the server takes no bearer token, so none is sent
}

// New returns a client without contacting anything.
func New(cfg Config) (*Client, error) {
	// No Proxy: credentials go to the configured addresses and nowhere else.
	connectTimeout := cmp.Or(cfg.Timeout, longTimeout)
	transport := &http.Transport{
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSClientConfig:     cfg.TLS,
		TLSHandshakeTimeout: connectTimeout,
		MaxIdleConnsPerHost: 8,
		IdleConnTimeout:     time.Minute,
	}
	if cfg.Dial != nil {
		transport.DialContext = cfg.Dial
	}
	c := &Client{authorize: cfg.Authorize, readOnly: cfg.ReadOnly, timeout: cfg.Timeout, transport: transport}
	c.gate = gate{next: transport, readOnly: cfg.ReadOnly}
	for i, text := range cfg.URLs {
		u, err := url.Parse(text)
		if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
			// The address may hold a password, so it is named by its place.
			return nil, fmt.Errorf("address %d of the Admin API is not of the form http://HOST:PORT or https://HOST:PORT", i+1)
		}
		c.directory.addresses = append(c.directory.addresses, &address{url: u})
	}
	if len(cfg.URLs) == 0 {
		return nil, errors.New("no address of the Admin API is configured")
	}
	return c, nil
}

// Close drops the idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// request is one call. The path follows /v1.
type request struct {
	method, path string // GET if there is no method
	query        url.Values
	body         []byte
	timeout      time.Duration // if it is not the usual one
	anyAddress   bool          // it may also go to a broker that has left the cluster
}

func (r request) changes() bool { return r.method != "" }

func get[T any](ctx context.Context, c *Client, req request) (T, error) {
	var value T
	body, err := c.do(ctx, req)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(body, &value); err != nil {
		return value, fmt.Errorf("%w: the answer to GET /v1%s is not what Redpanda's Admin API sends (%s); check the address",
			cluster.ErrUnsupported, req.path, cluster.Plain(err.Error()))
	}
	return value, nil
}

func (c *Client) change(ctx context.Context, method, path string) error {
	_, err := c.do(ctx, request{method: method, path: path})
	return err
}

func (c *Client) changeWith(ctx context.Context, method, path string, body any) (err error) {
	req := request{method: method, path: path}
	if req.body, err = json.Marshal(body); err == nil {
		_, err = c.do(ctx, req)
	}
	return err
}

// do asks each address at most once, the best first, until one gives a final answer. Every change that this package
// sends is safe to repeat. A redirect only picks which configured address is next: its Location is a guess, and wrong
// behind port mappings.
func (c *Client) do(ctx context.Context, req request) (body []byte, err error) {
	queue, err := c.directory.ranked(req.anyAddress)
	if err != nil {
		return nil, err
	}
	configured := queue
	var failure error
	var redirect *redirectError
	for len(queue) > 0 && ctx.Err() == nil {
		next := queue[0]
		queue = slices.Clone(queue[1:])
		body, err := c.ask(ctx, next, req)
		switch {
		case errors.As(err, &redirect):
			if i := slices.IndexFunc(queue, redirect.names); i > 0 {
				queue[0], queue[i] = queue[i], queue[0]
			}
		case err != nil && final(err) && errors.Is(failure, cluster.ErrOutcomeUnknown):
			return nil, fmt.Errorf("%w, and the repeat failed: %w", cluster.ErrOutcomeUnknown, err)
		case err == nil || final(err):
			return body, err
		case errors.Is(err, errTimeout) && !req.changes():
			return nil, err // the node most likely waits for a peer, as the next one would
		case failure == nil || informs(err) > informs(failure):
			failure = err
		}
	}
	switch {
	case failure != nil:
		return nil, failure
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%w from the Admin API: %w", cluster.ErrUnreachable, ctx.Err())
	}
	return nil, redirect.explain(slices.ContainsFunc(configured, redirect.names))
}

func (c *Client) ask(ctx context.Context, to *address, req request) ([]byte, error) {
	// A change that the gate will stop needs no proof of where it would have gone.
	if !req.changes() || !c.readOnly {
		if err := c.identify(ctx, to, req.changes()); err != nil {
			return nil, err
		}
	}
	body, err := c.send(ctx, to, req)
	if req.changes() && mayHaveApplied(err) {
		err = fmt.Errorf("%w: %w", cluster.ErrOutcomeUnknown, err)
	}
	return body, err
}

// Limit is how long to wait for an answer that usually comes within this time.
func (c *Client) Limit(usual time.Duration) time.Duration {
	return cmp.Or(c.timeout, usual+2*time.Duration(c.roundTrip.Load()))
}

// send repeats a request without its bearer token if that drew a 400. Redpanda answers so unless OIDC is enabled,
// even where it wants no credentials, and the token is often only borrowed from the Kafka connection.
func (c *Client) send(ctx context.Context, to *address, req request) ([]byte, error) {
	usual := readTimeout
	if req.changes() {
		usual = longTimeout
	}
	limit := c.Limit(cmp.Or(req.timeout, usual))
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errTimeout)
	defer cancel()

	target := url.URL{Scheme: to.url.Scheme, Host: to.url.Host, Path: "/v1" + req.path, RawQuery: req.query.Encode()}
	out, err := http.NewRequestWithContext(ctx, cmp.Or(req.method, http.MethodGet), target.String(), bytes.NewReader(req.body))
	if err != nil {
		return nil, err
	}
	out.Header.Set("Accept", "application/json")
	out.Header.Set("Content-Type", "application/json")
	if !c.tokenRefused.Load() {
		if err := c.authorize(out); err != nil {
			return nil, fmt.Errorf("%w: no credentials for the Admin API: %w", cluster.ErrDenied, err)
		}
	}
	body, err := c.exchange(out)
	switch {
	case err != nil && errors.Is(context.Cause(ctx), errTimeout):
		return nil, fmt.Errorf("%w from the Admin API at %s %w of %s; --timeout sets another", cluster.ErrUnreachable, to.url.Host, errTimeout, limit.Round(time.Second/10))
	case errors.Is(err, ErrBadRequest) && req.path == identityPath && !req.changes() && strings.HasPrefix(out.Header.Get("Authorization"), "Bearer "):
		c.tokenRefused.Store(true)
		return c.send(ctx, to, req)
	case errors.Is(err, cluster.ErrDenied) && c.tokenRefused.Load():
		return nil, fmt.Errorf("%w; the server takes no bearer token, since OIDC is not among its http_authentication", err)
	}
	return body, err
}

func (c *Client) exchange(out *http.Request) ([]byte, error) {
	resp, err := c.gate.RoundTrip(out)
	if err != nil {
		return nil, transportError(out.URL, err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	if err != nil {
		return nil, transportError(out.URL, err)
	}
	if resp.StatusCode/100 != 2 {
		return nil, answerError(out.URL, resp, body)
	}
	return body, nil
}
