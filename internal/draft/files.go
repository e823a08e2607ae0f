package draft

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/tieout/tieout/contracts"
	"github.com/tieout/tieout/internal/problem"
)

// expand returns the absolute paths of the files in paths and their folders, apart from hidden ones.
func expand(paths []string) (files []string, err error) {
	for _, path := range paths {
		root, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		info, err := os.Stat(root)
		switch {
		case err != nil:
			return nil, problem.New(fmt.Sprintf("%s: %v; name a JSONL or CSV file", path, errors.Unwrap(err)))
		case info.Mode().IsRegular():
			files = append(files, root)
			continue
		case !info.IsDir():
			return nil, problem.New(path + ": a draft reads its data more than once; save it to a file first")
		}
		found, err := doublestar.Glob(os.DirFS(root), "**", doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
		if err != nil {
			return nil, fmt.Errorf("list %s: %w", path, err)
		}
		for _, name := range found {
			if !strings.Contains("/"+name, "/.") {
				files = append(files, filepath.Join(root, name))
			}
		}
	}
	if len(files) == 0 {
		return nil, problem.New("there are no files to draft from; name a JSONL or CSV file")
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

// group is files of one shape.
type group struct {
	contracts.Outline
	Encoding string
	keys     map[string]bool
	paths    []string
}

func groupByShape(files []string) (groups []*group, err error) {
	for _, path := range files {
		g := &group{Encoding: "utf-8", paths: []string{path}}
		if err := g.inSomeEncoding(g.sampleKeys); err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(groups, g.resembles); i >= 0 {
			groups[i].paths = append(groups[i].paths, path)
		} else {
			groups = append(groups, g)
		}
	}
	return groups, nil
}

func (g *group) sampleKeys() (err error) {
	const sampled = 1000
	records := 0
	g.keys = map[string]bool{}
	g.Outline, err = g.explore(g.paths[0], func(record contracts.Value) bool {
		for name := range record.Items() {
			g.keys[strings.ToLower(string(name))] = true
		}
		records++
		return records < sampled
	})
	for _, name := range g.Columns {
		g.keys[strings.ToLower(name)] = true
	}
	if err == nil && len(g.keys) == 0 {
		return problem.New(g.paths[0] + ": there are no records to draft from; give a file with one JSON object a line, or CSV")
	}
	return err
}

// resembles asks for the same columns in CSV, and mostly the same keys in JSON, where some come and go.
func (g *group) resembles(o *group) bool {
	shared := 0
	for name := range g.keys {
		if o.keys[name] {
			shared++
		}
	}
	all := len(g.keys) + len(o.keys) - shared
	if g.Format != o.Format || g.Delimiter != o.Delimiter || g.Encoding != o.Encoding {
		return false
	}
	return shared == all || g.Format == contracts.JSONL && 3*shared >= 2*all
}

// inSomeEncoding reads again as Windows-1252, which spreadsheets write, if the text is not UTF-8.
func (g *group) inSomeEncoding(read func() error) error {
	err := read()
	if errors.Is(err, contracts.ErrEncoding) {
		g.Encoding = "windows-1252"
		err = read()
	}
	if errors.Is(err, contracts.ErrEncoding) {
		return problem.New(g.paths[0] + ": the file starts with UTF-8's byte order mark but is not UTF-8; save it again")
	}
	return err
}

func (g *group) explore(path string, visit func(contracts.Value) bool) (contracts.Outline, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrPermission) {
		return contracts.Outline{}, problem.New(path + ": permission denied; make the file readable")
	}
	if err != nil {
		return contracts.Outline{}, err
	}
	defer func() { _ = f.Close() }() // only read
	outline, err := contracts.Explore(f, g.Encoding, visit)
	return outline, unusable(path+": ", err)
}

var (
	globSyntax = regexp.MustCompile(`[*?\[\]{}\\]`)
	serial     = regexp.MustCompile(`\d[\d_.-]*\d|\d`)
)

// globs names the files from dir. Numbered files get one pattern, if it matches no others, so that the next is found too.
func globs(dir string, paths []string) ([]string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	var exact, patterns []string
	for _, path := range paths {
		if inside, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(inside) {
			path = inside
		}
		folder, name := filepath.Split(globSyntax.ReplaceAllString(filepath.ToSlash(path), `\$0`))
		exact, patterns = append(exact, folder+name), append(patterns, folder+serial.ReplaceAllString(name, "*"))
	}
	if patterns = slices.Compact(patterns); len(patterns) > 1 || len(paths) == 1 {
		return exact, nil
	}
	siblings, err := doublestar.Glob(os.DirFS(filepath.Dir(paths[0])), filepath.Base(patterns[0]))
	if err != nil || len(siblings) != len(paths) {
		return exact, err
	}
	return patterns, nil
}
