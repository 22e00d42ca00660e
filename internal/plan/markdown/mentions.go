package markdown

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"taskhelix/internal/clip"
	"taskhelix/internal/plan/draft"
)

// A mention is an id in running text, or a range of them.
type mention struct{ first, last id }

type role uint8

const (
	otherWord role = iota
	joiner         // keeps a list of ids going
	taskWord       // says that a number is a task's
	groupWord      // says that a number is not
	rangeWord
	leadIn // may come before the first id
	denial // the ids after it are no dependencies
)

var roles = draft.Vocabulary(map[role]string{
	joiner:    "and both y e et und и 和 と 及",
	taskWord:  strings.Join(taskWords, " ") + " tasks subtasks story stories",
	groupWord: "phase phases stage step steps section sections requirement requirements req version",
	rangeWord: "to through thru a al à até bis",
	leadIn:    "all completion of",
	denial:    "none nothing no not parallel independent independently except unlike blocks なし 无 無",
})

// mentions lists the ids in text, outside parentheses. A tight list ends at the first other word,
// bar a short reason between two ids. In a loose one, such a word only stops bare numbers from
// counting, unless it starts a new sentence. It returns the text after the list.
func mentions(text string, tight bool) (found []mention, rest string) {
	numbers := true           // a bare number would be an id
	var named, grouped bool   // a taskWord has come; a groupWord has
	var follows, ranging bool // an id has just come; and then a dash
	stopped := false          // a sentence has ended since the last id
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if next, after, ok := cutID(text); ok {
			counts := next.prefix != "" || numbers && (named || !isQuantity(next, after))
			if ranging {
				found[len(found)-1].last = next
			} else if counts {
				found = append(found, mention{next, next})
			}
			text, follows, ranging, stopped = after, counts && !ranging, false, false
			continue
		}
		switch {
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			size = wordSize(text)
			switch role := roles[strings.ToLower(text[:size])]; {
			case role == rangeWord && follows:
				ranging = true
			case role == taskWord:
				numbers, named, grouped = true, true, false
			case role == joiner:
				ranging, follows = false, false
			case role == leadIn && found == nil:
			case tight && follows && reasonSize(text) > 0:
				size, ranging, follows = reasonSize(text), false, false
			case tight, role == denial, stopped:
				return found, text
			default:
				numbers, grouped, ranging, follows = false, grouped || role == groupWord, false, false
			}
		case r == '(' || r == '（':
			size = parenthesisSize(text)
		case strings.HasPrefix(text, ".."), strings.ContainsRune("-–…〜～~", r):
			size = len(text) - len(strings.TrimLeft(text, ".-–…〜～~"))
			ranging = follows
		case !tight && (r == ';' || strings.HasPrefix(text, ". ")):
			numbers, ranging, follows, stopped = !grouped, false, false, found != nil
		case strings.ContainsRune(",，、", r):
			numbers, ranging, follows = !grouped, false, false
		case tight && !strings.ContainsRune(" \t`*_#&+/:：[", r):
			return found, text
		case r == ' ' && follows && tight && strings.HasPrefix(text, " ~"): // an estimate
			return found, text
		}
		text = text[size:]
	}
	return found, ""
}

// reason is what stands between the ids of "T1 for the schema, T2".
var reason = regexp.MustCompile(`^(?:[\pL` + "`" + `_/'-]+ ){0,4}?[\pL` + "`" + `_/'-]+(?:, and |, | and | \+ )([A-Z]+-?\d)`)

func reasonSize(text string) int {
	if at := reason.FindStringSubmatchIndex(clip.Bytes(text, 100)); at != nil && !deniesAny(text[:at[2]]) {
		return at[2]
	}
	return 0
}

func deniesAny(text string) bool {
	return slices.ContainsFunc(strings.Fields(strings.ToLower(text)), func(word string) bool { return roles[word] == denial })
}

// isQuantity reports whether a whole number counts the word after it, as in "3 retries".
func isQuantity(number id, after string) bool {
	word := strings.TrimPrefix(after, " ")
	size := wordSize(word)
	return number.depth() == 0 && size > 0 && roles[strings.ToLower(word[:size])] == otherWord
}

