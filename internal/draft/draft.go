// Package draft writes a first project from real files. It reads them with the
// code that a build uses, so the drafts build as they are, and it marks every
// guess in a comment.
package draft

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"text/template"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/problem"
)

// Project drafts a source, a validated model and a published model for each
// shape among the files and folders in paths. It returns their texts by path
// within the project folder dir.
func Project(dir string, paths []string) (map[string][]byte, error) {
	files, err := expand(paths)
	if err != nil {
		return nil, err
	}
	groups, err := groupByShape(files)
	if err != nil {
		return nil, err
	}
	texts, taken := map[string][]byte{}, names{}
	for _, g := range groups {
		d := &draft{group: g, Name: taken.claim(sourceName(g.paths))}
		if d.Files, err = globs(dir, g.paths); err != nil {
			return nil, err
		}
		if err := d.write(texts); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// draft is what the templates see of one source and its models.
type draft struct {
	*group
	Name        string
	Files       []string
	DecimalMark string
	Fields      []*field

	Grain      string // empty when no field was proven unique
	Repeats    string // the likeliest id, when it is not unique
	MaxRejects int64
	Reasons    []string
	By         string // empty when the totals are one row
	Count      string
	Sums       []string
}

func (d *draft) write(texts map[string][]byte) error {
	if err := d.chooseFields(); err != nil {
		return err
	}
	path := "sources/" + d.Name + ".yaml"
	text, err := d.render("source.yaml")
	if err != nil {
		return err
	}
	source, problems := contracts.ParseSource(path, text)
	if len(problems) > 0 {
		return fmt.Errorf("draft a contract for %s: %w", d.paths[0], problems)
	}
	if err := d.rehearse(source); err != nil {
		return unusable("", err)
	}
	d.chooseTotals()
	for path, name := range map[string]string{
		path:                                  "source.yaml",
		"models/validated/" + d.Name + ".sql": "validated.sql",
		"models/published/" + d.Name + "_totals.sql": "published.sql",
	} {
		if texts[path], err = d.render(name); err != nil {
			return err
		}
	}
	return nil
}

// unusable turns the refusal of a file into a mistake in the request.
func unusable(prefix string, err error) error {
	if refusal, ok := errors.AsType[problem.Refusal](err); ok {
		return problem.New(prefix + refusal.Error())
	}
	return err
}

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"yaml": yamlText, "sql": sqlName, "list": yamlList, "fields": fieldLines,
}).ParseFS(templateFiles, "templates/*"))

func (d *draft) render(name string) ([]byte, error) {
	var text bytes.Buffer
	err := templates.ExecuteTemplate(&text, name+".tmpl", d)
	return text.Bytes(), err
}
