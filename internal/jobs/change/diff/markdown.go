package diff

import (
	"regexp"
	"strings"

	"github.com/tieout/tieout/internal/kit/printer"
	"github.com/tieout/tieout/internal/kit/words"
)

type markdown struct{ strings.Builder }

var (
	// inert is text that Markdown shows as it is, and in which no forge finds a link, a mention or an emoji.
	inert     = regexp.MustCompile(`^(?:[\p{L}\p{N} ,.;()=+→…/-]|[\p{L}\p{N}]_[\p{L}\p{N}]|: |\d:\d\d(?::\d\d)?)*$`)
	backticks = regexp.MustCompile("`+")
)

// literal puts any other text in a code span. Backslashes would not stop a forge from acting on @name, #1 or an address.
func literal(text string) string {
	text = words.Visible(text)
	if inert.MatchString(text) && !strings.Contains(strings.ToLower(text), "www.") {
		return text
	}
	fence := "`"
	for _, run := range backticks.FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	return fence + " " + text + " " + fence
}

func (m *markdown) title(text string) { m.WriteString("### " + literal(text) + "\n\n") }

func (m *markdown) heading(text string) { m.WriteString("\n#### " + literal(text) + "\n\n") }

func (m *markdown) item(label, text string) {
	if label != "" {
		label = "**" + label + ":** "
	}
	m.WriteString("- " + label + literal(text) + "\n")
}

// pipes finds each | with the backslashes before it. Doubling those keeps every parser from ending the cell there.
var pipes = regexp.MustCompile(`(\\*)\|`)

func (m *markdown) grid(g *printer.Grid) {
	row := func(cells []string) {
		for _, cell := range cells {
			m.WriteString("| " + pipes.ReplaceAllString(literal(cell), `$1$1\|`) + " ")
		}
		m.WriteString("|\n")
	}
	m.WriteString("\n")
	row(g.Header)
	for _, right := range g.Figures {
		m.WriteString(map[bool]string{false: "|---", true: "|--:"}[right])
	}
	m.WriteString("|\n")
	for _, cells := range g.Rows {
		row(cells)
	}
}
