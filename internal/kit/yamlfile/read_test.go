package yamlfile_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/kit/yamlfile"
)

type entry struct{ Name, Value string }

type settings struct {
	Name, Mode, SQL string
	SQLAt           problem.Position
	Keep            int
	Fast            bool
	Tags            []string
	Env             []entry
}

func read(text string) (s settings, problems problem.List) {
	key := yamlfile.Optional
	problems = yamlfile.Read("f.yaml", 11, []byte(text), yamlfile.Object(
		yamlfile.Required("name", "what it is called", yamlfile.Text(&s.Name)),
		key("mode", "", yamlfile.Enum(&s.Mode, "add", "replace")),
		key("sql", "", yamlfile.SQL(&s.SQL, &s.SQLAt)),
		key("keep", "", yamlfile.Int(&s.Keep, 1)),
		key("fast", "", yamlfile.Bool(&s.Fast)),
		key("tags", "", yamlfile.List(&s.Tags, yamlfile.Text)),
		key("env", "", yamlfile.Map(&s.Env, func(e *entry, name string) yamlfile.Shape {
			e.Name = name
			return yamlfile.Text(&e.Value)
		})),
	))
	return s, problems
}

func TestValuesKeepTheirTextAndOrder(t *testing.T) {
	got, problems := read("\uFEFFname: 007\r\ntags: [1.10, no, null, ~, 0x10, '']\r\nenv: {z: 1, a: 2}\r\nkeep: 010\r\nfast: true\r\nsql: |\r\n\r\n  a: 1 # b\r\n  c\r\n")
	want := settings{
		Name: "007", Tags: []string{"1.10", "no", "null", "~", "0x10", ""}, Env: []entry{{"z", "1"}, {"a", "2"}},
		Keep: 10, Fast: true, SQL: "a: 1 # b\nc", SQLAt: problem.Position{File: "f.yaml", Line: 18},
	}
	if diff := cmp.Diff(want, got); diff != "" || problems != nil {
		t.Error(diff, problems)
	}
}

func TestEveryMistakeAtOnce(t *testing.T) {
	_, problems := read("nmae: x\nmode: replce\nkeep: 0\nfast: yes\ntags: {a: b}\nenv:\nkeep: 2\n")
	want := `f.yaml:11: unknown key "nmae"; did you mean "name"?
f.yaml:12: mode: unknown value "replce"; did you mean "replace"?
f.yaml:13: keep: write a whole number, 1 or more, not "0"
f.yaml:14: fast: write true or false, not "yes"
f.yaml:15: tags: write a list, not a map of ` + "`name: value`" + `
f.yaml:16: env: has no value; write a map of ` + "`name: value`" + `
f.yaml:17: "keep" is already on line 13; keep one of them`
	if diff := cmp.Diff(want, problems.Err().Error()); diff != "" {
		t.Error(diff)
	}
}

func TestTraps(t *testing.T) {
	for text, want := range map[string]string{
		"env: {type: decimal(9, 2), b: c}":  `put it in quotes: "decimal(9,2)"`,
		"tags: [coalesce(a, b, 0)]":         `put it in quotes: "coalesce(a,b,0)"`,
		"sql: note = 'a: b'":                "holds `: `",
		"sql: note = 'a #b'":                "start of a comment",
		"sql: a > 0 -- why\n  and b > 0":    "would hide the rest",
		`sql: "Total" > 0`:                  "starts with a quote",
		"mode: %d":                          "starts with %",
		"tags: *.csv":                       "starts with * must be in quotes",
		"\tkeep: 1":                         "not tabs",
		"---\nname: y":                      "second YAML document",
		"tags: caf\xe9":                     "not UTF-8",
		"sql: ''":                           "is empty",
		"sql: a = '--' # it's\n":            "",
		"sql: a = '--'\n  and b > 0 -- why": "",
	} {
		_, problems := read("name: x\n" + text + "\n")
		if want == "" && problems != nil || want != "" && (len(problems) != 1 || !strings.Contains(problems[0].Message, want)) {
			t.Errorf("%q: got %v, want %q", text, problems, want)
		}
	}
}
