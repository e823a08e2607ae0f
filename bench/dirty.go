package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"
)

func init() { cases = append(cases, benchCase{"dirty/400-MB-csv", dirtyCSV}) }

// dirtyCSV builds the legacy fixture on a large file, in which one row in ten is bad.
func dirtyCSV(b *bench) error {
	if err := os.CopyFS(b.dir, os.DirFS("fixtures/legacy")); err != nil {
		return err
	}
	file, err := os.Create(b.path("data/users.csv"))
	if err != nil {
		return err
	}
	dates := []string{"2019-03-14", "03/25/2020", "Unknown", "9 Mar 2011", "25.12.2021"}
	out, good := bufio.NewWriterSize(file, 1<<20), 0
	size, _ := fmt.Fprintln(out, "UserID,Email,JoinDate")
	for id := 0; size < 400_000_000; id++ {
		date := dates[id%len(dates)]
		switch id % 20 {
		case 7:
			date = "00-00-0000"
		case 13:
			date += ",stray"
		default:
			good++
		}
		n, _ := fmt.Fprintf(out, "%d, User.%x@Example.COM ,%s\r\n", id, id*2654435761, date)
		size += n
	}
	if err := errors.Join(out.Flush(), file.Close(), b.removing("tieout.yaml")()); err != nil {
		return err
	}
	t, err := b.race(b.fullBuild())
	if err != nil {
		return err
	}
	alone(b.name, t[0])
	_, count, err := b.exec(b.tieout, "query", "--format=csv", "select count(*) as n from users")
	if got := strings.Fields(string(count)); err == nil && got[1] != fmt.Sprint(good) {
		return fmt.Errorf("%s users are published, and %d were good", got[1], good)
	}
	return err
}
