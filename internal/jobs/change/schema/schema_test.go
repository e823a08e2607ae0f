package schema_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tieout/tieout/internal/jobs/change/schema"
)

func TestCheckedInSchemasAreCurrent(t *testing.T) {
	for _, name := range schema.Names() {
		want, err := schema.JSON(name)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile("../../../../schemas/" + name + ".json"); !bytes.Equal(got, want) {
			t.Errorf("schemas/%s.json is not what the loader declares; run `make schemas`", name)
		}
	}
}

func validate(t *testing.T, name, text string) error {
	t.Helper()
	must := func(value any, err error) any {
		if err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		return value
	}
	decode := func(data []byte, err error) any {
		return must(jsonschema.UnmarshalJSON(bytes.NewReader(must(data, err).([]byte))))
	}
	compiler := jsonschema.NewCompiler()
	must(nil, compiler.AddResource("schema.json", decode(schema.JSON(name))))
	return must(compiler.Compile("schema.json")).(*jsonschema.Schema).Validate(decode(yaml.YAMLToJSON([]byte(text))))
}

func TestRealProjectsValidate(t *testing.T) {
	for name, pattern := range map[string]string{"source": "sources/*.yaml", "test": "tests/*.yaml", "model": "models/*/*.sql"} {
		files, _ := filepath.Glob("../../../../fixtures/*/" + pattern)
		if len(files) == 0 {
			t.Errorf("no fixture has %s", pattern)
		}
		for _, file := range files {
			data, err := os.ReadFile(file)
			text := string(data)
			if name == "model" {
				_, text, _ = strings.Cut(text, "/*---")
				text, _, _ = strings.Cut(text, "---*/")
			}
			if err == nil {
				err = validate(t, name, text)
			}
			if err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
}

func TestOneMistakeIsEnough(t *testing.T) {
	const (
		settings = "{warehouse: w, memory: 2GiB, keep_releases: 3, engine: duckdb}"
		source   = "{format: csv, header: false, fields: {a: {type: list, null_if: [NULL, 0], fields: {b: {type: list, of: {type: text, optional: true}}}}}}"
		model    = "{grain: id, on_conflict: {latest: [at]}, reconcile: [{count: 1, sum: {a: b}}]}"
		test     = "{t: {model: m, given: {raw.a: {batches: [text, [{a: [1]}]]}}, expect: {rejects: [{line: 1}], rows: []}}}"
	)
	for _, c := range []struct{ name, good, from, to string }{
		{"tieout", settings, "warehouse", "warehose"},
		{"tieout", settings, "3", "0"},
		{"tieout", settings, "duckdb", "sqlite"},
		{"source", source, "format: csv, ", ""},
		{"source", source, "false", "maybe"},
		{"source", source, "optional", "optionl"},
		{"model", model, "{latest: [at]}", "newest"},
		{"model", model, "count", "cuont"},
		{"test", test, "model: m, ", ""},
		{"test", test, "line: 1", "line: one"},
		{"test", test, "rows: []", "rows: [1]"},
	} {
		if err := validate(t, c.name, c.good); err != nil {
			t.Errorf("%s: %v", c.good, err)
		}
		if bad := strings.Replace(c.good, c.from, c.to, 1); validate(t, c.name, bad) == nil {
			t.Errorf("%s passes as a %s", bad, c.name)
		}
	}
}
