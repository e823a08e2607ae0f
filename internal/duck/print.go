package duck

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/tieout/tieout/internal/duck/dialect"
	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/folder"
	"github.com/tieout/tieout/internal/problem"
)

var nestedDecimal = regexp.MustCompile(`\bDECIMAL\(\d+,\d+\)`)

// PrintRelease runs a user's query on a release, in a DuckDB that can reach no other file.
func PrintRelease(ctx context.Context, warehouse *folder.Folder, release int, memory int64, query string, to engine.Printer) error {
	// A reader may not be able to write in the warehouse.
	spill, err := os.MkdirTemp("", "tieout-query-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(spill)
	db, err := start(ctx, memory,
		"set temp_directory = "+engine.Literal(spill),
		"attach "+engine.Literal(warehouse.Path(folder.ReleaseFile(release)))+" as published (type duckdb, read_only)")
	if err != nil {
		return err
	}
	defer db.Close()
	if err := dialect.Install(ctx, db); err != nil {
		return err
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, "set search_path = 'published.main,memory.main'"); err != nil {
		return err
	}
	return printQuery(ctx, conn, query, to)
}

// printQuery has DuckDB turn values into text, since the driver would take some through a float.
// The query() function accepts one SELECT and nothing else.
func printQuery(ctx context.Context, conn *sql.Conn, query string, to engine.Printer) error {
	from := "from query(" + engine.Literal(query) + ")"
	columns, err := describe(ctx, conn, from)
	if err != nil {
		return err
	}
	texts := make([]string, len(columns))
	for i, c := range columns {
		value := fmt.Sprintf("#%d", i+1)
		switch {
		case c.IsNested():
			value = fmt.Sprintf("to_json(%s::%s)", value, nestedDecimal.ReplaceAllString(c.Type, "VARCHAR"))
		case c.IsDecimal():
			// DuckDB writes .10 for a decimal that has no digits before the point.
			value = fmt.Sprintf(`regexp_replace(%s::varchar, '^(-?)\.', '\10.')`, value)
		}
		texts[i] = value + "::varchar"
	}
	rows, err := conn.QueryContext(ctx, "select "+strings.Join(texts, ", ")+" "+from)
	if err != nil {
		return plain(ctx, err)
	}
	defer rows.Close()
	if err := to.Columns(columns); err != nil {
		return err
	}
	return eachRow(rows, len(columns), to.Row)
}

func describe(ctx context.Context, conn *sql.Conn, query string) ([]engine.Column, error) {
	rows, err := conn.QueryContext(ctx, "select column_name, column_type from (describe "+query+")")
	if err != nil {
		if err = plain(ctx, err); ctx.Err() != nil || strings.HasPrefix(err.Error(), "IO Error") {
			return nil, err
		}
		return nil, problem.New(err.Error())
	}
	defer rows.Close()
	var columns []engine.Column
	err = eachRow(rows, 2, func(row engine.Row) error {
		columns = append(columns, engine.Column{Name: row[0].String, Type: row[1].String})
		return nil
	})
	return columns, err
}

// eachRow visits rows of text. The row is reused.
func eachRow(rows *sql.Rows, width int, visit func(engine.Row) error) error {
	row, targets := make(engine.Row, width), make([]any, width)
	for i := range row {
		targets[i] = &row[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return rows.Err()
}
