package scan_test

import (
	"bytes"
	"io"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/jobs/privacy/screen"
	"github.com/tieout/tieout/internal/record/forget"
	"github.com/tieout/tieout/internal/record/scan"
)

func TestSiftLeavesOthersWhereTheyWere(t *testing.T) {
	const fields = "fields: {who: {type: text, subject: customer}, amount: \"decimal(9,2)\"}\n"
	key := []byte("key")
	hash := func(value string) string { return screen.Redacted(key, value) }
	for _, c := range []struct {
		name, contract, in, want string
		erased                   int64
	}{
		{"lines", "format: jsonl\n",
			`{"who":"\u0061nn"}` + "\r\n" + `{"who":"anna"}` + "\n" + `{"WHO":" ann "}`, "\r\n" + `{"who":"anna"}` + "\n", 2},
		{"malformed lines, by whole token", "format: jsonl\n",
			"{\"who\":\"\\u0061nn\",\nann.\njo.ann\nann-2 anna\n", "\n\njo.ann\nann-2 anna\n", 2},
		{"a subject that cannot be read", "format: jsonl\n",
			`{"who":"bob","who":"ann"}` + "\n" + `{"whom":"ann"}` + "\n" + `{"who":"bob","for":"ann"}`, "\n\n" + `{"who":"bob","for":"ann"}`, 2},
		{"array", "format: json\n", "[{\"who\":\n\"ann\"},{\"who\":\"bob\"},{\"who\":\"ann\"}]", "[\n,{\"who\":\"bob\"},]", 2},
		{"array on one line", "format: json\n", `[{"who":"ann"},{"who":"bob"}]`, `[,{"who":"bob"}]`, 1},
		{"csv", "format: csv\n",
			"Statement for ann\nwho,amount,note\n\"ann\",1,\"a\nb\"\nbob,2,\nann,3\n", "\nwho,amount,note\n\n\nbob,2,\n\n", 2},
		{"latin1", "format: csv\nencoding: latin1\n", "who,amount\nann,1\nZo\xeb,2\n", "\ufeffwho,amount\n\nZoë,2\n", 1},
		{"redacted json", "format: jsonl\nredact: [card]\n",
			`{"who":"bob","Card":42,"old":[{"card":["42",null]}]}` + "\n{\"card\":42\n",
			`{"who":"bob","Card":"` + hash("42") + `","old":[{"card":["` + hash("42") + `",null]}]}` + "\n" + `"unparsed"#` + hash(`{"card":42`) + "\n", 0},
		// Fault 99.
		{"redacted under other spellings", "format: csv\nredact: [card_number]\n", "who,Card Number,CARD-NUMBER,cardNumber,amount\nbob,1,2,3,4\n",
			"who,Card Number,CARD-NUMBER,cardNumber,amount\nbob," + hash("1") + "," + hash("2") + "," + hash("3") + ",4\n", 0},
		{"redacted csv", "format: csv\nredact: [card]\n", "Card 42\nwho,card,amount\nbob,\"4\n2\",1\ncy,,2\n42\n",
			"\nwho,card,amount\nbob,\"" + hash("4\n2") + "\",1\n\ncy,,2\n\"unparsed\"#" + hash("42") + "\n", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			source, problems := contracts.ParseSource("s.yaml", []byte(c.contract+fields))
			if err := problems.Err(); err != nil {
				t.Fatal(err)
			}
			marks := []forget.Mark{forget.NewMark("salt", "customer", "ann")}
			for _, forgotten := range []*forget.Set{forget.NewSet("salt", marks), forget.NewSet("salt", marks, "ann")} {
				var out, taken bytes.Buffer
				sifted, err := screen.Sift(source, strings.NewReader(c.in), &out, screen.Screen{Redact: source.Redact, Key: key, Forgotten: forgotten, Taken: &taken})
				if diff := cmp.Diff(c.want, out.String()); err != nil || diff != "" || sifted.Erased.Records != c.erased {
					t.Fatalf("erased %d, want %d; error %v\n%s", sifted.Erased.Records, c.erased, err, diff)
				}
				before, after := placesOf(t, source, c.in), placesOf(t, source, out.String())
				if int64(len(after)) != int64(len(before))-c.erased {
					t.Errorf("%d of %d records are left", len(after), len(before))
				}
				maps.Copy(after, placesOf(t, source, taken.String()))
				if len(after) != len(before) {
					t.Errorf("%d of %d records are kept or taken", len(after), len(before))
				}
				for position, line := range after {
					if before[position] != line {
						t.Errorf("position %d is on line %d, and was on line %d", position, line, before[position])
					}
				}
			}
		})
	}
}

// Fault 100: what has landed is screened once, and a second time changes nothing.
func TestStoredBytesAreScreenedOnce(t *testing.T) {
	const contract = "fields: {who: text}\nforbid: [card_number]\nredact: [who]\nformat: "
	key := []byte("key")
	bob := screen.Redacted(key, "bob")
	for _, c := range []struct{ format, in, want string }{
		{"jsonl", `{"who":"bob","Card Number":41,"old":[{"cardNumber":["4\"1",{"a":1},null]}]}` + "\n",
			`{"who":"` + bob + `","Card Number":"","old":[{"cardNumber":["","",null]}]}` + "\n"},
		{"jsonl", "{card-number 41\n", `"unparsed"#` + screen.Redacted(key, "{card-number 41") + "\n"},
		{"csv", "Card number 41\nwho,Card Number\nbob,\"4\n1\"\n" + bob + ",41\n", "\nwho,Card Number\n" + bob + ",\"\"\n\n" + bob + ",\n"},
	} {
		source, problems := contracts.ParseSource("s.yaml", []byte(contract+c.format))
		if err := problems.Err(); err != nil {
			t.Fatal(err)
		}
		sieve := screen.Screen{Forbid: source.Forbid, Redact: source.Redact, Key: key}
		if _, err := screen.Sift(source, strings.NewReader(c.in), io.Discard, sieve); err == nil {
			t.Errorf("%q is not refused as a delivery", c.in)
		}
		sieve.Stored, sieve.Hashed = true, source.Redact
		for in, exposed := range map[string][]string{c.in: {"card_number", "who"}, c.want: nil} {
			var out bytes.Buffer
			sifted, err := screen.Sift(source, strings.NewReader(in), &out, sieve)
			if diff := cmp.Diff(c.want, out.String()) + cmp.Diff(exposed, sifted.Exposed); err != nil || diff != "" {
				t.Errorf("%q: error %v\n%s", in, err, diff)
			}
		}
	}
}

func placesOf(t *testing.T, source *contracts.Source, text string) map[int64]int64 {
	lines := map[int64]int64{}
	for record, err := range scan.Records(source, strings.NewReader(text)) {
		if err != nil {
			t.Fatal(err)
		}
		lines[record.Position] = record.Line
	}
	return lines
}
