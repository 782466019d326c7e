package kerberos

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
)

// Config is the part of krb5.conf that a client needs.
//
// The library's own parser skips included files, keeps only the last [realms], and rejects values that
// distributions ship, such as dns_canonicalize_hostname = fallback.
type Config struct {
	defaults map[string]string   // [libdefaults]
	kdcs     map[string][]string // by realm
	domains  map[string]string   // [domain_realm]
	files    []string
}

// ReadText returns the text of a file.
type ReadText func(path string) (string, error)

// LoadConfig reads files and those that they include. The first value of a setting wins, as in MIT Kerberos.
func LoadConfig(read ReadText, paths ...string) (*Config, error) {
	c := &Config{defaults: map[string]string{}, kdcs: map[string][]string{}, domains: map[string]string{}}
	for _, path := range paths {
		if err := c.include(read, path); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// Override sets the default realm and its KDCs, as Java's system properties do.
func (c *Config) Override(realm string, kdcs []string) {
	c.defaults["default_realm"], c.kdcs[realm] = realm, kdcs
}

func (c *Config) include(read ReadText, path string) error {
	if slices.Contains(c.files, path) {
		return nil
	}
	c.files = append(c.files, path)
	text, err := read(path)
	if err != nil {
		return err
	}
	var within []string // the section, then each open block
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		line = strings.TrimSpace(line)
		words := strings.Fields(line)
		key, value, isRelation := strings.Cut(line, "=")
		key, value = strings.TrimSpace(key), withoutComment(value)
		switch {
		case line == "" || line == "{" || line[0] == '#' || line[0] == ';':
		case len(words) > 1 && !isRelation && (words[0] == "include" || words[0] == "includedir"):
			if err := c.includeAll(read, words[0], strings.TrimSpace(line[len(words[0]):])); err != nil {
				return fmt.Errorf("%s line %d: %w", path, i+1, err)
			}
		case line[0] == '[':
			section, _, _ := strings.Cut(line[1:], "]")
			within = []string{strings.ToLower(strings.TrimSpace(section))}
		case len(within) == 0: // MIT Kerberos skips what precedes the first section
		case line[0] == '}' && len(within) > 1:
			within = within[:len(within)-1]
		case !isRelation:
			return fmt.Errorf("%s line %d: expected name = value, a [section], or a } that closes a block", path, i+1)
		case value == "{" || value == "" && len(within) == 1 && within[0] == "realms":
			within = append(within, key)
		default:
			c.relate(within, key, value)
		}
	}
	return nil
}

func withoutComment(value string) string {
	if at := strings.IndexAny(value, "#;"); at >= 0 {
		value = value[:at]
	}
	return strings.Trim(strings.TrimSpace(value), `"`)
}

// includeAll takes from a directory the names that MIT Kerberos takes, which leaves out editors' and packages' copies.
func (c *Config) includeAll(read ReadText, directive, path string) error {
	if directive == "include" {
		return c.include(read, path)
	}
	entries, _ := os.ReadDir(path) // a file that was copied from another machine names a directory that is not here
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() || name[0] == '.' || strings.ContainsAny(name, ".~#") && !strings.HasSuffix(name, ".conf") {
			continue
		}
		if err := c.include(read, filepath.Join(path, name)); err != nil {
			return err
		}
	}
	return nil
}

func (c *Config) relate(within []string, key, value string) {
	switch key = strings.ToLower(key); {
	case slices.Equal(within, []string{"libdefaults"}):
		c.defaults[key] = cmp.Or(c.defaults[key], value)
	case slices.Equal(within, []string{"domain_realm"}):
		c.domains[key] = cmp.Or(c.domains[key], value)
	case len(within) == 2 && within[0] == "realms" && key == "kdc":
		c.kdcs[within[1]] = append(c.kdcs[within[1]], strings.Fields(value)...)
	}
}

// enabled reads a switch that is on by default.
func (c *Config) enabled(key string) bool {
	return !slices.Contains([]string{"false", "no", "n", "off", "0", "nil"}, strings.ToLower(c.defaults[key]))
}

// realmOf returns the realm that [domain_realm] gives a host, or "".
func (c *Config) realmOf(host string) string {
	for name := host; name != ""; {
		if realm := c.domains[name]; realm != "" {
			return realm
		}
		_, name, _ = strings.Cut(name, ".")
		if realm := c.domains["."+name]; realm != "" {
			return realm
		}
	}
	return ""
}

// aesTypes are the only ones asked for. The older ones are broken, and their GSSAPI tokens have another format.
var aesTypes = []int32{
	etypeID.AES256_CTS_HMAC_SHA1_96, etypeID.AES256_CTS_HMAC_SHA384_192,
	etypeID.AES128_CTS_HMAC_SHA1_96, etypeID.AES128_CTS_HMAC_SHA256_128,
}

// forLibrary returns a configuration for one exchange, since the library shuffles the KDCs in place.
func (c *Config) forLibrary() *config.Config {
	library := config.New()
	defaults := &library.LibDefaults
	defaults.DefaultRealm, defaults.DNSLookupKDC = c.defaults["default_realm"], c.enabled("dns_lookup_kdc")
	defaults.DefaultTGSEnctypeIDs = aesTypes
	// TCP first: the library cuts a datagram at 4 KiB, which an Active Directory ticket can pass.
	defaults.UDPPreferenceLimit = 0
	for realm, kdcs := range c.kdcs {
		entry := config.Realm{Realm: realm}
		for _, kdc := range kdcs {
			kdc = strings.TrimPrefix(strings.TrimPrefix(kdc, "tcp/"), "udp/")
			if _, _, err := net.SplitHostPort(kdc); err != nil {
				kdc = net.JoinHostPort(strings.Trim(kdc, "[]"), "88")
			}
			entry.KDC = append(entry.KDC, kdc)
		}
		library.Realms = append(library.Realms, entry)
	}
	return library
}

// name is for messages.
func (c *Config) name() string {
	if len(c.files) == 0 {
		return "a krb5.conf, named by KRB5_CONFIG"
	}
	return c.files[0]
}
