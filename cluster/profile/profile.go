package profile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Profile is a named cluster in the config file.
type Profile struct {
	Bootstrap Addresses `yaml:"bootstrap,omitempty"`
	// File is a Java or librdkafka settings file, read at each use.
	File string `yaml:"command-config,omitempty"`
	// Settings override the file's. A secret is written ${env:NAME} or ${file:PATH}.
	Settings   map[string]Secret `yaml:"settings,omitempty"`
	ReadOnly   bool              `yaml:"read-only,omitempty"`
	Theme      string            `yaml:"theme,omitempty"`
	ClusterID  string            `yaml:"cluster-id,omitempty"`
	AddressMap map[string]string `yaml:"address-map,omitempty"`
	Admin      Addresses         `yaml:"admin,omitempty"`
	// Exec is the shell command with which a rolling restart restarts a node.
	Exec string `yaml:"exec,omitempty"`
}

// Addresses is a list of host:port, which a config file may also give as one string.
type Addresses []string

// UnmarshalYAML takes a list, or a string with commas.
func (a *Addresses) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*a = splitList(node.Value)
		return nil
	}
	return node.Decode((*[]string)(a))
}

// FromSources returns a profile that says what the sources say, from any
// working directory.
func FromSources(sources Sources) (Profile, error) {
	pairs, err := parsePairs(sources.Pairs)
	if err != nil {
		return Profile{}, err
	}
	for key, value := range pairs {
		pairs[key] = newSecret(anchorPaths(key, value.reveal()))
	}
	p := Profile{
		Bootstrap: splitList(sources.Bootstrap), File: absolute(sources.File), Settings: pairs,
		ReadOnly: sources.ReadOnly, Admin: splitList(sources.Admin),
	}
	return p, p.refuseSecrets()
}

var fileReference = pattern(`\$\{file:[^:}]+`)

func isPathKey(key string) bool {
	return strings.HasSuffix(key, ".location") || strings.HasSuffix(key, ".file") || key == keyKeytab
}

func anchorPaths(key, value string) string {
	if isPathKey(key) && value != "probe" && !reference().MatchString(value) {
		return absolute(value)
	}
	return fileReference().ReplaceAllStringFunc(value, func(match string) string {
		return "${file:" + absolute(strings.TrimPrefix(match, "${file:"))
	})
}

// literalSecret returns a setting that holds a secret itself, or "".
func (p Profile) literalSecret() string {
	for _, key := range slices.Sorted(maps.Keys(p.Settings)) {
		value := p.Settings[key].reveal()
		if secretKey().MatchString(canonical(key)) && value != "" && !ownReference().MatchString(value) {
			return key
		}
	}
	return ""
}

var ownReference = pattern(`\$\{(env|file):[^}]+\}`)

func (p Profile) refuseSecrets() error {
	if key := quotable(p.literalSecret(), ""); key != "" {
		return fmt.Errorf("a profile keeps no secret: write -X '%s=${env:NAME}' or -X '%[1]s=${file:PATH}', in single quotes", key)
	}
	return nil
}

// settings returns all that a profile says. Its relative paths start at dir.
func (p Profile) settings(name, dir string) (settings, error) {
	s := settings{}
	name = "profile " + name
	if p.File != "" {
		if err := s.addFile(within(dir, p.File)); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	s.addOwn(name, dir, p.Settings)
	var routes []string
	for advertised, reachable := range p.AddressMap {
		routes = append(routes, advertised+"="+reachable)
	}
	s.addOwn(name, dir, nonEmpty(map[string]string{
		keyBootstrap:  strings.Join(p.Bootstrap, ","),
		keyAdminHosts: strings.Join(p.Admin, ","),
		keyAddressMap: strings.Join(routes, ","),
		keyClusterID:  p.ClusterID,
	}))
	return s, nil
}

// validate checks a profile before it is saved.
func (p Profile) validate(name, dir string) error {
	if err := p.refuseSecrets(); err != nil {
		return err
	}
	s, err := p.settings(name, dir)
	if err != nil {
		return err
	}
	_, err = s.connect(&Connection{Name: name})
	if !errors.Is(err, errUnset) {
		return err
	}
	// The variable may be set only when the profile is used: check what can be without it.
	if _, err := s.vet(); err != nil {
		return err
	}
	if list := s.get(keyBootstrap); !reference().MatchString(list) {
		if _, err := parseBootstrap(list, ""); err != nil {
			return s.errorf(keyBootstrap, "%w", err)
		}
	}
	return nil
}
