package report

import (
	"fmt"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/tieout/tieout/reconcile"
)

// The flow's measures, in pixels. page.css gives the lines of its table the same heights.
const (
	flowWidth  = 300
	lineHeight = 46
	// The first line is the accepted records, and is twice as high if others follow.
	tallHeight = 2 * lineHeight
	barWidth   = 8
	thinnest   = 2.0
)

// flow shows where a source's records and their money went: a ribbon leads to each line of a table.
type flow struct {
	reconcile.Balance
	Lines []flowLine
	// Height is that of the lines, and Top and Trunk place the bar that the ribbons start from.
	Height     int
	Top, Trunk float64
}

type flowLine struct {
	// Outcome is also the line's class in page.css.
	Outcome, Reason string
	Records         int64
	Amounts         []share
	// Ribbon is an SVG path, or empty for a line with no records. It ends at a bar from Top.
	Ribbon         string
	Top, Thickness float64
}

// share is an amount, and its size among those of its column as a percentage.
type share struct {
	Amount  string
	Percent float64
}

func newFlow(b reconcile.Balance) flow {
	f := flow{Balance: b}
	add := func(outcome, reason string, records int64, amount func(reconcile.Money) string) {
		line := flowLine{Outcome: outcome, Reason: reason, Records: records}
		for _, m := range b.Money {
			line.Amounts = append(line.Amounts, share{Amount: amount(m)})
		}
		f.Lines = append(f.Lines, line)
	}
	causes := func(outcome string, causes []reconcile.Cause, none func(reconcile.Money) string) {
		if len(causes) == 0 {
			add(outcome, "", 0, none)
		}
		for _, c := range causes {
			add(outcome, c.Reason, c.Records, c.Amount)
		}
	}
	add("accepted", "", b.Accepted, func(m reconcile.Money) string { return m.Accepted })
	add("duplicates", "", b.Duplicates-b.Superseded, func(m reconcile.Money) string {
		all := exact(m.Duplicates)
		return all.Sub(exact(m.Superseded)).StringFixed(-all.Exponent())
	})
	if b.Superseded > 0 {
		add("duplicates", "superseded by another version", b.Superseded, func(m reconcile.Money) string { return m.Superseded })
	}
	causes("filtered", b.Filters, func(m reconcile.Money) string { return m.Filtered })
	causes("rejected", b.Rejects, func(m reconcile.Money) string { return m.Rejected })
	if b.Erased > 0 {
		add("erased", "", b.Erased, func(m reconcile.Money) string { return m.Erased })
	}
	if b.Accepted == b.Records {
		// A filter that matched nothing is still worth a line.
		f.Lines = slices.DeleteFunc(f.Lines, func(l flowLine) bool { return l.Outcome != "accepted" && l.Reason == "" })
	}
	f.drawRibbons()
	f.measureAmounts()
	return f
}

func exact(text string) decimal.Decimal {
	number, _ := decimal.NewFromString(text) // an amount that is unreadable has no size
	return number
}

func (f *flow) drawRibbons() {
	first := lineHeight
	if len(f.Lines) > 1 {
		first = tallHeight
	}
	f.Height = first + lineHeight*(len(f.Lines)-1)
	// One scale for all, at which each ribbon fits its line.
	scale := float64(first-8) / float64(max(f.Records, 1))
	for _, line := range f.Lines[1:] {
		scale = min(scale, (lineHeight-4)/float64(max(line.Records, 1)))
	}
	for i := range f.Lines {
		if line := &f.Lines[i]; line.Records > 0 {
			line.Thickness = max(thinnest, scale*float64(line.Records))
			f.Trunk += line.Thickness
		}
	}
	f.Top = (float64(f.Height) - f.Trunk) / 2
	from := f.Top
	for i := range f.Lines {
		line := &f.Lines[i]
		if line.Records == 0 {
			continue
		}
		line.Top = float64(first+i*lineHeight) - (lineHeight+line.Thickness)/2
		if i == 0 {
			line.Top = (float64(first) - line.Thickness) / 2
		}
		line.Ribbon = fmt.Sprintf("M%[1]d %.1[4]f C%[2]d %.1[4]f %[2]d %.1[5]f %[3]d %.1[5]f V%.1[7]f C%[2]d %.1[7]f %[2]d %.1[6]f %[1]d %.1[6]f Z",
			barWidth, flowWidth/2, flowWidth-barWidth, from, line.Top, from+line.Thickness, line.Top+line.Thickness)
		from += line.Thickness
	}
}

// measureAmounts goes by absolute values, so that refunds do not hide charges.
func (f *flow) measureAmounts() {
	for column := range f.Money {
		var all float64
		for _, line := range f.Lines {
			all += exact(line.Amounts[column].Amount).Abs().InexactFloat64()
		}
		for _, line := range f.Lines {
			if size := exact(line.Amounts[column].Amount).Abs().InexactFloat64(); size > 0 {
				line.Amounts[column].Percent = max(2, 100*size/all)
			}
		}
	}
}
