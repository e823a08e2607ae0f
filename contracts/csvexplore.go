package contracts

import "io"

// Row is one row of a table. Cells is nil when its quotes are wrong.
type Row struct {
	Line  int64
	Cells []string
}

// headRows returns the rows among which a header is sought, in a file that has no contract yet.
func headRows(r io.Reader, c *reading) (found []Row, err error) {
	f, head, err := openText(r, c.encoding)
	if err != nil {
		return nil, err
	}
	defer f.close()
	end := 0
	for readings := range rows(head, csvContract{c}.dialects(f.newline)[0]) {
		if row := readings[0]; row.start >= end {
			found, end = append(found, Row{int64(row.line), row.names}), row.end
		}
	}
	return found, nil
}

// eachRow visits the rows under the header that starts on a line, or all rows if the line is 0.
func eachRow(r io.Reader, c *reading, headerLine int64, visit func(Row)) error {
	text, head, err := openText(r, c.encoding)
	if err != nil {
		return err
	}
	start := row{table: table{dialect: csvContract{c}.dialects(text.newline)[0]}}
	for readings := range rows(head, start.dialect) {
		if int64(readings[0].line) == headerLine {
			start = readings[0]
		}
		if int64(readings[0].line) >= headerLine {
			break
		}
	}
	f := &csvFile{file: text, table: &start.table}
	f.begin(head, start.end, f.cutLines)
	return eachBlock(f, func(b *block) bool {
		for _, at := range b.records {
			visit(Row{at.line, f.table.texts(b.data[at.start:at.end])})
		}
		return true
	})
}