// wordSize measures a word. One in a script without spaces ends where ASCII begins.
func wordSize(text string) int {
	first, _ := utf8.DecodeRuneInString(text)
	spaceless := first >= '\u3000'
	end := strings.IndexFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) || spaceless != (r >= '\u3000')
	})
	if end < 0 {
		return len(text)
	}
	return end
}

// parenthesisSize measures a remark in parentheses, or the rest of the text if it never closes.
func parenthesisSize(text string) int {
	depth := 0
	for i, r := range text {
		switch r {
		case '(', '（':
			depth++
		case ')', '）':
			if depth--; depth == 0 {
				return i + utf8.RuneLen(r)
			}
		}
	}
	return len(text)
}

// A phrase declares dependencies in the middle of a line.
type phrase struct {
	words     string
	name      fieldName
	bracketed bool // too common to count unless it opens a bracket
}

var phrases = []phrase{
	{"depends upon", dependsField, false}, {"depends on", dependsField, false}, {"depends-on", dependsField, false},
	{"dependent on", dependsField, false}, {"depends", dependsField, false}, {"dependencies:", dependsField, false},
	{"dependency:", dependsField, false}, {"deps:", dependsField, false}, {"dep:", dependsField, false},
	{"blocked by", dependsField, false}, {"blocked-by", dependsField, false},
	{"prerequisite:", dependsField, false}, {"prerequisites:", dependsField, false}, {"requires:", dependsField, false},
	{"depende de", dependsField, false}, {"dépend de", dependsField, false}, {"dipende da", dependsField, false},
	{"abhängig von", dependsField, false}, {"зависит от", dependsField, false},
	{"依赖", dependsField, false}, {"依賴", dependsField, false}, {"依存", dependsField, false},
	{"after", dependsField, true}, {"requires", dependsField, true}, {"needs", dependsField, true},
	{"must precede", blocksField, false}, {"must complete before", blocksField, false},
	{"must be completed before", blocksField, false}, {"must be done before", blocksField, false},
	{"blocks:", blocksField, false}, {"blocks", blocksField, true}, {"needed by", blocksField, true},
}

var phraseStarts = func() (starts [256]bool) {
	for _, p := range phrases {
		starts[p.words[0]], starts[strings.ToUpper(p.words)[0]] = true, true
	}
	return starts
}()

// declarations calls yield for each phrase in text that ids follow. Outside a title the phrase must
// open a clause, since "T005 depends on T003" is about another task.
func declarations(text string, inTitle bool, yield func(fieldName, []mention)) {
	if before, _, ok := strings.Cut(text, "に依存"); ok { // Japanese puts the ids first
		if found, rest := mentions(strings.TrimLeft(before[max(strings.LastIndexAny(before, "(（"), 0):], "(（"), true); rest == "" {
			yield(dependsField, found)
		}
	}
	for i := 0; i < len(text); i++ {
		if !phraseStarts[text[i]] || i > 0 && isLetter(text[i-1]) {
			continue
		}
		for _, p := range phrases {
			after, ok := cutWord(text[i:], p.words)
			if !ok {
				continue
			}
			before := strings.TrimRight(text[max(i-16, 0):i], " *_")
			last, _ := utf8.DecodeLastRuneInString(before)
			opensClause := before == "" || strings.ContainsRune("([（.;,-–—|·。，", last)
			denied := strings.HasSuffix(before, "not") || strings.HasSuffix(before, "no longer") || strings.HasSuffix(before, " no")
			if !denied && (opensClause && (before != "" || !p.bracketed || !inTitle) || inTitle && !p.bracketed) {
				found, rest := mentions(after, true)
				// "After 1.5 seconds" and "After Task 3, run it" only start a sentence.
				if len(found) > 0 && (!p.bracketed || found[0].first.prefix != "" || wordSize(rest) == 0) {
					yield(p.name, found)
				}
				i = len(text) - len(rest) - 1
			}
			break
		}
	}
}

var lastOfPhrase = draft.Vocabulary(map[bool]string{true: "depends on by after requires before precede and through task tasks"})

// hangs reports whether a line breaks off where a declaration would go on.
func hangs(text string) bool {
	return strings.HasSuffix(text, ",") || strings.HasSuffix(text, "+") || strings.HasSuffix(text, "–") ||
		lastOfPhrase[strings.ToLower(strings.TrimSuffix(text[strings.LastIndexAny(text, " ([")+1:], ":"))]
}
