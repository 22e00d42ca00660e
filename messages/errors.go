package messages

import (
	"context"
	"errors"
	"fmt"
)

// A Code is the stable kind of an Error.
type Code string

// The codes of the wire contract.
const (
	Invalid         Code = "invalid"
	NotFound        Code = "not_found"
	NotReady        Code = "not_ready"
	Conflict        Code = "conflict"
	Forbidden       Code = "forbidden"
	TooLarge        Code = "too_large"
	BudgetExhausted Code = "budget_exhausted"
	Busy            Code = "busy"
	Internal        Code = "internal"
)

// An Error is a refusal. Its message gives the cause, then the next step, in whole sentences.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return "Error [" + string(e.Code) + "]: " + e.Message }

// Errorf returns an *Error with this code.
func (c Code) Errorf(format string, args ...any) error {
	return &Error{Code: c, Message: fmt.Sprintf(format, args...)}
}

// Is reports whether err is an *Error with this code.
func (c Code) Is(err error) bool { return err != nil && AsError(err).Code == c }

// AsError returns err, which must not be nil, as an *Error; a foreign error becomes an internal one.
func AsError(err error) *Error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return &Error{Internal, "The call ended before its answer came, and may have taken effect. Check, or repeat it with the same request_id."}
	}
	return &Error{Internal, err.Error() + ". Try again; a repeat with the same request_id is safe."}
}
