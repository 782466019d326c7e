package profile

// The settings that ballast reads. Their other spellings are in the catalog.
const (
	keyBootstrap  = "bootstrap.servers"
	keyClientID   = "client.id"
	keyDNSLookup  = "client.dns.lookup"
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
	keyLoginHandler  = "sasl.login.callback.handler.class"
	keyClientHandler = "sasl.client.callback.handler.class"
	keyUsername      = "sasl.username"
	keyPassword      = "sasl.password"
	keyDelegation    = "sasl.scram.tokenauth"

	keyService   = "sasl.kerberos.service.name"
	keyPrincipal = "sasl.kerberos.principal"
	keyKeytab    = "sasl.kerberos.keytab"

	keyToken          = "sasl.oauthbearer.token"
	keyTokenURL       = "sasl.oauthbearer.token.endpoint.url"
	keyOAuthID        = "sasl.oauthbearer.client.id"
	keyOAuthSecret    = "sasl.oauthbearer.client.secret"
	keyOAuthScope     = "sasl.oauthbearer.scope"
	keyOAuthExtras    = "sasl.oauthbearer.extensions"
	keyOAuthMethod    = "sasl.oauthbearer.method"
	keyOAuthEncode    = "sasl.oauthbearer.header.urlencode"
	keyGrantType      = "sasl.oauthbearer.grant.type"
	keyRetriever      = "sasl.oauthbearer.jwt.retriever.class"
	keyUnsecured      = "enable.sasl.oauthbearer.unsecure.jwt"
	keyUnsecuredToken = "sasl.oauthbearer.config"

	keyAssertionFile       = "sasl.oauthbearer.assertion.file"
	keyAssertionKeyFile    = "sasl.oauthbearer.assertion.private.key.file"
	keyAssertionKeyPEM     = "sasl.oauthbearer.assertion.private.key.pem"
	keyAssertionPassphrase = "sasl.oauthbearer.assertion.private.key.passphrase"
	keyAssertionAlgorithm  = "sasl.oauthbearer.assertion.algorithm"
	keyAssertionTemplate   = "sasl.oauthbearer.assertion.template.file"
	keyAssertionClaim      = "sasl.oauthbearer.assertion.claim." // and the claim's name

	keyAdminHosts    = "admin.hosts"
	keyAdminTLS      = "admin.tls"
	keyAdminAuth     = "admin.auth"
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

// inJAAS, before the name of a JAAS option, makes the key for one that no setting stands for.
const inJAAS = keyJAAS + " "

// The JAAS options that ballast reads and that no setting stands for.
const (
	optionUseKeytab = inJAAS + "useKeyTab"
	optionUseCache  = inJAAS + "useTicketCache"
	optionCache     = inJAAS + "ticketCache"

	optionAWSProfile    = inJAAS + "awsProfileName"
	optionAWSRole       = inJAAS + "awsRoleArn"
	optionAWSSession    = inJAAS + "awsRoleSessionName"
	optionAWSExternalID = inJAAS + "awsRoleExternalId"
	optionAWSKeyID      = inJAAS + "awsRoleAccessKeyId"
	optionAWSSecret     = inJAAS + "awsRoleSecretAccessKey"
	optionAWSToken      = inJAAS + "awsRoleSessionToken"
	optionAWSSTSRegion  = inJAAS + "awsStsRegion"
	optionAWSFIPS       = inJAAS + "awsShouldUseFips"
	optionAWSDefaults   = inJAAS + "awsAddDefaultProviders"

	optionTokenFile      = inJAAS + "oauth.access.token.location"
	optionRefresh        = inJAAS + "oauth.refresh.token"
	optionRefreshFile    = inJAAS + "oauth.refresh.token.location"
	optionAssertion      = inJAAS + "oauth.client.assertion"
	optionAssertionType  = inJAAS + "oauth.client.assertion.type"
	optionGrantUser      = inJAAS + "oauth.password.grant.username"
	optionGrantPassword  = inJAAS + "oauth.password.grant.password"
	optionGrantType      = inJAAS + "oauth.client.credentials.grant.type"
	optionAudience       = inJAAS + "oauth.audience"
	optionTokenLife      = inJAAS + "oauth.max.token.expiry.seconds"
	optionConnectTimeout = inJAAS + "oauth.connect.timeout.seconds"
	optionReadTimeout    = inJAAS + "oauth.read.timeout.seconds"

	// These are followed by a name that the user chooses.
	optionExtension        = inJAAS + "extension_"
	optionStrimziExtension = inJAAS + "oauth.sasl.extension."
	optionUnsecured        = inJAAS + "unsecuredLogin"
)

// Before an ssl.* key, these prefixes aim it at another server than Kafka.
const (
	forAdminAPI    = "admin."
	forTokenServer = "https."
)
