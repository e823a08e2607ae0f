package remote

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/digest"
	"github.com/tieout/tieout/internal/envvar"
	"github.com/tieout/tieout/internal/problem"
	"github.com/tieout/tieout/internal/s3"
)

// address is a URL to fetch, and the path that stands for it everywhere else.
type address struct{ url, path string }

var (
	// credential matches the parameters that say who may fetch a file, and not which file.
	credential = regexp.MustCompile(`(?i)^(x-amz-|x-goog-)|^(expires|policy|key-pair-id|key|auth)$|token|secret|password|signature|(api|access)[-_]?(key|id)`)
	// azureSignature matches the others of a URL that has sig.
	azureSignature = regexp.MustCompile(`^s[a-z]{1,4}$`)
)

// Public returns a URL with no credential in it, as the ledger names it. Its errors never repeat the URL.
func Public(pattern string) (string, error) {
	if strings.HasPrefix(pattern, s3.Scheme) {
		_, err := parseGlob(pattern)
		return pattern, err
	}
	u, err := url.Parse(envvar.Mask(pattern))
	// After a password with a stray / or ?, the host is not what it seems.
	if err != nil || u.User == nil && u.Port() != "" && strings.Contains(pattern, "@") {
		return "", problem.New("a URL cannot be read; percent-encode the special characters in its password and path")
	}
	if !s3.IsSafe(u) {
		return "", problem.New("a URL must start with https:// or s3://; plain http is for this machine only")
	}
	path := u.Scheme + "://" + u.Host + u.EscapedPath()
	if strings.Contains(path, envvar.Placeholder) {
		return "", problem.New("a URL's host and path are recorded, so a variable may stand only in its user, password and query")
	}
	// Any other parameter may be a credential too, so only their digest tells files apart.
	parameters := strings.Split(u.RawQuery, "&")
	signed := u.Query().Has("sig")
	parameters = slices.DeleteFunc(parameters, func(parameter string) bool {
		name, _, _ := strings.Cut(parameter, "=")
		return name == "" || credential.MatchString(name) || signed && azureSignature.MatchString(name) || strings.Contains(parameter, envvar.Placeholder)
	})
	if len(parameters) > 0 {
		path += "#" + digest.Of(slices.Sorted(slices.Values(parameters))...)[:12]
	}
	return path, nil
}

func parseAddress(pattern string) (a address, err error) {
	if a.path, err = Public(pattern); err == nil {
		a.url, err = envvar.Expand(pattern)
	}
	return a, err
}
