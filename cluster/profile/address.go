package profile

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

const (
	kafkaPort = "9092"
	adminPort = "9644"
)

var hostName = pattern(`^\w[\w.-]*$`)

// parseAddress returns host:port from that or a bare host.
func parseAddress(text, defaultPort string) (string, error) {
	if strings.Contains(text, "@") {
		return "", errors.New("an address cannot hold a user or a password: give them as settings")
	}
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = strings.Trim(text, "[]"), defaultPort
	}
	_, notIP := netip.ParseAddr(host)
	number, _ := strconv.ParseUint(port, 10, 64)
	if (notIP != nil && !hostName().MatchString(host)) || number < 1 || number > 65535 {
		// What follows "=" is another setting, joined on by a stray backslash.
		shown, _, _ := strings.Cut(text, "=")
		return "", fmt.Errorf("%q is not host:port", shown)
	}
	return net.JoinHostPort(host, port), nil
}

// parseBootstrap also takes Kafka's PROTOCOL://host:port. Kafka's clients
// ignore the prefix, but one that promises more than the protocol gives is refused.
func parseBootstrap(list, protocol string) ([]string, error) {
	var addrs []string
	for _, item := range splitList(strings.Trim(list, `"'`)) {
		if prefix, rest, found := strings.Cut(item, "://"); found {
			prefix = strings.ToUpper(prefix)
			if secureProtocol().MatchString(prefix) && protocol == protocolPlaintext {
				return nil, fmt.Errorf("an address begins with %s:// but the connection would be plaintext: set %s", prefix, keyProtocol)
			}
			item = strings.TrimSuffix(rest, "/")
		}
		addr, err := parseAddress(item, kafkaPort)
		if err != nil {
			return nil, cmp.Or(slipIn(list), err)
		}
		addrs = append(addrs, addr)
	}
	if len(addrs) == 0 {
		return nil, errors.New("expected host:port[,host:port]")
	}
	return addrs, nil
}

// parseAddressMap reads ADVERTISED=REACHABLE pairs into routes.
func parseAddressMap(list string, routes map[string]string) error {
	for _, pair := range splitList(list) {
		advertised, reachable, found := strings.Cut(pair, "=")
		if !found {
			return errors.New("expected advertised:port=reachable:port")
		}
		if err := addRoute(routes, advertised, reachable); err != nil {
			return err
		}
	}
	return nil
}

func addRoute(routes map[string]string, advertised, reachable string) error {
	if _, err := strconv.Atoi(advertised); err == nil {
		return fmt.Errorf("%s is a broker id: give the host:port that the broker advertises", advertised)
	}
	from, fromErr := parseAddress(advertised, kafkaPort)
	to, toErr := parseAddress(reachable, kafkaPort)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return err
	}
	routes[strings.ToLower(from)] = to
	return nil
}

func hostOf(addr string) string {
	host, _, _ := net.SplitHostPort(addr)
	return host
}
