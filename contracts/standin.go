package contracts

import (
	"bytes"
	"slices"
	"strings"
)

// standIn returns what is stored under redact for a row that ignore names, where hashing would make ignore miss it: the
// row has another width, or its label stands in a redacted column. Only the contract's own patterns go into it.
func (t *trial) standIn(row []byte) (standIn []byte, found bool) {
	t.classify(row)
	entry := slices.IndexFunc(t.source.ignore, func(tests []test) bool {
		return t.picks(selector{tests}, row, t.cells, ignored) == ignored
	})
	if entry < 0 {
		return nil, false
	}
	var cells []string
	var characters []rune
	for _, test := range t.source.ignore[entry] {
		text := ""
		if c := t.cells[test.slot]; c.form >= jsonEscaped {
			text = test.example(bytes.TrimSpace(unescape(row, c, &t.scratch)))
		}
		if index, bound := t.splitter.column(test.slot); bound {
			cells = append(cells, make([]string, max(0, index+1-len(cells)))...)
			cells[index] = text
		} else if at := t.source.layout.all[test.slot]; at.first > 0 {
			end := at.first - 1 + len([]rune(text))
			characters = append(characters, []rune(strings.Repeat(" ", max(0, end-len(characters))))...)
			copy(characters[at.first-1:], []rune(text))
		}
	}
	// The last cell keeps a row that ignore knows by its empty cells from being a blank one.
	cells = append(cells, make([]string, max(0, len(t.splitter.names)-len(cells)))...)
	standIn = []byte(t.splitter.join(append(cells, withheldCell)))
	if characters != nil {
		standIn = []byte(string(characters))
	}
	_, verdict := t.classify(standIn)
	return standIn, verdict == ignored && !t.splitter.isBlank(standIn)
}

const withheldCell = "withheld"

// example returns a text that fits the same pattern as a value does, and tells nothing more of it.
func (t *test) example(value []byte) string {
	i := slices.IndexFunc(t.patterns, func(pattern string) bool { return fitsPattern(pattern, value) })
	return strings.ReplaceAll(t.patterns[i], `\*`, "*")
}
