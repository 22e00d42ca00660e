package markdown

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"taskhelix/internal/clip"
)

// An id is a task's number in its file: T004, 2.1, US-002, t019.1.
type id struct {
	text   string
	prefix string // its letters in lower case, which make its family; none for 2.1
}

const maxIDBytes = 40

func isDigit(b byte) bool  { return '0' <= b && b <= '9' }
func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }

// cutID reads an id from the start of text. A hyphen joins two numbers only after a hyphenated
// prefix, as in US-002-01: elsewhere it makes a range.
func cutID(text string) (found id, rest string, ok bool) {
	head := text[:min(len(text), maxIDBytes+1)] + "  "
	end := 0
	for isLetter(head[end]) || end > 0 && (head[end] == '-' || head[end] == '_') && isLetter(head[end-1]) {
		end++
	}
	if !isDigit(head[end]) {
		return id{}, text, false
	}
	prefix := head[:end]
	for {
		for isDigit(head[end]) {
			end++
		}
		if isLetter(head[end]) && !isLetter(head[end+1]) {
			end++
		}
		joined := head[end] == '.' || head[end] == '-' && strings.HasSuffix(prefix, "-")
		lettered := head[end] == '.' && 'A' <= head[end+1] && head[end+1] <= 'Z' && !isLetter(head[end+2])
		if joined && isDigit(head[end+1]) || lettered {
			end++
		} else if !isDigit(head[end]) {
			break
		}
	}
	if end > maxIDBytes || isLetter(head[end]) {
		return id{}, text, false
	}
	return id{text[:end], strings.ToLower(strings.TrimRight(prefix, "-_"))}, text[end:], true
}

// key is equal for spellings of one id (T4, t004), and sorts as its numbers do.
func (i id) key() string {
	const width = 9
	key := append(make([]byte, 0, 32), i.prefix...)
	key = append(key, ' ')
	for rest := strings.ToLower(i.text[strings.IndexAny(i.text, "0123456789"):]); rest != ""; {
		digits := len(rest) - len(strings.TrimLeft(rest, "0123456789"))
		if digits > 0 {
			key = append(key, "000000000"[min(digits, width):]...)
		}
		key, rest = append(key, rest[:max(digits, 1)]...), rest[max(digits, 1):]
	}
	return string(key)
}

func (i id) depth() int { return strings.Count(i.text, ".") }

// stem is the id of the group that this one is numbered within: 2 for 2.1.
func (i id) stem() (id, bool) {
	dot := strings.LastIndexByte(i.text, '.')
	return id{i.text[:max(dot, 0)], i.prefix}, dot > 0
}

// A label is the text of a box or heading, split at the id that it seems to start with.
type label struct {
	id    id
	title string
	ok    bool
	// vague says that in a box the id is more likely a part of the title: "Task 1", "Task 2 of 9".
	vague bool
	// counted says that the id is a bare whole number, as any list may have.
	counted bool
}

var taskWords = []string{"subtask", "sub-task", "task", "任务", "任務", "タスク", "작업", "tarea", "tarefa", "tâche", "aufgabe", "задача"}

func cutWord(text string, words ...string) (rest string, ok bool) {
	for _, word := range words {
		if len(text) >= len(word) && strings.EqualFold(text[:len(word)], word) {
			return text[len(word):], true
		}
	}
	return text, false
}

// idSuffix is the rest of an id such as T004-A or T1-2, where a task's own id cannot be a range.
var idSuffix = regexp.MustCompile(`^-(?:[A-Za-z]?\d+[a-z]?|[A-Z]{1,2}|[a-z])\b`)

const separators = " \t:：.-–—)|、·"

// labelOf reads "T004 Title", "**2.1** Title", "[US-2] Title", "Task 3: Title" and the like.
func labelOf(text string) label {
	if rest, parallel := strings.CutPrefix(text, "[P] "); parallel && !strings.HasPrefix(rest, "[P]") {
		found := labelOf(rest)
		found.title = "[P] " + found.title
		return found
	}
	body := strings.TrimLeft(text, "*`[")
	wrapper := text[:len(text)-len(body)]
	worded := false
	if rest, ok := cutWord(body, taskWords...); ok && !strings.HasPrefix(rest, "-") {
		body, worded = strings.TrimLeft(rest, " #"), true
	}
	found, rest, ok := cutID(body)
	if !ok {
		return label{}
	}
	if suffix := idSuffix.FindString(clip.Bytes(rest, 12)); suffix != "" && found.prefix != "" {
		found.text, rest = found.text+suffix, rest[len(suffix):]
	}
	if found.prefix == "" && !worded {
		number, _, dotted := strings.Cut(found.text, ".")
		if len(number) > 3 || !dotted && strings.IndexAny(rest, ".):、") != 0 {
			return label{} // a year, or a quantity
		}
	}
	title := strings.TrimLeft(rest, ".:")
	if wrapper != "" {
		closing := strings.TrimLeft(title, "*`]")
		if len(closing) < len(title) {
			wrapper = ""
		}
		title = closing
	}
	next, _ := utf8.DecodeRuneInString(title)
	if title != "" && !strings.ContainsRune(separators+"*~", next) && !strings.HasPrefix(rest, ":") && next < unicode.MaxLatin1 {
		return label{} // part of a word or a path
	}
	if title = trimSeparators(title); wrapper != "" { // the emphasis closes later
		title = strings.Replace(title, strings.ReplaceAll(wrapper, "[", "]"), "", 1)
	}
	runsOn := worded && found.depth() == 0 && len(rest) == len(title)+len(" ")
	return label{found, title, true, title == "" || runsOn, !worded && found.prefix == "" && found.depth() == 0}
}

