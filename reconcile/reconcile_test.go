package reconcile_test

import (
	"slices"
	"testing"

	"github.com/tieout/tieout/internal/jobs/build"
	"github.com/tieout/tieout/internal/jobs/site/sitetest"
	"github.com/tieout/tieout/reconcile"
)

func TestEachCheckCanFail(t *testing.T) {
	const header = "id,shop,amount\n"
	for want, edit := range map[reconcile.Check]sitetest.Edit{
		reconcile.Sum:        {File: sitetest.Published, Old: "group by", New: "where amount > 0.01 group by"},
		reconcile.Grain:      {File: sitetest.Published, Old: "group by shop", New: "group by shop, id"},
		reconcile.Rule:       {File: sitetest.Published, Old: "grain", New: "rules: {large: amount > 5}\ngrain"},
		reconcile.Audit:      {File: sitetest.Published, Old: "grain", New: "audits: {none: select * from validated.sales}\ngrain"},
		reconcile.Coverage:   {File: sitetest.Published, Old: "{sum:", New: `{here: "shop = 'a'", where: "shop = 'a'", sum:`},
		reconcile.Conflict:   {File: "data/2.csv", New: header + "1,a,10.01\n"},
		reconcile.MaxRejects: {File: "data/2.csv", New: header + "4,a,1.005\n"},
	} {
		t.Run(string(want), func(t *testing.T) {
			t.Parallel()
			s := sitetest.New(t)
			edit.Apply(t, s)
			r, err := build.Build(t.Context(), s)
			found := slices.ContainsFunc(r.Findings, func(f reconcile.Finding) bool { return f.Check == want })
			if !found || err == nil || r.Published {
				t.Errorf("got %v and the findings %+v", err, r.Findings)
			}
		})
	}
}

func TestTheBalanceAccountsForEveryRecord(t *testing.T) {
	s := sitetest.New(t)
	sitetest.Edit{File: sitetest.Validated, Old: "grain", New: "max_rejects: 1\nfilters: {test: shop = 'x'}\ngrain"}.Apply(t, s)
	sitetest.Write(t, s, "data/2.csv", "id,shop,amount\n3,b,5.00\n4,x,7.00\nfive,b,2.00\n")
	r, err := build.Build(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	b := r.Models[0]
	if got, want := []int64{b.Records, b.Accepted, b.Duplicates, b.Filtered, b.Rejected}, []int64{6, 3, 1, 1, 1}; !slices.Equal(got, want) {
		t.Errorf("records: got %v, want %v", got, want)
	}
	m := b.Money[0]
	if got, want := []string{m.Total, m.Accepted, m.Duplicates, m.Filtered, m.Rejected}, []string{"29.01", "15.01", "5.00", "7.00", "2.00"}; !slices.Equal(got, want) {
		t.Errorf("money: got %v, want %v", got, want)
	}
	if len(r.LetThrough()) != 1 {
		t.Errorf("the reject is not counted as let through: %q", r.LetThrough())
	}
}
