package draft

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/problem"
)

// field is one entry of a drafted contract.
type field struct {
	name, typ  string
	from       []string
	optional   bool
	format     string
	nullIf     []string
	mixedSigns bool
	members    []*field // of a list of objects
	element    *field   // of a list of plain values
	guess      string

	profile *profile
}

// chooseFields reads every record of the group.
func (d *draft) chooseFields() error {
	var root *profile
	err := d.inSomeEncoding(func() error {
		root = new(profile)
		pr := &profiler{columns: d.Columns}
		for _, name := range d.Columns {
			pr.member(root, []byte(name), 0)
		}
		for _, path := range d.paths {
			if _, err := d.explore(path, func(record contracts.Value) bool {
				pr.add(root, record, 0)
				return true
			}); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if d.Format == contracts.CSV {
		// No field can read a column whose name is blank or repeated.
		root.members = slices.DeleteFunc(root.members, func(p *profile) bool {
			return p.key == "" || slices.Contains(d.Columns[slices.Index(d.Columns, p.key)+1:], p.key)
		})
		d.chooseDecimalMark(root.members)
	}
	if d.Fields = d.flatten(root, nil, root.objects, names{}); d.Fields == nil {
		return problem.New(d.paths[0] + ": no column has a name of its own; give each one in the header")
	}
	return nil
}

func (d *draft) chooseDecimalMark(columns []*profile) {
	var forPoint, forComma int64
	for _, p := range columns {
		if p.mostly(p.point.reading) {
			forPoint += max(0, p.point.fits-p.comma.fits)
		}
		if p.mostly(p.comma.reading) && p.hasComma {
			forComma += max(0, p.comma.fits-p.point.fits)
		}
	}
	switch {
	case forComma > forPoint:
		d.DecimalMark = ","
	case forPoint > 0 && d.Delimiter == ';':
		d.DecimalMark = "."
	}
}

// flatten makes a field of each value in an object, at any depth. rows is how many records or list elements there are.
func (d *draft) flatten(object *profile, path []string, rows int64, taken names) (fields []*field) {
	for _, p := range object.members {
		from := append(slices.Clone(path), p.key)
		if p.isRecordLike() {
			fields = append(fields, d.flatten(p, from, rows, taken)...)
			continue
		}
		f := d.newField(taken.claim(snakeCase(strings.Join(from, "_"), "field")), p, rows)
		if len(from) > 1 || f.name != p.key {
			f.from = from
		}
		fields = append(fields, f)
	}
	return fields
}

func (p *profile) isRecordLike() bool {
	return p.members != nil && !p.crowded && p.lists+p.scalars == 0
}

func (d *draft) newField(name string, p *profile, rows int64) *field {
	f := &field{name: name, profile: p, optional: p.objects+p.lists+p.scalars < rows}
	switch e := p.elements; {
	case p.objects+p.lists == 0:
		d.chooseScalar(f)
	case p.objects+p.scalars > 0 || e == nil:
		f.typ, f.guess = "json", "the values have no one shape"
	case e.isRecordLike() && e.nulls == 0:
		f.typ, f.members = "list", d.flatten(e, nil, e.objects, names{})
	case e.objects+e.lists == 0:
		f.typ, f.element = "list", d.newField(name, e, e.scalars+e.nulls)
		f.guess = f.element.guess
	default:
		f.typ, f.guess = "json", "the elements have no one shape"
	}
	return f
}

// settings lists a field's keys, apart from the fields of a list.
func (f *field) settings() []string {
	settings := []string{"type: " + yamlText(f.typ)}
	add := func(wanted bool, key, value string) {
		if wanted {
			settings = append(settings, key+": "+value)
		}
	}
	from := yamlText(strings.Join(f.from, "."))
	if slices.ContainsFunc(f.from, func(key string) bool { return strings.Contains(key, ".") }) {
		from = yamlList(f.from)
	}
	add(f.from != nil, "from", from)
	add(f.format != "", "format", yamlText(f.format))
	add(f.optional, "optional", "true")
	add(f.nullIf != nil, "null_if", yamlList(f.nullIf))
	add(f.mixedSigns, "mixed_signs", "true")
	if f.element != nil {
		add(true, "of", f.element.inline(yamlText(f.element.typ)))
	}
	return settings
}

func (f *field) inline(typeAlone string) string {
	if settings := f.settings(); len(settings) > 1 {
		return "{" + strings.Join(settings, ", ") + "}"
	}
	return typeAlone
}

func fieldLines(fields []*field, indent string) string {
	var text string
	for _, f := range fields {
		text += fmt.Sprintf("%s%s:", indent, yamlText(f.name))
		if f.members != nil {
			for _, setting := range append(f.settings(), "fields:") {
				text += "\n" + indent + "  " + setting
			}
			text += "\n" + fieldLines(f.members, indent+"    ")
			continue
		}
		text += " " + f.inline(f.typ)
		if f.guess != "" {
			text += "  # guess: " + f.guess
		}
		text += "\n"
	}
	return text
}
