// Package messages is the one seam between the transports and the engine:
// requests, replies, errors and the records they carry, as plain data that survives JSON.
//
// In a request, a zero value means "not given".
package messages

import "context"

// An Asker answers requests: the engine, or a connection to the process that runs it.
// A request is a value; its reply is a pointer, which the caller must not write through,
// since it shares slices with the engine. An error is an *Error or the context's.
type Asker interface {
	Ask(ctx context.Context, caller Caller, request Request) (reply any, err error)
}

// A Request is any struct that embeds Read or Write.
type Request interface {
	// Writes reports whether the request may change what is stored.
	Writes() bool
	// NewReply returns a pointer to an empty reply, to decode into.
	NewReply() any
}

// Expecting is a request whose reply is an R.
type Expecting[R any] interface {
	Request
	expects(R)
}

// Ask is Asker.Ask with the reply's type known.
func Ask[R any](ctx context.Context, asker Asker, caller Caller, request Expecting[R]) (*R, error) {
	reply, err := asker.Ask(ctx, caller, request)
	if err != nil {
		return nil, err
	}
	return reply.(*R), nil
}

// Read marks a request that changes nothing and is answered by an R.
type Read[R any] struct{}

func (Read[R]) Writes() bool  { return false }
func (Read[R]) NewReply() any { return new(R) }
func (Read[R]) expects(R)     {}

// Write marks a request that may change something and is answered by an R.
type Write[R any] struct{ Read[R] }

func (Write[R]) Writes() bool { return true }

// Done is the reply to a request that has nothing to tell.
type Done struct{}
