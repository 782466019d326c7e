// Package admin is a thin client of Redpanda's Admin API. It talks only to the addresses that it was given, sends
// only the requests on its allow-list, and reports failures as the errors of package cluster.
package admin

import (
	"bytes"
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
	"sync/atomic"
	"time"

	"ballast/cluster"
)

// The server gives up on its own peers after 5 s for a read and 10 s for a change.
const (
	dialTimeout   = 2 * time.Second
	readTimeout   = 6 * time.Second
	changeTimeout = 12 * time.Second
	maxAnswer     = 256 << 20
)

// Config says how to reach the API.
type Config struct {
	URLs      []string
	TLS       *tls.Config
	Authorize func(*http.Request) error
	ReadOnly  bool
}

// Client is safe for concurrent use.
type Client struct {
	nodes     []*node
	preferred atomic.Int32 // index of the node to ask first
	clusterID atomic.Pointer[string]
	authorize func(*http.Request) error
	readOnly  bool
	transport *http.Transport
	gate      http.RoundTripper
}

// node is one configured address.
type node struct {
	url      *url.URL
	identity atomic.Pointer[identity]
}

// New returns a client without contacting anything.
func New(cfg Config) (*Client, error) {
	// No Proxy: credentials go to the configured addresses and nowhere else.
	transport := &http.Transport{
		DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSClientConfig:     cfg.TLS,
		TLSHandshakeTimeout: dialTimeout,
		MaxIdleConnsPerHost: 8,
		IdleConnTimeout:     time.Minute,
	}
	c := &Client{authorize: cfg.Authorize, readOnly: cfg.ReadOnly, transport: transport}
	c.gate = gate{next: transport, readOnly: cfg.ReadOnly}
	for i, address := range cfg.URLs {
		u, err := url.Parse(address)
		if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
			// The address may hold a password, so it is named by its place.
			return nil, fmt.Errorf("address %d of the Admin API is not of the form http://HOST:PORT or https://HOST:PORT", i+1)
		}
		c.nodes = append(c.nodes, &node{url: u})
	}
	if len(c.nodes) == 0 {
		return nil, errors.New("no address of the Admin API is configured")
	}
	return c, nil
}

// Close drops the idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// request is one call. The path follows /v1.
type request struct {
	method, path string
	query        url.Values
	body         []byte
}

func (r request) changes() bool { return r.method != http.MethodGet }

func get[T any](ctx context.Context, c *Client, path string, query url.Values) (T, error) {
	var value T
	body, err := c.do(ctx, request{method: http.MethodGet, path: path, query: query})
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(body, &value); err != nil {
		return value, fmt.Errorf("%w: the answer to GET /v1%s is not what Redpanda's Admin API sends (%s); check the address",
			cluster.ErrUnsupported, path, cluster.Plain(err.Error()))
	}
	return value, nil
}

func (c *Client) change(ctx context.Context, req request) error {
	_, err := c.do(ctx, req)
	return err
}

// do asks each node at most once, until one gives a final answer. Every change that this package sends is safe to
// repeat. A redirect only picks which configured node is next: its Location is a guess, and wrong behind port mappings.
func (c *Client) do(ctx context.Context, req request) ([]byte, error) {
	queue := c.inOrder()
	var failure error
	var redirect *redirectError
	for len(queue) > 0 && ctx.Err() == nil {
		n := queue[0]
		queue = queue[1:]
		body, err := c.ask(ctx, n, req)
		switch {
		case errors.As(err, &redirect):
			if i := slices.IndexFunc(queue, redirect.names); i > 0 {
				queue[0], queue[i] = queue[i], queue[0]
			}
		case err == nil || final(err):
			if redirect == nil {
				c.prefer(n)
			}
			return body, err
		case failure == nil || errors.Is(failure, cluster.ErrUnreachable):
			failure = err
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%w from the Admin API: %w", cluster.ErrUnreachable, ctx.Err())
	case failure != nil:
		return nil, failure
	}
	return nil, redirect.explain(slices.ContainsFunc(c.nodes, redirect.names))
}

func (c *Client) inOrder() []*node {
	first := c.preferred.Load()
	return slices.Concat(c.nodes[first:], c.nodes[:first])
}

func (c *Client) prefer(n *node) { c.preferred.Store(int32(slices.Index(c.nodes, n))) }

func (c *Client) ask(ctx context.Context, n *node, req request) ([]byte, error) {
	// A change that the gate will stop needs no proof of where it would have gone.
	if !req.changes() || !c.readOnly {
		if err := c.identify(ctx, n, req.changes()); err != nil {
			return nil, err
		}
	}
	return c.send(ctx, n, req)
}

func (c *Client) send(ctx context.Context, n *node, req request) ([]byte, error) {
	timeout := readTimeout
	if req.changes() {
		timeout = changeTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	target := url.URL{Scheme: n.url.Scheme, Host: n.url.Host, Path: "/v1" + req.path, RawQuery: req.query.Encode()}
	out, err := http.NewRequestWithContext(ctx, req.method, target.String(), bytes.NewReader(req.body))
	if err != nil {
		return nil, err
	}
	out.Header.Set("Accept", "application/json")
	out.Header.Set("Content-Type", "application/json")
	if err := c.authorize(out); err != nil {
		return nil, fmt.Errorf("%w: no credentials for the Admin API: %w", cluster.ErrDenied, err)
	}
	resp, err := c.gate.RoundTrip(out)
	if err != nil {
		return nil, transportError(n.url, err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	if err != nil {
		return nil, transportError(n.url, err)
	}
	if resp.StatusCode/100 != 2 {
		return nil, answerError(n.url, resp, body)
	}
	return body, nil
}
