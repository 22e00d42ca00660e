//go:build linux

// Package overload tests the real binary under floods, slow clients, long use and the largest inputs.
package overload

import (
	"debug/buildinfo"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"taskhelix/e2e/trial"
	"taskhelix/internal/testbin"
)

type args = testbin.Args

const (
	root = "the-root-secret"
	shop = "acme/shop"
	mib  = 1 << 20
)

var long = trial.Long()

func TestMain(m *testing.M) {
	must(0, os.Setenv("GOMAXPROCS", "4")) // each thread's stack counts against a server's cap
	testbin.Main(m)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newStore(t *testing.T) *testbin.Store {
	return testbin.NewStore(t).With("TASKHELIX_API_KEY=" + root)
}

func toolCall(tool string, arguments args) string {
	return testbin.Message("tools/call", args{"name": tool, "arguments": arguments})
}

// capMemory makes a process die, and so fail the test, if it asks for more than this.
func capMemory(t *testing.T, p *testbin.Process, bytes uint64) {
	if slices.Contains(must(buildinfo.ReadFile(testbin.Path(t))).Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return // the detector's own memory would count
	}
	must(0, unix.Prlimit(p.PID(), unix.RLIMIT_DATA, &unix.Rlimit{Cur: bytes, Max: bytes}, nil))
	t.Cleanup(func() { t.Logf("peak memory: %d MiB, of %d", memory(p, "VmHWM")/mib, bytes/mib) })
}

// memory reads one of the kernel's figures for a process, in bytes; it is 0 once the process has gone.
func memory(p *testbin.Process, figure string) (bytes int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	_, rest, _ := strings.Cut(string(status), figure+":")
	_, _ = fmt.Sscan(rest, &bytes)
	return bytes << 10
}

// holdOnlyTask makes a backlog in which picks have to wait.
func holdOnlyTask(client *testbin.Client) {
	client.Must("task_add", args{"project_id": shop, "title": "The only task"})
	client.Must("task_pick", args{"project_id": shop, "agent": "holder"})
}

var waitingPick = args{"project_id": shop, "wait_seconds": 50}
