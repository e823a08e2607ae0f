package main

import (
	"os"
	"sync"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/tieout/tieout"
)

// bars draws progress on standard error, if that is a terminal, and leaves nothing behind.
type bars struct {
	mu       sync.Mutex
	progress *mpb.Progress
}

func (b *bars) reporter() tieout.Progress {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	return b.start
}

func (b *bars) start(task string, bytes int64) tieout.Meter {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.progress == nil {
		b.progress = mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(32))
	}
	name := mpb.PrependDecorators(decor.Name(task, decor.WCSyncSpaceR))
	if bytes == 0 {
		return meter{b.progress.New(0, mpb.SpinnerStyle().PositionLeft(), name)}
	}
	// A bar that began with its total would finish by itself, before the rows are stored.
	bar := b.progress.AddBar(0, name, mpb.AppendDecorators(decor.CountersKibiByte("% .0f / % .0f")))
	bar.SetTotal(bytes, false)
	return meter{bar}
}

func (b *bars) stop() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.progress != nil {
		b.progress.Wait()
		b.progress = nil
	}
}

type meter struct{ bar *mpb.Bar }

func (m meter) Add(bytes int64) { m.bar.IncrInt64(bytes) }
func (m meter) Done()           { m.bar.Abort(true) }
