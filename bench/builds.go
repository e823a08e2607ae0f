package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

const (
	lines     = 2_000_000
	dayLines  = 200_000
	largeDays = 100
)

func init() {
	cases = append(cases,
		benchCase{"build/ten-files", func(b *bench) error { return fullBuild(b, 10) }},
		benchCase{"build/one-file", func(b *bench) error { return fullBuild(b, 1) }},
		benchCase{"check/200-models", checkManyModels},
		benchCase{"large/20-million", large})
}

func fullBuild(b *bench, files int) error {
	if err := b.payments(lines, files); err != nil {
		return err
	}
	if err := b.raceFullBuilds(); err != nil {
		return err
	}
	return errors.Join(b.agreeWithGenerator(), b.compareDisk())
}

// large builds a hundred days, then adds one more, then finds nothing new. The
// baseline has one way to do all three, which is timed on the hundred days.
func large(b *bench) error {
	if err := b.payments((largeDays+1)*dayLines, largeDays+1); err != nil {
		return err
	}
	lastDay, aside := b.path(fmt.Sprintf("data/events-%04d.jsonl", largeDays)), b.path("last-day")
	build := []string{b.tieout, "build"}
	if err := os.Rename(lastDay, aside); err != nil {
		return err
	}
	full := side{func() error {
		if err := os.Rename(lastDay, aside); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		return b.removing("warehouse")()
	}, build}
	daily := side{func() error { return os.Rename(aside, lastDay) }, build}
	t, err := b.race(full, b.baseline(), daily, side{command: build})
	if err != nil {
		return err
	}
	versus(b.name, t[0], t[1])
	versus("  one more file", t[2], t[1])
	versus("  nothing new", t[3], t[1])

	if err := b.removing(baselineFile)(); err != nil {
		return err
	}
	if _, _, err := b.exec(b.baseline().command...); err != nil {
		return err
	}
	return errors.Join(b.agree(), b.agreeWithGenerator(), b.compareDisk())
}

func checkManyModels(b *bench) error {
	if err := b.payments(10, 1); err != nil {
		return err
	}
	for i := range 200 - 3 {
		layer, from := "published", fmt.Sprintf("validated.step_%d", i/4*4)
		query := "select merchant_id, currency, count(*) as payments, sum(amount) as amount, div_exact(sum(amount), count(*), 2) as average"
		header, rest := "grain: [merchant_id, currency]\nreconcile: [{by: [currency], count: payments, sum: [amount]}]", " group by all"
		if i%4 == 0 {
			layer, from = "validated", "validated.payments"
			query, rest = "select *, amount * 2 as doubled", fmt.Sprintf(" where merchant_id > %d", i)
			header = fmt.Sprintf("grain: [event_id]\nrules: {small: amount < 9999}\nreconcile: [{where: merchant_id > %d, count: 1, sum: [amount]}]", i)
		}
		text := strings.Join([]string{"/*---", header, "---*/", query, "from " + from + rest}, "\n")
		if err := b.write(fmt.Sprintf("models/%s/step_%d.sql", layer, i), text); err != nil {
			return err
		}
	}
	t, err := b.race(side{command: []string{b.tieout, "check"}})
	if err == nil {
		alone(b.name, t[0])
	}
	return err
}
