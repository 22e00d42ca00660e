package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"taskhelix/internal/testbin"
)

// TestCommands runs each script in testdata. A script's files and working directory have the scope acme/shop.
func TestCommands(t *testing.T) {
	t.Parallel()
	binary := testbin.Path(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", filepath.Dir(binary)+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("USERPROFILE", env.WorkDir)
			env.Setenv("TASKHELIX_EMBEDDINGS", "off")
			git := filepath.Join(env.WorkDir, ".git")
			return errors.Join(
				os.Mkdir(git, 0o700),
				os.WriteFile(filepath.Join(git, "config"), []byte("[remote \"origin\"]\nurl = git@example.com:acme/shop.git\n"), 0o600),
				os.WriteFile(filepath.Join(env.WorkDir, "PRD.md"), []byte(checkoutPRD), 0o600))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "capture": capture},
	})
}

// "exits CODE ARGS..." runs taskhelix, which must fail with that code.
func exits(script *testscript.TestScript, _ bool, words []string) {
	err := script.Exec("taskhelix", words[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != words[0] {
		script.Fatalf("got %v, want exit code %s", err, words[0])
	}
}

// "capture NAME PATTERN" sets a variable to the pattern's first match in stdout.
func capture(script *testscript.TestScript, _ bool, words []string) {
	match := regexp.MustCompile(words[1]).FindString(script.ReadFile("stdout"))
	if match == "" {
		script.Fatalf("no %s in stdout", words[1])
	}
	script.Setenv(words[0], match)
}
