// Package remote finds a source's files at https and s3 URLs. No path and no
// error that it gives holds a credential, and a download is whole or fails.
package remote

import (
	"context"
	"regexp"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/tieout/tieout/internal/s3"
	"github.com/tieout/tieout/land"
)

var scheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+]*://`)

// IsURL tells a URL from a path.
func IsURL(pattern string) bool { return scheme.MatchString(pattern) }

// Finder finds the files of one source. Its zero value is ready.
type Finder struct {
	client *minio.Client
	// urls holds the URL behind each path so far.
	urls map[string]string
}

// Match returns the file at an https URL, or the objects that an s3 URL names. It downloads nothing.
func (f *Finder) Match(ctx context.Context, pattern string) ([]land.Input, error) {
	if strings.HasPrefix(pattern, s3.Scheme) {
		return f.objects(ctx, pattern)
	}
	in, err := f.document(ctx, pattern)
	if err != nil {
		return nil, err
	}
	return []land.Input{in}, nil
}
