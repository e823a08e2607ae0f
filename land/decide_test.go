package land

import (
	"slices"
	"testing"

	"github.com/tieout/tieout/contracts"
)

func TestWhatADeliveryIs(t *testing.T) {
	var (
		isNew     = Reading{Kind: New}
		grown     = Reading{Kind: Grown, Replaces: true}
		corrects  = Reading{Kind: Correction, Replaces: true}
		isCopy    = Reading{Kind: Copy}
		backup    = Reading{Kind: Backup}
		doubt     = func(d Doubt) Reading { return Reading{Kind: InDoubt, Doubt: d} }
		otherText = Earlier{Exists: true}
		twin      = Twin{Exists: true}
	)
	for name, c := range map[string]struct {
		facts Facts
		want  Reading
	}{
		"a file that is like no other": {Facts{}, isNew},
		"a file as it was":             {Facts{Earlier: Earlier{Exists: true, SameText: true}, Twin: twin}, Reading{Kind: Same}},
		"a file that was archived":     {Facts{Moved: true, Earlier: otherText, Twin: twin}, Reading{Kind: Moved}},

		"it has grown":                        {Facts{Earlier: Earlier{Exists: true, Grown: true}}, grown},
		"it has grown, under add":             {Facts{Redelivery: contracts.Add, Earlier: Earlier{Exists: true, Grown: true}}, grown},
		"it has grown from an excluded batch": {Facts{Earlier: Earlier{Exists: true, Grown: true, Excluded: true}}, doubt(RevivesRecords)},
		"it has grown, and so has its copy":   {Facts{Earlier: Earlier{Exists: true, Grown: true, Displaced: true}}, isNew},

		"other content":                     {Facts{Earlier: otherText}, doubt(Redelivered)},
		"other content, under add":          {Facts{Redelivery: contracts.Add, Earlier: otherText}, isNew},
		"other content, under replace":      {Facts{Redelivery: contracts.Replace, Earlier: otherText}, corrects},
		"other content, ruled to count":     {Facts{Included: true, Earlier: otherText}, isNew},
		"other content for an excluded one": {Facts{Earlier: Earlier{Exists: true, Excluded: true}}, corrects},
		"other content for an empty one":    {Facts{Earlier: Earlier{Exists: true, Empty: true}}, corrects},
		"other content for a copy":          {Facts{Earlier: Earlier{Exists: true, Copy: true}}, corrects},
		"other content after a renaming":    {Facts{Redelivery: contracts.Replace, Earlier: Earlier{Exists: true, Renamed: true}}, doubt(Unrelated)},
		"just its start":                    {Facts{Redelivery: contracts.Replace, Earlier: Earlier{Exists: true, Shrunk: true}}, doubt(Cut)},
		"just its start, ruled to count":    {Facts{Included: true, Earlier: Earlier{Exists: true, Shrunk: true}}, corrects},
		"a log that starts again":           {Facts{Redelivery: contracts.Add, Earlier: Earlier{Exists: true, Shrunk: true, Emptied: true}}, isNew},
		"other content after a doubt":       {Facts{Redelivery: contracts.Add, Earlier: Earlier{Exists: true, InDoubt: true}}, doubt(Waits)},

		"known text":                                {Facts{Twin: twin}, isCopy},
		"known text, of another date":               {Facts{Twin: Twin{Exists: true, OtherDate: true}}, isCopy},
		"known text, of another date, under each":   {Facts{Overlap: contracts.Each, Twin: Twin{Exists: true, OtherDate: true}}, isNew},
		"known text, of the same date, under each":  {Facts{Overlap: contracts.Each, Twin: twin}, doubt(Identical)},
		"known text, ruled to count":                {Facts{Included: true, Twin: twin}, isNew},
		"known text in the place of other content":  {Facts{Redelivery: contracts.Replace, Earlier: otherText, Twin: twin}, Reading{Kind: Copy, Replaces: true}},
		"excluded text":                             {Facts{Overlap: contracts.Each, Twin: Twin{Exists: true, Excluded: true}}, isCopy},
		"replaced text, as jan_old beside jan":      {Facts{Twin: Twin{Exists: true, Replaced: true, Namesake: true}}, backup},
		"replaced text, under some other name":      {Facts{Twin: Twin{Exists: true, Replaced: true}}, doubt(Returned)},
		"replaced text, back at a path that landed": {Facts{Redelivery: contracts.Replace, Earlier: otherText, Twin: Twin{Exists: true, Replaced: true}}, corrects},

		"a snapshot at a path used before":           {Facts{Snapshot: true, Earlier: otherText, Twin: twin}, corrects},
		"an old snapshot with a new date":            {Facts{Snapshot: true, Twin: Twin{Exists: true, OtherDate: true, Replaced: true}}, isNew},
		"an old snapshot beside its first coming":    {Facts{Snapshot: true, Twin: Twin{Exists: true, Present: true}}, isNew},
		"an old snapshot that may be renamed":        {Facts{Snapshot: true, Twin: twin}, doubt(Returned)},
		"a dated snapshot under a name with no date": {Facts{Snapshot: true, Twin: Twin{Exists: true, Present: true, LostDate: true}}, doubt(Returned)},
		"the same, where arrival decides":            {Facts{Snapshot: true, ByArrival: true, Twin: twin}, isNew},
		"a backup of the newest snapshot":            {Facts{Snapshot: true, Twin: Twin{Exists: true, Newest: true, Namesake: true}}, backup},
	} {
		if got := decide(c.facts); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestNamesInNaturalOrder(t *testing.T) {
	want := []string{"a.csv", "day_09.csv", "day_9.csv", "day_10.csv", "day_10b.csv", "day_99999999999999999999.csv", "day_a.csv"}
	got := slices.Clone(want)
	slices.Reverse(got)
	slices.SortFunc(got, compareNaturally)
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestNamesThatDifferInOneNumber(t *testing.T) {
	for _, c := range []struct {
		a, b  string
		order int
	}{
		{"day_9.csv", "day_10.csv", -1}, {"old/day_10.csv.gz", "day_9.csv", 1}, {"run_2/all.csv", "run_11/all.csv", -1},
		{"31-01-2026.csv", "01-02-2026.csv", 0}, {"export.csv", "export (1).csv", 0}, {"Jan.csv", "Feb.csv", 0}, {"a1.csv", "a1.csv", 0},
	} {
		if order, numbered := CompareNumbered(c.a, c.b); order != c.order || numbered != (c.order != 0) {
			t.Errorf("%s and %s: got %d and %t", c.a, c.b, order, numbered)
		}
	}
}

func TestNamesakes(t *testing.T) {
	for file, want := range map[string]bool{
		"jan_old.csv": true, "old/Copy of jan.csv": true, "jan (1).csv.gz": true, "jan.csv.2026-02-01": true,
		"jan.csv": false, "january.csv": false, "jan2.csv": false, "feb.csv": false,
	} {
		if got := isNamesake(file, "data/jan.csv"); got != want {
			t.Errorf("%s: got %t", file, got)
		}
	}
}
