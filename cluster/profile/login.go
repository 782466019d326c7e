package profile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"ballast/cluster/profile/internal/jaas"
)

// mechanismsOf gives the mechanisms that each login module supplies. Java lets the two with passwords stand in for
// each other.
func mechanismsOf(module string) []string {
	switch simpleClassName(module) {
	case "PlainLoginModule":
		return []string{mechanismPlain, mechanismScram512, mechanismScram256}
	case "ScramLoginModule":
		return []string{mechanismScram512, mechanismScram256, mechanismPlain}
	case "OAuthBearerLoginModule":
		return []string{mechanismOAuth}
	case "Krb5LoginModule":
		return []string{mechanismKerberos}
	case "IAMLoginModule":
		return []string{mechanismIAM}
	}
	return nil
}

// unpackLogin turns the JAAS login into the plain settings that it stands for. One that is given outright, in the
// same source or a higher one, wins. It returns a warning for each option that no client knows.
func (s settings) unpackLogin(mechanism string) (warnings []string, err error) {
	login, packed, err := s.jaasLogin(mechanism)
	if err != nil || packed.from == nil {
		return nil, err
	}
	switch supplied := mechanismsOf(login.Module); {
	case supplied == nil:
		return nil, fmt.Errorf("%s: the login module %s is not supported: %s", packed.place(), quotable(simpleClassName(login.Module), "that it names"), builtInLogin)
	case !slices.Contains(supplied, mechanism) && s.holdsLogin() && s.get(keyMechanism) != "":
		return nil, nil // another login is laid over the file's
	case !slices.Contains(supplied, mechanism):
		return nil, fmt.Errorf("%s: %s does not go with the mechanism %s: set %s=%s", packed.place(), simpleClassName(login.Module), mechanism, keyMechanism, supplied[0])
	}
	if s.is(keyLoginHandler, strimziHandler) {
		overlayStrimzi(login.Options)
	}
	if name := login.Options["serviceName"]; mechanism == mechanismKerberos && name != "" && name != cmp.Or(s.get(keyService), name) && s[keyService].from.shared {
		return nil, s.errorf(keyService, "the JAAS option serviceName names another service: remove one of them")
	}
	unpacked := settings{}
	for _, option := range slices.Sorted(maps.Keys(login.Options)) {
		set := setting{name: packed.name, option: option, value: newSecret(login.Options[option]), from: packed.from, line: packed.line}
		switch key := keyOfOption(option); {
		case ruleFor(key) != nil, strings.HasPrefix(key, forTokenServer):
			unpacked[key] = set
		case strings.HasPrefix(strings.ToLower(option), "aws"):
			return nil, errors.New(set.place() + ": there is no such option, and ignoring it could log you in as somebody else: check its spelling")
		default:
			warnings = append(warnings, set.place()+" is not an option that any Kafka client knows, so it has no effect")
		}
	}
	for key, set := range unpacked {
		if outright, ok := s[key]; !ok || outright.from.rank < packed.from.rank {
			s[key] = set
		}
	}
	return warnings, nil
}

func keyOfOption(option string) string {
	if key := strings.TrimPrefix(option, "oauth."); strings.HasPrefix(key, "ssl.") {
		return forTokenServer + key
	}
	return preferred(inJAAS + option)
}

// jaasLogin returns the login module and where it was written. If there is none, that has no source.
func (s settings) jaasLogin(mechanism string) (jaas.Login, setting, error) {
	if s.get(keyJAAS) != "" {
		login, err := jaas.Parse(s.get(keyJAAS))
		if err != nil {
			err = s.errorf(keyJAAS, "%w", err)
		}
		return login, s[keyJAAS], err
	}
	path := javaPath(propertyJAAS)
	if path == "" || s.holdsLogin() {
		return jaas.Login{}, setting{}, nil
	}
	login, err := readJAASFile(path, mechanism)
	if err != nil {
		return jaas.Login{}, setting{}, fmt.Errorf("%s in %s: %w", propertyJAAS, javaOptions, err)
	}
	return login, setting{name: jaasEntry, from: &source{name: path, rank: -1, dir: dirOf(path), shared: true}}, nil
}

// holdsLogin reports whether single settings make a whole login. A JAAS file is then left alone: it may be meant for
// another cluster, or be a broker's.
func (s settings) holdsLogin() bool {
	return s.get(keyUsername) != "" && s.get(keyPassword) != "" || strings.HasPrefix(s.get(keyTokenURL), "file:") ||
		s.winner(keyKeytab, keyToken, keyOAuthSecret, keyAssertionFile, keyAssertionKeyFile, keyAssertionKeyPEM, keyUnsecuredToken) != ""
}

// overlayStrimzi lets system properties and variables override the options, as Strimzi's handler does.
func overlayStrimzi(options map[string]string) {
	names := []string{"oauth.ssl.truststore.location", "oauth.ssl.truststore.password", "oauth.ssl.truststore.certificates"}
	for name := range rulesByName() {
		if option, ok := strings.CutPrefix(name, inJAAS); ok && strings.HasPrefix(option, "oauth.") {
			names = append(names, option)
		}
	}
	for _, name := range names {
		if value := cmp.Or(javaProperty(name), os.Getenv(strings.ToUpper(strings.ReplaceAll(name, ".", "_")))); value != "" {
			options[name] = value
		}
	}
}
