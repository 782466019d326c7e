package broker

import (
	"net/netip"
	"syscall"
)

// hold binds a socket without listening on it, and returns what closes it, or nil if it cannot.
// Connections are refused as if nothing were there, yet the port is not given out as a free one.
func hold(addr netip.AddrPort) (release func()) {
	family, ip := syscall.AF_INET6, addr.Addr().Unmap()
	var at syscall.Sockaddr = &syscall.SockaddrInet6{Port: int(addr.Port()), Addr: ip.As16()}
	if ip.Is4() {
		family, at = syscall.AF_INET, &syscall.SockaddrInet4{Port: int(addr.Port()), Addr: ip.As4()}
	}
	fd, err := syscall.Socket(family, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	if syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1) != nil || syscall.Bind(fd, at) != nil {
		syscall.Close(fd)
		return nil
	}
	return func() { syscall.Close(fd) }
}
