package contracts

import "testing"

func TestAnOpenQuestionIsAMistakeAtItsLine(t *testing.T) {
	const contract = `# Replace <question 1> with one of these
format: csv
<question 1>
fields:
  day: {type: date, <question 2>}
  memo: {type: text, from: "a, <question 3>"}  # , <question 4>
`
	_, problems := ParseSource("sources/a.yaml", []byte(contract))
	const advice = " is not answered; replace it with one of the choices in the comment above it"
	want := "sources/a.yaml:3: <question 1>" + advice + "\nsources/a.yaml:5: <question 2>" + advice
	if got := problems.Err().Error(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAPatternCanNameAStar(t *testing.T) {
	for value, want := range map[string]bool{"**": true, "** end": true, "*": false, "2026-01-05": false, `\*\*`: false} {
		if got := fitsPattern(`\*\**`, []byte(value)); got != want {
			t.Errorf("%q: got %t", value, got)
		}
	}
}
