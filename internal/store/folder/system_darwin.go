package folder

import (
	"io/fs"
	"os"
	"syscall"
	"time"
)

// StartFlush does nothing: macOS takes no such hint.
func StartFlush(*os.File) {}

// Changed returns the change time of a file's inode.
func Changed(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctimespec.Unix())
}
