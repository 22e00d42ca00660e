package plan

import (
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"taskhelix/internal/clip"
	"taskhelix/internal/plan/draft"
	"taskhelix/internal/plan/markdown"
	"taskhelix/messages"
)

// The header is looked for in this much of a file, below any title rows.
const (
	headLines = 20
	headBytes = 64 << 10
)

// A layout is where a CSV file's header is, and how its cells are separated.
type layout struct {
	header
	separator  rune
	line       int
	start, end int // of the header's line
}

func newCSVReader(text string, separator rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = separator, -1, separator != '\t'
	return r
}

// findLayout takes the first line with the most columns of ours, in whichever way it splits.
func findLayout(text string) (best layout) {
	number, start := 0, 0
	for line := range strings.Lines(clip.Bytes(text, headBytes)) {
		for _, separator := range ",;\t|" {
			if separator != ',' && !strings.ContainsRune(line, separator) {
				continue
			}
			r := newCSVReader(line, separator)
			r.LazyQuotes = true
			if names, err := r.Read(); err == nil && (len(names) > 1 || separator == ',') {
				if h := newHeader(names); len(h.at) > len(best.at) {
					best = layout{h, separator, number + 1, start, start + len(line)}
				}
			}
		}
		if best.has("title") && len(best.at) > 1 || markdown.HasBoxes(line) {
			break
		}
		if number, start = number+1, start+len(line); number == headLines {
			break
		}
	}
	return best
}

// isCSV tells a header from a line of prose that happens to list some fields.
func isCSV(text string) bool {
	head := unixLines(clip.Bytes(text, headBytes))
	if strings.HasPrefix(head, "<!--") {
		return false
	}
	l := findLayout(head)
	above := head[:l.start]
	if len(l.at) == 0 || markdown.HasBoxes(head[:l.end]) || strings.Contains("\n"+above, "\n##") || strings.Contains(above, "```") ||
		l.separator == '|' && isPipeTable(head[l.end:]) {
		return false
	}
	first := strings.Trim(above, " \t\r\n,;") == ""
	if len(l.at) == 1 && len(l.names) == 1 {
		return first && draft.Word(l.names[0]) == "title" && !markdown.HasBoxes(head) && !strings.Contains(head, "\n#")
	}
	if first && len(l.at) > 1 && 2*len(l.at) >= len(l.names) {
		return true
	}
	r := newCSVReader(head[l.end:], l.separator)
	cells, _ := r.Read()
	return (l.has("title") || first && len(l.at) > 1) && len(cells) == len(l.names) && (len(l.at) > 1 || !markdown.HasBoxes(head))
}

func isPipeTable(belowHeader string) bool {
	line, _, _ := strings.Cut(belowHeader, "\n")
	return strings.Contains(line, "-") && strings.Trim(line, "|-: \r") == ""
}

// unixLines rewrites a file whose lines end in a carriage return alone.
func unixLines(text string) string {
	if end := strings.IndexAny(text, "\r\n"); end < 0 || text[end] == '\n' || strings.HasPrefix(strings.TrimLeft(text[end:], "\r"), "\n") {
		return text
	}
	return strings.ReplaceAll(text, "\r", "\n")
}

func readCSV(d *draft.Draft, text string) error {
	text = unixLines(text)
	l := findLayout(text)
	if !l.has("title") {
		return messages.Invalid.Errorf(`Line %d: The header has no "title" column. Start the file with a row such as: task_code,title,phase,description,status,priority`, max(l.line, 1))
	}
	if title := strings.Trim(text[:l.start], " \t\r\n,;\""); title != "" && !strings.HasPrefix(strings.ToLower(title), "sep=") {
		d.Warn(1, "The header is on line %d. What is above it was not read as tasks.", l.line)
	}
	if strings.Trim(text[l.end:], " \t\r\n,;") == "" && len(l.at) < len(columns) { // but an empty project's export reads back
		return messages.Invalid.Errorf("Line %d: The file has a header and no rows. Add a row for each task.", l.line)
	}
	t := newTable(d)
	t.header = l.header
	rows := t.readRows
	if isMemoryExport(l.names) {
		rows = t.readMemoryRows
	}
	if err := rows(l, text[l.end:]); err != nil {
		return err
	}
	t.link()
	return nil
}

func (t *table) readRows(l layout, body string) error {
	r, line, offset := newCSVReader(body, l.separator), l.line+1, 0
	for {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		raw := body[offset:r.InputOffset()]
		start := line + strings.Count(raw[:len(raw)-len(strings.TrimLeft(raw, "\r\n"))], "\n")
		line, offset = line+strings.Count(raw, "\n"), offset+len(raw)
		if errors.Is(err, csv.ErrBareQuote) || err != nil && strings.Count(raw, `"`)%2 == 0 {
			cells, err = readTypedRow(raw, l.separator)
		}
		if err != nil {
			t.Refuse(start, `A quoted cell does not end where it should. Close it, and write a quote inside it as "".`)
			continue
		}
		for i, cell := range cells {
			cells[i] = unguard(strings.TrimSpace(cell))
		}
		if slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }) && !t.repeatsHeader(cells) {
			if err := t.addRow(start, cells); err != nil {
				return err
			}
		}
	}
}

// readTypedRow reads a row as people type it: with quotes in a bare cell, or spaces after a quoted one.
func readTypedRow(raw string, separator rune) ([]string, error) {
	r := newCSVReader(paddedQuote.ReplaceAllString(raw, `"$1`), separator)
	cells, err := r.Read()
	if errors.Is(err, csv.ErrBareQuote) {
		r = newCSVReader(raw, separator)
		r.LazyQuotes = true
		return r.Read()
	}
	return cells, err
}

var paddedQuote = regexp.MustCompile(`" +([,;\t|\r\n]|$)`)

func (t *table) repeatsHeader(cells []string) bool {
	return len(cells) > 1 && slices.Equal(cells, t.names)
}
