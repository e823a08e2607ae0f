package scan_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/format"
	"github.com/tieout/tieout/internal/jobs/privacy/screen"
	"github.com/tieout/tieout/internal/kit/problem"
)

var fuzzedDialects = []string{
	"", "quote: none", `quote: "'"`, "escape: backslash", "escape: backslash\nquote: none", "delimiter: '||'",
	"delimiter: '~|~'\nescape: backslash", "delimiter: ' '", "delimiter: tab\ntrailing_delimiter: true", "delimiter: ¦\nmultiline: true",
}

// FuzzDialects wants any rows in any dialect to be refused or accounted for, alike in
// blocks of any size, and redaction to keep each on its line and turn none into a record.
func FuzzDialects(f *testing.F) {
	const fields = `format: csv
redact: [b]
ignore: [{1: "T*", 3: ""}, {2-3: xy}]
fields:
  a: {type: "decimal(9,2)", optional: true, signs: {CR: -1}}
  b: {type: text, optional: true}
  c: {type: integer, optional: true, from: 3, signs: {"-": -1}, sign_from: 1}
`
	var sources []*contracts.Source
	for i, keys := range fuzzedDialects {
		s := source(f, fields+keys)
		sources = append(sources, s)
		seed := "5 CR,\"a\nb\" \t,=\"7\"\r\nTotal,1\n'x''y',\\N,\\\n\\\",\n1,\",2\n3,\",4,\n\x1a"
		f.Add(uint8(i), strings.ReplaceAll(seed, ",", cmp.Or(s.Delimiter, ",")))
	}
	f.Fuzz(func(t *testing.T, choice uint8, body string) {
		s := sources[int(choice)%len(sources)]
		data := joined(t, s, "a", "b", "c") + "\n" + body
		_, err := scanWith(s, format.BlockBytes, 1, input(data))
		if _, refused := errors.AsType[problem.Refusal](err); refused {
			return
		}
		before := scanned(t, s, input(data))
		if !utf8.ValidString(fmt.Sprint(before)) {
			t.Fatalf("invalid UTF-8 in %q", before.Records)
		}
		var redacted bytes.Buffer
		if _, err := screen.Sift(s, strings.NewReader(data), &redacted, screen.Screen{Redact: s.Redact, Key: []byte("key")}); err != nil {
			return
		}
		after, err := scanWith(s, format.BlockBytes, 1, input(redacted.String()))
		if err != nil || strings.Contains(body, "\r") { // hashing away a CR can change which byte ends the lines
			return
		}
		if was, is := before.Totals[0], after.Totals[0]; is.Typed < was.Typed && is.Ignored == was.Ignored || is.Records+is.Ignored != was.Records+was.Ignored {
			t.Fatalf("%q gave %q, and redacted as %q it gives %q", data, before.Records, &redacted, after.Records)
		}
	})
}
