package main

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// shape is the payments workload changed in one way, for both sides alike.
type shape struct {
	lines, files int
	// line, if set, gives each line of the data anew, from its number in its file.
	line func(n int, line string) string
	// suffix is added to the files' names; .gz compresses them.
	suffix string
	// edits has pairs of old and new text, by file.
	edits map[string][]string
	// table is one more published table to compare.
	table, tableSQL string
}

const (
	sourceFile = "sources/payments.yaml"
	modelFile  = "models/validated/payments.sql"
)

var (
	quotedAmount = regexp.MustCompile(`"amount":"(-?[0-9.]+)"`)
	jsonValue    = regexp.MustCompile(`"\w+":"?([^"{,]+)`)
)

func init() {
	for name, s := range map[string]func() shape{
		"5000-files": func() shape { return shape{lines: 100_000, files: 5000, edits: allowRejects("50%")} },
		"csv":        csv, "gzip": gzipped, "100-fields": wide, "nested": nested,
		"unquoted": unquoted, "30%-duplicates": duplicates, "30%-rejects": rejects, "every-row": everyRow,
	} {
		cases = append(cases, benchCase{"shape/" + name, func(b *bench) error { return s().run(b) }})
	}
}

func allowRejects(limit string) map[string][]string {
	return map[string][]string{modelFile: {"max_rejects: 1%", "max_rejects: " + limit}}
}

func unquoted() shape {
	return shape{lines: lines, files: 10, line: func(_ int, line string) string { return quotedAmount.ReplaceAllString(line, `"amount":$1`) }}
}

func duplicates() shape {
	var earlier [1000]string
	return shape{lines: lines, files: 10, line: func(n int, line string) string {
		if n%10 < 3 && n > 10*len(earlier) {
			return earlier[n*7%len(earlier)]
		}
		earlier[(n-n/10*3)%len(earlier)] = line
		return line
	}}
}

// rejects also spoils some lines that come again. The baseline keeps the first good version of those, so tieout is told to.
func rejects() shape {
	return shape{lines: lines, files: 10, edits: allowRejects("50%\non_conflict: first"), line: func(n int, line string) string {
		switch n % 10 {
		case 0:
			return line[:len(line)/2]
		case 1:
			return quotedAmount.ReplaceAllString(line, `"amount":"N/A"`)
		case 2:
			return strings.Replace(line, `"currency":"`, `"currency":"?`, 1)
		}
		return line
	}}
}

func gzipped() shape {
	return shape{lines: lines, files: 10, suffix: ".gz", line: func(_ int, line string) string { return line },
		edits: map[string][]string{sourceFile: {"*.jsonl", "*.gz"}, baselineScript: {"*.jsonl", "*.gz"}}}
}

// csv lets the baseline keep raw as columns of text, which is faster than keeping lines.
func csv() shape {
	return shape{lines: lines, files: 10, suffix: ".csv",
		line: func(n int, line string) string {
			var cells []string
			for _, match := range jsonValue.FindAllStringSubmatch(line, -1) {
				cells = append(cells, match[1])
			}
			line = strings.Join(cells, ",")
			if n == 0 {
				return "event_id,occurred_at,merchant_id,customer_id,amount,currency,status,method,last4,note\n" + line
			}
			return line
		},
		edits: map[string][]string{
			sourceFile: {"format: jsonl", "format: csv", "*.jsonl", "*.csv", "{type: text, from: method.type}", "text"},
			baselineScript: {
				"SELECT filename, line\n", "SELECT *\n",
				`'data/*.jsonl', columns = {line: 'VARCHAR'}, header = false, auto_detect = false,
              delim = chr(1), quote = '', escape = '',`, "'data/*.csv', all_varchar = true, header = true, null_padding = true,",
				"j.merchant_id,", "try_cast(j.merchant_id AS BIGINT) AS merchant_id,", "j.method.type AS method", "j.method",
				`json_transform(try_cast(line AS JSON),
      '{"event_id":"VARCHAR","occurred_at":"VARCHAR","merchant_id":"BIGINT","customer_id":"VARCHAR",
        "amount":"VARCHAR","currency":"VARCHAR","status":"VARCHAR","method":{"type":"VARCHAR"}}') AS j
    FROM raw.payments))`, "*\n    FROM raw.payments) AS j)",
			},
		}}
}

