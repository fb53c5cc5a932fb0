// The launcher starts holdfast-runtime, as the provider or as the holdfast command. It exists because the runtime
// reads its environment, and on Linux needs glibc, before any of our code can run.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	self, err := ownPath()
	if err != nil {
		fail(err)
	}
	folder := filepath.Dir(self)
	env := sealed(os.Environ())
	// In a command archive, the runtime is in the provider's folder.
	if _, err := os.Stat(filepath.Join(folder, runtimeName)); err != nil {
		env = append(env, "HOLDFAST_HOME="+folder)
		folder = filepath.Join(folder, "provider")
	}
	fail(run(filepath.Join(folder, runtimeName), os.Args[1:], env))
}

func ownPath() (string, error) {
	path, err := os.Executable()
	if err != nil {
		// A root without /proc. The CLIs start a provider by its path.
		path, err = filepath.Abs(os.Args[0])
	}
	if err != nil {
		return "", err
	}
	return followLinks(path)
}

// sealed drops the variables that make the runtime load other code, open a debugger or upload a crash report.
func sealed(env []string) []string {
	kept := slices.DeleteFunc(env, func(entry string) bool {
		return slices.ContainsFunc(
			[]string{"BUN_", "JSC_", "NODE_OPTIONS=", "NODE_PATH=", "HOLDFAST_HOME="},
			func(prefix string) bool { return strings.HasPrefix(strings.ToUpper(entry), prefix) },
		)
	})
	return append(kept, "BUN_ENABLE_CRASH_REPORTING=0")
}

func fail(err error) {
	out := os.Stderr
	// The CLIs show what stands in place of the handshake on stdout, and hide stderr.
	if os.Getenv("TF_PLUGIN_MAGIC_COOKIE") != "" {
		out = os.Stdout
	}
	fmt.Fprintf(out, "Holdfast cannot start %s: %v. Unpack its archive again, and keep the files together.\n", runtimeName, err)
	os.Exit(1)
}
