package folder

import (
	"fmt"
	"io/fs"
	"syscall"
)

// Stamp changes whenever a file is written to or replaced. It holds the inode's
// change time, which no program can set back, unlike the modification time.
func Stamp(info fs.FileInfo) string {
	stat := info.Sys().(*syscall.Stat_t)
	return fmt.Sprintf("%d-%d-%d-%d", info.Size(), stat.Ino, info.ModTime().UnixNano(), Changed(info).UnixNano())
}
