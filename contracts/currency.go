package contracts

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/record/column"
)

const (
	// usualCurrency is the field that holds the currency of amounts that name none.
	usualCurrency = "currency"
	noCurrency    = "none"
)

// minorUnits matches the name of an integer that is money, as payment providers write it.
var minorUnits = regexp.MustCompile(`(?i)(^|[^a-z])(amount|cents)($|[^a-z])`)

// linkCurrencies gives each amount among the fields the field that holds its currency.
func linkCurrencies(fields []Field) error {
	var holders []string
	for _, f := range fields {
		if f.Type.Kind == column.Text || f.Type.Kind == column.Integer || f.Type.Kind == column.Bigint {
			holders = append(holders, f.Name)
		}
	}
	holder := func(name string) string {
		i := slices.IndexFunc(holders, func(holder string) bool { return strings.EqualFold(holder, name) })
		if i < 0 {
			return ""
		}
		return holders[i]
	}
	for i := range fields {
		f := &fields[i]
		switch {
		case f.DeclaredCurrency == noCurrency:
		case f.DeclaredCurrency != "":
			f.Currency = holder(f.DeclaredCurrency)
			if f.Currency == "" || f.Currency == f.Name {
				return fmt.Errorf("%s: currency names the text or integer field that holds this amount's currency, or is none; %s",
					f.Name, problem.Suggest(f.DeclaredCurrency, holders))
			}
		case f.IsMoney() && f.Subject == "":
			f.Currency = holder(usualCurrency)
		}
		f.CurrencyField = slices.IndexFunc(fields, func(holder Field) bool { return holder.Name == f.Currency })
	}
	return nil
}

func (f *Field) checkCurrency() error {
	declares := func(f Field) bool { return f.DeclaredCurrency != "" }
	switch {
	case declares(*f) && !f.IsAmount():
		return errors.New("currency applies only to decimal, integer and bigint; remove it")
	case declares(*f) && f.Subject != "":
		return errors.New("a field that identifies a subject is no amount; remove currency")
	case slices.ContainsFunc(f.Members, declares), f.Element != nil && declares(*f.Element):
		return errors.New("currency does not apply inside a list; declare it for the total that the list's amounts are tied to")
	}
	return nil
}

// IsMoney reports whether the field is balanced without being asked.
func (f *Field) IsMoney() bool {
	isMinorUnits := f.IsAmount() && f.Subject == "" && minorUnits.MatchString(f.Name)
	return f.Type.Kind == column.Decimal || f.DeclaredCurrency != "" || isMinorUnits
}
