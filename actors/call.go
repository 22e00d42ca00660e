package actors

import (
	"context"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	m "taskhelix/messages"
)

// A call is a request on its way through an actor, which owns it until it is answered.
type call[T any] struct {
	ctx      context.Context
	work     T
	reply    any
	err      error
	answered bool
	done     chan struct{}
}

func newCall[T any](ctx context.Context, work T) *call[T] {
	return &call[T]{ctx: ctx, work: work, done: make(chan struct{})}
}

func (c *call[T]) answer() {
	if !c.answered {
		c.answered = true
		close(c.done)
	}
}

func refuse[T any](calls []*call[T], err error) {
	for _, c := range calls {
		if !c.answered {
			c.reply, c.err = nil, err
			c.answer()
		}
	}
}

// An inbox gathers the calls in an actor's mailbox into one batch. The actor finds the end of
// its mailbox by sending itself a flush, so a lone caller waits for nothing.
type inbox[T any] struct {
	calls    []*call[T]
	flushing bool
}

type flush struct{}

func (in *inbox[T]) add(ctx actor.Context, calls ...*call[T]) {
	if in.calls = append(in.calls, calls...); !in.flushing {
		in.flushing = true
		ctx.Send(ctx.Self(), flush{})
	}
}

// retry puts back a batch that another server has beaten to its commit. The calls that came meanwhile join it,
// so contention makes for fewer and larger commits, and nobody waits for two turns.
func (in *inbox[T]) retry(ctx actor.Context, calls []*call[T]) {
	in.calls = slices.Concat(calls, in.calls)
	in.add(ctx)
}

func (in *inbox[T]) take() []*call[T] {
	calls := in.calls
	in.calls, in.flushing = nil, false
	return calls
}

// contentionLimit is how long a batch goes on deciding again while other servers commit first.
const contentionLimit = 10 * time.Second

var errContended = m.Busy.Errorf("Other servers kept changing the same data, and nothing was applied. Try again in a second.")

// unsaved is the answer to a write whose commit failed.
func unsaved(err error) error {
	return m.Internal.Errorf("The store could not confirm the change: %v. Once the store is well, check whether it was applied, or repeat it with the same request_id.", err)
}

func unreadable(err error) error {
	return m.Internal.Errorf("The store could not be read: %v. Nothing was applied; try again once the store is well.", err)
}

// survive is deferred around any work for callers, so that a bug answers its callers and stops nothing else.
func survive(id string, recovered func(error)) {
	if cause := recover(); cause != nil {
		slog.Error("a call hit a bug", "scope", id, "cause", cause, "stack", string(debug.Stack()))
		recovered(m.Internal.Errorf("The server hit a bug, and has logged it. Check whether the call was applied, or repeat it with the same request_id."))
	}
}
