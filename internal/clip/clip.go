// Package clip shortens texts without splitting a character.
package clip

import "unicode/utf8"

// Bytes returns as much of the text's start as fits the limit.
func Bytes(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	limit = max(limit, 0)
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

// Marked is like Bytes, but ends a text that it cuts with an ellipsis, which the limit must have room for.
func Marked(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return Bytes(text, limit-len("…")) + "…"
}
