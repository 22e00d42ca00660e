package markdown

import (
	"cmp"
	"strings"

	"taskhelix/internal/plan/draft"
	"taskhelix/messages"
)

// A Table is a pipe table and the heading above it. Its first row is its header.
type Table struct {
	Heading string
	Rows    []Row
}

// A Row is the cells on one line.
type Row struct {
	Line  int
	Cells []string
}

func (r *reader) tables() []Table {
	var tables []Table
	above, open := "", false
	for i := range r.lines {
		l := &r.lines[i]
		isRow := l.kind == prose && strings.HasPrefix(l.text, "|")
		switch {
		case l.kind == heading && l != r.title:
			above = draft.Shorten(plainTitle(l.text))
		case !isRow:
		case !open || l.blanks > 0:
			tables = append(tables, Table{above, []Row{rowOf(l)}})
		case strings.Trim(l.text, "|-: ") != "":
			tables[len(tables)-1].Rows = append(tables[len(tables)-1].Rows, rowOf(l))
		}
		open = isRow
	}
	return tables
}

func rowOf(l *line) Row {
	const escapedPipe = "\x00" // which no plan holds
	text := strings.ReplaceAll(l.text, `\|`, escapedPipe)
	cells := strings.Split(strings.TrimSuffix(text[1:], "|"), "|")
	for i, cell := range cells {
		cells[i] = plainTitle(strings.ReplaceAll(cell, escapedPipe, "|"))
	}
	return Row{int(l.number), cells}
}

// StatusOf reads a status as people write it: a box, an emoji, a word and a remark.
func StatusOf(cell string) (messages.Status, bool) {
	if mark, _, ok := cutBox(strings.TrimLeft(cell, "`- ") + " "); ok {
		return cmp.Or(marks[string(mark)], messages.Pending), true
	}
	return phraseStatus(cell)
}

// HasBoxes reports whether any line of text is a checkbox.
func HasBoxes(text string) bool {
	for raw := range strings.Lines(text) {
		if kindOf(raw) == box {
			return true
		}
	}
	return false
}
