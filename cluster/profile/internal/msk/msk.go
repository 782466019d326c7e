// Package msk logs in to Amazon MSK with an IAM identity. AWS's SDK finds the credentials and signs.
package msk

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/twmb/franz-go/pkg/sasl"

	"ballast/cluster/profile/internal/credential"
)

// Options says which identity to use. With neither a profile nor a role, it is the SDK's default.
type Options struct {
	Profile string

	Role, SessionName, ExternalID string
	// The keys that ask for the role, if not the default ones.
	AccessKeyID, SecretAccessKey, SessionToken string
	STSRegion                                  string
	FIPS                                       bool

	// Region is the one in the bootstrap address, if there is one.
	Region string
	// Timeout limits the search for credentials.
	Timeout time.Duration
}

// Login is the AWS_MSK_IAM mechanism, and a source of tokens for OAUTHBEARER.
//
// Both are one presigned URL in two wrappings. franz-go's signer knows only the first, and no profile's region.
type Login struct{ identity credential.Renewed[identity] }

// New touches neither files nor the network.
func New(options Options) *Login {
	return &Login{credential.Renewed[identity]{Fetch: options.identity}}
}

// Prepare gets the first credentials, and later keeps them renewed.
func (l *Login) Prepare(ctx context.Context) error { return l.identity.Prepare(ctx) }

var regionInHost = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\.kafka[\w-]*\.([a-z]+(?:-[a-z]+)+-\d+)\.`)
})

// RegionOf returns the region in the name of one of MSK's brokers, or "".
func RegionOf(addr string) string {
	if match := regionInHost().FindStringSubmatch(strings.ToLower(addr)); match != nil {
		return match[1]
	}
	return ""
}

const userAgent = "ballast"

// presign signs a request to connect to a broker, addressed to the host that hostIn gives for the broker's region.
func (l *Login) presign(ctx context.Context, addr string, hostIn func(region string) string) (*url.URL, error) {
	own, err := l.identity.Get(ctx)
	if err != nil {
		return nil, err
	}
	region := cmp.Or(RegionOf(addr), own.region)
	if region == globalRegion {
		return nil, credential.Faultf("set AWS_REGION, or region in the AWS profile", "the AWS region of %s cannot be told from its name", addr)
	}
	query := url.Values{"Action": {"kafka-cluster:Connect"}, "X-Amz-Expires": {"900"}}
	request := &http.Request{Method: http.MethodGet, Header: http.Header{},
		URL: &url.URL{Scheme: "https", Host: hostIn(region), Path: "/", RawQuery: query.Encode()}}
	signed, _, err := v4.NewSigner().PresignHTTP(ctx, own.keys, request, fmt.Sprintf("%x", sha256.Sum256(nil)), "kafka-cluster", region, time.Now())
	if err != nil {
		return nil, err
	}
	link, err := url.Parse(signed)
	if err != nil { // its text holds the session token
		return nil, credential.Faultf("check AWS_REGION and the address", "the AWS region %q and the address %s do not form a valid URL", region, addr)
	}
	return link, nil
}

// Token returns a bearer token for a broker.
func (l *Login) Token(ctx context.Context, addr string) (string, error) {
	link, err := l.presign(ctx, addr, func(region string) string { return "kafka." + region + ".amazonaws.com" })
	if err != nil {
		return "", err
	}
	return base64.RawURLEncoding.EncodeToString([]byte(link.String() + "&User-Agent=" + userAgent)), nil
}

// Name is the mechanism's name in SASL.
func (*Login) Name() string { return "AWS_MSK_IAM" }

// Authenticate sends the signed request's parameters as a JSON object.
func (l *Login) Authenticate(ctx context.Context, addr string) (sasl.Session, []byte, error) {
	host, _, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, nil, err
	}
	link, err := l.presign(ctx, addr, func(string) string { return host })
	if err != nil {
		return nil, nil, err
	}
	fields := map[string]string{"version": "2020_10_22", "host": host, "user-agent": userAgent}
	for name, values := range link.Query() {
		fields[strings.ToLower(name)] = values[0]
	}
	message, err := json.Marshal(fields)
	return session{}, message, err
}

type session struct{}

// Challenge takes the broker's receipt, which ends the exchange.
func (session) Challenge(receipt []byte) (done bool, answer []byte, err error) {
	if len(receipt) == 0 {
		return false, nil, errors.New("the broker did not confirm the IAM login")
	}
	return true, nil, nil
}
