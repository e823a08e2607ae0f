package unittest

import (
	"encoding/xml"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/kit/words"
)

// Explain returns the failures as indented lines that are safe for a terminal.
func (r Result) Explain() string {
	var text strings.Builder
	for _, f := range r.Failures {
		text.WriteString("  " + words.Visible(f.Message) + "\n")
		for _, line := range f.Details {
			text.WriteString("    " + words.Visible(line) + "\n")
		}
	}
	return text.String()
}

type junitTotals struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
}

type junitSuite struct {
	junitTotals
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Line    int           `xml:"line,attr"`
	Seconds float64       `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns results as JUnit XML, with a suite for each file.
func JUnit(results []Result) ([]byte, error) {
	report := struct {
		XMLName xml.Name `xml:"testsuites"`
		junitTotals
		Suites []junitSuite `xml:"testsuite"`
	}{junitTotals: junitTotals{Name: "tieout", Tests: len(results)}}
	for i, r := range results {
		if i == 0 || r.File != results[i-1].File {
			report.Suites = append(report.Suites, junitSuite{junitTotals: junitTotals{Name: r.File}})
		}
		suite, c := &report.Suites[len(report.Suites)-1], junitCase{r.Name, r.Model, r.File, r.Line, r.Seconds, nil}
		if !r.OK {
			c.Failure = &junitFailure{r.Failures[0].Message, r.Explain()}
			suite.Failures++
			report.Failures++
		}
		suite.Tests, suite.Cases = suite.Tests+1, append(suite.Cases, c)
	}
	text, err := xml.MarshalIndent(report, "", "  ")
	return slices.Concat([]byte(xml.Header), text, []byte("\n")), err
}
