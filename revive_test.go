package tieout_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tieout/tieout"
)

// Fault 97: whenever a subject is erased, everyone else has the rows that they have in a warehouse with no erasure.
func TestAnErasureRevivesNothing(t *testing.T) {
	for seed, policy := range []string{"first", "last", "{latest: [seen, _row]}"} {
		t.Run(policy, func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 97))
			files := map[string]string{
				"sources/accounts.yaml": "format: csv\nfiles: data/*\noverlap: each\n" +
					"fields: {id: text, seen: {type: timestamptz, optional: true}, who: {type: text, subject: customer}, amount: \"decimal(9,2)\"}\n",
				"models/validated/accounts.sql": "/*---\ngrain: [id]\non_conflict: " + policy + "\nfilters: {void: amount = 0}\n---*/\n" +
					"select _row, lower(id) as id, seen, who, amount from raw.accounts",
			}
			erasing, twin, erased := t.TempDir(), t.TempDir(), []string{"''"}
			for day, subject := range []string{"", "ann", "", "bob", "", ""} {
				text := "id,seen,who,amount\n"
				for range 20 {
					seen := fmt.Sprintf("2026-01-%02dT00:00:00+02:00", 1+random.IntN(5))
					text += fmt.Sprintf("%c%d,%s,%s,%d\n", "kK"[random.IntN(2)], random.IntN(25), []string{seen, seen, seen, ""}[random.IntN(4)],
						[]string{"ann", "bob", "cy", "dee"}[random.IntN(4)], random.IntN(4))
				}
				files[fmt.Sprint("data/", day)] = text
				w := open(t, erasing, files)
				build(t, w)
				if subject != "" {
					_, err := w.Erase(t.Context(), tieout.Erasure{Subject: "customer", Value: subject, Reason: "a request"})
					must(t, err)
					erased = append(erased, "'"+subject+"'")
				}
				untouched := open(t, twin, files)
				build(t, untouched)

				var got, want lines
				const rows = "select * from validated.accounts where who not in (%s) order by _row"
				must(t, w.Query(t.Context(), tieout.Query{Restricted: true, SQL: fmt.Sprintf(rows, "''")}, &got))
				must(t, untouched.Query(t.Context(), tieout.Query{Restricted: true, SQL: fmt.Sprintf(rows, strings.Join(erased, ", "))}, &want))
				if diff := cmp.Diff(want, got); diff != "" || len(want) == 0 {
					t.Fatalf("after file %d, of %d rows:\n%s", day, len(want), diff)
				}
			}
		})
	}
}
