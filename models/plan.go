package models

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tieout/tieout/internal/engine"
	"github.com/tieout/tieout/internal/kit/digest"
	"github.com/tieout/tieout/internal/kit/words"
)

// Action is how a model is brought up to date.
type Action string

// The actions.
const (
	Skip        Action = "skipped"
	Rebuild     Action = "rebuilt"
	Incremental Action = "incremental" // from new batches, or from its input's new rows
	Rejudge     Action = "rejudged"    // its stored rows are judged again, without typing them again
)

// Step is what a run does to one model, and why.
type Step struct {
	Model  string `json:"model"`
	Action Action `json:"action"`
	Why    string `json:"why"`

	// added and dropped are the batches that come and go.
	added   []Batch
	dropped map[string]bool
	// onlyAdds is true when nothing that the table was built from has been changed or taken away.
	onlyAdds bool
}

// Build is all that decides a set of tables, and what there is to start from.
type Build struct {
	Project *Project
	Batches Batches
	// Copies do not count, and are only weighed to see whether that matters.
	Copies Batches
	State  *State
	// AsOf is the time that SQL is told when it reads the clock.
	AsOf time.Time
}

// Plan says what a run would do. A step that is incremental here is still a
// rebuild if new rows upstream turn out to displace old ones. Altered is from [State.Altered].
// Steps that need bytes which retention has dropped are a refusal.
func (b Build) Plan(s Selection, altered map[string]bool) ([]Step, error) {
	asked, err := b.Project.selected(s)
	if err != nil {
		return nil, err
	}
	steps := b.plan(asked, func(m *Model) string { return forced(m, s.Full && asked[m.Name], altered) })
	return steps, b.checkFrozen(steps)
}

// Stale returns the steps that the models' inputs call for.
func (b Build) Stale() []Step {
	every, _ := b.Project.selected(All)
	steps := b.plan(every, func(*Model) string { return "" })
	return slices.DeleteFunc(steps, func(s Step) bool { return s.Action == Skip })
}

func (b Build) plan(asked map[string]bool, force func(*Model) string) []Step {
	steps := []Step{}
	marks := map[string]Mark{}
	for _, m := range b.Project.Models {
		if _, built := asked[m.Name]; !built {
			continue
		}
		step := b.decide(m, marks, force(m))
		steps = append(steps, step)
		var mark Mark
		if prior := b.State.Tables[m.Name]; prior != nil {
			mark = prior.Mark
		}
		if step.Action != Skip {
			mark.Version = b.version(m, marks, "planned")
		}
		if !step.onlyAdds {
			mark.Lineage = ""
		}
		if step.Action != Skip && !step.keepsEpoch(m) {
			mark.Epoch = ""
		}
		marks[m.Name] = mark
	}
	return steps
}

// The reasons to build a model whose inputs are as they were.
const (
	whyFull    = "a full build was asked for"
	whyAltered = "its stored rows were altered"
	whyClock   = "it reads the clock"
)

func forced(m *Model, full bool, altered map[string]bool) string {
	switch {
	case full:
		return whyFull
	case altered[m.Name]:
		return whyAltered
	}
	return ""
}

func (s Step) keepsEpoch(m *Model) bool {
	if m.Source != nil {
		return s.Action == Incremental && len(s.dropped) == 0
	}
	return s.Action == Incremental && m.Layer == Validated && m.Syntax.Additive.Merges == nil
}

// version digests what decides a model's rows. Where that is not all, each build has its own.
func (b Build) version(m *Model, marks map[string]Mark, build string) string {
	texts := []string{m.Fingerprint, fmt.Sprint(b.basis(m))}
	if m.Exempt() != "" {
		texts = append(texts, build)
	}
	for _, name := range m.inputs() {
		texts = append(texts, marks[name].Version)
	}
	if m.Source != nil {
		for _, batch := range b.Batches[m.Source.Name] {
			texts = append(texts, batch.key())
		}
	}
	return digest.Of(texts...)
}

