package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

var consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")

// follow runs the commands in a page's console blocks. What the page shows under
// each must be in its output, in that order; … stands for any text. A command fails
// if and only if the page shows an error from tieout.
func (s site) follow(t *testing.T, page string) {
	text, err := os.ReadFile("../../docs/" + page)
	must(t, err)
	blocks := consoleBlock.FindAllStringSubmatch(string(text), -1)
	if len(blocks) == 0 {
		t.Fatalf("%s has no commands", page)
	}
	for _, block := range blocks {
		for _, step := range strings.Split("\n"+block[1], "\n$ ")[1:] {
			command, shown, _ := strings.Cut(step, "\n")
			cmd := exec.Command("sh", "-c", command)
			cmd.Dir = string(s)
			out, err := cmd.CombinedOutput()
			if (err != nil) != strings.Contains("\n"+shown, "\ntieout: ") {
				t.Fatalf("$ %s\nended with %v:\n%s", command, err, out)
			}
			rest := string(out)
			for piece := range strings.FieldsFuncSeq(shown, func(r rune) bool { return r == '\n' || r == '…' }) {
				var found bool
				_, rest, found = strings.Cut(rest, strings.TrimSpace(piece))
				if !found {
					t.Fatalf("$ %s\n%s shows %q, and the output is:\n%s", command, page, piece, out)
				}
			}
		}
	}
}

func TestRunbook(t *testing.T) {
	t.Parallel()
	site(t.TempDir()).follow(t, "evidence.md")
}

func TestReadme(t *testing.T) {
	t.Parallel()
	site(t.TempDir()).follow(t, "../README.md")
}
