package node

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"taskhelix/messages"
	"taskhelix/transport/socket"
)

// Ask asks whoever owns the store, and if that process goes, the next.
func (n *Node) Ask(ctx context.Context, caller messages.Caller, request messages.Request) (any, error) {
	if request.Writes() && !n.wrote.Load() {
		n.wrote.Store(true)
	}
	began, repeated := time.Now(), false
	for attempt := request; ; attempt = remaining(request, time.Since(began)) {
		engine, err := n.find(ctx)
		if err != nil {
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			return nil, asRefusal(err)
		}
		// Our own engine either answers or has done nothing, so only a write that leaves the process needs a receipt.
		if _, own := engine.(*term); !own && request.Writes() && caller.RequestID == "" {
			caller.RequestID, caller.Minted = rand.Text(), true
		}
		reply, err := engine.Ask(ctx, caller, attempt)
		if deletion, ok := request.(messages.DeleteProject); ok && repeated && messages.NotFound.Is(err) {
			// The first attempt took its own receipt with it.
			return &messages.Standing{Envelope: messages.Envelope{Project: messages.ProjectRef{ID: deletion.Project}}}, nil
		}
		if !errors.Is(err, socket.ErrGone) {
			return reply, err
		}
		repeated = true
	}
}

// remaining shortens a request's wait by the time that it has waited.
func remaining(request messages.Request, waited time.Duration) messages.Request {
	left := func(seconds int) int {
		return max(0, min(seconds, messages.MaxWaitSeconds)-int(waited.Round(time.Second).Seconds()))
	}
	switch r := request.(type) {
	case messages.PickTask:
		r.WaitSeconds = left(r.WaitSeconds)
		return r
	case messages.Watch:
		r.WaitSeconds = left(r.WaitSeconds)
		return r
	}
	return request
}

// asRefusal keeps the words of a store that would not open, which already say what to do.
func asRefusal(err error) *messages.Error {
	if refusal, ok := errors.AsType[*messages.Error](err); ok {
		return refusal
	}
	return &messages.Error{Code: messages.Internal, Message: err.Error()}
}
