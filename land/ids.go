package land

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tieout/tieout/internal/kit/problem"
)

const shortestDigest = 8

// Find returns the batches that an id names: a number, a range such as 3-9, or the start of
// a SHA-256. That names several when sources share a file, or when the same bytes came again.
func (l *Ledger) Find(id string) ([]Batch, error) {
	from, to, isRange := strings.Cut(id, "-")
	if !isRange && len(id) >= shortestDigest {
		return l.findDigest(id)
	}
	if !isRange {
		to = from
	}
	first, errFirst := strconv.Atoi(from)
	last, errLast := strconv.Atoi(to)
	switch {
	case errFirst != nil || errLast != nil || first > last:
		return nil, problem.New(fmt.Sprintf("%q names no batch; give its number, a range such as 3-9, or %d or more digits of its SHA-256", id, shortestDigest))
	case first < 1:
		return nil, noBatch(from)
	case last > len(l.Batches):
		return nil, noBatch(to)
	}
	return slices.Clone(l.Batches[first-1 : last]), nil
}

func noBatch(id string) error {
	return problem.New(fmt.Sprintf("there is no batch %s; `tieout batch list` shows them", id))
}

func (l *Ledger) findDigest(start string) (found []Batch, _ error) {
	for _, b := range l.Batches {
		if strings.HasPrefix(b.SHA256, strings.ToLower(start)) {
			found = append(found, b)
		}
	}
	if len(found) == 0 {
		return nil, noBatch(start)
	}
	if slices.ContainsFunc(found, func(b Batch) bool { return b.SHA256 != found[0].SHA256 }) {
		return nil, problem.New(fmt.Sprintf("several batches start with %s; give more digits, or the number", start))
	}
	return found, nil
}

// Ranges writes batches' numbers as ids, such as "1-3 7".
func Ranges(numbers []int) string {
	runs := make(Positions, len(numbers))
	for i, n := range numbers {
		runs[i] = [2]int64{int64(n), int64(n)}
	}
	var ids []string
	for _, run := range Merge(runs) {
		if run[0] == run[1] {
			ids = append(ids, fmt.Sprint(run[0]))
		} else {
			ids = append(ids, fmt.Sprintf("%d-%d", run[0], run[1]))
		}
	}
	return strings.Join(ids, " ")
}
