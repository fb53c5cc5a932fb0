package main

import (
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"unsafe"
)

const runtimeName = "holdfast-runtime.exe"

// followLinks keeps a path that it cannot resolve, as happens below a junction or a mounted volume.
func followLinks(path string) (string, error) {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved, nil
	}
	return path, nil
}

// run ends this process with the program's exit code, and returns only if it cannot start it.
func run(program string, args, env []string) error {
	// Ctrl-C reaches the program too, which decides what it means.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM)
	takeChildrenAlong()
	child, err := os.StartProcess(program, append([]string{program}, args...), &os.ProcAttr{
		Env:   env,
		Files: []*os.File{os.Stdin, os.Stdout, os.Stderr},
	})
	if err != nil {
		return err
	}
	state, err := child.Wait()
	if err != nil {
		return err
	}
	os.Exit(state.ExitCode())
	return nil
}

// takeChildrenAlong makes a kill of this process a kill of the program. Where Windows refuses the job, the provider
// still ends when the CLI hangs up.
func takeChildrenAlong() {
	const extendedLimitInformation, killOnJobClose = 9, 0x2000
	// JOBOBJECT_EXTENDED_LIMIT_INFORMATION on 64-bit Windows.
	limits := struct {
		_     [2]int64
		flags uint32
		_     [124]byte
	}{flags: killOnJobClose}
	kernel := syscall.NewLazyDLL("kernel32.dll")
	job, _, _ := kernel.NewProc("CreateJobObjectW").Call(0, 0)
	kernel.NewProc("SetInformationJobObject").Call(job, extendedLimitInformation, uintptr(unsafe.Pointer(&limits)), unsafe.Sizeof(limits))
	self, _ := syscall.GetCurrentProcess()
	kernel.NewProc("AssignProcessToJobObject").Call(job, uintptr(self))
}
