package scan_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// sharedFiles returns the texts of public test data, which is kept beside the repository.
func sharedFiles(t *testing.T, pattern string) map[string]string {
	paths, _ := filepath.Glob("../../../../shared/data/" + pattern)
	if len(paths) == 0 {
		t.Skip("../shared/data/" + pattern + " is not beside the repository")
	}
	files := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[filepath.Base(path)] = string(text)
	}
	return files
}

func TestJSONTestSuite(t *testing.T) {
	s := source(t, jsonIDs)
	for name, value := range sharedFiles(t, "json_test_suite/*.json") {
		out := scanned(t, s, input(`{"id":1,"x":`+value+"}"))
		if typed := out.Totals[0].Typed == 1; typed != strings.HasPrefix(name, "y_") {
			t.Errorf("%s: %q", name, out.Records)
		}
	}
}

func TestCSVSpectrum(t *testing.T) {
	answers := sharedFiles(t, "csv_spectrum/*.json")
	for name, data := range sharedFiles(t, "csv_spectrum/*.csv") {
		var rows []map[string]string
		if err := json.Unmarshal([]byte(answers[strings.TrimSuffix(name, "csv")+"json"]), &rows); err != nil {
			t.Fatal(err)
		}
		columns, contract := slices.Sorted(maps.Keys(rows[0])), "format: csv\nfields:\n"
		for _, c := range columns {
			contract += fmt.Sprintf("  %s: {type: text, optional: true}\n", c)
		}
		var want [][]string
		for _, row := range rows {
			var cells []string
			for _, c := range columns {
				cells = append(cells, row[c])
			}
			want = append(want, cells)
		}
		if diff := cmp.Diff(shownRows(want), withoutPositions(scanned(t, source(t, contract), input(data)).Records)); diff != "" {
			t.Error(name, diff)
		}
	}
}

func shownRows(rows [][]string) (shown []string) {
	for _, cells := range rows {
		for i, c := range cells {
			if c == "" {
				cells[i] = "NULL"
			}
		}
		shown = append(shown, ": "+strings.Join(cells, "|"))
	}
	return shown
}

func withoutPositions(records []string) (rest []string) {
	for _, r := range records {
		rest = append(rest, strings.TrimLeft(r, "0123456789"))
	}
	return rest
}
