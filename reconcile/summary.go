package reconcile

import (
	"cmp"
	"maps"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/models"
)

// summarize writes the balance of a model that reads a source. Its totals come
// from the control totals, and their split from the stored rows.
func (ch *checker) summarize() {
	balance := &ch.proof.Balance
	none := Tally{Sums: make([]decimal.Decimal, len(ch.Amounts))}
	by := Outcomes[Tally]{none, none, none, none, none, none}
	causes, unknown := map[string]Tally{}, map[string]map[string]int64{}
	because := func(reason string, t Tally) {
		sum := causes[reason]
		sum.add(t)
		causes[reason] = sum
		by.Rejected.add(t)
	}

	totals, unreadable := addSums(none.Sums, ch.proof.Derived), make([]int64, len(ch.Amounts))
	for _, b := range ch.table.Batches() {
		balance.Batches++
		balance.Records += b.Records + b.Erased.Records
		balance.Ignored += b.Ignored
		erased := Tally{Rows: b.Erased.Records, Sums: ch.follow(b.Erased.Sums)}
		by.Erased.add(erased)
		totals = addSums(addSums(totals, ch.follow(b.Sums)), erased.Sums)
		for i, amount := range ch.Amounts {
			unreadable[i] += b.Erased.Records - b.Erased.Read[amount.Field]
		}
		for _, r := range b.Rejects {
			sums := ch.follow(r.Sums)
			because(r.Reason, Tally{Rows: r.Count, Sums: sums})
			totals = addSums(totals, sums)
			for i, amount := range ch.Amounts {
				n := r.Unreadable[amount.Field]
				if amount.Field == "" {
					n = r.Count
				}
				if unknown[r.Reason] == nil {
					unknown[r.Reason] = map[string]int64{}
				}
				unreadable[i] += n
				unknown[r.Reason][amount.Name] += n
			}
		}
	}

	filters := map[int]Tally{}
	for _, t := range ch.proof.Tallies {
		switch {
		case t.Verdict > 0 && ch.isFilter(t.Verdict):
			filters[t.Verdict] = t
			by.Filtered.add(t)
		case t.Verdict > 0:
			because(ch.Conditions[t.Verdict-1].Reason, t)
		case t.Fate == 0:
			by.Accepted.add(t)
		case t.Fate == models.Superseded:
			by.Superseded.add(t)
			fallthrough
		default:
			by.Duplicates.add(t)
		}
	}

	balance.Source = ch.Source.Name
	balance.Outcomes = each(by, func(t Tally) int64 { return t.Rows })
	for i, amount := range ch.Amounts {
		sums := each(by, func(t Tally) string { return t.Sums[i].StringFixed(amount.Scale) })
		balance.Money = append(balance.Money, Money{amount.Name, totals[i].StringFixed(amount.Scale), sums, unreadable[i]})
	}
	for i, condition := range ch.Conditions {
		if condition.Kind == models.Filter {
			balance.Filters = append(balance.Filters, ch.cause(condition.Name, filters[i+1]))
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(causes)) {
		cause := ch.cause(reason, causes[reason])
		cause.Unreadable = unknown[reason]
		balance.Rejects = append(balance.Rejects, cause)
	}
	slices.SortStableFunc(balance.Rejects, func(a, b Cause) int { return cmp.Compare(b.Records, a.Records) })
}

// follow puts sums by field in the order of the model's amounts.
func (ch *checker) follow(byField map[string]decimal.Decimal) []decimal.Decimal {
	sums := make([]decimal.Decimal, len(ch.Amounts))
	for i, amount := range ch.Amounts {
		sums[i] = byField[amount.Field]
	}
	return sums
}

func (ch *checker) cause(reason string, t Tally) Cause {
	cause := Cause{Reason: reason, Records: t.Rows, Money: map[string]string{}}
	for i, sum := range t.Sums {
		cause.Money[ch.Amounts[i].Name] = sum.StringFixed(ch.Amounts[i].Scale)
	}
	return cause
}

func each[T any](by Outcomes[Tally], figure func(Tally) T) Outcomes[T] {
	return Outcomes[T]{figure(by.Accepted), figure(by.Rejected), figure(by.Duplicates), figure(by.Superseded), figure(by.Filtered), figure(by.Erased)}
}
