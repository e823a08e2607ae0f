package main

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/tieout/tieout/land"
)

const page = `{"event_id":"api_1","occurred_at":"2026-01-06T09:00:00Z","amount":"19.99","currency":"USD"}
{"event_id":"api_2","occurred_at":"2026-01-06T09:05:00Z","amount":"0.01","currency":"USD"}
`

// checkout stands for a payment provider's API, which is down at first.
type checkout struct{ outages int }

func (c *checkout) Inputs(context.Context) ([]land.Input, error) {
	if c.outages > 0 {
		c.outages--
		return nil, errors.New("the API is down")
	}
	return []land.Input{{
		Path: "checkout/2026-01-06",
		// While the stamp stays the same, the page is not fetched again.
		Stamp: "closed",
		Open: func(context.Context) (io.ReadCloser, error) {
			return io.NopCloser(strings.NewReader(page)), nil
		},
	}}, nil
}
