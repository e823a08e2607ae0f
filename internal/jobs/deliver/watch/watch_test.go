package watch

import (
	"testing"
	"time"
)

func TestTracker(t *testing.T) {
	small, grown, bare := File{Path: "a", Stamp: "1"}, File{Path: "a", Stamp: "2"}, File{Path: "url"}
	tracker := Tracker{Settle: 2 * time.Second}
	for _, step := range []struct {
		second       int64
		file         File
		settled, due bool
		breaks       bool
	}{
		{second: 0, file: small},
		{second: 1, file: small},
		{second: 2, file: grown},
		{second: 3, file: grown},
		{second: 4, file: grown, settled: true, due: true, breaks: true},
		{second: 8, file: grown, settled: true},
		{second: 9, file: grown, settled: true, due: true, breaks: true},
		{second: 18, file: grown, settled: true},
		{second: 19, file: grown, settled: true, due: true},
		{second: 999, file: grown, settled: true},
		{second: 1000, file: bare},
		{second: 1002, file: bare, settled: true, due: true},
		{second: 1301, file: bare, settled: true},
		{second: 1302, file: bare, settled: true, due: true},
	} {
		now := time.Unix(step.second, 0)
		settled, due := tracker.Look(now, []File{step.file})
		if settled[step.file] != step.settled || due != step.due {
			t.Errorf("second %d: settled is %t and due is %t", step.second, settled[step.file], due)
		}
		if step.breaks {
			tracker.Broke(now)
		}
	}
}
