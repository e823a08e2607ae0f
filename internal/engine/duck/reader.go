package duck

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/engine/duck/dialect"
	"github.com/tieout/tieout/internal/kit/memory"
	"github.com/tieout/tieout/internal/store/folder"
)

// Reader reads one release, which it keeps even if that is pruned. It takes no
// lock, and may be used by several goroutines.
type Reader struct {
	db   *sql.DB
	room *room
	// temp is outside the warehouse, where a reader may not be able to write.
	temp string
}

// OpenRelease starts a DuckDB that can reach a release, the folder out unless that is empty, and no other file.
// Release 0 has no tables.
func OpenRelease(ctx context.Context, warehouse *folder.Folder, release int, budget memory.Budget, out string) (*Reader, error) {
	temp, err := os.MkdirTemp("", "tieout-query-")
	if err != nil {
		return nil, err
	}
	r, allowed := &Reader{temp: temp}, engine.Literal(temp)
	if out != "" {
		allowed += ", " + engine.Literal(out)
	}
	file := warehouse.Path(folder.ReleaseFile(release))
	attach := "attach " + engine.Literal(file) + " as published (type duckdb, read_only)"
	if release == 0 {
		attach = "attach ':memory:' as published"
	}
	r.db, err = start(ctx, budget,
		"set temp_directory = "+engine.Literal(temp),
		"set allowed_directories = ["+allowed+"]",
		attach)
	if err != nil {
		return nil, errors.Join(orMissing(err, file), os.RemoveAll(temp))
	}
	r.room = newRoom(r.db, budget)
	if err := dialect.Install(ctx, r.db); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// orMissing explains a failure to attach a file that is not there as [fs.ErrNotExist].
func orMissing(err error, file string) error {
	if err == nil {
		return nil
	}
	if _, statErr := os.Stat(file); errors.Is(statErr, fs.ErrNotExist) {
		return statErr
	}
	return err
}

// Close ends the DuckDB and deletes what it spilled.
func (r *Reader) Close() error { return errors.Join(r.db.Close(), os.RemoveAll(r.temp)) }

func (r *Reader) with(ctx context.Context, do func(*sql.Conn) error) error {
	conn, err := r.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, "set search_path = 'published.main,memory.main'"); err != nil {
		return err
	}
	return do(conn)
}

// Print streams the rows of one SELECT.
func (r *Reader) Print(ctx context.Context, query string, to engine.Printer) error {
	return r.with(ctx, func(conn *sql.Conn) error {
		columns, texts, err := asText(ctx, conn, query)
		if err != nil {
			return err
		}
		return r.stream(ctx, conn, texts, printCSV(columns, to))
	})
}

// CSV streams a query's rows with no header. Every value is quoted, and null is nothing.
func (r *Reader) CSV(ctx context.Context, query string, consume consumer) error {
	return r.with(ctx, func(conn *sql.Conn) error { return r.stream(ctx, conn, query, consume) })
}

// Parquet writes a query's rows to a file in the reader's folder, and counts them.
// A type that Parquet cannot hold exactly becomes text.
func (r *Reader) Parquet(ctx context.Context, query string, columns []engine.Column, path string) (rows int64, err error) {
	values := make([]string, len(columns))
	for i, c := range columns {
		values[i] = engine.Ident(c.Name)
		if lossyType.MatchString(c.Type) {
			values[i] = engine.Casts([]engine.Column{{Name: c.Name, Type: lossyType.ReplaceAllString(c.Type, "VARCHAR$2")}})
		}
	}
	statement := fmt.Sprintf("copy (select %s from (%s)) to %s (format parquet, use_tmp_file false)", strings.Join(values, ", "), query, engine.Literal(path))
	err = r.with(ctx, func(conn *sql.Conn) error {
		return r.room.run(ctx, func() (bool, error) { return false, plain(ctx, conn.QueryRowContext(ctx, statement).Scan(&rows)) })
	})
	return rows, err
}

// Text implements [engine.Reader].
func (*Reader) Text(c engine.Column) string { return exactText(engine.Ident(c.Name), c) }
