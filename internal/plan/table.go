package plan

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"taskhelix/internal/clip"
	"taskhelix/internal/plan/draft"
	"taskhelix/internal/plan/markdown"
	"taskhelix/messages"
)

// maxHeaderBytes bounds a name that every row may repeat in its metadata.
const maxHeaderBytes = 100

// A header says what each cell of a row holds. Cells in no column of ours go into the metadata.
type header struct {
	names   []string
	columns []*column
	at      map[string]int // by column name
	id      int            // the cell that links may name instead of the code, or -1
}

func newHeader(names []string) header {
	h := header{names: make([]string, len(names)), columns: make([]*column, len(names)), at: map[string]int{}, id: -1}
	cells := map[string]int{}
	for i, name := range slices.Backward(names) {
		h.names[i] = clip.Bytes(strings.TrimSpace(name), maxHeaderBytes)
		word := draft.Word(h.names[i])
		if h.names[i] == "#" {
			word = "id"
		}
		cells[word] = i
	}
	for c := range columns {
		for word := range strings.FieldsSeq(strings.ReplaceAll(columns[c].name, "_", "") + " " + columns[c].aliases) {
			if i, ok := cells[word]; ok {
				h.columns[i], h.at[columns[c].name] = &columns[c], i
				break
			}
		}
	}
	if i, ok := cells["id"]; ok && h.columns[i] == nil {
		h.id = i
	}
	return h
}

func (h header) has(column string) bool {
	_, ok := h.at[column]
	return ok
}

// A table turns rows of cells into tasks.
type table struct {
	*draft.Draft
	header
	phase   string // of rows that name none
	lenient bool   // a cell that does not read goes into the metadata
	links   []rowLinks
	byID    map[string]int
	unclear map[string]bool // the columns that have been reported
}

type rowLinks struct{ parent, needs string }

func newTable(d *draft.Draft) *table {
	return &table{Draft: d, byID: map[string]int{}, unclear: map[string]bool{}}
}

func (t *table) addRow(line int, cells []string) error {
	r, rest := row{}, &record{}
	r.Line, r.Phase = line, t.phase
	for i, cell := range cells {
		var name string
		if i < len(t.names) {
			name = t.names[i]
		}
		switch {
		case cell == "":
		case i >= len(t.names) && !t.lenient:
			t.Refuse(line, "This row has more cells than the header's %d. Put quotes round a cell that holds the separator.", len(t.names))
			return nil
		case i < len(t.names) && t.columns[i] != nil && t.readCell(&r, t.columns[i], cell):
		case draft.Word(name) == "comments":
			r.Comments = commentsOf(jsonOrText(cell))
		default:
			rest.keep(cmp.Or(name, "column_"+strconv.Itoa(i+1)), jsonText(cell))
		}
	}
	if strings.TrimSpace(r.Title) == "" {
		if t.lenient {
			t.Warn(line, "This row has no title, so it was left out.")
		} else {
			t.Refuse(line, "This row has no title. Give it one, or delete it.")
		}
		return nil
	}
	if len(rest.members) > 0 {
		rest.members = append(rest.members, member{"metadata", "metadata", value{raw: string(r.Metadata)}})
		r.Metadata = rest.metadata()
	}
	position, err := t.Add(r.PlanTask)
	t.links = append(t.links, rowLinks{r.parent, r.needs})
	if t.id >= 0 && t.id < len(cells) {
		t.byID[cells[t.id]] = position
	}
	if r.Stage > 0 {
		t.Order, t.Staged = messages.Sequence, true
	}
	return err
}

func jsonOrText(cell string) value {
	if !json.Valid([]byte(cell)) {
		cell = jsonText(cell)
	}
	return value{raw: strings.TrimSpace(cell)}
}

// readCell reports whether the cell has been dealt with.
func (t *table) readCell(r *row, c *column, cell string) bool {
	err := c.read(r, cell)
	switch {
	case err == nil || draft.IsNothing(cell) && !strings.ContainsFunc(cell, isSymbol):
		return true
	case errors.Is(err, errUnclear):
		if !t.unclear[c.name] {
			t.Warn(r.Line, "%s is no date that can be read for certain, so it and the others like it under %s went into the metadata. Write dates as 2026-03-31.", draft.Quote(cell), c.name)
		}
		t.unclear[c.name] = true
	case t.lenient:
		t.Warn(r.Line, "%s is no %s, so it went into the metadata.", draft.Quote(cell), c.name)
	default:
		t.Refuse(r.Line, "%s is no %s. %v.", draft.Quote(cell), c.name, err)
	}
	return false
}

func isSymbol(r rune) bool { return unicode.Is(unicode.So, r) }

func (t *table) link() {
	names := t.Names()
	for i, links := range t.links {
		position, line := i+1, t.Tasks[i].Line
		find := func(name string) int {
			if found := t.byID[name]; found != 0 {
				return found
			}
			return names.Find(name, position, line)
		}
		if links.parent != "" {
			if t.Tasks[i].Parent = find(links.parent); t.Tasks[i].Parent == 0 && !draft.IsNothing(links.parent) {
				t.Dangling(position, links.parent, line)
			}
		}
		if links.needs == "" {
			continue
		}
		var found []int
		listed := splitList(links.needs)
		for _, name := range listed {
			found = append(found, find(name))
		}
		if slices.Contains(found, 0) { // perhaps a title with a comma
			found, listed = names.List(strings.Join(listed, ","), position, line)
			for _, name := range listed {
				found = append(found, t.findWords(name, position, find)...)
			}
		}
		for _, on := range found {
			t.Depend(position, on, line)
		}
	}
}

// findWords reads a name that fits no task as codes separated by spaces or bars.
func (t *table) findWords(name string, position int, find func(string) int) []int {
	var found []int
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == ' ' || r == '|' }) {
		found = append(found, find(strings.TrimPrefix(word, "#")))
	}
	if slices.Contains(found, 0) {
		t.Dangling(position, name, t.Task(position).Line)
		return nil
	}
	return found
}

// readMarkdownTables reads the tables that have a column of tasks, and one of their ids or statuses.
func readMarkdownTables(d *draft.Draft, tables []markdown.Table) error {
	t := newTable(d)
	t.lenient = true
	for _, found := range tables {
		if len(found.Rows) < 2 || len(found.Rows[0].Cells) < 2 {
			continue
		}
		t.header, t.phase = newHeader(found.Rows[0].Cells), found.Heading
		if !t.has("title") || !t.has("status") && !t.has("task_code") {
			continue
		}
		if name := draft.Word(t.names[t.at["title"]]); !strings.HasPrefix(name, "task") && (name != "title" || !t.has("status")) {
			continue
		}
		for _, row := range found.Rows[1:] {
			if err := t.addRow(row.Line, row.Cells); err != nil {
				return err
			}
		}
	}
	t.link()
	return nil
}
