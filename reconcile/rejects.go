package reconcile

import (
	"context"
	"fmt"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/column"
	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/words"
	"github.com/tieout/tieout/land"
	"github.com/tieout/tieout/models"
)

// checkRejects judges a batch on its own, so that history cannot dilute a bad delivery.
func (ch *checker) checkRejects(ctx context.Context, b models.Typed, s *stored) error {
	allowed := ch.Contract.MaxRejects.Limit
	if ch.Contract.MaxRejects.Percent {
		allowed = allowed.Mul(decimal.NewFromInt(b.Records + b.Erased.Records - s.filtered)).Shift(-2)
	}
	rejects, keyless := s.untyped+s.rejected, s.untyped
	passes := func() bool { return rejects <= allowed.IntPart() && (keyless == 0 || !ch.NewestWins()) }
	if passes() {
		return nil
	}

	unaccepted, err := ch.notAmong(ctx, ch.Ledger.Accepted(b.Batch, ch.Name))
	if err != nil {
		return err
	}
	open := inBatch(b) + unaccepted
	counts, err := ch.session.Query(ctx, fmt.Sprintf(`
		select (select count(*) from (%s) where %s), (select count(*) from %s where %[2]s)`,
		ch.tables.Rejects(ch.Name), open, ch.tables.Untyped(ch.Name, 0)))
	if err != nil {
		return err
	}
	if rejects, keyless = engine.Int(counts.Rows[0][0]), engine.Int(counts.Rows[0][1]); passes() {
		return nil
	}

	f := Finding{Check: MaxRejects, Message: fmt.Sprintf("batch %d (%s) has %s in %s, and max_rejects allows %s",
		b.Batch, b.File, words.Count(rejects, "reject"), words.Count(b.Records, "record"), allowed.Floor()),
	}.counting(allowed.IntPart(), rejects)
	from := "(" + ch.tables.Rejects(ch.Name) + ")"
	if rejects <= allowed.IntPart() {
		f = Finding{Check: MaxRejects, Message: fmt.Sprintf("batch %d (%s) has %s whose key could not be read; "+
			"any may be the newest version of a published row, so max_rejects does not cover them", b.Batch, b.File, words.Count(keyless, "reject")),
		}.counting(0, keyless)
		from = ch.tables.Untyped(ch.Name, 0)
	}
	f.Mend = []string{
		"correct the file, the source's contract or the model's rules; `tieout rejects` shows the lines",
		fmt.Sprintf("tieout batch accept %d --reason TEXT", b.Batch), exclude(b.Batch),
	}
	// One record for each reason comes before a second for any.
	samples, err := ch.session.Query(ctx, fmt.Sprintf(`
		select _row, _line, _reason from %s where %s
		order by row_number() over (partition by _reason order by _row), _row limit %d`, from, open, mostAlike))
	for _, row := range samples.Rows {
		record := recordAt(b, engine.Int(row[0])%contracts.RowsPerBatch, row[2].String)
		record.Line = engine.Int(row[1])
		f.Records = append(f.Records, record)
	}
	ch.find(f)
	return err
}

func inBatch(b models.Typed) string {
	first := int64(b.Place) * contracts.RowsPerBatch
	return fmt.Sprintf("_row between %d and %d", first, first+contracts.RowsPerBatch-1)
}

// notAmong adds the condition that a record is in none of the accepted sets.
func (ch *checker) notAmong(ctx context.Context, sets []land.Positions) (string, error) {
	var positions []int64
	for _, run := range slices.Concat(sets...) {
		for position := run[0]; position <= run[1]; position++ {
			positions = append(positions, position)
		}
	}
	if len(positions) == 0 {
		return "", nil
	}
	feed, err := ch.session.Feed(ctx, column.Bigints("_position", positions), int64(len(positions)))
	if err != nil {
		return "", err
	}
	accepted, _, err := ch.session.Stage(ctx, "select * from "+feed)
	return fmt.Sprintf(" and %s not in (select _position from %s)", models.PositionOf, accepted), err
}

// checkConflicts reports keys whose rows differ with nothing to say which one stands.
func (ch *checker) checkConflicts(ctx context.Context, conflicts int64) error {
	if conflicts == 0 {
		return nil
	}
	key, outcomes := engine.Idents(append(slices.Clone(ch.Grain), models.RowColumn)), ch.tables.Outcomes(ch.Name, 0)
	rivals, err := ch.session.Query(ctx, fmt.Sprintf(`
		with losers as (select %[1]s from %[2]s where _fate = %[3]d order by _row limit %[4]d)
		select %[1]s from (%[5]s) where _fate <> %[6]d order by %[1]s limit %[7]d`,
		key, outcomes, models.Conflict, mostAlike, ch.SharingGrain(outcomes, "losers"), models.Duplicate, 2*mostAlike))
	f := Finding{Check: Conflict, Message: "rows share the grain and differ",
		Mend: []string{"say which one stands with `on_conflict` in " + ch.Path + "; under `last` or `latest`, a filtered or rejected version leaves its key out"}}.counting(0, conflicts)
	if ch.Contract.OnConflict.Policy == contracts.Latest {
		f.Message, f.Mend = "rows tie for the latest version of a key, and differ", []string{"add a column that breaks the tie to `on_conflict` in " + ch.Path}
	}
	for _, row := range rivals.Rows {
		described := describeKey(ch.Grain, row)
		f.Keys = slices.Compact(append(f.Keys, described))
		f.Records = append(f.Records, ch.record(engine.Int(row[len(ch.Grain)]), described))
	}
	if len(f.Records) > 0 {
		f.Mend = append(f.Mend, exclude(slices.MaxFunc(f.Records, func(a, b Record) int { return a.Batch - b.Batch }).Batch))
	}
	ch.find(f)
	return err
}
