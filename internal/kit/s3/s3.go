// Package s3 reaches buckets with the settings that AWS's own tools read.
// Credentials come from those settings alone, so no URL or error holds one.
package s3

import (
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/tieout/tieout/internal/kit/problem"
)

// Scheme starts every S3 URL.
const Scheme = "s3://"

// attempts is how often a request is made before its failure is reported.
const attempts = 5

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

// New returns a client for AWS, or for the server that AWS's settings name. It sends nothing yet.
func New(ctx context.Context) (*minio.Client, error) {
	settings, err := readSettings(ctx)
	if err != nil {
		return nil, problem.New(fmt.Sprintf("AWS's settings cannot be used: %v; check AWS_PROFILE and ~/.aws/config", err))
	}
	endpoint, err := url.Parse(settings.endpoint)
	if err != nil || !IsSafe(endpoint) || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" {
		return nil, problem.New("set AWS_ENDPOINT_URL, or the profile's endpoint_url, to https://host or https://host:port; plain http is for this machine only")
	}
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds:      credentials.New(settings.identity),
		Secure:     endpoint.Scheme == "https",
		Region:     settings.region,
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
