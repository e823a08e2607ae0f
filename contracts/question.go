package contracts

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/kit/yamlfile"
)

// Placeholder returns what stands in a drafted contract, in place of a key, until a question is answered.
func Placeholder(question int) string { return fmt.Sprintf("<question %d>", question) }

var (
	placeholderKey = regexp.MustCompile(`(?:^|[{,])\s*(<question \d+>)`)
	quotedOrRemark = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|(?:^|\s)#.*`)
)

// OpenQuestions returns where each placeholder stands in a contract.
func OpenQuestions(path string, text []byte) map[string][]problem.Position {
	places := map[string][]problem.Position{}
	for i, line := range strings.Split(yamlfile.Normalize(text), "\n") {
		if !strings.Contains(line, "<question ") {
			continue
		}
		for _, found := range placeholderKey.FindAllStringSubmatch(quotedOrRemark.ReplaceAllString(line, ""), -1) {
			places[found[1]] = append(places[found[1]], problem.Position{File: path, Line: i + 1})
		}
	}
	return places
}

func unanswered(path string, text []byte) (problems problem.List) {
	for placeholder, places := range OpenQuestions(path, text) {
		for _, at := range places {
			problems.Add(at, placeholder+" is not answered; replace it with one of the choices in the comment above it")
		}
	}
	return problems
}
