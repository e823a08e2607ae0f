package s3

import (
	"strings"
	"testing"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

func staticKeys(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_ACCESS_KEY_ID", "key")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	for _, name := range []string{"AWS_ENDPOINT_URL_S3", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"} {
		t.Setenv(name, "")
	}
}

func TestParse(t *testing.T) {
	got, err := Parse("s3://books/2026/day-?#%20.csv")
	if want := (Location{"books", "2026/day-?#%20.csv"}); err != nil || got != want {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	for _, text := range []string{"books/a", "s3://", "s3:///a", "s3://id:hunter2@books/a", "s3://id:hunter2/x@books/a"} {
		if _, err := Parse(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want an error without the secret", text, err)
		}
	}
}

// New sends nothing, so these hosts are never looked up.
func TestEndpoints(t *testing.T) {
	staticKeys(t)
	for endpoint, ok := range map[string]bool{
		"http://127.0.0.1:9000": true, "http://localhost:9000/": true, "https://s3.invalid": true,
		"http://s3.invalid": false, "s3.invalid": false, "https://id:hunter2@s3.invalid": false, "https://s3.invalid/path": false,
	} {
		t.Setenv("AWS_ENDPOINT_URL", endpoint)
		if _, err := New(); (err == nil) != ok || err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", endpoint, err)
		}
	}
}

func TestMetadataServiceCanBeDisabled(t *testing.T) {
	staticKeys(t)
	for _, provider := range providers() {
		if _, asks := provider.(*credentials.IAM); asks {
			t.Error("the chain would ask the metadata service")
		}
	}
}
