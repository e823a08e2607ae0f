package erase

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/column"
	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/words"
	"github.com/tieout/tieout/models"
	"github.com/tieout/tieout/publish"
)

// findFallbacks looks, in the tables that were built last, for keys whose standing version is the
// subject's while another is someone else's. Nothing of the subject's is kept, so the other then stands.
func (j *job) findFallbacks(ctx context.Context) (notes []string, err error) {
	if j.receipt == nil || !slices.ContainsFunc(j.receipt.Models, func(m publish.Model) bool { return m.Superseded > 0 }) {
		return nil, nil
	}
	state, err := models.ReadState(ctx, j.Store)
	if err != nil {
		return nil, err
	}
	altered, err := state.Altered(ctx, j.engine)
	if err != nil {
		return nil, err
	}
	session, err := j.engine.Session(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, session.Close()) }()
	tables := &models.Tables{Engine: j.engine, Built: state.Tables}
	for _, m := range j.receipt.Models {
		if t := state.Tables[m.Name]; m.Superseded == 0 || t == nil || t.Fates == nil || t.Fingerprint != m.Fingerprint || altered[m.Name] {
			continue
		}
		keys, first, err := j.fallbacks(ctx, session, tables, m)
		if err != nil {
			return nil, fmt.Errorf("look for earlier versions in %s: %w", m.Name, err)
		}
		if keys > 0 {
			notes = append(notes, fmt.Sprintf("for %s of %s an erased record had superseded someone else's, which now stands in its place; "+
				"`tieout trace %[2]s _row=%d` shows the first, and a newer version of the key puts it right", words.Count(keys, "key"), m.Name, first))
		}
	}
	return notes, nil
}

func (j *job) fallbacks(ctx context.Context, session engine.Session, tables *models.Tables, m publish.Model) (keys, first int64, err error) {
	built := map[int]bool{}
	for _, b := range tables.Built[m.Name].Batches() {
		built[b.Batch] = true
	}
	var rows []int64
	for _, h := range j.hits {
		for _, position := range h.Erased.Gaps {
			if built[h.batch.Number] {
				rows = append(rows, int64(h.batch.Place)*contracts.RowsPerBatch+position)
			}
		}
	}
	feed, err := session.Feed(ctx, column.Bigints(models.RowColumn, rows), int64(len(rows)))
	if err != nil {
		return 0, 0, err
	}
	erased, _, err := session.Stage(ctx, "select * from "+feed)
	if err != nil {
		return 0, 0, err
	}
	outcomes := tables.Outcomes(m.Name, 0)
	winners := fmt.Sprintf("(select * from %s where _fate = 0 and _row in (select _row from %s))", outcomes, erased)
	result, err := session.Query(ctx, fmt.Sprintf(`
		select count(*), min(_first) from (
			select min(_row) as _first from (%s)
			where _fate = %d and _verdict = 0 and _row not in (select _row from %s)
			group by (%s) having count(*) > 0)`,
		engine.Among(outcomes, winners, m.Grain), models.Superseded, erased, engine.Idents(m.Grain)))
	if err != nil {
		return 0, 0, err
	}
	return engine.Int(result.Rows[0][0]), engine.Int(result.Rows[0][1]), nil
}
