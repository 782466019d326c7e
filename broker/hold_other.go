//go:build !linux

package broker

import "net/netip"

// hold does nothing here: on the BSDs a bound socket that does not listen drops connections
// silently, where a stopped broker must refuse them.
func hold(netip.AddrPort) (release func()) { return nil }
