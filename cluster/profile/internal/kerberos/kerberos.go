// Package kerberos logs in to Kafka by GSSAPI, from a keytab or a ticket cache.
//
// gokrb5 speaks the protocol and does the cryptography. This package keeps the tickets fresh for as long as a job
// runs, and names what goes wrong. It writes to no cache, and no error holds a key.
package kerberos

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"ballast/cluster/profile/internal/credential"
)

// Options says whose tickets to use.
type Options struct {
	Config    *Config
	Service   string // the first part of the brokers' principals
	Principal string // if empty, that of the cache or the keytab
	Keytab    string // a path, or empty
	// UseCache tries the cache before the keytab. Without a keytab it is used anyway.
	UseCache bool
	Cache    string // if empty, the usual one
	ReadFile func(path string) ([]byte, error)
}

// Login is the GSSAPI mechanism.
type Login struct {
	options  Options
	granting credential.Renewed[ticket]
	// latest is the last granting ticket. Only nextGranting, which never runs twice at once, uses it.
	latest ticket

	mu       sync.Mutex
	services map[string]*credential.Renewed[ticket] // by host
}

// New touches neither files nor the network.
func New(options Options) *Login {
	l := &Login{options: options, services: map[string]*credential.Renewed[ticket]{}}
	l.granting.Fetch = func(context.Context) (ticket, time.Time, error) {
		next, err := l.nextGranting()
		if err == nil {
			l.latest = next
		}
		return next, next.end, err
	}
	return l
}

// Prepare gets the first ticket, and later keeps it renewed.
func (l *Login) Prepare(ctx context.Context) error { return l.granting.Prepare(ctx) }

func (l *Login) nextGranting() (ticket, error) {
	o := l.options
	if l.latest.owner.realm != "" {
		o.Principal = l.latest.owner.String() // a kinit as somebody else must not change who runs a job
	}
	if o.UseCache || o.Keytab == "" {
		if cached, err := l.fromCache(o); err == nil || o.Keytab == "" {
			return cached, err
		}
	}
	keys, err := o.readKeytab()
	if err != nil {
		return ticket{}, err
	}
	return o.Config.logIn(keys)
}

// fromCache reads the cache again, in case kinit has been run, and renews in memory a ticket that is no newer.
func (l *Login) fromCache(o Options) (ticket, error) {
	best, path, err := o.cachedTicket()
	if wanted := o.Config.principal(o.Principal); err == nil && o.Principal != "" &&
		(!wanted.name.Equal(best.owner.name) || cmp.Or(wanted.realm, best.owner.realm) != best.owner.realm) {
		err = credential.Faultf(o.kinit(path), "the Kerberos ticket in %s is that of %s, not of %s", path, best.owner, o.Principal)
	}
	if err != nil {
		return ticket{}, err
	}
	if !best.end.After(l.latest.end) {
		best = l.latest
		if best.renewTill.After(best.end) && time.Now().Before(best.end) {
			if renewed, err := o.Config.exchange(best, principal{best.SName, best.owner.realm}, true); err == nil {
				best = renewed
			}
		}
	}
	if !time.Now().Before(best.end) {
		return ticket{}, credential.Faultf(o.kinit(path), "the Kerberos ticket of %s expired at %s", best.owner, best.end.Local().Format("2006-01-02 15:04:05 MST"))
	}
	return best, nil
}

func (l *Login) serviceTicket(ctx context.Context, host string) (ticket, error) {
	l.mu.Lock()
	if l.services[host] == nil {
		l.services[host] = &credential.Renewed[ticket]{Fetch: func(ctx context.Context) (ticket, time.Time, error) {
			next, err := l.nextServiceTicket(ctx, host)
			return next, next.end, err
		}}
	}
	service := l.services[host]
	l.mu.Unlock()
	return service.Get(ctx)
}

func (l *Login) nextServiceTicket(ctx context.Context, host string) (ticket, error) {
	granting, err := l.granting.Get(ctx)
	if err != nil {
		return ticket{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	name := host
	if net.ParseIP(host) != nil { // Java asks for the address's name, so that is what brokers' principals hold
		if names, _ := net.DefaultResolver.LookupAddr(ctx, host); len(names) > 0 {
			name = names[0]
		}
	}
	next, err := l.ticketFor(granting, name)
	if !errors.Is(err, errUnknownService) {
		return next, err
	}
	other := host
	if net.ParseIP(host) == nil && l.options.Config.enabled("dns_canonicalize_hostname") {
		other, _ = net.DefaultResolver.LookupCNAME(ctx, host) // a short name, or an alias
	}
	if !slices.Contains([]string{"", name, name + "."}, other) {
		if next, otherErr := l.ticketFor(granting, other); otherErr == nil {
			return next, nil
		}
	}
	return ticket{}, err
}

const lookupTimeout = 10 * time.Second

// ticketFor looks for a host that [domain_realm] does not place in the user's own realm, as MIT Kerberos does, and
// then in the default one, as Java does.
func (l *Login) ticketFor(granting ticket, host string) (ticket, error) {
	config := l.options.Config
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	service, placed := config.principal(l.options.Service+"/"+host), config.realmOf(host)
	first := principal{service.name, cmp.Or(placed, granting.owner.realm)}
	next, err := config.reach(granting, first)
	if errors.Is(err, errUnknownService) && placed == "" && service.realm != "" && service.realm != first.realm {
		if next, otherErr := config.reach(granting, service); !errors.Is(otherErr, errUnknownService) {
			return next, otherErr
		}
	}
	return next, err
}
