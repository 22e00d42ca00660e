package testbin

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

// A Process is a child that is killed, if need be, when its test ends.
type Process struct {
	Stdout, Stderr *Output // empty where the command had its own
	t              testing.TB
	command        *exec.Cmd
	exited         chan struct{}
}

// Output is what a process has written so far.
type Output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *Output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Start starts any command. A panic or a data race in it fails the test.
func Start(t testing.TB, command *exec.Cmd) *Process {
	t.Helper()
	p := &Process{Stdout: new(Output), Stderr: new(Output), t: t, command: command, exited: make(chan struct{})}
	if command.Stdout == nil {
		command.Stdout = p.Stdout
	}
	if command.Stderr == nil {
		command.Stderr = p.Stderr
	}
	command.WaitDelay = 5 * time.Second
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(p.exited)
		_ = command.Wait() // Wait tells the exit code
	}()
	t.Cleanup(func() {
		p.Kill()
		if log := p.Stderr.String(); strings.Contains(log, "DATA RACE") || strings.Contains(log, "\ngoroutine ") {
			t.Errorf("process %d crashed:\n%s", p.PID(), log)
		} else if t.Failed() && log != "" {
			t.Logf("stderr of process %d:\n%s", p.PID(), log)
		}
	})
	return p
}

// PID is the process's id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Signal sends a signal, unless the process has exited.
func (p *Process) Signal(signal os.Signal) { _ = p.command.Process.Signal(signal) }

// Kill ends the process with no warning, and waits for that.
func (p *Process) Kill() {
	p.Signal(os.Kill)
	<-p.exited
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Wait returns the exit code: -1 if a signal ended the process.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Patience):
		p.t.Errorf("%v did not exit", p.command.Args)
		p.Kill()
	}
	return p.command.ProcessState.ExitCode()
}

// Await waits for a pattern in the process's Stdout or Stderr, and returns its last group.
func (p *Process) Await(output *Output, pattern string) string {
	p.t.Helper()
	wanted := regexp.MustCompile(pattern)
	Eventually(p.t, pattern, func() bool { return p.Exited() || wanted.MatchString(output.String()) })
	match := wanted.FindStringSubmatch(output.String())
	if match == nil {
		p.t.Fatalf("%v exited without printing %s", p.command.Args, pattern)
	}
	return match[len(match)-1]
}
