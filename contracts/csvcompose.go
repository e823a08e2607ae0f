package contracts

import (
	"errors"
	"slices"
	"strings"
)

// compose implements [format.Format].
func (csvFormat) compose(c *reading, paths [][]string, records [][]placed) (string, error) {
	var names []string
	for _, path := range paths {
		names = append(names, strings.Join(path, "."))
	}
	for _, entry := range slices.Concat(records...) {
		names = append(names, strings.Join(entry.path, "."))
	}
	header, columns := composeHeader(c.layout, names)
	var rows [][]string
	if c.header {
		rows = append(rows, header)
	}
	for _, entries := range records {
		row := make([]string, len(header))
		for _, entry := range entries {
			if !entry.Null {
				row[columns[strings.Join(entry.path, ".")]] = entry.Text
			}
		}
		rows = append(rows, row)
	}
	var file strings.Builder
	d := csvContract{c}.dialects('\n')[0]
	for _, row := range rows {
		line := d.join(row)
		if len(d.texts([]byte(line))) != len(row) || d.quote == 0 && strings.Contains(line, "\n") {
			return "", errors.New("a value holds the delimiter or a line break, which a file with `quote: none` cannot; change the value")
		}
		file.WriteString(line + "\n")
	}
	return file.String(), nil
}

// composeHeader gives each name a column: the one with its number if it has one, or else the first that is free.
func composeHeader(layout *place, names []string) (header []string, columns map[string]int) {
	columns = map[string]int{}
	for _, name := range names {
		at, _ := layout.child(strings.TrimSpace(name))
		if at != nil && at.column > 0 {
			columns[name] = at.column - 1
			header = append(header, make([]string, max(0, at.column-len(header)))...)
			header[at.column-1] = at.key
		}
	}
	for _, name := range names {
		if _, known := columns[name]; known {
			continue
		}
		if !slices.Contains(header, name) && !slices.Contains(header, "") {
			header = append(header, "")
		}
		if !slices.Contains(header, name) {
			header[slices.Index(header, "")] = name
		}
		columns[name] = slices.Index(header, name)
	}
	return header, columns
}
