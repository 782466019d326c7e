package profile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// rpkKafkaAPI is the field of rpk.yaml from which the protocol follows.
const rpkKafkaAPI = "kafka_api"

// ErrNoCluster says that no source names a cluster.
var ErrNoCluster = errors.New("no cluster is named: give --bootstrap-server, --command-config or --profile")

// Sources is what the user said about a cluster.
type Sources struct {
	Bootstrap string   // host:port[,host:port]
	File      string   // a Java or librdkafka settings file
	Pairs     []string // key=value
	Admin     string   // Redpanda's Admin API, host:port[,host:port]
	ReadOnly  bool
	// Timeout, if not zero, overrides the time limits of the settings.
	Timeout time.Duration
	// Profile names a profile. If nothing names a cluster, the current one is used.
	Profile string
	Store   Store
}

// Resolve merges the sources and loads the keys that they name. It does not
// touch the network.
func Resolve(sources Sources) (*Connection, error) {
	given, err := sources.settings()
	if err != nil {
		return nil, err
	}
	if sources.Profile == "" && given.get(keyBootstrap) != "" {
		return given.connect(&Connection{ReadOnly: sources.ReadOnly, Timeout: sources.Timeout})
	}
	config, err := sources.Store.Load()
	if err != nil {
		return nil, err
	}
	name := cmp.Or(sources.Profile, config.Current)
	if name == "" && sources.File != "" {
		return nil, fmt.Errorf("%s has no %s: add it, or give --bootstrap-server", sources.File, keyBootstrap)
	}
	if name == "" {
		return nil, ErrNoCluster
	}
	p, err := config.find(name)
	if err != nil {
		return nil, err
	}
	merged, err := p.settings(name, dirOf(sources.Store.path()))
	if err != nil {
		return nil, err
	}
	c := &Connection{Name: name, ReadOnly: sources.ReadOnly || p.ReadOnly, Theme: p.Theme, RestartCommand: p.Exec, Timeout: sources.Timeout, Warnings: sources.Store.exposure(name, p)}
	redirected := given.get(keyBootstrap) != "" && merged.get(keyBootstrap) != "" && given.get(keyBootstrap) != merged.get(keyBootstrap)
	// rpk's file names whichever cluster rpk was last pointed at.
	redirected = redirected || merged[keyProtocol].name == rpkKafkaAPI && p.ClusterID == "" && len(p.Bootstrap) == 0
	ownID := merged.get(keyClusterID)
	merged.override(given)
	keepsID := merged.get(keyClusterID) == ownID
	if c, err = merged.connect(c); err != nil || !redirected {
		return c, err
	}
	// A confirmation must not show the profile's name for what may be another cluster.
	c.Name += " via " + c.Bootstrap[0]
	if pinned := keepsID && c.ClusterID != ""; !pinned && c.RestartCommand != "" {
		// The command could stop the profile's own brokers while another cluster is checked.
		c.RestartCommand = ""
		c.Warnings = append(c.Warnings, fmt.Sprintf("the restart command of profile %s is not used, since %s may be another cluster: "+
			"give --exec, or set cluster-id in the profile", name, c.Bootstrap[0]))
	}
	return c, nil
}

func (sources Sources) settings() (settings, error) {
	s := settings{}
	if sources.File != "" {
		if err := s.addFile(sources.File); err != nil {
			return nil, err
		}
	}
	pairs, err := parsePairs(sources.Pairs)
	if err != nil {
		return nil, err
	}
	s.addOwn("-X", "", pairs)
	s.addOwn("the command line", "", nonEmpty(map[string]string{keyBootstrap: sources.Bootstrap, keyAdminHosts: sources.Admin}))
	return s, nil
}

func nonEmpty(values map[string]string) map[string]Secret {
	kept := map[string]Secret{}
	for key, value := range values {
		if value != "" {
			kept[key] = newSecret(value)
		}
	}
	return kept
}

// override lays higher settings over these.
func (s settings) override(higher settings) {
	offset := s.nextRank()
	raised := map[*source]bool{}
	for key, set := range higher {
		if !raised[set.from] {
			raised[set.from] = true
			set.from.rank += offset
		}
		s.put(key, set)
	}
}

