package fetch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/tieout/tieout/internal/kit/s3"
)

const (
	mostRedirects = 10
	mostRetries   = 4
	firstPause    = 500 * time.Millisecond
	// longestPause bounds what Retry-After may ask for, since a build holds the lock while it waits.
	longestPause = 5 * time.Minute
)

var (
	errRedirect = errors.New("the server redirects")
	errBusy     = errors.New("try again later")
)

var web = &http.Client{Transport: newTransport(), CheckRedirect: checkRedirect}

func newTransport() http.RoundTripper {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.ResponseHeaderTimeout = stallLimit
	return transport
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	// It would hand the first URL's query to the next server.
	next.Header.Del("Referer")
	switch {
	case !s3.IsSafe(next.URL) || next.URL.Scheme == "http" && via[0].URL.Scheme != "http":
		return fmt.Errorf("%w to a URL that is not https", errRedirect)
	case len(via) > mostRedirects:
		return fmt.Errorf("%w without end", errRedirect)
	}
	return nil
}

// request returns a response with the file, or the range of it that is not empty, or an error without the URL.
func (a address) request(ctx context.Context, method, byteRange string) (*http.Response, error) {
	request, err := retryablehttp.NewRequestWithContext(ctx, method, a.url, nil)
	if err != nil {
		return nil, errors.New("the URL cannot be read once its variables are filled in")
	}
	if byteRange != "" {
		request.Header.Set("Range", "bytes="+byteRange)
	}
	// Raw keeps the bytes as the server has them, and has them now.
	request.Header.Set("Accept-Encoding", "identity")
	request.Header.Set("Cache-Control", "no-cache")
	client := retryablehttp.Client{
		HTTPClient: web, RetryMax: mostRetries, RetryWaitMin: firstPause, RetryWaitMax: longestPause,
		CheckRetry: retryPolicy(method), Backoff: retryablehttp.DefaultBackoff, ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err
	}
	if err != nil {
		return nil, err
	}
	switch response.StatusCode {
	// An empty file has no first byte to give.
	case http.StatusOK, http.StatusPartialContent, http.StatusRequestedRangeNotSatisfiable:
		return response, nil
	}
	err = fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	if asksToWait(response) {
		err = fmt.Errorf("%w; %w", err, errBusy)
	}
	return nil, errors.Join(err, response.Body.Close())
}

// retryPolicy is the library's, but a HEAD that fails gives way to a GET unless the server asks for a pause.
func retryPolicy(method string) retryablehttp.CheckRetry {
	return func(ctx context.Context, response *http.Response, err error) (bool, error) {
		switch {
		case errors.Is(err, errRedirect):
			return false, nil
		case err == nil && asksToWait(response):
			pause := retryablehttp.DefaultBackoff(firstPause, longestPause, 0, response)
			if pause > longestPause {
				return false, errors.Join(fmt.Errorf("the server asks for a pause of %s; %w", pause.Round(time.Second), errBusy), response.Body.Close())
			}
			return true, nil
		case method == http.MethodHead:
			return false, nil
		}
		return retryablehttp.DefaultRetryPolicy(ctx, response, err)
	}
}

func asksToWait(response *http.Response) bool {
	return response.StatusCode == http.StatusTooManyRequests ||
		response.StatusCode == http.StatusServiceUnavailable && response.Header.Get("Retry-After") != ""
}
