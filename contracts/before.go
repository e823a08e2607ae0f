package contracts

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/kit/problem"
)

// Verdicts are what was found of a file's totals before a screen changed it.
type Verdicts struct {
	Held  []Held `json:"held,omitempty"`
	Stray *Stray `json:"stray,omitempty"`
}

// HoldBefore returns the verdicts to keep of a file that a screen is about to change, since its controls
// cannot be held against what is left. Kept are those from an earlier change, and whole is false if that took
// records out. No verdict keeps the balances of a forgotten account, or a plain digest of a redacted one.
func (s *Source) HoldBefore(open func() (io.ReadCloser, error), screen Screen, kept Verdicts, whole bool) (Verdicts, error) {
	if s.newAudit() == nil || screen.Lines {
		return withoutStatements(kept, screen), nil
	}
	totals, err := s.Total(Input{Open: open})
	// Such a file refuses every release, and must not hold up an erasure.
	if _, unreadable := errors.AsType[problem.Refusal](err); unreadable {
		return withoutStatements(kept, screen), nil
	}
	if err != nil {
		return Verdicts{}, err
	}
	verdicts := Verdicts{Stray: kept.Stray}
	if whole && kept.Stray == nil {
		verdicts.Stray = totals.Stray
	}
	for i, now := range totals.Held {
		accounts := map[string]*string{}
		for _, statement := range now.Statements {
			accounts[statement.Account] = s.screenAccount(&s.Controls[i], statement.account, screen)
		}
		held, wasKept := s.Controls[i].Verdict(kept.Held)
		switch {
		case !wasKept && !whole:
			continue
		case !wasKept:
			held = now
		}
		var statements []Statement
		for _, statement := range held.Statements {
			screened, met := accounts[statement.Account]
			if met && screened == nil {
				continue
			}
			if met {
				statement.Account = *screened
			}
			statements = append(statements, statement)
		}
		held.Statements = statements
		verdicts.Held = append(verdicts.Held, held)
	}
	return verdicts, nil
}

// withoutStatements is for verdicts whose accounts can no longer be told, any of which may be a forgotten subject's.
func withoutStatements(kept Verdicts, screen Screen) Verdicts {
	kept.Held = slices.Clone(kept.Held)
	for i := range kept.Held {
		if screen.Forgotten != nil {
			kept.Held[i].Statements = slices.DeleteFunc(slices.Clone(kept.Held[i].Statements), func(s Statement) bool { return s.Account != "" })
		}
	}
	return kept
}

// screenAccount returns the digest that an account has once its file is screened, or nil if it is forgotten.
func (s *Source) screenAccount(c *Control, account string, screen Screen) *string {
	values := strings.Split(account, string(accountSeparator))
	for i, name := range c.by {
		field := &s.Fields[s.fieldIndex(name)]
		if values[i] == "" {
			continue
		}
		plain := values[i]
		if field.Among(screen.Redact) {
			values[i] = Redacted(screen.Key, plain)
		}
		forgotten := func(value string) bool { return screen.Forgotten.has(field.Subject, []byte(value)) }
		if screen.Forgotten.covers(field.Subject) && (forgotten(plain) || forgotten(values[i])) {
			return nil
		}
	}
	digest := accountDigest(strings.Join(values, string(accountSeparator)))
	return &digest
}

// Verdict returns a control's verdict among some.
func (c *Control) Verdict(verdicts []Held) (Held, bool) {
	i := slices.IndexFunc(verdicts, func(h Held) bool { return h.Print == c.Print })
	if i < 0 {
		return Held{}, false
	}
	return verdicts[i], true
}
