//go:build unix

package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"taskhelix/internal/testbin"
)

// inOwnGroup has a command lead a process group, as a shell's job does.
func inOwnGroup(command *exec.Cmd) *exec.Cmd {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return command
}

// byShell has a script, in which taskhelix is $0, run in a command's place.
func byShell(command *exec.Cmd, script string) *exec.Cmd {
	command.Path, command.Args = "/bin/sh", []string{"sh", "-c", script, command.Path}
	return command
}

// suspend signals a process's group, and waits until its leader has stopped.
func suspend(t *testing.T, leader *testbin.Process, signal syscall.Signal) (resume func()) {
	t.Helper()
	must(0, syscall.Kill(-leader.PID(), signal))
	var status syscall.WaitStatus
	testbin.Eventually(t, "the process to stop", func() bool {
		pid, _ := syscall.Wait4(leader.PID(), &status, syscall.WUNTRACED|syscall.WNOHANG, nil)
		return pid > 0
	})
	if status.Exited() || status.Signaled() {
		t.Fatalf("the process ended, with status %#x", status)
	}
	return func() { must(0, syscall.Kill(-leader.PID(), syscall.SIGCONT)) }
}

func TestASuspendedClientFreezesNoOther(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTSTP, syscall.SIGSTOP} {
		store := testbin.NewStore(t)
		window := testbin.StartStdio(t, inOwnGroup(byShell(store.Command(), `"$0"; exit $?`)))
		window.Initialize()
		other := store.Stdio()

		resume := suspend(t, window.Process, signal)
		other.Must("task_add", args{"title": "While it sleeps"})
		contains(t, store.Must("tasks"), "While it sleeps")
		resume()
		contains(t, window.Must("task_pick", nil).Text, "While it sleeps")
		if code := window.Close(); code != 0 {
			t.Errorf("the exit code is %d", code)
		}
	}
}

func TestCtrlZHandsTheStoreOverAndWaitsCarryOn(t *testing.T) {
	t.Parallel()
	store := testbin.NewStore(t)
	owner := testbin.StartStdio(t, inOwnGroup(store.Command()))
	owner.Initialize()
	first := holdOnlyTask(owner.Client)
	picked := owner.Go("task_pick", waitingPick)
	awaitWaiter(t, store)

	resume := suspend(t, owner.Process, syscall.SIGTSTP)
	store.Must("call", "task_complete", fmt.Sprintf(`{"task_id": %q, "evidence": "Done."}`, first))
	resume()
	contains(t, (<-picked).Text, "Picked: ", "Second")
}

func TestAStoppedFollowerFreezesNoOther(t *testing.T) {
	t.Parallel()
	store := testbin.NewStore(t)
	note := func(message string) { store.Must("call", "project_log", fmt.Sprintf(`{"message": %q}`, message)) }
	note("before")
	follower := testbin.Start(t, inOwnGroup(store.Command("log", "--follow")))
	follower.Await(follower.Stdout, "before")
	note("during")
	follower.Await(follower.Stdout, "during")

	resume := suspend(t, follower, syscall.SIGSTOP)
	note("asleep")
	resume()
	follower.Await(follower.Stdout, "asleep")
	must(0, syscall.Kill(-follower.PID(), syscall.SIGINT))
	if code := follower.Wait(); code != 0 || strings.Count(follower.Stdout.String(), "\n") != 3 || store.Owner() != 0 {
		t.Errorf("exit code %d, owner %d, output:\n%s", code, store.Owner(), follower.Stdout)
	}
}

func TestFollowingABacklogBeforeItsFirstWrite(t *testing.T) {
	t.Parallel()
	store := testbin.NewStore(t)
	server := store.Stdio()
	entries, calls := testbin.Start(t, store.Command("log", "--follow")), testbin.Start(t, store.Command("log", "--activity", "--follow", "--json"))
	server.Must("project_log", args{"message": "Good morning", "agent": "ada"})
	entries.Await(entries.Stdout, "ada  Good morning")
	calls.Await(calls.Stdout, `"action":"project_log","agent":"ada"`)
	entries.Signal(os.Interrupt)
	calls.Signal(os.Interrupt)
	if entries.Wait() != 0 || calls.Wait() != 0 {
		t.Errorf("exit codes %d and %d", entries.Wait(), calls.Wait())
	}
}

func TestAKilledFollowerLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	store := testbin.NewStore(t)
	store.Must("call", "project_log", `{"message": "hello"}`)
	follower := testbin.Start(t, store.Command("log", "--follow"))
	follower.Await(follower.Stdout, "hello")
	follower.Kill()
	testbin.Eventually(t, "the store to be let go", func() bool {
		_, err := os.Stat(store.Path + ".lock")
		return err != nil
	})
}

func TestACommandThatWaitsForItsUserHoldsNothing(t *testing.T) {
	t.Parallel()
	store := testbin.NewStore(t)
	store.Must("call", "project_start", `{"prd_content": "# Big\n`+strings.Repeat(`- [ ] A task\n`, 2000)+`"}`)
	for _, arguments := range [][]string{{"delete", "Big"}, {"export", "Big", "--format", "json"}} {
		command := inOwnGroup(store.Command(arguments...))
		must(command.StdinPipe())
		output := must(command.StdoutPipe())
		command.Stderr = command.Stdout
		blocked := testbin.Start(t, command)
		must(output.Read(make([]byte, 1)))
		suspend(t, blocked, syscall.SIGSTOP)
		contains(t, store.Must("projects"), "Big")
	}
}

func TestAtATerminalItExplainsItselfAndCtrlCStopsIt(t *testing.T) {
	t.Parallel()
	keyboard, terminal, err := pty.Open()
	if err != nil {
		t.Skip("no terminal can be made here:", err)
	}
	defer keyboard.Close()
	command := testbin.NewStore(t).Command()
	command.Stdin, command.SysProcAttr = terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	server := testbin.Start(t, command)
	terminal.Close()
	server.Await(server.Stderr, "taskhelix config CLIENT")
	must(io.WriteString(keyboard, "\x03"))
	if code := server.Wait(); code != 0 || server.Stdout.String() != "" {
		t.Errorf("exit code %d, stdout: %s", code, server.Stdout)
	}
}

func TestAServerUnderNohupOutlivesItsTerminal(t *testing.T) {
	t.Parallel()
	server := testbin.StartStdio(t, byShell(testbin.NewStore(t).Command(), `trap "" HUP; exec "$0"`))
	server.Initialize()
	server.Signal(syscall.SIGHUP)
	for range 20 {
		server.Must("task_add", args{"title": "Still here"})
	}
}
