package contracts

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/yamlfile"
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
	var file bytes.Buffer
	if s.Format.Tabular() {
		err := s.composeTable(&file, records)
		return s.Verbatim(file.String()), err
	}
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

// Reads reports whether a name is a field's, or a key that match or ignore looks at.
func (s *Source) Reads(name string) bool {
	return slices.ContainsFunc(s.Fields, func(f Field) bool { return strings.EqualFold(f.Name, name) }) ||
		slices.ContainsFunc(slices.Concat(slices.Concat(s.match, s.ignore)...), func(t test) bool { return t.key == name })
}

func (s *Source) composeTable(file *bytes.Buffer, records [][]Entry) error {
	var header []string
	place := func(name string) int {
		column := strings.Join(s.pathOf(name), ".")
		if !slices.Contains(header, column) {
			header = append(header, column)
		}
		return slices.Index(header, column)
	}
	for _, f := range s.Fields {
		place(f.Name)
	}
	for _, entry := range slices.Concat(records...) {
		place(entry.Name)
	}
	var rows [][]string
	if s.header {
		rows = append(rows, header)
	}
	for _, record := range records {
		row := make([]string, len(header))
		for _, entry := range record {
			if !entry.Null {
				row[place(entry.Name)] = entry.Text
			}
		}
		rows = append(rows, row)
	}
	w := csv.NewWriter(file)
	w.Comma = rune(s.delimiters()[0])
	return w.WriteAll(rows)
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
