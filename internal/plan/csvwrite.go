package plan

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"strings"
	"unicode"
	"unicode/utf8"

	"taskhelix/messages"
)

// needsGuard reports whether a cell needs an apostrophe before it: so that a spreadsheet does
// not run it, or so that its own apostrophe or outer space is not lost on the way back.
func needsGuard(cell string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(cell, "'"))
	return strings.ContainsRune("=+-@＝＋－＠", first) || unicode.IsSpace(first) || endsInSpace(cell)
}

// guard also closes with an apostrophe a cell that ends in space.
func guard(cell string) string {
	if !needsGuard(cell) {
		return cell
	}
	if endsInSpace(cell) {
		cell += "'"
	}
	return "'" + cell
}

func unguard(cell string) string {
	bare, guarded := strings.CutPrefix(cell, "'")
	if !guarded || !needsGuard(bare) {
		return cell
	}
	if endsInSpace(bare) {
		return strings.TrimSuffix(bare, "'")
	}
	return bare
}

func endsInSpace(cell string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(cell, "'"))
	return unicode.IsSpace(last)
}

// exact keeps a carriage return before a line feed, of which a CSV reader drops one, and marks where a NUL was.
var exact = strings.NewReplacer("\r\n", "\r\r\n", "\x00", "\ufffd")

func writeCSV(out *bytes.Buffer, p messages.Plan) error {
	w := csv.NewWriter(out)
	cells := make([]string, len(columns))
	for c := range columns {
		cells[c] = columns[c].name
	}
	_ = w.Write(cells) // w.Error has any error
	name := func(position int) string { return cmp.Or(p.Tasks[position-1].Code, p.Tasks[position-1].Title) }
	for _, task := range p.Tasks {
		r := row{PlanTask: task}
		if task.Parent != 0 {
			r.parent = name(task.Parent)
		}
		var needs []string
		for _, on := range task.DependsOn {
			needs = append(needs, name(on))
		}
		r.needs = joinList(needs)
		for c := range columns {
			cells[c] = exact.Replace(guard(columns[c].write(&r)))
		}
		_ = w.Write(cells)
	}
	w.Flush()
	return w.Error()
}
