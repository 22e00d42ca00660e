// Package speed_test times the real binary through each interface, and prints Markdown tables:
//
//	go test ./e2e/speed -run '^$' -bench . -benchtime 1x -timeout 30m
package speed_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"taskhelix/internal/testbin"
)

func TestMain(m *testing.M) { testbin.Main(m) }

const (
	small, large = 1000, 100_000
	samples      = 100
	rootKey      = "speed-0123456789abcdef0123456789abcdef"
)

type args = testbin.Args

// newStore has a key and a budget, so that every call is checked and charged.
func newStore(b *testing.B) *testbin.Store {
	store := testbin.NewStore(b).With("TASKHELIX_API_KEY=" + rootKey)
	store.Must("call", "budget_set", `{"api_key": "root", "total": 1000000000}`)
	return store
}

// timings are samples by row and column, kept in the order first seen.
type timings struct {
	rows, columns []string
	samples       map[[2]string][]time.Duration
}

func (t *timings) time(row, column string, work func()) {
	began := time.Now()
	work()
	took := time.Since(began)
	if t.samples == nil {
		t.samples = map[[2]string][]time.Duration{}
	}
	if !slices.Contains(t.rows, row) {
		t.rows = append(t.rows, row)
	}
	if !slices.Contains(t.columns, column) {
		t.columns = append(t.columns, column)
	}
	t.samples[[2]string{row, column}] = append(t.samples[[2]string{row, column}], took)
}

func (t *timings) median(row, column string) float64 {
	sorted := slices.Sorted(slices.Values(t.samples[[2]string{row, column}]))
	return sorted[len(sorted)/2].Seconds() * 1000
}

// print gives medians in milliseconds, and the ratio of the second column to the first.
func (t *timings) print(title string) {
	fmt.Printf("\n| %s | %s | %s ÷ %s |\n|%s\n", title, strings.Join(t.columns, " | "), t.columns[1], t.columns[0], strings.Repeat("---|", len(t.columns)+2))
	for _, row := range t.rows {
		fmt.Print("| ", row)
		for _, column := range t.columns {
			if ms := t.median(row, column); ms < 10 {
				fmt.Printf(" | %.2f", ms)
			} else {
				fmt.Printf(" | %.0f", ms)
			}
		}
		fmt.Printf(" | %.1f |\n", t.median(row, t.columns[1])/t.median(row, t.columns[0]))
	}
}

func sizeName(tasks int) string { return fmt.Sprintf("%d,000", tasks/1000) }
