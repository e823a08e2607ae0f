package models

import (
	"fmt"
	"time"

	"github.com/tieout/tieout/internal/engine"
)

// revision is raised when the same batches and model would be stored otherwise, so that what an earlier tieout stored is built again.
const revision = 1

// Basis is what decides a stored table, apart from the project's text and the table's inputs.
type Basis struct {
	// Clock is as much of the clock as its rows depend on.
	Clock string `json:"clock,omitempty"`
	// ZoneRules names the engine's, if it uses any zone but UTC.
	ZoneRules string `json:"zone_rules,omitempty"`
	// Currencies says how the control totals of its source are split.
	Currencies string `json:"currencies,omitempty"`
	Revision   int    `json:"revision,omitempty"`
}

func (b Build) basis(m *Model) Basis {
	var basis Basis
	switch m.clockOfRows() {
	case engine.NoClock:
	case engine.ReadsDate:
		basis.Clock = b.Project.wallClock(b.AsOf).Format(time.DateOnly)
	case engine.ReadsInstant:
		basis.Clock = b.AsOf.UTC().Format(time.RFC3339Nano)
	}
	if m.usesZoneRules {
		basis.ZoneRules = b.Project.zoneRules
	}
	if m.Source != nil {
		basis.Revision = revision
		for _, field := range m.Source.Fields {
			if field.Currency != "" {
				basis.Currencies += fmt.Sprintf("%q in %q; ", field.Name, field.Currency)
			}
		}
	}
	return basis
}

// changeFrom says why a table on an earlier basis must be built again, or gives "".
func (b Basis) changeFrom(earlier Basis) string {
	switch {
	case b.Revision != earlier.Revision:
		return "an earlier version of tieout built it"
	case b.ZoneRules != earlier.ZoneRules:
		return "the rules of time zones may have changed"
	case b.Currencies != earlier.Currencies:
		return "the currencies of its source's amounts changed"
	case b.Clock != earlier.Clock:
		return whyClock
	}
	return ""
}

// clockOfRows is how much of the clock decides the model's rows. The conditions of a model that reads no source leave none out.
func (m *Model) clockOfRows() engine.ClockUse {
	if m.Source == nil {
		return m.Syntax.Clock
	}
	return max(m.Syntax.Clock, m.ClockJudges)
}

// AsBuilt returns the build with the clock of the last run, if a table holds a reading that its own clock would not give.
// So a candidate is judged and published as of one instant, however long ago it was built.
func (b Build) AsBuilt() Build {
	for _, m := range b.Project.Models {
		if t := b.State.Tables[m.Name]; t != nil && t.Basis.Clock != "" && t.Basis.Clock != b.basis(m).Clock {
			b.AsOf = b.State.AsOf
			break
		}
	}
	return b
}
