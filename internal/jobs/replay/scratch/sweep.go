package scratch

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/tieout/tieout/internal/store"
	"github.com/tieout/tieout/internal/store/folder"
)

const prefix = "tieout-scratch-"

// Sweep removes the areas that this user's killed commands left in parent, since they may
// hold private data. One that cannot be removed is no reason to stop the command at hand.
func Sweep(ctx context.Context, parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) || !entry.IsDir() {
			continue
		}
		info, err := entry.Info()
		if dir := filepath.Join(parent, entry.Name()); err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid() && abandoned(ctx, dir) {
			_ = os.RemoveAll(dir)
		}
	}
}

// abandoned rests on the format being marked under the lock: an area without it may be just starting.
func abandoned(ctx context.Context, dir string) bool {
	area, err := folder.Open(ctx, dir)
	if err != nil {
		return false
	}
	if marked, _ := store.CheckFormat(ctx, area); !marked {
		return false
	}
	unlock, err := area.Lock(ctx, false)
	return err == nil && unlock() == nil
}
