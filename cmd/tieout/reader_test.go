package main

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tieout/tieout/internal/store/folder"
)

func TestAnotherUserReadsTheReleaseAndNothingPrivate(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can run a command as a second user")
	}
	t.Parallel()
	dir := t.TempDir()
	program, project := filepath.Join(dir, "tieout"), filepath.Join(dir, "project")
	self, err := os.Executable()
	if err := errors.Join(err, os.Chmod(filepath.Dir(dir), 0o755), os.Chmod(dir, 0o755), folder.Copy(self, program, 0o755),
		os.CopyFS(project, os.DirFS("../../fixtures/privacy")), os.RemoveAll(filepath.Join(project, "warehouse"))); err != nil {
		t.Fatal(err)
	}
	var owner *syscall.Credential
	reader := &syscall.Credential{Uid: 65534, Gid: 65534}
	expect := func(user *syscall.Credential, succeeds bool, want string, command ...string) {
		t.Helper()
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = project, append(os.Environ(), "LC_ALL=C"), &syscall.SysProcAttr{Credential: user}
		if out, err := cmd.CombinedOutput(); (err == nil) != succeeds || !strings.Contains(strings.ToLower(string(out)), want) {
			t.Errorf("%v: %v, want %q in\n%s", command, err, want, out)
		}
	}
	expect(owner, true, "release 1", program, "build")
	expect(owner, true, "release 2", program, "erase", "customer=cus_ann", "--reason", "request 1", "--yes")

	expect(reader, true, "60.00", program, "query", "select sum(spent) from spending")
	expect(reader, true, "withdrawn", program, "releases")
	expect(reader, true, "release 2", program, "status")
	const denied = "permission denied"
	expect(reader, false, "", program, "query", "--restricted", "from raw.payments")
	expect(reader, false, "", program, "batch", "cat", "1")
	expect(reader, false, denied, "ls", "warehouse/private")
	expect(reader, false, denied, "rm", "-f", "warehouse/published.duckdb")
	expect(reader, false, denied, "tee", "-a", "warehouse/published.duckdb")

	private := 0
	err = fs.WalkDir(os.DirFS(project), "warehouse", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir():
		case strings.HasPrefix(name, "warehouse/private/"):
			private++
			expect(reader, false, denied, "cat", name)
		default:
			// Payments' ids are in raw and in validated rows, and are not published.
			expect(reader, true, "", "cat", name)
			expect(reader, false, "", "grep", "-q", `"p2"`, name)
		}
		return err
	})
	if err != nil || private < 5 {
		t.Errorf("%d private files were tried: %v", private, err)
	}
}
