package odcs_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tieout/tieout"
	"github.com/tieout/tieout/internal/jobs/change/odcs"
	"github.com/tieout/tieout/publish"
)

const standard = "../../../../../shared/data/odcs/odcs-json-schema-v3.1.0.json"

var awkward = "two\nlines: - \"q\" 'a' # b\t\\ \x1b é."

var everyType = `/*---
owner: "no"
description: ` + strconv.Quote(awkward) + `
version: 3
grain: []
columns: {f: double}
references: {id: published.orders, "1e3": published.orders}
audits: {"a: b": select 1 where false}
unreconciled: "- null"
---*/
select 1 as id, 1 as "1e3", 1::double as f, true as "true", 1::utinyint as u, [[1.5]] as lists, {'a': 1} as s, map {1: 2} as m,
  time '10:00' as t, timestamp '2026-01-01' as wall, timestamptz '2026-01-01' as instant, interval 1 day as i, '1'::json as j, 'a'::blob as b`

func TestExportsMeetTheStandard(t *testing.T) {
	if _, err := os.Stat(standard); err != nil {
		t.Skip("the standard's schema is in ../shared/data")
	}
	schema, err := jsonschema.NewCompiler().Compile(standard)
	dir := t.TempDir()
	check(t, err, os.CopyFS(dir, os.DirFS("../../../../fixtures/jaffle_shop")), os.WriteFile(filepath.Join(dir, "models/published/on.sql"), []byte(everyType), 0o644))
	w, err := tieout.Open(t.Context(), dir, tieout.Options{})
	check(t, err)
	published, err1 := w.Contracts(t.Context())
	validated, err2 := w.Contracts(t.Context(), "validated.payments")
	check(t, err1, err2)

	whole := odcs.New(published, true)
	documents := []odcs.Document{whole}
	for _, table := range append(published, validated...) {
		documents = append(documents, odcs.New([]publish.Contract{table}, false))
	}
	for _, d := range documents {
		asYAML, err1 := d.YAML()
		asJSON, err2 := json.Marshal(d)
		var decoded any
		check(t, yaml.Unmarshal(asYAML, &decoded))
		converted, err3 := json.Marshal(decoded)
		want, err4 := jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
		got, err5 := jsonschema.UnmarshalJSON(bytes.NewReader(converted))
		check(t, err1, err2, err3, err4, err5, schema.Validate(got))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s changes on its way through YAML:\n%s", d.ID, diff)
		}
	}

	on := whole.Schema[1]
	if whole.Version != "3.0.0" || on.Description != awkward || len(on.Relationships) != 1 || on.Relationships[0].To[0] != "orders.order_id" {
		t.Errorf("got version %s and %+v", whole.Version, on)
	}
	var types []string
	for _, p := range on.Properties {
		types = append(types, p.LogicalType)
	}
	want := []string{"integer", "integer", "number", "boolean", "integer", "array", "object", "object", "time", "timestamp", "timestamp", "string", "string", "string"}
	if diff := cmp.Diff(want, types); diff != "" {
		t.Error(diff)
	}
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}
