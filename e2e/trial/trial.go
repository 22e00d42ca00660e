// Package trial puts running servers under concurrent load, and judges what their clients saw.
// It is for tests, and knows nothing of how the clients reach a store or what befalls the servers meanwhile.
//
// A Swarm drains a dependency graph while agents die. A Contest checks a history for linearizability.
package trial

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"taskhelix/internal/testbin"
	"taskhelix/messages"
)

// Long reports whether TASKHELIX_TEST_LONG=1 asks for the long runs.
func Long() bool { return os.Getenv("TASKHELIX_TEST_LONG") == "1" }

// Size chooses between the short run's value and the long one's.
func Size[T any](short, long T) T {
	if Long() {
		return long
	}
	return short
}

// Seed is TASKHELIX_TEST_SEED, or 1. It fixes the choices of a run, but not the scheduler's.
func Seed(t testing.TB) uint64 {
	t.Helper()
	text := os.Getenv("TASKHELIX_TEST_SEED")
	if text == "" {
		return 1
	}
	seed, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		t.Fatalf("TASKHELIX_TEST_SEED: %v", err)
	}
	return seed
}

// A Client calls tools, as a *testbin.Client does.
type Client interface {
	Call(ctx context.Context, tool string, args testbin.Args) (testbin.Result, error)
}

// An Outcome is OK, Unknown, Unsent, or the code of a refusal.
type Outcome string

// The outcomes that are not refusals.
const (
	OK      Outcome = "ok"
	Unknown Outcome = "unknown" // the call may take effect, even later
	Unsent  Outcome = "unsent"  // it reached no server
)

// A Reply is what came of a call: JSON if the outcome is OK, else the reason.
type Reply struct {
	Outcome Outcome
	Text    string
}

// Answered reports whether a server said what became of the call.
func (r Reply) Answered() bool { return r.Outcome != Unknown && r.Outcome != Unsent }

// Decode reads a reply that has to be a success.
func (r Reply) Decode(into any) error {
	if r.Outcome != OK {
		return fmt.Errorf("%s: %s", r.Outcome, r.Text)
	}
	return json.Unmarshal([]byte(r.Text), into)
}

// Send calls a tool once, and asks for JSON.
func Send(ctx context.Context, client Client, tool string, args testbin.Args) Reply {
	return ReplyOf(client.Call(ctx, tool, With(args, "json", true)))
}

// ReplyOf tells what came of a Call.
func ReplyOf(result testbin.Result, err error) Reply {
	status, _ := errors.AsType[*testbin.StatusError](err)
	switch {
	case status != nil && status.Code == http.StatusPaymentRequired:
		return Reply{exhausted, status.Body}
	case errors.Is(err, errDown), errors.Is(err, syscall.ECONNREFUSED):
		return Reply{Unsent, err.Error()}
	case err != nil:
		return Reply{Unknown, err.Error()}
	case !result.IsError:
		return Reply{OK, result.Text}
	}
	code, _, _ := strings.Cut(strings.TrimPrefix(result.Text, "Error ["), "]")
	// A process that lost its owner in mid-call, and finds no other, says busy.
	if code := messages.Code(code); code == messages.Internal || code == messages.Busy {
		return Reply{Unknown, result.Text}
	}
	return Reply{Outcome(code), result.Text}
}

// retryPause keeps clients from spinning while a server is down.
const retryPause = 10 * time.Millisecond

// Insist repeats a call under one request_id, through each client in turn, until it is answered or patience runs out.
func Insist(ctx context.Context, clients []Client, tool string, args testbin.Args) Reply {
	if args["request_id"] == nil {
		args = With(args, "request_id", rand.Text())
	}
	for turn, began := 0, time.Now(); ; turn++ {
		reply := Send(ctx, clients[turn%len(clients)], tool, args)
		if reply.Answered() || ctx.Err() != nil || time.Since(began) > 2*testbin.Patience {
			return reply
		}
		time.Sleep(retryPause)
	}
}

// With returns a copy of args that has one more, unless args already gives it.
func With(args testbin.Args, name string, value any) testbin.Args {
	more := testbin.Args{name: value}
	maps.Copy(more, args)
	return more
}

// Rotated returns the clients starting from the nth, which spreads callers over them.
func Rotated(clients []Client, n int) []Client {
	n %= len(clients)
	return slices.Concat(clients[n:], clients[:n])
}

// Export reads a whole project with the export command.
func Export(store *testbin.Store, project string) messages.Plan {
	store.T.Helper()
	var file struct{ Plan messages.Plan }
	if err := json.Unmarshal([]byte(store.Must("export", project, "--format", "json")), &file); err != nil {
		store.T.Fatalf("the export of %s: %v", project, err)
	}
	return file.Plan
}

// newRepo names a backlog that no other run uses.
func newRepo() string { return "trial/" + strings.ToLower(rand.Text()[:8]) }

// A Tally counts what happened in a run. It is safe for concurrent use.
type Tally struct {
	mu     sync.Mutex
	counts map[string]int
}

// Add counts n more.
func (t *Tally) Add(what string, n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[what] += n
}

// Count returns the count so far.
func (t *Tally) Count(what string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.counts[what]
}

// Missing returns those of the wanted that have not happened.
func (t *Tally) Missing(wanted ...string) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(what string) bool { return t.Count(what) > 0 })
}

func (t *Tally) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var text strings.Builder
	for _, what := range slices.Sorted(maps.Keys(t.counts)) {
		fmt.Fprintf(&text, "\n%8d  %s", t.counts[what], what)
	}
	return text.String()
}

// Faults returns a function like t.Errorf that reports only the first few, since one bug can cause thousands.
func Faults(t testing.TB) func(format string, args ...any) {
	left := 10
	return func(format string, args ...any) {
		t.Helper()
		if left--; left >= 0 {
			t.Errorf(format, args...)
		}
	}
}
