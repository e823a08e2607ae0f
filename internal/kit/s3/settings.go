package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/smithy-go/logging"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// settings are what AWS's SDK makes of the environment and of the files in ~/.aws.
type settings struct {
	endpoint string
	// region is empty when the bucket is to be asked. A profile's region is often not the bucket's.
	region   string
	identity *identity
}

func readSettings(ctx context.Context) (settings, error) {
	// Assuming a role needs a region, and any will do.
	loaded, err := config.LoadDefaultConfig(ctx, config.WithDefaultRegion("us-east-1"), config.WithLogger(logging.Nop{}))
	if err != nil {
		return settings{}, err
	}
	var env config.EnvConfig
	var profile config.SharedConfig
	for _, source := range loaded.ConfigSources {
		switch source := source.(type) {
		case config.EnvConfig:
			env = source
		case config.SharedConfig:
			profile = source
		}
	}
	ofEnv, _, envErr := env.GetServiceBaseEndpoint(ctx, "S3")
	ofProfile, _, profileErr := profile.GetServiceBaseEndpoint(ctx, "S3")
	lastResort := aws.IsCredentialsProvider(loaded.Credentials, (*ec2rolecreds.Provider)(nil))
	return settings{
		endpoint: cmp.Or(ofEnv, env.BaseEndpoint, ofProfile, profile.BaseEndpoint, "https://s3.amazonaws.com"),
		region:   env.Region,
		identity: &identity{sdk: loaded.Credentials, optional: lastResort && env.SharedConfigProfile == ""},
	}, errors.Join(envErr, profileErr)
}

// identity hands the SDK's credentials to the S3 client, which calls it from one goroutine at a time.
type identity struct {
	sdk aws.CredentialsProvider
	// optional is true while nothing has named or given an identity. If the
	// machine then has no role either, requests are anonymous from there on.
	optional, anonymous bool
}

// IsExpired leaves it to the SDK to keep credentials and to renew them.
func (id *identity) IsExpired() bool { return !id.anonymous }

func (id *identity) Retrieve() (credentials.Value, error) {
	return id.RetrieveWithCredContext(&credentials.CredContext{})
}

func (id *identity) RetrieveWithCredContext(request *credentials.CredContext) (credentials.Value, error) {
	ctx := cmp.Or(request.Context, context.Background())
	keys, err := id.sdk.Retrieve(ctx)
	_, ofProcess := errors.AsType[*processcreds.ProviderError](err)
	switch {
	case err == nil:
		id.optional = false
		return credentials.Value{AccessKeyID: keys.AccessKeyID, SecretAccessKey: keys.SecretAccessKey, SessionToken: keys.SessionToken, SignerType: credentials.SignatureV4}, nil
	case ctx.Err() != nil:
		return credentials.Value{}, context.Cause(ctx)
	case id.optional:
		id.anonymous = true
		return credentials.Value{SignerType: credentials.SignatureAnonymous}, nil
	case ofProcess:
		// The SDK's message may repeat what the program printed.
		return credentials.Value{}, errors.New("the AWS profile's credential_process gave no credentials; run that command to see why")
	}
	return credentials.Value{}, fmt.Errorf("get AWS credentials: %w", err)
}
