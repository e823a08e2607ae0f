package dialect

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/tieout/tieout/internal/engine"
)

// script is a server that answers a query with the row under a key that the query holds.
type script map[string][]string

func (s script) Query(_ context.Context, query string) (engine.Result, error) {
	for key, values := range s {
		if strings.Contains(query, key) {
			var row engine.Row
			for _, value := range values {
				row = append(row, sql.NullString{String: value, Valid: true})
			}
			return engine.Result{Rows: []engine.Row{row}}, nil
		}
	}
	return engine.Result{}, fmt.Errorf("no answer to %s", query)
}

func (script) Columns(context.Context, string) ([]engine.Column, error) { return nil, nil }

func TestRefusesAServerThatRounds(t *testing.T) {
	for remedy, answers := range map[string][]string{
		"legacy-arithmetic-decimal-operators=true": {"decimal(1,1)", "1.000000", "1", "1", "0.6666670000"},
		"parse-decimal-literals-as-double":         {"double", "1.00000000020000000001", "1.0000000001", "0.9999999999", "0.6666666667"},
	} {
		if err := ProveDecimals(t.Context(), script{"select": answers}); err == nil || !strings.Contains(err.Error(), remedy) {
			t.Errorf("got %v, want %s", err, remedy)
		}
	}
}

// newerPlan has an expression on some columns, in the form that Trino's source gives plans after 434.
func newerPlan(expression string) []string {
	return []string{fmt.Sprintf(`{"0": {"details": [%q], "children": [{"outputs": [
		{"type": "decimal(9,2)", "name": "amount"}, {"type": "bigint", "name": "n"}, {"type": "double", "name": "score"},
		{"type": "double", "name": "sum"}, {"type": "double", "name": "bigint"}]}]}}`, expression)}
}

func TestReadsNewerPlans(t *testing.T) {
	for expression, want := range map[string]string{
		"expr := CAST(score AS decimal(9,2))":                              "cast(score as decimal(9,2))",
		"expr := CAST((CASE WHEN b THEN double '0.1' END) AS bigint)":      "cast((case when b then double '0.1' end) as bigint)",
		"(CAST(amount AS double) < score)":                                 "cast(amount as double)",
		"(double '0.5' < sqrt(score))":                                     "",
		"expr := CAST($operator$add(sum(n), bigint '1') AS bigint)":        "",
		"expr := $operator$multiply(amount, CAST(n AS decimal(19,0)))":     "",
		"expr := CAST($operator$multiply(sum, double '100.0') AS integer)": "cast($operator$multiply(sum, double '100.0') as integer)",
	} {
		if got, err := findBreach(t.Context(), script{"explain": newerPlan(expression)}, "select 1"); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", expression, got, err, want)
		}
	}
}

func TestRefusesPlansThatItMisreads(t *testing.T) {
	readable := func() script {
		return script{
			"score > 0.5":    newerPlan("(double '0.5' < score)"),
			"cast(score as":  newerPlan("expr := CAST(score AS decimal(9,2))"),
			"score > amount": newerPlan("(CAST(amount AS double) < score)"),
			"stddev":         newerPlan("stddev := stddev(n)"),
		}
	}
	if err := ProvePlans(t.Context(), readable()); err != nil {
		t.Fatal(err)
	}
	for query, plan := range map[string][]string{
		"score > 0.5":    newerPlan("(CAST(decimal(1,1) '0.5' AS double) < score)"),
		"cast(score as":  {strings.ReplaceAll(newerPlan("expr := CAST(score AS decimal(9,2))")[0], `"name"`, `"id"`)},
		"score > amount": newerPlan("(amount::double < score)"),
		"stddev":         {`{"0": {}}`},
	} {
		server := readable()
		server[query] = plan
		if err := ProvePlans(t.Context(), server); err == nil || !strings.Contains(err.Error(), query) {
			t.Errorf("%s: got %v", query, err)
		}
	}
}
