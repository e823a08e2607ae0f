package contracts

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/kit/problem"
)

func (f *Field) checkAlso() error {
	if slices.Contains(f.also, "") {
		return errors.New("also has an empty name; read a column that has none by its number, as in `from: 3`")
	}
	return nil
}

// checkOtherNames sees to it that a name under also leads to one value, in the place where its field looks.
func (s *Source) checkOtherNames(problems *problem.List) {
	for _, f := range s.Fields {
		outer := f.path()[:len(f.path())-1]
		for _, name := range f.also {
			reads := func(other Field) bool {
				path := strings.Join(other.path(), ".")
				return path != strings.Join(f.path(), ".") && (path == strings.Join(append(slices.Clip(outer), name), ".") || slices.Contains(other.also, name) && len(other.path()) == 1)
			}
			switch {
			case !s.header:
				problems.Add(f.At, f.Name+": with header: false, columns have no names; remove also")
			case strings.Contains(name, ".") && !s.Format.Flat():
				problems.Add(f.At, fmt.Sprintf("%s: also gives other names for the last key of the path, so write no dots in %q", f.Name, name))
			case slices.ContainsFunc(s.Fields, reads):
				problems.Add(f.At, fmt.Sprintf("%s: another field reads %q; keep it in one of them", f.Name, name))
			}
		}
	}
}

// lacking returns the optional fields for which a batch has no column, or where there are no columns, no value.
func (s *Source) lacking(rows tableRows, all *tally) (names []string) {
	for i, f := range s.Fields {
		present := all.nulls[i] < all.typed
		if rows != nil {
			_, present = rows.column(f.slot)
		}
		if f.Optional && !present {
			names = append(names, f.Name)
		}
	}
	return names
}

// Rename is a field that a batch may hold under a name that the contract does not know.
type Rename struct {
	Field string
	// Batch is the first that lacks the field and has one of the Names.
	Batch int
	Names []string
}

// Renames finds the optional fields that a batch lacks while it has a column or key that may stand in for them.
func (s *Source) Renames(batches []Totals) (renames []Rename) {
	for i := range s.Fields {
		f := &s.Fields[i]
		if !f.Optional {
			continue
		}
		// A name that has stood beside the field is not another name for it.
		beside, wasThere := map[string]bool{}, false
		for _, b := range batches {
			if b.Typed > 0 && !slices.Contains(b.Lacking, f.Name) {
				wasThere = true
				for _, name := range slices.Concat(b.NewFields, b.Unread) {
					beside[strings.ToLower(name)] = true
				}
			}
		}
		for _, b := range batches {
			if b.Typed == 0 || !slices.Contains(b.Lacking, f.Name) {
				continue
			}
			names := slices.DeleteFunc(slices.Concat(b.NewFields, b.Unread), func(name string) bool {
				return beside[strings.ToLower(name)] || !s.mayStandIn(name, f, wasThere)
			})
			if len(names) > 0 {
				renames = append(renames, Rename{f.Name, b.Batch, names})
				break
			}
		}
	}
	return renames
}

// mayStandIn judges a name that has never been seen beside the field.
func (s *Source) mayStandIn(name string, f *Field, wasThere bool) bool {
	found, wanted := gist(name), gist(strings.Join(f.path(), "."))
	// The batch that had the column is no longer there to say so.
	forgets := s.Snapshot || s.Redelivery == Replace
	switch {
	case found == wanted && found != "":
		return true
	case s.Format.Flat():
		return wasThere || forgets && f.IsMoney()
	}
	// JSON leaves keys out as it likes, so there it takes an amount and a likeness.
	return wasThere && f.isAmount() && found != "" && (strings.Contains(found, wanted) || strings.Contains(wanted, found))
}

var trimmings = regexp.MustCompile(`\(.*?\)|[^\pL\pN]`)

// gist is what is left of a name without letter case, punctuation, a remark in brackets and a plural.
func gist(name string) string {
	return strings.TrimSuffix(trimmings.ReplaceAllString(strings.ToLower(name), ""), "s")
}
