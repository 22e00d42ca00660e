package markdown

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// A line is a line of the file that is not blank.
//
// CommonMark decides what is a heading. Lists, fences and comments go by looser rules, since
// under its own a plan loses tasks: to fences within fences, and to indents a space short or long.
type line struct {
	raw    string // as written, less comments
	text   string // what follows the bullet, box, quote mark or heading marks
	mark   rune   // what is in the box
	number int32
	indent int32 // in columns; a heading's level
	blanks int32 // the blank lines above it
	kind   kind
}

type kind uint8

const (
	prose kind = iota
	heading
	rule
	bullet
	box
	quote
	wrapped // the rest of a title
	fenced
	hidden // a comment, front matter, a heading's underline, a legend
)

var plainSpacing = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ")

func splitLines(source string) []line {
	if strings.Contains(source, "\r") || strings.Contains(source, "\u00a0") {
		source = plainSpacing.Replace(source)
	}
	lines := make([]line, 0, 1+strings.Count(source, "\n")-strings.Count(source, "\n\n"))
	var number, blanks int32
	for raw := range strings.SplitSeq(source, "\n") {
		number++
		if raw = strings.TrimRightFunc(raw, unicode.IsSpace); raw == "" {
			blanks++
			continue
		}
		lines = append(lines, line{raw: raw, number: number, blanks: blanks})
		lines[len(lines)-1].classify()
		blanks = 0
	}
	return lines
}

// classify finds the line's kind, as far as the line alone shows it.
func (l *line) classify() {
	l.kind, l.indent, l.mark = prose, 0, 0
	l.text = strings.TrimLeft(l.raw, " \t\u3000")
	for _, space := range l.raw[:len(l.raw)-len(l.text)] {
		switch space {
		case '\t':
			l.indent += 4 - l.indent%4
		case ' ':
			l.indent++
		default:
			l.indent += 2
		}
	}
	if quoted, ok := strings.CutPrefix(l.text, ">"); ok {
		l.kind, l.text = quote, strings.TrimPrefix(quoted, " ")
		return
	}
	item, bulleted := cutBullet(l.text)
	if mark, rest, ok := cutBox(item); ok && (bulleted || strings.ContainsRune(" x~-", mark)) {
		l.kind, l.mark, l.text = box, mark, rest
	} else if bulleted && strings.Trim(item, "-* ") != "" {
		l.kind, l.text = bullet, item
	}
}

func cutBullet(text string) (item string, ok bool) {
	rest := strings.TrimLeft(text, "0123456789")
	marker, size := utf8.DecodeRuneInString(rest)
	markers := "-*+•–"
	if len(rest) < len(text) {
		markers = ".)"
	}
	item = strings.TrimLeft(rest[size:], " \t")
	if size == 0 || !strings.ContainsRune(markers, marker) || len(item) == len(rest[size:]) && !strings.HasPrefix(item, "[") {
		return text, false
	}
	return item, true
}

// cutBox reads a leading checkbox. Letters and digits other than x make labels, such as [P] and [1].
func cutBox(text string) (mark rune, rest string, ok bool) {
	if !strings.HasPrefix(text, "[") {
		return 0, text, false
	}
	end := strings.IndexByte(text[:min(len(text), 10)], ']')
	if end < 0 || strings.HasPrefix(text[end+1:], "(") && !strings.HasPrefix(text[end+1:], "(P)") {
		return 0, text, false
	}
	inside, rest := strings.Trim(text[1:end], " \ufe0f"), text[end+1:]
	mark, size := utf8.DecodeRuneInString(inside)
	switch {
	case inside == "":
		return ' ', rest, end > 1 || strings.HasPrefix(rest, " ")
	case size < len(inside):
		return 0, text, false
	case strings.ContainsRune("xXхХ×", mark):
		return 'x', rest, true
	}
	return mark, rest, !unicode.IsLetter(mark) && !unicode.IsDigit(mark)
}

var frontMatterKey = regexp.MustCompile(`^([\w-]+):\s*["']?(.*?)["']?$`)

// hideFrontMatter returns the title that YAML front matter gives, if any.
func hideFrontMatter(lines []line) (title string) {
	if len(lines) < 3 || lines[0].raw != "---" || !frontMatterKey.MatchString(lines[1].raw) {
		return ""
	}
	for end := 1; end < len(lines) && lines[end].kind != box; end++ {
		if lines[end].raw == "---" {
			for i := range lines[:end+1] {
				lines[i].kind = hidden
			}
			return title
		}
		if pair := frontMatterKey.FindStringSubmatch(lines[end].raw); pair != nil && (pair[1] == "title" || pair[1] == "name") {
			title = pair[2]
		}
	}
	return ""
}

// headingParser knows no containers and no inline syntax, which keeps it linear.
var headingParser = parser.NewParser(parser.WithBlockParsers(
	util.Prioritized(parser.NewSetextHeadingParser(), 100),
	util.Prioritized(parser.NewThematicBreakParser(), 200),
	util.Prioritized(parser.NewATXHeadingParser(), 600),
	util.Prioritized(parser.NewParagraphParser(), 1000),
))

// markHeadings finds the headings and rules among the lines of prose, a batch at a time to keep the tree small.
func markHeadings(lines []line) {
	const batchSize = 256
	var source []byte
	var starts, shown []int
	for i := range lines {
		l := &lines[i]
		if l.kind != prose || l.text == "" || !strings.ContainsAny(l.text[:1], "#-=*_") && !underlined(lines, i) {
			continue
		}
		if i == 0 || !underlined(lines, i-1) {
			if len(shown) >= batchSize {
				parseHeadings(lines, source, starts, shown)
				source, starts, shown = source[:0], starts[:0], shown[:0]
			}
			source = append(source, '\n')
		}
		starts, shown = append(starts, len(source)), append(shown, i)
		source = append(append(source, l.text...), '\n')
	}
	parseHeadings(lines, source, starts, shown)
}

// parseHeadings parses source, which holds the shown lines at these starts.
func parseHeadings(lines []line, source []byte, starts, shown []int) {
	next := 0
	for node := headingParser.Parse(text.NewReader(source)).FirstChild(); node != nil; node = node.NextSibling() {
		position := node.Pos()
		if node.Lines().Len() > 0 {
			position = node.Lines().At(0).Start
		}
		for next+1 < len(starts) && starts[next+1] <= position {
			next++
		}
		l := &lines[shown[next]]
		switch node := node.(type) {
		case *ast.ThematicBreak:
			l.kind = rule
		case *ast.Heading:
			if underlined(lines, shown[next]) {
				lines[shown[next]+1].kind = hidden
			} else if l.indent >= 4 && lines[0].indent < 4 {
				continue // a comment in indented code
			}
			l.kind, l.indent, l.text = heading, int32(node.Level), strings.TrimSpace(string(node.Lines().Value(source)))
		}
	}
}

// underlined reports whether a line stands alone above a row of = or -. A label or a sentence
// above such a row is no heading: its writer meant a rule.
func underlined(lines []line, i int) bool {
	l := &lines[i]
	if i+1 == len(lines) || l.kind != prose || l.indent >= 4 || i > 0 && l.blanks == 0 && lines[i-1].kind != hidden {
		return false
	}
	below := &lines[i+1]
	return below.kind == prose && below.blanks == 0 && len(below.text) > 1 &&
		(strings.Trim(below.text, "=") == "" || strings.Trim(below.text, "-") == "") &&
		strings.IndexAny(l.text, "#-=*_|") != 0 && !strings.HasSuffix(l.text, ".") && fieldOf(l.text).name == noField
}
