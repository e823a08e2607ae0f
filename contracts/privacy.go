package contracts

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/bmatcuk/doublestar/v4"

	"github.com/tieout/tieout/internal/column"
	"github.com/tieout/tieout/internal/problem"
	"github.com/tieout/tieout/internal/words"
)

var subjectName = regexp.MustCompile(`^[\p{L}_][\p{L}\p{N}_]*$`)

func (f *Field) parseSubject(name string, _ problem.Position) error {
	if !subjectName.MatchString(name) {
		return fmt.Errorf("write a name such as customer, of letters, digits and underscores, not %q", name)
	}
	f.Subject = strings.ToLower(name)
	return nil
}

func (f *Field) checkSubject() error {
	kind := f.Type.Kind
	switch {
	case f.Subject != "" && kind != column.Text && kind != column.Integer && kind != column.Bigint:
		return errors.New("subject applies only to text, integer and bigint; mark the field that holds the id")
	case f.element != nil && f.element.Subject != "", slices.ContainsFunc(f.members, func(m Field) bool { return m.Subject != "" }):
		return errors.New("subject does not apply inside a list, as a record is erased whole; mark a field of the record")
	}
	return nil
}

func (s *Source) parseRetention(text string, _ problem.Position) (err error) {
	if s.Retention, err = words.ParseAge(text); err == nil && s.Retention == 0 {
		err = errors.New("write a length of time above zero, such as 90d")
	}
	return err
}

// leaf is a field that holds a value, with the keys that lead to it through objects and lists.
type leaf struct {
	field      *Field
	name, path string
}

func leaves(fields []Field, name, path string) (all []leaf) {
	for i := range fields {
		f := &fields[i]
		l := leaf{f, dotted(name, f.Name), dotted(path, keyPath(strings.Join(f.path(), ".")))}
		for l.field.element != nil {
			l.field = l.field.element
		}
		if l.field.members != nil {
			all = append(all, leaves(l.field.members, l.name, l.path)...)
		} else {
			all = append(all, l)
		}
	}
	return all
}

func keyPath(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// checkPrivacy turns the names under forbid and redact into dotted paths in lower case.
func (s *Source) checkPrivacy(problems *problem.List) {
	declared := leaves(s.Fields, "", "")
	resolve := func(key string, names []string, check func(name string, reader *leaf) string) []string {
		for i, name := range names {
			var reader *leaf
			names[i] = keyPath(name)
			if at := slices.IndexFunc(declared, func(l leaf) bool { return strings.EqualFold(l.name, name) }); at >= 0 {
				reader, names[i] = &declared[at], declared[at].path
			} else if at := slices.IndexFunc(declared, func(l leaf) bool { return l.path == names[i] }); at >= 0 {
				reader = &declared[at]
			}
			if mistake := check(name, reader); names[i] == "" {
				problems.Add(s.Keys[key], key+": a name is empty; remove it")
			} else if mistake != "" {
				problems.Add(s.Keys[key], key+": "+mistake)
			}
		}
		return slices.Compact(slices.Sorted(slices.Values(names)))
	}
	s.Forbid = resolve("forbid", s.Forbid, func(name string, reader *leaf) string {
		switch {
		case !s.header:
			return "with header: false, columns have no names to forbid; declare the column and redact it"
		case reader != nil:
			return name + " is one of the source's fields; remove it there, or redact it"
		}
		return ""
	})
	s.Redact = resolve("redact", s.Redact, func(name string, reader *leaf) string { return s.redactMistake(name, reader, declared) })
}

func (s *Source) redactMistake(name string, reader *leaf, declared []leaf) string {
	if reader != nil {
		if kind := reader.field.Type.Kind; kind != column.Text && kind != column.JSON {
			return name + " is stored as a hash; give it the type text"
		}
		return ""
	}
	if !s.header {
		return fmt.Sprintf("with header: false, %q must be a field", name)
	}
	for _, l := range declared {
		if strings.HasPrefix(l.path, keyPath(name)+".") {
			return fmt.Sprintf("the field %s reads a key inside %s, which is replaced whole; redact the keys inside it one by one", l.name, name)
		}
		// A misspelt name would let the values in unnoticed.
		if len(name) > 3 && levenshtein.Distance(keyPath(name), strings.ToLower(l.name), nil) <= 2 {
			return fmt.Sprintf("%q is not a field; did you mean %q? If not, declare it as optional text", name, l.name)
		}
	}
	return ""
}

// Introduce tells sources which others name the same files, and checks that none would store what another keeps out.
func Introduce(sources []*Source, problems *problem.List) {
	for i, s := range sources {
		for _, other := range sources[:i] {
			if !s.sharesFiles(other) {
				continue
			}
			s.sharers, other.sharers = append(s.sharers, other), append(other.sharers, s)
			if !slices.Equal(s.Forbid, other.Forbid) || !slices.Equal(s.Redact, other.Redact) {
				problems.Add(s.Keys["files"], fmt.Sprintf("files: %s lands the same files, so one would store what the other keeps out; "+
					"give both the same forbid and redact", other.Path))
			}
		}
	}
}

func (s *Source) sharesFiles(other *Source) bool {
	for _, a := range s.Files {
		for _, b := range other.Files {
			if a == b || doublestar.MatchUnvalidated(a, b) || doublestar.MatchUnvalidated(b, a) {
				return true
			}
		}
	}
	return false
}

// SubjectFields returns the fields that are marked with a subject.
func (s *Source) SubjectFields() []Field {
	return slices.DeleteFunc(slices.Clone(s.Fields), func(f Field) bool { return f.Subject == "" })
}

// Among reports whether the field reads one of some paths, such as those that are redacted.
func (f *Field) Among(paths []string) bool {
	return slices.Contains(paths, keyPath(strings.Join(f.path(), ".")))
}
