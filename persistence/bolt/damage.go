package bolt

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// ErrDamaged is in every error that reports a truncated or damaged file.
var ErrDamaged = errors.New("damaged")

func damaged(path string, cause any) error {
	return fmt.Errorf("the store file %s is %w (%v): keep it as it is, and restore a backup", path, ErrDamaged, cause)
}

// ensure reports damage the way bbolt does, by a panic that guard turns into an error.
func ensure(sound bool, problem string) {
	if !sound {
		panic(problem)
	}
}

// guard runs code that reads the file. bbolt trusts its pages, so damage makes it panic or fault.
func guard(path string, run func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case foreignPanic:
			panic(cause.value)
		case interface{ Addr() uintptr }:
			err = damaged(path, "a part of it is missing or cannot be read")
		default:
			err = damaged(path, cause)
		}
	}()
	return run()
}

// A foreignPanic comes from a caller's code and says nothing about the file.
type foreignPanic struct{ value any }

func markForeignPanic() {
	if value := recover(); value != nil {
		panic(foreignPanic{value})
	}
}
