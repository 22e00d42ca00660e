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
func Anchor(pattern string) string { return anchor(clean(pattern)) }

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

// Overlap reports whether some path fits both patterns.
func Overlap(a, b string) bool {
	a, b = clean(a), clean(b)
	if a == b {
		return true
	}
	for _, x := range expand(a) {
		for _, y := range expand(b) {
			if within(x, y) || within(y, x) || meet(strings.Split(x, "/"), strings.Split(y, "/"), "**", namesMeet) {
				return true
			}
		}
	}
	return false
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
func meet(a, b []string, star string, alike func(x, y string) bool) bool {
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

func namesMeet(a, b string) bool {
	if a == b || !strings.ContainsAny(a, special) && !strings.ContainsAny(b, special) {
		return a == b
	}
	return meet(characters(a), characters(b), "*", charactersMeet) || fits(a, b) || fits(b, a)
}

// fits reads name literally, since brackets are also part of real names such as [id].tsx.
func fits(pattern, name string) bool {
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
func charactersMeet(a, b string) bool {
	if a == b || a == "?" || b == "?" {
		return true
	}
	if a[0] != '[' && b[0] != '[' {
		return false
	}
	negated := strings.HasPrefix(a, "[^") || strings.HasPrefix(b, "[^")
	return negated && a[0] == b[0] || slices.ContainsFunc([]rune(a+b), func(r rune) bool {
		return fits(a, string(r)) && fits(b, string(r))
	})
}
