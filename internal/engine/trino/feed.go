package trino

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/engine/trino/dialect"
	"github.com/tieout/tieout/internal/record/column"
)

// rowsPerFile is how many rows make it worth starting one more thread, each of which writes a file.
const rowsPerFile = 100_000

// Feed writes the rows as Parquet, and makes an external Hive table of the files.
func (s *session) Feed(ctx context.Context, feed column.Feed, rows int64) (string, error) {
	if err := s.store.makeHome(ctx); err != nil {
		return "", err
	}
	part, defs := s.newScratch(feedKind), feed.Columns()
	g, writing := errgroup.WithContext(ctx)
	for i := range min(int64(runtime.GOMAXPROCS(0)), 1+rows/rowsPerFile) {
		cursor := feed.Cursor()
		g.Go(func() error { return s.upload(writing, fmt.Sprintf("%s/%d.parquet", part.Name, i), defs, cursor) })
	}
	if err := g.Wait(); err != nil {
		return "", err
	}

	columns, values := make([]string, len(defs)), make([]string, len(defs))
	for i, def := range defs {
		columns[i] = positional(i) + " " + dialect.TypeOf(inHive(def.Type))
		values[i] = fmt.Sprintf("cast(%s as %s) as %s", positional(i), dialect.TypeOf(def.Type), engine.Ident(def.Name))
	}
	_, err := s.store.server.exec(ctx, fmt.Sprintf("create table %s (%s) with (format = 'PARQUET', external_location = %s)",
		s.store.table(part), strings.Join(columns, ", "), engine.Literal(s.store.URL(part.Name))))
	return fmt.Sprintf("(select %s from %s)", strings.Join(values, ", "), s.store.table(part)), err
}

// inHive gives the type in which Hive holds values: it has no instants, and takes few names for members.
// A cast in a session whose zone is UTC gives the values back.
func inHive(t column.Type) column.Type {
	if t.Kind == column.Timestamptz {
		t.Kind = column.Timestamp
	}
	children := make([]column.Def, len(t.Children))
	for i, child := range t.Children {
		children[i] = column.Def{Name: positional(i), Type: inHive(child.Type)}
	}
	t.Children = children
	return t
}

func (s *session) upload(ctx context.Context, name string, defs []column.Def, cursor column.Cursor) error {
	upload, err := s.store.Upload(ctx)
	if err != nil {
		return err
	}
	defer upload.Discard()
	file := newParquetFile(upload, defs)
	for ctx.Err() == nil {
		chunk, err := cursor.Next()
		if errors.Is(err, io.EOF) {
			if err := file.close(); err != nil {
				return err
			}
			return upload.Commit(name)
		}
		if err != nil {
			return err
		}
		if err := file.write(chunk); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
