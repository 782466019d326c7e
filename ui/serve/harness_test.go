package serve_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"ballast/broker"
	"ballast/cluster/profile"
	"ballast/ui/serve"
	"ballast/ui/session"
)

// patience covers a console working through thousands of keys under the race detector on a busy machine.
const patience = 3 * time.Minute

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, holds func() bool, failure func() string) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal(failure())
		}
	}
}

// transcript collects what a server or a client prints.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (tr *transcript) Write(p []byte) (int, error) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.text.Write(p)
}

func (tr *transcript) String() string {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.text.String()
}

func (tr *transcript) forget() {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.text.Reset()
}

func (tr *transcript) plain() string { return ansi.Strip(tr.String()) }

func (tr *transcript) await(t *testing.T, words string) {
	t.Helper()
	searched := 0
	eventually(t, func() bool {
		// Only what is new, and enough before it to finish a line: a transcript grows to megabytes.
		tr.mu.Lock()
		fresh := string(tr.text.Bytes()[max(0, searched-2000):])
		searched = tr.text.Len()
		tr.mu.Unlock()
		return strings.Contains(ansi.Strip(fresh), words)
	}, func() string {
		text := tr.plain()
		return "no " + words + " in:\n" + text[max(0, len(text)-3000):]
	})
}

// site is a server on an embedded cluster. It knows the keys "alice", an operator, and "bob", but not "mallory".
type site struct {
	*serve.Server
	t       *testing.T
	dir     string
	brokers *broker.Cluster
	session *session.Session
	log     transcript
	keys    map[string]ssh.Signer
	stop    func()
}

func newSite(t *testing.T, interval time.Duration, readOnly bool) *site {
	t.Parallel()
	s := &site{t: t, dir: t.TempDir(), keys: map[string]ssh.Signer{}}
	var err error
	s.brokers, err = broker.Start(broker.Config{
		Nodes:  broker.Nodes(4, "a", "b", "c"),
		Topics: []broker.Topic{{Name: "orders", Partitions: []broker.Partition{{Replicas: []int32{1, 2, 3}, Bytes: 8 << 20}}}},
	})
	check(t, err)
	t.Cleanup(func() { s.brokers.Close() })
	s.session, err = session.Open(profile.Plaintext("shared-test", s.brokers.Addrs()...), session.Options{StateDir: s.path("state"), Interval: interval})
	check(t, err)
	t.Cleanup(s.session.Close)
	for _, name := range []string{"alice", "bob", "mallory"} {
		s.makeKey(name)
	}
	s.authorize("operator "+s.line("alice"), s.line("bob"))
	config := s.config()
	config.ReadOnly = readOnly
	s.run(config)
	return s
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) config() serve.Config {
	return serve.Config{
		Session: s.session, SSH: ":0", Metrics: ":0", AuthorizedKeys: s.path("authorized"), HostKey: s.path("host/key"), Log: &s.log,
	}
}

func (s *site) run(config serve.Config) {
	var err error
	s.Server, err = serve.Listen(config)
	check(s.t, err)
	if config.SSH != "" {
		check(s.t, os.WriteFile(s.path("known_hosts"), []byte(knownhosts.Line([]string{s.SSHAddr()}, s.hostKey())+"\n"), 0o600))
	}
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- s.Run(ctx) }()
	s.stop = sync.OnceFunc(func() {
		cancel()
		check(s.t, <-ended)
	})
	s.t.Cleanup(s.stop)
}

func (s *site) hostKey() ssh.PublicKey {
	text, err := os.ReadFile(s.path("host/key"))
	check(s.t, err)
	signer, err := ssh.ParsePrivateKey(text)
	check(s.t, err)
	return signer.PublicKey()
}

func (s *site) makeKey(name string) {
	_, key, err := ed25519.GenerateKey(nil)
	check(s.t, err)
	block, err := ssh.MarshalPrivateKey(key, "")
	check(s.t, err)
	check(s.t, os.WriteFile(s.path(name), pem.EncodeToMemory(block), 0o600))
	s.keys[name], err = ssh.NewSignerFromKey(key)
	check(s.t, err)
}

func (s *site) line(name string) string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(s.keys[name].PublicKey()))) + " " + name
}

func (s *site) authorize(lines ...string) {
	check(s.t, os.WriteFile(s.path("authorized"), []byte(strings.Join(lines, "\n")), 0o600))
}

// client is a run of the real ssh program.
type client struct {
	transcript
	t        *testing.T
	command  *exec.Cmd
	keyboard io.WriteCloser
	ended    chan struct{}
}

// connect opens a console as an ordinary terminal would.
func (s *site) connect(key string) *client { return s.ssh(key, "xterm-256color", "-tt") }

func (s *site) ssh(key, term string, args ...string) *client {
	s.t.Helper()
	if _, err := exec.LookPath("ssh"); err != nil && os.Getenv("CI") == "" {
		s.t.Skip("ssh is not installed")
	}
	host, port, _ := net.SplitHostPort(s.SSHAddr())
	c := &client{t: s.t, ended: make(chan struct{})}
	c.command = exec.Command("ssh", append([]string{
		"-F", os.DevNull, "-e", "none", "-p", port, "-i", s.path(key), "-l", "anyone",
		"-o", "IdentitiesOnly=yes", "-o", "IdentityAgent=none", "-o", "BatchMode=yes", "-o", "StrictHostKeyChecking=yes",
		"-o", "UserKnownHostsFile=" + s.path("known_hosts"), "-o", "GlobalKnownHostsFile=" + os.DevNull, host,
	}, args...)...)
	c.command.Env, c.command.Stdout, c.command.Stderr = []string{"TERM=" + term}, &c.transcript, &c.transcript
	var err error
	c.keyboard, err = c.command.StdinPipe()
	check(s.t, err)
	check(s.t, c.command.Start())
	go func() {
		_ = c.command.Wait() // exit reports the code
		close(c.ended)
	}()
	s.t.Cleanup(c.kill)
	return c
}

func (c *client) kill() {
	_ = c.command.Process.Kill() // it may have ended
	<-c.ended
}

func (c *client) press(keys string) {
	c.t.Helper()
	_, err := io.WriteString(c.keyboard, keys)
	check(c.t, err)
}

func (c *client) sees(words string) *client {
	c.t.Helper()
	c.await(c.t, words)
	return c
}

func (c *client) exits(code int) {
	c.t.Helper()
	select {
	case <-c.ended:
	case <-time.After(patience):
		c.t.Fatalf("ssh still runs:\n%s", c.plain())
	}
	if got := c.command.ProcessState.ExitCode(); got != code {
		c.t.Errorf("ssh exited %d, want %d:\n%s", got, code, c.plain())
	}
}
