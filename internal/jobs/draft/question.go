package draft

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/kit/words"
)

// Question is something that the files do not tell. Its project does not build until a choice stands in its place.
type Question struct {
	problem.Position
	// Placeholder is the text in the contract that the answer replaces.
	Placeholder string   `json:"placeholder"`
	Ask         string   `json:"ask"`
	Choices     []Choice `json:"choices"`
}

// Choice is one answer.
type Choice struct {
	// Write is the key and value to put in the contract. If it is empty, the placeholder is only removed.
	Write string `json:"write"`
	Gives string `json:"gives"`
}

// Lines returns the choices as a table.
func (q Question) Lines() []string {
	const widest = 48
	texts, width := make([]string, len(q.Choices)), 0
	for i, c := range q.Choices {
		texts[i] = cmp.Or(c.Write, "(nothing)")
		width = min(max(width, utf8.RuneCountInString(texts[i])), widest)
	}
	for i, c := range q.Choices {
		texts[i] = words.Visible(fmt.Sprintf("%-*s  # %s", width, texts[i], c.Gives))
	}
	return texts
}

// setting is a key of a contract with its value. While it has several choices it is a question,
// and the rest of the draft is worked out under the first.
type setting struct {
	Question
	// measured is true when what a choice gives is to be found by a rehearsal.
	measured bool
	// trying is the choice that a rehearsal is made under.
	trying int
}

func fixed(text string) *setting { return ask("", Choice{Write: text}) }

func ask(question string, choices ...Choice) *setting {
	return &setting{Question: Question{Ask: question, Choices: choices}}
}

// measure asks a question whose choices differ in their counts or sums.
func measure(question string, choices ...Choice) *setting {
	s := ask(question, choices...)
	s.measured = true
	return s
}

func (s *setting) isOpen() bool { return s != nil && len(s.Choices) > 1 }

func (s *setting) settle(answer int) { s.Choices, s.trying = s.Choices[answer:answer+1], 0 }

// String returns what stands in the contract.
func (s *setting) String() string {
	if s.Placeholder != "" {
		return s.Placeholder
	}
	return s.Choices[s.trying].Write
}

// comment puts a question into words, for the lines above its placeholder.
func (s *setting) comment(indent string) string {
	lines := []string{s.Ask, "Replace " + s.Placeholder + " with one of these:"}
	for _, line := range s.Lines() {
		lines = append(lines, "  "+line)
	}
	return indent + "# " + strings.Join(lines, "\n"+indent+"# ") + "\n"
}

// pose gives the open questions their placeholders. After that the contract can no longer be rehearsed.
func pose(open []*setting) {
	for i, s := range open {
		s.Placeholder = contracts.Placeholder(i + 1)
	}
}

// locate finds each question's first line in its contract.
func locate(open []*setting, path string, text []byte) (questions []Question) {
	places := contracts.OpenQuestions(path, text)
	for _, s := range open {
		s.Position = places[s.Placeholder][0]
		questions = append(questions, s.Question)
	}
	return questions
}
