package models

import (
	"context"
	"fmt"
	"slices"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/kit/words"
)

const frozenFile = "private/frozen.json"

// Frozen holds the validated rows of batches whose bytes are gone, by the print of the
// query that gave them. It is kept apart from the state, as it cannot be built again.
type Frozen map[string]FrozenTable

// FrozenTable is what one query made of such batches.
type FrozenTable struct {
	Model   string          `json:"model"`
	Source  string          `json:"source"`
	Columns []engine.Column `json:"columns"`
	Carried []engine.Column `json:"carried,omitempty"`
	Amounts []Amount        `json:"amounts,omitempty"`
	Parts   []FrozenPart    `json:"parts"`
}

// FrozenPart is the rows of some batches, with what it takes to erase a subject from them.
type FrozenPart struct {
	Part
	// Fingerprint is that of the model that judged the rows.
	Fingerprint string `json:"fingerprint"`
	// Marks has the mark of each record's value in each of Fields, which are listed
	// by subject. So rows can be found whatever the query made of those fields.
	Marks  *engine.Part        `json:"marks,omitempty"`
	Fields map[string][]string `json:"fields,omitempty"`
	// Hashed has, by column, the batches whose values were redacted after they were frozen.
	Hashed map[string][]int `json:"hashed,omitempty"`
}

// ReadFrozen returns a warehouse's frozen rows.
func ReadFrozen(ctx context.Context, store engine.Store) (Frozen, error) {
	frozen := Frozen{}
	_, err := engine.Load(ctx, store, frozenFile, &frozen)
	return frozen, err
}

// Save makes the frozen rows the warehouse's.
func (f Frozen) Save(ctx context.Context, store engine.Store) error {
	return engine.Save(ctx, store, frozenFile, f)
}

// Stored returns every part that is frozen.
func (f Frozen) Stored() (stored []engine.Part) {
	for _, t := range f {
		for _, part := range t.Parts {
			stored = slices.Concat(append(stored, part.Rows), present(part.Untyped), present(part.Digests), present(part.Marks))
		}
	}
	return stored
}

// batches returns the numbers of the batches that are frozen.
func (t FrozenTable) batches() map[int]bool {
	numbers := map[int]bool{}
	for _, part := range t.Parts {
		for _, b := range part.Batches {
			numbers[b.Batch] = true
		}
	}
	return numbers
}

// checkFrozen refuses steps that would have to type bytes that are gone.
func (b Build) checkFrozen(steps []Step) error {
	for _, step := range steps {
		m := b.Project.Model(step.Model)
		frozen := b.State.Frozen[m.queryPrint].batches()
		lacking := slices.DeleteFunc(slices.Clone(step.added), func(batch Batch) bool { return !batch.Gone() || frozen[batch.Number] })
		if len(lacking) == 0 {
			continue
		}
		first := lacking[0]
		return problem.Refusal(fmt.Sprintf("%s cannot be built (%s): it needs the bytes of %s that retention has dropped, "+
			"such as batch %d (%s) on %s, and no rows are frozen for this query and contract; "+
			"undo the change and make it in a model that reads the frozen one, or give the history up with `tieout batch exclude %[4]d --reason TEXT`",
			m.Name, step.Why, words.Count(len(lacking), "batch"), first.Number, first.Path, first.DroppedOn))
	}
	return nil
}

// checkRetention keeps out of a source with retention any model whose old rows would have to be typed again some day.
func (c *check) checkRetention() {
	if c.Source == nil || c.Source.Retention == 0 {
		return
	}
	at, why := problem.Position{File: c.Path, Line: 1}, ""
	switch {
	case len(c.Reads) > 0:
		why = "looks up " + c.Reads[0]
	case c.Syntax.Clock != engine.NoClock:
		why = "reads the clock"
	default:
		return
	}
	c.problems.Add(at, fmt.Sprintf("the query %s, so its rows would need raw bytes that `retention` in %s drops; "+
		"do that in a following model", why, c.Source.Path))
}

// thaw adds the frozen rows of the new batches that have no bytes, and returns the other batches.
func (j *job) thaw(ctx context.Context) ([]Batch, error) {
	keys := map[int]string{}
	for _, b := range j.step.added {
		if b.Gone() {
			keys[b.Number] = b.key()
		}
	}
	for _, frozen := range j.State.Frozen[j.queryPrint].Parts {
		part, wanted := frozen.Part, func(b Typed) bool { return keys[b.Batch] != "" }
		if !slices.ContainsFunc(part.Batches, wanted) {
			continue
		}
		err := frozen.check(ctx, j.engine)
		if err == nil {
			part, err = j.narrow(ctx, part, wanted, frozen.Fingerprint != j.Fingerprint || len(j.Consults) > 0 || j.ClockJudges != engine.NoClock)
		}
		if err != nil {
			return nil, err
		}
		for i, b := range part.Batches {
			part.Batches[i].Key = keys[b.Batch]
		}
		j.table.Parts = append(j.table.Parts, part)
	}
	return slices.DeleteFunc(slices.Clone(j.step.added), Batch.Gone), nil
}

// narrow returns a part with only the wanted batches. Unless it must, it does not write the rows again.
func (j *job) narrow(ctx context.Context, part Part, wanted func(Typed) bool, rejudge bool) (Part, error) {
	narrowing := *j
	narrowing.step.dropped = map[string]bool{}
	for _, b := range part.Batches {
		if !wanted(b) {
			narrowing.step.dropped[b.Key] = true
		}
	}
	if rejudge || len(narrowing.step.dropped) > 0 {
		return narrowing.rewrite(ctx, []Part{part})
	}
	part.Batches = slices.Clone(part.Batches)
	return part, nil
}

func (p FrozenPart) check(ctx context.Context, e engine.Engine) error {
	for _, stored := range slices.Concat([]engine.Part{p.Rows}, present(p.Untyped), present(p.Digests), present(p.Marks)) {
		intact, err := e.Intact(ctx, stored)
		if err != nil {
			return err
		}
		if !intact {
			return problem.Refusal(fmt.Sprintf("%s is missing or altered, and it held the frozen rows of batch %d, whose bytes retention has dropped; "+
				"restore that file from a backup", stored.Name, p.Batches[0].Batch))
		}
	}
	return nil
}
