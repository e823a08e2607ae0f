package reconcile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/kit/words"
	"github.com/tieout/tieout/internal/record"
	"github.com/tieout/tieout/internal/record/scan"
	"github.com/tieout/tieout/internal/table"
)

// checkRenames finds an optional field that went missing in silence because its column has another name.
func (ch *checker) checkRenames(batches []table.Typed) {
	totals, files := make([]record.Totals, len(batches)), map[int]string{}
	for i, b := range batches {
		totals[i], files[b.Batch] = b.Totals, b.File
	}
	for _, r := range scan.Renames(ch.Source, totals) {
		f := Finding{Check: Renamed, Message: fmt.Sprintf("batch %d (%s) lacks %s, and has %s instead, which no field reads",
			r.Batch, files[r.Batch], r.Field, strings.Join(r.Names, ", "))}
		for _, name := range r.Names[:min(len(r.Names), mostAlike)] {
			f.Mend = append(f.Mend, fmt.Sprintf("if %s was renamed so, add `also: [%q]` to it in %s", r.Field, name, ch.Source.Path))
		}
		f.Mend = append(f.Mend, "if what is new is something else, declare it there as an optional field", Exclude(r.Batch))
		ch.find(f)
	}
}

// checkNameless finds values in a column with no name. No report of new fields could show them, and they may be an amount's sign.
func (ch *checker) checkNameless(batches []table.Typed) {
	places := map[int][]Record{}
	for _, b := range batches {
		for number, line := range b.Nameless {
			places[number] = append(places[number], Record{Batch: b.Batch, File: b.File, Line: line})
		}
	}
	for _, number := range slices.Sorted(maps.Keys(places)) {
		records := places[number]
		ch.find(Finding{Check: Nameless,
			Message: fmt.Sprintf("column %d has no name and no field reads it, but it holds values in %s", number, words.Count(len(records), "batch")),
			Records: records[:min(len(records), mostAlike)],
			Mend: []string{
				fmt.Sprintf("read it in %s with a field such as `column_%d: {type: text, from: %[2]d, optional: true}`", ch.Source.Path, number),
				fmt.Sprintf("if it marks debits or credits, give the amount `sign_from: %d` and `signs`", number),
				"if a value that holds the delimiter has run into it, put that value in quotes",
			},
		})
	}
}
