package profile

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"testing"
	"time"
)

func TestTimeLimitsFollowTheFile(t *testing.T) {
	for _, c := range []struct {
		text string
		flag time.Duration
		want string // for an answer, the dial and the login
	}{
		{"acks=1", 0, "0s 10s 30s"},
		{"request.timeout.ms=45000", 0, "45s 45s 45s"},
		{"request.timeout.ms=2000", 0, "2s 10s 30s"},
		{"request.timeout.ms=2000\nsocket.timeout.ms=20000", 0, "20s 20s 30s"},
		{"socket.connection.setup.timeout.ms=3000", 0, "0s 3s 30s"},
		{"socket.connection.setup.timeout.ms=3000\nsocket.connection.setup.timeout.max.ms=60000", 0, "0s 1m0s 30s"},
		{"sasl.login.connect.timeout.ms=1000\nsasl.login.read.timeout.ms=7000", 0, "0s 10s 8s"},
		{"request.timeout.ms=9223372036854775807", 0, "24h0m0s 24h0m0s 24h0m0s"},
		{"request.timeout.ms=45000\nsocket.connection.setup.timeout.ms=1\nsasl.login.read.timeout.ms=1", 5 * time.Second, "5s 5s 5s"},
	} {
		conn := connect(t, Sources{Bootstrap: "b", File: write(t, c.text), Timeout: c.flag})
		if got := fmt.Sprint(conn.Timeout, conn.dialTimeout, conn.loginTimeout); got != c.want || len(conn.Warnings) > 0 {
			t.Errorf("%q: got %s and %q, want %s", c.text, got, conn.Warnings, c.want)
		}
	}
	_, err := resolve(t, Sources{Bootstrap: "b", File: write(t, "request.timeout.ms=30s")})
	wantError(t, err, "line 1: request.timeout.ms", "whole number")
}

// distant delays each answer.
type distant struct {
	net.Conn
	delay time.Duration
}

func (d distant) Write(p []byte) (int, error) {
	time.Sleep(d.delay)
	return d.Conn.Write(p)
}

func TestSlowLinkIsNoFault(t *testing.T) {
	t.Parallel()
	far := listener{mechanism: "PLAIN", credential: password}
	addr := serve(t, func(conn net.Conn) { far.handle(distant{conn, time.Second}) })
	sources := Sources{Bootstrap: addr, Pairs: plainLogin("SASL_PLAINTEXT", password)}
	if err := connect(t, sources).DiagnoseBroker(t.Context(), 7, addr); err != nil {
		t.Errorf("four answers of a second each: %v", err)
	}
	sources.Timeout = 200 * time.Millisecond
	wantError(t, connect(t, sources).Diagnose(t.Context(), errFailed), "200ms", "--timeout")
}

func TestSlowTokenOutlivesAnImpatientCaller(t *testing.T) {
	release, asked := make(chan struct{}), 0
	server := httptest.NewServer(tokenHandler(func() string { asked++; <-release; return "good" }))
	defer server.Close()
	c := connect(t, Sources{Bootstrap: "b", Pairs: []string{
		"security.protocol=SASL_PLAINTEXT", "sasl.mechanism=OAUTHBEARER", keyTokenURL + "=" + server.URL,
		keyOAuthID + "=ops", keyOAuthSecret + "=" + password, keyOAuthScope + "=kafka",
	}})
	impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if err := c.Prepare(impatient); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	close(release)
	if err := c.Prepare(t.Context()); err != nil || asked != 1 {
		t.Errorf("got %v after %d requests", err, asked)
	}
}

func TestReadOnlyInASettingsFile(t *testing.T) {
	for _, text := range []string{
		"read-only=true", "read-only: yes", "readOnly=TRUE", "read.only=1", "ballast.read.only=true", "BALLAST_READ_ONLY=true", "--read-only",
		"read-only=true\nreadonly=false",
	} {
		if !connect(t, Sources{Bootstrap: "b", File: write(t, text), Pairs: []string{"read-only=false"}}).ReadOnly {
			t.Errorf("%q allows writes", text)
		}
	}
	store := Store{Path: write(t, "version: 1\nprofiles:\n  p:\n    bootstrap: b\n    command-config: "+write(t, "read-only=true"))}
	if !connect(t, Sources{Store: store, Profile: "p", File: write(t, "read-only=false")}).ReadOnly {
		t.Error("a higher source turned off the read-only of a profile's file")
	}
	if connect(t, Sources{Bootstrap: "b", File: write(t, "read-only=false")}).ReadOnly {
		t.Error("false is taken for true")
	}
	_, err := resolve(t, Sources{Bootstrap: "b", File: write(t, "read-only=ture"), Pairs: []string{"read-only=false"}})
	wantError(t, err, "line 1: read-only: ture")
	if c := connect(t, Sources{Bootstrap: "b", File: write(t, "acks=1\ncluster-id=abc")}); c.CheckClusterID("xyz") == nil {
		t.Error("the profile's other guard is ignored in a file")
	}
}

func TestLargeFileIsRefusedByItsSize(t *testing.T) {
	path := write(t, "")
	must(0, os.Truncate(path, 1100<<20))
	_, err := resolve(t, Sources{Bootstrap: "b", File: path})
	wantError(t, err, "is 1.1 GiB", "8 MiB")
}
