package memnet

import (
	"bytes"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
)

// stream carries bytes one way. Unlike net.Pipe it buffers them, as a socket does: a Kafka client
// writes its next requests while the broker still waits on the last.
type stream struct {
	mu                     sync.Mutex
	changed                sync.Cond
	buffer                 bytes.Buffer
	readerGone, writerGone bool
	deadline               time.Time // for reading; a write never blocks
}

func newStream() *stream {
	s := &stream{}
	s.changed.L = &s.mu
	return s
}

func (s *stream) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.changed.Broadcast()
}

// wait blocks until something changes or the deadline passes.
func (s *stream) wait() {
	if !s.deadline.IsZero() {
		defer time.AfterFunc(time.Until(s.deadline), func() { s.update(func() {}) }).Stop()
	}
	s.changed.Wait()
}

type conn struct {
	in, out       *stream
	local, remote address
}

func connect(from, to address) (client, server net.Conn) {
	up, down := newStream(), newStream()
	return &conn{down, up, from, to}, &conn{up, down, to, from}
}

func (c *conn) Read(p []byte) (int, error) {
	s := c.in
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		switch {
		case s.readerGone:
			return 0, c.failure("read", net.ErrClosed)
		case !s.deadline.IsZero() && !time.Now().Before(s.deadline):
			return 0, c.failure("read", os.ErrDeadlineExceeded)
		case s.buffer.Len() > 0:
			return s.buffer.Read(p)
		case s.writerGone:
			return 0, io.EOF
		}
		s.wait()
	}
}

func (c *conn) Write(p []byte) (n int, err error) {
	s := c.out
	s.update(func() {
		switch {
		case s.writerGone:
			err = c.failure("write", net.ErrClosed)
		case s.readerGone:
			err = c.failure("write", os.NewSyscallError("write", syscall.EPIPE))
		default:
			n, err = s.buffer.Write(p)
		}
	})
	return n, err
}

func (c *conn) failure(op string, err error) error {
	return &net.OpError{Op: op, Net: "tcp", Source: c.local, Addr: c.remote, Err: err}
}

func (c *conn) Close() error {
	c.in.update(func() { c.in.readerGone = true })
	c.out.update(func() { c.out.writerGone = true })
	return nil
}

func (c *conn) SetReadDeadline(t time.Time) error {
	c.in.update(func() { c.in.deadline = t })
	return nil
}

func (c *conn) SetDeadline(t time.Time) error    { return c.SetReadDeadline(t) }
func (c *conn) SetWriteDeadline(time.Time) error { return nil }
func (c *conn) LocalAddr() net.Addr              { return c.local }
func (c *conn) RemoteAddr() net.Addr             { return c.remote }
