package main

import (
	"os"
	"strings"
	"testing"
)

const eraseTwenty = "erase event=evt_2 --reason x --yes"

func init() {
	crashes = append(crashes,
		crash{name: "erase", prepare: after(erasable(""), "build"), command: eraseTwenty, sum: "23.00"},
		crash{name: "erase under a hold", prepare: after(erasable(""), "build", "rollback"), command: eraseTwenty, sum: "20.00"},
		crash{name: "erase from frozen rows", prepare: after(erasable("retention: 1ns\n"), "build", "gc"), command: eraseTwenty, sum: "23.00"},
		crash{name: "late forbid", prepare: forbidden("", "build"), command: "gc --yes", then: "build", sum: "43.00"},
		crash{name: "late forbid in frozen rows", prepare: forbidden("retention: 1ns\n", "build", "gc"), command: "gc --yes", then: "build", sum: "43.00"},
		crash{name: "gc", prepare: func(t *testing.T, s site) {
			after(erasable("retention: 1ns\n"), "build")(t, s)
			s.write(t, "tieout.yaml", "keep_releases: 1\n")
			s.write(t, "warehouse/private/raw/killed.mz", "x")
		}, command: "gc", then: "run --full", sum: "43.00"})
}

// erasable marks the payments' ids as subjects, of which evt_2 paid 20.00.
func erasable(keys string) func(*testing.T, site) {
	return func(t *testing.T, s site) {
		const source = "sources/payments.yaml"
		text, err := os.ReadFile(s.path(source))
		must(t, err)
		s.write(t, source, strings.Replace(string(text), "event_id: text", "event_id: {type: text, subject: event}", 1)+keys)
		delivered(t, s)
	}
}

// forbidden delivers 3.00 with a card, which is a field while some commands run and is forbidden afterwards.
func forbidden(keys string, commands ...string) func(*testing.T, site) {
	return func(t *testing.T, s site) {
		const source = "sources/payments.yaml"
		text, err := os.ReadFile(s.path(source))
		must(t, err)
		s.write(t, "data/card.jsonl", `{"event_id":"c","occurred_at":"2026-01-06T10:00:00Z","amount":"3.00","currency":"USD","card":"4111"}`+"\n")
		s.write(t, source, string(text)+"  card: {type: text, optional: true}\n"+keys)
		after(func(*testing.T, site) {}, commands...)(t, s)
		s.write(t, source, string(text)+"forbid: [card]\n"+keys)
	}
}

func TestAKilledErasureIsFinishedWithoutItsValue(t *testing.T) {
	t.Parallel()
	for _, finish := range []string{"gc", "build", "erase event=evt_9 --reason y --yes --unseen"} {
		s := newSite(t)
		after(erasable(""), "build")(t, s)
		s.killAt(t, strings.Fields(eraseTwenty), func(step string) bool { return strings.Contains(step, "private/raw") })
		if out := s.run(t, exitRefused, "rollback"); !strings.Contains(out, "erasure 1 was cut short") {
			t.Errorf("rollback says %q", out)
		}
		s.run(t, 0, strings.Fields(finish)...)
		s.run(t, exitWrong, "rollback", "2")
		if sum := s.read(t, "select sum(amount) from revenue"); sum != "23.00" || strings.Contains(s.run(t, 0, "query", "--restricted", "from raw.payments"), "evt_2") {
			t.Errorf("after %s readers see %s, or raw still holds the value", finish, sum)
		}
	}
}
