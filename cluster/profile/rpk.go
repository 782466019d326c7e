package profile

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// rpkFile is what ballast reads of rpk.yaml, the profiles of Redpanda's own tool. Like rpk, it ignores other fields.
type rpkFile struct {
	Current  string `yaml:"current_profile"`
	Profiles []struct {
		Name  string
		Kafka struct {
			Brokers rpkValue
			TLS     *rpkTLS
			SASL    struct{ User, Password, Mechanism, Type rpkValue } // type is the former name of mechanism
		} `yaml:"kafka_api"`
		Admin struct {
			Addresses rpkValue
			TLS       *rpkTLS
		} `yaml:"admin_api"`
	}
}

// rpkTLS turns TLS on by being there, even if it is empty.
type rpkTLS struct {
	CA       rpkValue `yaml:"ca_file"`
	FormerCA rpkValue `yaml:"truststore_file"`
	Cert     rpkValue `yaml:"cert_file"`
	Key      rpkValue `yaml:"key_file"`
	Insecure rpkValue `yaml:"insecure_skip_verify"`
}

// rpkValue is a value with its line. A list is joined with commas.
type rpkValue struct {
	text string
	line int
}

func (v *rpkValue) UnmarshalYAML(node *yaml.Node) error {
	if v.text, v.line = node.Value, node.Line; node.Kind == yaml.ScalarNode {
		return nil
	}
	var list []string
	err := node.Decode(&list)
	v.text = strings.Join(list, ",")
	return err
}

// rpkField matches a field that no file of Kafka properties has.
var rpkField = pattern(`(?m)(^|[\r{,])\s*["']?current_profile["']?\s*:|(^|\r)profiles:\s*(#.*\s*)*- `)

// FindRPK returns the path of this user's rpk.yaml, and the profile that rpk would use, if there is one.
func FindRPK() (path, name string, ok bool) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", "", false
	}
	path = filepath.Join(dir, "rpk", "rpk.yaml")
	text, err := readText(path)
	if err != nil {
		return "", "", false
	}
	file, i, err := parseRPK(text)
	if err != nil {
		return "", "", false
	}
	return path, file.Profiles[i].Name, true
}

// parseRPK also returns the place of the profile in use.
func parseRPK(text string) (file rpkFile, current int, err error) {
	if err := yaml.Unmarshal([]byte(text), &file); err != nil {
		return file, 0, withoutValues(err)
	}
	name := cmp.Or(os.Getenv("RPK_PROFILE"), file.Current)
	var names []string
	for i, p := range file.Profiles {
		if p.Name == name {
			return file, i, nil
		}
		names = append(names, strconv.Quote(p.Name))
	}
	if len(names) == 0 {
		return file, 0, errors.New("it has no profile: make one with rpk profile create")
	}
	problem := fmt.Sprintf("it has no profile %q", name)
	if name == "" {
		problem = "it has no current_profile"
	}
	return file, 0, fmt.Errorf("%s: set RPK_PROFILE to one of %s", problem, strings.Join(names, ", "))
}

// rpkReader turns one profile, under rpk's variables, into settings. No value of either is expanded.
type rpkReader struct {
	settings          settings
	file, environment *source
}

// addRPK adds the profile that rpk would use.
func (s settings) addRPK(path, text string) error {
	file, current, err := parseRPK(text)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	p, rank := file.Profiles[current], s.nextRank()
	r := rpkReader{s, &source{name: path, rank: rank, dir: dirOf(path)}, &source{name: "the environment", rank: rank}}
	r.put(keyBootstrap, r.value("kafka_api.brokers", p.Kafka.Brokers, "RPK_BROKERS", "REDPANDA_BROKERS"))
	kafkaTLS, err := r.addTLS("", "kafka_api", p.Kafka.TLS)
	if err != nil {
		return err
	}
	sasl := p.Kafka.SASL
	logsIn := r.addLogin(
		r.value("kafka_api.sasl.mechanism", cmp.Or(sasl.Mechanism, sasl.Type), "RPK_SASL_MECHANISM", "REDPANDA_SASL_MECHANISM"),
		r.value("kafka_api.sasl.user", sasl.User, "RPK_USER", "REDPANDA_SASL_USERNAME"),
		r.value("kafka_api.sasl.password", sasl.Password, "RPK_PASS", "REDPANDA_SASL_PASSWORD"))
	r.put(keyProtocol, r.value("kafka_api", rpkValue{text: protocolFor(kafkaTLS, logsIn)}))

	adminTLS, err := r.addTLS(forAdminAPI, "admin_api", p.Admin.TLS)
	hosts := r.value("admin_api.addresses", p.Admin.Addresses, "RPK_ADMIN_HOSTS", "REDPANDA_API_ADMIN_ADDRS")
	r.put(keyAdminHosts, hosts.holding(rpkAdminHosts(hosts.value.reveal(), adminTLS)))
	r.put(keyAdminTLS, r.value("admin_api.tls", rpkValue{text: strconv.FormatBool(adminTLS)}))
	return err
}

