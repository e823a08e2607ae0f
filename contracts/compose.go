package contracts

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/kit/yamlfile"
)

// Entry is one value of a record that a person wrote down.
type Entry struct {
	// Name is a field's, or else a key or column of the file.
	Name string
	yamlfile.Value
}

// Verbatim returns a file that the source reads as this text, whatever its encoding.
func (s *Source) Verbatim(text string) []byte {
	if s.encoding == nil {
		return []byte(text)
	}
	return slices.Concat(byteOrderMark, []byte(text))
}

// Compose returns a file in the source's format that holds these records, with each value where its field reads it.
func (s *Source) Compose(records [][]Entry) ([]byte, error) {
	if s.Format.Tabular() {
		return s.composeTable(records)
	}
	var file bytes.Buffer
	for _, record := range records {
		root := &branch{}
		for _, entry := range record {
			if !root.put(s.pathOf(entry.Name), entry.JSON) {
				return nil, fmt.Errorf("%s is read from the same place as another value of its row; keep one of them", entry.Name)
			}
		}
		file.WriteString(root.String() + "\n")
	}
	return s.Verbatim(file.String()), nil
}

func (s *Source) pathOf(name string) []string {
	if i := slices.IndexFunc(s.Fields, func(f Field) bool { return strings.EqualFold(f.Name, name) }); i >= 0 {
		return s.Fields[i].path()
	}
	return strings.Split(name, ".")
}

// Reads reports whether a name is a field's, or a key that match, ignore or sign_from looks at.
func (s *Source) Reads(name string) bool {
	return slices.ContainsFunc(s.Fields, func(f Field) bool { return strings.EqualFold(f.Name, name) || f.signFrom == name }) ||
		slices.ContainsFunc(slices.Concat(slices.Concat(s.match, s.ignore)...), func(t test) bool { return t.key == name })
}

func (s *Source) composeTable(records [][]Entry) ([]byte, error) {
	names := make([]string, len(s.Fields))
	for i, f := range s.Fields {
		names[i] = f.Name
	}
	for _, f := range s.Fields {
		if f.signFrom != "" {
			names = append(names, f.signFrom)
		}
	}
	for _, entry := range slices.Concat(records...) {
		names = append(names, entry.Name)
	}
	header, columns := s.composeHeader(names)
	rows := [][]string{}
	if s.header {
		rows = append(rows, header)
	}
	for _, record := range records {
		row := make([]string, len(header))
		for _, entry := range record {
			if !entry.Null {
				row[columns[entry.Name]] = entry.Text
			}
		}
		rows = append(rows, row)
	}
	var file strings.Builder
	d := s.dialects('\n')[0]
	for _, row := range rows {
		line := d.join(row)
		if len(d.texts([]byte(line))) != len(row) || d.quote == 0 && strings.Contains(line, "\n") {
			return nil, errors.New("a value holds the delimiter or a line break, which a file with `quote: none` cannot; change the value")
		}
		file.WriteString(line + "\n")
	}
	return s.Verbatim(file.String()), nil
}

// composeHeader gives each name a column: the one with its number if it has one, or else the first that is free.
func (s *Source) composeHeader(names []string) (header []string, columns map[string]int) {
	columns = map[string]int{}
	for _, name := range names {
		at, _ := s.layout.child(strings.TrimSpace(strings.Join(s.pathOf(name), ".")))
		if at != nil && at.column > 0 {
			columns[name] = at.column - 1
			header = append(header, make([]string, max(0, at.column-len(header)))...)
			header[at.column-1] = at.key
		}
	}
	for _, name := range names {
		if _, placed := columns[name]; placed {
			continue
		}
		title := strings.Join(s.pathOf(name), ".")
		if !slices.Contains(header, title) && !slices.Contains(header, "") {
			header = append(header, "")
		}
		if !slices.Contains(header, title) {
			header[slices.Index(header, "")] = title
		}
		columns[name] = slices.Index(header, title)
	}
	return header, columns
}

// branch is a JSON value that is being put together: a leaf, or an object.
type branch struct {
	key, leaf string
	members   []*branch
}

func (b *branch) put(path []string, value string) bool {
	if len(path) == 0 || b.leaf != "" {
		free := b.leaf == "" && b.members == nil
		b.leaf = value
		return free
	}
	i := slices.IndexFunc(b.members, func(m *branch) bool { return m.key == path[0] })
	if i < 0 {
		i, b.members = len(b.members), append(b.members, &branch{key: path[0]})
	}
	return b.members[i].put(path[1:], value)
}

func (b *branch) String() string {
	if b.leaf != "" {
		return b.leaf
	}
	members := make([]string, len(b.members))
	for i, m := range b.members {
		key, _ := json.Marshal(m.key) // every string can be encoded
		members[i] = string(key) + ":" + m.String()
	}
	return "{" + strings.Join(members, ",") + "}"
}
