package markdown

import (
	"maps"
	"slices"
	"strings"

	"taskhelix/internal/plan/draft"
	"taskhelix/messages"
)

// maxRangeLinks bounds what all of a file's ranges add, since a short range can stand for many links.
const maxRangeLinks = 1_000_000

// A reference is text that may name other tasks: a field's value, or else a line of prose.
type reference struct {
	position int
	line     int
	field
	inTitle bool
}

type linker struct {
	*reader
	names      *draft.Names
	byKey      map[string][]int
	prefixes   map[string]bool
	sortedKeys []string
	rangeLinks int
}

func (r *reader) link() {
	k := linker{reader: r, byKey: map[string][]int{}, prefixes: map[string]bool{}}
	for i, it := range r.items {
		if it.id.text != "" {
			key := it.id.key()
			k.byKey[key], k.prefixes[it.id.prefix] = append(k.byKey[key], i+1), true
		}
	}
	for _, ref := range r.references {
		switch {
		case ref.name != noField:
			k.linkField(ref)
		case k.linkTitles(ref):
		case len(k.byKey) > 0:
			declarations(ref.value, ref.inTitle, func(name fieldName, found []mention) {
				ref.name = name
				k.linkMentions(ref, found, false)
			})
		}
	}
}

// linkTitles reads "Depends on Title", which has no colon, and so is prose unless it names only tasks.
func (k *linker) linkTitles(ref reference) bool {
	list, ok := cutWord(ref.value, "depends on ")
	if !ok || ref.inTitle {
		return false
	}
	k.indexNames()
	return k.linkList(ref, list)
}

// linkList links a list of names, if it knows them all.
func (k *linker) linkList(ref reference, list string) bool {
	found, unknown := k.names.List(list, ref.position, ref.line)
	if len(unknown) > 0 {
		return false
	}
	for _, position := range found {
		k.connect(ref, position)
	}
	return true
}

func (k *linker) indexNames() {
	if k.names == nil {
		k.names = k.Names()
		for i, it := range k.items {
			if it.alias != "" {
				k.names.Alias(i+1, it.alias)
			}
		}
	}
}

func (k *linker) linkField(ref reference) {
	k.indexNames()
	if k.dialect == exported && k.linkCodes(ref) {
		return
	}
	found, unknown := k.names.List(ref.value, ref.position, ref.line)
	if !k.Strict && len(unknown) > 0 {
		if ids, _ := mentions(ref.value, false); k.linkMentions(ref, ids, true) {
			// A comma in a remark splits it, so only the titles are sure among the parts.
			found, unknown = slices.DeleteFunc(found, func(position int) bool { return k.items[position-1].id.text != "" }), nil
		} else if first := strings.TrimLeft(ref.value, "*_`( "); draft.IsNothing(first[:wordSize(first)]) {
			return
		}
	}
	for _, position := range found {
		k.connect(ref, position)
	}
	for _, name := range unknown {
		if !k.linkLoosely(ref, name) {
			k.Dangling(ref.position, name, ref.line)
		}
	}
}

var otherSeparators = strings.NewReplacer(";", ",", " and ", ",", " & ", ",", " + ", ",")

// linkLoosely tries a name without its remark or its "Task:", and then as several names.
func (k *linker) linkLoosely(ref reference, name string) bool {
	bare, _, _ := strings.Cut(strings.TrimPrefix(name, "and "), " (")
	bare, _ = cutWord(bare, "task:")
	return bare != name && k.linkList(ref, bare) || strings.ContainsAny(bare, " ;") && k.linkList(ref, otherSeparators.Replace(bare))
}

// linkCodes reads a list that is all codes, as Write leaves it.
func (k *linker) linkCodes(ref reference) bool {
	var found []int
	for _, code := range splitEscaped(ref.value) {
		position := k.names.Code(code, ref.position, ref.line)
		if position == 0 {
			return false
		}
		found = append(found, position)
	}
	for _, position := range found {
		k.connect(ref, position)
	}
	return true
}

// linkMentions links the ids that are of this file's kind, and reports whether there were any.
// A bare number takes its prefix from the id before it, as in "T001, 002", or in a field from the task's own.
func (k *linker) linkMentions(ref reference, found []mention, inField bool) (linked bool) {
	prefix := ""
	if inField && !k.prefixes[""] {
		prefix = k.items[ref.position-1].id.prefix
	}
	for _, m := range found {
		if m.first.prefix == "" && !k.prefixes[""] {
			m.first.prefix = prefix
		}
		if !k.prefixes[m.first.prefix] {
			continue
		}
		prefix, linked = m.first.prefix, true
		if m.last.prefix == "" {
			m.last.prefix = prefix
		}
		if m.last.prefix == prefix && m.first.key() < m.last.key() {
			k.linkRange(ref, m)
			continue
		}
		k.linkID(ref, m.first)
		if m.last.text != m.first.text && k.prefixes[m.last.prefix] {
			k.linkID(ref, m.last)
		}
	}
	return linked
}

func (k *linker) linkID(ref reference, named id) {
	positions := k.byKey[named.key()]
	if positions == nil {
		positions = k.byKey[id{named.text + ".0", named.prefix}.key()]
	}
	if position := k.Nearest(positions, named.text, ref.position, ref.line); position != 0 {
		k.connect(ref, position)
	} else {
		k.Dangling(ref.position, named.text, ref.line)
	}
}

// linkRange links the tasks whose ids lie in a range and have as many parts as one of its ends.
func (k *linker) linkRange(ref reference, m mention) {
	if k.sortedKeys == nil {
		k.sortedKeys = slices.Sorted(maps.Keys(k.byKey))
	}
	from, found := slices.BinarySearch(k.sortedKeys, m.first.key())
	if !found {
		k.Dangling(ref.position, m.first.text, ref.line)
	}
	to, found := slices.BinarySearch(k.sortedKeys, m.last.key())
	if found {
		to++
	} else {
		k.Dangling(ref.position, m.last.text, ref.line)
	}
	if room := min(messages.MaxItems, maxRangeLinks-k.rangeLinks); to-from > room {
		k.Warn(ref.line, "The range %s to %s makes too many links, so it was cut to its last %d tasks.", m.first.text, m.last.text, room)
		from = to - room
	}
	k.rangeLinks += to - from
	for _, key := range k.sortedKeys[from:to] {
		named := k.items[k.byKey[key][0]-1].id
		if depth := named.depth(); depth == m.first.depth() || depth == m.last.depth() {
			k.connect(ref, k.Nearest(k.byKey[key], named.text, ref.position, ref.line))
		}
	}
}

func (k *linker) connect(ref reference, named int) {
	task, on := ref.position, named
	if ref.name == blocksField {
		task, on = on, task
	}
	// A box that follows a "Task:" heading is its subtask, unless a link shows them to be equals.
	for _, pair := range [][2]int{{task, on}, {on, task}} {
		if box, heading := pair[0], pair[1]; k.Task(box).Parent == heading && k.items[heading-1].heading && !k.items[box-1].heading {
			k.Task(box).Parent = 0
		}
	}
	k.Depend(task, on, ref.line)
}
