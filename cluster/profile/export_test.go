package profile

// Helpers for the tests on Apache Kafka. Those import package kafka, which
// imports this one, so they cannot be inside it.
var (
	Allow        = allow
	Connect      = connect
	Ping         = ping
	TokenHandler = tokenHandler
	WantError    = wantError
	Write        = write[string]
)

const Password = password
