package profile

import (
	"cmp"
	"context"
	"net"
	"slices"
	"strings"
)

// canonicalBootstrap is the value of client.dns.lookup for a bootstrap name that is an alias of several brokers.
// TLS and Kerberos then go by each broker's own name.
const canonicalBootstrap = "resolve_canonical_bootstrap_servers_only"

// seeds returns the addresses to try first.
func (c *Connection) seeds() []string {
	if !c.canonicalSeeds {
		return c.Bootstrap
	}
	ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(c.dialTimeout, defaultDialTimeout))
	defer cancel()
	var seeds []string
	for _, addr := range c.Bootstrap {
		host, port, _ := net.SplitHostPort(addr)
		var addresses []string
		if c.route(addr) == addr && c.advertised(addr) == addr { // a tunnel's names are the user's
			addresses, _ = net.DefaultResolver.LookupHost(ctx, host)
		}
		if len(addresses) == 0 {
			seeds = append(seeds, addr) // dialling it names any fault
		}
		for _, address := range addresses {
			seeds = append(seeds, net.JoinHostPort(canonicalName(ctx, address), port))
		}
	}
	return slices.Compact(seeds)
}

// canonicalName takes an address's name only if that leads back to it, as Java does.
func canonicalName(ctx context.Context, address string) string {
	if names, _ := net.DefaultResolver.LookupAddr(ctx, address); len(names) > 0 {
		name := strings.TrimSuffix(names[0], ".")
		if back, _ := net.DefaultResolver.LookupHost(ctx, name); slices.Contains(back, address) {
			return name
		}
	}
	return address
}
