package words

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// Numbered returns a phrase such as "release 3" or "batches 1-4, 7".
func Numbered(noun string, numbers []int) string {
	numbers = slices.Compact(slices.Sorted(slices.Values(numbers)))
	var runs []string
	for first := 0; first < len(numbers); {
		last := first
		for last+1 < len(numbers) && numbers[last+1] == numbers[last]+1 {
			last++
		}
		run := fmt.Sprint(numbers[first])
		if last > first {
			run += fmt.Sprint("-", numbers[last])
		}
		runs, first = append(runs, run), last+1
	}
	return english.PluralWord(len(numbers), noun, "") + " " + strings.Join(runs, ", ")
}
