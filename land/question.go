package land

import (
	"fmt"
	"strings"

	"github.com/tieout/tieout/contracts"
)

// Question is why a batch holds up releases, and what would settle it.
type Question struct {
	Why     string
	Answers []Answer
}

// Answer is one reading of a delivery, and the line that says so.
type Answer struct {
	If, Then string
	// Counted are those of the batches in question whose records then count.
	Counted []int
}

func (a Answer) String() string { return a.If + ", " + a.Then }

func (q Question) String() string {
	texts := []string{q.Why}
	for _, a := range q.Answers {
		texts = append(texts, a.String())
	}
	return strings.Join(texts, "; ")
}

// Command writes the command that makes a ruling on some batches.
func Command(ruling Ruling, batches ...int) string {
	return fmt.Sprintf("tieout batch %s %s --reason TEXT", ruling, Ranges(batches))
}

// Question explains a batch that is [Batch.Open].
func (l *Ledger) Question(source *contracts.Source, b Batch) Question {
	run := func(ruling Ruling, batch int) string { return "run `" + Command(ruling, batch) + "`" }
	declare := func(line string) string { return "declare `" + line + "` in " + source.Path }
	if b.Kind == Unreadable {
		return Question{b.Why, []Answer{{If: "if it should not count, or another file has mended it", Then: run(Exclude, b.Number)}}}
	}
	other := l.Batch(b.Other)
	own, others, both := []int{b.Number}, []int{other.Number}, []int{other.Number, b.Number}
	named := fmt.Sprintf("batch %d (%s)", other.Number, other.Path)
	switch b.Doubt {
	case Redelivered:
		return Question{fmt.Sprintf("batch %d landed from this path with other content", other.Number), []Answer{
			{"if the file holds further records", declare("redelivery: add"), both},
			{"if it corrects the earlier one", declare("redelivery: replace"), own},
			{"if it was sent in error", run(Exclude, b.Number), others},
		}}
	case Unrelated:
		return Question{"it goes by a name of " + named + ", and has other content", []Answer{
			{"if it corrects that batch", run(Exclude, other.Number), own},
			{"if it holds further records", run(Include, b.Number), both},
			{"if it is an older version, or was sent in error", run(Exclude, b.Number), others},
		}}
	case Cut:
		return l.cut(source, b, Answer{"if it is right as it is", run(Include, b.Number), own}, Answer{"if it was cut", "put the whole file back, or " + run(Exclude, b.Number), others})
	case RevivesRecords:
		return Question{fmt.Sprintf("it has grown from batch %d, which is excluded, and would bring those records back", other.Number), []Answer{
			{"if they should count after all", run(Include, other.Number), own},
			{"if not", run(Exclude, b.Number) + ", and land the new records as a file of their own", nil},
		}}
	case Returned:
		return l.returned(source, b, Answer{"if it has been sent again", run(Include, b.Number), nil}, Answer{"if it is an old copy", run(Exclude, b.Number), nil})
	case Identical:
		return Question{"it is identical to " + named + ", and has no other date, so `overlap: each` does not settle it", []Answer{
			{"if it holds new events", run(Include, b.Number), both},
			{"if it is the same file again", run(Exclude, b.Number), others},
		}}
	}
	return Question{Why: fmt.Sprintf("batch %d came from this path before it, and must be settled first", other.Number)}
}

// cut explains a batch that is just the start of another.
func (l *Ledger) cut(source *contracts.Source, b Batch, right, cut Answer) Question {
	if source.Redelivery == contracts.Add {
		right.Counted = append(right.Counted, b.Other)
	}
	return Question{fmt.Sprintf("it is just the start of batch %d, which landed from this path", b.Other), []Answer{cut, right}}
}

// returned explains a batch with text that had been replaced.
func (l *Ledger) returned(source *contracts.Source, b Batch, again, old Answer) Question {
	other := l.Batch(b.Other)
	for _, live := range l.Live(source) {
		if source.Snapshot || live.Place == other.Place {
			old.Counted = append(old.Counted, live.Number)
		}
	}
	again.Counted = append(again.Counted, b.Number)
	if source.Snapshot {
		again.Then += ", or declare `dated` in " + source.Path
	} else {
		again.Counted = append(again.Counted, old.Counted...)
	}
	return Question{fmt.Sprintf("it has the bytes of batch %d (%s), which has been superseded", other.Number, other.Path), []Answer{again, old}}
}
