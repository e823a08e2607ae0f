package scan_test

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/jobs/privacy/screen"
	"github.com/tieout/tieout/internal/record"
	"github.com/tieout/tieout/internal/record/forget"
	"github.com/tieout/tieout/internal/record/typing"
)

// Whatever the dialect, a screened file holds no secret and no forgotten subject, and its other rows read as before.
func TestScreensWorkInEveryDialect(t *testing.T) {
	const fields = "format: csv\nredact: [card]\nfields:\n  who: {type: text, subject: customer}\n  amt: integer\n  card: {type: text"
	key := []byte("key")
	bob := "bob|2|" + screen.Redacted(key, "4111")
	for name, c := range map[string]struct {
		keys, data string
		want       []string
	}{
		"no quotes":      {"}\nquote: none", "who\tamt\tcard\no'neil\t1\t\"4111\nbob\t2\t4111\n4111\n", []string{"3: " + bob, "4! keyed hash"}},
		"single quotes":  {"}\nquote: \"'\"", "who,amt,card\n'o''neil',1,4111\nbob,2,'4111'\n'o''neil',3\n", []string{"3: " + bob}},
		"backslashes":    {"}\nescape: backslash", "who,amt,card\no\\'neil,1,4111\\\n4111\nbob,2,\\4111\no\\'neil\n", []string{"4: " + bob}},
		"long delimiter": {"}\ndelimiter: '#|'", "who#|amt#|card\no'neil#|1#|4111\nbob#|2#|4111\n", []string{"3: " + bob}},
		"formulas":       {"}", "who,amt,card\n=\"o'neil\",1,4111\nbob,2,=\"4111\"\nbob,2,\"=\"\"4111\"\"\"\n", []string{"3: " + bob, "4: " + bob}},
		"trailing rows":  {"}", "who,amt,card\no'neil,1,4111,\nbob,2,4111,\no'neil,3,4111,\n", []string{"3: " + bob}},
		"trailing names": {"}", "who,amt,card,\no'neil,1,4111\nbob,2,4111\no'neil,3,4111\n", []string{"3: " + bob}},
		"no header":      {"}\nheader: false", "o'neil,1,4111,\nbob,2,4111,\no'neil,3,4111,\n", []string{"2: " + bob}},
		"by number":      {", from: 3}", "who,amt,\no'neil,1,4111\nbob,2,4111\n", []string{"3: " + bob}},
		"another name":   {", also: [PAN]}", "who,amt,pan\no'neil,1,4111\nbob,2,4111\n", []string{"3: " + bob}},
		"ignored rows": {"}\nignore: [{1: Card *, 2: ''}, {card: Total*}, {1-3: END}, {1: '', 2: ''}]",
			"who,amt,card\nCard 4111\nbob,2,4111\nall,2,Total 4111\n,,,,4111\nEND 4111\n", []string{"3: " + bob}},
	} {
		t.Run(name, func(t *testing.T) {
			s := source(t, fields+c.keys)
			marks := []forget.Mark{forget.NewMark("salt", "customer", "o'neil")}
			for _, forgotten := range []*forget.Set{forget.NewSet("salt", marks), forget.NewSet("salt", marks, "o'neil")} {
				var out bytes.Buffer
				if _, err := screen.Sift(s, strings.NewReader(c.data), &out, screen.Screen{Redact: s.Redact, Key: key, Forgotten: forgotten}); err != nil {
					t.Fatal(err)
				}
				if strings.Contains(out.String(), "4111") || strings.Contains(out.String(), "neil") {
					t.Errorf("%q is stored", &out)
				}
				wantRecords(t, scanned(t, s, input(out.String())).Records, c.want...)
				again, err := screen.Sift(s, &out, io.Discard, screen.Screen{Redact: s.Redact, Hashed: s.Redact, Key: key, Stored: true})
				if err != nil || again.Changed || again.Exposed != nil {
					t.Errorf("a second screening gave %+v, %v", again, err)
				}
			}
			forbidding := source(t, strings.Replace(fields, "redact: [card]", "forbid: [cvv]", 1)+strings.ReplaceAll(c.keys, "header: false", ""))
			_, err := screen.Sift(forbidding, strings.NewReader(joined(t, forbidding, "who", "amt", "card", "CVV")), io.Discard, screen.Screen{Forbid: forbidding.Forbid})
			if err == nil || !strings.Contains(err.Error(), "forbids") {
				t.Errorf("a forbidden column gave %v", err)
			}
		})
	}
}

func TestPlaceholderIsNoRecordInAnyDialect(t *testing.T) {
	for _, contract := range []string{"fields: {a: text}\nquote: none", "fields: {a: text, b: text}\ndelimiter: '#'"} {
		got := scanned(t, source(t, "format: csv\nheader: false\n"+contract), input(string(record.Placeholder)+"0f"))
		wantRecords(t, got.Records, "1! keyed hash")
	}
}

// joined writes one row in a source's dialect.
func joined(t failer, s *contracts.Source, texts ...string) string {
	f, err := typing.Open(s, strings.NewReader(""))
	if err != nil {
		t.Fatalf("%v", err)
	}
	defer f.Close()
	return typing.RowsOf(f, s).Join(texts)
}

func TestAKeyInJSONInsideATextIsNeverStored(t *testing.T) {
	for format, file := range map[string]string{
		"jsonl": `{"id":1,"extra":"[{\"Card\":\"4111\"}]"}`,
		"csv":   "id,extra\n1,\"[{\"\"Card\"\":\"\"4111\"\"}]\"\n",
	} {
		s := source(t, "format: "+format+"\nfields: {id: integer, extra: text}")
		card, key := []string{"card"}, []byte("key")
		for refusal, sieve := range map[string]screen.Screen{
			"forbids":        {Forbid: card},
			"redacted alone": {Redact: card, Key: key},
		} {
			_, err := screen.Sift(s, strings.NewReader(file), io.Discard, sieve)
			if err == nil || !strings.Contains(err.Error(), refusal) {
				t.Errorf("%s: got %v, want a refusal with %q", format, err, refusal)
			}
		}
		for _, sieve := range []screen.Screen{
			{Forbid: card, Stored: true}, {Redact: card, Key: key, Stored: true}, {Redact: []string{"card", "extra"}, Key: key},
		} {
			var out strings.Builder
			sifted, err := screen.Sift(s, strings.NewReader(file), &out, sieve)
			if err != nil || !sifted.Changed || strings.Contains(out.String(), "4111") {
				t.Errorf("%s: %+v gave %q and %v", format, sieve, &out, err)
			}
		}
	}
}
