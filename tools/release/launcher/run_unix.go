//go:build unix

package main

import (
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

const runtimeName = "holdfast-runtime"

var followLinks = filepath.EvalSymlinks

// run replaces this process with the program, and returns only if it cannot.
func run(program string, args, env []string) error {
	command := append([]string{program}, args...)
	if runtime.GOOS != "linux" {
		return syscall.Exec(program, command, env)
	}
	// The system's glibc comes first, for its name services and its updates. On musl, a file with the name of
	// glibc's loader may be a stand-in.
	if musl, _ := filepath.Glob("/lib/ld-musl-*"); len(musl) == 0 {
		_ = syscall.Exec(program, command, env)
	}
	if _, err := os.Stat(program); err != nil {
		return err
	}
	lib := filepath.Join(filepath.Dir(program), "lib")
	loader := filepath.Join(lib, "ld.so")
	return syscall.Exec(loader, append([]string{loader, "--library-path", lib}, command...), env)
}
