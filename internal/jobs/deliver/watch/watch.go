// Package watch decides when to build, from looks at the files. It reads no clock and no disk.
package watch

import "time"

// File is a file as one look found it. Any change makes it another File.
type File struct {
	Source, Path, Stamp string
	Size                int64
}

// The pause before a build that broke is tried again doubles between these.
const (
	firstRetry = 5 * time.Second
	lastRetry  = 5 * time.Minute
)

// Tracker remembers the looks so far.
type Tracker struct {
	// Settle is how long a file must stay the same before it may land.
	Settle time.Duration

	seen   map[File]sighting
	retry  time.Time
	pause  time.Duration
	opaque time.Time
}

type sighting struct {
	since time.Time
	// offered is true once a build has had the file.
	offered bool
}

// Look notes the files that are there. It returns those that have settled, and
// whether to build with them. A file that keeps growing holds up no other.
func (t *Tracker) Look(now time.Time, files []File) (settled map[File]bool, due bool) {
	seen := make(map[File]sighting, len(files))
	settled, due = map[File]bool{}, !t.retry.IsZero() && !now.Before(t.retry)
	for _, f := range files {
		s, known := t.seen[f]
		if !known {
			s.since = now
		} else if now.Sub(s.since) >= t.Settle {
			// With no stamp, only reading the file can tell whether it has changed.
			due = due || !s.offered || f.Stamp == "" && !now.Before(t.opaque)
			settled[f], s.offered = true, true
		}
		seen[f] = s
	}
	t.seen = seen
	if due {
		t.retry, t.opaque = time.Time{}, now.Add(lastRetry)
	}
	return settled, due
}

// Broke asks for another build after a pause, though no file may change.
func (t *Tracker) Broke(now time.Time) {
	t.pause = min(max(2*t.pause, firstRetry), lastRetry)
	t.retry = now.Add(t.pause)
}

// Ended notes a build that ran to its end, if only to refuse the data.
func (t *Tracker) Ended() { t.pause = 0 }
