package yamlfile

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/tieout/tieout/internal/kit/problem"
)

// form is what was written, in the words of a message.
type form string

const (
	scalar  form = "a single value"
	list    form = "a list"
	mapping form = "a map of `name: value`"
	empty   form = "nothing"
	broken  form = "a mistake that has been reported"
)

// node is a value with none of YAML's guesses about its type.
type node struct {
	form      form
	name      string // its key, or the key of its list
	at, keyAt problem.Position
	text      string
	children  []*node

	plain     bool   // neither quoted nor a block
	commented bool   // a comment follows on its line
	folded    string // as written, when YAML joins its lines
}

func (r *reader) position(t *token.Token) problem.Position {
	return problem.Position{File: r.file, Line: r.firstLine + t.Position.Line - 1}
}

// parse returns nil when text is not YAML.
func (r *reader) parse(text string) *node {
	top := problem.Position{File: r.file, Line: r.firstLine}
	if !utf8.ValidString(text) {
		r.problems.Add(top, "the file is not UTF-8; save it as UTF-8")
		return nil
	}
	file, err := parser.ParseBytes([]byte(text), 0, parser.AllowDuplicateMapKey())
	if err != nil {
		r.syntax(err, text, top)
		return nil
	}
	var root *node
	for _, doc := range file.Docs {
		switch {
		case doc.Body == nil:
		case root != nil:
			r.problems.Add(r.position(doc.Body.GetToken()), "a second YAML document starts here; remove the --- above it")
		default:
			root = r.convert(doc.Body, "")
		}
	}
	if root == nil {
		return &node{form: mapping, at: top, keyAt: top}
	}
	return root
}

var syntaxHints = []struct {
	line *regexp.Regexp
	hint string
}{
	{regexp.MustCompile(`^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile(`^[^:]*: +[^{\["'].*:( |$)`), "a value that holds `: ` must be in quotes, or in a block under `|`"},
	{regexp.MustCompile(`^[^:]*: +("[^"]*"|'[^']*') *[^ #]`), "a value that starts with a quote must be quoted as a whole, or in a block under `|`"},
	{regexp.MustCompile("[:,\\[] *[%@`*]"), "a value that starts with %, @, ` or * must be in quotes"},
}

func (r *reader) syntax(err error, text string, at problem.Position) {
	message, hint := err.Error(), "check the indentation, brackets and quotes"
	if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
		message, at = located.GetMessage(), r.position(located.GetToken())
	}
	lines := strings.Split(text, "\n")
	line := lines[max(0, min(at.Line-r.firstLine, len(lines)-1))]
	for _, h := range syntaxHints {
		if h.line.MatchString(line) {
			hint = h.hint
			break
		}
	}
	r.problems.Add(at, fmt.Sprintf("not valid YAML (%s); %s", message, hint))
}

func (r *reader) convert(from ast.Node, name string) *node {
	t := from.GetToken()
	n := &node{form: scalar, name: name, at: r.position(t), keyAt: r.position(t)}
	switch from := from.(type) {
	case *ast.MappingNode:
		n.form = mapping
		r.entries(n, from)
	case *ast.SequenceNode:
		n.form = list
		for _, value := range from.Values {
			if item := r.convert(value, name); !from.IsFlowStyle || !r.rejoin(n, item) {
				n.children = append(n.children, item)
			}
		}
	case *ast.LiteralNode:
		text := strings.TrimLeft(from.Value.Value, "\n")
		n.at.Line += 1 + len(from.Value.Value) - len(text)
		n.text = strings.TrimRight(text, "\n")
		if t.Type == token.FoldedType {
			n.folded = from.Value.Token.Origin
		}
	case *ast.AnchorNode, *ast.AliasNode, *ast.TagNode, *ast.MappingKeyNode, *ast.DirectiveNode:
		n.form = broken
		r.report(n, fmt.Sprintf("a value that starts with %s must be in quotes; YAML's anchors and tags are not read", t.Value))
	default:
		if t.Type == token.ImplicitNullType {
			n.form = empty
		}
		n.text, n.folded = t.Value, t.Origin
		n.plain = t.Type != token.SingleQuoteType && t.Type != token.DoubleQuoteType
		n.commented = t.Next != nil && t.Next.Type == token.CommentType
	}
	return n
}

func (r *reader) entries(n *node, from *ast.MappingNode) {
	lines := map[string]int{}
	for _, entry := range from.Values {
		key := r.convert(entry.Key, "")
		if key.form == broken || from.IsFlowStyle && r.rejoin(n, key) {
			continue
		}
		if line, repeated := lines[key.text]; repeated {
			r.problems.Add(key.at, fmt.Sprintf("%q is already on line %d; keep one of them", key.text, line))
			continue
		}
		lines[key.text] = key.at.Line
		child := r.convert(entry.Value, key.text)
		child.keyAt = key.at
		n.children = append(n.children, child)
	}
}

// rejoin reports a value such as decimal(9,2) that a comma has split between
// brackets, and mends it so that checking can go on.
func (r *reader) rejoin(parent, piece *node) bool {
	if len(parent.children) == 0 {
		return false
	}
	last := parent.children[len(parent.children)-1]
	open := func() bool { return strings.Count(last.text, "(") > strings.Count(last.text, ")") }
	if !last.plain || !open() {
		return false
	}
	last.text += "," + piece.text
	if !open() {
		r.report(last, fmt.Sprintf("inside { } or [ ] a comma ends the value; put it in quotes: %q", last.text))
	}
	return true
}

var sqlCommentAbove = regexp.MustCompile(`(?m)^[^'\n]*('[^'\n]*'[^'\n]*)*--.*\n\s*\S`)

func (n *node) sqlTrap() string {
	switch {
	case strings.TrimSpace(n.text) == "":
		return "is empty; write it or remove it"
	case n.plain && n.commented && (strings.Count(n.text, "'")%2 == 1 || strings.Count(n.text, `"`)%2 == 1):
		return "YAML takes ` #` as the start of a comment; put the SQL in quotes, or in a block under `|`"
	case sqlCommentAbove.MatchString(n.folded):
		return "YAML joins these lines, so the -- comment would hide the rest; put the SQL in a block under `|`"
	}
	return ""
}
