package markdown

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An export writes a character that would be taken for syntax as a character reference,
// which a markdown viewer shows as the character.

var (
	exportMarker = regexp.MustCompile(`^\s*<!-- taskhelix export, order: (declared|phases|sequence) -->`)
	escaped      = regexp.MustCompile(`&#\d{1,7};`)
)

func entity(r rune) string { return "&#" + strconv.Itoa(int(r)) + ";" }

// escape makes text one line without comments or trailing space, and escapes these characters too.
func escape(text, also string) string {
	var out strings.Builder
	for i, r := range text {
		switch {
		case unicode.IsControl(r) && r != '\t', r == '\u00a0', strings.ContainsRune(also, r),
			unicode.IsSpace(r) && i+utf8.RuneLen(r) == len(text),
			strings.HasPrefix(text[i:], "&#"), strings.HasPrefix(text[i:], "<!--"):
			out.WriteString(entity(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// escapeValue also keeps leading space.
func escapeValue(text, also string) string {
	text = escape(text, also)
	if first, _ := utf8.DecodeRuneInString(text); unicode.IsSpace(first) {
		return escapeFirst(text)
	}
	return text
}

func escapeFirst(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return entity(first) + text[size:]
}

// escapeField keeps text that looks like a field from being read as one.
func escapeField(text string) string {
	if fieldOf(text).name == noField {
		return text
	}
	colon := strings.IndexAny(text, ":：")
	return text[:colon] + escapeFirst(text[colon:])
}

func unescape(text string) string {
	if !strings.Contains(text, "&#") {
		return text
	}
	return escaped.ReplaceAllStringFunc(text, func(reference string) string {
		number, _ := strconv.Atoi(reference[len("&#") : len(reference)-len(";")])
		return string(rune(number))
	})
}

func joinEscaped(values []string) string {
	escaped := make([]string, len(values))
	for i, value := range values {
		escaped[i] = escapeValue(value, ",")
	}
	return strings.Join(escaped, ", ")
}

func splitEscaped(list string) []string {
	values := strings.Split(list, ",")
	for i, value := range values {
		values[i] = unescape(strings.TrimSpace(value))
	}
	return values
}

// cutCode reads "[code] title".
func cutCode(text string) (code, title string) {
	if code, title, ok := strings.Cut(text, "] "); ok && strings.HasPrefix(code, "[") && !strings.Contains(code, "]") {
		return unescape(code[1:]), unescape(strings.TrimSpace(title))
	}
	return "", unescape(text)
}
