package oauth

import (
	"crypto"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// Claims are the fields of a JWT's header or payload. Users choose their names and types.
type Claims = jwt.MapClaims

// Assertion is a JWT that a client signs, to get a token with no shared secret.
type Assertion struct {
	Algorithm       string // RS256 or ES256
	Key             crypto.PrivateKey
	Header, Payload Claims
	Life, Backdate  time.Duration
	WithID          bool
}

// ApplyTemplate lays the header and the payload of a template file over the assertion's.
func (a *Assertion) ApplyTemplate(text string) error {
	template := struct{ Header, Payload *Claims }{&a.Header, &a.Payload}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber() // a long id must not be rounded
	if decoder.Decode(&template) != nil {
		return errors.New(`expected JSON such as {"header": {"kid": "1"}, "payload": {"iss": "ops"}}`)
	}
	return nil
}

// Sign returns an assertion that is good from now.
func (a Assertion) Sign() (string, error) {
	now, payload := time.Now(), Claims{}
	maps.Copy(payload, a.Payload)
	payload["iat"], payload["exp"], payload["nbf"] = now.Unix(), now.Add(a.Life).Unix(), now.Add(-a.Backdate).Unix()
	if a.WithID {
		payload["jti"] = rand.Text()
	}
	token := jwt.NewWithClaims(jwt.GetSigningMethod(a.Algorithm), payload)
	maps.Copy(token.Header, a.Header)
	token.Header["alg"], token.Header["typ"] = a.Algorithm, "JWT"
	signed, err := token.SignedString(a.Key)
	if err != nil {
		return "", fmt.Errorf("the key cannot sign with %s: RS256 takes an RSA key, and ES256 a P-256 key", a.Algorithm)
	}
	return signed, nil
}

// Unsecured returns an unsigned token, which brokers take if they keep Kafka's default validator.
func Unsecured(claims Claims, life time.Duration) (string, error) {
	now, payload := time.Now(), maps.Clone(claims)
	payload["iat"], payload["exp"] = now.Unix(), now.Add(life).Unix()
	token := jwt.NewWithClaims(jwt.SigningMethodNone, payload)
	delete(token.Header, "typ")
	return token.SignedString(jwt.UnsafeAllowNoneSignatureType)
}
