package bucket

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tieout/tieout/internal/kit/s3"
)

// The lock itself is tested on a real server, by the tests that publish on Trino.
func TestRefusesAServerThatIgnoresConditions(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPut {
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	defer server.Close()
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL_S3": server.URL, "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret",
	} {
		t.Setenv(name, value)
	}
	b, err := Open(t.Context(), s3.Location{Bucket: "books", Key: "payments"}, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := b.Lock(t.Context(), false); err == nil || !strings.Contains(err.Error(), "ignores If-Match") {
		t.Errorf("got %v, want a refusal", err)
	}
}
