package storetest

import (
	"encoding/binary"
	"fmt"
	"sync"
	"testing"

	"taskhelix/persistence"
)

// BenchmarkCommit times the engine's usual commit, from callers with a scope each.
func BenchmarkCommit(b *testing.B, open func(*testing.B) persistence.Store) {
	data := make([]byte, 400)
	key := func(letter byte, n uint64) string {
		return string(binary.BigEndian.AppendUint32([]byte{letter}, uint32(n)))
	}
	for _, callers := range []int{1, 16, 64} {
		b.Run(fmt.Sprint(callers, " callers"), func(b *testing.B) {
			store := open(b)
			b.ReportAllocs()
			b.ResetTimer()
			var group sync.WaitGroup
			for caller := range callers {
				group.Go(func() {
					scope := fmt.Sprint("project-", caller)
					for n := range uint64((b.N + caller) / callers) {
						MustCommit(b, store, scope, n, persistence.Batch{Group: "project", Summary: data[:150], Records: []persistence.Record{
							{Key: key('t', n/3), Value: data[:300]},
							{Key: key('l', n), Value: data[:100], Paged: true},
							{Key: key('c', n), Value: data[:200], Paged: true},
						}})
					}
				})
			}
			group.Wait()
		})
	}
}
