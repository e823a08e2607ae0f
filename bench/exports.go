package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tieout/tieout/internal/kit/testservice"
)

func init() {
	cases = append(cases, benchCase{"export/files", exportFiles}, benchCase{"export/postgres", exportPostgres})
}

// publishPayments builds a release with a row for each payment.
func (b *bench) publishPayments() error {
	const model = "/*---\ngrain: [event_id]\nreconcile: [{count: 1, sum: [amount]}]\n---*/\nselect * exclude (_row) from validated.payments\n"
	if err := errors.Join(b.payments(lines, 10), b.write("models/published/payments.sql", model)); err != nil {
		return err
	}
	_, _, err := b.exec(b.tieout, "build")
	return err
}

func (b *bench) export(format, to string) side {
	return side{command: []string{b.tieout, "export", "--format", format, "--to", to, "payments"}}
}

func exportFiles(b *bench) error {
	if err := b.publishPayments(); err != nil {
		return err
	}
	for _, format := range []string{"parquet", "csv", "jsonl"} {
		t, err := b.race(b.export(format, "out"))
		if err != nil {
			return err
		}
		alone("export/"+format, t[0])
	}
	return nil
}

// exportPostgres replaces a table that has a grant and a view. The other side copies a ready CSV file into an empty table.
func exportPostgres(b *bench) (err error) {
	if err := b.publishPayments(); err != nil {
		return err
	}
	server, err := testservice.StartPostgres()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	psql := func(statement string) []string {
		return []string{"psql", "--no-psqlrc", "--quiet", "--tuples-only", "--dbname", server.URL(), "--command", statement}
	}
	running := func(commands ...[]string) func() error {
		return func() error {
			for _, command := range commands {
				if _, _, err := b.exec(command...); err != nil {
					return err
				}
			}
			return nil
		}
	}
	export := b.export("postgres", server.URL())
	err = running(b.export("csv", "out").command, export.command, psql(`
		create table copied (like payments) with (autovacuum_enabled = false);
		create view total as select sum(amount) from payments;
		grant select on payments to public`))()
	if err != nil {
		return err
	}
	export.prepare = running(psql("checkpoint"))
	t, err := b.race(export, side{running(psql("truncate copied; checkpoint")), psql(`\copy copied from out/payments.csv (format csv, header)`)})
	if err != nil {
		return err
	}
	versus(b.name, t[0], t[1])
	const digest = "(select (count(*), sum(hashtextextended(t::text, 0))) from %s as t)"
	_, same, err := b.exec(psql(fmt.Sprintf("select "+digest+" = "+digest, "payments", "copied"))...)
	if err == nil && strings.TrimSpace(string(same)) != "t" {
		return errors.New("the exported rows differ from the copied ones")
	}
	return err
}
