package models

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tieout/tieout/internal/kit/problem"
	"github.com/tieout/tieout/internal/table"
)

// Selection says which models to build. What they depend on is built too, if it is out of date.
type Selection struct {
	Layer table.Layer
	// Models are named as validated.payments, or as payments where that is not ambiguous.
	Models []string
	// Full rebuilds the selected models from their inputs, whether or not they are out of date.
	Full bool
}

// All selects every model.
var All = Selection{}

// Find returns the model that a user's name means.
func (p *Project) Find(name string) (*Model, error) {
	var found []*Model
	var known []string
	for _, m := range p.Models {
		if strings.EqualFold(name, m.Name) || strings.EqualFold(name, table.Short(m.Name)) || name == m.Path {
			found = append(found, m)
		}
		known = append(known, m.Name)
		if !strings.Contains(name, ".") {
			known[len(known)-1] = table.Short(m.Name)
		}
	}
	switch len(found) {
	case 0:
		return nil, problem.New(fmt.Sprintf("there is no model %q; %s", name, problem.Suggest(name, known)))
	case 1:
		return found[0], nil
	}
	return nil, problem.New(fmt.Sprintf("%q names two models; say %s or %s", name, found[0].Name, found[1].Name))
}

// selected returns the models to build, and for each whether it was asked for itself.
func (p *Project) selected(s Selection) (map[string]bool, error) {
	if s.Layer != "" && s.Layer != table.Validated && s.Layer != table.Published {
		return nil, problem.New(fmt.Sprintf("there is no layer %q; choose validated or published", s.Layer))
	}
	asked := map[string]bool{}
	for _, name := range s.Models {
		if s.Layer != "" && !strings.Contains(name, ".") {
			name = string(s.Layer) + "." + name
		}
		m, err := p.Find(name)
		if err != nil {
			return nil, err
		}
		asked[m.Name] = true
	}
	for _, m := range slices.Backward(p.Models) {
		if len(s.Models) == 0 && (s.Layer == "" || s.Layer == m.Layer) {
			asked[m.Name] = true
		}
		if _, built := asked[m.Name]; built {
			for _, name := range m.Dependencies() {
				if !asked[name] {
					asked[name] = false
				}
			}
		}
	}
	return asked, nil
}
