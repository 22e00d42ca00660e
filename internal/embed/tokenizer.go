package embed

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	maxTokens    = 128 // what the model was trained on
	maxTextBytes = 16 * maxTokens
	maxWordRunes = 100
)

// A tokenizer is uncased BERT's WordPiece. The Go libraries for it either differ from the original, or
// write to the home folder and to stderr in every process that imports them.
type tokenizer struct {
	ids                  map[string]int
	first, last, unknown int
}

func newTokenizer(vocabulary string, size int) (*tokenizer, error) {
	t := &tokenizer{ids: map[string]int{}}
	id := 0
	for line := range strings.Lines(vocabulary) {
		t.ids[strings.TrimRight(line, "\r\n")] = id
		id++
	}
	if id > size {
		return nil, errors.New(vocabularyFile + " has more tokens than the model")
	}
	for token, id := range map[string]*int{"[CLS]": &t.first, "[SEP]": &t.last, "[UNK]": &t.unknown} {
		var ok bool
		if *id, ok = t.ids[token]; !ok {
			return nil, errors.New(vocabularyFile + " lacks " + token)
		}
	}
	if _, cased := t.ids["The"]; cased {
		return nil, errors.New("the model is cased")
	}
	return t, nil
}

func (t *tokenizer) encode(text string) []int {
	ids := []int{t.first}
	for word := range strings.FieldsSeq(normalized(text[:min(len(text), maxTextBytes)])) {
		ids = t.appendPieces(ids, word)
	}
	return append(ids[:min(len(ids), maxTokens-1)], t.last)
}

// normalized drops case, accents and control characters, and puts spaces round punctuation and Chinese characters.
func normalized(text string) string {
	var out strings.Builder
	for _, r := range norm.NFD.String(text) {
		switch {
		case r == '\t' || r == '\n' || r == '\r':
			out.WriteByte(' ')
		case r == utf8.RuneError || unicode.In(r, unicode.C, unicode.Mn):
		case unicode.In(r, unicode.Punct, unicode.Unified_Ideograph) || r < utf8.RuneSelf && unicode.IsSymbol(r):
			out.WriteString(" " + string(r) + " ")
		default:
			out.WriteRune(unicode.ToLower(r))
		}
	}
	return out.String()
}

// appendPieces takes the longest known piece again and again. A word with an unknown piece is unknown.
func (t *tokenizer) appendPieces(ids []int, word string) []int {
	if utf8.RuneCountInString(word) > maxWordRunes {
		return append(ids, t.unknown)
	}
	before := len(ids)
	for mark := ""; word != ""; mark = "##" {
		id, end, known := 0, len(word), false
		for ; end > 0; end-- {
			if id, known = t.ids[mark+word[:end]]; known {
				break
			}
		}
		if !known {
			return append(ids[:before], t.unknown)
		}
		ids, word = append(ids, id), word[end:]
	}
	return ids
}
