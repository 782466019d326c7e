// Package profile turns what a user knows about a cluster into a way to reach it.
//
// Resolve merges a named profile, a Java or librdkafka settings file, single
// settings and addresses, in rising order of rank, into one Connection. The
// Connection configures a Kafka client and explains why one cannot connect.
// Store keeps the named profiles.
//
// Three rules hold throughout. A security setting is honoured or refused, unless
// it cannot weaken or change the login. Nothing falls back to plaintext.
// No error holds a secret.
package profile
