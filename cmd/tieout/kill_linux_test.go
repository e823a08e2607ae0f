package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// syscallInfo is the kernel's ptrace_syscall_info, as it is when a call is entered.
type syscallInfo struct {
	op     uint8
	_      [23]byte
	number uint64
	args   [6]uint64
	_      [8]byte
}

// durableStep names the call that a thread is entering, if it changes names on disk or makes them durable.
func durableStep(thread int) string {
	var call syscallInfo
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(thread), unsafe.Sizeof(call), uintptr(unsafe.Pointer(&call)), 0, 0)
	if errno != 0 || call.op != unix.PTRACE_SYSCALL_INFO_ENTRY {
		return ""
	}
	path := func(arg int) string {
		text := make([]byte, 512)
		_, _ = unix.PtracePeekData(thread, uintptr(call.args[arg]), text) // it may stop at the end of a page, past the path
		text, _, _ = bytes.Cut(text, []byte{0})
		return string(text)
	}
	switch call.number {
	case unix.SYS_FSYNC, unix.SYS_FDATASYNC:
		file, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", thread, call.args[0]))
		return "fsync " + file
	case unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2:
		return "rename " + path(3)
	case unix.SYS_LINKAT:
		return "link " + path(3)
	case unix.SYS_SYMLINKAT:
		return "symlink " + path(2)
	case unix.SYS_UNLINKAT:
		return "unlink " + path(1)
	case unix.SYS_MKDIRAT:
		return "mkdir " + path(1)
	}
	return ""
}

// killAt runs tieout under ptrace, and kills it as it enters the first durable step,
// in any thread, that stop picks.
func (s site) killAt(t *testing.T, args []string, stop func(step string) bool) {
	t.Helper()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd := s.command(args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true, Setpgid: true}
	if err := cmd.Start(); errors.Is(err, os.ErrPermission) {
		t.Skip("ptrace is not allowed here")
	} else {
		must(t, err)
	}
	pid := cmd.Process.Pid
	defer func() { must(t, cmd.Process.Release()) }()
	for first, killed := true, false; ; {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-pid, &status, unix.WALL, nil)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		must(t, err)
		if first {
			first = false
			must(t, unix.PtraceSetOptions(pid, unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_EXITKILL))
		}
		if !status.Stopped() {
			if thread == pid {
				return
			}
			continue
		}
		signal := status.StopSignal()
		if signal == unix.SIGTRAP|0x80 && !killed {
			if step := durableStep(thread); step != "" && stop(step) {
				killed = true
				must(t, unix.Kill(pid, unix.SIGKILL))
			}
		}
		if signal&^0x80 == unix.SIGTRAP || signal == unix.SIGSTOP {
			signal = 0
		}
		_ = unix.PtraceSyscall(thread, int(signal)) // it fails for a thread that has just died
	}
}
