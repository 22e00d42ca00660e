// Package faults gives the real binary a full disk, and files that it must not use.
package faults

import (
	"testing"

	"taskhelix/internal/testbin"
)

type args = testbin.Args

func TestMain(m *testing.M) { testbin.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
