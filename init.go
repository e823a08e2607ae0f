package tieout

import (
	"embed"
	"io/fs"
	"strings"

	"github.com/tieout/tieout/internal/jobs/draft"
)

type (
	// DraftOptions say what to draft a project from.
	DraftOptions = draft.Options
	// Drafted is a project that was drafted from real files.
	Drafted = draft.Drafted
	// Question is something that the files do not tell, and that would change the figures.
	Question = draft.Question
	// Choice is one answer to it.
	Choice = draft.Choice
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
	return draft.WriteProject(dir, files)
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

// Draft writes contracts and models for some data files. It overwrites nothing.
func Draft(dir string, o DraftOptions) (Drafted, error) { return draft.Write(dir, o) }
