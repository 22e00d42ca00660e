package markdown

import (
	"slices"
	"strings"
	"unicode"
)

// A fence is a line that may open or close a code block.
type fence struct {
	language string
	closer   int // the line that closes the block that this one would open, or 0
}

func (f fence) quotesMarkdown() bool { return f.language == "markdown" || f.language == "md" }

// closers holds, by their marks, the fences below a line that are still free to close a block.
type closers map[string][]int

// meet returns the closer for a fence. One that can only open takes it; any other is a closer itself.
func (c closers) meet(marks string, line int, opens bool) (closer int) {
	below := c[marks]
	if len(below) > 0 {
		closer = below[len(below)-1]
	}
	if opens {
		c[marks] = below[:max(len(below)-1, 0)]
	} else {
		c[marks] = append(below, line)
	}
	return closer
}

// findFences pairs fences of the same marks as brackets pair, so that plans which quote markdown with
// fences in it keep their shape. A fence that names a language can only open. Within quoted markdown,
// the same goes for a bare one that is set off from the text above it and touches the text below.
func findFences(lines []line) map[int]fence {
	fences, byLanguage, byLayout := map[int]fence{}, closers{}, closers{}
	for i, l := range slices.Backward(lines) {
		if l.kind > bullet || !strings.HasPrefix(l.text, "```") && !strings.HasPrefix(l.text, "~~~") {
			continue
		}
		info := strings.TrimLeft(l.text, l.text[:1])
		if strings.Contains(info, l.text[:1]) {
			continue
		}
		marks, named := l.text[:len(l.text)-len(info)], info != ""
		_, fenceBelow := fences[i+1]
		setOff := l.blanks > 0 || i > 0 && strings.HasSuffix(strings.TrimRight(lines[i-1].text, "*"), ":")
		looksOpening := setOff && i+1 < len(lines) && lines[i+1].blanks == 0 && !fenceBelow

		f := fence{strings.ToLower(strings.TrimSpace(info)), byLanguage.meet(marks, i, named)}
		if closer := byLayout.meet(marks, i, named || looksOpening); closer != 0 && f.quotesMarkdown() {
			f.closer = closer
		}
		fences[i] = f
	}
	return fences
}

// hideQuoted marks code blocks and removes comments: a box in either is no task.
func (r *reader) hideQuoted() {
	fences := findFences(r.lines)
	if f := fences[0]; f.closer == len(r.lines)-1 && f.quotesMarkdown() {
		// The whole plan was pasted with the fence round it.
		r.lines[0].kind, r.lines[f.closer].kind = hidden, hidden
	}
	lastCloser := -1
	for i := range r.lines {
		if strings.Contains(r.lines[i].raw, "-->") {
			lastCloser = i
		}
	}
	for i := 0; i < len(r.lines); i++ {
		f, isFence := fences[i]
		switch {
		case r.lines[i].kind == hidden:
		case isFence && f.closer == 0:
			r.Warn(int(r.lines[i].number), "This code fence is never closed, so the lines below it were read as part of the plan.")
		case isFence:
			r.hide(i, f.closer+1, fenced, "code block")
			if f.language == "json" {
				r.jsonBlocks = append(r.jsonBlocks, r.lines[i+1:f.closer])
			}
			i = f.closer
		case i <= lastCloser && strings.Contains(r.lines[i].raw, "<!--"):
			i = r.removeComments(i, lastCloser)
		}
	}
}

// hide gives the lines [from, to) a kind that holds no tasks, and reports those that look like one.
func (r *reader) hide(from, to int, as kind, place string) {
	count, first := 0, 0
	for i := from; i < to; i++ {
		l := &r.lines[i]
		if l.kind == box || strings.HasPrefix(l.text, "#") && unitOf(strings.TrimLeft(l.text, "# ")).ok {
			if count++; count == 1 {
				first = int(l.number)
			}
		}
		l.kind = as
	}
	r.leftOut(first, count, "in a "+place)
}

func (r *reader) leftOut(line, count int, where string) {
	switch {
	case count == 1:
		r.Warn(line, "This line is %s, so it was not read as a task.", where)
	case count > 1:
		r.Warn(line, "This line and %d more like it are %s, so they were not read as tasks.", count-1, where)
	}
}

// removeComments cuts the comments out of a line, and returns the last line that it has dealt with.
func (r *reader) removeComments(i, lastCloser int) int {
	l := &r.lines[i]
	var kept strings.Builder
	last, ticks, opensLine := i, 0, true
	for rest := l.raw; ; {
		before, comment, found := strings.Cut(rest, "<!--")
		kept.WriteString(before)
		if !found {
			break
		}
		opensLine = opensLine && strings.TrimLeft(before, "# \t") == ""
		if ticks += strings.Count(before, "`"); ticks%2 == 1 { // in a code span
			kept.WriteString("<!--")
			rest = comment
			continue
		}
		body, after, closed := strings.Cut(comment, "-->")
		if !closed {
			end := r.commentEnd(i, lastCloser, opensLine)
			if end == 0 {
				kept.WriteString("<!--" + comment)
				break
			}
			_, tail, _ := strings.Cut(r.lines[end].raw, "-->")
			r.hide(i+1, end+1, hidden, "comment")
			last = end
			if r.lines[end].rewrite(tail); r.lines[end].kind != hidden {
				last--
			}
		}
		if opensLine && kindOf(body) == box {
			r.leftOut(int(l.number), 1, "in a comment")
		}
		rest = after
	}
	l.rewrite(kept.String())
	return last
}

// commentEnd finds the line that closes a comment opened on line i, or 0. An opener in the middle
// of a line is only text if another opener comes first.
func (r *reader) commentEnd(i, lastCloser int, opensLine bool) int {
	for end := i + 1; end <= lastCloser; end++ {
		before, _, closed := strings.Cut(r.lines[end].raw, "-->")
		if !opensLine && strings.Contains(before, "<!--") {
			break
		}
		if closed {
			return end
		}
	}
	return 0
}

func (l *line) rewrite(raw string) {
	l.raw = strings.TrimRightFunc(raw, unicode.IsSpace)
	if l.classify(); l.raw == "" {
		l.kind = hidden
	}
}

func kindOf(raw string) kind {
	l := line{raw: raw}
	l.classify()
	return l.kind
}
