// Package glob decides whether two file patterns could name the same file, without looking at a disk.
//
// A pattern is a path with *, ?, [a-z], {a,b} and **. A folder covers what is in it.
package glob

import (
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

// head is a pattern up to its first wildcard.
func head(pattern string) string {
	if wild := strings.IndexAny(pattern, special); wild >= 0 {
		return pattern[:wild]
	}
	return pattern
}

// A form is a pattern with no braces. Every path that fits it has its head and its tail.
type form struct {
	text, head, tail string
	names            []string
}

func formsOf(pattern string) (forms []form) {
	for _, text := range expand(clean(pattern)) {
		tail := text[strings.LastIndexAny(text, special+"]")+1:]
		forms = append(forms, form{text: text, head: head(text), tail: tail, names: strings.Split(text, "/")})
	}
	return forms
}

// A comparison rations its steps. Once they are spent, everything is taken to overlap.
type comparison struct{ steps int }

func (c *comparison) gaveUp() bool { return c.steps < 0 }

func (c *comparison) spend(steps int) (gaveUp bool) {
	c.steps -= steps
	return c.gaveUp()
}

func (c *comparison) overlap(a, b []form) bool {
	for i := range a {
		for j := range b {
			if c.spend(1) || c.formsMeet(&a[i], &b[j]) {
				return true
			}
		}
	}
	return false
}

func (c *comparison) formsMeet(a, b *form) bool {
	if !strings.HasPrefix(a.head, b.head) && !strings.HasPrefix(b.head, a.head) {
		return false
	}
	return within(a.text, b.text) || within(b.text, a.text) ||
		(strings.HasSuffix(a.tail, b.tail) || strings.HasSuffix(b.tail, a.tail)) && (c.meet(a.names, b.names, "**", c.namesMeet) || c.gaveUp())
}

// within also tells a folder from a file: a plain path is a folder when another goes on from it.
func within(inner, outer string) bool {
	return len(inner) > len(outer) && inner[len(outer)] == '/' && strings.HasPrefix(inner, outer)
}

// expand spells out braces. Past a few dozen alternatives it settles for all that has the pattern's head.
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
			return []string{head(pattern) + "*/**"}
		}
	}
	return plain
}

// meet reports whether two sequences can be made alike, when star stands for any run of items.
func (c *comparison) meet(a, b []string, star string, alike func(x, y string) bool) bool {
	if c.spend((len(a) + 1) * (len(b) + 1)) {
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

func (c *comparison) namesMeet(a, b string) bool {
	if c.spend(len(a) + len(b)) {
		return true
	}
	if a == b || !strings.ContainsAny(a, special) && !strings.ContainsAny(b, special) {
		return a == b
	}
	return c.meet(characters(a), characters(b), "*", c.charactersMeet) || c.fits(a, b) || c.fits(b, a)
}

// fits reads name literally, since brackets are also part of real names such as [id].tsx.
func (c *comparison) fits(pattern, name string) bool {
	if c.spend(len(pattern) * len(name)) {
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
func (c *comparison) charactersMeet(a, b string) bool {
	if a == b || a == "?" || b == "?" {
		return true
	}
	if a[0] != '[' && b[0] != '[' {
		return false
	}
	negated := strings.HasPrefix(a, "[^") || strings.HasPrefix(b, "[^")
	return negated && a[0] == b[0] || slices.ContainsFunc([]rune(a+b), func(r rune) bool {
		return c.fits(a, string(r)) && c.fits(b, string(r))
	})
}
