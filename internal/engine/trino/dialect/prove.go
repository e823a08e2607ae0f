package dialect

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/kit/problem"
)

const legacyDecimals = "set deprecated.legacy-arithmetic-decimal-operators=true in config.properties on every node"

// sums have answers that a server gives only if it rounds no decimal. From release
// 477, Trino by default gives up decimal places when a result could pass 38 digits.
var sums = []struct{ expression, answer, remedy string }{
	{"typeof(0.1)", "decimal(1,1)", "take parse-decimal-literals-as-double out of config.properties"},
	{"cast(1.0000000001 as decimal(38,10)) * cast(1.0000000001 as decimal(38,10))", "1.00000000020000000001", legacyDecimals},
	{"cast(1 as decimal(38,0)) + cast(0.0000000001 as decimal(38,10))", "1.0000000001", legacyDecimals},
	{"cast(1 as decimal(38,0)) - cast(0.0000000001 as decimal(38,10))", "0.9999999999", legacyDecimals},
	{"div_exact(cast(2 as decimal(38,10)), cast(3 as decimal(38,10)), 10)", "0.6666666667", legacyDecimals},
}

// ProveDecimals refuses a server that would round amounts.
func ProveDecimals(ctx context.Context, server Server) error {
	selected := make([]string, len(sums))
	for i, sum := range sums {
		selected[i] = "cast(" + sum.expression + " as varchar)"
	}
	result, err := server.Query(ctx, Tables{}.Bind("select "+strings.Join(selected, ", ")))
	if err != nil {
		return fmt.Errorf("try Trino's decimals: %w", err)
	}
	for i, sum := range sums {
		if got := result.Rows[0][i].String; got != sum.answer {
			return problem.New(fmt.Sprintf("this Trino would round amounts: %s is %s there, and not %s; %s", sum.expression, got, sum.answer, sum.remedy))
		}
	}
	return nil
}

var (
	sampleColumns = []engine.Column{{Name: "amount", Type: "DECIMAL(9,2)"}, {Name: "n", Type: "BIGINT"}, {Name: "score", Type: "DOUBLE"}}
	// samples has a query for each thing that the float check must see in a plan, and one that it must let pass.
	samples = []struct {
		query string
		exact bool
	}{
		{"select amount * n from t where score > 0.5", true},
		{"select cast(score as decimal(9,2)) from t", false},
		{"select 1 from t where score > amount", false},
		{"select cast(stddev(n) as varchar) from t", false},
	}
)

// ProvePlans refuses a server whose plans the float check cannot read. Their form is no promise of Trino's.
func ProvePlans(ctx context.Context, server Server) error {
	tables := Tables{"main.t": standIn(sampleColumns)}
	var proofs errgroup.Group
	for _, sample := range samples {
		proofs.Go(func() error {
			breach, err := findBreach(ctx, server, tables.Bind(sample.query))
			if err != nil {
				return fmt.Errorf("try Trino's plans: %w", err)
			}
			if exact := breach == ""; exact != sample.exact {
				return problem.New(fmt.Sprintf("tieout misreads this Trino's plan for `%s`, so it could not keep floats out of amounts; "+
					"no setting mends that, so use Trino 434, which it is tested with", sample.query))
			}
			return nil
		})
	}
	return proofs.Wait()
}
