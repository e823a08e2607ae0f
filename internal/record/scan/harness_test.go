package scan_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/format"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/record"
	"github.com/tieout/tieout/internal/record/column"
	"github.com/tieout/tieout/internal/record/scan"
)

// failer is what *testing.T and *rapid.T have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func source(t failer, text string) *contracts.Source {
	t.Helper()
	s, problems := contracts.ParseSource("sources/test.yaml", []byte(text))
	if problems != nil {
		t.Fatalf("%v", problems)
	}
	return s
}

func input(data string) scan.Input {
	return scan.Input{Batch: 1, File: "f", Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(data)), nil }}
}

// outcome has a line for each record in order: "POSITION: value|value", or "POSITION! reason".
type outcome struct {
	Records []string
	Totals  []record.Totals
}

func drain(feed column.Feed, cursors int, visit func(chunk *column.Chunk, row int)) error {
	var (
		mu   sync.Mutex
		wg   sync.WaitGroup
		errs = make([]error, cursors)
	)
	for i := range cursors {
		wg.Go(func() {
			for cursor := feed.Cursor(); ; {
				chunk, err := cursor.Next()
				if err != nil {
					if !errors.Is(err, io.EOF) {
						errs[i] = err
					}
					return
				}
				mu.Lock()
				for row := range chunk.Rows {
					visit(chunk, row)
				}
				mu.Unlock()
			}
		})
	}
	wg.Wait()
	return errors.Join(errs...)
}

func scanWith(s *contracts.Source, blockSize, cursors int, inputs ...scan.Input) (outcome, error) {
	sc := scan.New(s, inputs, false)
	sc.SetBlockBytes(blockSize)
	records := map[int64]string{}
	err := drain(sc, cursors, func(chunk *column.Chunk, row int) {
		id := chunk.Vectors[len(s.Fields)].Ints[row]
		records[id] += fmt.Sprint(id, ": ", showAll(contracts.Defs(s.Fields), chunk.Vectors, row))
	})
	if err := errors.Join(err, sc.Close()); err != nil {
		return outcome{}, err
	}
	err = drain(sc.Rejects(), cursors, func(chunk *column.Chunk, row int) {
		id := chunk.Vectors[0].Ints[row]
		records[id] += fmt.Sprint(id, "! ", show(sc.Rejects().Columns()[2].Type, &chunk.Vectors[2], row))
	})
	out := outcome{Totals: sc.Totals()}
	for _, id := range slices.Sorted(maps.Keys(records)) {
		out.Records = append(out.Records, records[id])
	}
	return out, err
}

// scanned also holds the count of Survey, and a scan in tiny blocks, against the result.
func scanned(t failer, s *contracts.Source, in scan.Input) outcome {
	t.Helper()
	out, err := scanWith(s, format.BlockBytes, 1, in)
	if err != nil {
		t.Fatalf("%v", err)
	}
	small, err := scanWith(s, 3, 2, in)
	if diff := cmp.Diff(out, small); diff != "" || err != nil {
		t.Fatalf("in small blocks: %v %s", err, diff)
	}
	r, _ := in.Open()
	totals := out.Totals[0]
	if n, err := scan.Count(s, r); err != nil || n != totals.Records+totals.Ignored+totals.Unclaimed || totals.Records != int64(len(out.Records)) {
		t.Fatalf("surveyed %d (%v), scanned %d, totals %+v", n, err, len(out.Records), totals)
	}
	return out
}

// wantRecords compares rows exactly. Of a reject's reason, a part is enough.
func wantRecords(t *testing.T, got []string, want ...string) {
	t.Helper()
	got = slices.Clone(got)
	for i := range min(len(got), len(want)) {
		if position, part, ok := strings.Cut(want[i], "! "); ok && strings.HasPrefix(got[i], position+"! ") && strings.Contains(got[i], part) {
			got[i] = want[i]
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func wantRefusal(t *testing.T, s *contracts.Source, data, want string) {
	t.Helper()
	_, surveyed := scan.Count(s, strings.NewReader(data))
	_, typed := scanWith(s, 5, 1, input(data))
	refusal, ok := errors.AsType[problem.Refusal](surveyed)
	if again, _ := errors.AsType[problem.Refusal](typed); !ok || !strings.Contains(string(refusal), want) || again != "f: "+refusal {
		t.Errorf("%.60q: survey gave %v and scan %v, want a refusal with %q", data, surveyed, typed, want)
	}
}

func showAll(columns []column.Def, vectors []column.Vector, row int) string {
	values := make([]string, len(columns))
	for i, c := range columns {
		values[i] = show(c.Type, &vectors[i], row)
	}
	return strings.Join(values, "|")
}

func show(t column.Type, v *column.Vector, row int) string {
	if _, null := slices.BinarySearch(v.Nulls, uint32(row)); null {
		return "NULL"
	}
	var start uint32
	if row > 0 && v.Ends != nil {
		start = v.Ends[row-1]
	}
	switch t.Kind {
	case column.Text, column.JSON:
		return string(v.Bytes[start:v.Ends[row]])
	case column.Double:
		return strconv.FormatFloat(v.Floats[row], 'g', -1, 64)
	case column.Date:
		return time.Unix(v.Ints[row]*86400, 0).UTC().Format(time.DateOnly)
	case column.Timestamp, column.Timestamptz:
		return time.UnixMicro(v.Ints[row]).UTC().Format(microLayout)
	case column.Struct:
		return "{" + showAll(t.Children, v.Children, row) + "}"
	case column.List:
		var items []string
		for i := start; i < v.Ends[row]; i++ {
			items = append(items, show(t.Children[0].Type, &v.Children[0], int(i)))
		}
		return fmt.Sprint(items)
	}
	if !t.IsWide() {
		return decimal.New(v.Ints[row], int32(-t.Scale)).StringFixed(int32(t.Scale))
	}
	n := new(big.Int).Lsh(big.NewInt(v.Wide[row].Hi), 64)
	return decimal.NewFromBigInt(n.Add(n, new(big.Int).SetUint64(v.Wide[row].Lo)), int32(-t.Scale)).StringFixed(int32(t.Scale))
}

const microLayout = "2006-01-02 15:04:05.999999"

func packed[W io.WriteCloser](t testing.TB, open func(io.Writer) W, data string) string {
	t.Helper()
	var b bytes.Buffer
	w := open(&b)
	_, err := io.WriteString(w, data)
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return b.String()
}
