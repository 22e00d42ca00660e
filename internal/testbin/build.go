// Package testbin runs the real taskhelix binary in tests.
//
//	func TestMain(m *testing.M) { testbin.Main(m) }
//
//	store := testbin.NewStore(t)
//	server := store.Stdio()
//	id := server.Must("task_add", testbin.Args{"title": "Ship it"}).ID("task_")
//	server.Kill()
//	store.Must("show", id)
package testbin

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var buildFolder string

// Main runs a package's tests, then removes the binary that they built.
func Main(m *testing.M) {
	m.Run()
	os.RemoveAll(buildFolder)
}

// Path returns $TASKHELIX_TEST_BINARY, else a binary that is built once for this test process.
func Path(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var build = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("TASKHELIX_TEST_BINARY"); path != "" {
		return filepath.Abs(path)
	}
	env, err := exec.Command("go", "env", "GOMOD", "GOEXE").Output()
	if err != nil {
		return "", err
	}
	module, extension, _ := strings.Cut(string(env), "\n")
	root := filepath.Dir(module)
	// go test repeats a cached result unless a file that the test itself looked at has changed.
	_ = filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	if buildFolder, err = os.MkdirTemp("", "testbin"); err != nil {
		return "", err
	}
	path := filepath.Join(buildFolder, "taskhelix"+strings.TrimSpace(extension))
	command := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-o", path, "./cmd/taskhelix")
	command.Dir = root
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building taskhelix: %w\n%s", err, output)
	}
	return path, nil
})
