package testbin

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"taskhelix/messages"
	"taskhelix/transport/socket"
)

// Patience bounds every wait, so that a hang fails a test and a slow machine does not.
const Patience = time.Minute

// A Store is a scratch store, and the means to run processes on it. They end with the test.
// Change its fields, or those of a copy, to change the processes that start afterwards.
type Store struct {
	T    testing.TB
	Path string   // TASKHELIX_STORE_PATH: a file that does not exist yet, or set it to a URL
	Dir  string   // the working directory, whose scope is acme/shop
	Env  []string // beyond a scratch home and TASKHELIX_EMBEDDINGS=off
	home string
}

// NewStore starts nothing yet.
func NewStore(t testing.TB) *Store {
	t.Helper()
	Path(t)
	home := t.TempDir()
	s := &Store{T: t, Path: filepath.Join(home, "store.db"), Dir: filepath.Join(home, "acme", "shop"), home: home}
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		t.Fatal(err)
	}
	return s
}

// With returns a copy whose processes also get these variables, each as NAME=value.
func (s Store) With(env ...string) *Store {
	s.Env = slices.Concat(s.Env, env)
	return &s
}

// Command prepares taskhelix with these arguments.
func (s *Store) Command(args ...string) *exec.Cmd {
	command := exec.Command(Path(s.T), args...)
	command.Dir = s.Dir
	command.Env = slices.Concat(
		slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "TASKHELIX_") }),
		[]string{
			"HOME=" + s.home, "USERPROFILE=" + s.home, "XDG_CACHE_HOME=" + filepath.Join(s.home, "cache"),
			"TASKHELIX_STORE_PATH=" + s.Path, "TASKHELIX_EMBEDDINGS=off",
		},
		s.Env)
	return command
}

// Run runs a command to its end.
func (s *Store) Run(args ...string) *Process {
	s.T.Helper()
	p := Start(s.T, s.Command(args...))
	p.Wait()
	return p
}

// Must runs a command that has to succeed, and returns its stdout.
func (s *Store) Must(args ...string) string {
	s.T.Helper()
	p := s.Run(args...)
	if code := p.Wait(); code != 0 {
		s.T.Fatalf("taskhelix %s: exit code %d\n%s%s", strings.Join(args, " "), code, p.Stdout, p.Stderr)
	}
	return strings.TrimSpace(p.Stdout.String())
}

// Owner returns the id of the process that answers for the store's file, or 0 if none does now.
func (s *Store) Owner() (pid int) {
	s.visitOwner(func(_ context.Context, owner *socket.Client) { pid = owner.Server().PID })
	return pid
}

// Waiting counts the picks that wait in the process that owns the store's file.
func (s *Store) Waiting() (picks int) {
	s.visitOwner(func(ctx context.Context, owner *socket.Client) {
		if stats, err := messages.Ask(ctx, owner, messages.Caller{Local: true}, messages.GetStats{}); err == nil {
			picks = stats.Waiting
		}
	})
	return picks
}

func (s *Store) visitOwner(visit func(context.Context, *socket.Client)) {
	conn, err := socket.Dial(s.Path + ".run")
	if err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	if owner, err := socket.Connect(ctx, conn, "test"); err == nil {
		defer owner.Close()
		visit(ctx, owner)
	}
}

// Eventually waits for something that gives no signal, such as a change in another process.
func Eventually(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
