package markdown

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"taskhelix/internal/clip"
	"taskhelix/internal/plan/draft"
	"taskhelix/messages"
)

// marks are what a box or an emoji says. The dialect decides what a hyphen does.
var marks = draft.Vocabulary(map[messages.Status]string{
	messages.Pending:    "_ ? ☐ ⬜ 🔲 □ ⏳",
	messages.Completed:  "x ✓ ✔ ✅ ☑ ☒ √",
	messages.InProgress: "> ~ / 🚧 🔄",
	messages.Blocked:    "! ⛔ 🚫",
})

func (r *reader) statusOf(l *line) messages.Status {
	if status, ok := r.legend[l.mark]; ok {
		return status
	}
	status, known := marks[string(l.mark)]
	switch {
	case l.mark == ' ':
		return messages.Pending
	case l.mark == '-' && r.dialect == numbered:
		return messages.InProgress
	case l.mark == '-':
		return messages.Canceled
	case !known:
		r.Warn(int(l.number), "The mark [%c] is no status that is known, so the task is pending.", l.mark)
		return messages.Pending
	}
	return status
}

// phraseStatus reads a status that leads a phrase: "✅ Done (May)", "In progress - half way".
func phraseStatus(text string) (messages.Status, bool) {
	text = strings.TrimLeft(text, "*_`[( ")
	words := strings.TrimLeftFunc(text, isDecoration)
	for _, end := range []string{" - ", "(", "（", ",", ";", ".", "—", "–", ":", "]", ")", " / "} {
		words, _, _ = strings.Cut(words, end)
	}
	if status, ok := draft.Status(words); ok {
		return status, true
	}
	first, _ := utf8.DecodeRuneInString(text)
	status, ok := marks[string(first)]
	return status, ok && first > unicode.MaxASCII
}

var trailingMark = regexp.MustCompile(`(?:\s*[-–—]\s+|\s*)(?:\[([^\[\]]{1,16})\]|\(([^()]{1,16})\)|([✅✔✓☑⬜🚧🔄][^✅✔✓☑]{0,40}?)|(?:[-–—]|\[[xX]\]) \**((?i:done|completed?)))\**$`)

// emojiInTitle is an emoji with a sentence round it, as in "Show ✅ on success".
var emojiInTitle = regexp.MustCompile(`^\PL+ (?:[a-z]{1,3} |icon|emoji|mark|badge)`)

// cutHeadingStatus takes a status from either end of a task's heading: [x], ✅, (done).
func cutHeadingStatus(text string) (rest string, status messages.Status) {
	if mark, rest, ok := cutBox(text); ok {
		return strings.TrimSpace(rest), marks[string(mark)]
	}
	if first, _ := utf8.DecodeRuneInString(text); first > unicode.MaxASCII && marks[string(first)] != "" {
		return strings.TrimLeftFunc(text, isDecoration), marks[string(first)]
	}
	tail := max(len(text)-60, 0)
	found := trailingMark.FindStringSubmatch(text[tail:])
	if found == nil {
		return text, ""
	}
	rest = strings.TrimSpace(text[:len(text)-len(found[0])])
	if mark, _, ok := cutBox("[" + found[1] + "] "); ok && found[1] != "" {
		return rest, marks[string(mark)]
	}
	status, ok := phraseStatus(strings.Join(found[1:], ""))
	if !ok || emojiInTitle.MatchString(found[3]) || found[2] != "" && status.Open() && status != messages.InProgress { // "(new)" describes the work
		return text, ""
	}
	return rest, status
}

var legendHeading = regexp.MustCompile(`(?i)^\W*((status|task) )?(legend|key|markers|symbols|notation)\W*$|图例|圖例|凡例|状态说明|狀態說明|범례|leyenda|l[eé]gend[ae]|легенда|обозначения|статусы|\bestados\b`)

// hideLegends finds runs of boxes that only explain the marks, and learns the marks from them.
func (r *reader) hideLegends() {
	for from := 0; from < len(r.lines); from++ {
		meanings := map[rune]messages.Status{}
		to, explained := from, 0
		for ; to < len(r.lines) && r.lines[to].kind == box; to++ {
			if _, repeated := meanings[r.lines[to].mark]; repeated {
				explained = -len(r.lines)
			}
			if explained >= 0 {
				if meanings[r.lines[to].mark] = legendMeaning(r.lines[to].text); meanings[r.lines[to].mark] != "" {
					explained++
				}
			}
		}
		if to == from || explained < 0 {
			from = to
			continue
		}
		_, defines := cutWord(strings.TrimSpace(r.lines[from].text), "= ", "means ")
		headed := to-from >= 2 && from > 0 && legendHeading.MatchString(clip.Bytes(r.lines[from-1].text, 60))
		if defines || headed || explained >= 2 && 2*explained > to-from && r.explainsOthers(from, to) {
			r.hide(from, to, hidden, "legend")
			for mark, status := range meanings {
				if status != "" && mark != ' ' && mark != 'x' {
					r.legend[mark] = status
				}
			}
		}
		from = to
	}
}

