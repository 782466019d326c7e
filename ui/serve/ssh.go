package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"path/filepath"
	"sync"
	"time"

	"github.com/adrg/xdg"
	"github.com/charmbracelet/ssh"
	"github.com/charmbracelet/wish"
	gossh "golang.org/x/crypto/ssh"

	"ballast/themes"
	"ballast/ui/serve/internal/keyring"
	"ballast/ui/session"
)

const (
	// loginTime is how long a connection may take to prove its key.
	loginTime = time.Minute
	// recheck is how often an open console's key is looked up again.
	recheck = 500 * time.Millisecond
	// farewell is how long a console that must end may take to restore its terminal.
	farewell = time.Second
)

// consoles is the SSH side of a server.
type consoles struct {
	session  *session.Session
	readOnly bool
	theme    themes.Theme
	keys     *keyring.Ring
	hostKey  gossh.Signer
	log      *log.Logger

	// open is read-locked by each console, so that locking it waits for all of them.
	open sync.RWMutex
}

func newConsoles(config Config, logger *log.Logger) (*consoles, error) {
	c := &consoles{session: config.Session, readOnly: config.ReadOnly || config.Session.ReadOnly() != "", log: logger}
	var err error
	if c.theme, err = themes.Load(config.Theme); err != nil {
		return nil, err
	}
	if c.keys, err = keyring.Open(config.AuthorizedKeys, logger); err != nil {
		return nil, err
	}
	c.hostKey, err = loadHostKey(cmp.Or(config.HostKey, filepath.Join(xdg.ConfigHome, "ballast", "ssh_host_key")))
	return c, err
}

func (c *consoles) serve(ctx context.Context, listener net.Listener) error {
	defer listener.Close()
	server, err := wish.NewServer(wish.WithVersion("ballast"), wish.WithPublicKeyAuth(c.knows), ssh.WrapConn(limitLogin),
		func(server *ssh.Server) error {
			server.AddHostKey(c.hostKey)
			server.Handler = func(s ssh.Session) { c.handle(ctx, s) }
			// Sessions are all there is: no forwarding in either direction, and no subsystem.
			server.ChannelHandlers = map[string]ssh.ChannelHandler{"session": ssh.DefaultSessionHandler}
			server.RequestHandlers = map[string]ssh.RequestHandler{}
			server.SubsystemHandlers = map[string]ssh.SubsystemHandler{}
			return nil
		})
	if err != nil {
		return err
	}
	c.log.Printf("ssh: %s, host key %s", listener.Addr(), gossh.FingerprintSHA256(c.hostKey.PublicKey()))
	defer server.Close()
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	if err := server.Serve(listener); ctx.Err() == nil {
		return fmt.Errorf("serving SSH: %w", err)
	}
	c.open.Lock()
	defer c.open.Unlock()
	c.log.Print("ssh: stopped")
	return nil
}

// limitLogin drops a connection that has not logged in after loginTime.
func limitLogin(ctx ssh.Context, conn net.Conn) net.Conn {
	timer := time.AfterFunc(loginTime, func() {
		if ctx.Value(ssh.ContextKeyConn) == nil {
			conn.Close()
		}
	})
	context.AfterFunc(ctx, func() { timer.Stop() })
	return conn
}

// knows decides only who may connect. A client can offer keys that it does not hold, so the role is looked up later,
// from the key that it proved.
func (c *consoles) knows(ctx ssh.Context, key ssh.PublicKey) bool {
	_, known := c.keys.Find(key)
	if !known {
		c.log.Printf("ssh: %s offered the unknown key %s", ctx.RemoteAddr(), gossh.FingerprintSHA256(key))
	}
	return known
}

func (c *consoles) handle(serving context.Context, s ssh.Session) {
	c.open.RLock()
	defer c.open.RUnlock()
	holder, known := c.keys.Find(s.PublicKey())
	pty, resizes, hasTerminal := s.Pty()
	switch {
	case !known:
		wish.Fatalln(s, "ballast: your key is no longer authorized")
		return
	case s.RawCommand() != "":
		wish.Fatalln(s, "ballast: this server offers the console only, and runs no commands")
		return
	case !hasTerminal:
		wish.Fatalln(s, "ballast: the console needs a terminal; connect with ssh -t")
		return
	}
	handle, role := c.session.As(holder.String()), "an operator"
	if c.readOnly || !holder.Operator {
		handle, role = handle.Viewer(), "a viewer"
	}
	c.log.Printf("ssh: %s connected from %s as %s", holder, s.RemoteAddr(), role)
	defer c.log.Printf("ssh: %s left", holder)

	ctx, end := context.WithCancelCause(s.Context())
	defer end(nil)
	go c.supervise(ctx, serving, s, holder, end)
	err := runConsole(ctx, terminal{session: s, pty: pty, resizes: resizes}, handle, c.theme)
	if err = cmp.Or(context.Cause(ctx), err); err != nil && s.Context().Err() == nil {
		wish.Fatalln(s, "ballast:", err)
	}
}

// supervise ends a console when the server stops or its key loses its place.
func (c *consoles) supervise(ctx, serving context.Context, s ssh.Session, holder keyring.Holder, end context.CancelCauseFunc) {
	ticker := time.NewTicker(recheck)
	defer ticker.Stop()
	var reason error
	// One miss may be an editor in the middle of saving the file.
	for misses := 0; reason == nil; {
		select {
		case <-ctx.Done():
			return
		case <-serving.Done():
			reason = errors.New("the server is stopping")
		case <-ticker.C:
			if now, known := c.keys.Find(s.PublicKey()); known && now.Operator == holder.Operator {
				misses = 0
			} else if misses++; misses > 1 {
				reason = errors.New("your key was removed, or its role has changed")
				c.log.Printf("ssh: the key of %s was removed or changed", holder)
			}
		}
	}
	end(reason)
	// A client that has stopped reading must not keep its connection by that.
	if conn, ok := s.Context().Value(ssh.ContextKeyConn).(*gossh.ServerConn); ok {
		timer := time.AfterFunc(farewell, func() { conn.Close() })
		context.AfterFunc(s.Context(), func() { timer.Stop() })
	}
}
