package contracts

import (
	"errors"
	"fmt"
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
		outer := f.Path()[:len(f.Path())-1]
		for _, name := range f.also {
			reads := func(other Field) bool {
				path := strings.Join(other.Path(), ".")
				return path != strings.Join(f.Path(), ".") && (path == strings.Join(append(slices.Clip(outer), name), ".") || slices.Contains(other.also, name) && len(other.Path()) == 1)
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
