package fetch

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/minio/minio-go/v7"

	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/kit/s3"
	"github.com/tieout/tieout/land"
)

func parseGlob(pattern string) (s3.Location, error) {
	at, err := s3.Parse(pattern)
	switch {
	case err != nil:
	case strings.Contains(strings.ToLower(at.Key), "signature="):
		err = problem.New("an s3:// URL takes no signature; give a signed URL as https://")
	case !doublestar.ValidatePattern(at.Key):
		err = problem.New(fmt.Sprintf("%s is not a valid glob; look at its brackets and braces", at))
	}
	return at, err
}

// objects lists what a key or a glob names, and what is under the folders that it names.
func (f *Finder) objects(ctx context.Context, pattern string) ([]land.Input, error) {
	at, err := parseGlob(pattern)
	if err != nil {
		return nil, err
	}
	if f.client == nil {
		if f.client, err = s3.New(ctx); err != nil {
			return nil, err
		}
	}
	var inputs []land.Input
	for object := range f.client.ListObjectsIter(ctx, at.Bucket, minio.ListObjectsOptions{Prefix: prefixOf(at.Key), Recursive: true}) {
		if object.Err != nil {
			return nil, fmt.Errorf("list %s: %w", at, explainS3(object.Err))
		}
		if matches(at.Key, object.Key) {
			inputs = append(inputs, f.object(s3.Location{Bucket: at.Bucket, Key: object.Key}, object))
		}
	}
	// A listing that was cancelled may just end.
	return inputs, context.Cause(ctx)
}

// prefixOf returns what stands before a glob's first special character.
func prefixOf(glob string) string { return glob[:strings.IndexAny(glob+"*", `*?[{\`)] }

// matches treats keys as [land.Disk] treats paths: hidden files and litter match only by name.
func matches(glob, key string) bool {
	// The second is how Hadoop marks a folder.
	if strings.HasSuffix(key, "/") || strings.HasSuffix(key, "_$folder$") {
		return false
	}
	if key == glob {
		return true
	}
	below := key[strings.LastIndexByte(prefixOf(glob), '/')+1:]
	for name := range strings.SplitSeq(below, "/") {
		if land.IsLitter(name) && !asksFor(glob, name) {
			return false
		}
	}
	inside := strings.TrimPrefix(strings.TrimSuffix(glob, "/")+"/**/*", "/")
	return doublestar.MatchUnvalidated(glob, key) || doublestar.MatchUnvalidated(inside, key)
}

// asksFor reports whether a glob names some litter on purpose, as *.tmp does.
func asksFor(glob, litter string) bool {
	return slices.ContainsFunc(strings.Split(glob, "/"), func(part string) bool {
		return land.IsLitter(part) && doublestar.MatchUnvalidated(part, litter)
	})
}

func (f *Finder) object(at s3.Location, listed minio.ObjectInfo) land.Input {
	open := func(ctx context.Context, offset int64) (io.ReadCloser, error) {
		var o minio.GetObjectOptions
		if err := o.SetMatchETag(listed.ETag); err != nil {
			return nil, err
		}
		if offset > 0 {
			o.Set("Range", fmt.Sprintf("bytes=%d-", offset))
		}
		body, _, _, err := minio.Core{Client: f.client}.GetObject(ctx, at.Bucket, at.Key, o)
		if err != nil {
			return nil, explainS3(err)
		}
		return body, nil
	}
	return land.Input{Path: at.String(), Size: listed.Size, Stamp: listed.ETag, Open: func(ctx context.Context) (io.ReadCloser, error) {
		return &download{ctx: ctx, open: open}, nil
	}}.Whole()
}

// explainS3 leaves out a server's own words on credentials, which may repeat them.
func explainS3(err error) error {
	response := minio.ToErrorResponse(err)
	if advice, known := adviceByCode[response.Code]; known {
		return fmt.Errorf("the server answered %s: %s", response.Code, advice)
	}
	switch response.StatusCode {
	case http.StatusPreconditionFailed:
		return errChanged
	case http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("the server answered %s; check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY or AWS_PROFILE, and AWS_REGION", response.Code)
	}
	return err
}

// adviceByCode has the refusals that other keys would not mend.
var adviceByCode = map[string]string{
	"InvalidObjectState":    "the object is archived in Glacier; restore it with `aws s3api restore-object`, and try again when it is back",
	"AccessDenied":          "this identity may not read there; it needs s3:ListBucket, s3:GetObject and, for an object encrypted with KMS, kms:Decrypt. `aws sts get-caller-identity` shows which identity that is",
	"RequestTimeTooSkewed":  "this machine's clock is wrong; set it",
	"ExpiredToken":          "the session has ended; sign in again, or renew AWS_SESSION_TOKEN",
	"KMS.DisabledException": "the KMS key that encrypts the object is disabled; enable it",
}
