package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// maxWordBytes leaves out blobs, such as base64, that nobody searches for.
const maxWordBytes = 128

// joiners bind words into a compound, loosest first: src/auth/token_store.go.
const joiners = `/\:.-_`

// A wordKind says how a word stood in its text.
type wordKind uint8

const (
	plain      wordKind = iota // a word by itself, or a pair of characters in an unspaced script
	part                       // a piece of a compound
	compound                   // a whole compound without its joiners; it follows its parts
	identifier                 // a compound that more than hyphens hold together
	character                  // one character of a longer run in an unspaced script
)

// eachWord calls emit with the words of a text, their case and accents folded.
func eachWord(text string, emit func(word string, kind wordKind)) {
	text = withoutAccents(text)
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case unspaced(r):
			size = span(text, unspaced)
			eachPair(text[:size], emit)
		case spaced(r):
			size = span(text, func(r rune) bool { return spaced(r) || isJoiner(r) })
			eachPart(strings.TrimRight(text[:size], joiners), joiners, plain, emit)
			size += contraction(text[size:])
		}
		text = text[size:]
	}
}

// eachPart splits a run at the loosest joiner in it, and at last where its case changes.
func eachPart(run, by string, kind wordKind, emit func(string, wordKind)) {
	if !strings.ContainsAny(run, by) {
		eachHump(run, kind, emit)
		return
	}
	if !strings.Contains(run, by[:1]) {
		eachPart(run, by[1:], kind, emit)
		return
	}
	for piece := range strings.SplitSeq(run, by[:1]) {
		eachPart(strings.Trim(piece, joiners), by[1:], part, emit)
	}
	if by[0] == '-' {
		emitWord(joined(run), compound, emit)
	} else {
		emitWord(joined(run), identifier, emit)
	}
}

// eachHump splits parseHTTPReply into parse, HTTP and Reply, and leaves URLs and iOS alone.
func eachHump(run string, kind wordKind, emit func(string, wordKind)) {
	start := 0
	for i := 2; i < len(run); i++ {
		if !isUpper(run[i]) || i-start < 2 {
			continue
		}
		endsAcronym := i+2 < len(run) && isLower(run[i+1]) && isLower(run[i+2])
		if isLower(run[i-1]) || endsAcronym {
			emitWord(run[start:i], part, emit)
			start = i
		}
	}
	if start > 0 {
		emitWord(run[start:], part, emit)
		kind = identifier
	}
	emitWord(run, kind, emit)
}

// eachPair emits every character and every pair of neighbours, since these scripts mark no word ends.
func eachPair(run string, emit func(string, wordKind)) {
	if utf8.RuneCountInString(run) == 1 {
		emit(run, plain)
		return
	}
	previous := 0
	for i, r := range run {
		end := i + utf8.RuneLen(r)
		emit(run[i:end], character)
		if i > 0 {
			emit(run[previous:end], plain)
		}
		previous = i
	}
}

func emitWord(word string, kind wordKind, emit func(string, wordKind)) {
	if word != "" && len(word) <= maxWordBytes {
		emit(withoutCase(word), kind)
	}
}

// joined drops joiners, so that token_store meets TokenStore, but not between digits: 1.2 is not 12.
func joined(run string) string {
	if len(run) > 2*maxWordBytes {
		return ""
	}
	kept := make([]byte, 0, 2*maxWordBytes)
	for i := range len(run) {
		if !isJoiner(rune(run[i])) || i > 0 && i+1 < len(run) && isDigit(run[i-1]) && isDigit(run[i+1]) {
			kept = append(kept, run[i])
		}
	}
	return string(kept)
}

// contraction is the length of the 's or 't that the text starts with, if any.
func contraction(text string) int {
	r, size := utf8.DecodeRuneInString(text)
	if r != '\'' && r != '’' {
		return 0
	}
	length := span(text[size:], spaced)
	switch text[size : size+length] {
	case "s", "t", "d", "m", "ll", "re", "ve":
		return size + length
	}
	return 0
}

func withoutAccents(text string) string {
	if isASCII(text) {
		return text
	}
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if r >= 0x300 && r <= 0x36f { // in other scripts, marks tell letters apart
			return -1
		}
		return r
	}, norm.NFKD.String(text)))
}

// strokes are the accented letters that Unicode does not decompose.
var strokes = strings.NewReplacer("ø", "o", "ł", "l", "đ", "d", "ı", "i", "æ", "ae", "œ", "oe")

func withoutCase(word string) string {
	if isASCII(word) {
		return strings.ToLower(word)
	}
	return strokes.Replace(cases.Fold().String(word))
}

// span is the length of the text's longest prefix whose characters all fit.
func span(text string, fits func(rune) bool) int {
	for i, r := range text {
		if !fits(r) {
			return i
		}
	}
	return len(text)
}

func unspaced(r rune) bool {
	return r >= 0xe00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
}

func spaced(r rune) bool {
	if r < utf8.RuneSelf {
		return isLower(byte(r)) || isUpper(byte(r)) || isDigit(byte(r))
	}
	return unicode.In(r, unicode.Letter, unicode.Number, unicode.Mc, unicode.Mn) &&
		!unspaced(r) && !unicode.Is(unicode.Variation_Selector, r)
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func isJoiner(r rune) bool { return r < utf8.RuneSelf && strings.IndexByte(joiners, byte(r)) >= 0 }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }

func hasDigit(word string) bool  { return strings.ContainsAny(word, "0123456789") }
func hasLetter(word string) bool { return strings.ContainsFunc(word, unicode.IsLetter) }

// stopWords say nothing of a subject. Only titles index them, for a query that has no other word.
var stopWords = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`a about after again all also an and any are aren as at be because been before being
		both but by can cannot could couldn did didn do does doesn don each for from get gets got had has have he her here his how i if in
		into is isn it its just may me more most much must my no nor not now of on once only onto or other our out over own
		same she should shouldn so some still such than that the their them then there these they this those through to too
		under until up us very via was wasn we were what when where whether which while who why will with without won would you your`) {
		set[word] = true
	}
	return set
}()
