// Package s3 reaches buckets with the settings that AWS's own tools read.
// Credentials come from those settings alone, so no URL or error holds one.
package s3

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/tieout/tieout/internal/problem"
)

// Scheme starts every S3 URL.
const Scheme = "s3://"

const (
	// attempts is how often a request is made before its failure is reported.
	attempts = 5
	// roleTimeout bounds the wait for a role's credentials on a machine that has no role.
	roleTimeout = 5 * time.Second
)

// Location is an object, a prefix or a glob in a bucket.
type Location struct{ Bucket, Key string }

func (l Location) String() string { return Scheme + l.Bucket + "/" + l.Key }

// Parse reads s3://bucket/key. As in AWS's tools the key is taken as written, with no escapes.
func Parse(text string) (Location, error) {
	rest, ok := strings.CutPrefix(text, Scheme)
	bucket, key, _ := strings.Cut(rest, "/")
	if !ok || strings.ContainsAny(bucket, ":@") || s3utils.CheckValidBucketName(bucket) != nil {
		// The text is left out, since it may hold a key.
		return Location{}, problem.New("write an S3 URL as s3://bucket/path, with credentials in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or a profile")
	}
	return Location{bucket, key}, nil
}

// New returns a client for AWS, or for the server at AWS_ENDPOINT_URL. It sends nothing yet.
func New() (*minio.Client, error) {
	endpoint, err := url.Parse(cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err != nil || !IsSafe(endpoint) || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" {
		return nil, problem.New("set AWS_ENDPOINT_URL to https://host or https://host:port; plain http is for this machine only")
	}
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds:      credentials.NewChainCredentials(providers()),
		Secure:     endpoint.Scheme == "https",
		Region:     cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		MaxRetries: attempts,
	})
	if err != nil {
		return nil, problem.New(fmt.Sprintf("AWS_ENDPOINT_URL: %v", err))
	}
	return client, nil
}

// IsSafe reports whether a URL is https, or else http that does not leave this machine.
func IsSafe(u *url.URL) bool {
	address, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" && u.Host != "" || u.Scheme == "http" && (address.IsLoopback() || u.Hostname() == "localhost")
}

// providers are asked in turn. When none has credentials, requests are anonymous.
func providers() []credentials.Provider {
	chain := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}
	// With one of these set, the IAM provider goes there and not to the instance's metadata service.
	namedRole := cmp.Or(os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"),
		os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"), os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI"))
	if namedRole != "" || !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		chain = append(chain, &credentials.IAM{Client: &http.Client{Timeout: roleTimeout}})
	}
	return chain
}
