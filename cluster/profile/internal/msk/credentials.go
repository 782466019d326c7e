package msk

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"ballast/cluster/profile/internal/credential"
)

// defaultSession is that of AWS's Java library. The SDK would make up a new name at each renewal, and MSK refuses a
// connection whose principal changes.
const defaultSession = "aws-msk-iam-auth"

// rereadAfter is the life given to keys that name no end, since tools rewrite them in the credentials file.
const rereadAfter = 5 * time.Minute

// identity is keys, and the region that came with them.
type identity struct {
	keys   aws.Credentials
	region string
}

func (o Options) identity(ctx context.Context) (identity, time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, o.Timeout)
	defer cancel()
	settings, err := o.load(ctx)
	if err != nil {
		return identity{}, time.Time{}, err
	}
	keys, err := o.provider(settings).Retrieve(ctx)
	if err != nil {
		return identity{}, time.Time{}, o.explain(err)
	}
	end := keys.Expires
	if !keys.CanExpire {
		end = time.Now().Add(rereadAfter)
	}
	return identity{keys, settings.Region}, end, nil
}

// namedProfile is the profile that the user chose to supply the keys, or "".
func (o Options) namedProfile() string {
	environment, _ := config.NewEnvConfig() // LoadDefaultConfig reports its errors
	if chosen := environment.SharedConfigProfile; chosen != "default" && o.AccessKeyID == "" && !environment.Credentials.HasKeys() {
		return cmp.Or(o.Profile, chosen)
	}
	return o.Profile
}

func (o Options) load(ctx context.Context) (aws.Config, error) {
	settings, err := config.LoadDefaultConfig(ctx,
		config.WithSharedConfigProfile(o.Profile),
		config.WithLogger(logging.Nop{}),
		config.WithDefaultRegion(o.stsRegion("")),
		config.WithAssumeRoleCredentialOptions(func(role *stscreds.AssumeRoleOptions) {
			role.RoleSessionName = cmp.Or(role.RoleSessionName, defaultSession)
		}),
		config.WithWebIdentityRoleCredentialOptions(func(role *stscreds.WebIdentityRoleOptions) {
			role.RoleSessionName = cmp.Or(role.RoleSessionName, defaultSession)
		}))
	if err != nil {
		return aws.Config{}, o.explain(err)
	}
	// For a profile without keys, the SDK goes on to the container's or the instance's role.
	for _, source := range settings.ConfigSources {
		if shared, ok := source.(config.SharedConfig); ok && o.namedProfile() != "" && !suppliesKeys(&shared) {
			return aws.Config{}, credential.Faultf("give it keys, a role with its source, SSO or a credential_process",
				"the AWS profile %s has no credentials, and ballast takes no other identity in its place", o.namedProfile())
		}
	}
	return settings, nil
}

func suppliesKeys(profile *config.SharedConfig) bool {
	if profile.Source != nil {
		return suppliesKeys(profile.Source)
	}
	return profile.Credentials.HasKeys() || cmp.Or(profile.CredentialSource, profile.CredentialProcess, profile.WebIdentityTokenFile,
		profile.SSOSessionName, profile.SSOStartURL, profile.LoginSession) != ""
}

// globalRegion stands in when nothing names a region. Only STS has it.
const globalRegion = "aws-global"

func (o Options) stsRegion(configured string) string {
	return cmp.Or(o.STSRegion, configured, o.Region, globalRegion)
}

func (o Options) provider(settings aws.Config) aws.CredentialsProvider {
	if o.Role == "" {
		return settings.Credentials
	}
	client := sts.NewFromConfig(settings, func(client *sts.Options) {
		client.Region = o.stsRegion(settings.Region)
		if o.AccessKeyID != "" {
			client.Credentials = credentials.NewStaticCredentialsProvider(o.AccessKeyID, o.SecretAccessKey, o.SessionToken)
		}
		if o.FIPS {
			client.EndpointOptions.UseFIPSEndpoint = aws.FIPSEndpointStateEnabled
		}
	})
	return stscreds.NewAssumeRoleProvider(client, o.Role, func(role *stscreds.AssumeRoleOptions) {
		role.RoleSessionName = cmp.Or(o.SessionName, defaultSession)
		if o.ExternalID != "" {
			role.ExternalID = &o.ExternalID
		}
	})
}

// explain repeats none of the SDK's words, which can quote a file's lines or all that a credential_process printed.
func (o Options) explain(err error) error {
	whose, check := "this machine", "aws sts get-caller-identity"
	if profile := o.namedProfile(); profile != "" {
		whose, check = "the AWS profile "+profile, check+" --profile "+profile
	}
	remedy := "`" + check + "` says more"
	if missing, ok := errors.AsType[config.SharedConfigProfileNotExistError](err); ok {
		return credential.Faultf("check its spelling against `aws configure list-profiles`", "there is no AWS profile %s", missing.Profile)
	}
	if _, ok := errors.AsType[config.AssumeRoleTokenProviderNotSetError](err); ok {
		return credential.Faultf("put its keys in the environment with `aws configure export-credentials`, and name no profile", "%s needs an MFA code", whose)
	}
	if _, ok := errors.AsType[*ssocreds.InvalidTokenError](err); ok {
		return credential.Faultf("run `aws sso login`", "the SSO session of %s is missing or has expired", whose)
	}
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		return credential.Faultf(remedy, "the credential_process of %s gave no credentials", whose)
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		if o.Role != "" {
			return credential.Faultf("check the role's trust policy, the external id, and the keys that request the role", "AWS does not grant the role %s (%s)", o.Role, refusal.ErrorCode())
		}
		return credential.Faultf(remedy, "AWS refuses credentials to %s (%s)", whose, refusal.ErrorCode())
	}
	if failed, ok := errors.AsType[*url.Error](err); ok && cmp.Or(o.Role, o.namedProfile()) != "" {
		if endpoint, err := url.Parse(failed.URL); err == nil {
			return credential.Faultf("check the network, any proxy, and awsStsRegion", "cannot reach %s for AWS credentials", endpoint.Host)
		}
	}
	if o.namedProfile() != "" {
		return credential.Faultf(remedy, "%s gives no credentials", whose)
	}
	return credential.Faultf("set AWS_PROFILE or awsProfileName, or keys in the environment; "+remedy, "no AWS credentials were found")
}
