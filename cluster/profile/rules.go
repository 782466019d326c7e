package profile

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// treatment is what ballast does with a setting. It refuses only one whose absence would weaken or change the login.
type treatment int

const (
	honoured treatment = iota
	ignored
	refused
)

type topic struct {
	title string
	rules []rule
}

// rule is one row of the catalog. Its lists are separated by blanks, and a name that ends in * is a prefix.
type rule struct {
	key     string
	also    string // other keys; if the rule is honoured, they are spellings of key
	options string // JAAS options that stand for key
	// values, if there are any, are the only ones honoured. A class is listed without its package.
	values    string
	treatment treatment
	note      string // for the manual
	remedy    string // for a refusal
}

// names returns the keys that a rule covers.
func (r rule) names() []string {
	names := strings.Fields(r.also)
	for option := range strings.FieldsSeq(r.options) {
		names = append(names, inJAAS+option)
	}
	if r.key != "" {
		names = slices.Insert(names, 0, r.key)
	}
	return names
}

var rulesByName = sync.OnceValue(func() map[string]*rule {
	index := make(map[string]*rule, 256)
	for _, topic := range catalog {
		for i, r := range topic.rules {
			for _, name := range r.names() {
				index[name] = &topic.rules[i]
			}
		}
	}
	return index
})

// ruleNamed spares a plain connection the building of the index, which costs a fiftieth of a short command.
func ruleNamed(name string) *rule {
	common := catalog[0].rules
	if i := slices.IndexFunc(common, func(r rule) bool { return r.key == name }); i >= 0 {
		return &common[i]
	}
	return rulesByName()[name]
}

// ruleFor returns nil for a key that is not in the catalog.
func ruleFor(key string) *rule {
	_, rest := splitTarget(key)
	found := ruleNamed(rest)
	for end := min(len(rest), longestPrefix); found == nil && end > 0; end-- {
		found = rulesByName()[rest[:end]+"*"]
	}
	return found
}

const longestPrefix = 64

// splitTarget separates forAdminAPI or forTokenServer from an ssl.* key.
func splitTarget(key string) (target, rest string) {
	for _, prefix := range []string{forAdminAPI, forTokenServer} {
		if strings.HasPrefix(key, prefix+"ssl.") {
			return prefix, key[len(prefix):]
		}
	}
	return "", key
}

// canonical returns the spelling under which a setting is kept.
func canonical(key string) string {
	if isReadOnlyKey(key) {
		return keyReadOnly
	}
	return preferred(strings.ToLower(key))
}

func preferred(key string) string {
	target, rest := splitTarget(key)
	if r := ruleNamed(rest); r != nil && r.treatment == honoured {
		return target + cmp.Or(r.key, rest)
	}
	return key
}

func isRead(key string) bool {
	r := ruleFor(key)
	return r != nil && r.treatment == honoured
}

var (
	securityKey    = pattern(`^(enable\.|admin\.)?(ssl|sasl|tls|security|https|oauthbearer|plugin)[._-]`)
	secretKey      = pattern(`(password|pass|passphrase|secret|token|jaas\.config|keystore\.key|private\.key\.pem)$`)
	secureProtocol = pattern(`(?i)(^|[=:\s"'])(SSL|SASL_SSL|SASL_PLAINTEXT)\W*$`)
)

// vet refuses every security setting that ballast would not honour, and warns
// of others that were meant for ballast alone and mean nothing to it.
func (s settings) vet() (warnings []string, err error) {
	for _, key := range s.keys() {
		r, value := ruleFor(key), s.get(key)
		switch {
		case value == "" || s.idle(key):
		case r != nil:
			if err := s.obey(key, r); err != nil {
				return nil, err
			}
		case securityKey().MatchString(key) || strings.HasPrefix(key, "ballast."):
			return nil, s.errorf(key, "no Kafka client has this setting, and ignoring it could weaken the login: check its spelling, or remove it")
		case secureProtocol().MatchString(value) && s.get(keyProtocol) == "":
			return nil, s.errorf(key, "this looks like a misspelled %s, which is not set", keyProtocol)
		case !s[key].from.shared:
			warnings = append(warnings, s[key].place()+" has no effect on ballast")
		}
	}
	return warnings, nil
}

func (s settings) obey(key string, r *rule) error {
	values := strings.Fields(r.values)
	switch {
	case r.treatment == refused:
		return s.errorf(key, "ballast does not support this, and ignoring it could weaken or change the login: %s", r.remedy)
	case len(values) == 0 || slices.ContainsFunc(values, func(value string) bool { return s.is(key, value) }):
		return nil
	case r.remedy == "" || slipIn(s.get(key)) != nil:
		return s.unsupported(key, values...)
	}
	return s.errorf(key, "%s is not supported: %s", quotable(s.get(key), "this value"), r.remedy)
}

// idle reports whether the protocol or the mechanism that the user chose leaves a setting unread by any client.
func (s settings) idle(key string) bool {
	protocol := strings.ToUpper(s.get(keyProtocol))
	useSASL := strings.HasPrefix(protocol, "SASL")
	if strings.HasPrefix(key, "sasl.kerberos.") {
		return !useSASL || s.get(keyMechanism) != "" && !s.is(keyMechanism, mechanismKerberos)
	}
	return protocol != "" && (strings.HasPrefix(key, "ssl.") && !strings.HasSuffix(protocol, "SSL") || strings.HasPrefix(key, "sasl.") && !useSASL)
}

// is compares a value with a word, or with the name of a class in any package.
func (s settings) is(key, word string) bool {
	return strings.EqualFold(simpleClassName(s.get(key)), word)
}
