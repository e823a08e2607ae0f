package duck

// The driver holds a whole result in memory before it gives the first row. So
// a large one leaves DuckDB as CSV through a named pipe, at the consumer's pace.

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/tieout/tieout/internal/engine"
)

const streamBuffer = 256 << 10

// consumer reads a stream to its end. If the query fails, so does reading.
type consumer = func(io.Reader) error

// stream calls consume only once there is a row or the query has ended well, so one that fails at the start prints nothing.
func (r *Reader) stream(ctx context.Context, conn *sql.Conn, query string, consume consumer) error {
	return r.room.run(ctx, func() (spent bool, err error) {
		err = r.pipe(ctx, conn, query, func(out io.Reader) error {
			rows := bufio.NewReaderSize(out, streamBuffer)
			if _, err := rows.Peek(1); err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			spent = true
			return consume(rows)
		})
		return spent, err
	})
}

func (r *Reader) pipe(ctx context.Context, conn *sql.Conn, query string, consume consumer) error {
	path := filepath.Join(r.temp, rand.Text())
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return fmt.Errorf("make a pipe in %s: %w", r.temp, err)
	}
	// While this end is open, the pipe does not end, whether or not DuckDB ever opens it.
	keeper, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	pipe, err := os.Open(path)
	if err != nil {
		return errors.Join(err, keeper.Close())
	}
	defer pipe.Close()

	ctx, cancel := context.WithCancel(ctx)
	out := &queryOutput{pipe: pipe, done: make(chan struct{})}
	go func() {
		_, err := conn.ExecContext(ctx, fmt.Sprintf(
			"copy (%s) to %s (format csv, header false, force_quote *, use_tmp_file false)", query, engine.Literal(path)))
		out.err = errors.Join(plain(ctx, err), keeper.Close())
		close(out.done)
	}()
	err = consume(out)
	cancel()
	// DuckDB cannot notice that it was cancelled while it waits to write.
	_, drainErr := io.Copy(io.Discard, out)
	return cmp.Or(err, drainErr)
}

type queryOutput struct {
	pipe *os.File
	done chan struct{}
	err  error
}

func (o *queryOutput) Read(p []byte) (int, error) {
	n, err := o.pipe.Read(p)
	if errors.Is(err, io.EOF) {
		<-o.done
		err = cmp.Or(o.err, err)
	}
	return n, err
}

// printCSV hands a stream's rows to a printer. Package encoding/csv would take
// null for empty text, and drop a carriage return before a newline.
func printCSV(columns []engine.Column, to engine.Printer) consumer {
	return func(stream io.Reader) error {
		in := bufio.NewReaderSize(stream, streamBuffer)
		if err := to.Columns(columns); err != nil {
			return err
		}
		row := make(engine.Row, len(columns))
		for {
			line, err := readRecord(in)
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
			splitRecord(line, row)
			if err := to.Row(row); err != nil {
				return err
			}
		}
	}
}

// readRecord reads up to a newline that is not between quotes.
func readRecord(in *bufio.Reader) (string, error) {
	var record []byte
	for quotes := 0; ; {
		part, err := in.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return "", err
		}
		quotes += bytes.Count(part, []byte{'"'})
		if err == nil && quotes%2 == 0 {
			return string(record) + string(part), nil
		}
		record = append(record, part...)
	}
}

// splitRecord fills a row from a whole record, which ends with its newline.
func splitRecord(record string, row engine.Row) {
	for i := range row {
		if record[0] != '"' {
			row[i], record = sql.NullString{}, record[1:]
			continue
		}
		end, escaped := 1+strings.IndexByte(record[1:], '"'), false
		for record[end+1] == '"' {
			end, escaped = end+2+strings.IndexByte(record[end+2:], '"'), true
		}
		row[i].String, row[i].Valid = record[1:end], true
		if escaped {
			row[i].String = strings.ReplaceAll(row[i].String, `""`, `"`)
		}
		record = record[end+2:]
	}
}
