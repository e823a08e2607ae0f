package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tieout/tieout/internal/problem"
	"github.com/tieout/tieout/internal/s3"
	"github.com/tieout/tieout/land"
)

const mostRedirects = 10

var web = &http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
	// It would hand the first URL's query to the next server.
	next.Header.Del("Referer")
	switch {
	case !s3.IsSafe(next.URL) || next.URL.Scheme == "http" && via[0].URL.Scheme != "http":
		return final{errors.New("the server redirects to a URL that is not https")}
	case len(via) > mostRedirects:
		return final{errors.New("the server redirects without end")}
	}
	return nil
}}

// document asks a server for a file's size and stamp.
func (f *Finder) document(ctx context.Context, pattern string) (land.Input, error) {
	a, err := parseAddress(pattern)
	if err != nil {
		return land.Input{}, err
	}
	if other, twice := f.urls[a.path]; twice && other != a.url {
		return land.Input{}, problem.New(fmt.Sprintf("two URLs for %s differ only in credentials; if they are two files, add a parameter such as file=2", a.path))
	}
	if f.urls == nil {
		f.urls = map[string]string{}
	}
	f.urls[a.path] = a.url

	in := land.Input{Path: a.path, Open: func(ctx context.Context) (io.ReadCloser, error) {
		return &download{ctx: ctx, open: a.opener()}, nil
	}}
	err = retry(ctx, func() error {
		ctx, cancel := context.WithTimeoutCause(ctx, stallLimit, errStalled)
		defer cancel()
		response, err := a.request(ctx, http.MethodHead, http.Header{})
		if _, declined := errors.AsType[final](err); declined {
			// A signed URL is good for GET alone.
			response, err = a.request(ctx, http.MethodGet, http.Header{"Range": {"bytes=0-0"}})
		}
		if err != nil {
			return err
		}
		in.Size, in.Stamp = size(response), stamp(response)
		return response.Body.Close()
	})
	if err != nil {
		return in, fmt.Errorf("fetch %s: %w", a.path, err)
	}
	return in, nil
}

func (a address) opener() opener {
	var version string
	return func(ctx context.Context, offset int64) (io.ReadCloser, error) {
		header := http.Header{}
		if offset > 0 && version == "" {
			return nil, final{errors.New("the connection was cut, and the server gives no ETag to carry on by")}
		}
		if offset > 0 {
			header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
		}
		response, err := a.request(ctx, http.MethodGet, header)
		if err != nil {
			return nil, err
		}
		switch {
		case offset > 0 && stamp(response) != version:
			err = errChanged
		case offset == 0 && response.StatusCode != http.StatusOK, offset > 0 && !isRest(response, offset):
			err = errors.New("the server sent only part of the file, and not the rest when asked")
		case response.ContentLength < 0 && response.ProtoMajor < 2 && len(response.TransferEncoding) == 0:
			err = errors.New("the server marks the file's end only by hanging up, so a cut could not be told from it")
		}
		if err != nil {
			return nil, final{errors.Join(err, response.Body.Close())}
		}
		version = stamp(response)
		return response.Body, nil
	}
}

// request returns a response with the file or a range of it, or an error without the URL.
func (a address) request(ctx context.Context, method string, header http.Header) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, a.url, nil)
	if err != nil {
		return nil, final{errors.New("the URL cannot be read once its variables are filled in")}
	}
	request.Header = header
	// Raw keeps the bytes as the server has them.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := web.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err
	}
	if err != nil {
		return nil, err
	}
	code := response.StatusCode
	// An empty file has no first byte to give.
	if code == http.StatusOK || code == http.StatusPartialContent || code == http.StatusRequestedRangeNotSatisfiable {
		return response, nil
	}
	err = errors.Join(fmt.Errorf("the server answered %d %s", code, http.StatusText(code)), response.Body.Close())
	if code == http.StatusRequestTimeout || code == http.StatusTooManyRequests || code >= 500 && code != http.StatusNotImplemented {
		return nil, err
	}
	return nil, final{err}
}

// size returns that of the whole file, or 0 when the server does not say.
func size(response *http.Response) int64 {
	if _, whole, ranged := strings.Cut(response.Header.Get("Content-Range"), "/"); ranged {
		n, _ := strconv.ParseInt(whole, 10, 64)
		return n
	}
	return max(0, response.ContentLength)
}

func isRest(response *http.Response, offset int64) bool {
	whole := size(response)
	return response.StatusCode == http.StatusPartialContent && response.Header.Get("Content-Range") == fmt.Sprintf("bytes %d-%d/%d", offset, whole-1, whole)
}

// stamp is a strong ETag, or else the time and size, unless another write could still fall in the same second.
func stamp(response *http.Response) string {
	if tag := response.Header.Get("ETag"); tag != "" && !strings.HasPrefix(tag, "W/") {
		return tag
	}
	modified, err1 := http.ParseTime(response.Header.Get("Last-Modified"))
	now, err2 := http.ParseTime(response.Header.Get("Date"))
	if err1 != nil || err2 != nil || now.Sub(modified) < 2*time.Second {
		return ""
	}
	return fmt.Sprintf("%d-%d", modified.Unix(), size(response))
}
