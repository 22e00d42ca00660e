package prompt

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"taskhelix/internal/clip"
)

// maxSentenceBytes splits a run-on text, so that any part of it can be quoted.
const maxSentenceBytes = 360

// sentences splits a text into sentences, each on one line and without list or heading marks.
func sentences(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for text = tidy(text); text != ""; {
			text = withoutMarks(text)
			end := sentenceEnd(text)
			sentence := oneLine(text[:end], maxSentenceBytes)
			text = text[end:]
			if !strings.HasPrefix(sentence, "```") && strings.ContainsFunc(sentence, isWordly) && !yield(sentence) {
				return
			}
		}
	}
}

func isWordly(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// withoutMarks drops the space, bullets, numbers and hashes that lead a text.
func withoutMarks(text string) string {
	for {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
		space := strings.IndexAny(clip.Bytes(text, 8), " \t")
		if space < 0 {
			return text
		}
		mark := text[:space]
		number := strings.TrimRight(mark, ".)")
		if strings.Trim(mark, "#>*+-•") != "" && (number == mark || len(number) > 2 || strings.Trim(number, "0123456789") != "") {
			return text
		}
		text = text[space:]
	}
}

var abbreviations = []string{"e.g.", "i.e.", " vs.", " cf.", "approx."}

// sentenceEnd returns the length of the text's first sentence.
func sentenceEnd(text string) int {
	window := clip.Bytes(text, maxSentenceBytes)
	for i, r := range window {
		end := i + utf8.RuneLen(r)
		switch r {
		case '。', '！', '？':
			return end
		case '\n': // unless the line was only wrapped
			const shortestWrapped = 40
			if next, _ := utf8.DecodeRuneInString(strings.TrimLeft(clip.Bytes(text[end:], 16), " ")); i < shortestWrapped || !unicode.IsLower(next) {
				return end
			}
		case '.', '!', '?':
			if (end == len(text) || text[end] == ' ' || text[end] == '\n') &&
				!slices.ContainsFunc(abbreviations, func(a string) bool { return strings.HasSuffix(text[:end], a) }) {
				return end
			}
		}
	}
	if space := strings.LastIndexByte(window, ' '); len(window) < len(text) && space > len(window)/2 {
		return space
	}
	return len(window)
}