// explainsOthers reports whether boxes named after statuses have other tasks to explain, and no text of their own.
func (r *reader) explainsOthers(from, to int) bool {
	isBox := func(l line) bool { return l.kind == box }
	described := to < len(r.lines) && r.lines[to].kind == quote && r.lines[to].blanks == 0
	return !described && (len(r.labels) > 0 || slices.ContainsFunc(r.lines[to:], isBox) || slices.ContainsFunc(r.lines[:from], isBox))
}

var explainedMark = regexp.MustCompile("\\[([-~>/!?])\\][`* |]*([^\\[|·•`]{1,60})")

// readProseLegends learns the marks from lines such as "Legend: `[ ]` to do, `[-]` in progress".
func (r *reader) readProseLegends() {
	for _, l := range r.lines {
		if l.kind != prose && l.kind != bullet && l.kind != quote || !strings.Contains(l.text, "[") {
			continue
		}
		for _, found := range explainedMark.FindAllStringSubmatch(clip.Bytes(l.text, 300), -1) {
			if mark, status := rune(found[1][0]), legendMeaning(found[2]); status != "" && r.legend[mark] == "" {
				r.legend[mark] = status
			}
		}
	}
}

func legendMeaning(text string) messages.Status {
	if text = strings.TrimLeft(text, " =:-–—"); len(text) > 60 {
		return ""
	}
	_, gloss, _ := strings.Cut(text, "(")
	for _, phrase := range []string{text, gloss, strings.TrimSuffix(text, " task")} {
		if status, ok := phraseStatus(phrase); ok {
			return status
		}
	}
	return ""
}

// boxMarkedBullets makes boxes of bullets that start with a status emoji, in a list without boxes that
// has open items too: ticks alone are how people list features. Before an id such as T004 that no box
// has, any emoji or a mark such as [S] will do.
func (r *reader) boxMarkedBullets() {
	marked := map[int]line{}
	open := false
	for i, l := range r.lines {
		mark, size := utf8.DecodeRuneInString(l.text)
		switch status := marks[string(mark)]; {
		case l.kind == bullet && mark == '[' && letterMark.MatchString(clip.Bytes(l.text, 4)):
			mark, size = rune(l.text[1]), len("[S]")
		case status != "" && mark > unicode.MaxASCII && (l.kind == bullet || l.kind == prose && strings.ContainsRune("☐☑☒", mark)):
			open = open || status == messages.Pending
		default:
			continue
		}
		l.kind, l.mark, l.text = box, mark, strings.TrimLeftFunc(l.text[size:], isDecoration)
		marked[i] = l
	}
	if len(marked) == 0 {
		return
	}
	boxed := map[id]bool{}
	for _, l := range r.lines {
		if l.kind == box {
			boxed[boxLabel(l.text).id] = true
		}
	}
	for i, l := range marked {
		id := labelOf(l.text).id
		if open && len(boxed) == 0 || l.indent == 0 && id.prefix == "t" && !boxed[id] && len(r.labels) == 0 {
			r.lines[i] = l
		}
	}
}

var letterMark = regexp.MustCompile(`^\[[A-OQ-Z]\] `)

// cutOptional reads Kiro's asterisk after a box.
func cutOptional(text string) (rest string, optional bool) {
	if rest, optional = strings.CutPrefix(text, "* "); !optional {
		rest, optional = strings.CutPrefix(text, `\* `)
	}
	return strings.TrimSpace(rest), optional
}

var (
	leadingLabel = regexp.MustCompile("^[*`]*(\\[[^\\[\\]]+\\]|\\(P\\))[*`]*\\s*")
	storyLabel   = regexp.MustCompile(`^\[US-?\d+(?:[+,/& ]+US-?\d+)*\]$`)
)

// cutLabels takes [P] and [US1] from among the labels that start a title, and reports whether it is parallel.
func cutLabels(task *messages.PlanTask) (parallel bool) {
	var others strings.Builder
	title := task.Title
	for strings.IndexAny(title, "[(*`") == 0 {
		found := leadingLabel.FindStringSubmatch(clip.Bytes(title, 60))
		if found == nil {
			break
		}
		switch label := found[1]; {
		case label == "[P]" || label == "(P)":
			parallel = true
		case storyLabel.MatchString(label):
			task.Tags = append(task.Tags, strings.FieldsFunc(label, func(r rune) bool { return strings.ContainsRune("[]+,/& ", r) })...)
		default:
			others.WriteString(found[0])
		}
		title = title[len(found[0]):]
	}
	for _, label := range []string{" (P)", " [P]"} {
		if rest, ok := strings.CutSuffix(title, label); ok {
			title, parallel = rest, true
		}
	}
	task.Title = others.String() + title
	return parallel
}
