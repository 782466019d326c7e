package profile

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const configVersion = 1

// Config is the content of the config file.
type Config struct {
	Version int `yaml:"version"`
	// Current is the profile to use when nothing else names a cluster.
	Current  string             `yaml:"current,omitempty"`
	Profiles map[string]Profile `yaml:"profiles,omitempty"`
}

// Names lists the profiles in order.
func (c Config) Names() []string { return slices.Sorted(maps.Keys(c.Profiles)) }

func (c Config) find(name string) (Profile, error) {
	if p, ok := c.Profiles[name]; ok {
		return p, nil
	}
	if len(c.Profiles) == 0 {
		return Profile{}, fmt.Errorf("there is no profile %q, nor any other: add one first", name)
	}
	return Profile{}, fmt.Errorf("there is no profile %q; there are %s", name, strings.Join(c.Names(), ", "))
}

// parseConfig refuses unknown fields: a misspelled read-only must not pass.
func parseConfig(text string) (Config, error) {
	var header struct{ Version int }
	if err := yaml.Unmarshal([]byte(text), &header); err != nil {
		return Config{}, withoutValues(err)
	}
	if header.Version > configVersion {
		return Config{}, fmt.Errorf("it has version %d, and this ballast reads up to %d: upgrade ballast", header.Version, configVersion)
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	var config Config
	if err := decoder.Decode(&config); err != nil && !errors.Is(err, io.EOF) {
		return Config{}, withoutValues(err)
	}
	var further *struct{}
	if err := decoder.Decode(&further); further != nil || (err != nil && !errors.Is(err, io.EOF)) {
		return Config{}, errors.New(`it holds more than one YAML document: remove the "---" between them`)
	}
	return config, nil
}

var (
	unknownField = pattern(`field ([\w.-]*).*? not found in type \S+`)
	wrongType    = pattern(`(?s)cannot (unmarshal|decode) .*`)
	quotedValue  = pattern(`anchor '.*'`)
)

// withoutValues rewords the parser's errors, which quote values and Go types.
func withoutValues(err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if typeError, ok := errors.AsType[*yaml.TypeError](err); ok {
		message = typeError.Errors[0]
	}
	message = strings.Replace(message, "found character that cannot start any token", "a tab or a backtick is not YAML here: indent with spaces, and quote a value that begins with a symbol", 1)
	message = unknownField().ReplaceAllString(message, "unknown field $1")
	message = wrongType().ReplaceAllString(message, "this kind of value does not belong here")
	return errors.New(quotedValue().ReplaceAllString(message, "anchor (put a value that begins with * in quotes)"))
}
