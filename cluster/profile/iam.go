package profile

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"

	"ballast/cluster/profile/internal/msk"
)

const iamTokenHandler = "IAMOAuthBearerLoginCallbackHandler"

func (s settings) iamLogin(mechanism string, c *Connection) (login, error) {
	options := msk.Options{
		Profile: s.get(optionAWSProfile), Role: s.get(optionAWSRole), SessionName: s.get(optionAWSSession), ExternalID: s.get(optionAWSExternalID),
		AccessKeyID: s.get(optionAWSKeyID), SecretAccessKey: s.get(optionAWSSecret), SessionToken: s.get(optionAWSToken),
		STSRegion: s.get(optionAWSSTSRegion), Region: msk.RegionOf(s.get(keyBootstrap)), Timeout: c.loginTimeout,
	}
	if err := s.vetIAM(); err != nil {
		return login{}, err
	}
	var err error
	if options.FIPS, err = s.boolean(optionAWSFIPS, false); err != nil {
		return login{}, err
	}
	if options.Profile != "" && options.Role != "" {
		options.Role = ""
		c.Warnings = append(c.Warnings, s[optionAWSRole].place()+" has no effect beside awsProfileName, as in AWS's Java library: put role_arn in the profile")
	}
	signer := msk.New(options)
	l := login{
		mechanism: signer, prepare: signer.Prepare, iam: true, proof: "the AWS identity",
		doubt: "check that its policy allows kafka-cluster:Connect on this cluster, and this machine's clock",
	}
	if named := cmp.Or(options.Profile, options.Role); named != "" {
		l.proof += " " + named
	}
	if mechanism == mechanismOAuth {
		l.mechanism = iamBearer{signer}
	}
	return l, nil
}

// vetIAM refuses options with which AWS's library would quietly log in as somebody else.
func (s settings) vetIAM() error {
	for _, key := range []string{optionAWSProfile, optionAWSRole} {
		if _, given := s[key]; given && s.get(key) == "" {
			return s.errorf(key, "it is empty: fill it in, or remove it to log in with the default credentials")
		}
	}
	if key := s.winner(optionAWSKeyID, optionAWSSecret); key != "" && (s.get(optionAWSKeyID) == "" || s.get(optionAWSSecret) == "" || s.get(optionAWSRole) == "") {
		return s.errorf(key, "awsRoleAccessKeyId and awsRoleSecretAccessKey go together, and with awsRoleArn; keys alone go in a profile or the environment")
	}
	defaults, err := s.boolean(optionAWSDefaults, true)
	if err == nil && !defaults && s.winner(optionAWSProfile, optionAWSRole) == "" {
		return s.errorf(optionAWSDefaults, "that leaves no credentials: add awsProfileName or awsRoleArn")
	}
	return err
}

// iamBearer is OAUTHBEARER with a token that is signed for each broker's region.
type iamBearer struct{ signer *msk.Login }

func (iamBearer) Name() string { return mechanismOAuth }

func (b iamBearer) Authenticate(ctx context.Context, addr string) (sasl.Session, []byte, error) {
	token, err := b.signer.Token(ctx, addr)
	if err != nil {
		return nil, nil, err
	}
	return oauth.Auth{Token: token}.AsMechanism().Authenticate(ctx, addr)
}

// iamRejection returns the reason and the remedy, if MSK's message is one of the known ones.
func iamRejection(message string) (reason, remedy string) {
	for _, known := range [][2]string{
		{"Too many connects", "MSK limits the number of new IAM connections per second: try again"},
		{"Signature expired", "correct this machine's clock"},
		{"Signature not yet current", "correct this machine's clock"},
		{"Hostname verification failed", "connect by the broker's own name, with --address-map for a tunnel"},
	} {
		if strings.Contains(message, known[0]) {
			return fmt.Sprintf(" (%s)", known[0]), known[1]
		}
	}
	return "", ""
}
