// Package glob decides whether two file patterns could name the same file, without looking at a disk.
//
// A pattern is a path with *, ?, [a-z], {a,b} and **. A folder covers what is in it.
package glob

import (
	"iter"
	"path"
	"slices"
	"strings"
)

const special = "*?[{"

func clean(pattern string) string {
	pattern = strings.ReplaceAll(strings.TrimSpace(pattern), `\`, "/")
	cleaned := strings.TrimPrefix(path.Clean(pattern), "/")
	switch {
	case cleaned == "." || cleaned == "":
		return "**"
	case strings.HasSuffix(pattern, "/"):
		return cleaned + "/**"
	}
	return cleaned
}

// Anchor is the pattern's leading names that have no wildcard. Patterns overlap only if
// their anchors are the same or one is Above the other.
func Anchor(pattern string) string {
	const mostNames = 16 // each folder above an anchor costs an index entry
	names := strings.SplitN(anchor(clean(pattern)), "/", mostNames+1)
	return strings.Join(names[:min(len(names), mostNames)], "/")
}

func anchor(pattern string) string {
	wild := strings.IndexAny(pattern, special)
	if wild < 0 {
		return pattern
	}
	return pattern[:max(strings.LastIndexByte(pattern[:wild], '/'), 0)]
}

// Above yields the folders that hold an anchor, ending with "" for the root.
func Above(anchor string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for anchor != "" {
			if anchor = anchor[:max(strings.LastIndexByte(anchor, '/'), 0)]; !yield(anchor) {
				return
			}
		}
	}
}

// A form is a pattern with no braces. Every path that fits it has its head and its tail.
type form struct {
	text, head, tail string
	names            []string
}

func formsOf(pattern string) (forms []form) {
	for _, text := range expand(clean(pattern)) {
		f := form{text: text, head: text, tail: text[strings.LastIndexAny(text, special+"]")+1:], names: strings.Split(text, "/")}
		if wild := strings.IndexAny(text, special); wild >= 0 {
			f.head = text[:wild]
		}
		forms = append(forms, f)
	}
	return forms
}

// Comparing every pattern with every other has no cheap way, so the work is rationed by the number of patterns.
const (
	stepsAtFirst    = 1 << 16
	stepsPerPattern = 1 << 12
)

// A Set is patterns that are ready to be compared with others.
type Set struct {
	forms []form
	steps int // that are left; below 0, everything is taken to overlap
}

// NewSet prepares patterns for one check.
func NewSet(patterns ...string) *Set {
	s := &Set{steps: stepsAtFirst + stepsPerPattern*len(patterns)}
	for _, pattern := range patterns {
		s.forms = append(s.forms, formsOf(pattern)...)
	}
	return s
}

// Overlaps reports whether some path fits both the pattern and one of the set's, or whether the set GaveUp.
func (s *Set) Overlaps(pattern string) bool {
	s.steps += stepsPerPattern
	for _, b := range formsOf(pattern) {
		for i := range s.forms {
			if s.spend(1) || s.formsMeet(&s.forms[i], &b) {
				return true
			}
		}
	}
	return false
}

// GaveUp reports that the last overlap was only assumed.
func (s *Set) GaveUp() bool { return s.steps < 0 }

func (s *Set) spend(steps int) (gaveUp bool) {
	s.steps -= steps
	return s.GaveUp()
}

func (s *Set) formsMeet(a, b *form) bool {
	if !strings.HasPrefix(a.head, b.head) && !strings.HasPrefix(b.head, a.head) {
		return false
	}
	return within(a.text, b.text) || within(b.text, a.text) ||
		(strings.HasSuffix(a.tail, b.tail) || strings.HasSuffix(b.tail, a.tail)) && (s.meet(a.names, b.names, "**", s.namesMeet) || s.GaveUp())
}

// within also tells a folder from a file: a plain path is a folder when another goes on from it.
func within(inner, outer string) bool {
	return len(inner) > len(outer) && inner[len(outer)] == '/' && strings.HasPrefix(inner, outer)
}

// expand spells out braces. Past a few dozen alternatives it settles for all that is under the anchor.
func expand(pattern string) []string {
	const most = 32
	var plain []string
	for pending := []string{pattern}; len(pending) > 0; {
		next := pending[0]
		pending = pending[1:]
		end := strings.IndexByte(next, '}')
		start := strings.LastIndexByte(next[:max(end, 0)], '{')
		if start < 0 {
			plain = append(plain, next)
			continue
		}
		for choice := range strings.SplitSeq(next[start+1:end], ",") {
			pending = append(pending, next[:start]+choice+next[end+1:])
		}
		if len(plain)+len(pending) > most {
			return []string{path.Join(anchor(pattern), "**")}
		}
	}
	return plain
}

// meet reports whether two sequences can be made alike, when star stands for any run of items.
func (s *Set) meet(a, b []string, star string, alike func(x, y string) bool) bool {
	if s.spend((len(a) + 1) * (len(b) + 1)) {
		return true
	}
	// row[j] says whether a[i:] meets b[j:]; below is the row of i+1.
	row, below := make([]bool, len(b)+1), make([]bool, len(b)+1)
	for i := len(a); i >= 0; i-- {
		row, below = below, row
		for j := len(b); j >= 0; j-- {
			moreA, moreB := i < len(a), j < len(b)
			switch {
			case moreA && a[i] == star, moreB && b[j] == star:
				row[j] = moreA && below[j] || moreB && row[j+1]
			case moreA && moreB:
				row[j] = below[j+1] && alike(a[i], b[j])
			default:
				row[j] = !moreA && !moreB
			}
		}
	}
	return row[0]
}

func (s *Set) namesMeet(a, b string) bool {
	if s.spend(len(a) + len(b)) {
		return true
	}
	if a == b || !strings.ContainsAny(a, special) && !strings.ContainsAny(b, special) {
		return a == b
	}
	return s.meet(characters(a), characters(b), "*", s.charactersMeet) || s.fits(a, b) || s.fits(b, a)
}

// fits reads name literally, since brackets are also part of real names such as [id].tsx.
func (s *Set) fits(pattern, name string) bool {
	if s.spend(len(pattern) * len(name)) {
		return true
	}
	matched, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), name)
	return matched
}

// characters splits a name into stars and patterns for one character.
func characters(name string) []string {
	var items []string
	for name != "" {
		item := strings.SplitN(name, "", 2)[0]
		if end := strings.IndexByte(name, ']'); item == "[" && end > 1 {
			item = name[:end+1]
		}
		items, name = append(items, strings.Replace(item, "[!", "[^", 1)), name[len(item):]
	}
	return items
}

// charactersMeet tries the characters that the two name: if two ranges share any character, they share
// an end of one of them. A negated class is taken to meet any other class.
func (s *Set) charactersMeet(a, b string) bool {
	if a == b || a == "?" || b == "?" {
		return true
	}
	if a[0] != '[' && b[0] != '[' {
		return false
	}
	negated := strings.HasPrefix(a, "[^") || strings.HasPrefix(b, "[^")
	return negated && a[0] == b[0] || slices.ContainsFunc([]rune(a+b), func(r rune) bool {
		return s.fits(a, string(r)) && s.fits(b, string(r))
	})
}
