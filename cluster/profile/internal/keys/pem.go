package keys

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

var (
	// pemBlock needs no line breaks, which continuation lines in a properties file remove.
	pemBlock = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END [A-Z0-9 ]+-----`)
	})
	spacing = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\s|\\[nr]`)
	})
)

func openPEM(data []byte, password string, withKeys bool) (contents, error) {
	var found contents
	for _, match := range pemBlock().FindAllSubmatch(data, -1) {
		switch kind := string(match[1]); {
		case kind == "CERTIFICATE":
			cert, err := pemCertificate(match[2])
			if err != nil {
				return contents{}, fmt.Errorf("certificate %d is damaged: %w", len(found.certs)+1, err)
			}
			found.certs = append(found.certs, cert)
		case withKeys && strings.HasSuffix(kind, "PRIVATE KEY"):
			key, err := pemKey(match[0], kind, match[2], password)
			if err != nil {
				return contents{}, err
			}
			found.keys = append(found.keys, key)
		}
	}
	found.trusted = found.certs
	return found, nil
}

func decodeBody(body []byte) ([]byte, error) {
	return base64.StdEncoding.AppendDecode(nil, spacing().ReplaceAll(body, nil))
}

func pemCertificate(body []byte) (*x509.Certificate, error) {
	der, err := decodeBody(body)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}

func pemKey(whole []byte, kind string, body []byte, password string) (crypto.PrivateKey, error) {
	if bytes.Contains(body, []byte("DEK-Info")) {
		return opensslKey(whole, password)
	}
	der, err := decodeBody(body)
	if err != nil {
		return nil, errKeyDamaged
	}
	if kind == "ENCRYPTED PRIVATE KEY" {
		return decryptPKCS8(der, password)
	}
	return parseKey(der)
}

// opensslKey opens what `openssl genrsa -des3` wrote before OpenSSL 3.
func opensslKey(whole []byte, password string) (crypto.PrivateKey, error) {
	block, _ := pem.Decode(whole)
	if block == nil {
		return nil, errKeyDamaged
	}
	der, err := x509.DecryptPEMBlock(block, []byte(password)) //nolint:staticcheck // weak, but the user's key is already stored so
	if err != nil {
		return nil, ErrKeyPassword
	}
	key, err := parseKey(der)
	if err != nil {
		return nil, ErrKeyPassword
	}
	return key, nil
}

var errKeyDamaged = errors.New("the private key is damaged, or is not RSA, ECDSA or Ed25519")

func parseKey(der []byte) (crypto.PrivateKey, error) {
	if key, err := x509.ParsePKCS8PrivateKey(der); err == nil {
		return key, nil
	}
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key, nil
	}
	if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key, nil
	}
	return nil, errKeyDamaged
}
