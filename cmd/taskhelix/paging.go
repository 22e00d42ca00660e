package main

import (
	"github.com/spf13/pflag"

	"taskhelix/messages"
)

// A window is the part of a list that a command shows. Unlike a messages.Page it may be of any size.
type window struct{ limit, offset uint }

func (w *window) flags(flags *pflag.FlagSet, limit uint) {
	flags.UintVarP(&w.limit, "limit", "n", limit, "show at most this `many`; 0 shows all")
	flags.UintVar(&w.offset, "offset", 0, "skip this `many`")
}

// gather fills a window, a page at a time. It also returns the length of the whole list.
func gather[T any](w window, fetch func(messages.Page) ([]T, int, error)) (items []T, total int, err error) {
	items = []T{}
	for {
		page := messages.Page{Limit: messages.MaxLimit, Offset: int(w.offset) + len(items)}
		if w.limit > 0 {
			page.Limit = int(min(messages.MaxLimit, w.limit-uint(len(items))))
		}
		more, total, err := fetch(page)
		items = append(items, more...)
		if err != nil || len(more) == 0 || uint(len(items)) == w.limit || page.Offset+len(more) >= total {
			return items, total, err
		}
	}
}

func (a *app) sayIfMore(w window, shown, total int) {
	if next := int(w.offset) + shown; next < total {
		a.err.printf("Showing %d of %d. Use --offset %d for more, or --limit 0 for all.\n", shown, total, next)
	}
}