// decide picks the least work that gives what a full build would, from the marks of m's inputs.
func (b Build) decide(m *Model, marks map[string]Mark, force string) Step {
	prior := b.State.Tables[m.Name]
	if prior == nil {
		return b.rebuild(m, "it has not been built", false)
	}
	step := Step{Model: m.Name, Action: Skip, Why: "it is up to date"}
	if m.Source != nil {
		step.added, step.dropped = compare(prior, b.Batches[m.Source.Name])
		b.retypeUndigested(m, prior, &step)
	}
	force = cmp.Or(force, b.basis(m).changeFrom(prior.Basis))
	step.onlyAdds = prior.Fingerprint == m.Fingerprint && len(step.dropped) == 0 && (force == "" || force == whyClock)
	var changed []string
	for _, name := range m.inputs() {
		if marks[name].Version != prior.Inputs[name].Version {
			changed = append(changed, name)
			step.onlyAdds = step.onlyAdds && marks[name].Lineage == prior.Inputs[name].Lineage
		}
	}

	switch {
	case prior.QueryPrint != m.queryPrint && m.Source != nil:
		return b.rebuild(m, "its query or its source's contract changed", false)
	case prior.Fingerprint != m.Fingerprint && m.Source == nil:
		return b.rebuild(m, "its query changed", false)
	case force != "" && (force != whyClock || m.Syntax.Clock != engine.NoClock):
		return b.rebuild(m, force, step.onlyAdds)
	case m.Source != nil:
		return b.decideTyped(m, prior, step, changed, force)
	case len(changed) == 0:
		return step
	}
	if why := obstacle(m, prior, marks, changed); why != "" {
		return b.rebuild(m, why, step.onlyAdds)
	}
	step.Action, step.Why = Incremental, changed[0]+" only gained rows"
	return step
}

func (b Build) decideTyped(m *Model, prior *Table, step Step, changed []string, force string) Step {
	lookups := slices.DeleteFunc(slices.Clone(changed), func(name string) bool { return !slices.Contains(m.Reads, name) })
	var why []string
	switch {
	case len(lookups) > 0:
		return b.rebuild(m, strings.Join(lookups, ", ")+" changed", step.onlyAdds)
	case prior.Fingerprint != m.Fingerprint:
		step.Action, why = Rejudge, []string{"its header changed"}
	case len(changed) > 0:
		step.Action, why = Rejudge, []string{strings.Join(changed, ", ") + " changed"}
	case force != "":
		step.Action, why = Rejudge, []string{force}
	case len(step.added)+len(step.dropped) > 0:
		step.Action = Incremental
	default:
		return step
	}
	held := map[int]bool{}
	for _, typed := range prior.Batches() {
		held[typed.Batch] = true
	}
	again := 0
	for _, batch := range step.added {
		if held[batch.Number] {
			again++
		}
	}
	if added := len(step.added) - again; added > 0 {
		why = append(why, words.Count(added, "new batch"))
	}
	if dropped := len(step.dropped) - again; dropped > 0 {
		why = append(why, words.Count(dropped, "batch")+" no longer live")
	}
	if again > 0 {
		why = append(why, words.Count(again, "batch")+" to be read again")
	}
	step.Why = strings.Join(why, ", ")
	return step
}

// obstacle says why a model that reads no source cannot be computed in part, if it cannot.
func obstacle(m *Model, prior *Table, marks map[string]Mark, changed []string) string {
	additive, list := m.Syntax.Additive, strings.Join(changed, ", ")
	switch {
	case additive == nil, len(changed) > 1, changed[0] != additive.Table,
		additive.Merges != nil && slices.ContainsFunc(m.Columns, engine.Column.HasFloat):
		return list + " changed, and its query needs all of their rows"
	case marks[additive.Table].Epoch != prior.Inputs[additive.Table].Epoch:
		return list + " changed in earlier rows"
	case len(prior.Parts) >= manyParts:
		return "its many parts are due to be joined"
	}
	return ""
}

func (b Build) rebuild(m *Model, why string, onlyAdds bool) Step {
	step := Step{Model: m.Name, Action: Rebuild, Why: why, onlyAdds: onlyAdds}
	if m.Source != nil {
		step.added = b.Batches[m.Source.Name]
	}
	return step
}

// compare returns the live batches that a table lacks, and the keys of those that it holds and should not.
func compare(t *Table, live []Batch) (added []Batch, dropped map[string]bool) {
	dropped = map[string]bool{}
	for _, typed := range t.Batches() {
		dropped[typed.Key] = true
	}
	for _, batch := range live {
		if key := batch.key(); dropped[key] {
			delete(dropped, key)
		} else {
			added = append(added, batch)
		}
	}
	return added, dropped
}
