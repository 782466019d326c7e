package server

import (
	"bufio"
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"ballast/broker/internal/core"
	"ballast/broker/internal/wire"
)

const (
	// acceptPause lets a passing fault, such as a lack of file descriptors, pass.
	acceptPause = 50 * time.Millisecond
	// keptBuffer is the largest response buffer that a connection keeps for the next.
	keptBuffer = 256 << 10
)

// Endpoint is one broker's listener and connections.
type Endpoint struct {
	listener net.Listener
	cancel   context.CancelFunc
	thawed   atomic.Pointer[chan struct{}] // nil unless the broker is frozen
}

// Freeze keeps every request and answer waiting. Connections are still accepted, as the kernel would.
func (e *Endpoint) Freeze() { e.thawed.CompareAndSwap(nil, new(make(chan struct{}))) }

// Frozen reports whether Freeze is in force.
func (e *Endpoint) Frozen() bool { return e.thawed.Load() != nil }

// Thaw undoes Freeze.
func (e *Endpoint) Thaw() {
	if thawed := e.thawed.Swap(nil); thawed != nil {
		close(*thawed)
	}
}

// awake waits while the broker is frozen, and reports false if the connection ends first.
func (e *Endpoint) awake(gone <-chan struct{}) bool {
	if thawed := e.thawed.Load(); thawed != nil {
		select {
		case <-*thawed:
		case <-gone:
			return false
		}
	}
	return true
}

// Close stops listening and drops the connections.
func (e *Endpoint) Close() {
	e.cancel()
	e.listener.Close()
}

// Serve answers as broker node on a listener. Clients are told to reach the brokers at host or, if
// that is empty, at the address that they connected to.
func (s *Server) Serve(node *core.Node, listener net.Listener, host string) *Endpoint {
	ctx, cancel := context.WithCancel(s.ctx)
	endpoint := &Endpoint{listener: listener, cancel: cancel}
	s.running.Go(func() {
		defer context.AfterFunc(ctx, func() { listener.Close() })()
		for ctx.Err() == nil {
			conn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			}
			if err != nil {
				time.Sleep(acceptPause)
				continue
			}
			c := &call{Server: s, node: node, host: host, clientHost: hostOf(conn.RemoteAddr())}
			if host == "" {
				c.host = hostOf(conn.LocalAddr())
			}
			s.running.Go(func() { c.converse(ctx, endpoint, conn) })
		}
	})
	return endpoint
}

func hostOf(addr net.Addr) string {
	host, _, _ := net.SplitHostPort(addr.String())
	return host
}

// call is a connection's view of the server while it answers a request.
type call struct {
	*Server
	node                       *core.Node
	host, clientHost, clientID string
	gone                       <-chan struct{} // closed when nobody is left to answer
}

// converse answers requests in order, until the client leaves or sends one that it should not.
func (c *call) converse(broker context.Context, endpoint *Endpoint, conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(broker, func() { conn.Close() })()
	ctx, cancel := context.WithCancel(broker)
	defer cancel()
	c.gone = ctx.Done()

	// Reading ahead shows that a client has left while its request waits.
	requests := make(chan wire.Request)
	c.running.Go(func() {
		defer cancel()
		defer close(requests)
		for in := bufio.NewReader(conn); ; {
			req, err := wire.Read(in)
			if err != nil {
				return
			}
			select {
			case requests <- req:
			case <-ctx.Done():
				return
			}
		}
	})

	var out []byte
	for req := range requests {
		if !endpoint.awake(c.gone) {
			return
		}
		resp, err := c.dispatch(req)
		if err != nil || broker.Err() != nil || !endpoint.awake(c.gone) {
			return
		}
		if resp == nil {
			continue
		}
		out = wire.AppendResponse(out[:0], req.CorrelationID, resp)
		if _, err := conn.Write(out); err != nil {
			return
		}
		if cap(out) > keptBuffer {
			out = nil
		}
	}
}

// await releases the lock until done reports true, looking again whenever one of the partitions
// changes. It gives up after timeout, or when the client or the broker has gone.
func (c *call) await(partitions []*core.Partition, timeoutMillis int32, done func() bool) {
	if done() || timeoutMillis <= 0 {
		return
	}
	changed := make(core.Signal, 1)
	for _, p := range partitions {
		p.Watch(changed)
	}
	timer := time.NewTimer(time.Duration(timeoutMillis) * time.Millisecond)
	defer timer.Stop()
	for waiting := true; waiting; waiting = !done() && waiting {
		c.unlock()
		select {
		case <-changed:
		case <-timer.C:
			waiting = false
		case <-c.gone:
			waiting = false
		}
		c.lock()
	}
	for _, p := range partitions {
		p.Unwatch(changed)
	}
}
