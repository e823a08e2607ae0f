package screen

import (
	"bytes"
	"slices"

	"github.com/tieout/tieout/internal/record"
	"github.com/tieout/tieout/internal/record/jsontext"
)

// mayBeJSON is true for a text that could hold an object.
func mayBeJSON(written []byte) bool { return bytes.IndexByte(written, '{') >= 0 }

// screenEmbedded deals with a text that is itself JSON and has a rule's key. That refuses
// a delivery. A stored batch cannot be refused, so there the text is replaced whole.
func (g *guard) screenEmbedded(c record.Cell) {
	if !mayBeJSON(g.record[c.Start:c.End]) {
		return
	}
	text := bytes.TrimSpace(record.Unescape(g.record, c, new([]byte)))
	if jsontext.Check(text) != record.Sound {
		return
	}
	// Each rule is tried on a copy, since walking notes what it finds and replaces.
	inner := guard{source: g.source, declared: g.declared, mac: g.mac, stored: true, record: text, path: slices.Clone(g.path)}
	for _, r := range g.rules {
		inner.rules = append(inner.rules, &rule{path: r.path, folded: r.folded, pattern: r.pattern, hashed: r.hashed})
	}
	inner.walk(0)
	for i, r := range g.rules {
		if met := inner.rules[i].exposed || r.forbids() && inner.rules[i].found; !met {
			continue
		}
		r.found = true
		if !g.stored {
			g.embedded = r
		} else if inner.rules[i].exposed {
			g.replace(c, r)
			return
		}
	}
}
