package trial

import (
	"fmt"
	"math"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"taskhelix/internal/testbin"
	"taskhelix/messages"
)

type verb string

// The verbs on a task, then those on the budget.
const (
	pick     verb = "pick"
	renew    verb = "renew"
	complete verb = "complete"
	release  verb = "release"
	offer    verb = "offer"
	accept   verb = "accept"
	look     verb = "read"
	giveBack verb = "give back" // a server releases a claim whose reply it could not deliver

	setBudget    verb = "set the budget"
	lookAtBudget verb = "read the budget"
	paidRead     verb = "paid read"
	paidWrite    verb = "paid write"
	refund       verb = "refund" // a server undoes the charge for a call that it was too busy for
	crash        verb = "crash"
)

const never = time.Duration(math.MaxInt64 / 2)

// An op is one call and what came of it.
type op struct {
	id       int
	client   int
	verb     verb
	from, to time.Duration // since the history began

	task    string // empty for the budget
	agent   string
	token   string
	lease   time.Duration
	handoff handoff // that it accepts
	claim   int     // the op whose claim is given back
	total   int64

	outcome Outcome
	answer  answer
}

// A handoff is one that is known to have been offered.
type handoff struct{ id, from, token string }

// An answer has the fields of any reply.
type answer struct {
	ID            string
	Claim         string
	Status        messages.Status
	CommentsTotal int `json:"comments_total"`
	Coordination  struct {
		Holder string `json:"active_claim_agent"`
		Stale  bool
	}
	Total, Spent int64
}

func (o op) String() string {
	return fmt.Sprintf("#%d [%v, %v] %s %s token=%q lease=%v handoff=%v total=%d: %s %+v",
		o.id, o.from, o.to, o.agent, o.verb, o.token, o.lease, o.handoff, o.total, o.outcome, o.answer)
}

// A History records calls. It is safe for concurrent use.
type History struct {
	Tally // by verb and outcome
	began time.Time
	mu    sync.Mutex
	ops   []op
}

func (h *History) now() time.Duration { return time.Since(h.began) }

func (h *History) record(o op) (id int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	o.id = len(h.ops) + 1
	h.ops = append(h.ops, o)
	return o.id
}

// Crash runs kill, which ends a process that may own a store file, and so lets the model forget the charges
// that a file may forget. A shared store forgets none: kill its servers without this.
func (h *History) Crash(kill func()) {
	from := h.now()
	kill()
	h.record(op{verb: crash, from: from, to: h.now(), outcome: OK})
	h.Add("kills", 1)
}

// partitions returns the ops on each task, and under "" those on the budget.
func (h *History) partitions() map[string][]op {
	crashes := slices.DeleteFunc(slices.Clone(h.ops), func(o op) bool { return o.verb != crash })
	parts := map[string][]op{}
	for _, o := range h.ops {
		// A charge is a step of its own before the call, and has no receipt. So a crash in mid-call
		// may forget it, or have it made again by the next owner.
		for _, c := range crashes {
			if (o.verb == paidRead || o.verb == paidWrite) && c.from <= o.to && o.from <= c.to && o.to != never {
				o.outcome = Unknown
				parts[o.task] = append(parts[o.task], o)
			}
		}
		parts[o.task] = append(parts[o.task], o)
	}
	return parts
}

// check fails the test unless some order of the ops, each within its own time, explains every reply.
func (h *History) check(t testing.TB) {
	t.Helper()
	for task, ops := range h.partitions() {
		model, subject := modelOf(taskState{status: messages.Pending}), task
		if task == "" {
			model, subject = modelOf(budgetState{total: firstBudget}), "the budget"
		}
		operations := make([]porcupine.Operation, len(ops))
		for i, o := range ops {
			operations[i] = porcupine.Operation{ClientId: o.client, Input: o, Call: int64(o.from), Return: int64(o.to)}
		}
		switch verdict, info := porcupine.CheckOperationsVerbose(model, operations, 2*testbin.Patience); verdict {
		case porcupine.Illegal:
			t.Fatalf("the history of %s is not linearizable.%s", subject, explain(model, ops, info))
		case porcupine.Unknown:
			t.Fatalf("no order was found in time for the history of %s.%s", subject, explain(model, ops, info))
		}
	}
}

type state[S any] interface {
	comparable
	// after returns each state that an op may leave; none if it cannot have had its outcome here.
	after(op) []S
}

func modelOf[S state[S]](first S) porcupine.Model {
	return (&porcupine.NondeterministicModel{
		Init: func() []any { return []any{first} },
		Step: func(before, input, _ any) (next []any) {
			o := input.(op)
			if o.outcome == Unknown {
				next = append(next, before)
			}
			for _, s := range before.(S).after(o) {
				next = append(next, s)
			}
			return next
		},
		Equal:             func(a, b any) bool { return a == b },
		DescribeOperation: func(input, _ any) string { return input.(op).String() },
		DescribeState:     func(s any) string { return fmt.Sprintf("%+v", s) },
	}).ToModel()
}

// may reports whether the op's outcome was this one, or could have been.
func (o op) may(outcome Outcome) bool { return o.outcome == outcome || o.outcome == Unknown }

// explain shows where the longest legal order ends, and draws the whole history in a file that outlasts the test.
func explain(model porcupine.Model, ops []op, info porcupine.LinearizationInfo) (text string) {
	const shown = 8
	var longest []int
	for _, order := range info.PartialLinearizations()[0] {
		if len(order) > len(longest) {
			longest = order
		}
	}
	text = "\nThe longest legal order ends:"
	for _, i := range longest[max(len(longest)-shown, 0):] {
		text += "\n  " + ops[i].String()
	}
	text += "\nNone of these can come next:"
	for i, listed := 0, 0; i < len(ops) && listed < shown; i++ {
		if !slices.Contains(longest, i) {
			text += "\n  " + ops[i].String()
			listed++
		}
	}
	if file, err := os.CreateTemp("", "history-*.html"); err == nil {
		defer file.Close()
		if porcupine.Visualize(model, info, file) == nil {
			text += "\nIt is drawn in " + file.Name()
		}
	}
	return text
}