// value is the first of these variables that is set, even to nothing, or else the file's field.
func (r rpkReader) value(field string, inFile rpkValue, variables ...string) setting {
	for _, name := range variables {
		if text, set := os.LookupEnv(name); set {
			return setting{name: name, value: newSecret(text), from: r.environment}
		}
	}
	return setting{name: field, value: newSecret(inFile.text), from: r.file, line: inFile.line}
}

func (set setting) holding(value string) setting {
	set.value = newSecret(value)
	return set
}

func (r rpkReader) put(key string, set setting) {
	if set.value.reveal() != "" {
		r.settings[key] = set
	}
}

// addTLS reports whether an API is reached over TLS. Any variable for it turns TLS on, unless one turns it off.
func (r rpkReader) addTLS(target, api string, inFile *rpkTLS) (on bool, err error) {
	tls, stem := cmp.Or(inFile, &rpkTLS{}), "TLS_"
	if target == forAdminAPI {
		stem = "ADMIN_TLS_"
	}
	files := map[string]setting{
		keyTrustStore: r.value(api+".tls.ca_file", cmp.Or(tls.CA, tls.FormerCA), "RPK_"+stem+"CA", "REDPANDA_"+stem+"CA", "REDPANDA_"+stem+"TRUSTSTORE"),
		keyCertFile:   r.value(api+".tls.cert_file", tls.Cert, "RPK_"+stem+"CERT", "REDPANDA_"+stem+"CERT"),
		keyKeyFile:    r.value(api+".tls.key_file", tls.Key, "RPK_"+stem+"KEY", "REDPANDA_"+stem+"KEY"),
	}
	insecure := r.value(api+".tls.insecure_skip_verify", tls.Insecure, "RPK_"+stem+"INSECURE_SKIP_VERIFY")
	on = inFile != nil || insecure.from == r.environment
	for _, file := range files {
		on = on || file.from == r.environment
	}
	enabled := r.value("", rpkValue{}, "RPK_"+stem+"ENABLED")
	if on, err = rpkBool(enabled, on || enabled.from == r.environment); err != nil {
		return false, err
	}
	skip, err := rpkBool(insecure, false)
	// The Admin API always gets a setting of its own, so that it borrows none of the Kafka API's certificates.
	if on || target == forAdminAPI {
		r.put(target+keyCheckCert, insecure.holding(strconv.FormatBool(!on || !skip)))
	}
	for key, file := range files {
		if on {
			r.put(target+key, file)
		}
	}
	return on, err
}

// rpkBool takes what YAML does, such as "yes".
func rpkBool(set setting, unset bool) (bool, error) {
	text := strings.ToLower(set.value.reveal())
	value, err := strconv.ParseBool(text)
	switch {
	case text == "":
		return unset, nil
	case err != nil && yaml.Unmarshal([]byte(text), &value) != nil:
		return false, fmt.Errorf("%s: expected true or false", set.place())
	}
	return value, nil
}

// addLogin reports whether there is one. With OAUTHBEARER, rpk keeps the token as the password.
func (r rpkReader) addLogin(mechanism, user, password setting) bool {
	switch name := strings.ToUpper(mechanism.value.reveal()); {
	case name == "" && user.value.reveal() == "" && password.value.reveal() == "":
		return false
	case name == "OAUTHBEARER":
		r.put(keyToken, password.holding(strings.TrimPrefix(password.value.reveal(), "token:")))
	default:
		mechanism = mechanism.holding(cmp.Or(name, "SCRAM-SHA-256"))
		r.put(keyUsername, user)
		r.put(keyPassword, password)
	}
	r.put(keyMechanism, mechanism)
	return true
}

// rpkAdminHosts reads addresses as rpk does: a URL without a port has its scheme's, and TLS outranks http://.
func rpkAdminHosts(list string, secure bool) string {
	hosts := splitList(list)
	for i, host := range hosts {
		u, err := url.Parse(host)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" {
			continue
		}
		if secure {
			u.Scheme = "https"
		}
		if u.Port() == "" {
			u.Host += map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
		}
		hosts[i] = u.String()
	}
	return strings.Join(hosts, ",")
}
