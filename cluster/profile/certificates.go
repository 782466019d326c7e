package profile

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"ballast/cluster/profile/internal/keys"
)

// winner returns which of the keys, all ways to say one thing, has the
// highest-ranking value. It is "" if none has a value.
func (s settings) winner(candidates ...string) string {
	candidates = slices.DeleteFunc(candidates, func(key string) bool { return s.get(key) == "" })
	if len(candidates) == 0 {
		return ""
	}
	return slices.MaxFunc(candidates, func(a, b string) int { return cmp.Compare(s[a].from.rank, s[b].from.rank) })
}

// material returns the bytes that a setting holds or points to.
func (s settings) material(key string) ([]byte, error) {
	if key == keyTrustPEM || key == keyKeyPEM || key == keyCertPEM || key == keyAssertionKeyPEM {
		return []byte(s.get(key)), nil
	}
	path := s.path(key)
	if listed, err := os.ReadDir(path); err == nil && key == keyTrustStore {
		var bundle []byte
		for _, entry := range listed {
			if data, err := readFile(filepath.Join(path, entry.Name())); err == nil && bytes.Contains(data, []byte("-----BEGIN")) {
				bundle = append(bundle, data...)
			}
		}
		return bundle, nil
	}
	data, err := readFile(path)
	if err != nil {
		return nil, s.errorf(key, "%w", err)
	}
	// PEM is text, and PowerShell saves text as UTF-16.
	if text, err := decodeText(data); err == nil && bytes.Contains([]byte(text), []byte("-----BEGIN")) {
		return []byte(text), nil
	}
	return data, nil
}

// authorities returns nil for the system's.
func (s settings) authorities() (*x509.CertPool, error) {
	key := s.winner(keyTrustPEM, keyTrustStore)
	if key == "" || s.get(key) == "probe" { // librdkafka's word for the system's
		return nil, nil
	}
	data, err := s.material(key)
	if err != nil {
		return nil, err
	}
	certs, err := keys.Authorities(data, s.get(keyTrustPassword))
	if err != nil {
		return nil, s.storeError(key, keyTrustPassword, err)
	}
	pool := x509.NewCertPool()
	for _, cert := range certs {
		pool.AddCert(cert)
	}
	return pool, nil
}

// identities returns the client certificates, if any.
func (s settings) identities() ([]tls.Certificate, error) {
	key, cert := s.winner(keyKeyPEM, keyKeyFile, keyKeyStore), s.winner(keyCertPEM, keyCertFile)
	if key == "" && cert == "" {
		return nil, nil
	}
	parts := []string{key, cert}
	if key == keyKeyStore {
		parts = parts[:1]
	}
	var data []byte
	for _, part := range parts {
		if part == "" {
			continue // one PEM file may hold both
		}
		more, err := s.material(part)
		if err != nil {
			return nil, err
		}
		data = append(data, more...)
	}
	identities, err := keys.Identities(data, keys.Passwords{Store: s.get(keyStorePassword), Key: s.get(keyKeyPassword)})
	if err != nil {
		return nil, s.storeError(cmp.Or(key, cert), keyStorePassword, err)
	}
	return identities, nil
}

func (s settings) storeError(key, passwordKey string, err error) error {
	switch {
	case errors.Is(err, keys.ErrStorePassword):
		return s.errorf(key, "%w: check %s", err, passwordKey)
	case errors.Is(err, keys.ErrKeyPassword):
		return s.errorf(key, "%w: check %s", err, keyKeyPassword)
	}
	return s.errorf(key, "%w", err)
}
