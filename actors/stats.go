package actors

import (
	"context"
	"slices"
	"sync"

	m "taskhelix/messages"
)

// A histogram is plain data, since the process that is scraped may not be the one that runs the engine.
type histogram struct {
	bounds []float64

	mu     sync.Mutex
	counts []uint64 // by the first bound that holds; the last is past them all
	sum    float64
}

func (h *histogram) observe(value float64) {
	bucket, _ := slices.BinarySearch(h.bounds, value)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.counts == nil {
		h.counts = make([]uint64, len(h.bounds)+1)
	}
	h.counts[bucket]++
	h.sum += value
}

func (h *histogram) snapshot() m.Histogram {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := m.Histogram{Bounds: h.bounds, Counts: make([]uint64, len(h.bounds)), Sum: h.sum}
	for i, count := range h.counts {
		if s.Count += count; i < len(h.bounds) {
			s.Counts[i] = s.Count
		}
	}
	return s
}

func (e *Engine) stats(ctx context.Context, who visitor, r m.GetStats) (*m.Stats, error) {
	all, err := e.visibleProjects(ctx, who)
	if err != nil {
		return nil, err
	}
	budgets, err := e.listBudgets(ctx, who)
	if err != nil {
		return nil, err
	}
	shown := min(max(r.Projects, 0), len(all))
	stats := &m.Stats{Projects: copies(all[:shown]), Others: sum(all[shown:]), Budgets: budgets.Budgets}
	if !who.limited() {
		stats.LiveActors = e.projects.size() + e.budgets.size()
		stats.QueueDepth, stats.Waiting = e.gate.depth(working), e.gate.depth(waiting)
		stats.CommitSeconds, stats.BatchSize = e.commitSeconds.snapshot(), e.batchSize.snapshot()
		stats.StoreBytes, err = e.store.Size(ctx)
	}
	return stats, err
}
