package json

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/format"
)

// Compose implements [format.Format].
func (Format) Compose(_ *format.Contract, _ [][]string, records [][]format.Value) (string, error) {
	var file strings.Builder
	for _, record := range records {
		root := &branch{}
		for _, entry := range record {
			if !root.put(entry.Path, entry.JSON) {
				return "", fmt.Errorf("%s is read from the same place as another value of its row; keep one of them", entry.Name)
			}
		}
		file.WriteString(root.String() + "\n")
	}
	return file.String(), nil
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
