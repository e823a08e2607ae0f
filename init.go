package tieout

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/tieout/tieout/internal/jobs/draft"
	"github.com/tieout/tieout/internal/kit/problem"
)

const samplePath = "fixtures/payments"

//go:embed fixtures/payments/sources fixtures/payments/models fixtures/payments/data fixtures/payments/tests
var sample embed.FS

// Init writes a sample project that builds as it is, or else a draft for the data files in
// from, as [Draft] does. It returns the files that it wrote, and overwrites nothing.
func Init(dir string, from ...string) ([]string, error) {
	if len(from) > 0 {
		drafted, err := Draft(dir, DraftOptions{From: from})
		return drafted.Files, err
	}
	files, err := sampleFiles()
	if err != nil {
		return nil, err
	}
	return writeProject(dir, files)
}

// DraftOptions say what to draft a project from.
type DraftOptions struct {
	// From names data files, and folders of them.
	From []string
	// Encoding is that of the files. If it is empty and they are not UTF-8, it becomes a question.
	Encoding string
}

// Drafted is a project that was drafted from real files.
type Drafted struct {
	Files []string `json:"files"`
	// Questions must be answered in the contracts before the project builds.
	Questions []Question `json:"questions,omitempty"`
	// Misfits are the records that the contracts cannot read, and for which a build will refuse.
	Misfits Problems `json:"misfits,omitempty"`
}

type (
	// Question is something that the files do not tell, and that would change the figures.
	Question = draft.Question
	// Choice is one answer to it.
	Choice = draft.Choice
)

// Draft writes contracts and models for some data files. It overwrites nothing.
func Draft(dir string, o DraftOptions) (Drafted, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Drafted{}, err
	}
	project, err := draft.Project(dir, o.From, o.Encoding)
	if err != nil {
		return Drafted{}, err
	}
	files, err := writeProject(dir, project.Texts)
	return Drafted{files, project.Questions, project.Misfits}, err
}

func writeProject(dir string, files map[string][]byte) ([]string, error) {
	// Files that are just as they would be written are from a run that was cut short, unless all of them are.
	var taken, same problem.List
	for name, text := range files {
		list := &taken
		if old, err := os.ReadFile(filepath.Join(dir, name)); errors.Is(err, fs.ErrNotExist) {
			continue
		} else if bytes.Equal(old, text) {
			list = &same
		}
		list.Add(problem.Position{File: name}, "is there already, and init overwrites nothing; move it away, or choose another folder with -C")
	}
	if len(same) == len(files) {
		taken = same
	}
	if err := taken.Err(); err != nil {
		return nil, err
	}
	// Raw data must not end up in version control.
	if _, err := os.Lstat(filepath.Join(dir, ".gitignore")); errors.Is(err, fs.ErrNotExist) {
		files[".gitignore"] = []byte("/warehouse/\n/report.html\n")
	}
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), renameio.WriteFile(path, files[name], 0o644)); err != nil {
			return nil, fmt.Errorf("write %s: %w", name, err)
		}
	}
	return names, nil
}

func sampleFiles() (map[string][]byte, error) {
	files := map[string][]byte{}
	err := fs.WalkDir(sample, samplePath, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[strings.TrimPrefix(name, samplePath+"/")], err = sample.ReadFile(name)
		}
		return err
	})
	return files, err
}
