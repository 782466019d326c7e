package profile

import (
	"maps"
	"slices"
	"strings"

	"ballast/cluster/profile/internal/jaas"
)

var loginModules = []string{"PlainLoginModule", "ScramLoginModule", "OAuthBearerLoginModule"}

// loginOptions gives the setting that each JAAS option stands for. The oauth.*
// names are those of Strimzi's login handler.
var loginOptions = map[string]string{
	"username":                 keyUsername,
	"password":                 keyPassword,
	"tokenauth":                keyDelegation,
	"serviceName":              "sasl.kerberos.service.name",
	"clientId":                 keyOAuthID,
	"clientSecret":             keyOAuthSecret,
	"scope":                    keyOAuthScope,
	"oauth.client.id":          keyOAuthID,
	"oauth.client.secret":      keyOAuthSecret,
	"oauth.scope":              keyOAuthScope,
	"oauth.token.endpoint.uri": keyTokenURL,
	"oauth.access.token":       keyToken,
}

// unpackLogin turns sasl.jaas.config into the plain settings that it stands
// for. One that is given outright, in the same source or a higher one, wins.
func (s settings) unpackLogin() error {
	if s.get(keyJAAS) == "" {
		return nil
	}
	login, err := jaas.Parse(s.get(keyJAAS))
	if err != nil {
		return s.errorf(keyJAAS, "%w", err)
	}
	if !slices.Contains(loginModules, simpleClassName(login.Module)) {
		return s.errorf(keyJAAS, "the login module %s is not supported; ballast takes %s",
			quotable(simpleClassName(login.Module), "that it names"), strings.Join(loginModules, ", "))
	}
	unpacked := map[string]string{}
	for _, option := range slices.Sorted(maps.Keys(login.Options)) {
		value := login.Options[option]
		extension, isExtension := strings.CutPrefix(option, "extension_")
		switch sslKey := strings.TrimPrefix(option, "oauth."); {
		case loginOptions[option] != "":
			unpacked[loginOptions[option]] = value
		case isExtension:
			unpacked[keyOAuthExtras] += extension + "=" + value + ","
		case strings.HasPrefix(sslKey, "ssl.") && isRead(sslKey):
			unpacked[forTokenServer+sslKey] = value
		case strings.HasPrefix(option, "user_"): // a broker's own list of users
		default:
			return s.errorf(keyJAAS, "the option %s is not supported: check its spelling, or remove it", quotable(option, "given"))
		}
	}
	packed := s[keyJAAS]
	for key, value := range unpacked {
		if outright, ok := s[key]; !ok || outright.from.rank < packed.from.rank {
			s[key] = setting{name: packed.name, value: newSecret(value), from: packed.from, line: packed.line}
		}
	}
	return nil
}
