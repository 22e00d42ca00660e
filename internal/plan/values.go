package plan

import (
	"encoding/json"
	"errors"
	"iter"
	"regexp"
	"slices"
	"strings"

	"taskhelix/internal/clip"
	"taskhelix/messages"
)

// A value is valid JSON, and where it starts in its file.
type value struct {
	raw  string
	line int
}

var jsonStart = regexp.MustCompile(`^(?:\s|//[^\n]*\n|/\*[^*]*\*/|<{7}[^\n]*\n)*(?:\[\s*)?\{\s*(?:["'}]|//|/\*|\w+\s*:)|^\s*\[\s*\]\s*$`)

func isJSON(text string) bool { return jsonStart.MatchString(clip.Bytes(text, 4096)) }

// jsonFormat tells JSON formats apart by the keys of the first object.
func jsonFormat(text string) string {
	first := value{raw: strings.TrimSpace(text)}
	if strings.HasPrefix(first.raw, "[") {
		first.raw = strings.TrimSpace(first.raw[1:])
	}
	first.raw = first.raw[:valueSize(first.raw)]
	format := formatTaskMaster
	for key, member := range first.members() {
		switch {
		case key == exportVersionKey && !member.isObject():
			return formatJSON
		case key == "tasks" || key == "subtasks" || key == "details" || key == "testStrategy":
			return formatTaskMaster
		case (key == "_type" || key == "issue_type" || key == "title" && !strings.HasPrefix(strings.TrimSpace(text), "[")) && !member.isObject():
			format = formatBeads
		}
	}
	return format
}

// values yields each JSON value in a file, or the error that stops it.
func values(text string) iter.Seq2[value, error] {
	return func(yield func(value, error) bool) {
		offset := 0
		for v := range (value{text, 1}).split(" \t\r\n") {
			offset += strings.Index(text[offset:], v.raw)
			if !json.Valid([]byte(v.raw)) {
				yield(value{}, jsonError(text, offset))
				return
			}
			if offset += len(v.raw); !yield(v, nil) {
				return
			}
		}
	}
}

// jsonError explains why the value at an offset is not valid.
func jsonError(text string, offset int) error {
	err := json.Unmarshal([]byte(text[offset:]), new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset += int(syntax.Offset) - 1
	}
	return messages.Invalid.Errorf("Line %d: The file is not valid JSON: %v. Correct it there (JSON has no comments or trailing commas), or export it again.", lineAt(text, offset), err)
}

// split yields the values that stand side by side, with these characters between them.
// It only finds where each starts and ends, which encoding/json does not tell: that package validates and decodes them.
func (v value) split(between string) iter.Seq[value] {
	return func(yield func(value) bool) {
		for text, line := v.raw, v.line; ; {
			rest := strings.TrimLeft(text, between)
			line += strings.Count(text[:len(text)-len(rest)], "\n")
			next := value{rest[:valueSize(rest)], line}
			if rest == "" || !yield(next) {
				return
			}
			text, line = rest[len(next.raw):], line+strings.Count(next.raw, "\n")
		}
	}
}

func valueSize(text string) int {
	if end := strings.IndexAny(text, "\"{[]},: \t\r\n"); end > 0 {
		return end // a number, or a word such as null
	} else if end < 0 {
		return len(text)
	}
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case !quoted && (c == '{' || c == '['):
			depth++
		case !quoted && (c == '}' || c == ']'):
			depth--
		}
		if depth <= 0 && !quoted {
			return i + 1
		}
	}
	return len(text)
}

// parts yields an array's elements, or an object's keys and values by turns.
func (v value) parts() iter.Seq[value] {
	return value{v.raw[1:max(len(v.raw)-1, 1)], v.line}.split(" \t\r\n,:")
}

func (v value) isObject() bool { return strings.HasPrefix(v.raw, "{") }
func (v value) isArray() bool  { return strings.HasPrefix(v.raw, "[") }

// members yields an object's members in order.
func (v value) members() iter.Seq2[string, value] {
	return func(yield func(string, value) bool) {
		if !v.isObject() {
			return
		}
		var key value
		for part := range v.parts() {
			switch {
			case key.raw == "":
				key = part
			case yield(key.unquoted(), part):
				key = value{}
			default:
				return
			}
		}
	}
}

// elements yields an array's elements. Any other value that is not empty counts as a list of one.
func (v value) elements() iter.Seq[value] {
	switch {
	case v.isArray():
		return v.parts()
	case v.isEmpty():
		return slices.Values([]value{})
	}
	return slices.Values([]value{v})
}

func (v value) isEmpty() bool {
	return v.raw == "" || v.raw == "null" || v.raw == `""` || v.raw == "[]" || v.raw == "{}"
}

func (v value) unquoted() string {
	if !strings.Contains(v.raw, `\`) {
		return strings.Trim(v.raw, `"`)
	}
	var text string
	_ = json.Unmarshal([]byte(v.raw), &text) // it is valid
	return text
}

// text is a string's content, or any other value as written.
func (v value) text() string {
	switch {
	case v.raw == "null":
		return ""
	case strings.HasPrefix(v.raw, `"`):
		return strings.TrimSpace(strings.ReplaceAll(v.unquoted(), "\x00", "\ufffd"))
	}
	return strings.TrimSuffix(v.raw, ".0") // as some tools write whole numbers
}

func (v value) texts() []string {
	var texts []string
	for element := range v.elements() {
		if text := element.text(); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}
