//go:build unix

package bolt

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"taskhelix/persistence/storetest"
)

const childPath = "TASKHELIX_TEST_CHILD_STORE"

// child runs the calling test again in a process of its own.
func child(t *testing.T, path string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=2m")
	command.Env = append(os.Environ(), childPath+"="+path)
	return command
}

func TestKillsDuringFoldsAndCompactionsLoseNothing(t *testing.T) {
	if path := os.Getenv(childPath); path != "" {
		commitAndCompactForEver(t, path)
	}
	t.Parallel()
	path := newPath(t)
	for round := range 8 {
		command := child(t, path)
		out, err := command.StdoutPipe()
		must(t, err)
		must(t, command.Start())
		var acknowledged uint64
		for lines, n := bufio.NewScanner(out), 0; lines.Scan(); n++ {
			if _, err := fmt.Sscan(lines.Text(), &acknowledged); err != nil {
				t.Fatal(lines.Text())
			}
			if n == round {
				must(t, command.Process.Kill())
			}
		}
		wantError(t, command.Wait(), "killed")
		must(t, CheckFile(path))
		store := openAt(t, path, hurried)
		for version := range acknowledged {
			storetest.WantGet(t, store, "a", []string{fmt.Sprint(version)}, "kept")
		}
		must(t, store.Close())
		wantFiles(t, filepath.Dir(path), "store.db")
	}
}

func commitAndCompactForEver(t *testing.T, path string) {
	store := openAt(t, path, hurried)
	head, err := store.Head(t.Context(), "a")
	must(t, err)
	for version := head.Version; ; version++ {
		batch := many(10, 100)
		batch.Records = append(batch.Records, storetest.Paged(fmt.Sprint(version), "kept"))
		storetest.MustCommit(t, store, "a", version, batch)
		fmt.Println(version + 1)
		if version%3 == 0 {
			must(t, store.Compact(t.Context()))
		}
	}
}

func TestAFileThatCannotGrow(t *testing.T) {
	path := os.Getenv(childPath)
	if path == "" {
		t.Parallel()
		if out, err := child(t, newPath(t)).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	store := openAt(t, path, defaultPace)
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1500 << 10, Max: limit.Max}))
	var err error
	var scopes int
	for ; err == nil && scopes < 100; scopes++ {
		err = store.Commit(t.Context(), fmt.Sprint(scopes), 0, many(100, 1000))
	}
	wantError(t, err, "free some room")
	refused := fmt.Sprint(scopes - 1)
	wantVersion(t, store, refused, 0)
	wantVersion(t, store, fmt.Sprint(scopes-2), 1)

	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	storetest.MustCommit(t, store, refused, 0, many(100, 1000))
	must(t, store.Close())
	must(t, CheckFile(path))
}
