package yamlfile

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/kit/problem"
)

// Value is a datum of any form. A number keeps the digits that it was written with.
type Value struct {
	// Text is a scalar as it was written, or else JSON.
	Text, JSON   string
	Null, Nested bool
	At           problem.Position
	// Members are a list's items, or a map's values with their Key.
	Members []Value
	Key     string
}

// Any reads a scalar, a list or a map. Only an unquoted null or ~ is null.
func Any(to *Value) Shape {
	return Shape{Kind: AnyKind, store: func(_ *reader, n *node) { *to = n.value() }}
}

func (n *node) value() Value {
	v := Value{Text: n.text, JSON: quote(n.text), Null: n.isNull(), Nested: n.form == list || n.form == mapping, At: n.at, Key: n.name}
	items := make([]string, len(n.children))
	for i, child := range n.children {
		v.Members = append(v.Members, child.value())
		items[i] = v.Members[i].JSON
		if n.form == mapping {
			items[i] = quote(child.name) + ":" + items[i]
		}
	}
	switch {
	case n.form == mapping:
		v.JSON = "{" + strings.Join(items, ",") + "}"
	case n.form == list:
		v.JSON = "[" + strings.Join(items, ",") + "]"
	case v.Null:
		v.JSON = "null"
	case n.plain && json.Valid([]byte(n.text)):
		v.JSON = n.text
	}
	if v.Nested {
		v.Text = v.JSON
	}
	return v
}

func (n *node) isNull() bool {
	return n.plain && slices.Contains([]string{"null", "Null", "NULL", "~"}, n.text) || n.form == empty
}

func quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // every string can be encoded
	return strings.TrimSuffix(quoted.String(), "\n")
}
