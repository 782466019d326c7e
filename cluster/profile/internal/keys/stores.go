package keys

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

func openJKS(data []byte, passwords Passwords, withKeys bool) (contents, error) {
	store := keystore.New(keystore.WithOrderedAliases(), keystore.WithCaseExactAliases())
	if err := store.Load(bytes.NewReader(data), []byte(passwords.Store)); err != nil {
		if !strings.Contains(err.Error(), "invalid digest") {
			return contents{}, fmt.Errorf("the JKS file is damaged: %w", err)
		}
		// The password guards only the checksum, and Java reads a trust store without it.
		if withKeys || passwords.Store != "" {
			return contents{}, ErrStorePassword
		}
	}
	var found contents
	for _, alias := range store.Aliases() {
		stored, _ := store.GetPrivateKeyEntryCertificateChain(alias)
		if entry, err := store.GetTrustedCertificateEntry(alias); err == nil {
			stored = append(stored, entry.Certificate)
		}
		for i, raw := range stored {
			cert, err := x509.ParseCertificate(raw.Content)
			if err != nil {
				continue // copies of the JDK's cacerts hold roots that Go refuses
			}
			if found.certs = append(found.certs, cert); i == 0 {
				found.trusted = append(found.trusted, cert)
			}
		}
		if withKeys && store.IsPrivateKeyEntry(alias) {
			key, err := jksKey(store, alias, cmp.Or(passwords.Key, passwords.Store))
			if err != nil {
				return contents{}, err
			}
			found.keys = append(found.keys, key)
		}
	}
	return found, nil
}

func jksKey(store keystore.KeyStore, alias, password string) (crypto.PrivateKey, error) {
	entry, err := store.GetPrivateKeyEntry(alias, []byte(password))
	if err != nil {
		return nil, ErrKeyPassword
	}
	return parseKey(entry.PrivateKey)
}

func openPKCS12(data []byte, password string) (contents, error) {
	if certs, err := pkcs12.DecodeTrustStore(data, password); err == nil {
		return contents{certs: certs, trusted: certs}, nil
	}
	key, first, others, err := pkcs12.DecodeChain(data, password)
	switch {
	case errors.Is(err, pkcs12.ErrIncorrectPassword), errors.Is(err, pkcs12.ErrDecryption):
		return contents{}, ErrStorePassword
	case err != nil:
		return contents{}, fmt.Errorf("it cannot be read as PKCS#12 with trusted certificates or one key: %w", err)
	}
	certs := append([]*x509.Certificate{first}, others...)
	return contents{keys: []crypto.PrivateKey{key}, certs: certs, trusted: certs}, nil
}
