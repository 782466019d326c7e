// Package memnet is a network in memory, for running the embedded cluster and its clients inside
// testing/synctest, where a real socket would keep the clock from advancing.
//
//	network := memnet.New()
//	cluster, err := broker.Start(broker.Config{Listen: network.Listen})
//	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.Addrs()...), kgo.Dialer(network.Dial))
//
// Keep zstd out of a bubble: franz-go closes its decoder from a finalizer, which is fatal there.
package memnet

import (
	"context"
	"net"
	"os"
	"strconv"
	"sync"
	"syscall"
)

const firstFreePort = 19092

// Network is a set of listeners by host:port. Create it inside the bubble that uses it.
type Network struct {
	mu        sync.Mutex
	listeners map[address]*listener
	nextPort  int
}

// New returns a network with no listeners.
func New() *Network {
	return &Network{listeners: map[address]*listener{}, nextPort: firstFreePort}
}

type address string

func (address) Network() string  { return "tcp" }
func (a address) String() string { return string(a) }

// Listen is net.Listen on this network. Port 0 takes one that was never given out.
func (n *Network) Listen(network, hostPort string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	addr := address(hostPort)
	if port == "0" {
		addr = n.freeAddress(host)
	}
	if n.listeners[addr] != nil {
		return nil, &net.OpError{Op: "listen", Net: network, Addr: addr, Err: syscall.EADDRINUSE}
	}
	l := &listener{network: n, addr: addr, arrivals: make(chan net.Conn), closed: make(chan struct{})}
	n.listeners[addr] = l
	return l, nil
}

func (n *Network) freeAddress(host string) address {
	for {
		addr := address(net.JoinHostPort(host, strconv.Itoa(n.nextPort)))
		if n.nextPort++; n.listeners[addr] == nil {
			return addr
		}
	}
}

// Dial is net.Dialer.DialContext on this network. Where nothing listens it is refused at once.
func (n *Network) Dial(ctx context.Context, network, hostPort string) (net.Conn, error) {
	addr := address(hostPort)
	n.mu.Lock()
	l := n.listeners[addr]
	n.mu.Unlock()
	err := os.NewSyscallError("connect", syscall.ECONNREFUSED)
	if l != nil {
		client, server := connect("127.0.0.1:0", addr)
		select {
		case l.arrivals <- server:
			return client, nil
		case <-l.closed:
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return nil, &net.OpError{Op: "dial", Net: network, Addr: addr, Err: err}
}

type listener struct {
	network  *Network
	addr     address
	arrivals chan net.Conn
	closed   chan struct{}
}

func (l *listener) Addr() net.Addr { return l.addr }

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.arrivals:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.network.mu.Lock()
	defer l.network.mu.Unlock()
	if l.network.listeners[l.addr] != l {
		return net.ErrClosed
	}
	delete(l.network.listeners, l.addr)
	close(l.closed)
	return nil
}
