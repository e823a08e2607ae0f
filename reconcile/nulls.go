package reconcile

import (
	"context"
	"fmt"
	"strings"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/models"
)

// checkSummedNulls finds the nulls that a tie's sums pass over. Both sides leave such an amount out, so they still agree.
func (ch *checker) checkSummedNulls(ctx context.Context, tie models.Tie, c comparison) error {
	for _, sum := range tie.Sum {
		isOptionalColumn := len(sum.Optional) > 0 && sum.Field() != ""
		if sum.Nullable || isOptionalColumn {
			continue
		}
		nullThere, nullHere := []string{sum.There + " is null"}, engine.Ident(sum.Here.Name)+" is null"
		for _, optional := range sum.Optional {
			nullThere = append(nullThere, engine.Ident(optional)+" is not null")
		}
		if len(sum.Optional) > 0 {
			nullHere = "false"
		}
		there, err := ch.count(ctx, c.there+" and "+strings.Join(nullThere, " and "))
		if err != nil {
			return err
		}
		here, err := ch.count(ctx, c.here+" and "+nullHere)
		if err != nil {
			return err
		}
		if there+here == 0 {
			continue
		}
		// The sum of no rows is null, and leaves nothing out.
		if taking, err := ch.count(ctx, tie.Relation+" where "+tie.Where); taking == 0 {
			return err
		}

		f := Finding{Check: Nulls, Mend: []string{
			"give the rows their amount, as by adding what a left join does not find",
			fmt.Sprintf("if null means no amount, write `nullable: [%s]` in %s", sum.Here.Name, ch.Path),
		}}
		if there > 0 {
			f.Message = fmt.Sprintf("what %s is held against is null in rows of %s, so their amount is in no sum", sum.Here.Name, describeFrom(tie))
			f = f.counting(0, there)
		} else {
			f.Message = sum.Here.Name + " is null in rows that a tie sums, so their amount is in no sum"
			f = f.counting(0, here)
		}
		if f.Keys, err = ch.sampleNulls(ctx, tie, there > 0, strings.Join(nullThere, " and "), nullHere); err != nil {
			return err
		}
		ch.find(f)
	}
	return nil
}

// sampleNulls names some rows with such a null, by the grain of the side that has them.
func (ch *checker) sampleNulls(ctx context.Context, tie models.Tie, isThere bool, nullThere, nullHere string) ([]string, error) {
	if from := ch.Project.Model(tie.From); isThere && from != nil {
		return ch.sampleOf(ctx, from, tie.Relation, tie.Where+" and "+nullThere, nil)
	}
	return ch.sample(ctx, ch.Alias(engine.TableIdent(ch.Name)), tie.Here+" and "+nullHere, nil)
}
