package profile

import (
	"crypto/tls"
	"net/http"
	"strings"
)

// Admin is the way to Redpanda's Admin API. It has no URLs unless the user gave some.
type Admin struct {
	URLs []string    // scheme://host:port
	TLS  *tls.Config // for those with https

	credentials credentials
}

// Authorize adds Basic or Bearer credentials to a request, if there are any.
func (a Admin) Authorize(request *http.Request) error {
	switch c := a.credentials; {
	case c.token != nil:
		token, err := c.token(request.Context())
		if err != nil {
			return err
		}
		request.Header.Set("Authorization", "Bearer "+token.reveal())
	case c.user != "":
		request.SetBasicAuth(c.user, c.password.reveal())
	}
	return nil
}

// admin borrows from the Kafka connection whatever is not set for the Admin API.
func (s settings) admin(kafka *Connection) (Admin, error) {
	hosts := splitList(s.get(keyAdminHosts))
	if len(hosts) == 0 {
		return Admin{}, nil
	}
	ownTLS := s.first(forAdminAPI+"ssl.") != ""
	secure, err := s.boolean(keyAdminTLS, ownTLS || kafka.tls != nil)
	if err != nil {
		return Admin{}, err
	}
	var admin Admin
	if admin.URLs, err = s.adminURLs(hosts, secure); err != nil {
		return Admin{}, err
	}
	trust := s
	if ownTLS {
		trust = s.under(forAdminAPI)
	}
	if strings.Contains(strings.Join(admin.URLs, ","), "https://") {
		policy, err := trust.tlsPolicy()
		if err != nil {
			return Admin{}, err
		}
		admin.TLS = policy.forHTTP()
	}
	admin.credentials, err = s.adminCredentials(kafka.login.credentials)
	logsIn := admin.credentials.user != "" || admin.credentials.token != nil
	if logsIn && kafka.tls != nil && strings.Contains(strings.Join(admin.URLs, ","), "http://") {
		kafka.Warnings = append(kafka.Warnings, "the Admin API gets its credentials without TLS, although the Kafka connection has it")
	}
	return admin, err
}

func (s settings) adminURLs(hosts []string, secure bool) ([]string, error) {
	var urls []string
	for _, host := range hosts {
		scheme, rest, explicit := strings.Cut(host, "://")
		switch {
		case !explicit && secure:
			scheme, rest = "https", host
		case !explicit:
			scheme, rest = "http", host
		case scheme != "http" && scheme != "https":
			return nil, s.errorf(keyAdminHosts, "expected host:port, or that after http:// or https://")
		case scheme == "http" && secure && s.get(keyAdminTLS) != "":
			return nil, s.errorf(keyAdminHosts, "an address begins with http:// although %s is true", keyAdminTLS)
		}
		addr, err := parseAddress(strings.TrimSuffix(rest, "/"), adminPort)
		if err != nil {
			return nil, s.errorf(keyAdminHosts, "%w", err)
		}
		urls = append(urls, scheme+"://"+addr)
	}
	return urls, nil
}

func (s settings) adminCredentials(kafka credentials) (credentials, error) {
	switch key := s.winner(keyAdminToken, keyAdminUsername, keyAdminPassword); {
	case s.is(keyAdminAuth, "none"):
		return credentials{}, nil
	case key == "":
		return kafka, nil
	case key == keyAdminToken:
		return credentials{token: fixedToken(s[key].value)}, nil
	case s.get(keyAdminUsername) == "" || s.get(keyAdminPassword) == "":
		return credentials{}, s.errorf(key, "%s and %s go together", keyAdminUsername, keyAdminPassword)
	}
	return credentials{user: s.get(keyAdminUsername), password: s[keyAdminPassword].value}, nil
}
