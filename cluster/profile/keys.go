package profile

import (
	"regexp"
	"slices"
	"strings"
)

// The settings that ballast reads. Other spellings are in aliases.
const (
	keyBootstrap  = "bootstrap.servers"
	keyClientID   = "client.id"
	keyProtocol   = "security.protocol"
	keyAddressMap = "ballast.address.map"
	keyClusterID  = "ballast.cluster.id"
	keyReadOnly   = "ballast.read.only"

	keyRequestTimeout      = "request.timeout.ms"
	keySocketTimeout       = "socket.timeout.ms" // librdkafka's name for it
	keySetupTimeout        = "socket.connection.setup.timeout.ms"
	keySetupTimeoutMax     = "socket.connection.setup.timeout.max.ms"
	keyLoginConnectTimeout = "sasl.login.connect.timeout.ms"
	keyLoginReadTimeout    = "sasl.login.read.timeout.ms"

	keyMechanism     = "sasl.mechanism"
	keyJAAS          = "sasl.jaas.config"
	keyUsername      = "sasl.username"
	keyPassword      = "sasl.password"
	keyDelegation    = "sasl.scram.tokenauth"
	keyToken         = "sasl.oauthbearer.token"
	keyTokenURL      = "sasl.oauthbearer.token.endpoint.url"
	keyOAuthID       = "sasl.oauthbearer.client.id"
	keyOAuthSecret   = "sasl.oauthbearer.client.secret"
	keyOAuthScope    = "sasl.oauthbearer.scope"
	keyOAuthExtras   = "sasl.oauthbearer.extensions"
	keyAdminHosts    = "admin.hosts"
	keyAdminTLS      = "admin.tls"
	keyAdminUsername = "admin.username"
	keyAdminPassword = "admin.password"
	keyAdminToken    = "admin.token"

	keyTrustStore    = "ssl.truststore.location"
	keyTrustPassword = "ssl.truststore.password"
	keyTrustPEM      = "ssl.truststore.certificates"
	keyKeyStore      = "ssl.keystore.location"
	keyStorePassword = "ssl.keystore.password"
	keyKeyPassword   = "ssl.key.password"
	keyKeyFile       = "ssl.key.location"
	keyKeyPEM        = "ssl.keystore.key"
	keyCertFile      = "ssl.certificate.location"
	keyCertPEM       = "ssl.keystore.certificate.chain"
	keyCheckHost     = "ssl.endpoint.identification.algorithm"
	keyCheckCert     = "ssl.certificate.verification"
	keyTLSVersion    = "ssl.protocol"
	keyTLSVersions   = "ssl.enabled.protocols"
	keyCiphers       = "ssl.cipher.suites"
)

// Before an ssl.* key, these prefixes aim it at another server than Kafka.
const (
	forAdminAPI    = "admin."
	forTokenServer = "https."
)

var readKeys = []string{
	keyBootstrap, keyClientID, keyProtocol, keyAddressMap, keyClusterID, keyReadOnly,
	keyRequestTimeout, keySocketTimeout, keySetupTimeout, keySetupTimeoutMax,
	keyMechanism, keyJAAS, keyUsername, keyPassword, keyDelegation,
	keyToken, keyTokenURL, keyOAuthID, keyOAuthSecret, keyOAuthScope, keyOAuthExtras,
	keyAdminHosts, keyAdminTLS, keyAdminUsername, keyAdminPassword, keyAdminToken,
	keyTrustStore, keyTrustPassword, keyTrustPEM, keyKeyStore, keyStorePassword, keyKeyPassword,
	keyKeyFile, keyKeyPEM, keyCertFile, keyCertPEM,
	keyCheckHost, keyCheckCert, keyTLSVersion, keyTLSVersions, keyCiphers,
}

var aliases = map[string]string{
	"metadata.broker.list":                keyBootstrap,
	"cluster-id":                          keyClusterID,
	"address-map":                         keyAddressMap,
	"brokers":                             keyBootstrap,
	"sasl.mechanisms":                     keyMechanism,
	"ssl.ca.location":                     keyTrustStore,
	"ssl.ca.pem":                          keyTrustPEM,
	"ssl.key.pem":                         keyKeyPEM,
	"ssl.certificate.pem":                 keyCertPEM,
	"enable.ssl.certificate.verification": keyCheckCert,
	"admin.tls.enabled":                   keyAdminTLS,
	"https.ca.location":                   forTokenServer + keyTrustStore,
	"https.ca.pem":                        forTokenServer + keyTrustPEM,

	"sasl.oauthbearer.client.credentials.client.id":     keyOAuthID,
	"sasl.oauthbearer.client.credentials.client.secret": keyOAuthSecret,
}

// choices are settings whose listed values describe what ballast does anyway.
// A class is listed by its name without the package.
var choices = map[string][]string{
	"ssl.keystore.type":                    {"JKS", "PKCS12", "PEM"},
	"ssl.truststore.type":                  {"JKS", "PKCS12", "PEM"},
	"ssl.keymanager.algorithm":             {"SunX509", "PKIX"},
	"ssl.trustmanager.algorithm":           {"PKIX", "SunX509"},
	"sasl.oauthbearer.method":              {"oidc", "default"},
	"sasl.oauthbearer.grant.type":          {"client_credentials"},
	"sasl.oauthbearer.header.urlencode":    {"true", "false"},
	"sasl.oauthbearer.jwt.retriever.class": {"DefaultJwtRetriever", "ClientCredentialsJwtRetriever", "FileJwtRetriever"},
	"sasl.login.callback.handler.class":    {"OAuthBearerLoginCallbackHandler", "JaasClientOauthLoginCallbackHandler"},
	"enable.sasl.oauthbearer.unsecure.jwt": {"false"},
}

var (
	securityKey = regexp.MustCompile(`^(enable\.|admin\.)?(ssl|sasl|tls|security|https|oauthbearer|plugin)[._-]`)
	// inertKey matches what cannot make a connection safer or less safe: timing,
	// Kerberos details beside another mechanism, and settings that only brokers read.
	inertKey = regexp.MustCompile(`^(sasl\.(kerberos\.|login\.(refresh|retry|connect|read)\.|oauthbearer\.(scope|sub)\.claim\.name$|` +
		`enabled\.mechanisms$|mechanism\.(inter\.broker|controller)\.protocol$)|ssl\.client\.auth$|security\.inter\.broker\.protocol$|config\.providers)`)
	secretKey = regexp.MustCompile(`(password|pass|secret|token|jaas\.config|keystore\.key)$`)
)

// splitTarget separates forAdminAPI or forTokenServer from an ssl.* key.
func splitTarget(key string) (target, rest string) {
	for _, prefix := range []string{forAdminAPI, forTokenServer} {
		if strings.HasPrefix(key, prefix+"ssl.") {
			return prefix, key[len(prefix):]
		}
	}
	return "", key
}

func canonical(key string) string {
	if readOnlyKey.MatchString(key) {
		return keyReadOnly
	}
	target, rest := splitTarget(strings.ToLower(key))
	if preferred, ok := aliases[rest]; ok {
		rest = preferred
	}
	return target + rest
}

func isRead(key string) bool {
	_, rest := splitTarget(key)
	return slices.Contains(readKeys, rest) || choices[rest] != nil
}
