package frozen

import (
	"strings"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/jobs/privacy/screen"
	"github.com/tieout/tieout/internal/record/forget"
	"github.com/tieout/tieout/internal/table"
)

// mapped returns SQL for what a function makes of a value's text.
func mapped(session engine.Session, value string, apply func(string) string) (string, error) {
	function, err := session.(engine.Mapper).Map(apply)
	return function + "(cast(" + value + " as varchar))", err
}

// markOf returns SQL for the start of the digest of a column's [forget.Mark].
func markOf(session engine.Session, salt, subject, column string, anyCase bool) (string, error) {
	newMark := forget.NewMark
	if anyCase {
		newMark = forget.AnyCaseMark
	}
	return mapped(session, engine.Ident(column), func(value string) string {
		return newMark(salt, subject, strings.TrimSpace(value)).Digest[:table.MarkDigits]
	})
}

// hashOf returns SQL for a column's value as it is redacted. What means no value stays, so that it does not join.
func hashOf(session engine.Session, column string, key []byte) (string, error) {
	return mapped(session, engine.Ident(column), func(value string) string {
		if text := strings.TrimSpace(value); text != "" {
			return screen.Redacted(key, text)
		}
		return value
	})
}