// connect completes a connection from the settings.
func (s settings) connect(c *Connection) (*Connection, error) {
	if s.get(keyBootstrap) == "" {
		return nil, fmt.Errorf("profile %s has no address: give it bootstrap, or a settings file with %s", c.Name, keyBootstrap)
	}
	if err := s.expandReferences(); err != nil {
		return nil, err
	}
	readOnly, err := s.readOnly()
	if err != nil {
		return nil, err
	}
	c.ReadOnly = c.ReadOnly || readOnly
	c.canonicalSeeds = s.is(keyDNSLookup, canonicalBootstrap)
	protocol, err := s.secure(c)
	if err != nil {
		return nil, err
	}
	if c.Bootstrap, err = parseBootstrap(s.get(keyBootstrap), protocol); err != nil {
		return nil, s.errorf(keyBootstrap, "%w", err)
	}
	c.AddressMap = map[string]string{}
	if err := parseAddressMap(s.get(keyAddressMap), c.AddressMap); err != nil {
		return nil, s.errorf(keyAddressMap, "%w", err)
	}
	if c.Admin, err = s.admin(c); err != nil {
		return nil, err
	}
	c.Name, c.ClusterID, c.clientID = cmp.Or(c.Name, c.Bootstrap[0]), s.get(keyClusterID), s.get(keyClientID)
	return c, nil
}

const protocolPlaintext = "PLAINTEXT"

var protocols = []string{protocolPlaintext, "SSL", "SASL_PLAINTEXT", "SASL_SSL"}

func protocolFor(useTLS, useSASL bool) string {
	index := 0
	if useTLS {
		index++
	}
	if useSASL {
		index += 2
	}
	return protocols[index]
}

// secure sets up TLS and SASL, and returns the protocol's name.
func (s settings) secure(c *Connection) (string, error) {
	protocol := cmp.Or(strings.ToUpper(s.get(keyProtocol)), protocolPlaintext)
	if !slices.Contains(protocols, protocol) {
		return "", s.unsupported(keyProtocol, protocols...)
	}
	useTLS, useSASL := strings.HasSuffix(protocol, "SSL"), strings.HasPrefix(protocol, "SASL")
	var mechanism string
	var strayOptions []string
	if useSASL {
		// An unsupported mechanism comes first: it explains the settings that go with it.
		var err error
		if mechanism, err = s.mechanismName(); err != nil {
			return "", err
		}
		if strayOptions, err = s.unpackLogin(mechanism); err != nil {
			return "", err
		}
	}
	warnings, err := s.vet()
	if err = cmp.Or(err, s.limitWaits(c)); err != nil {
		return "", err
	}
	c.Warnings = slices.Concat(c.Warnings, strayOptions, warnings)
	if err := s.noteUnused(c, useTLS, useSASL); err != nil {
		return "", err
	}
	if useTLS {
		if c.tls, err = s.tlsPolicy(); err != nil {
			return "", err
		}
		if !c.tls.checkCert {
			c.Warnings = append(c.Warnings, s[keyCheckCert].place()+" is off, so any server can pose as this cluster")
		}
	}
	if useSASL {
		if c.login, err = s.login(mechanism, c); err != nil && len(strayOptions) > 0 {
			err = fmt.Errorf("%w (%s)", err, strayOptions[0]) // a misspelled option may be what is missing
		}
	}
	return protocol, err
}

// noteUnused deals with TLS or SASL settings that the protocol leaves idle.
// That is a warning if the user chose the protocol, and otherwise an error.
func (s settings) noteUnused(c *Connection, useTLS, useSASL bool) error {
	var idle []string
	if !useTLS {
		idle = append(idle, "ssl.")
	}
	if !useSASL {
		idle = append(idle, "sasl.")
	}
	key := s.first(idle...)
	switch {
	case key == "":
	case s.get(keyProtocol) == "":
		return s.errorf(key, "%s is not set, so the connection would be plaintext without it: set %[1]s to one of %s",
			keyProtocol, strings.Join(protocols[1:], ", "))
	default:
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s has no effect, because %s is %s", s[key].place(), keyProtocol, protocolFor(useTLS, useSASL)))
	}
	return nil
}
