package keys

import (
	"crypto"
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"testing"
)

// A throwaway key from openssl pkcs8 -topk8 -v1 PBE-SHA1-3DES, and the digest of its public half.
const (
	encrypted = `
MIGxMBwGCiqGSIb3DQEMAQMwDgQI5g049JWYtXUCAggABIGQK7c5j7Chf4+bIFGKPYy68FlU1q7BXT/G17EE2XPMRQ5ayhq0O1TA
yEIPPcHp+t3t20aIvUNpxFi1K+ZYw+9YtDbKgUHgrfnXvNYyHjji5f4J6SyDgTNmiR6XPCQoXqwGzInIbLuiR9Go0zGhD1i2OMqd
OPI0Gjl4Z7a7P5uUEeP3HRI27YEXK8fQE1CqwdmH`
	passphrase   = "test-passphrase-that-is-longer-than-one-block"
	publicDigest = "8dc700dbe6e2e0eb612e77dee0c6d96615892d960c20225aaea556d537eba1de"
)

func TestDecrypts3DESAsOpenSSLWritesIt(t *testing.T) {
	key, err := pemKey(nil, "ENCRYPTED PRIVATE KEY", []byte(encrypted), passphrase)
	if err != nil {
		t.Fatal(err)
	}
	public, _ := x509.MarshalPKIXPublicKey(key.(crypto.Signer).Public())
	if digest := fmt.Sprintf("%x", sha256.Sum256(public)); digest != publicDigest {
		t.Errorf("decrypted another key, %s", digest)
	}
	if _, err := pemKey(nil, "ENCRYPTED PRIVATE KEY", []byte(encrypted), "wrong"); !errors.Is(err, ErrKeyPassword) {
		t.Errorf("with a wrong password: %v", err)
	}
}
