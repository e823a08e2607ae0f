package s3

import (
	"strings"
	"testing"
)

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
	isolate(t)
	for endpoint, ok := range map[string]bool{
		"http://127.0.0.1:9000": true, "http://localhost:9000/": true, "https://s3.invalid": true,
		"http://s3.invalid": false, "s3.invalid": false, "https://id:hunter2@s3.invalid": false, "https://s3.invalid/path": false,
	} {
		t.Setenv("AWS_ENDPOINT_URL", endpoint)
		if _, err := New(t.Context()); (err == nil) != ok || err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", endpoint, err)
		}
	}
}
