package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// tuneRuntime suits the runtime to a server with a small heap, in whatever the user has not set.
func tuneRuntime(headroom uint64) {
	// With fewer threads, one that waits for the disk holds up the calls that could share its next commit.
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) < 4 {
		runtime.GOMAXPROCS(4)
	}
	if os.Getenv("GOGC") == "" {
		keepHeadroom(headroom, 100)
	}
}

// keepHeadroom lets the heap grow by at least headroom between collections, and looks again after each.
func keepHeadroom(headroom uint64, current int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := gcPercent(live[0].Value.Uint64(), headroom)
	if percent != current {
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new(*byte), func(percent int) { keepHeadroom(headroom, percent) }, percent)
}

// gcPercent falls to the runtime's own 100 for a heap larger than the headroom.
func gcPercent(live, headroom uint64) int {
	const smallestHeap = 4 << 20 // the runtime scales its smallest goal by the percentage too
	return int(max(100, 100*headroom/max(live, smallestHeap)/25*25))
}
