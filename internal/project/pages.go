package project

import m "taskhelix/messages"

// found is one page of row numbers.
type found struct {
	page        []int
	total       int
	keywordOnly string
}

// pageOf pages through the rows that fit, newest first.
func pageOf(page m.Page, rows int, fits func(n int) bool) (f found) {
	for n := rows; n > 0; n-- {
		if fits(n) {
			if f.total++; f.total > page.Offset && len(f.page) < page.Size() {
				f.page = append(f.page, n)
			}
		}
	}
	return f
}

// newestFirst returns the row numbers on a page of a list that counts down from total.
func newestFirst(page m.Page, total int) []int {
	from, to := page.Window(total)
	numbers := make([]int, to-from)
	for i := range numbers {
		numbers[i] = total - from - i
	}
	return numbers
}
