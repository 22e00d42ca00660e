package project

import (
	"cmp"
	"slices"

	m "taskhelix/messages"
)

func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

// mapped never returns nil, so that a list is a list in JSON.
func mapped[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func firstOf[T any](items []T, limit int) []T { return items[:min(len(items), limit)] }

func itself[T any](value T) T { return value }

// distinct keeps, in a new list, the first of the items that have the same key.
func distinct[T any, K comparable](items []T, keyOf func(T) K) []T {
	if len(items) < 2 {
		return items
	}
	seen := make(map[K]bool, len(items))
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		k := keyOf(item)
		repeated := seen[k]
		seen[k] = true
		return repeated
	})
}

// latestFirst puts n at the head of a copy of list, which it cuts to limit.
func latestFirst(list []int, n, limit int) []int {
	result := append(make([]int, 0, min(len(list)+1, limit)), n)
	for _, other := range list {
		if other != n && len(result) < limit {
			result = append(result, other)
		}
	}
	return result
}

// latest sorts rows by a time, latest first, and keeps the first of them.
func latest(rows []int, limit int, at func(n int) m.Time) []int {
	slices.SortFunc(rows, func(a, b int) int { return cmp.Or(cmp.Compare(at(b), at(a)), cmp.Compare(b, a)) })
	return slices.Clone(firstOf(rows, limit))
}
