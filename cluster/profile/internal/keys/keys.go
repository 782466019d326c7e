// Package keys reads certificates and private keys from PEM, JKS and PKCS#12.
//
// The format is told from the content, as Java does: keytool has long written
// PKCS#12 into files that are named and declared as JKS.
package keys

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"slices"
)

// Errors that a setting can cure, for the caller to name it.
var (
	ErrStorePassword = errors.New("the store's password is wrong or missing, or the file is damaged")
	ErrKeyPassword   = errors.New("the private key's password is wrong or missing")
)

var errFormat = errors.New("it is not PEM, JKS or PKCS#12")

// Passwords opens a store and the keys in it.
type Passwords struct{ Store, Key string }

// contents is what a store holds, in any format.
type contents struct {
	keys    []crypto.PrivateKey
	certs   []*x509.Certificate // all of them
	trusted []*x509.Certificate // those that count when it is a trust store
}

func open(data []byte, passwords Passwords, withKeys bool) (contents, error) {
	switch {
	case bytes.HasPrefix(data, []byte{0xFE, 0xED, 0xFE, 0xED}):
		return openJKS(data, passwords, withKeys)
	case bytes.HasPrefix(data, []byte{0xCE, 0xCE, 0xCE, 0xCE}):
		return contents{}, errors.New("JCEKS is not supported: convert it with keytool -importkeystore -deststoretype PKCS12")
	case bytes.Contains(data, []byte("-----BEGIN")):
		return openPEM(data, passwords.Key, withKeys)
	case bytes.HasPrefix(data, []byte{0x30}):
		if certs, err := x509.ParseCertificates(data); err == nil {
			return contents{certs: certs, trusted: certs}, nil
		}
		return openPKCS12(data, passwords.Store)
	}
	return contents{}, errFormat
}

// Authorities returns the certificates of a trust store.
func Authorities(data []byte, password string) ([]*x509.Certificate, error) {
	store, err := open(data, Passwords{Store: password}, false)
	if err == nil && len(store.trusted) == 0 {
		err = errors.New("it holds no certificate")
	}
	return store.trusted, err
}

// Identities returns each private key of a key store with its certificate chain.
func Identities(data []byte, passwords Passwords) ([]tls.Certificate, error) {
	store, err := open(data, passwords, true)
	if err != nil {
		return nil, err
	}
	if len(store.keys) == 0 {
		return nil, errors.New("it holds no private key")
	}
	var identities []tls.Certificate
	for _, key := range store.keys {
		leaf := slices.IndexFunc(store.certs, func(cert *x509.Certificate) bool { return certifies(cert, key) })
		if leaf < 0 {
			return nil, errors.New("no certificate matches the private key")
		}
		identities = append(identities,
			tls.Certificate{PrivateKey: key, Leaf: store.certs[leaf], Certificate: chain(store.certs[leaf], store.certs)})
	}
	return identities, nil
}

// PrivateKey returns the first private key of a PEM file.
func PrivateKey(data []byte, password string) (crypto.PrivateKey, error) {
	store, err := openPEM(data, password, true)
	if err != nil {
		return nil, err
	}
	if len(store.keys) == 0 {
		return nil, errors.New("it holds no private key in PEM")
	}
	return store.keys[0], nil
}

func certifies(cert *x509.Certificate, key crypto.PrivateKey) bool {
	signer, signs := key.(crypto.Signer)
	public, compares := cert.PublicKey.(interface{ Equal(crypto.PublicKey) bool })
	return signs && compares && public.Equal(signer.Public())
}

// chain follows issuers from the leaf, since stores keep certificates in any
// order and mix in unrelated ones.
func chain(leaf *x509.Certificate, pool []*x509.Certificate) [][]byte {
	var ordered [][]byte
	for cert := leaf; ; {
		ordered = append(ordered, cert.Raw)
		pool = slices.DeleteFunc(slices.Clone(pool), cert.Equal)
		issuer := slices.IndexFunc(pool, func(c *x509.Certificate) bool { return bytes.Equal(c.RawSubject, cert.RawIssuer) })
		if issuer < 0 {
			return ordered
		}
		cert = pool[issuer]
	}
}
