package profile

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"ballast/cluster/profile/internal/oauth"
)

const unsecuredHandler = "OAuthBearerUnsecuredLoginCallbackHandler"

// wantsUnsecured reports whether the file's own client would make up an unsigned token. Beside another handler,
// brokers' files keep such options as a placeholder.
func (s settings) wantsUnsecured() bool {
	if s.is(keyOAuthMethod, "oidc") {
		return false
	}
	defaultHandler := s.get(keyLoginHandler) == "" || s.is(keyLoginHandler, unsecuredHandler)
	return defaultHandler && len(s.under(optionUnsecured)) > 0 || s.is(keyUnsecured, "true") && s.get(keyUnsecuredToken) != ""
}

// unsecuredToken adds the extensions that are written among the claims.
func (s settings) unsecuredToken(extensions map[string]string) (tokenSource, error) {
	read := s.javaClaims
	if s.get(keyUnsecuredToken) != "" {
		read = s.librdkafkaClaims
	}
	claims, life, err := read(extensions)
	return func(context.Context) (Secret, error) {
		token, err := oauth.Unsecured(claims, cmp.Or(life, time.Hour))
		return newSecret(token), err
	}, err
}

func (s settings) javaClaims(extensions map[string]string) (oauth.Claims, time.Duration, error) {
	claims := oauth.Claims{}
	for option, set := range s.under(optionUnsecured) {
		kind, name, _ := strings.Cut(option, "_")
		switch value := set.value.reveal(); kind {
		case "StringClaim":
			claims[name] = value
		case "ListClaim": // its first character is the separator
			if claims[name] = []string{}; len(value) > 1 {
				claims[name] = strings.Split(value[1:], value[:1])
			}
		case "NumberClaim":
			number, err := strconv.ParseFloat(value, 64)
			if claims[name] = number; err != nil {
				return nil, 0, s.errorf(optionUnsecured+option, "expected a number")
			}
		case "Extension":
			extensions[name] = value
		}
	}
	if subject := cmp.Or(s.get(optionUnsecured+"PrincipalClaimName"), "sub"); claims[subject] == nil {
		return nil, 0, s.errorf(keyMechanism, "an unsigned token needs the JAAS option unsecuredLoginStringClaim_%s", quotable(subject, "NAME"))
	}
	life, err := s.duration(optionUnsecured+"LifetimeSeconds", time.Second)
	return claims, life, err
}

func (s settings) librdkafkaClaims(extensions map[string]string) (oauth.Claims, time.Duration, error) {
	fields := map[string]string{}
	for pair := range strings.FieldsSeq(s.get(keyUnsecuredToken)) {
		name, value, _ := strings.Cut(pair, "=")
		if extension, ok := strings.CutPrefix(name, "extension_"); ok {
			extensions[extension] = value
		}
		fields[name] = value
	}
	seconds, err := strconv.ParseUint(cmp.Or(fields["lifeSeconds"], "0"), 10, 31)
	if err != nil || fields["principal"] == "" {
		return nil, 0, s.errorf(keyUnsecuredToken, "expected principal=NAME, and whole seconds in any lifeSeconds")
	}
	claims := oauth.Claims{cmp.Or(fields["principalClaimName"], "sub"): fields["principal"]}
	if fields["scope"] != "" {
		claims[cmp.Or(fields["scopeClaimName"], "scope")] = strings.Split(fields["scope"], ",")
	}
	return claims, time.Duration(seconds) * time.Second, nil
}
