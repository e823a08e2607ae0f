package yamlfile

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/problem"
)

// Value is a datum of any form. A number keeps the digits that it was written with.
type Value struct {
	// Text is a scalar as it was written, or else JSON.
	Text, JSON   string
	Null, Nested bool
	At           problem.Position
}

// Any reads a scalar, a list or a map. Only an unquoted null or ~ is null.
func Any(to *Value) Shape {
	return Shape{Kind: AnyKind, store: func(_ *reader, n *node) {
		*to = Value{Text: n.text, JSON: n.json(), Null: n.isNull(), Nested: n.form != scalar, At: n.at}
		if to.Nested {
			to.Text = to.JSON
		}
	}}
}

func (n *node) isNull() bool {
	return n.plain && slices.Contains([]string{"null", "Null", "NULL", "~"}, n.text) || n.form == empty
}

func (n *node) json() string {
	items := make([]string, len(n.children))
	for i, child := range n.children {
		if items[i] = child.json(); n.form == mapping {
			items[i] = quote(child.name) + ":" + items[i]
		}
	}
	switch {
	case n.form == mapping:
		return "{" + strings.Join(items, ",") + "}"
	case n.form == list:
		return "[" + strings.Join(items, ",") + "]"
	case n.isNull():
		return "null"
	case n.plain && json.Valid([]byte(n.text)):
		return n.text
	}
	return quote(n.text)
}

func quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // every string can be encoded
	return strings.TrimSuffix(quoted.String(), "\n")
}