// boxLabel looks for an id past the asterisk, emoji or strike-through that may follow a box.
func boxLabel(text string) label {
	text, _ = cutOptional(text)
	found := labelOf(strings.TrimLeftFunc(text, isDecoration))
	if strings.HasPrefix(text, "~~") {
		found.title = strings.TrimSpace(strings.TrimPrefix("~~"+found.title, "~~~~"))
	}
	return found
}

// trimSeparators drops what stands between an id and its title, but not the start of ".env" or "--flag".
func trimSeparators(text string) string {
	title := strings.TrimLeft(text, separators)
	dropped := text[:len(text)-len(title)]
	if space := strings.LastIndexByte(dropped, ' '); space >= 0 && title != "" && strings.Trim(dropped[space+1:], ".-") == "" {
		return text[space+1:]
	}
	return title
}

var storyHeading = regexp.MustCompile(`(?i)^\**(?:user )?story (\d|US-?\d)`)

// unitOf reads a heading that is a task: "Task: Title", "Task 3: Title", "US-002 - Title", "T004 Title".
func unitOf(text string) label {
	text = strings.TrimLeftFunc(text, isDecoration)
	if _, rest, ok := cutBox(text); ok {
		text = strings.TrimSpace(rest)
	}
	rest, worded := cutWord(strings.TrimLeft(text, "*["), taskWords...)
	if title, own := strings.CutPrefix(strings.TrimLeft(rest, " "), ":"); worded && own {
		title = strings.TrimSpace(title)
		if strings.HasPrefix(text, "**") {
			title = strings.TrimSpace(strings.Replace(title, "**", "", 1))
		}
		return label{title: title, ok: title != ""}
	}
	if at := storyHeading.FindStringSubmatchIndex(text); at != nil {
		text, worded = "Task "+strings.TrimSuffix(text[at[2]:], "**"), true
	}
	found := labelOf(text)
	if family := found.id.prefix; worded || family == "us" || family == "t" || family == "story" || strings.HasPrefix(family, "us-") {
		return found
	}
	return label{}
}

func isDecoration(r rune) bool {
	return r == '~' || r == '\ufe0f' || r == '\u200d' || unicode.IsSpace(r) || unicode.Is(unicode.So, r)
}

// A family is the boxes whose labels share a prefix.
type family struct {
	boxes         int
	ids           map[string]bool
	padded, opens bool // an id has a leading zero; an id is the first of a series
	word          bool // the prefix is a word, as in Week1
}

// families decides which prefixes make ids in this file, since "S3 bucket" and "2.5 hours" only look like one.
// It returns how many boxes each has.
func families(labels []label, boxes int) map[string]int {
	all := map[string]*family{}
	for _, l := range labels {
		if !l.ok || l.vague {
			continue
		}
		f := all[l.id.prefix]
		if f == nil {
			f = &family{ids: map[string]bool{}}
			all[l.id.prefix] = f
		}
		number := l.id.text[strings.IndexAny(l.id.text, "0123456789"):]
		f.boxes++
		f.ids[number] = true
		f.word = f.word || len(l.id.prefix) > 1 && isDigit(l.id.text[len(l.id.prefix)]) && l.id.text[1] >= 'a'
		f.padded = f.padded || len(number) > 1 && number[0] == '0' && isDigit(number[1])
		f.opens = f.opens || number == "1" || number == "1.0" || strings.HasSuffix(number, ".1")
	}
	accepted := map[string]int{}
	for prefix, f := range all {
		distinct := len(f.ids)
		switch {
		case f.padded:
		case f.word || prefix == "v" || prefix == "p" || prefix == "q" || 2*distinct < f.boxes: // versions, priorities, quarters, labels
			continue
		case distinct >= 3 && (f.opens || 4*f.boxes >= boxes), distinct == 2 && f.opens:
		case f.boxes == boxes && (prefix == "" && (f.opens || distinct > 1) || prefix == "t"):
		default:
			continue
		}
		accepted[prefix] = f.boxes
	}
	return accepted
}
