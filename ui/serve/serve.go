// Package serve offers one open cluster to many people: as a console over SSH, and as metrics for Prometheus. All of
// them share the session's one poller, and jobs belong to the session, so they outlive whoever started them.
package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"ballast/ui/serve/internal/metrics"
	"ballast/ui/session"
)

// DefaultSSH is the usual address for SSH.
const DefaultSSH = "127.0.0.1:2222"

// ErrConfig marks a Config, or a file that it names, that cannot be used.
var ErrConfig = errors.New("cannot serve")

// Config says what to serve. An address without a host, such as ":2222", is on loopback.
type Config struct {
	Session *session.Session // stays open when the server ends

	SSH            string // address; "" is off
	AuthorizedKeys string // file
	HostKey        string // file, made on first use; "" is ssh_host_key in ballast's config directory
	ReadOnly       bool   // makes every key a viewer
	Theme          string // name or file; "" suits each client's terminal

	Metrics string    // address; "" is off
	Log     io.Writer // who came and went; may be nil
}

// Server holds its addresses from Listen until Run returns.
type Server struct {
	session  *session.Session
	log      *log.Logger
	consoles *consoles
	ssh      net.Listener
	metrics  net.Listener
}

// Listen checks the configuration and takes the addresses. Run must follow.
func Listen(config Config) (*Server, error) {
	if config.SSH == "" && config.Metrics == "" {
		return nil, fmt.Errorf("%w: give an address for SSH, for metrics, or for both", ErrConfig)
	}
	s := &Server{session: config.Session, log: log.New(cmp.Or(config.Log, io.Discard), "", log.LstdFlags)}
	var err error
	if config.SSH != "" {
		if s.consoles, err = newConsoles(config, s.log); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrConfig, err)
		}
		if s.ssh, err = listen("SSH", config.SSH); err != nil {
			return nil, err
		}
	}
	if config.Metrics != "" {
		if s.metrics, err = listen("metrics", config.Metrics); err != nil {
			if s.ssh != nil {
				s.ssh.Close()
			}
			return nil, err
		}
	}
	return s, nil
}

func listen(what, address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = "", address
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return nil, fmt.Errorf("%w: the address for %s is %q; write HOST:PORT, or :PORT for loopback", ErrConfig, what, address)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, fmt.Errorf("cannot serve %s: %w; choose another address", what, err)
	}
	return listener, nil
}

// Run serves until the context ends. It polls all the while, so that events are not missed while nobody looks.
func (s *Server) Run(ctx context.Context) error {
	parts, ctx := errgroup.WithContext(ctx)
	exporter := metrics.New(s.session)
	views := s.session.Subscribe()
	context.AfterFunc(ctx, views.Close)
	parts.Go(func() error {
		for view := range views.Views() {
			exporter.Show(view)
		}
		return nil
	})
	if s.ssh != nil {
		parts.Go(func() error { return s.consoles.serve(ctx, s.ssh) })
	}
	if s.metrics != nil {
		parts.Go(func() error { return s.serveMetrics(ctx, exporter.Handler()) })
	}
	return parts.Wait()
}

func (s *Server) serveMetrics(ctx context.Context, handler http.Handler) error {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", handler)
	mux.Handle("GET /{$}", http.RedirectHandler("/metrics", http.StatusFound))
	const patience = 30 * time.Second
	server := &http.Server{Handler: mux, ErrorLog: s.log, ReadTimeout: patience, WriteTimeout: patience, IdleTimeout: 10 * patience}
	context.AfterFunc(ctx, func() { server.Close() })
	s.log.Printf("metrics: http://%s/metrics", s.metrics.Addr())
	if err := server.Serve(s.metrics); ctx.Err() == nil {
		return fmt.Errorf("serving metrics: %w", err)
	}
	return nil
}
