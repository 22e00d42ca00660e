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
	texts := make([]string, len(parts))
	for i, p := range parts {
		texts[i] = p(room)
	}
	if size(texts) <= room {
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

func size(texts []string) (bytes int) {
	for _, text := range texts {
		bytes += len(text)
	}
	return bytes
}

// A list is items in order of importance, of which there may be more than it was given.
type list struct {
	given, total int
	item         func(i, room int) string
	cuts         bool   // item heeds the room
	fetch        string // the call that shows them all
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

// lay shows the first items. A long one is cut so as to leave a little room for each of those after it.
func (l list) lay(room int) string {
	const ownedByEach, ownedByFirst = 2 * leastItem, 1000
	var items []string
	whole, owed := 0, 0
	for i := 0; i < l.given && owed <= room; i++ {
		items = append(items, l.item(i, unlimited))
		whole, owed = whole+len(items[i]), owed+min(len(items[i]), ownedByEach)
	}
	if note := l.omission(len(items)); whole+len(note) <= room {
		return strings.Join(items, "") + note
	}
	shown, free := 0, room-len(l.omission(0))-len("\n more")
	for i, item := range items {
		owed -= min(len(item), ownedByEach)
		if own := min(max(free-owed, ownedByEach), free); l.cuts && len(item) > own && own >= leastItem {
			if i == 0 {
				own = max(own, min(free, ownedByFirst))
			}
			items[i] = l.item(i, own)
		}
		if items[i] == "" || len(items[i]) > free {
			break
		}
		free -= len(items[i])
		shown++
	}
	if text := strings.Join(items[:shown], "") + l.omission(shown); len(text) <= room {
		return text
	}
	return ""
}

// leastItem is the room that a label and a sentence or two need.
const leastItem = 200

// texts is a list of users' texts, each after a label.
func texts[T any](items []T, total int, fetch string, describe func(T) (label, text string)) list {
	return list{given: len(items), total: total, cuts: true, fetch: fetch, item: func(i, room int) string {
		label, text := describe(items[i])
		return fitted(text, room, fetch, func(text string) string { return item(label, text) })
	}}
}
