package broker

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"syscall"
	"time"
)

// A child process that is being started holds copies of our sockets for a moment, so a port that
// was just closed can still look busy.
const (
	reopenTries = 40
	reopenPause = 25 * time.Millisecond
)

// port is a broker's address, which stays its own while it is down.
type port struct {
	host   string
	number int                                                 // 0 until a free one is taken
	listen func(network, address string) (net.Listener, error) // nil for real sockets

	listener net.Listener   // nil while shut
	bound    netip.AddrPort // where a real socket listened last
	unhold   func()
}

func (p *port) address() string { return net.JoinHostPort(p.host, strconv.Itoa(p.number)) }

// dialAddress is address, unless that stands for every interface.
func (p *port) dialAddress() string {
	if net.ParseIP(p.host).IsUnspecified() {
		return net.JoinHostPort("127.0.0.1", strconv.Itoa(p.number))
	}
	return p.address()
}

// open listens, unless it does already.
func (p *port) open() error {
	if p.listener != nil {
		return nil
	}
	p.release()
	listen := p.listen
	if listen == nil {
		listen = net.Listen
	}
	listener, err := listen("tcp", p.address())
	for try := 1; try < reopenTries && p.bound.IsValid() && errors.Is(err, syscall.EADDRINUSE); try++ {
		time.Sleep(reopenPause)
		listener, err = listen("tcp", p.address())
	}
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%s is busy: stop what uses it, or choose another port (0 takes free ones): %w", p.address(), syscall.EADDRINUSE)
	}
	if err != nil {
		return fmt.Errorf("cannot listen on %s: %w", p.address(), err)
	}
	_, number, _ := net.SplitHostPort(listener.Addr().String())
	if p.number, err = strconv.Atoi(number); err != nil {
		listener.Close()
		return fmt.Errorf("the listener's address %q has no port", listener.Addr())
	}
	if tcp, ok := listener.Addr().(*net.TCPAddr); ok && p.listen == nil {
		p.bound = tcp.AddrPort()
	}
	p.listener = listener
	return nil
}

// shut refuses connections from now on, but keeps the system from handing the port to another program.
func (p *port) shut() {
	p.release()
	if p.bound.IsValid() {
		p.unhold = hold(p.bound)
	}
}

func (p *port) release() {
	if p.listener != nil {
		p.listener.Close()
	}
	if p.unhold != nil {
		p.unhold()
	}
	p.listener, p.unhold = nil, nil
}
