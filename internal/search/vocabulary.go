package search

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/hbollon/go-edlib"
)

const (
	prefixBytes    = 3  // the shortest prefix that finds a word
	maxTypoLetters = 32 // longer words must be spelled right
	maxVariants    = 24 // of the words that a prefix or a typo may mean
)

// A term is a stem, with the documents that have it.
type term struct {
	stem     string
	postings []posting // in order of document
	words    int32     // that share this stem
	tally    float32   // scratch for Put
}

// A word is one spelling of a term.
type word struct {
	text                string
	term                *term
	documents           int32
	codes               int32 // that end in it
	prefixAt, lettersAt int32 // its places in the vocabulary's lists; -1 where it has none
	seen                bool  // scratch for Put
}

// A spelling lets a scan for typos pass over most words without touching them.
type spelling struct {
	letters uint32
	word    *word
}

// A vocabulary holds exactly the words that some document has.
type vocabulary struct {
	words    map[string]*word
	terms    map[string]*term
	byPrefix map[string][]*word
	byLength [maxTypoLetters + 1][]spelling
}

func newVocabulary() vocabulary {
	return vocabulary{words: map[string]*word{}, terms: map[string]*term{}, byPrefix: map[string][]*word{}}
}

// intern returns the word for a text, adding it if it is new.
func (v *vocabulary) intern(text string) *word {
	if w := v.words[text]; w != nil {
		return w
	}
	text = strings.Clone(text) // or it would keep its whole document alive
	w := &word{text: text, prefixAt: -1, lettersAt: -1}
	v.words[text] = w
	root := stem(text)
	if w.term = v.terms[root]; w.term == nil {
		w.term = &term{stem: root}
		v.terms[root] = w.term
	}
	w.term.words++
	if len(text) > prefixBytes && hasLetter(text) && !inUnspacedScript(text) {
		key := text[:prefixBytes]
		w.prefixAt = int32(len(v.byPrefix[key]))
		v.byPrefix[key] = append(v.byPrefix[key], w)
	}
	if n := spelledLength(text); n > 0 {
		w.lettersAt = int32(len(v.byLength[n]))
		v.byLength[n] = append(v.byLength[n], spelling{letterSet(text), w})
	}
	return w
}

// release notes that one document fewer has the word, and forgets it after the last.
func (v *vocabulary) release(w *word) {
	if w.documents--; w.documents > 0 {
		return
	}
	delete(v.words, w.text)
	if w.term.words--; w.term.words == 0 {
		delete(v.terms, w.term.stem)
	}
	if w.prefixAt >= 0 {
		key := w.text[:prefixBytes]
		list := v.byPrefix[key]
		list[len(list)-1].prefixAt = w.prefixAt
		if v.byPrefix[key] = swapOut(list, w.prefixAt); len(list) == 1 {
			delete(v.byPrefix, key)
		}
	}
	if w.lettersAt >= 0 {
		n := spelledLength(w.text)
		list := v.byLength[n]
		list[len(list)-1].word.lettersAt = w.lettersAt
		v.byLength[n] = swapOut(list, w.lettersAt)
	}
}

// swapOut removes an item by moving the last one into its place.
func swapOut[T any](list []T, at int32) []T {
	last := len(list) - 1
	list[at] = list[last]
	return slices.Delete(list, last, last+1)
}

// codeWord returns the word that a code ends in, which is the whole of a compound, or nil.
func (v *vocabulary) codeWord(code string) (last *word) {
	eachWord(code, func(text string, _ wordKind) { last = v.words[text] })
	return last
}

// countCode adds to the number of documents that have a code, whose words must be in the vocabulary.
func (v *vocabulary) countCode(code string, change int32) {
	if w := v.codeWord(code); w != nil {
		w.codes += change
	}
}

// lookup returns the term that a word is a form of, or nil.
func (v *vocabulary) lookup(text string) *term {
	if w := v.words[text]; w != nil {
		return w.term
	}
	return v.terms[stem(text)]
}

// completions returns the terms of the words that start with the prefix.
func (v *vocabulary) completions(prefix string) []*term {
	if len(prefix) < prefixBytes {
		return nil
	}
	var found []*term
	for _, w := range v.byPrefix[prefix[:prefixBytes]] {
		if strings.HasPrefix(w.text, prefix) {
			found = append(found, w.term)
		}
	}
	return commonest(found)
}

// corrections returns the terms of the words one slip from the text, or else two, if it is long.
func (v *vocabulary) corrections(text string) []*term {
	n := spelledLength(text)
	if n == 0 {
		return nil
	}
	found := v.within(text, n, 1)
	if len(found) == 0 && n >= 9 {
		found = v.within(text, n, 2)
	}
	return commonest(found)
}

func (v *vocabulary) within(text string, n, slips int) (found []*term) {
	letters := letterSet(text)
	for length := n - slips; length <= min(n+slips, maxTypoLetters); length++ {
		differing := 2 * slips // each slip drops one letter and adds another, at most
		if max(n, length) <= 5 {
			differing = max(length-n, 0) // among short words, a changed letter makes another word: cake, case
		}
		for _, s := range v.byLength[length] {
			if bits.OnesCount32(s.letters^letters) <= differing && edlib.OSADamerauLevenshteinDistance(text, s.word.text) <= slips {
				found = append(found, s.word.term)
			}
		}
	}
	return found
}

func commonest(terms []*term) []*term {
	slices.SortFunc(terms, func(a, b *term) int {
		if order := cmp.Compare(len(b.postings), len(a.postings)); order != 0 {
			return order
		}
		return strings.Compare(a.stem, b.stem)
	})
	terms = slices.Compact(terms)
	return terms[:min(len(terms), maxVariants)]
}

// spelledLength counts a word's letters, or is 0 for one in which no typo is forgiven.
func spelledLength(text string) int {
	n := utf8.RuneCountInString(text)
	if n < 4 || n > maxTypoLetters || hasDigit(text) {
		return 0
	}
	return n
}

func letterSet(text string) (set uint32) {
	for _, r := range text {
		set |= 1 << (r % 32)
	}
	return set
}

func inUnspacedScript(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return unspaced(r)
}

func stem(text string) string {
	if len(text) <= 2 || !isASCII(text) || hasDigit(text) {
		return text
	}
	env := snowballstem.NewEnv(text)
	english.Stem(env)
	return env.Current()
}
