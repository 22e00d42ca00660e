package prompt

import (
	"slices"
	"strconv"
	"strings"
)

// A part lays itself out in at most room bytes, saying what it leaves out. With too little room it is empty.
type part func(room int) string

// headed puts a heading over a part that has something to say.
func headed(heading string, body part) part {
	return func(room int) string {
		if text := body(room - len(heading) - len("\n\n\n")); text != "" {
			return heading + "\n\n" + text + "\n"
		}
		return ""
	}
}

// share lays out parts in one room. The small ones are whole, and the large ones split what is left evenly.
func share(room int, parts ...part) []string {
	texts, sum := make([]string, len(parts)), 0
	for i, p := range parts {
		texts[i] = p(room)
		sum += len(texts[i])
	}
	if sum <= room {
		return texts
	}
	order := make([]int, len(parts))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return len(texts[a]) - len(texts[b]) })
	for done, i := range order {
		if even := room / (len(order) - done); len(texts[i]) > even {
			texts[i] = parts[i](even)
		}
		room -= len(texts[i])
	}
	return texts
}

// A list is items in order of importance, of which there may be more than it was given.
type list struct {
	given, total int
	item         func(i, room int) string // may overrun the room, if the item can't be cut
	least        int                      // the room in which a cut item is still worth reading; 0 if none can be cut
	fetch        string                   // the call that shows them all
}

func (l list) omission(shown int) string {
	left := max(l.total, l.given) - shown
	if left == 0 {
		return ""
	}
	if shown == 0 {
		return "(" + strconv.Itoa(left) + " left out; " + l.fetch + ".)\n"
	}
	return "\n(" + strconv.Itoa(left) + " more left out; " + l.fetch + ".)\n"
}

// lay shows the first items. A long one is cut so as to leave some room for those after it.
func (l list) lay(room int) string {
	if l.given == 0 && l.total == 0 {
		return ""
	}
	items, size := make([]string, 0, l.given), 0
	for i := 0; i < l.given && size <= room; i++ {
		items = append(items, l.item(i, unlimited))
		size += len(items[i])
	}
	if note := l.omission(len(items)); size+len(note) <= room {
		return strings.Join(items, "") + note
	}
	var text strings.Builder
	shown, free := 0, room-len(l.omission(0))-len("\n more")
	for ; shown < l.given; shown++ {
		next := ""
		if shown < len(items) {
			next = items[shown]
			size -= len(next)
		} else {
			next = l.item(shown, unlimited)
		}
		own := free
		if shown+1 < len(items) {
			own = max(free-size, free*2/3)
		} else if shown+1 < l.given {
			own = free * 2 / 3
		}
		if own = min(max(own, l.least), free); len(next) > own && l.least > 0 && own >= l.least {
			next = l.item(shown, own)
		}
		if next == "" || len(next) > free {
			break
		}
		text.WriteString(next)
		free -= len(next)
	}
	if text.WriteString(l.omission(shown)); text.Len() > room {
		return ""
	}
	return text.String()
}

// leastItem is the room that a label and a sentence or two need.
const leastItem = 200

// texts is a list of users' texts, each after a label.
func texts[T any](items []T, total int, fetch string, describe func(T) (label, text string)) list {
	return list{given: len(items), total: total, least: leastItem, fetch: fetch, item: func(i, room int) string {
		label, text := describe(items[i])
		return fitted(text, room, fetch, func(text string) string { return item(label, text) })
	}}
}
