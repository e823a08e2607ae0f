package main

import (
	"fmt"
	"time"

	"github.com/tieout/tieout"
	"github.com/tieout/tieout/internal/kit/words"
)

// age is the value of --max-age.
type age struct {
	text  string
	limit time.Duration
}

func (a *age) String() string { return a.text }
func (a *age) Type() string   { return "duration" }

func (a *age) Set(text string) (err error) {
	a.text = text
	a.limit, err = words.ParseAge(text)
	return err
}

func (a *age) check(release *tieout.Release) error {
	switch {
	case a.text == "":
		return nil
	case release == nil:
		return tieout.Refusal("stale: nothing is published")
	case time.Since(release.PublishedAt) > a.limit:
		return tieout.Refusal(fmt.Sprintf("stale: release %d is %s old, and --max-age is %s",
			release.Number, time.Since(release.PublishedAt).Round(time.Second), a.text))
	}
	return nil
}
