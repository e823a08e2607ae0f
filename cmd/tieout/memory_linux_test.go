package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
)

var highWater = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peak runs a command as on many cores, and returns the most MiB that it was seen to hold.
// The figure that wait gives would include this process's own.
func (s sample) peak(args ...string) (mib int) {
	var out bytes.Buffer
	cmd := s.command(args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOMAXPROCS=16"), &out
	s.ok(cmd.Start())
	for {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		s.ok(err)
		found := highWater.FindSubmatch(status)
		if found == nil {
			break
		}
		kib, err := strconv.Atoi(string(found[1]))
		s.ok(err)
		mib = kib >> 10
		time.Sleep(5 * time.Millisecond)
	}
	if err := cmd.Wait(); err != nil {
		s.Fatalf("%v: %v\n%s", args, err, &out)
	}
	return mib
}

// writeWideWindows delivers files of one payment each that fill a zstd window of 64 MiB.
func (s sample) writeWideWindows(files int) {
	const window = 64 << 20
	encoder, err := zstd.NewWriter(nil, zstd.WithWindowSize(window), zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithSingleSegment(false))
	s.ok(err)
	padding := encoder.EncodeAll([]byte(strings.Repeat(strings.Repeat(" ", 1023)+"\n", window>>10)), nil)
	for n := range files {
		s.write(fmt.Sprintf("data/%d.jsonl", n), string(padding)+string(encoder.EncodeAll([]byte(payment(n)), nil)))
	}
}

// Fault 107: too little memory is no crash and no refusal, and the file lands once there is enough.
func TestTooLittleMemory(t *testing.T) {
	s := newSample(t)
	s.writeWideWindows(1)
	cmd := exec.Command("sh", "-c", `ulimit -d 700000 && GOMAXPROCS=2 exec tieout -C "$0" land`, s.dir)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != exitBroke || !strings.Contains(string(out), "container or ulimit more memory") {
		t.Errorf("%v: %s", err, out)
	}
	s.expect(0, "build")
}

// Fault 107: the windows of these files come to 512 MiB, and there are cores to open all at once.
func TestDecompressionStaysWithinTheBudget(t *testing.T) {
	s := newSample(t)
	s.write("tieout.yaml", "memory: 384MiB")
	s.writeWideWindows(8)
	if mib := s.peak("build"); mib > 384 {
		t.Errorf("the build held %d MiB", mib)
	}
	if out := s.expect(0, "query", "select sum(amount) from revenue"); !strings.Contains(out, "48.00") {
		t.Errorf("it published %s", out)
	}
}

// Fault 107: a trace lists the first records of each outcome, however often a key stands, and counts them all.
func TestTraceOfACommonKey(t *testing.T) {
	s := newSample(t)
	s.write("data/many.jsonl", strings.Repeat(payment(1), 5000))
	s.expect(0, "build")
	out := s.expect(0, "trace", "payments", "event_id=secret_1", "--limit", "3")
	if strings.Count(out, "\n  accepted ") != 1 || strings.Count(out, "\n  duplicate ") != 3 || !strings.Contains(out, "4999 duplicate") {
		t.Errorf("got %.2000s", out)
	}
}

// Fault 108, at a small scale: a sort of these rows does not fit, and a table this wide needs none.
func TestWideTable(t *testing.T) {
	s := newSample(t)
	s.write("tieout.yaml", "memory: 256MiB")
	var payments, columns strings.Builder
	for n := range 100_000 {
		payments.WriteString(payment(n))
	}
	for n := range 150 {
		fmt.Fprintf(&columns, ", currency as c%d", n)
	}
	s.write("data/many.jsonl", payments.String())
	s.write("models/published/wide.sql", "/*---\ngrain: [event_id]\nreconcile: [{count: 1, sum: [amount]}]\n---*/\nselect event_id, amount, currency"+columns.String()+" from validated.payments")
	s.expect(0, "build")
}
