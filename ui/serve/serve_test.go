package serve_test

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"ballast/ui/serve"
)

func (s *site) scrape() string {
	resp, err := http.Get("http://" + s.MetricsAddr() + "/metrics")
	check(s.t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	check(s.t, err)
	return string(body)
}

func (s *site) awaitMetrics(lines ...string) {
	s.t.Helper()
	eventually(s.t, func() bool {
		text := s.scrape()
		return !slices.ContainsFunc(lines, func(line string) bool { return !strings.Contains(text, "\n"+line) })
	}, s.scrape)
}

func TestMetricsFollowABrokerDownAndUpWithoutSSH(t *testing.T) {
	s := newSite(t, quick, false)
	s.stop()
	s.run(serve.Config{Session: s.session, Metrics: "0"})
	s.awaitMetrics("ballast_healthy 1", "ballast_isr_shrinks_total 0", `ballast_replica_lag_messages{broker="3"} 0`)
	check(t, s.brokers.Stop(3))
	s.awaitMetrics("ballast_isr_shrinks_total 1", "ballast_under_replicated_partitions 1", `ballast_broker_up{broker="3",rack="c"} 0`,
		`ballast_replica_lag_seconds{broker="3"} `)
	check(t, s.brokers.Start(3))
	s.awaitMetrics("ballast_isr_expands_total 1", "ballast_under_replicated_partitions 0", "ballast_brokers_up 4")
}

func TestHostKeyPersistsAndAddressesAreLoopback(t *testing.T) {
	s := newSite(t, never, false)
	first := s.hostKey()
	s.stop()
	s.run(s.config())
	info, err := os.Stat(s.path("host/key"))
	check(t, err)
	if !bytes.Equal(first.Marshal(), s.hostKey().Marshal()) || info.Mode().Perm() != 0o600 {
		t.Errorf("the host key changed, or has mode %v", info.Mode())
	}
	for _, address := range []string{s.SSHAddr(), s.MetricsAddr()} {
		if !strings.HasPrefix(address, "127.0.0.1:") {
			t.Errorf("listening on %s", address)
		}
	}
}

func TestBadConfigNamesItsFault(t *testing.T) {
	s := newSite(t, never, false)
	check(t, os.Chmod(s.path("mallory"), 0o644))
	for words, spoil := range map[string]func(*serve.Config){
		"give an address":       func(c *serve.Config) { c.SSH, c.Metrics = "", "" },
		"write HOST:PORT":       func(c *serve.Config) { c.Metrics = "localhost" },
		"no such file":          func(c *serve.Config) { c.AuthorizedKeys = s.path("missing") },
		"holds a private key":   func(c *serve.Config) { c.AuthorizedKeys = s.path("alice") },
		"is not a private key":  func(c *serve.Config) { c.HostKey = s.path("authorized") },
		"chmod 600":             func(c *serve.Config) { c.HostKey = s.path("mallory") },
		`there is no theme "x"`: func(c *serve.Config) { c.Theme = "x" },
	} {
		config := s.config()
		spoil(&config)
		if _, err := serve.Listen(config); !errors.Is(err, serve.ErrConfig) || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
	config := s.config()
	config.SSH = s.SSHAddr()
	if _, err := serve.Listen(config); err == nil || !strings.Contains(err.Error(), "choose another address") {
		t.Errorf("on a busy port: %v", err)
	}
}
