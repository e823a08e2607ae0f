package s3

import (
	"crypto/sha1"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/minio/minio-go/v7"
)

// TestMain makes a server of its own the proxy for every other host, so that no request can leave this machine.
func TestMain(m *testing.M) {
	fence := httptest.NewServer(http.NotFoundHandler())
	defer fence.Close()
	err := errors.Join(os.Setenv("HTTPS_PROXY", fence.URL), os.Setenv("HTTP_PROXY", fence.URL), os.Unsetenv("NO_PROXY"), os.Unsetenv("no_proxy"))
	if err != nil {
		panic(err)
	}
	m.Run()
}

// isolate hides the machine's own AWS settings and its metadata service, and returns an empty home folder.
func isolate(t *testing.T) string {
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(home, "config"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(home, "credentials"))
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	return home
}

// fakeAWS answers as STS, SSO, a container's agent and S3, and notes who signed each request to S3.
type fakeAWS struct {
	mu      sync.Mutex
	signers []string
}

var signer = regexp.MustCompile(`Credential=(\w+)/`)

func (f *fakeAWS) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	who := "nobody"
	if found := signer.FindStringSubmatch(r.Header.Get("Authorization")); found != nil {
		who = found[1]
	}
	switch {
	case r.FormValue("Action") == "AssumeRole" && strings.HasSuffix(r.FormValue("RoleArn"), "/books"):
		fmt.Fprintf(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>role_of_%s</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
			<SessionToken>t</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`, who)
	case r.FormValue("Action") == "AssumeRole":
		http.Error(w, "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>", http.StatusForbidden)
	case r.URL.Path == "/federation/credentials":
		fmt.Fprint(w, `{"roleCredentials": {"accessKeyId": "sso", "secretAccessKey": "s", "sessionToken": "t", "expiration": 4102444800000}}`)
	case r.URL.Path == "/container":
		fmt.Fprint(w, `{"AccessKeyId": "container", "SecretAccessKey": "s", "Token": "t", "Expiration": "2100-01-01T00:00:00Z"}`)
	default:
		f.mu.Lock()
		defer f.mu.Unlock()
		f.signers = append(f.signers, who)
		w.WriteHeader(http.StatusNoContent)
	}
}

const profiles = `
[profile keys]
aws_access_key_id = keys
aws_secret_access_key = s
[profile role]
source_profile = keys
role_arn = arn:aws:iam::123456789012:role/books
[profile denied]
source_profile = keys
role_arn = arn:aws:iam::123456789012:role/other
[profile process]
credential_process = echo '{"Version": 1, "AccessKeyId": "process", "SecretAccessKey": "s"}'
[profile garbled]
credential_process = echo hunter2
[profile sso]
sso_start_url = signed-in
sso_region = us-east-1
sso_account_id = 123456789012
sso_role_name = books
[profile signed_out]
sso_start_url = signed-out
sso_region = us-east-1
sso_account_id = 123456789012
sso_role_name = books
[profile empty]
region = eu-west-1
`

// Fault 104: a request goes out under the identity that was asked for, or not at all.
func TestIdentities(t *testing.T) {
	for _, c := range []struct {
		profile         string
		container       bool
		signer, failure string
	}{
		{signer: "nobody"},
		{container: true, signer: "container"},
		{profile: "keys", container: true, signer: "keys"},
		{profile: "role", container: true, signer: "role_of_keys"},
		{profile: "process", container: true, signer: "process"},
		{profile: "sso", container: true, signer: "sso"},
		{profile: "mistyped", failure: "mistyped"},
		{profile: "mistyped", container: true, failure: "mistyped"},
		{profile: "denied", container: true, failure: "AccessDenied"},
		{profile: "garbled", container: true, failure: "credential_process"},
		{profile: "signed_out", container: true, failure: "SSO session"},
		{profile: "empty", failure: "get AWS credentials"},
	} {
		t.Run(fmt.Sprint(c.profile, " ", c.container), func(t *testing.T) {
			home, aws := isolate(t), &fakeAWS{}
			server := httptest.NewServer(aws)
			defer server.Close()
			write(t, filepath.Join(home, "config"), profiles)
			write(t, filepath.Join(home, ".aws/sso/cache", fmt.Sprintf("%x.json", sha1.Sum([]byte("signed-in")))), `{"accessToken": "t", "expiresAt": "2100-01-01T00:00:00Z"}`)
			// The clients that fetch credentials do not heed AWS_ENDPOINT_URL.
			for _, service := range []string{"S3", "STS", "SSO", "SSO_OIDC"} {
				t.Setenv("AWS_ENDPOINT_URL_"+service, server.URL)
			}
			t.Setenv("AWS_REGION", "us-east-1")
			t.Setenv("AWS_PROFILE", c.profile)
			if c.container {
				t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", server.URL+"/container")
			}
			client, err := New(t.Context())
			if err == nil {
				err = client.RemoveObject(t.Context(), "books", "a", minio.RemoveObjectOptions{})
			}
			if diff := cmp.Diff(c.signer, strings.Join(aws.signers, " ")); diff != "" {
				t.Error(diff)
			}
			if message := fmt.Sprint(err); (err == nil) != (c.failure == "") || !strings.Contains(message, c.failure) || strings.Contains(message, "hunter2") {
				t.Errorf("got %v, want %q and no secret", err, c.failure)
			}
		})
	}
}

// Fault 104: the keys of a profile for another S3 server are not sent to AWS. Nothing is sent here, so no host is looked up.
func TestProfileNamesTheServer(t *testing.T) {
	write(t, filepath.Join(isolate(t), "config"), `
[profile all]
endpoint_url = https://all.invalid
[profile one]
endpoint_url = https://all.invalid
services = own
[services own]
s3 =
  endpoint_url = https://one.invalid
`)
	for _, profile := range []string{"all", "one"} {
		t.Setenv("AWS_PROFILE", profile)
		client, err := New(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if host := client.EndpointURL().Host; host != profile+".invalid" {
			t.Errorf("profile %s leads to %s", profile, host)
		}
	}
}

func write(t *testing.T, path, text string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
