package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tieout/tieout/internal/kit/digest"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/land"
)

// sniffBytes is how much of a file's start tells it from a web page.
const sniffBytes = 512

var errPage = errors.New("the server answered with a web page, such as a login page, and not with the file; check the URL and its credentials")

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

	response, err := a.request(ctx, http.MethodHead, "")
	if err != nil && !errors.Is(err, errBusy) {
		// A signed URL is good for GET alone, and many servers know no HEAD.
		response, err = a.request(ctx, http.MethodGet, "0-0")
	}
	if err != nil {
		return land.Input{}, fmt.Errorf("fetch %s: %w", a.path, err)
	}
	return land.Input{Path: a.path, Size: size(response), Stamp: stamp(response), Open: a.open}, response.Body.Close()
}

// open starts a download, and refuses a web page.
func (a address) open(ctx context.Context) (io.ReadCloser, error) {
	t := &transfer{address: a}
	d := &download{ctx: ctx, open: t.from}
	start, err := io.ReadAll(io.LimitReader(d, sniffBytes))
	if err == nil && isPage(t.first, start) {
		err = errPage
	}
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), d), d}, nil
}

// isPage does not go by the stated type alone, since many scripts send CSV as text/html.
func isPage(response *http.Response, start []byte) bool {
	start = bytes.TrimLeft(start, "\uFEFF \t\r\n")
	stated := strings.ToLower(response.Header.Get("Content-Type"))
	if strings.Contains(stated, "html") {
		return isRedirected(response) || bytes.HasPrefix(start, []byte("<"))
	}
	return !strings.Contains(stated, "xml") && strings.HasPrefix(http.DetectContentType(start), "text/html")
}

func isRedirected(response *http.Response) bool { return response.Request.Response != nil }

// transfer is the requests of one download.
type transfer struct {
	address
	// first is the response that the bytes began with.
	first *http.Response
}

// from is an [opener].
func (t *transfer) from(ctx context.Context, offset int64) (io.ReadCloser, error) {
	resuming, rest := offset > 0, ""
	if resuming {
		if stamp(t.first) == "" {
			return nil, errors.New("the connection was cut, and the server gives no ETag to carry on by")
		}
		rest = fmt.Sprint(offset, "-")
	}
	response, err := t.request(ctx, http.MethodGet, rest)
	if err != nil {
		return nil, err
	}
	switch {
	case resuming && stamp(response) != stamp(t.first):
		err = errChanged
	case resuming && !isRest(response, offset), !resuming && response.StatusCode != http.StatusOK:
		err = errors.New("the server sent only part of the file, and not the rest when asked")
	case response.ContentLength < 0 && response.ProtoMajor < 2 && len(response.TransferEncoding) == 0:
		err = errors.New("the server marks the file's end only by hanging up, so a cut could not be told from it")
	}
	if err != nil {
		return nil, errors.Join(err, response.Body.Close())
	}
	if !resuming {
		t.first = response
	}
	return response.Body, nil
}

// size returns that of the whole file, or 0 when the server does not say.
func size(response *http.Response) int64 {
	_, whole, ranged := strings.Cut(response.Header.Get("Content-Range"), "/")
	if !ranged {
		return max(0, response.ContentLength)
	}
	n, err := strconv.ParseInt(whole, 10, 64)
	if err != nil {
		return 0
	}
	return n
}

func isRest(response *http.Response, offset int64) bool {
	whole := size(response)
	return response.StatusCode == http.StatusPartialContent && response.Header.Get("Content-Range") == fmt.Sprintf("bytes %d-%d/%d", offset, whole-1, whole)
}

// stamp is a file's version together with the URL that answered. An ETag tells
// apart only the versions at one URL, and a redirect or a variable may lead to another tomorrow.
func stamp(response *http.Response) string {
	tag := version(response)
	if tag == "" {
		return ""
	}
	// Where a server redirects to, a parameter such as key or token may well name the file.
	unimportant := isCredential
	if isRedirected(response) {
		unimportant = isSignature
	}
	return digest.Of(tag, locate(response.Request.URL, unimportant))[:stampLength]
}

// version is a strong ETag, or else the time and size, unless another write could still fall in the same second.
func version(response *http.Response) string {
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
