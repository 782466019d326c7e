package memnet

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestBehavesLikeASocket(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		expect := func(what string, got, want error) {
			t.Helper()
			if !errors.Is(got, want) {
				t.Fatalf("%s: got %v, want %v", what, got, want)
			}
		}
		network := New()
		listener, err := network.Listen("tcp", "127.0.0.1:0")
		expect("listen", err, nil)
		addr := listener.Addr().String()
		_, err = network.Listen("tcp", addr)
		expect("listen twice", err, syscall.EADDRINUSE)

		accepted := make(chan net.Conn)
		go func() {
			conn, _ := listener.Accept()
			accepted <- conn
		}()
		client, err := network.Dial(t.Context(), "tcp", addr)
		expect("dial", err, nil)
		server := <-accepted

		expect("deadline", client.SetReadDeadline(time.Now().Add(time.Hour)), nil)
		_, err = client.Read(make([]byte, 1))
		expect("read past the deadline", err, os.ErrDeadlineExceeded)

		_, err = io.WriteString(client, "sent before closing")
		expect("write that nobody reads yet", err, nil)
		client.Close()
		if got, _ := io.ReadAll(server); string(got) != "sent before closing" {
			t.Fatalf("read %q", got)
		}
		_, err = io.WriteString(server, "too late")
		expect("write to a closed peer", err, syscall.EPIPE)

		listener.Close()
		_, err = network.Dial(t.Context(), "tcp", addr)
		expect("dial after closing", err, syscall.ECONNREFUSED)
	})
}
