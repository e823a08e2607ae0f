// Package sitetest gives the stages' tests a small project on the real engine.
package sitetest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tieout/tieout/internal/jobs/site"
)

// The files of the project.
const (
	Source    = "sources/sales.yaml"
	Validated = "models/validated/sales.sql"
	Published = "models/published/shops.sql"
)

// New returns a project that ties out: three sales in two shops.
func New(t *testing.T) *site.Site {
	t.Helper()
	s, err := site.Open(t.Context(), t.TempDir(), site.Options{})
	if err != nil {
		t.Fatal(err)
	}
	Write(t, s, Source, "format: csv\nfiles: data/*.csv\nfields: {id: integer, shop: text, amount: 'decimal(9,2)'}\n")
	Write(t, s, Validated, "/*---\ngrain: [id]\n---*/\nselect * from raw.sales")
	Write(t, s, Published, "/*---\ngrain: [shop]\nreconcile: [{sum: [amount]}]\n---*/\nselect shop, sum(amount) as amount from validated.sales group by shop")
	Write(t, s, "data/1.csv", "id,shop,amount\n1,a,10.00\n2,a,0.01\n3,b,5.00\n")
	return s
}

// Write makes one of the project's files.
func Write(t *testing.T, s *site.Site, name, text string) {
	t.Helper()
	path := filepath.Join(s.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// Edit is a change to one file: a text that is replaced, or without Old the whole file. The zero value changes nothing.
type Edit struct{ File, Old, New string }

// Apply makes the change.
func (e Edit) Apply(t *testing.T, s *site.Site) {
	t.Helper()
	if e.File == "" {
		return
	}
	text := e.New
	if e.Old != "" {
		old, err := os.ReadFile(filepath.Join(s.Dir, e.File))
		if err != nil || !strings.Contains(string(old), e.Old) {
			t.Fatalf("%s lacks %q: %v", e.File, e.Old, err)
		}
		text = strings.Replace(string(old), e.Old, e.New, 1)
	}
	Write(t, s, e.File, text)
}