func wide() shape {
	var fields, selected, structure string
	const more = 92
	for i := range more {
		kind := [][2]string{{"text", "VARCHAR"}, {"bigint", "BIGINT"}}[i%2]
		fields += fmt.Sprintf("  f%d: %s\n", i, kind[0])
		selected += fmt.Sprintf("j.f%d, ", i)
		structure += fmt.Sprintf(`"f%d":"%s",`, i, kind[1])
	}
	return shape{lines: 300_000, files: 10,
		line: func(_ int, line string) string {
			// The values follow from the line, so that a redelivered line is still a duplicate.
			extended, seed := []byte("{"), 0
			for _, c := range line[:40] {
				seed = (seed*31 + int(c)) % 1_000_003
			}
			for i := range more {
				extended = fmt.Appendf(extended, []string{`"f%d":"v%d",`, `"f%d":%d,`}[i%2], i, seed*(i+7)%(10+i*i*i))
			}
			return string(extended) + line[1:]
		},
		edits: map[string][]string{
			sourceFile:     {"fields:\n", "fields:\n" + fields},
			baselineScript: {"SELECT id, j.event_id", "SELECT id, " + selected + "j.event_id", `'{"event_id"`, `'{` + structure + `"event_id"`},
		}}
}

func nested() shape {
	const depth = 8
	open, closed := strings.Repeat(`{"meta":[1,{"k":"v"}],"in":`, depth), strings.Repeat("}", depth)
	return shape{lines: lines / 2, files: 10,
		line: func(_ int, line string) string {
			return strings.Replace(strings.Replace(line, `"method":`, `"method":`+open, 1), `},"note"`, "}"+closed+`,"note"`, 1)
		},
		edits: map[string][]string{
			sourceFile: {"method.type", "method" + strings.Repeat(".in", depth) + ".type"},
			baselineScript: {"j.method.type", "j.method" + strings.Repeat(`."in"`, depth) + ".type",
				`{"type":"VARCHAR"}`, strings.Repeat(`{"in":`, depth) + `{"type":"VARCHAR"}` + closed},
		}}
}

func everyRow() shape {
	const query = "select event_id, occurred_at, merchant_id, customer_id, amount, currency, status, method from validated.payments"
	return shape{lines: lines, files: 10, table: "payments",
		tableSQL: "/*---\ngrain: [event_id]\nreconcile: [{by: [currency], count: 1, sum: [amount]}]\n---*/\n" + query,
		edits: map[string][]string{baselineScript: {"BEGIN;\n", "BEGIN;\nCREATE TABLE published.payments AS " + query + ";\n", "COMMIT;", `
SELECT error('grain') FROM published.payments GROUP BY event_id HAVING count(*) > 1;
SELECT error('sums differ') FROM (
  SELECT currency, count(*), sum(amount) FROM validated.payments GROUP BY ALL
  EXCEPT SELECT currency, count(*), sum(amount) FROM published.payments GROUP BY ALL);
COMMIT;`}}}
}

func (s shape) run(b *bench) error {
	if err := b.payments(s.lines, s.files); err != nil {
		return err
	}
	files, err := filepath.Glob(b.path("data/*.jsonl"))
	for _, file := range files {
		if s.line != nil {
			err = errors.Join(err, s.rewrite(file))
		}
	}
	for name, pairs := range s.edits {
		err = errors.Join(err, b.edit(name, pairs...))
	}
	var tables []string
	if s.table != "" {
		tables, err = []string{s.table}, errors.Join(err, b.write("models/published/"+s.table+".sql", s.tableSQL))
	}
	if err != nil {
		return err
	}
	return b.raceFullBuilds(tables...)
}

func (s shape) rewrite(path string) error {
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := os.Remove(path); err != nil {
		return err
	}
	file, err := os.Create(path + s.suffix)
	if err != nil {
		return err
	}
	defer file.Close()
	var to io.WriteCloser = file
	if s.suffix == ".gz" {
		to = gzip.NewWriter(file)
	}
	out, lines := bufio.NewWriterSize(to, 1<<20), bufio.NewScanner(in)
	for n := 0; lines.Scan(); n++ {
		fmt.Fprintln(out, s.line(n, lines.Text()))
	}
	return errors.Join(lines.Err(), out.Flush(), to.Close())
}
